"""Host noise is frozen although its bound, and so its value, is traced."""

import random

import jax


@jax.jit
def f(x, eps):
    return x + random.uniform(-eps, eps)


def main(steps):
    return [float(f(1.0, 0.1)) for _ in range(steps)]
