"""The fields of a pytree that is being traced."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from jaxlint.analysis.index import hierarchy
from jaxlint.analysis.interpreter import declared, instances, tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.lattice import holds_arrays, leaves
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Dict,
    LibraryObject,
    Scalar,
    Sequence,
    Step,
    Unknown,
    Value,
    identity_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place


def attribute_of(frame: Frame, instance: Instance, name: str, value: Value, place: Place) -> Value:
    """What an attribute that holds `value` gives, now that its instance is traced."""
    if name in instance.untraced:
        return value
    if not isinstance(value, Dict | Sequence | Instance) or name not in instance.attributes:
        return _as_traced_part(frame, instance, name, value, place)
    if value.born.traced and value.born.traced is instance.born.traced:
        return value
    copy = _as_traced_part(frame, instance, name, value, place)
    if type(copy) is type(value):  # The trace gets one copy, and may change it.
        instance.attributes[name] = copy
    return copy


def note_new_fields(instance: Instance, fields: Mapping[str, Value]) -> None:
    """A Python value that a traced record is given stays one."""
    if instance.traced:
        plain = {name for name, value in fields.items() if isinstance(value, Scalar)}
        instance.untraced = instance.untraced.difference(fields) | plain


def note_new_parts(frame: Frame, tree: Value, parts: Mapping[Any, Value]) -> None:
    """The same for a traced tree of unknown structure."""
    if is_traced(tree) and not tree.is_single:
        slots = {(identity_of(tree), key): value for key, value in parts.items()}
        frame.session.untraced -= slots.keys()
        frame.session.untraced |= {slot for slot in slots if isinstance(slots[slot], Scalar)}


def is_untraced(frame: Frame, tree: Value, key: object) -> bool:
    return (identity_of(tree), key) in frame.session.untraced


def _as_traced_part(
    frame: Frame, instance: Instance, name: str, value: Value, place: Place
) -> Value:
    cls, arrays_only = instance.cls, instance.traces_arrays_only
    origin = Step(place, f"`{name}` is a leaf of a traced `{cls.name}`", instance.traced)
    field, record = traits.fields(cls).get(name), traits.library_record(cls)
    if record and name in record.arrays and not field:
        return tracers.tracer(origin, record.arrays[name])
    if traits.flattening(cls) == "attributes":
        return _each_part(frame, value, partial(_as_traced_data, frame, origin))
    if name not in instances.split(frame, cls).children:
        if traits.flattening(cls) == "unknown":
            return _each_part(frame, value, partial(_as_possible_child, frame, origin))
        return value
    if field and is_unknown(value):
        annotation = (field.annotation, field.scope) if field.annotation else None
        return tracers.as_annotated(frame, value, annotation, origin, arrays_only)
    return tracers.without_shapes(frame, tracers.as_traced(frame, value, origin, arrays_only))


def _each_part(frame: Frame, value: Value, convert: Callable[[Value], Value]) -> Value:
    """A model may keep its layers in a list or a dict. Any other container stays the same one."""
    has_layers = any(isinstance(each, Instance | LibraryObject) for each in leaves(value))
    return tracers.map_leaves(frame, value, convert) if has_layers else convert(value)


def _as_traced_data(frame: Frame, origin: Step, value: Value) -> Value:
    if is_unknown(value) and value.annotation and _has_state(typed := declared.typed(frame, value)):
        value = typed
    is_a_record = isinstance(value, Instance) and traits.flattening(value.cls) == "fields"
    is_data = (
        holds_arrays(value) if is_a_record else isinstance(value, Array | Instance | LibraryObject)
    )
    return tracers.as_traced(frame, value, origin) if is_data else value


def _as_possible_child(frame: Frame, origin: Step, value: Value) -> Value:
    """It may be a copy that belongs to the trace, and may then be changed."""
    typed = declared.typed(frame, value) if is_unknown(value) else value
    if _has_state(typed):
        return UNKNOWN
    if isinstance(typed, Instance) and traits.flattening(typed.cls) == "unknown":
        return tracers.as_traced(frame, typed, origin)  # So may its own children.
    return tracers.as_rebuilt(frame, value)


def _has_state(value: Value) -> bool:
    if isinstance(value, Instance):
        return traits.guards_state(value.cls)
    return isinstance(value, LibraryObject) and (
        value.kind == "variable" or bool(value.maker.mutators)
    )


def field_of(frame: Frame, tree: Array, name: str, place: Place) -> Value:
    """A field of a pytree of unknown class. It is traced if the classes in sight agree on that."""
    session = frame.session
    blocks, records = hierarchy.having_field(session.project, frame.module.file.module, name)
    classes = [declared.named(session, block) for block in blocks]
    is_leaf = all(isinstance(cls, Class) and name in traits.leaf_fields(cls) for cls in classes)
    identity = identity_of(tree)
    part = session.part(identity, name, Unknown()) if identity else UNKNOWN
    if not (tree.origin and is_leaf and (classes or records)) or is_untraced(frame, tree, name):
        return part
    origin = Step(place, f"`{name}` is a field of a traced pytree", tree.origin)
    field = (
        traits.fields(classes[0])[name]
        if len(classes) == 1 and isinstance(classes[0], Class)
        else None
    )
    annotation = (field.annotation, field.scope) if field and field.annotation else None
    return tracers.as_annotated(frame, part, annotation, origin, arrays_only=False)
