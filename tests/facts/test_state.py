"""`jaxlint.knowledge.state`, measured on Haiku and Flax."""

import inspect
from functools import partial

import jax
import jax.numpy as jnp
import pytest

from jaxlint.knowledge import state
from tests.facts.making import nnx_layer
from tests.facts.samples import each, is_tracer, resolve, under_jit


@each(state.VARIABLE_READERS)
def test_a_variable_is_traced_if_what_apply_was_given_is(name):
    network = resolve("haiku.transform_with_state")(lambda: resolve(name)("w", (), init=jnp.zeros))
    variables = {"~": {"w": jnp.ones(())}}

    def apply(given, position):
        arguments = [given if index == position else variables for index in range(2)]
        return network.apply(*arguments, None)[0]

    for position in range(2):
        result = under_jit(partial(apply, position=position), variables)
        assert is_tracer(result) == (position == state.VARIABLE_READERS[name])


@each(state.SPLITTERS)
def test_splitting_gives_the_structure_and_a_state_for_each_filter(name):
    split, param = resolve(name), resolve("flax.nnx.Param")
    counts = [len(split(nnx_layer(), *filters)) for filters in ((), (param,), (param, ...))]
    assert counts == [2, 2, 3]


@each(state.MERGERS)
def test_merging_gives_a_module_of_the_same_class_with_the_given_state(name):
    layer = nnx_layer()
    structure, weights = resolve("flax.nnx.split")(layer)
    merged = under_jit(lambda given: resolve(name)(structure, given), weights)
    assert type(merged) is type(layer) and is_tracer(merged.kernel.get_value())


@each(state.MODE_SWITCHES)
def test_a_mode_switch_sets_the_flags_of_layers(name):
    nnx = resolve("flax.nnx")
    layer, options = nnx.Dropout(0.5), {} if name == "eval" else {"deterministic": True}
    switch = getattr(nnx.Module, name, None) or getattr(nnx, name)
    assert (switch(layer, **options) or layer).deterministic


@each(state.UPDATERS)
def test_updating_changes_the_weights_in_place(name):
    layer, nnx_state = nnx_layer(), resolve("flax.nnx.state")
    resolve(name)(layer, jax.tree.map(jnp.zeros_like, nnx_state(layer)))
    assert not layer.kernel.get_value().any()


def _counts_under_plain_jit(variable):
    def count(counter):
        counter[...] += 1

    jax.jit(count)(variable)
    return int(variable[...]) == 1


@pytest.mark.parametrize("option", state.IN_PLACE_OPTIONS)
def test_an_option_makes_a_variable_change_in_place(option):
    variable = partial(resolve("flax.nnx.Variable"), jnp.zeros((), int))
    assert not _counts_under_plain_jit(variable())
    assert _counts_under_plain_jit(variable(**{option: True}))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@each(state.IN_PLACE_SETTERS)
def test_a_setter_takes_the_options(name):
    setter, variable = resolve(name), partial(resolve("flax.nnx.Variable"), jnp.zeros((), int))
    for option in state.IN_PLACE_OPTIONS:
        if "node" in inspect.signature(setter).parameters:
            assert _counts_under_plain_jit(setter(variable(), **{option: True}))
        else:
            with setter(**{option: True}):
                assert _counts_under_plain_jit(variable())


def test_a_setting_makes_all_variables_change_in_place():
    with resolve("flax.config").temp_flip_flag(state.IN_PLACE_SETTING.removeprefix("flax_"), True):
        assert _counts_under_plain_jit(resolve("flax.nnx.Variable")(jnp.zeros((), int)))


def _linen_answers(ask):
    """In `init`, and then in `apply`."""
    linen, answers = resolve("flax.linen"), []

    class Asking(linen.Module):
        @linen.compact
        def __call__(self):
            answers.append(ask(self))
            return self.variable("stats", "mean", jnp.zeros, ()).value

    Asking().apply(Asking().init(jax.random.key(0)))
    return answers


@each(state.PHASE_METHODS)
def test_a_method_tells_init_from_apply(name):
    arguments = {"has_variable": ("stats", "mean"), "is_mutable_collection": ("stats",)}
    answers = _linen_answers(lambda module: getattr(module, name)(*arguments.get(name, ())))
    assert answers == [not state.PHASE_METHODS[name], state.PHASE_METHODS[name]]


@each(state.PHASE_FUNCTIONS)
def test_a_function_tells_init_from_apply(name):
    network = resolve("haiku.transform")(resolve(name))
    assert network.apply({}, None) == state.PHASE_FUNCTIONS[name]


def _step_with_a_stored_value(name, start):
    """What a step reads, if 2 is stored and the code starts the parameter off at `start`."""
    function = resolve(name)
    if name.startswith("numpyro"):
        return resolve("numpyro.handlers.substitute")(lambda: function("w", start), {"w": 2.0})()
    if name.startswith("haiku"):
        constant, get = resolve("haiku.initializers.Constant"), resolve("haiku.get_parameter")
        network = resolve("haiku.transform")(lambda: get("w", (), init=constant(start)))
        return network.apply({"~": {"w": jnp.asarray(2.0)}}, None)
    layer = resolve("flax.linen.Dense")(1, use_bias=False, kernel_init=function(start))
    return layer.apply({"params": {"kernel": jnp.full((1, 1), 2.0)}}, jnp.ones(1))[0]


@each(state.INITIAL_VALUE_TAKERS)
def test_a_step_does_not_use_an_initial_value(name):
    assert _step_with_a_stored_value(name, 7.0) == 2


def test_reseeding_starts_the_streams_again():
    nnx = resolve("flax.nnx")
    layer, masks = nnx.Dropout(0.5, rngs=nnx.Rngs(0)), []
    for _ in range(2):
        resolve(state.RESEEDER)(layer, default=1)
        masks.append(layer(jnp.ones(32)).tolist())
    assert masks[0] == masks[1] != layer(jnp.ones(32)).tolist()


def test_the_setter_of_a_variable_assigns_its_value():
    variable = resolve("flax.nnx.Variable")(1)
    getattr(variable, state.VALUE_SETTER)(2)
    assert variable.get_value() == 2


def test_the_update_of_an_empty_reference_is_in_place():
    make = resolve(state.EMPTY_REF_MAKER)

    def fill():
        reference = make(jax.typeof(jnp.zeros(2)))
        reference.at[:].set(jnp.ones(2))
        return reference[...]

    assert jax.jit(fill)().tolist() == [1, 1]
