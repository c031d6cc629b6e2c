"""`jaxlint.knowledge.wrappers`: every field of every row, measured."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import wrappers
from jaxlint.knowledge.wrappers import FUNCTION_KEYWORDS, WRAPPERS
from tests.facts.samples import (
    VERSION,
    each,
    is_concrete,
    is_tracer,
    resolve,
    under_jit,
    within_its_library,
)
from tests.facts.wrapping import Subject, X, total

pytestmark = pytest.mark.filterwarnings("ignore")

SLOW_NAMES = ("pallas", "shard_map", "linen", "nnx.scan", "nnx.pmap", "nnx.compat", "sparse")

# A row with a `cache` is judged as a jit. These keep their code too, but take other arguments.
_NO_JIT = {"cache": "none", "compiles_eagerly": False}


def differences(name):
    """Where a row says less than the library does, or the installed version departs from it."""
    short = name.rpartition(".")[2]
    if short == "pallas_call":
        return _NO_JIT | {"gives": "result"}
    if name.startswith("flax.nnx.") and short == "scan":
        return _NO_JIT
    if short == "custom_gradient":
        return {"gives": "result"}  # The function itself gives that in a pair.
    if name == "flax.linen.jit":
        return _NO_JIT | {"donated_positions": "donate_argnums", "keys_on_call_style": True}
    if name == "jax.pmap" and VERSION < (0, 5):
        return {"cache": "identity"}
    if short == "shard_map" and VERSION < (0, 5):
        return {"traces": "all", "stages": True, "axes": None}
    if short == "shard_map" and VERSION >= (0, 12):
        return {"compiles_eagerly": False}
    return {}


@each(WRAPPERS, SLOW_NAMES)
def test_a_row_is_what_the_wrapper_does(name):
    row = WRAPPERS[name]._replace(**differences(name))
    observed = within_its_library(name, Subject(name).observe)
    leading = observed.positional_options[: len(row.positional_options)]
    assert observed._replace(positional_options=leading)._asdict() == row._asdict()


@each(name for name, row in WRAPPERS.items() if row.cache and row.infers)
def test_one_static_option_implies_the_other_only_if_that_is_left_out(name):
    row = WRAPPERS[name]
    options = {row.static_names: ("y",), row.static_positions: ()}
    assert not Subject(name).second(is_concrete, X, 1, options=options)


@each((name for name, row in WRAPPERS.items() if row.axes and not row.binds_keywords), SLOW_NAMES)
def test_axes_do_not_reach_keywords(name):
    subject = Subject(name)
    options = subject.unmapped(WRAPPERS[name].axes)
    with pytest.raises((ValueError, TypeError, RuntimeError)):
        within_its_library(name, lambda: subject.wrap(total, **options)(X, y=X))


@each((name for name, row in WRAPPERS.items() if row.traces != "none"), SLOW_NAMES)
def test_a_keyword_is_traced_too_if_it_is_taken(name):
    is_kept = within_its_library(name, lambda: Subject(name).keeps_value(X, y=X))
    assert bool(is_kept) == WRAPPERS[name].spares_keywords


@pytest.mark.parametrize("keyword", FUNCTION_KEYWORDS)
def test_some_wrapper_takes_its_function_under_the_keyword(keyword):
    name = {
        "f": "jax.experimental.checkify.checkify",
        "fn": "jaxtyping.jaxtyped",
        "fun": "jax.vmap",
        "func": "jax.profiler.annotate_function",
        "kernel": "jax.experimental.pallas.pallas_call",
        "pyfunc": "jax.numpy.vectorize",
        "target": "flax.linen.vmap",
    }[keyword]
    first = next(iter(Subject(name).declared))
    assert first == keyword or (VERSION < (0, 5) and first in FUNCTION_KEYWORDS)


@each(name for name, row in WRAPPERS.items() if row.lifted and row.traces != "none")
@pytest.mark.parametrize("style", ["class", "method", "methods="])
def test_a_lifted_wrapper_traces_the_chosen_method_and_spares_self(name, style):
    seen = {}

    class Block(resolve("flax.linen.Module")):
        width: int = 3

        def __call__(self, carry, x):
            seen["__call__"] = is_concrete(self.width), is_concrete(x)
            return carry, x

        def other(self, carry, x):
            seen["other"] = is_concrete(self.width), is_concrete(x)
            return carry, x

        if style == "method":
            other = resolve(name)(other)

    lift = functools.partial(resolve(name), Block)
    cls = Block if style == "method" else lift() if style == "class" else lift(methods=["other"])
    for method in ("__call__", "other"):
        cls().apply({}, X, X, method=method)
    is_call = style == "class"
    assert seen == {"__call__": (True, not is_call), "other": (True, is_call)}


@each(wrappers.PARTIALS | wrappers.PYTREE_PARTIALS)
def test_a_partial_binds_leading_arguments(name):
    function, first = (lambda a, b: b), 1
    if name.startswith("flax.nnx."):
        nnx = resolve("flax.nnx")
        function, first = nnx.jit(function), nnx.Rngs(0)
    assert resolve(name)(function, first)(2) == 2


@each(wrappers.PYTREE_PARTIALS)
def test_a_pytree_partial_keeps_its_function_in_its_structure(name):
    def structure(function, argument):
        return jax.tree_util.tree_structure(resolve(name)(function, argument))

    assert structure(total, 1) == structure(total, 2) != structure(np.add, 1)


@each(wrappers.EAGER_BLOCKS)
def test_constants_stay_concrete_in_an_eager_block(name):
    def function():
        with resolve(name)():
            return jnp.sin(1.0)

    assert not is_tracer(under_jit(function))


@each(wrappers.JIT_SWITCHES)
def test_jit_can_be_switched_off(name):
    with resolve(name)():
        assert jax.jit(lambda x: isinstance(x, float))(1.0) is True
