"""A jit option that only some versions have, tried with a fallback."""

import jax
import jax.numpy as jnp


def loss(x):
    return x * x


def gradient(x):
    try:
        return jax.jit(jax.grad(loss), abstracted_axes=None)(x)
    except TypeError:
        return jax.grad(loss)(x)


def main(steps):
    return [gradient(1.0) for _ in range(steps)]
