"""The function with the branch ran only under eager grad, where values are concrete."""

import jax


def loss(x):
    if x > 0:
        return x * x
    return -x


fast_loss = jax.jit(loss)


def main(steps):
    return [jax.grad(loss)(1.0) for _ in range(steps)]
