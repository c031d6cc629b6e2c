from functools import partial

import jax
import jax.numpy as jnp
import trap_settings


@partial(jax.jit, static_argnames="power")
def scaled(x, power):
    return trap_settings.scale * x**power


def main(steps):
    first = scaled(jnp.ones(2), 2)
    trap_settings.scale = 10.0
    return first, scaled(jnp.ones(2), power=2)
