"""The callee has a second static argument that is mutated; the fresh lambda was what retraced it."""

from functools import partial

import jax
import jax.numpy as jnp


class Config:
    rate = 1.0


@partial(jax.jit, static_argnums=(0, 1))
def step(config, activation, x):
    return config.rate * activation(x)


def main(steps):
    config, out = Config(), []
    for epoch in range(steps):
        config.rate = 0.5**epoch
        out.append(float(step(config, lambda v: v + 1, 1.0)))
    return out
