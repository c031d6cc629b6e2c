"""Two callees have the same parameter names in another order: the fix silently changes the result."""

import jax
import jax.numpy as jnp


@jax.jit
def scale_first(x, scale=1.0, shift=0.0):
    return x * scale + shift


def shift_first(x, shift=0.0, scale=1.0):
    return (x + shift) * scale


def apply(transform, x):
    return transform(x, 3.0)


def main(steps):
    return float(apply(scale_first, 2.0)), float(apply(shift_first, 2.0))
