"""Two ways to `run` branch on a tracer. The run takes only the third, in the row of one."""

import jax


def clip(x, limit):
    return x if limit > 1 else -x


def run(pick):
    return jax.jit(lambda x: clip(x, pick(x)))(1.0)


def run_twice(pick):
    return run(pick), run(pick)


def run_adaptively():
    return run_twice(lambda x: x * 3)


def main(steps):
    return run(lambda x: x * 2) if steps < 0 else run(lambda x: 2)
