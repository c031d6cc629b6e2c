"""Sound: the captured config changes only in a field that the function never reads."""

import dataclasses

import jax


@dataclasses.dataclass
class C:
    k: float
    tags: list
    seen: int = 0


cfg = C(1.0, [1])


def get(c):
    return c.k


@jax.jit
def f(x):
    return x * get(cfg)


def main(steps):
    global cfg
    for i in range(steps):
        cfg = C(1.0, [1], i)
        f(1.0)
