from functools import partial
import jax


class Base:
    @partial(jax.jit, static_argnums=0)
    def step(self, x, rate=0.1):
        return x * rate

    def run(self, x):
        return self.step(x, 0.5)
