"""The schedule dies with the jit's trace, but it outlives the trace of the scan's body."""

import jax


class Schedule:
    def __init__(self):
        self.step = 0

    def rate(self):
        self.step += 1
        return 1 / self.step


@jax.jit
def run(x):
    schedule = Schedule()
    return jax.lax.scan(lambda total, _: (total + schedule.rate(), None), x, length=4)[0]


def main(steps):
    return [run(0.0) for _ in range(steps)]
