import jax
import jax.numpy as jnp


def main(steps):
    x, size = jnp.ones(2), 0
    for _ in range(steps):
        size += len(f"{jax.jit(lambda v: v * 2)(x)=}")
    return size
