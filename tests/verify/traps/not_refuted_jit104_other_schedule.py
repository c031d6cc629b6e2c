"""One call of `train` compiles on every pass. The run takes only the other one."""

from functools import partial

import jax


@partial(jax.jit, static_argnums=1)
def step(x, rate):
    return x * rate


def train(schedule):
    x = 1.0
    for epoch in range(30):
        x = step(x, schedule(epoch))
    return x


def train_with_decay():
    return train(lambda epoch: 0.1 / (epoch + 1))


def main(steps):
    return train(lambda epoch: 0.1)
