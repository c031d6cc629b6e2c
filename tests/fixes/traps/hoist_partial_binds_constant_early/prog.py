"""The hoisted partial reads a setting at import, before the caller sets it."""

import jax
import jax.numpy as jnp

import lib


def main(steps):
    lib.RATE = 0.5
    return float(lib.decay(jnp.ones(())))
