"""`jax.default_prng_impl` changes between passes."""

import jax
import jax.numpy as jnp


def main(steps):
    out = []
    for i in range(steps):
        with (
            jax.default_prng_impl("rbg" if i % 2 else "threefry2x32"),
            jax.threefry_partitionable(i > 1),
        ):
            out.append(float(jax.jit(lambda: jax.random.uniform(jax.random.key(0)))()))
    return out
