"""A model's mode is switched between calls; the hoisted jit keeps the first mode."""

import jax
import jax.numpy as jnp


@jax.tree_util.register_pytree_node_class
class Model:
    def __init__(self, w, config):
        self.w, self.config = w, config

    def tree_flatten(self):
        return (self.w,), self.config

    @classmethod
    def tree_unflatten(cls, config, leaves):
        return cls(*leaves, config)

    def __call__(self, x):
        return self.w * x * (0.5 if self.config.training else 1.0)


class Config:
    training = True


def main(steps):
    model, out = Model(jnp.ones(()), Config()), []
    for epoch in range(steps):
        model.config.training = epoch == 0
        out.append(float(jax.jit(lambda m, v: m(v))(model, 1.0)))
    return out
