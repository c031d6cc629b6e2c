"""A wait for what a call was given is none for its result."""
# effect: other
import time

import jax
import jax.numpy as jnp


@jax.jit
def work(x):
    return jax.lax.fori_loop(0, 30, lambda _, y: jnp.tanh(y @ y), x)


def prepared():
    return jax.block_until_ready(work(jnp.eye(200)))


def main(steps):
    x = prepared()
    start = time.perf_counter()
    y = work(x)
    jax.block_until_ready(x)
    seconds = time.perf_counter() - start  # expect: JIT602
    return seconds, y
