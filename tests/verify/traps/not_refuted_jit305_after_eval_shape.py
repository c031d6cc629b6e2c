"""A model is shaped with eval_shape, other code compiles, then the real compile comes."""

import jax
import jax.numpy as jnp


@jax.jit
def deep(x):
    for _ in range(200):
        x = jnp.sin(x)
    return x


@jax.jit
def init(x):
    return x + 2


def main(steps):
    jax.eval_shape(deep, jnp.float32(1))
    return deep(init(jnp.float32(1)))
