"""Calls whose compile counts would mislead a verifier that only counted."""

import functools
import gc
import sys
import weakref
from functools import partial

import jax
import jax.numpy as jnp
from jax._src import monitoring

X = jnp.ones(3)


@partial(jax.jit, static_argnums=(0, 2))
def apply(fn, x, scale=1):
    return fn(x) * scale


class Model:
    def double(self, v):
        return v * 2

    def halve(self, v):
        return v / 2


def another_static_argument_varies():
    for scale in range(12):
        apply(partial(jnp.multiply, 2), X, scale)


def shapes_vary():
    for size in range(1, 5):
        apply(lambda v: v, jnp.ones(size))


def precision_varies():
    for precision in ("bfloat16", "float32", "tensorfloat32"):
        with jax.default_matmul_precision(precision):
            apply(lambda v: v, X)


@functools.cache
def scaled(k):
    return lambda v: v * k


def cached_factory_warms_up():
    for step in range(12):
        apply(scaled(step % 3), X)


def cached_factory_is_still_warming_up():
    for step in range(4):
        apply(scaled(100 + step), X)


def large_cached_factory_warms_up():
    for step in range(26):
        apply(scaled(10 + step % 13), X)


def no_op_jit(function):
    return function


def no_op_jit_runs_code_that_recompiles():
    for _ in range(4):
        no_op_jit(lambda v: jax.jit(lambda w: w + 1)(v))(X)


def all_caches_are_cleared():
    for _ in range(4):
        apply(lambda v: v, X)
        jax.clear_caches()


def own_cache_is_cleared():
    for _ in range(4):
        apply(jnp.cos, X)
        apply.clear_cache()


def bound_method_is_jitted_anew():
    model = Model()
    for _ in range(4):
        jax.jit(model.double)(X)


def arguments_die_on_time():
    gc.disable()
    for _ in range(4):
        x = jnp.ones(3) + 1
        argument = weakref.ref(x)
        apply(lambda v: v, x)
        del x
        assert argument() is None, "the verifier kept an argument alive"
    gc.enable()


def listeners_are_removed():
    for _ in range(4):
        monitoring.clear_event_listeners()
        apply(lambda v: v, X)


def jit_is_disabled():
    with jax.disable_jit():
        for _ in range(4):
            apply(lambda v: v, X)


def lambda_captures_the_step():
    for step in range(12):
        apply(lambda v, step=step: v + step, X)


def lambda_captures_a_few_steps():
    for step in range(4):
        apply(lambda v, step=step: v + step, X)


def value_changes_each_epoch():
    for epoch in range(12):
        for _ in range(20):
            apply(jnp.sin, X, epoch)


def runs_once():
    apply(lambda v: v, X)


def never_runs():
    if len(sys.argv) > 100:
        apply(lambda v: v, X)


def runs_only_under_a_trace():
    @jax.jit
    def outer(x):
        for _ in range(4):
            x = apply(lambda v: v, x)
        return x

    outer(X)


class Unprintable:
    def __call__(self, v):
        return v

    def __repr__(self):
        raise RuntimeError("no repr")


def repr_raises():
    for _ in range(4):
        apply(Unprintable(), X)


def error_is_swallowed():
    try:
        apply([1], X)
    except ValueError:
        return


def another_error_is_raised():
    try:
        apply(jnp.sin, "text")
    except TypeError:
        return


def another_argument_is_unhashable():
    try:
        apply(jnp.sin, X, [2])
    except ValueError:
        return


def another_line_raises():
    @jax.jit
    def clip(x):
        if x.ndim == 1:
            return x if x.sum() > 0 else -x
        return x

    try:
        clip(X)
    except TypeError:
        return


def debug_print_runs_every_time():
    @jax.jit
    def show(x):
        jax.debug.print("{}", x)

    for _ in range(4):
        show(X)


def local_list_is_filled():
    @jax.jit
    def stack(x):
        rows = []
        rows.append(x)
        return jnp.stack(rows)

    for _ in range(4):
        stack(X)


def another_instance_changes():
    class Solver:
        rate = 1.0

        @partial(jax.jit, static_argnums=0)
        def step(self, x):
            return x * self.rate

    retired, active = Solver(), Solver()
    for solver in (active, retired, active, active):
        solver.step(X)
        retired.rate += solver is retired
