"""gymnax jits `step`, so the `step_env` of a subclass gets tracers."""
# effect: raises TracerBoolConversionError
import jax
import jax.numpy as jnp
from gymnax.environments import environment


class Corridor(environment.Environment):
    def step_env(self, key, state, action, params):
        move = 1 if action == 1 else -1  # expect: JIT401
        return state + move, state + move, 0.0, jnp.array(False), {}


def main(steps):
    return Corridor().step(jax.random.key(0), 0, 1)
