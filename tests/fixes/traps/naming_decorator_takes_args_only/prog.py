"""A wraps-decorator below the jit that forwards only *args."""

import jax
import jax.numpy as jnp

import functools


def logged(fn):
    @functools.wraps(fn)
    def wrapper(*args):
        return fn(*args)

    return wrapper


@jax.jit
@logged
def f(x, k=2):
    return x * k


def main(steps):
    return f(1.0, 3)
