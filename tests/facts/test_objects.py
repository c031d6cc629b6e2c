"""`jaxlint.knowledge.objects`: every field of every row, measured."""

import collections
import functools
import inspect
import logging
import typing

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import objects, optimizers
from jaxlint.knowledge.higher_order import ANYTHING, HigherOrder
from jaxlint.knowledge.host import HOST_GENERATORS
from jaxlint.knowledge.keys import DEFAULT_STREAM, DROPOUT_STREAM, STEP_KEY, STREAM_SAMPLERS
from jaxlint.knowledge.layers import LAYERS
from jaxlint.knowledge.objects import MAKERS, Maker
from jaxlint.knowledge.solvers import SOLVERS, TAKES_A_POINT
from tests.facts import making
from tests.facts.compiles import compiles, compiles_again
from tests.facts.making import make, usual_arguments
from tests.facts.probing import use_of_key
from tests.facts.samples import (
    arrays_in,
    each,
    holds_tracer,
    is_concrete,
    is_tracer,
    positional_parameters,
    resolve,
    under_jit,
    within_its_library,
    works,
)

pytestmark = pytest.mark.filterwarnings("ignore")

MEASURED, KINDS = {"holds_function", "is_leaf", "key_depth", "sampler_key"}, set()
SLOW_NAMES = ("equinox.nn.", "flax.linen.", "flax.nnx.")


def measures(field):
    MEASURED.add(field)
    return each((name for name, maker in MAKERS.items() if getattr(maker, field)), SLOW_NAMES)


def of_kind(kind, among=MAKERS):
    MEASURED.add("kind")
    KINDS.add(kind)
    return each((name for name, maker in among.items() if maker.kind == kind), SLOW_NAMES)


def assert_neither_static_nor_traced(value):
    with pytest.raises(TypeError):
        hash(value)
    with pytest.raises(TypeError):
        under_jit(lambda argument: None, value)


@of_kind("layer")
def test_a_layer_gives_one_tracer(name):
    assert is_tracer(under_jit(lambda: making.layer_output(name, {})))


@measures("flags")
def test_a_flag_of_a_layer_refuses_a_tracer(name):
    declared = positional_parameters(resolve(name).__call__)[1:]
    for flag, position in MAKERS[name].flags.items():
        assert position == (declared.index(flag) if flag in declared else None)
        options = {flag: None} if flag in usual_arguments(name) else {}

        def forward(value, flag=flag, options=options):
            return making.layer_output(name, options, **{flag: value})

        assert is_tracer(under_jit(lambda: forward(True)))
        with pytest.raises(jax.errors.TracerBoolConversionError):
            under_jit(forward, True)


@each((name for name in LAYERS if name.startswith("equinox.")), ["equinox"])
def test_whether_plain_jit_refuses_an_equinox_layer(name):
    made = under_jit(lambda: make(name))
    is_given_one = {"fn", "layers"} & usual_arguments(name).keys()
    holds_function = any(map(callable, jax.tree.leaves(made))) and not is_given_one
    assert holds_function == MAKERS[name].holds_function
    if holds_function:
        with pytest.raises(TypeError):
            under_jit(lambda layer: None, make(name))


@each(LAYERS, SLOW_NAMES)
def test_whether_a_layer_is_a_pytree(name):
    made = under_jit(lambda: within_its_library(name, lambda: make(name)))
    assert jax.tree_util.all_leaves([made]) == MAKERS[name].is_leaf


@measures("key")
def test_a_layer_draws_its_weights_from_its_key(name):
    def weights(key):
        return arrays_in(make(name, **{MAKERS[name].key: key}))

    assert use_of_key(weights) == "draw"


@measures("key")
def test_how_often_a_layer_splits_its_key_before_the_first_draw(name):
    key = jax.random.key(0)
    weights = np.ravel(arrays_in(make(name, **{MAKERS[name].key: key}))[0])
    orders = []
    for _ in range(3):
        draws = jax.random.uniform(key, weights.shape)
        orders.append(np.array_equal(np.argsort(draws), np.argsort(weights)))
        key = jax.random.split(key)[0]
    assert orders[MAKERS[name].key_depth] and not all(orders)


@measures("call_key")
def test_a_layer_draws_from_the_key_of_its_call_unless_it_is_off(name):
    row = MAKERS[name]

    def use(*arguments, **flags):
        layer = resolve(name)(*arguments)
        return use_of_key(lambda key: layer(jnp.ones(4), **{row.call_key: key}, **flags))

    assert use(0.5) == "draw"
    assert not (use(0) or use(0.5, True) or any(use(0.5, **{flag: True}) for flag in row.flags))


@of_kind("transformation", among=SOLVERS)
def test_an_algorithm_is_a_tuple_of_new_functions(name):
    arguments = usual_arguments(name)
    first, second = make(name, arguments), make(name, arguments)
    assert isinstance(first, tuple) and all(map(callable, first))
    assert all(one != other for one, other in zip(first, second, strict=True))


@of_kind("pytree")
def test_a_pytree_is_taken_apart(name):
    assert not jax.tree_util.all_leaves([make(name)])


@of_kind("other")
def test_another_object_is_made(name):
    made = make(name)
    assert not (inspect.isfunction(made) or isinstance(made, jax.Array))


def recurrent_layer(name):
    if name.startswith("flax.nnx."):
        return resolve(name)(resolve("flax.nnx.GRUCell")(2, 2, rngs=making.value_for("rngs")))
    layer = resolve(name)(resolve("flax.linen.GRUCell")(2))
    return functools.partial(
        layer.apply, jax.jit(layer.init)(jax.random.key(0), np.ones((1, 3, 2)))
    )


@of_kind("module")
def test_a_module_gives_tracers_for_a_tracer(name):
    assert holds_tracer(under_jit(lambda x: recurrent_layer(name)(x), np.ones((1, 3, 2))))


@measures("scans")
def test_a_recurrent_layer_compiles_on_every_call_outside_jit(name):
    layer, inputs = recurrent_layer(name), jnp.ones((1, 3, 2))
    assert compiles_again(lambda: layer(inputs))


@of_kind("ref")
def test_a_ref_may_be_changed_under_any_trace(name):
    ref = make(name)
    jax.jit(lambda: ref.__setitem__(0, 1.0))()
    jax.jit(lambda given: given.__setitem__(1, 2.0))(ref)
    assert ref[...].tolist() == [1.0, 2.0]


@of_kind("variable")
def test_a_variable_may_be_changed_only_by_the_trace_that_it_was_passed_to(name):
    def change(variable):
        variable[0] += 1

    variable = make(name)
    jax.jit(change)(variable)
    assert variable[0] == 0
    resolve("flax.nnx.jit")(change)(variable)
    assert variable[0] == 1
    with pytest.raises(resolve("flax.errors.TraceContextError")):
        under_jit(lambda: change(variable))


@of_kind("spec")
def test_a_spec_is_what_shard_map_takes(name):
    assert isinstance(resolve(name)("i"), jax.sharding.PartitionSpec)


@of_kind("namespace")
def test_a_namespace_cannot_be_an_argument(name):
    assert_neither_static_nor_traced(resolve(name)(rate=0.1))


@of_kind("parser")
def test_parsed_options_cannot_be_an_argument(name):
    assert_neither_static_nor_traced(resolve(name)().parse_args([]))


@of_kind("logger")
def test_a_logger_is_made(name):
    assert isinstance(resolve(name)(__name__), logging.Logger)


def test_every_kind_of_row_is_measured():
    """`test_optimizers.py` has the factories."""
    factories = optimizers.CALLABLE_FACTORIES | optimizers.TRANSFORMATION_FACTORIES
    assert {maker.kind for name, maker in MAKERS.items() if name not in factories} == KINDS
    assert set(typing.get_args(objects.ObjectKind)) > KINDS


@measures("parameters")
def test_parameter_names(name):
    declared = []
    for parameter in inspect.signature(making.constructor(name)).parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            declared += [f"{parameter.name}[{index}]" for index in range(9)]
        elif parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            declared.append(parameter.name)
    assert MAKERS[name].parameters == tuple(declared[: len(MAKERS[name].parameters)])


def another(value):
    """A value that would do in its place, but is not equal to it."""
    if isinstance(value, int | float):
        return value / 2 if isinstance(value, float) else value + 1
    if hasattr(value, "update"):
        return making.sgd()
    return functools.partial(value) if callable(value) else None


@measures("static")
def test_a_static_part_is_in_the_structure(name):
    parts = {parameter: making.value_for(parameter) for parameter in MAKERS[name].static}
    usual = usual_arguments(name) | parts

    def structure(**changes):
        return jax.tree.structure(make(name, usual, **changes))

    for parameter, value in parts.items():
        assert structure() == structure() != structure(**{parameter: another(value)})
        assert parameter.endswith("]") or getattr(make(name, usual), parameter) is value


@measures("leaves")
def test_a_leaf_is_a_leaf_even_if_it_is_no_array(name):
    for parameter in MAKERS[name].leaves:
        value = making.value_for(parameter)
        value = another(value) or value
        found = {id(leaf) for leaf in jax.tree.leaves(make(name, **{parameter: value}))}
        assert {id(leaf) for leaf in jax.tree.leaves(value)} & found


@measures("arrays")
def test_the_attributes_that_are_traced(name):
    traced = under_jit(lambda state: state, make(name, tx=resolve("optax.adam")(0.1)))
    for attribute, is_single in MAKERS[name].arrays.items():
        found = jax.tree.leaves(getattr(traced, attribute))
        assert found and all(map(is_tracer, found))
        assert is_tracer(getattr(traced, attribute)) == is_single


def call_method(name, made, method):
    args, kwargs = making.method_arguments(name, method, made)
    return getattr(made, method)(*args, **kwargs)


@measures("mutators")
def test_a_mutator_changes_variables(name):
    for method in MAKERS[name].mutators:
        made = make(name)
        with pytest.raises(resolve("flax.errors.TraceContextError")):
            under_jit(functools.partial(call_method, name, made, method))


@measures("keeps")
def test_a_container_keeps_a_tracer(name):
    for method in MAKERS[name].keeps:
        made = make(name)
        jax.jit(getattr(made, method))(1.0)
        assert is_tracer(getattr(made, "queue", made)[0])


@measures("trains")
def test_an_optimizer_changes_the_weights_of_its_model(name):
    for method in MAKERS[name].trains:
        made = make(name)
        arguments, _ = making.method_arguments(name, method, made)
        model = made.model if len(arguments) == 1 else arguments[0]
        before = model.kernel.get_value()
        getattr(made, method)(*arguments)
        assert (model.kernel.get_value() != before).any()


@measures("steps")
def test_the_step_of_a_sampler_draws_from_its_key(name):
    made = make(name)
    for method in MAKERS[name].steps:
        assert positional_parameters(getattr(made, method))[0] == STEP_KEY
        assert use_of_key(functools.partial(making.take_step, made)) == "draw"


@measures("draws")
def test_a_draw_gives_one_array(name):
    for method in MAKERS[name].draws:
        assert is_tracer(under_jit(lambda method=method: call_method(name, make(name), method)))


@measures("streams")
def test_a_method_takes_the_next_key_of_its_stream(name):
    def results(method, **seeds):
        made = resolve(name)(**seeds)
        shape = [(64,)] if method in STREAM_SAMPLERS else []
        chance = [0.5] if method == "bernoulli" else []
        return [repr(getattr(made, method)(*chance, *shape)) for _ in range(2)]

    for method, stream in MAKERS[name].streams.items():
        first, second = results(method, **{DEFAULT_STREAM: 0})
        assert first != second
        assert results(method, **{DEFAULT_STREAM: 1, stream: 0}) == [first, second]
        assert results(method, **{stream: 1})[0] != first


def test_dropout_draws_from_its_stream():
    def mask(**seeds):
        layer = resolve("flax.nnx.Dropout")(0.5)
        return layer(jnp.ones(64), rngs=resolve("flax.nnx.Rngs")(**seeds)).tolist()

    assert mask(**{DEFAULT_STREAM: 1, DROPOUT_STREAM: 0}) == mask(**{DEFAULT_STREAM: 0})
    assert mask(**{DROPOUT_STREAM: 1}) != mask(**{DROPOUT_STREAM: 0})


@measures("samplers")
def test_a_sampler_draws_from_the_key_that_it_is_given(name):
    maker, shape = MAKERS[name], (3, 2, 2) if "delta" in name else (2, 2)
    for method in maker.samplers:
        sample = getattr(make(name), method)

        def draw(key, sample=sample):
            if maker.sampler_key == "key":
                return sample(key, shape)
            return sample(**{maker.sampler_key: key})

        assert use_of_key(draw) == "draw"


@of_kind("sentinel")
def test_a_sentinel_is_only_itself(name):
    sentinel = make(name, {})
    assert sentinel != make(name, {})
    assert jax.tree.map(lambda leaf: leaf, [sentinel])[0] is sentinel


@measures("copies")
def test_a_copy_keeps_the_parts_that_it_is_not_given(name):
    made, other = make(name), jnp.tanh
    for method in MAKERS[name].copies:
        needed = {"grads": made.params} if method == "apply_gradients" else {}
        copy = getattr(made, method)(apply_fn=other, **needed)
        assert type(copy) is type(made) and (copy.apply_fn, copy.tx) == (other, made.tx)


def spy_on(parameter, seen):
    """`seen` learns, for each call, whether operations on constants, and any point, were traced."""
    function = making.value_for(parameter)

    @functools.wraps(function)
    def spy(*args, **kwargs):
        has_point = parameter not in TAKES_A_POINT or holds_tracer(args[0])
        seen.append(has_point and not is_concrete(jnp.sin(1.0)))
        return function(*args, **kwargs)

    return spy


@measures("traces")
def test_a_callable_is_traced_when_the_object_is_used(name):
    for parameter in MAKERS[name].traces:
        seen = []
        making.exercise(name, make(name, **{parameter: spy_on(parameter, seen)}))
        assert any(seen)


def holding(name, path, function):
    """The arguments that put `function` where a path such as `self.sampler.model` says."""
    *owners, last = path.split(".")[1:]
    return (
        {owners[0]: make("numpyro.infer.BarkerMH", **{last: function})}
        if owners
        else {last: function}
    )


@measures("methods")
def test_a_method_traces_callables_and_compiles(name):
    for method, row in MAKERS[name].methods.items():
        seen, arguments = {path: [] for path in row.bodies}, usual_arguments(name)
        for path in row.bodies:
            arguments |= holding(name, path, spy_on(path.rpartition(".")[2], seen[path]))
        run = functools.partial(call_method, name, make(name, arguments), method)
        run()
        assert all(map(any, seen.values()))
        if compiles(run):
            assert (row.jits_anew, row.recompiles) in [("per-call", "never"), (None, "always")]
        else:
            assert compiles(functools.partial(call_method, name, make(name, arguments), method))
            assert (row.jits_anew, row.recompiles) == ("per-object", "never")
        bodies = dict.fromkeys(row.bodies, (ANYTHING,))
        assert row._replace(jits_anew=None, recompiles="fresh") == HigherOrder(
            (), bodies, gives="unknown"
        )


@measures("switches")
def test_a_solver_has_its_switches(name):
    """The next test shows, on the cheapest solver, what they do. A few lack `implicit_diff`."""
    made = make(name)
    assert all(hasattr(made, switch) for switch in set(MAKERS[name].switches) - {"implicit_diff"})


@each(["jaxopt.FixedPointIteration"])
def test_a_switch_can_stop_a_solver_from_compiling_again(name):
    for switch in MAKERS[name].switches:
        made = make(name, **{switch: switch == "unroll"})
        assert not compiles_again(functools.partial(call_method, name, made, "run"))


def test_every_field_is_measured():
    assert set(Maker._fields) == MEASURED


@each(objects.DECLARED_OBJECTS)
def test_an_annotation_names_the_class_of_what_a_maker_makes(name):
    maker = objects.DECLARED_OBJECTS[name]
    if maker.kind == "module":
        assert isinstance(make("flax.linen.Dense"), resolve(name))
        return
    if maker.kind == "generator":
        assert any(isinstance(resolve(each)(0), resolve(name)) for each in HOST_GENERATORS)
        return
    source = "jax.new_ref" if maker.kind == "ref" else name if name in MAKERS else f"{name}.create"
    assert MAKERS[source] == maker and isinstance(make(source), resolve(name))


@each(objects.DTYPES)
def test_a_dtype_cannot_be_traced(name):
    with pytest.raises(TypeError):
        jax.jit(lambda dtype: None)(resolve(name))


@each(objects.NEED_A_TRACE)
def test_a_collective_needs_a_mapped_axis_or_a_kernel(name):
    def function(x):
        arguments = {
            "all_to_all": (x, "i", 0, 0),
            "axis_index": ("i",),
            "num_programs": (0,),
            "ppermute": (x, "i", [(0, 0)]),
            "program_id": (0,),
        }
        return resolve(name)(*arguments.get(name.rpartition(".")[2], (x, "i")))

    def kernel(x, out):
        assert isinstance(function(x), int) == (name in objects.MAY_GIVE_A_NUMBER)
        out[...] = x[...] + function(x)

    x = np.ones((1, 1), np.float32)
    if "pallas" in name:
        pallas_call = resolve(f"{name.rpartition('.')[0]}.pallas_call")
        jax.eval_shape(pallas_call(kernel, jax.ShapeDtypeStruct(x.shape, x.dtype), grid=(1,)), x)
    else:
        jax.eval_shape(jax.vmap(function, axis_name="i"), x)
    assert not works(lambda: function(jnp.ones(1)))


@each(objects.CACHE_CLEARERS, ["jax"])  # Every later test would have to compile again.
def test_clearing_the_caches_makes_a_function_compile_again(name):
    jitted = jax.jit(lambda x: x)
    assert compiles_again(lambda: (resolve(name)(), jitted(np.ones(1))))


@each(objects.CLEARING_METHODS)
def test_clearing_one_cache_makes_that_function_compile_again(name):
    jitted = jax.jit(lambda x: x)
    jitted(np.ones(1))
    assert jitted._cache_size() == 1
    getattr(jitted, name)()
    assert jitted._cache_size() == 0


@each(objects.AHEAD_OF_TIME)
def test_a_method_traces_and_compiles_nothing(name):
    seen = []
    jitted = jax.jit(lambda x: seen.append(is_tracer(x)))
    assert compiles(lambda: getattr(jitted, name)(np.ones(1))) == 0
    assert seen == [True]


@each(objects.SETS_STRUCTURE_APART, SLOW_NAMES)
def test_one_part_of_the_result_holds_no_arrays(name):
    tree = make("flax.nnx.Linear") if name.startswith("flax.") else {"w": jnp.ones(2)}
    options = [resolve("equinox.is_array")] if name.startswith("equinox.") else []
    parts = list(resolve(name)(tree, *options))
    assert not arrays_in(parts.pop(objects.SETS_STRUCTURE_APART[name])) and arrays_in(parts)


@each(objects.READS_ONLY_STRUCTURE)
def test_the_result_stays_while_values_change(name):
    second = {"builtins.hasattr": ("shape",), "builtins.isinstance": (np.ndarray,)}.get(name, ())
    second = (7,) if name.endswith("full_like") else second
    if name.startswith("flax.serialization."):
        second = (resolve(name.replace(".from_", ".to_"))(np.zeros(2)),)
    x = np.ones(2)
    before = resolve(name)(x, *second)
    x += 1
    assert np.all(resolve(name)(x, *second) == before)


@each(objects.KEEPS_THE_DATA)
def test_moving_an_array_keeps_its_numbers(name):
    assert (
        resolve(name)(jnp.arange(3)).tolist() == resolve(name)(np.arange(3)).tolist() == [0, 1, 2]
    )


@each(objects.REPLACING_METHODS)
def test_a_method_gives_a_copy_with_another_value(name):
    base = resolve("flax.struct.PyTreeNode")
    named = collections.namedtuple("Named", "old kept")
    node = type("Node", (base,), {"__annotations__": {"old": int, "kept": int}})
    copy = getattr((named if name.startswith("_") else node)(1, 2), name)(old=3)
    assert (copy.old, copy.kept) == (3, 2)


def deleted():
    array = jnp.ones(2)
    array.delete()
    return array


@each(objects.ASK_ONLY_FOR_SHAPES)
def test_a_question_about_shapes_takes_deleted_arrays(name):
    given = {"eval_shape": (jnp.sin, deleted()), "typeof": (deleted(),)}
    given["assert_shape"] = deleted(), (2,)
    assert works(lambda: resolve(name)(*given.get(name.split(".")[-1], (deleted(), deleted()))))
    assert not works(lambda: jnp.sin(deleted()))


@each(objects.AHEAD_OF_TIME)
def test_a_jit_is_staged_ahead_of_time_for_a_deleted_array(name):
    assert getattr(jax.jit(jnp.sin), name)(deleted()) is not None


RECORDS = {
    "flax.training.train_state.TrainState.create": (
        {"apply_fn"},
        lambda make: make(apply_fn=abs, params={}, tx=resolve("optax.sgd")(0.1)),
    ),
    "haiku.transform": ({"apply", "init"}, lambda make: make(abs)),
    "optax.sgd": ({"init", "update"}, lambda make: make(0.1)),
}


def test_every_stored_function_has_a_record():
    assert {name for members, _ in RECORDS.values() for name in members} == objects.STORED_FUNCTIONS


@each(RECORDS)
def test_a_stored_function_is_the_same_on_every_read(name):
    members, build = RECORDS[name]
    record = build(resolve(name))
    assert all(getattr(record, member) is getattr(record, member) for member in members)


def test_a_step_leaves_the_structure_in_a_train_state_alone():
    nnx, optax = pytest.importorskip("flax.nnx"), pytest.importorskip("optax")
    structure, params = nnx.split(nnx.Linear(2, 2, rngs=nnx.Rngs(0)))
    state = nnx.TrainState.create(structure, params=params, tx=optax.sgd(0.1))
    assert getattr(state.apply_gradients(params), objects.STRUCTURE_FIELD) == structure
