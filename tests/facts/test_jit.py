"""What JAX does in the cases that the rules rest on, beyond the tables."""

import dataclasses
import functools
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.tree_util import Partial

from tests.facts.compiles import compiles, compiles_again
from tests.facts.samples import is_tracer, resolve, under_jit

X = np.ones(2, np.float32)


def f(x, k=1):
    return (x * k).sum()


class Plain:
    def method(self, x):
        return x.sum()


@dataclasses.dataclass(frozen=True)
class Frozen:
    value: object = 1


NAMES = {
    **{name: getattr(jax, name) for name in ("jit", "grad", "vmap", "lax")},
    "f": f,
    "x": X,
    "obj": Plain(),
    "Plain": Plain,
    "Frozen": Frozen,
    "jnp": jnp,
    "np": np,
    "partial": functools.partial,
    "Partial": Partial,
    "load": resolve,
    "jitted": jax.jit(f),
    "static": jax.jit(lambda option: 0, static_argnums=0),
    "traced": jax.jit(lambda tree: 0),
    "hoisted": functools.partial(f, k=2),
}

COMPILES_AGAIN = [
    "jit(partial(f, k=2))(x)",
    "jit(Partial(f))(x)",
    "jit(grad(f))(x)",
    "jit(vmap(f))(x)",
    "jit(jit(f))(x)",
    "static(lambda: 0)",
    "static(partial(f))",
    "static(Partial(f))",
    "static(jit(f))",
    "static(grad(f))",
    "static(Plain())",
    "static(Plain().method)",
    "static(Frozen(lambda: 0))",
    "static((1, lambda: 0))",
    "static(float('nan'))",
    "static(n for n in range(2))",
    "static(load('optax.adam')(0.1))",
    "traced(Partial(lambda: 0))",
    "traced(Partial(partial(f, k=2)))",
    "load('equinox.filter_jit')(f)(x, np.random.rand())",
]
COMPILES_ONCE = [
    "jit(jnp.sum)(x)",
    "jit(jitted)(x)",
    "jit(hoisted)(x)",
    "jit(f, static_argnums=1)(x, 2)",
    "grad(jitted)(x)",
    "vmap(jitted)(x)",
    "lax.associative_scan(lambda a, b: a + b, x)",
    "static(f)",
    "static(obj.method)",
    "static(Plain)",
    "static(Frozen())",
    "static(range(3))",
    "static(frozenset({1}))",
    "traced(Partial(f, k=np.random.rand()))",
    "traced(Partial(hoisted))",
    "traced(Partial(obj.method))",
    "traced(np.random.rand())",
    "load('equinox.filter_jit')(load('equinox.filter_grad')(f))(x)",
    "load('equinox.filter_jit')(load('equinox.filter_vmap')(f))(x)",
]


@pytest.mark.parametrize("expression", COMPILES_AGAIN + COMPILES_ONCE)
def test_whether_a_repeated_expression_compiles_again(expression):
    assert compiles_again(lambda: eval(expression, NAMES)) == (expression in COMPILES_AGAIN)


@pytest.mark.parametrize(
    "expression",
    [
        *(f"static({each})" for each in ("[]", "{}", "{1}", "x", "jnp.ones(1)", "(1, [])")),
        "static(Frozen([]))",
        *(f"traced({each})" for each in ("'text'", "f", "obj", "Plain", "Frozen()", "{1}")),
        *(f"jit(lambda: {each})()" for each in ("'text'", "obj", "f", "[Frozen()]")),
        "jit(f, static_argnames='kk')",
        "jit(f, static_argnums=2)",
        "jit(f, donate_argnames='kk')",
        "jit(f, static_argnums=1, donate_argnums=1)",
    ],
)
def test_what_jit_refuses(expression):
    with pytest.raises((TypeError, ValueError)):
        eval(expression, NAMES)


@pytest.mark.parametrize("options", [{}, {"static_argnames": "k"}])
def test_a_second_call_style_compiles_once_more(options):
    jitted = jax.jit(lambda x, k=1: x * k, **options)
    calls = [lambda: jitted(X, k=11), lambda: jitted(X, 11)] * 2
    assert [compiles(call) for call in calls] == [1, 1, 0, 0]


def test_a_default_is_traced_only_when_it_is_passed():
    jitted = jax.jit(lambda x, k=1: is_tracer(k))
    assert [bool(jitted(X)), bool(jitted(X, 1)), bool(jitted(X, k=1))] == [False, True, True]


@pytest.mark.parametrize("keeps_signature", [True, False])
def test_a_decorator_that_hides_the_signature_stops_inference(keeps_signature):
    def function(x, k):
        return is_tracer(k)

    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    if keeps_signature:
        functools.update_wrapper(wrapper, function)
    assert bool(jax.jit(wrapper, static_argnames="k")(X, 1)) != keeps_signature


def test_a_negative_static_position_counts_from_the_end():
    jitted = jax.jit(lambda x, j=1, k=1: [is_tracer(j), is_tracer(k)], static_argnums=-1)
    assert jitted(X, 1, 1) == [True, False]


@pytest.mark.parametrize(
    "expression",
    [
        "x is None",
        "isinstance(x, float)",
        "len(x)",
        "'k' in {'k': x}",
        "bool([x])",
        "[each.shape for each in x]",
        "f'{x}'",
    ],
)
def test_what_python_can_ask_of_a_tracer(expression):
    assert not is_tracer(under_jit(lambda x: eval(expression, {"x": x}), X))


@pytest.mark.parametrize(
    "expression",
    [
        *("not n", "n and 1", "1 if n else 0", "0 < n < 2", "n in (1, 2)", "max(n, 1)"),
        *("int(n)", "float(n)", "complex(n)", "range(n)", "[1, 2][n]", "[1] * n", "f'{n:.2f}'"),
        *("x[:n]", "x[n:]", "x[x > 0]", "x.at[x > 0].set(0)", "np.ones(2)[n]"),
    ],
)
def test_what_python_cannot_ask_of_a_tracer(expression):
    with pytest.raises((TypeError, IndexError)):
        under_jit(lambda x, n: eval(expression, {"x": x, "n": n, "np": np}), X, 1)


def test_a_tracer_is_simply_unequal_to_what_is_no_number():
    compare = jax.jit(lambda x: [is_tracer(x == other) for other in (1, 0.5, None, "text", len)])
    assert compare(1) == [True, True, False, False, False]


def test_a_traced_index_is_fine():
    assert is_tracer(under_jit(lambda x, n: x.at[n].set(x[n]), X, 1))


def test_a_warning_under_jit_is_issued_while_tracing():
    with pytest.warns(UserWarning):
        under_jit(lambda: warnings.warn("deprecated", stacklevel=1))


@pytest.mark.filterwarnings("ignore:Some donated buffers")
def test_a_donated_buffer_that_no_result_can_take_over_stays_alive():
    x = jnp.ones((3, 4))
    jax.jit(jnp.sum, donate_argnums=0)(x)
    assert not x.is_deleted()
