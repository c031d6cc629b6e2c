"""Each function compiles something again, for a reason of its own."""

import dataclasses
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

X = jnp.ones(3)


def shape():
    mean = jax.jit(lambda batch: batch.mean())
    for size in (4, 2):
        mean(np.ones(size))


def weak_type():
    class World(NamedTuple):
        clock: jax.Array

    @jax.jit
    def tick(world):
        return World(world.clock + jnp.float32(1))

    world = World(jnp.array(0.0))
    for _ in range(3):
        world = tick(world)


def static_lambda():
    apply = jax.jit(lambda fn, x: fn(x), static_argnums=0)
    for _ in range(2):
        apply(lambda v: v, X)


def new_class():
    first = jax.jit(lambda pair: pair.left)
    for _ in range(2):

        class Pair(NamedTuple):
            left: jax.Array

        first(Pair(X))


def new_key():
    total = jax.jit(lambda metrics: sum(metrics.values()))
    metrics = {}
    for epoch in (2, 3):
        metrics[f"epoch{epoch}"] = X
        total(metrics)


def nested_dtype():
    first = jax.jit(lambda state: state["layers"][0])
    for dtype in ("float32", "int32"):
        first({"layers": [np.ones(2, dtype)]})


def longer_list():
    first = jax.jit(lambda history: history[0])
    for length in (1, 2):
        first([X] * length)


def static_field():
    @dataclasses.dataclass(frozen=True)
    class Config:
        depth: int
        name: str = "net"

    scale = jax.jit(lambda x, config: x * config.depth, static_argnames="config")
    for depth in (2, 3):
        scale(X, config=Config(depth))


def pytree_metadata():
    @partial(jax.tree_util.register_dataclass, data_fields=["values"], meta_fields=["mode"])
    @dataclasses.dataclass
    class Pool:
        values: jax.Array
        mode: str

    first = jax.jit(lambda pool: pool.values[0])
    for mode in ("max", "mean"):
        first(Pool(X, mode))


def call_style():
    power = jax.jit(lambda x, exponent=2: x**exponent)
    for args, kwargs in (((X,), {"exponent": 3}), ((X, 3), {})):
        power(*args, **kwargs)


def fresh_function():
    for _ in range(2):
        jax.jit(lambda v: v)(X)


def fresh_scan_body():
    for _ in range(2):
        jax.lax.scan(lambda carry, x: (carry, x), 0.0, X)


def lax_map():
    def double(v):
        return v * 2

    for _ in range(2):
        jax.lax.map(double, X)


def pmap_static():
    scale = jax.pmap(lambda x, factor: x * factor, static_broadcasted_argnums=1)
    for factor in (2, 3):
        scale(np.ones((1, 2)), factor)


def committed():
    double = jax.jit(lambda x: x * 2)
    for x in (X, jax.device_put(X, jax.devices()[0])):
        double(x)


def setting():
    square = jax.jit(lambda x: x @ x)
    for precision in ("bfloat16", "float32"):
        with jax.default_matmul_precision(precision):
            square(X)


def cleared():
    double = jax.jit(lambda x: x * 2)
    for _ in range(2):
        double(X)
        jax.clear_caches()


def thread_pool():
    with ThreadPoolExecutor() as pool:
        pool.submit(jax.jit(lambda x: x * 3), X).result()


def ragged():
    mean = jax.jit(lambda tokens: tokens.mean())
    for size in range(1, 11):
        mean(np.ones(size))


def nine_shapes():
    mean = jax.jit(lambda tokens: tokens.mean())
    for size in range(1, 10):
        mean(np.ones(size))


def one_pass_over_a_large_tree():
    jax.tree.map(lambda leaf: jnp.sin(leaf), [np.ones(size) for size in range(1, 13)])


def building_a_deep_model():
    return [jnp.zeros((width, 7)) for width in range(2, 14)]


def growing_eager_array():
    for size in range(1, 11):
        jnp.cos(np.ones(size))


for name in sys.argv[1:]:
    globals()[name]()
