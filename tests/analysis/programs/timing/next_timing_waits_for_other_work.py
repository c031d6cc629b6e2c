"""The second timing is no measure of the first call's wait."""
# effect: other
import time

import jax
import jax.numpy as jnp

cube = jax.jit(lambda x: x @ x @ x)


def main(steps):
    x = cube(jnp.eye(300)).block_until_ready()
    start = time.perf_counter()
    y = cube(x)
    jitted = time.perf_counter() - start  # expect: JIT602
    start = time.perf_counter()
    jnp.matmul(x, x @ x).block_until_ready()
    eager = time.perf_counter() - start
    return jitted, eager, y
