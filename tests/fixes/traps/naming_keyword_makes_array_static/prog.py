"""By keyword the array becomes static, and the call raises."""

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnums=0, static_argnames="scale")
def f(n, x, scale=1.0):
    return x * n * scale


def main(steps):
    return f(2, 1.0, jnp.ones(2))
