"""`jaxlint.knowledge.wrappers.WRAPPERS`: every field of every row, measured."""

import functools
import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge.wrappers import WRAPPERS
from tests.facts.compiles import compiles, compiles_again
from tests.facts.samples import each, resolve

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

X = np.ones((1, 2), np.float32)
OLD_JAX = jax.__version_info__ < (0, 5)


def rows(condition):
    return each(name for name, row in WRAPPERS.items() if not row.lifted and condition(row))


def wrap(name, function, **options):
    """Apply a wrapper, with whatever else it cannot do without."""
    if name.endswith("shard_map"):
        spec = jax.sharding.PartitionSpec("i")
        mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ("i",))
        options = {"mesh": mesh, "in_specs": spec, "out_specs": spec}
        return resolve(name)(lambda *args: function(*args)[None], **options)
    wrapped = resolve(name)(function, **options)
    if name == "jax.custom_jvp":
        wrapped.defjvp(lambda primals, tangents: (function(*primals), tangents[0].sum()))
    if name == "jax.custom_vjp":
        wrapped.defvjp(lambda *args: (function(*args), None), lambda _, gradient: (gradient,))
    return wrapped


def is_concrete(value):
    try:
        bool(value.sum() > 0 if hasattr(value, "sum") else value)
    except jax.errors.ConcretizationTypeError:
        return False
    return True


def second_is_concrete(name, *args, options=None, **kwargs):
    """Whether a wrapped `f(x, y)` may branch on `y`."""
    seen = []

    def function(x, y):
        seen.append(is_concrete(y))
        return x.sum()

    wrap(name, function, **options or {})(*args, **kwargs)
    return all(seen)


class Model:
    def loss(self, x):
        return x.sum()


@rows(lambda row: row.cache)
def test_how_a_new_wrapper_finds_the_cache(name):
    cache, model = WRAPPERS[name].cache, Model()

    def loss(x):
        return x.sum()

    assert compiles_again(lambda: wrap(name, lambda x: x.sum())(X))
    assert compiles_again(lambda: wrap(name, loss)(X)) == (cache == "none")
    by_identity = cache != "equality" or (OLD_JAX and name == "jax.pmap")
    assert compiles_again(lambda: wrap(name, model.loss)(X)) == by_identity


@rows(lambda row: row.cache is None)
def test_other_wrappers_compile_nothing_of_their_own(name):
    if name.endswith("shard_map") and jax.__version_info__ < (0, 12):
        pytest.skip("outside jit, shard_map compiles every operation anew in this version")
    assert not compiles_again(lambda: wrap(name, lambda x: x.sum())(X))


@rows(lambda row: True)
def test_which_arguments_lose_their_value(name):
    row = WRAPPERS[name]
    # These two choose what to map by rules of their own, so their rows claim nothing.
    keeps_arrays = row.traces == "none" and name not in ("equinox.filter_vmap", "flax.nnx.vmap")
    assert second_is_concrete(name, X, X) == keeps_arrays
    if row.axes:
        unmapped = second_is_concrete(name, X, X, options={row.axes: (0, None)})
        assert unmapped == (row.traces == "mapped")
    elif not name.endswith(("shard_map", "nnx.vmap")):
        assert second_is_concrete(name, X, 1.0) == (row.traces != "all")


@rows(lambda row: row.stages)
def test_staging_traces_constants_and_runs_the_body_once(name):
    seen = []

    def function(x):
        seen.append(is_concrete(jnp.sin(1.0)))
        return x.sum()

    wrapped = wrap(name, function)
    wrapped(X)
    first = list(seen)
    wrapped(X)
    assert seen == first and first and not any(first)


@rows(lambda row: not row.stages)
def test_without_staging_the_body_runs_on_every_call(name):
    seen = []
    wrapped = wrap(name, lambda x: seen.append(x) or x.sum())
    wrapped(X)
    first = len(seen)
    wrapped(X)
    assert len(seen) > first


@rows(lambda row: row.static_positions)
def test_static_positions_and_whether_they_imply_names(name):
    row = WRAPPERS[name]
    options = {row.static_positions: (1,)}
    assert second_is_concrete(name, X, 1, options=options)
    if row.infers:
        assert second_is_concrete(name, X, y=1, options=options)
    else:
        with pytest.raises((ValueError, TypeError)):
            second_is_concrete(name, X, y=1, options=options)


@rows(lambda row: row.static_names)
def test_static_names_and_whether_they_imply_positions(name):
    row = WRAPPERS[name]
    options = {row.static_names: ("y",)}
    assert second_is_concrete(name, X, y=1, options=options)
    assert second_is_concrete(name, X, 1, options=options) == row.infers
    assert not second_is_concrete(name, X, 1, options={**options, row.static_positions: ()})


@rows(lambda row: row.donated_positions)
def test_a_donated_argument_is_deleted(name):
    row = WRAPPERS[name]
    for option, value in ((row.donated_positions, 0), (row.donated_names, "x")):
        if option:
            step = wrap(name, lambda x: x + 1, **{option: (value,)})
            donated = step(X)
            step(donated)
            assert donated.is_deleted()


@rows(lambda row: row.axes)
def test_axes_do_not_reach_keywords(name):
    with pytest.raises(ValueError):
        second_is_concrete(name, X, y=1.0, options={WRAPPERS[name].axes: (0, None)})


@rows(lambda row: row.differentiated)
def test_a_differentiated_argument_goes_by_position(name):
    wrapped = wrap(name, lambda x, y: (x * y).sum(), **{WRAPPERS[name].differentiated: 1})
    jax.eval_shape(wrapped, X, X)
    with pytest.raises((TypeError, ValueError)):
        wrapped(X, y=X)


@rows(lambda row: row.positional_options)
def test_options_by_position(name):
    expected = WRAPPERS[name].positional_options
    _, *options = inspect.signature(resolve(name)).parameters.values()
    positional = [each.name for each in options if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert tuple(positional[: len(expected)]) == expected


@rows(lambda row: row.cache)
def test_whether_the_style_of_a_call_is_part_of_the_key(name):
    if name == "equinox.filter_pmap":
        with pytest.raises(RuntimeError, match="keyword"):
            wrap(name, lambda x, y: x + y)(X, y=X)
        return
    wrapped = wrap(name, lambda x, y=1: x + y)
    wrapped(X, y=X)
    assert bool(compiles(lambda: wrapped(X, X))) == WRAPPERS[name].keys_on_call_style


@rows(lambda row: True)
def test_whether_two_wrappers_of_one_function_are_equal(name):
    assert (wrap(name, jnp.sum) == wrap(name, jnp.sum)) == WRAPPERS[name].compares_by_value


@each(name for name, row in WRAPPERS.items() if row.lifted)
@pytest.mark.parametrize("whole_class", [False, True])
def test_a_lifted_wrapper_counts_self_and_leaves_it_alone(name, whole_class):
    row, seen = WRAPPERS[name], []

    def observe(options, *args, **kwargs):
        lift = functools.partial(resolve(name), **options)

        class Block(resolve("flax.linen.Module")):
            width: int = 3

            # Without `*rest`, Flax's jit of a method refuses the last two positions.
            def __call__(self, x, y, *rest):
                seen.append([is_concrete(each) for each in (self.width, x, y, jnp.sin(1.0))])
                return x

            if not whole_class:
                __call__ = lift(__call__)

        (lift(Block) if whole_class else Block)().apply({}, *args, **kwargs)
        return seen.pop()

    assert observe({}, X, 1) == [True, False, False, False]
    assert observe({row.static_positions: (1,)}, 1, X) == [True, True, False, False]
    if row.static_names:
        assert observe({row.static_names: ("y",)}, X, y=1) == [True, False, True, False]
        assert observe({row.static_names: ("y",)}, X, 1)[2] == row.infers
