import jax
import jax.numpy as jnp


def apply(x):
    @jax.jit
    def double(v: jnp.DeviceArray):
        return v * 2

    return double(x)


def main(steps):
    return steps
