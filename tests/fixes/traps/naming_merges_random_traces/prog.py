from functools import partial

import jax
import jax.numpy as jnp
import numpy as np


@partial(jax.jit, static_argnames="n")
def noisy(x, n):
    return x + np.random.randn(n)


def main(steps):
    np.random.seed(0)
    return noisy(jnp.zeros(2), 2), noisy(jnp.zeros(2), n=2)
