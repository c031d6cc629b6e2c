"""Functions that compile anew although the flagged call is not a plain call of a jit."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import checkify
from jax.sharding import Mesh, PartitionSpec
from scipy.optimize import brentq, minimize

try:
    from jax import shard_map
except ImportError:
    from jax.experimental.shard_map import shard_map

X = jnp.ones(4)
STEPS = 4


def lowered_ahead_of_time():
    for _ in range(STEPS):
        jax.jit(lambda v: v + 1).lower(X).compile()(X)


def lowered_with_no_jit_in_sight():
    for _ in range(STEPS):
        jax.jit(lambda v: v + 1).lower(X).compile()(X)


def kept_function_is_lowered_again():
    def add(v):
        return v + 1

    for _ in range(STEPS):
        jax.jit(add).lower(X).compile()(X)


def checkified():
    for _ in range(STEPS):
        jax.jit(checkify.checkify(jnp.log))(X)


def given_to_scipy():
    for _ in range(STEPS):
        brentq(jax.jit(lambda v: v - 1), -9.0, 9.0)


def given_to_scipy_once():
    brentq(jax.jit(lambda v: v**3 - 1), -9.0, 9.0)


def wrapped_and_given_to_scipy():
    for _ in range(STEPS):

        @jax.jit
        def spread(centre):
            return jnp.sum((centre - 1) ** 2)

        minimize(lambda point: float(spread(point)), np.zeros(1), options={"maxiter": 1})


def given_to_eager_map():
    for _ in range(STEPS):
        jax.lax.map(jax.jit(lambda v: v * 2), X)


def given_to_eager_map_out_of_sight():
    for _ in range(STEPS):
        jax.lax.map(jax.jit(lambda v: v * 2), X)


def given_to_vmap():
    for _ in range(STEPS):
        mapped = jax.vmap(jax.jit(lambda v: v * 2))
        mapped(X)


def stored_and_never_called():
    callbacks = []
    for _ in range(STEPS):
        callbacks.append(jax.jit(lambda v: v * 2))


def eager_callback():
    for _ in range(STEPS):
        jax.pure_callback(lambda v: v, X, X)


def eager_solver():
    for _ in range(STEPS):
        jax.scipy.sparse.linalg.cg(jnp.eye(4), X)


def eager_shard_map():
    mesh, spec = Mesh(np.array(jax.devices()), "a"), PartitionSpec("a")
    for _ in range(STEPS):
        body = lambda v: jax.lax.map(lambda w: w, v)
        mapped = shard_map(body, mesh=mesh, in_specs=spec, out_specs=spec)
        mapped(X)


def shard_map_is_only_made_here():
    mesh, spec = Mesh(np.array(jax.devices()), "a"), PartitionSpec("a")
    for _ in range(STEPS):
        shard_map(lambda v: v, mesh=mesh, in_specs=spec, out_specs=spec)


def library_object_jits_inside():
    from solver_library import Solver

    for _ in range(STEPS):
        Solver(0.5).run(X)
