"""The CPU backend runs a program that calls the host to its end."""
# effect: none
import time

import jax
import jax.numpy as jnp


def report(loss):
    jax.debug.print("{}", loss)


@jax.jit
def step(x):
    report(x.sum())
    return x * 0.5


def main(steps):
    x, start = jnp.ones(3), time.perf_counter()
    for _ in range(steps):
        x = step(x)
    print(time.perf_counter() - start)
