"""`jaxlint.knowledge.classes`, measured on the installed libraries."""

import dataclasses
import enum
import functools
import inspect
import types
import typing

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import classes
from jaxlint.knowledge.environments import ENVIRONMENT_CLASSES
from jaxlint.knowledge.objects import MAKERS
from jaxlint.knowledge.state import VARIABLE_METHODS
from tests.facts.samples import (
    VERSION,
    each,
    is_tracer,
    resolve,
    under_jit,
    within_its_library,
    works,
)

leaves = jax.tree_util.tree_leaves


def define(bases=(), metaclass=None, **body):
    """A class with one annotated field, `value`."""
    options = {"metaclass": metaclass} if metaclass else {}
    namespace = {"__annotations__": {"value": int}, "__module__": __name__, **body}
    return types.new_class("Example", bases, options, lambda ns: ns.update(namespace))


def subclass(name, **body):
    base = resolve(name)
    if name.endswith(("Generic", "Protocol")):
        base = base[typing.TypeVar("T")]
    if name.endswith("Protocol"):
        base = define((base,))
    cls = define((base,), **body)
    if name in ENVIRONMENT_CLASSES:  # Only what the base itself does is of interest.
        cls.__abstractmethods__, cls.__init__ = frozenset(), object.__init__
    return cls


def hashing(make):
    first, second = make(1), make(1)
    try:
        hash(first)
    except TypeError:
        return "unhashable"
    if first != second:
        return "identity"
    assert hash(first) == hash(second) and first != make(2)
    with pytest.raises(TypeError):
        hash(make(np.zeros(1)))
    return "fields"


def flattening(instance):
    return "leaf" if leaves(instance)[0] is instance else "fields"


def required_fields(cls):
    names = inspect.signature(cls).parameters
    return dict.fromkeys(names.keys() - {"value", "parent", "name", "args", "kwargs"}, None)


MEASURED = set()


def measures(*fields, where=lambda row: True):
    MEASURED.update(fields)
    return each(name for name, row in classes.BASES.items() if where(row))


def instance_of(name, cls, value=1):
    row = classes.BASES[name]
    if row.has_fields:
        return cls(value=value, **required_fields(cls))
    if row.record:
        return cls(jnp.zeros(()))
    return within_its_library(name, cls)


@measures("hashing", "flattening", "has_fields", where=lambda row: row.hashing != "custom")
def test_what_a_base_gives(name):
    row, cls = classes.BASES[name], subclass(name)
    make = functools.partial(instance_of, name, cls)
    assert ("value" in inspect.signature(cls).parameters and not row.record) <= row.has_fields
    assert (getattr(make(7), "value", None) == 7) == row.has_fields
    if row.hashing != "unknown":
        assert hashing(make) == (row.hashing or "identity")
    if row.flattening == "attributes":
        instance = make()
        instance.array, instance.number, instance.child = jnp.ones(1), 1, make()
        instance.child.variable = resolve("flax.nnx.Param")(jnp.ones(2))
        assert sorted(leaf.size for leaf in leaves(instance)) == [1, 2]
        before, instance.number = jax.tree.structure(instance), 2
        assert jax.tree.structure(instance) != before
    elif row.flattening != "unknown":
        assert flattening(make(7)) == (row.flattening or "leaf")


@measures(where=lambda row: row.hashing == "custom" and not row.is_enum)
def test_a_base_that_hashes_by_its_own_value_is_a_leaf_which_cannot_be_traced(name):
    cls = subclass(name)
    assert {cls(1): 1}[cls(1)] and cls(1) != cls(2) and flattening(cls(1)) == "leaf"
    assert not works(lambda: under_jit(lambda x: x, cls(1)))


@measures("checks", where=lambda row: row.checks)
def test_a_base_checks_each_new_instance(name):
    for hook in classes.BASES[name].checks:
        seen = []
        instance_of(
            name, subclass(name, **{hook: lambda self, seen=seen: seen.append(self.value)}), 7
        )
        assert seen == [7]


@measures("seeds_layers", where=lambda row: row.seeds_layers)
def test_the_layers_of_a_base_take_a_key_for_their_weights(name):
    layer = resolve(name.replace("Module", "nn.Linear"))
    first, again, other = (leaves(layer(2, 2, key=jax.random.key(n)))[0] for n in (0, 0, 1))
    assert issubclass(layer, resolve(name)) and (first == again).all() and (first != other).all()


@measures("freezes", where=lambda row: row.freezes)
def test_a_base_freezes_what_setup_assigns(name):
    def setup(self):
        self.sizes, self.options = [1, 2], {"a": 1}

    bound = instance_of(name, subclass(name, setup=setup), 7).bind({})
    assert bound.sizes == (1, 2) and works(lambda: hash(bound.options))


@measures("record", where=lambda row: not row.is_enum)
def test_the_fields_that_a_base_brings(name):
    row, cls = classes.BASES[name], subclass(name)
    if row.has_fields:
        own = (*row.record.static, *row.record.arrays) if row.record else ()
        assert required_fields(cls).keys() == set(own)
        assert row.record is MAKERS.get(f"{name}.create")
    else:  # Only a bare `object` is a sentinel.
        assert row.record is (None if name == "builtins.object" else MAKERS.get(name))


@measures("is_tuple", where=lambda row: row.has_fields)
def test_whether_an_instance_is_the_tuple_of_its_fields(name):
    assert (instance_of(name, subclass(name), 7) == (7,)) == classes.BASES[name].is_tuple


@measures("is_text")
def test_whether_an_instance_is_its_text(name):
    row, base = classes.BASES[name], resolve(name)
    assert (isinstance(base, type) and issubclass(base, str)) == row.is_text
    if row.is_text:
        assert (base("Mode", {"TRAIN": "train"}).TRAIN if row.is_enum else base("train")) == "train"


@measures("is_enum", "is_integer")
def test_an_enum_member_is_hashable_and_traced_only_as_an_integer(name):
    base = resolve(name)
    assert isinstance(base, enum.EnumMeta) == classes.BASES[name].is_enum
    if classes.BASES[name].is_enum:
        members = base("Mode", ["TRAIN"])
        member = members.TRAIN
        assert {member: 1}[members(member.value)] and flattening(member) == "leaf"
        assert works(lambda: under_jit(lambda x: x, member)) == classes.BASES[name].is_integer
        assert is_tracer(under_jit(lambda x: x == member, 1)) == classes.BASES[name].is_integer


@measures("runs_call", where=lambda row: row.runs_call)
def test_methods_that_run_call(name):
    received = []
    module = subclass(name, __call__=lambda self, *args, **kw: received.append((args, kw)))(1)
    for method in classes.BASES[name].runs_call:
        getattr(module, method)({} if method == "apply" else jax.random.key(0), 1, train=True)
        assert received.pop() == ((1,), {"train": True})


@measures("reads_variables", where=lambda row: row.reads_variables)
def test_methods_that_read_the_variables_which_apply_was_given(name):
    for method in classes.BASES[name].reads_variables:

        class Reader(resolve(name)):
            @resolve("flax.linen.compact")
            def __call__(self, method=method):
                return getattr(self, method)("w", lambda key: 0.0)

        assert is_tracer(under_jit(Reader().apply, {VARIABLE_METHODS[method]: {"w": 1.0}}))


@measures("guards_state", where=lambda row: not (row.is_enum or row.has_fields or row.record))
def test_whether_changing_a_captured_instance_raises(name):
    instance = instance_of(name, subclass(name))
    raised = ""
    try:
        under_jit(lambda: setattr(instance, "count", 1))
    except Exception as error:
        raised = type(error).__name__
    assert raised == ("TraceContextError" if classes.BASES[name].guards_state else "")


@measures("traced_methods", where=lambda row: any(row.traced_methods.values()))
def test_the_usual_way_to_run_an_environment_traces_its_inputs(name):
    for method, count in classes.BASES[name].traced_methods.items():

        def report(self, *inputs, count=count):
            raise LookupError([is_tracer(each) for each in inputs[:count]])

        environment = subclass(name, **{method: report})()
        # gymnax jits `step` and `reset` itself, and they call `step_env` and `reset_env`.
        run = getattr(environment, method.removesuffix("_env"))
        run = run if name.startswith("gymnax") else jax.jit(run)
        with pytest.raises(LookupError) as reported:
            run(jax.random.key(0), *range(1, count))
        assert reported.value.args[0] == [True] * count


@measures("traced_methods", where=lambda row: "__call__" in row.traced_methods)
def test_the_usual_way_to_train_a_module_traces_its_methods(name):
    seen = []
    for method in classes.BASES[name].traced_methods:
        cls = subclass(name, **{method: lambda self, x: seen.append(is_tracer(x))})

        def forward(module, x, method=method):
            return getattr(module, method)(x)

        if name.startswith("haiku."):
            transformed = resolve("haiku.transform")(lambda x, cls=cls: forward(cls(), x))
            jax.jit(transformed.apply)({}, None, np.ones(1))
        elif name.startswith("flax.linen."):
            jax.jit(functools.partial(cls(1).apply, method=method))({}, np.ones(1))
        else:
            jit = resolve("equinox.filter_jit" if name.startswith("equinox") else "flax.nnx.jit")
            jit(forward)(instance_of(name, cls), np.ones(1))
        assert seen.pop()


def test_every_field_of_a_base_is_measured():
    assert set(classes.Base._fields) == MEASURED


@each(classes.NOT_FIELDS)
def test_an_annotation_that_makes_no_field(name):
    marker = resolve(name)
    annotations = {"value": int, "other": marker if name.endswith("KW_ONLY") else marker[int]}
    if name.startswith("equinox"):
        cls = subclass("equinox.Module", __annotations__=annotations)
    else:
        cls = dataclasses.dataclass(define(__annotations__=annotations))
    assert [field.name for field in dataclasses.fields(cls)] == ["value"]


@each(classes.NEUTRAL_METACLASSES)
def test_a_neutral_metaclass_changes_nothing(name):
    cls = define(metaclass=resolve(name))
    assert (hashing(lambda _: cls()), flattening(cls())) == ("identity", "leaf")


@each(classes.RECORDS)
def test_what_a_record_decorator_gives(name):
    row, cls = classes.RECORDS[name], resolve(name)(define())
    assert cls.__dataclass_params__.frozen == row.frozen
    assert flattening(cls(value=1)) == (row.flattening or "leaf")
    if row.hashing is None:
        for options, expected in [
            ({}, "fields" if row.frozen else "unhashable"),
            ({"frozen": True}, "fields"),
            ({"frozen": False}, "unhashable"),
            ({"frozen": False, "unsafe_hash": True}, "fields"),
            ({"eq": False}, "identity"),
        ]:
            assert hashing(resolve(name)(define(), **options)) == expected


def leaves_with_field(name, **options):
    if name.startswith(("dataclasses.", "jax.")):
        if VERSION < (0, 4, 36):
            pytest.skip("register_dataclass reads no metadata in this version")
        cls = dataclasses.dataclass(define(value=resolve(name)(**options)))
        jax.tree_util.register_dataclass(cls)
    else:
        base = "equinox.Module" if name.startswith("equinox") else "flax.struct.PyTreeNode"
        cls = subclass(base, value=resolve(name)(**options))
    return leaves(cls(value=1))


@each(classes.FIELD_SPECIFIERS)
def test_a_field_can_be_static(name):
    option, when_static = classes.FIELD_SPECIFIERS[name]
    assert leaves_with_field(name) == ([] if name in classes.STATIC_SPECIFIERS else [1])
    for value in () if name in classes.STATIC_SPECIFIERS else (True, False):
        setting = {"metadata": {option: value}} if name == "dataclasses.field" else {option: value}
        assert leaves_with_field(name, **setting) == ([] if value == when_static else [1])


@each(classes.REGISTRATIONS)
def test_a_registration_makes_a_pytree(name):
    kind, key = classes.REGISTRATIONS[name], jax.tree_util.GetAttrKey("value")

    def flatten(self):
        return [(key, self.value) if "keys" in name else self.value], None

    methods = {
        "tree_flatten_with_keys" if "keys" in name else "tree_flatten": flatten,
        "tree_unflatten": classmethod(lambda cls, _, children: cls(*children)),
    }
    cls = dataclasses.dataclass(define(**methods if kind == "methods" else {}), frozen=True)
    arguments = {
        "functions": (flatten, lambda _, children: cls(*children)),
        "fields": (["value"], []) if name.startswith("jax.") else (),
    }
    resolve(name)(cls, *arguments.get(kind, ()))
    assert is_tracer(under_jit(lambda tree: tree.value, cls(1))) == (kind != "static")


DTYPES = ("bfloat16", "bool", "complex64", "float16", "float32", "int32", "uint8", "uint32")


@each(classes.ARRAY_TYPES)
def test_an_array_annotation_admits_no_container(name):
    annotation = resolve(name)
    if name.startswith("jaxtyping") and not name.endswith(("Array", "Like", "Scalar")):
        annotation = annotation[np.ndarray if name.endswith("64") else jax.Array, "..."]
    options = typing.get_args(annotation) or (annotation,)
    values = [jnp.zeros((), dtype) for dtype in DTYPES] + [np.zeros(1), np.zeros(1, "int64"), 1.0]
    assert any(isinstance(value, options) for value in values)
    assert isinstance(1.0, options) <= (name in classes.MAYBE_NUMBER_TYPES)
    assert not any(isinstance(container, options) for container in ([1.0], (1.0,), {"k": 1.0}))


@each(classes.TRANSPARENT_DECORATORS)
def test_a_transparent_decorator_returns_the_function(name):
    def method(self):
        pass

    assert resolve(name)(method) is method


@each(classes.NOT_IDEMPOTENT)
def test_applying_twice_differs_from_applying_once(name):
    function, matrix = resolve(name), np.array([[3.0, 2.0], [2.0, 4.0]], np.float32)
    once = function(matrix)
    assert not np.allclose(function(once), once)


@each(classes.FIELD_SETTERS)
def test_a_field_is_replaced_in_a_copy(name):
    class Pair(resolve("equinox.Module")):
        left: float
        right: float

    old = Pair(1.0, 2.0)
    new = resolve(name)(where=lambda pair: pair.right, pytree=old, replace=3.0)
    assert (old.right, new.left, new.right) == (2.0, 1.0, 3.0)
