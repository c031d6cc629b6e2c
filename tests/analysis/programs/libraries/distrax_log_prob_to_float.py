"""A distribution's density is a tracer like any other result."""
# effect: raises ConcretizationTypeError
import distrax
import jax
import numpy as np


@jax.jit
def surprise(logits, action):
    return -float(distrax.Categorical(logits=logits).log_prob(action))  # expect: JIT402


def main(steps):
    return surprise(np.zeros(3), 1)
