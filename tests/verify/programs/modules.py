"""Flax modules under plain `jax.jit`, and keys that go in through `rngs`."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import nnx

KEY = jax.random.key(0)


class Counter(nnx.Module):
    def __init__(self):
        self.n = nnx.Variable(jnp.zeros(()))


def change_is_lost():
    @jax.jit
    def tick(counter):
        counter.n[...] += 1

    tick(Counter())


def change_is_lost_beside_a_result():
    @jax.jit
    def tick(counter):
        counter.n[...] += 1
        return 2 * counter.n[...]

    counter = Counter()
    for _ in range(2):
        tick(counter)


def change_is_written_back_by_hand():
    @jax.jit
    def tick(counter):
        counter.n[...] += 1
        return counter.n[...]

    counter = Counter()
    for _ in range(3):
        counter.n[...] = tick(counter)


def copy_is_returned():
    @jax.jit
    def tick(counter):
        counter.n[...] += 1
        return counter

    tick(Counter())


def nnx_jit_carries_the_change_out():
    @nnx.jit
    def tick(counter):
        counter.n[...] += 1

    tick(Counter())


def dropout_key_is_captured():
    layer = nn.Dropout(0.5, deterministic=False)
    step = jax.jit(lambda x: layer.apply({}, x, rngs={"dropout": KEY}))
    for _ in range(2):
        step(jnp.ones(5))


def only_an_unused_stream_is_fixed():
    layer = nn.Dropout(0.5, deterministic=False)
    for key in jax.random.split(KEY, 3):
        layer.apply({}, jnp.ones(5), rngs={"aside": KEY, "dropout": key})
