"""Compiles that are easily taken for something else, and time that is easily missed."""

import tempfile
import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.experimental.compilation_cache import compilation_cache
from jax.sharding import Mesh, NamedSharding, PartitionSpec

try:
    from jax import shard_map
except ImportError:
    from jax.experimental.shard_map import shard_map

X = jnp.ones(4)
TWO_SHAPES = [np.ones(size, "f4") for size in (2, 4)]
TWELVE_SHAPES = [np.ones(size, "f4") for size in range(1, 13)]
MESH, SPEC = Mesh(np.array(jax.devices()), "a"), PartitionSpec("a")


# What a compile is, and why.


def ahead_of_time():
    @jax.jit
    def update(x):
        return x.sum()

    for x in TWELVE_SHAPES:
        update.lower(x).compile()(x)


def traced_then_lowered_then_compiled():
    scale = jax.jit(lambda x, factor: x * factor, static_argnums=1)
    traced = [scale.trace(X, factor) for factor in (2, 3)]
    for lowered in [each.lower() for each in traced]:
        lowered.compile()


def partial_of_scan():
    def body(total, x):
        return total + x, total

    for _ in range(2):
        jax.jit(partial(jax.lax.scan, body))(np.float32(0), X)


def checkified():
    def safe(x):
        return x + 3

    for _ in range(2):
        jax.jit(checkify.checkify(safe))(X)


def jit_of_jaxs_function():
    for _ in range(2):
        jax.jit(jax.vmap(jnp.sin))(X)


def jit_of_shard_map():
    def local(x):
        return x + 1

    for _ in range(2):
        jax.jit(shard_map(local, mesh=MESH, in_specs=SPEC, out_specs=SPEC))(X)


def exported():
    from jax import export

    def triple(x):
        return x * 3

    program = export.export(jax.jit(triple))(jax.ShapeDtypeStruct(export.symbolic_shape("n"), "f4"))
    for batch in TWO_SHAPES:
        program.call(batch)


def backward_pass():
    for _ in range(2):
        jax.grad(jax.jit(lambda x: jnp.sin(x).sum()))(X)


def mesh():
    double = jax.jit(lambda x: x * 2)
    for context in (jax.default_matmul_precision(None), MESH):
        with context:
            double(X)


def jit_option():
    def double(x):
        return x * 2

    for donated in ((), (0,)):
        jax.jit(double, donate_argnums=donated)(X + 0)


def own_cache():
    double = jax.jit(lambda x: x * 2)
    for _ in range(2):
        double(X)
        double.clear_cache()


def equal_hashes():
    class Never:
        __hash__ = lambda self: 0
        __eq__ = lambda self, other: False

    double = jax.jit(lambda x, option: x * 2, static_argnums=1)
    for _ in range(2):
        double(X, Never())


def library_makes_functions():
    from solver_library import Solver

    solver = Solver(0.5)
    for _ in range(2):
        solver.run(X)


def library_meets_shapes():
    from solver_library import normalise

    for readings in TWO_SHAPES:
        normalise(readings)


def nnx_jit():
    from flax import nnx

    def forward(x):
        return x + 1

    for _ in range(2):
        nnx.jit(forward)(X)


def nnx_scan():
    from flax import nnx

    for _ in range(2):
        nnx.scan(lambda c, x: c + x, in_axes=(nnx.Carry, 0), out_axes=nnx.Carry)(X[0], X)


def inspected_before_its_call():
    double = jax.jit(lambda x: x * 2)
    jax.eval_shape(double, X)
    double.lower(X).as_text()
    double(X)


def persistent_cache():
    options = {
        "jax_compilation_cache_dir": tempfile.mkdtemp(),
        "jax_persistent_cache_min_compile_time_secs": 0,
        "jax_persistent_cache_min_entry_size_bytes": -1,
    }
    for name, value in options.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()
    for _ in range(12):
        jax.jit(lambda v: v * 2 + 1)(X)
    jax.config.update("jax_compilation_cache_dir", None)
    compilation_cache.reset_cache()


# Why a first compile is slow.


def slow_trace():
    inner = jax.jit(lambda x: (time.sleep(0.6), x + 1)[1])
    jax.jit(lambda x: inner(x))(X)


def unrolled_loop():
    @jax.jit
    def deep(x):
        for _ in range(500):
            x = x + 1
        return x

    deep.lower(X)


# Whether a call keeps compiling.


def fixed_set_of_layers():
    jnp.var(X)  # It turns `debug_nans` off and on, which hides the hook for cached calls.
    decay = jax.jit(lambda w: w * 0.99)
    for _ in range(3):
        for layer in TWELVE_SHAPES:
            decay(layer)


def fixed_set_with_a_callback():
    decay = jax.jit(lambda w: (jax.debug.callback(len, w), w * 0.99)[1])
    for _ in range(3):
        for layer in TWELVE_SHAPES:
            decay(layer)


def buckets_are_warmed_up_and_then_served():
    serve = jax.jit(lambda tokens: tokens + 1)
    for bucket in TWELVE_SHAPES:
        serve(bucket)
    for _ in range(30):
        serve(TWELVE_SHAPES[3])


def buckets_are_compiled_ahead_and_then_served():
    serve = jax.jit(lambda tokens: tokens + 1)
    programs = [serve.lower(bucket).compile() for bucket in TWELVE_SHAPES]
    for _ in range(30):
        programs[3](TWELVE_SHAPES[3])


def new_shape_each_epoch():
    step = jax.jit(lambda batch: batch + 1)
    for batch in TWELVE_SHAPES:
        for _ in range(2500):
            step(batch)


# Drift.


def python_zero():
    step, total = jax.jit(lambda total, batch: total + batch.sum()), 0.0
    for _ in range(3):
        total = step(total, X)


def promoted_weights():
    step = jax.jit(lambda state: {"w": state["w"] - X})
    state = {"w": jnp.ones(4, jnp.bfloat16)}
    state = step(state)
    step(state)


def resharded_state():
    step, state = jax.jit(lambda state: state * 2, out_shardings=NamedSharding(MESH, SPEC)), X
    for _ in range(3):
        state = step(state)


def none_becomes_an_array():
    step, state = jax.jit(lambda state: (state[0] + 1, state[0])), (X, None)
    for _ in range(3):
        state = step(state)


def update_outside_jit():
    slope, rate = jax.jit(lambda rate: rate * X[0]), jnp.array(1.0)
    for _ in range(3):
        gradient = slope(rate)
        rate = rate - gradient


def dtype_sweep():
    step = jax.jit(lambda x: x.astype("float32"))
    for dtype in ("bfloat16", "float32"):
        x = jnp.ones(4, dtype)
        x = step(x)


def growing_list():
    step, history = jax.jit(lambda history: [*history, history[0]]), [X]
    for _ in range(4):
        history = step(history)


def shrinking_image():
    pool = jax.jit(lambda image: image[::2])
    for _ in range(4):
        image = X
        for _ in range(2):
            image = pool(image)


def drift_beside_a_new_shape():
    step, total = jax.jit(lambda total, batch: total + batch.sum()), 0.0
    for batch in TWO_SHAPES:
        total = step(total, batch)


# Constants.

TABLE = np.random.default_rng(0).random((1100, 1000), "f4")


def global_table():
    jax.jit(lambda row: jnp.take(TABLE, row, axis=0)).lower(0)


def bound_weights():
    def apply(weights, x):
        return x @ weights["kernel"]

    weights = {"kernel": TABLE.T.astype("f8")}
    jax.jit(partial(apply, weights)).lower(TABLE[0])


def static_self():
    class Model:
        def __init__(self):
            self.table = jnp.asarray(TABLE)

        @partial(jax.jit, static_argnums=0)
        def lookup(self, row):
            return jax.lax.fori_loop(0, 2, lambda _, x: x + self.table[row], TABLE[0])

    model = Model()
    Model.lookup.lower(model, 0)


def table_is_an_argument():
    total = jax.jit(lambda table: jax.lax.fori_loop(0, 2, lambda n, x: x + table[n, 0], 0.0))
    total.lower(TABLE)


def table_is_unused():
    jax.jit(lambda x: (x * TABLE, x)[1]).lower(1.0)


def table_is_broadcast():
    zeros = np.broadcast_to(TABLE[0], (5000, 1000))
    jax.jit(lambda x: x + zeros).lower(1.0)
