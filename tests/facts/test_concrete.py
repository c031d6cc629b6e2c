"""`jaxlint.knowledge.concrete`, measured by passing a tracer for each parameter in turn."""

import jax.numpy as jnp
import pytest

from jaxlint.knowledge import arrays, concrete
from jaxlint.knowledge.concrete import CONCRETE_PARAMETERS
from jaxlint.knowledge.objects import MAKERS
from tests.facts import making
from tests.facts.probing import Probe, named_parameters, probe_of
from tests.facts.samples import (
    VALUES,
    each,
    is_installed,
    positional_parameters,
    resolve,
    under_jit,
)

pytestmark = pytest.mark.filterwarnings("ignore")

SLOW_NAMES = ("flax.", "jax.lax.linalg.", "jax.random.", "jax.scipy.", "optax.")

SHAPING = {"axes", "axis", "k", "keepdims", "length", "num", "shape", "size", "sizes"}
"""Names of parameters that commonly decide the shape of a result."""


def assert_needs_concrete(attempt, value):
    """`attempt` works for `value`, and raises once every number in it is traced."""
    under_jit(lambda: attempt(value))
    with pytest.raises((TypeError, ValueError, IndexError)):
        under_jit(attempt, value)


OF_FUNCTIONS = CONCRETE_PARAMETERS.keys() - MAKERS.keys()


@each((name for name in OF_FUNCTIONS if not name.startswith("numpy.")), SLOW_NAMES)
def test_a_concrete_parameter_refuses_a_tracer(name):
    probe = probe_of(name)
    for parameter, position in CONCRETE_PARAMETERS[name].items():
        assert probe.position(parameter) == position
        assert probe.refuses_every_tracer(parameter), parameter


@each(CONCRETE_PARAMETERS.keys() & MAKERS.keys(), SLOW_NAMES)
def test_a_layer_refuses_a_traced_option(name):
    for parameter, position in CONCRETE_PARAMETERS[name].items():
        assert positional_parameters(resolve(name))[position] == parameter
        value = making.usual_arguments(name)[parameter]
        options = {"deterministic": False} if parameter == "rate" else {}
        assert_needs_concrete(
            lambda x, p=parameter, o=options: making.layer_output(name, o | {p: x}), value
        )


@each(name for name in CONCRETE_PARAMETERS if name.startswith("numpy."))
def test_numpy_needs_a_concrete_shape(name):
    assert CONCRETE_PARAMETERS[name] == {"shape": 0}
    assert_needs_concrete(resolve(name), (4,))
    assert_needs_concrete(lambda shape: resolve(name)(shape=shape), (4,))


@each(["jax.lax", "jax.nn", "jax.numpy", "jax.random", "jax.scipy"], ["jax"])
def test_no_parameter_that_decides_a_shape_is_missing(name):
    functions = arrays.ARRAY_FUNCTIONS | arrays.ARRAY_SEQUENCE_FUNCTIONS
    missing = []
    for function in sorted(functions | arrays.CONVERSION_FUNCTIONS):
        if function.startswith(f"{name}.") and is_installed(function):
            listed = CONCRETE_PARAMETERS.get(function, {})
            unlisted = named_parameters(resolve(function)).keys() - listed.keys()
            missing += [
                (function, parameter)
                for parameter in unlisted & SHAPING
                if probe_of(function).refuses_every_tracer(parameter)
            ]
    assert missing == []


@each(concrete.COUNTS_OR_ARRAYS)
def test_a_count_must_be_concrete_and_an_array_need_not(name):
    probe = probe_of(name)
    for parameter, position in concrete.COUNTS_OR_ARRAYS[name].items():
        assert probe.position(parameter) == position
        assert probe.takes(parameter, 4) and not probe.takes_traced(parameter, 4)
        assert probe.takes_traced(parameter, VALUES["v"])


@each(concrete.CONCRETE_METHOD_PARAMETERS)
def test_a_concrete_method_parameter_refuses_a_tracer(name):
    arguments = {"repeat": "2, 0", "swapaxes": "0, 1", "take": "i"}.get(name, "")
    probe = Probe(getattr(jnp.ones((1, 4)), name), arguments)
    for parameter, position in concrete.CONCRETE_METHOD_PARAMETERS[name].items():
        assert probe.position(parameter) == position
        assert probe.refuses_every_tracer(parameter), parameter


@each(arrays.VARIADIC_SHAPE_METHODS)
def test_every_argument_of_a_variadic_method_is_concrete(name):
    first, second = {"reshape": (2, 8), "transpose": (1, 0)}[name]
    assert_needs_concrete(lambda x: getattr(jnp.ones((4, 4)), name)(x, second), first)
    assert_needs_concrete(lambda x: getattr(jnp.ones((4, 4)), name)(first, x), second)
