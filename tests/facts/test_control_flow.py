"""Control flow, tree functions and context managers of `jaxlint.knowledge.wrappers`, measured."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import wrappers
from jaxlint.knowledge.wrappers import CONTROL_FLOW, INDEX, OPERANDS
from tests.facts.compiles import compiles_again
from tests.facts.samples import each, is_tracer, resolve, under_jit

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

# Each argument has a dtype or a rank of its own, by which a body can tell where it came from.
STATE = np.ones(2, np.float32)
ROWS = np.ones((2, 1, 1), np.int16)
OPERAND = np.ones((), np.float16)


def finished(state):
    return state[0] > 2


def first(state, *rest):
    return state


# A valid body, and the arguments that use it.
USES = {
    "scan": (lambda carry, row: (carry, row), lambda body: (body, STATE, ROWS)),
    "cond": (first, lambda body: (True, body, body, OPERAND)),
    "switch": (first, lambda body: (0, [body, body], OPERAND)),
    "while_loop": (first, lambda body: (finished, body, STATE)),
    "fori_loop": (lambda i, state: state, lambda body: (0, 2, body, STATE)),
    "map": (first, lambda body: (body, ROWS)),
    "piecewise": (first, lambda body: (STATE, [STATE > 0], [body], OPERAND)),
    "odeint": (first, lambda body: (body, STATE, STATE, OPERAND)),
    "cg": (first, lambda body: (body, STATE)),
    "bicgstab": (first, lambda body: (body, STATE)),
    "gmres": (first, lambda body: (body, STATE)),
    "minimize": (jnp.sum, lambda body: (body, STATE)),
    "eval_shape": (first, lambda body: (body, OPERAND)),
}


def use(name):
    return USES[name.rpartition(".")[2]]


def run(name, body):
    options = {"method": "BFGS"} if name.endswith("minimize") else {}
    return resolve(name)(*use(name)[1](body), **options)


@each(CONTROL_FLOW)
def test_parameter_names(name):
    expected = CONTROL_FLOW[name].parameters
    declared = tuple(inspect.signature(resolve(name)).parameters)
    assert declared[: len(expected)] == expected


@each(CONTROL_FLOW)
def test_what_a_body_is_given(name):
    row, (body, arguments), calls = CONTROL_FLOW[name], use(name), []

    def spy(*args):
        calls.append((args, jnp.sin(1.0)))
        return body(*args)

    run(name, spy)
    given = dict(zip((*row.parameters, OPERANDS), arguments(spy), strict=False))
    # A solver also calls its body directly, before or after its loop.
    received, constant = max(calls, key=lambda call: is_tracer(call[1]))
    assert all(map(is_tracer, received)) and is_tracer(constant) == row.stages
    for parameter, sources in row.bodies.items():
        assert callable(given[parameter]) or all(map(callable, given[parameter]))
        for source, value in zip(sources, received, strict=True):
            assert value.shape == () if source == INDEX else value.dtype == given[source].dtype


@each(CONTROL_FLOW)
def test_when_it_compiles_again_outside_a_trace(name):
    row, body = CONTROL_FLOW[name], use(name)[0]

    class Model:
        def step(self, *args):
            return body(*args)

    model = Model()
    assert compiles_again(lambda: run(name, body)) == (row.recompiles == "always")
    if row.recompiles == "always":
        return
    assert compiles_again(lambda: run(name, lambda *args: body(*args))) == (
        row.recompiles == "fresh"
    )
    # Old versions cache branches by equality, and a method bound twice is equal to itself.
    branches = name in ("jax.lax.cond", "jax.lax.switch") and jax.__version_info__ < (0, 5)
    by_identity = row.recompiles == "fresh" and not row.compares_by_value and not branches
    assert compiles_again(lambda: run(name, model.step)) == by_identity


@each(wrappers.TREE_MAPS)
def test_a_tree_map_passes_leaves_as_they_are(name):
    assert resolve(name)(lambda a, b: type(a + b), {"k": 1}, {"k": 2}) == {"k": int}


@each(wrappers.TREE_LEAVES)
def test_leaves_come_as_a_list(name):
    assert resolve(name)({"k": (1, 2)}) == [1, 2]


@each(wrappers.PYTREE_PARTIALS)
def test_a_pytree_partial_keeps_its_function_in_its_structure(name):
    def structure(function, argument):
        return jax.tree_util.tree_structure(resolve(name)(function, argument))

    assert structure(first, 1) == structure(first, 2) != structure(finished, 1)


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
