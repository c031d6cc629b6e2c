"""A trainer wraps two local functions in nnx.jit inside its step method."""
# effect: recompiles
import jax.numpy as jnp
import optax
from flax import nnx


def gradient_of(net, batch):
    return nnx.grad(lambda n: jnp.mean((n(batch) - 1.0) ** 2))(net)


def descend(tuner, net, grads):
    tuner.update(net, grads)


class Coach:
    def __init__(self, net, rule):
        self.net = net
        self.tuner = nnx.Optimizer(net, rule, wrt=nnx.Param)

    def lesson(self, batch):
        def slope(net, batch):
            return gradient_of(net, batch)

        quick_slope = nnx.jit(slope)  # expect: JIT302
        grads = quick_slope(self.net, batch)
        nnx.jit(descend)(self.tuner, self.net, grads)  # expect: JIT302

    def course(self, loader):
        for batch in loader:
            self.lesson(batch)
        return self.net.kernel[...]


def main(steps):
    coach = Coach(nnx.Linear(2, 1, rngs=nnx.Rngs(0)), optax.sgd(0.1))
    return coach.course([jnp.ones((3, 2))] * steps)
