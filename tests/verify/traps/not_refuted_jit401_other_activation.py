"""One call of `run` branches on a tracer. The run takes only the other one."""

import jax


def clip(x, limit):
    return x if limit > 1 else -x


def run(pick):
    return jax.jit(lambda x: clip(x, pick(x)))(1.0)


def run_adaptively():
    return run(lambda x: x * 2)


def main(steps):
    return run(lambda x: 2)
