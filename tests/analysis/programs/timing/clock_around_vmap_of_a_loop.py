"""Outside jit a mapped loop returns early."""
# effect: other
import time

import jax
import jax.numpy as jnp


def square(_, y):
    return jnp.tanh(y @ y)


def work(x):
    return jax.lax.fori_loop(0, 30, square, x)


def prepared():
    return jax.block_until_ready(jax.vmap(work)(jnp.eye(200)[None]))


def main(steps):
    x = prepared()
    start = time.perf_counter()
    y = jax.vmap(work)(x)
    seconds = time.perf_counter() - start  # expect: JIT602
    return seconds, y
