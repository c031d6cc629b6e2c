"""Sound: one jitted update applied to each of 12 layers, for many steps."""

import jax
import numpy as np


@jax.jit
def decay(w):
    return w * 0.99


def main(steps):
    layers = {f"layer{i}": np.ones((i + 1, i + 2), "float32") for i in range(12)}
    for _ in range(100):
        layers = {name: decay(w) for name, w in layers.items()}
