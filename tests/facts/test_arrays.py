"""`jaxlint.knowledge.arrays`, measured on the installed JAX."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import arrays
from jaxlint.knowledge.sizes import JOINING_INDEXERS
from tests.facts.samples import (
    VALUES,
    call,
    call_with_tracers,
    each,
    holds_tracer,
    is_tracer,
    jax_sample,
    resolve,
    under_jit,
    used_values,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

VECTOR, MATRIX = VALUES["v"], VALUES["m"]

METHOD_ARGUMENTS = {
    "astype": ("int32",),
    "clip": (0, 1),
    "dot": (MATRIX,),
    "repeat": (2,),
    "reshape": (-1,),
    "swapaxes": (0, 1),
    "take": (VALUES["i"],),
}


@pytest.fixture(scope="module")
def concrete():
    return {name: jnp.asarray(value) for name, value in VALUES.items()}


@each(arrays.ARRAY_METADATA)
def test_metadata_is_a_python_value(name):
    assert isinstance(under_jit(lambda x: getattr(x, name), MATRIX), int | tuple | np.dtype)


@each(arrays.ARRAY_VIEWS)
def test_a_view_is_traced(name):
    assert is_tracer(under_jit(lambda x: getattr(x, name), MATRIX))


@each(arrays.ARRAY_METHODS)
def test_a_method_gives_a_tracer(name):
    receiver, arguments = MATRIX, METHOD_ARGUMENTS.get(name, ())
    if name == "searchsorted":
        receiver, arguments = VECTOR, (0.5,)
    result = under_jit(lambda x: getattr(x, name)(*arguments), receiver)
    assert is_tracer(result)
    assert (result.dtype == bool) == (name in arrays.BOOLEAN_METHODS)
    assert not any(hasattr(builtin, name) for builtin in (dict, list, set, str, tuple))


@each(arrays.COMPUTING_METHODS)
def test_a_computing_method_gives_a_tracer_for_a_constant(name, concrete):
    receiver, arguments = concrete["m"], METHOD_ARGUMENTS.get(name, ())
    if name == "searchsorted":
        receiver, arguments = concrete["v"], (0.5,)
    assert is_tracer(under_jit(lambda: getattr(receiver, name)(*arguments)))


@each(arrays.CONCRETIZING_METHODS)
def test_a_concretizing_method_raises(name, concrete):
    getattr(concrete["s"], name)()
    with pytest.raises(jax.errors.ConcretizationTypeError):
        under_jit(lambda x: getattr(x, name)(), VALUES["s"])


@each(arrays.INDEXED_UPDATES)
def test_an_indexed_update_returns_a_new_array(name):
    operand = jnp.sin if name == "apply" else 2.0
    before, after = under_jit(lambda x: (x, getattr(x.at[0], name)(operand)), VECTOR)
    assert is_tracer(after) and after is not before and after.shape == before.shape


@each(arrays.ARRAY_FUNCTIONS)
def test_an_array_function_gives_a_tracer_even_for_constants(name, concrete):
    function, arguments = resolve(name), jax_sample(name)
    for values in (VALUES, concrete):
        result = under_jit(lambda values=values: call(function, arguments, values))
        assert is_tracer(result)
    assert (result.dtype == bool) == (name in arrays.BOOLEAN_FUNCTIONS)


@each(arrays.ARRAY_FUNCTIONS)
def test_an_array_function_depends_on_what_vmap_maps(name):
    function, arguments = resolve(name), jax_sample(name)
    batch = {key: value[None] for key, value in used_values(arguments).items()}
    if not batch:
        assert is_tracer(call_with_tracers(function, arguments))
        return
    mapped = jax.vmap(lambda values: call(function, arguments, values), out_axes=None)
    with pytest.raises(ValueError, match="out_axes"):
        under_jit(mapped, batch)


@each(arrays.TUPLE_OPTIONS)
def test_an_option_makes_the_result_a_tuple(name):
    assert name in arrays.ARRAY_FUNCTIONS
    for option in arrays.TUPLE_OPTIONS[name]:
        result = call_with_tracers(resolve(name), f"{jax_sample(name)}, {option}=True")
        assert isinstance(result, tuple) and is_tracer(result[0])


@each(arrays.CONVERSION_FUNCTIONS)
def test_a_conversion_gives_a_tracer_unless_it_passes_a_jax_array_on(name, concrete):
    function, arguments = resolve(name), jax_sample(name)
    assert is_tracer(call_with_tracers(function, arguments))
    assert is_tracer(under_jit(lambda: call(function, arguments, VALUES)))
    result = under_jit(lambda: call(function, arguments, concrete))
    assert is_tracer(result) or name not in arrays.NEW_ARRAY_FUNCTIONS
    assert isinstance(result, jax.Array)


@each(arrays.FILLING_FUNCTIONS)
def test_filling_gives_a_tracer_for_a_number(name, concrete):
    first = concrete["s"] if name.endswith("_like") else ()
    assert is_tracer(under_jit(lambda: resolve(name)(first, fill_value=1.0)))


def test_where_a_constant_jax_array_stays_one(concrete):
    v = concrete["v"]
    kept = under_jit(lambda: (jnp.asarray(v), jnp.array(v, copy=None), jnp.concatenate([v])))
    made = under_jit(lambda: (jnp.asarray([v]), jnp.concatenate([v, v]), v.at[0].get()))
    assert not holds_tracer(kept) and all(map(is_tracer, made))


@each(arrays.TREE_FUNCTIONS)
def test_a_tree_function_gives_tracers_for_its_second_argument(name):
    def run(second):
        first = jax.tree.structure([0]) if name.endswith("unflatten") else [VECTOR]
        return resolve(name)(first, second, *[0.5] * name.endswith("incremental_update"))

    assert is_tracer(under_jit(run, [VECTOR])[0])


@each(arrays.RESHAPE_A_TREE)
def test_a_tree_in_another_structure_has_the_same_leaves(name):
    key = ("a", "b") if name.endswith("unflatten_dict") else "a"
    assert under_jit(lambda v: jax.tree.leaves(resolve(name)({key: v}))[0] is v, VECTOR)


def test_placing_gives_a_jax_array_with_the_same_values():
    place, key = resolve(arrays.PLACER), jax.random.key(0)
    assert isinstance(place(np.ones(2)), jax.Array)
    assert place(key) == key


@each(arrays.PATTERN_FUNCTIONS)
def test_the_length_of_an_axis_in_a_pattern_must_be_concrete(name):
    def halve(length):
        reduction = ["sum"] * name.endswith("reduce")
        return resolve(name)(jnp.ones(4), "(a b) -> a b", *reduction, b=length)

    assert under_jit(lambda: halve(2)).shape == (2, 2)
    with pytest.raises((TypeError, resolve("einops.EinopsError"))):
        under_jit(halve, 2)


@each(arrays.MODULE_UPDATERS)
def test_an_updated_module_keeps_all_but_its_arrays(name):
    class Model(resolve("equinox.Module")):
        weights: jax.Array
        activation: object

    model = Model(jnp.ones(2), lambda x: x)
    updated = resolve(name)(model, Model(jnp.ones(2), None))
    assert (type(updated), updated.activation) == (Model, model.activation)
    assert updated.weights.tolist() == [2, 2]


@each(arrays.PRESERVING_FUNCTIONS)
def test_a_preserving_function_keeps_a_tracer(name):
    assert is_tracer(call_with_tracers(resolve(name), jax_sample(name)))


@each(arrays.IDENTITY_FUNCTIONS)
def test_an_identity_function_keeps_a_pytree_and_its_values(name):
    tree = {"k": (VECTOR,)}
    result = jax.jit(lambda v: call(resolve(name), jax_sample(name), {"v": v}))(tree)
    assert jax.tree.structure(result) == jax.tree.structure(tree)
    assert np.array_equal(result["k"][0], VECTOR)


@each(arrays.ARRAY_SEQUENCE_FUNCTIONS)
def test_a_sequence_function_gives_several_tracers(name, concrete):
    function, arguments = resolve(name), jax_sample(name)
    of_constants = under_jit(lambda: call(function, arguments, concrete))
    for result in (call_with_tracers(function, arguments), of_constants):
        assert isinstance(result, tuple | list) and result and all(map(is_tracer, result))


def test_no_function_has_two_kinds_of_result():
    tables = [
        arrays.ARRAY_FUNCTIONS,
        arrays.ARRAY_SEQUENCE_FUNCTIONS,
        arrays.CONVERSION_FUNCTIONS,
        arrays.METADATA_FUNCTIONS,
        arrays.PRESERVING_FUNCTIONS,
    ]
    assert len(frozenset().union(*tables)) == sum(map(len, tables))


@each(arrays.METADATA_FUNCTIONS)
def test_a_metadata_function_gives_a_python_value(name):
    arguments = {
        "broadcast_shapes": "v.shape, m.shape",
        "can_cast": "v.dtype, i.dtype",
        "finfo": "v.dtype",
        "iinfo": "i.dtype",
        "issubdtype": "v.dtype, i.dtype",
        "promote_types": "v.dtype, i.dtype",
        "result_type": "v" if name.startswith("jax") else "v.dtype",
    }.get(name.rpartition(".")[2], "v")
    assert not holds_tracer(call_with_tracers(resolve(name), arguments))


def shape_of(name, arguments):
    return under_jit(lambda: call(resolve(name), arguments, VALUES)).shape


@each(arrays.STACKING_FUNCTIONS)
def test_stacking_follows_the_length_of_a_list(name):
    assert [shape_of(name, f"[v] * {length}")[0] for length in (2, 3)] == [2, 3]


@each(arrays.SIZED_FUNCTIONS)
def test_a_data_dependent_shape_needs_its_keyword(name):
    is_masked = name.endswith(("compress", "extract"))
    arguments = "b, v" if is_masked else "i, i" if name.endswith("1d") else "i"
    arguments = "m" if name.endswith("fromdense") else arguments
    function, keyword = resolve(name), arrays.SIZED_FUNCTIONS[name]
    if keyword:
        value = False if keyword == "strip_zeros" else 3
        assert holds_tracer(call_with_tracers(function, f"{arguments}, {keyword}={value}"))
    with pytest.raises(jax.errors.ConcretizationTypeError):
        call_with_tracers(function, arguments)


@each(arrays.STAGE_EVEN_CONSTANTS)
def test_a_constant_gives_no_shape_under_jit_either(name):
    given = [np.array([1, 2, 2])] * (1 + name.endswith(("1d", "compress", "extract")))
    with pytest.raises(jax.errors.ConcretizationTypeError):
        under_jit(lambda _: resolve(name)(*given), VECTOR)


def test_a_tracer_names_its_namespace():
    found = []
    under_jit(lambda x: found.append(getattr(x, arrays.NAMESPACE_METHOD)()), VECTOR)
    assert found == [jnp]


@each(arrays.SIZING_ARGUMENTS)
def test_a_sizing_argument_needs_its_option(name):
    position, parameter, option, option_position = arrays.SIZING_ARGUMENTS[name]
    function = resolve(name)
    declared = inspect.signature(function).parameters.values()
    positional = [each.name for each in declared if each.kind is not each.KEYWORD_ONLY]
    assert positional[position] == parameter
    assert (positional.index(option) if option in positional else None) == option_position
    assert is_tracer(call_with_tracers(function, f"v, i, {option}=4"))
    with pytest.raises(jax.errors.ConcretizationTypeError):
        call_with_tracers(function, "v, i")


@each(arrays.KEEPS_THE_SHAPE)
def test_the_result_has_the_shape_of_the_first_argument(name):
    assert [resolve(name)(jnp.ones(shape), 1).shape for shape in [(), (2, 3)]] == [(), (2, 3)]


@each(arrays.BOOLEAN_TYPES)
def test_a_cast_to_a_boolean_type_makes_a_mask(name):
    with pytest.raises(jax.errors.NonConcreteBooleanIndexError):
        under_jit(lambda x: x[x.astype(resolve(name)).reshape(-1)], VECTOR)


@each(arrays.KEEPS_A_MASK)
def test_a_rearranged_mask_is_still_one(name):
    shift = [1] if name.endswith("roll") else []
    assert under_jit(lambda x: resolve(name)(x > 0, *shift), MATRIX).dtype == bool


@each(name for name in JOINING_INDEXERS if name.startswith("jax."))
def test_indexing_a_maker_with_a_tracer_gives_one(name):
    assert is_tracer(under_jit(lambda x: resolve(name)[VECTOR, x], VECTOR))


@each(arrays.FLATTENERS)
def test_a_flattener_gives_one_tracer_and_a_function(name):
    flat, restore = under_jit(lambda x: resolve(name)({"a": x, "b": MATRIX}), VECTOR)
    assert is_tracer(flat) and callable(restore)


@each(arrays.WORK_WHEN_DELETED)
def test_a_deleted_array_still_answers(name):
    array = jnp.ones(2)
    array.delete()
    member = getattr(array, name)
    assert (member() if callable(member) else member) in (None, True, jnp.ones(2).sharding)
