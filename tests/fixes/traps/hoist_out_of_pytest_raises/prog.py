"""A test that expects jit to raise as it is built."""

import jax
import jax.numpy as jnp

import pytest


def test_rejects_bad_donation():
    with pytest.raises(ValueError):
        jax.jit(lambda v: v, donate_argnums=3)(1.0)


def main(steps):
    for _ in range(steps):
        test_rejects_bad_donation()
    return "passed"
