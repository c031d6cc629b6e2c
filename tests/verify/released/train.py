"""The program that `compiles_v1.json` describes."""

import jax
import numpy as np

mean = jax.jit(lambda tokens: tokens.mean())
for word in ["a" * n for n in range(1, 11)]:
    mean(np.ones(len(word)))

for _ in range(3):
    jax.jit(lambda v: v + 1)(1.0)

jax.numpy.sin(np.ones(3))
