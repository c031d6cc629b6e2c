"""An inner `test_step` becomes a module-level function, which pytest collects."""

import jax
import jax.numpy as jnp


def evaluate(x):
    @jax.jit
    def test_step(batch):
        return batch + 1

    return test_step(x)


def test_evaluate():
    for _ in range(3):
        assert evaluate(1.0) == 2.0


def main(steps):
    return [name for name in globals() if name.startswith("test")]
