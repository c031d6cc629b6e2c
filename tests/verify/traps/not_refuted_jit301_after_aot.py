"""A fresh jit compiles on every pass, through `.lower().compile()` and not through its call."""

import jax


def main(steps):
    x = 1.0
    for _ in range(steps + 1):
        step = jax.jit(lambda v: v + 1)
        step.lower(x).compile().cost_analysis()
        y = step(x)
    return y
