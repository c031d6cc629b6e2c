"""`jaxlint.knowledge.classes`, measured on the installed libraries."""

import dataclasses
import inspect
import types
import typing

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import classes
from tests.facts.samples import each, is_tracer, resolve, under_jit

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
    return define((base,), **body)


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


@each(name for name, row in classes.BASES.items() if not row.is_enum)
def test_what_a_base_gives(name):
    row, cls = classes.BASES[name], subclass(name)

    def make(value):
        return cls(value=value, **required_fields(cls)) if row.has_fields else cls()

    assert hasattr(make(7), "value") == row.has_fields
    if row.hashing != "unknown":
        assert hashing(make) == (row.hashing or "identity")
    if row.flattening != "unknown":
        assert flattening(make(7)) == (row.flattening or "leaf")
    if row.flattening == "fields":
        fields = {field: field for field in ("value", *required_fields(cls))}
        assert fields.keys() - leaves(cls(**fields)) == set(row.static_fields)


@each(name for name, row in classes.BASES.items() if row.is_enum)
def test_an_enum_member_is_hashable_and_no_array(name):
    members = resolve(name)("Mode", ["TRAIN"])
    member = members.TRAIN
    assert {member: 1}[members(member.value)] and flattening(member) == "leaf"
    with pytest.raises(TypeError):
        under_jit(lambda x: x, member)


@each(name for name, row in classes.BASES.items() if row.runs_call)
def test_methods_that_run_call(name):
    received = []
    module = subclass(name, __call__=lambda self, *args, **kw: received.append((args, kw)))(1)
    for method in classes.BASES[name].runs_call:
        getattr(module, method)(jax.random.key(0) if method == "init" else {}, 1, train=True)
        assert received.pop() == ((1,), {"train": True})


@each(name for name, row in classes.BASES.items() if row.guards_state)
def test_guarded_state_changes_only_as_an_argument(name):
    nnx = resolve("flax.nnx")
    module = subclass(name)()
    module.count = nnx.Variable(jnp.zeros(()))

    def increment(target):
        target.count[...] += 1

    nnx.jit(increment)(module)
    assert module.count[...] == 1
    with pytest.raises(resolve("flax.errors.TraceContextError")):
        jax.jit(lambda: increment(module))()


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


@each(classes.FIELD_SPECIFIERS)
@pytest.mark.parametrize("static", [True, False])
def test_a_field_can_be_static(name, static):
    option, when_static = classes.FIELD_SPECIFIERS[name]
    setting = {option: when_static if static else not when_static}
    if name == "dataclasses.field":
        if jax.__version_info__ < (0, 4, 36):
            pytest.skip("register_dataclass reads no metadata in this version")
        cls = dataclasses.dataclass(define(value=dataclasses.field(metadata=setting)))
        jax.tree_util.register_dataclass(cls)
    else:
        base = {"equinox.field": "equinox.Module", "flax.struct.field": "flax.struct.PyTreeNode"}
        cls = subclass(base[name], value=resolve(name)(**setting))
    assert leaves(cls(value=1)) == ([] if static else [1])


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
        "fields": (["value"], []),
    }
    resolve(name)(cls, *arguments.get(kind, ()))
    assert is_tracer(under_jit(lambda tree: tree.value, cls(1))) == (kind != "static")


@each(classes.STATIC_HOLDERS)
def test_a_holder_keeps_parameters_in_its_structure(name):
    holder, sgd = resolve(name), resolve("optax.sgd")
    if "nnx" in name:
        nnx = resolve("flax.nnx")
        usual = {"model": nnx.Linear(1, 1, rngs=nnx.Rngs(0)), "wrt": nnx.Param}
    else:
        usual = {"params": {}}
    usual |= {parameter: sgd(0.1) for parameter in classes.STATIC_HOLDERS[name]}

    def structure(**changes):
        return jax.tree_util.tree_structure(holder(**usual | changes))

    declared = list(inspect.signature(holder.__init__ if "nnx" in name else holder).parameters)
    for parameter, position in classes.STATIC_HOLDERS[name].items():
        assert structure() == structure() != structure(**{parameter: sgd(0.1)})
        assert position is None or declared[1:][position] == parameter


@each(classes.ARRAY_TYPES)
def test_an_array_annotation_admits_no_container(name):
    annotation = resolve(name)
    if name.startswith("jaxtyping") and not name.endswith((".Array", ".Scalar")):
        annotation = annotation[jax.Array, "..."]
    options = typing.get_args(annotation) or (annotation,)
    values = [jnp.zeros((), dtype) for dtype in (bool, int, float)] + [np.zeros(1), 1.0]
    assert any(isinstance(value, options) for value in values)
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
