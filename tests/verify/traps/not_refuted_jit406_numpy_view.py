"""On the CPU a NumPy view blocks donation, which hides a use after donation."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np


@partial(jax.jit, donate_argnums=0)
def update(params):
    return params + 1


def main(steps):
    params = jnp.ones(1000)
    history = []
    for _ in range(steps):
        history.append(np.asarray(params))
        new = update(params)
        change = jnp.abs(new - params).max()
        params = new
    return change
