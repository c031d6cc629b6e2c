"""Two keyword-only parameters could be meant, and the safe fix picks the first."""

import jax
import jax.numpy as jnp


@jax.jit
def f(x, *, scale=1.0, shift=0.0):
    return x * scale + shift


def main(steps):
    return f(1.0, 3.0)
