"""A subclass in another file overrides the jitted method with another parameter name."""

import jax
import jax.numpy as jnp

from base import Base


class Child(Base):
    def step(self, x, lr=0.1):
        return x - lr


def main(steps):
    return Child().run(1.0)
