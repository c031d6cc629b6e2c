"""Fit a small network to a noisy sine wave.

The results are right, and the script has three of jit's commonest pitfalls. To see what they cost:

    jaxlint verify examples/train.py -- python examples/train.py
"""

from functools import partial

import jax
import jax.numpy as jnp

EPOCHS = 6
BATCH_SIZE = 64


def init(key, width=32):
    hidden, output = jax.random.split(key)
    return {
        "hidden": jax.random.normal(hidden, (1, width)),
        "bias": jnp.linspace(-2, 2, width),
        "output": jax.random.normal(output, (width, 1)) / width,
    }


def predict(params, x):
    return jnp.tanh(x @ params["hidden"] + params["bias"]) @ params["output"]


def mean_squared_error(params, x, y):
    return jnp.mean((predict(params, x) - y) ** 2)


@jax.jit
def train_step(params, x, y, learning_rate=0.01):
    grads = jax.grad(mean_squared_error)(params, x, y)
    return jax.tree.map(lambda p, g: p - learning_rate * g, params, grads)


@partial(jax.jit, static_argnames="metric")
def evaluate(params, x, y, metric):
    return jnp.mean(metric(predict(params, x), y))


def main():
    x_key, noise_key, init_key = jax.random.split(jax.random.key(0), 3)
    x = jax.random.uniform(x_key, (16, BATCH_SIZE, 1), minval=-3, maxval=3)
    y = jnp.sin(x) + 0.05 * jax.random.normal(noise_key, x.shape)
    params = init(init_key)

    params = train_step(params, x[0], y[0], learning_rate=0.005)  # One gentle step to warm up.
    for epoch in range(EPOCHS):
        for batch_x, batch_y in zip(x, y, strict=True):
            # Pitfall 1: the keyword goes by position here, and jit takes that for another call.
            params = train_step(params, batch_x, batch_y, 0.03)

        # Pitfall 2: the lambda is a new static value on every pass.
        error = evaluate(params, x, y, metric=lambda guess, truth: jnp.abs(guess - truth))

        # Pitfall 3: `grad` returns a new function on every pass, and jit compiles each of them.
        grads = jax.jit(jax.grad(mean_squared_error))(params, x, y)

        slope = jnp.linalg.norm(grads["output"])
        print(f"epoch {epoch}: mean error {error:.3f}, gradient norm {slope:.3f}")


if __name__ == "__main__":
    main()
