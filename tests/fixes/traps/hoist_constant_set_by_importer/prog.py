"""A module setting is changed from another file between two calls."""

import jax
import jax.numpy as jnp

import lib


def main(steps):
    out = []
    for scale in (1.0, 2.0, 3.0):
        lib.SCALE = scale
        out.append(float(lib.apply(jnp.ones(()))))
    return out
