"""A helper is defined under the same condition that guards its use in the loop."""

import jax
import jax.numpy as jnp


def train(steps, regularise):
    if regularise:

        def penalty(v):
            return v * v

    x = 1.0
    for _ in range(steps):
        if regularise:
            x = x - 0.1 * jax.jit(jax.grad(penalty))(x)
        x = x * 0.9
    return x


def main(steps):
    return train(steps, regularise=False)
