"""Settings are overridden through globals()."""

import jax
import jax.numpy as jnp

scale = 1.0


def apply(x):
    return jax.jit(lambda v: v * scale)(x)


def main(steps):
    out = []
    for s in range(steps):
        globals().update(scale=float(s))
        out.append(float(apply(jnp.ones(()))))
    return out
