"""`x.name`: modules, instances, classes and arrays."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import (
    arrays,
    effects,
    following,
    instances,
    modules,
    tracers,
    variables,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import call_with
from jaxlint.analysis.model.events import Mutated
from jaxlint.analysis.model.lattice import join, keep
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Bound,
    Class,
    Descriptor,
    Dict,
    Donated,
    Foreign,
    Function,
    Imported,
    Indexer,
    Instance,
    Leaf,
    Scalar,
    Sequence,
    Step,
    Super,
    Traced,
    Value,
    Wrapped,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted
from jaxlint.knowledge.arrays import (
    ARRAY_METADATA,
    ARRAY_METHODS,
    ARRAY_VIEWS,
    CONCRETIZING_METHODS,
)
from jaxlint.knowledge.objects import HOLDER_LEAVES, HOLDER_STATICS

_READS_DATA = ARRAY_METHODS | ARRAY_VIEWS | CONCRETIZING_METHODS | {"at"}


def evaluate_attribute(frame: Frame, node: cst.Attribute) -> Value:
    if held := held_path(frame, node):
        return held
    return attribute(frame, evaluate_owner(frame, node), node.attr.value, frame.at(node))


def held_path(frame: Frame, node: cst.Attribute) -> Value | None:
    """What the running function itself is known to have put at `a.b`."""
    held = frame.scope.variables.get(dotted(node) or "") if frame.scope.has_paths else None
    return variables.use_donated(frame, node, held) if isinstance(held, Donated) else held


def evaluate_owner(frame: Frame, node: cst.Attribute, is_called: bool = False) -> Value:
    """The `x` of `x.name`. Reading metadata, a static field or a method leaves its data alone."""
    name = node.attr.value
    donated = variables.donated_at(frame, node.value) if frame.session.has_donated else None
    if name in _READS_DATA:
        reads_data = True
    elif donated:
        value = donated.value
        reads_data = isinstance(value, Instance) and name in traits.leaf_fields(value.cls)
        reads_data |= isinstance(value, Foreign) and name in HOLDER_LEAVES
    else:
        reads_data = not (is_called or name in ARRAY_METADATA or name in HOLDER_STATICS)
    return frame.evaluate(node.value) if reads_data else variables.peek(frame, node.value)


def attribute(frame: Frame, owner: Value, name: str, place: Place) -> Value:
    if isinstance(owner, Imported):
        return modules.imported_member(frame.session, owner.name, name)
    if isinstance(owner, Instance):
        return _of_instance(frame, owner, name, place)
    if name in ARRAY_METADATA and not isinstance(owner, Class):
        if isinstance(owner, Traced) or (isinstance(owner, Array) and owner.library):
            return _metadata(frame, name, place)
        return UNKNOWN
    if isinstance(owner, Traced | Array):
        if name == "at" and (isinstance(owner, Traced) or owner.library == "jax"):
            return Indexer(owner)
        is_view = name in ARRAY_VIEWS and (
            isinstance(owner, Array) or owner.is_array or name == "T"
        )
        return owner if is_view else UNKNOWN
    if isinstance(owner, Class):
        return _of_class(frame, owner, name, place)
    if isinstance(owner, Super):
        receiver = owner.receiver
        cls = receiver.cls if isinstance(receiver, Instance) else receiver
        found = traits.member(cls, name, owner.after) if isinstance(cls, Class) else None
        return _bind(frame, found, receiver, place) if found else UNKNOWN
    if isinstance(owner, Foreign) and owner.kind == "transformation":
        return Foreign(owner.place, owner.born, "callable", f"{owner.name}(...).{name}")
    if isinstance(owner, Foreign) and owner.traced and name in HOLDER_LEAVES:
        return Traced(owner.traced, is_array=HOLDER_LEAVES[name])
    if isinstance(owner, Wrapped):  # `.lower`, `.clear_cache`: its owner manages the compiling.
        keep(owner)
        frame.session.cache_clearings += 1
    return Indexer(UNKNOWN) if name == "at" and is_unknown(owner) else UNKNOWN


def _metadata(frame: Frame, name: str, place: Place) -> Value:
    if name == "shape":
        return arrays.shape_at(frame, place)
    return Scalar(int) if name in ("ndim", "size") else UNKNOWN


def _of_class(frame: Frame, cls: Class, name: str, place: Place) -> Value:
    found = traits.member(cls, name)
    if isinstance(found, Scalar) and any(base.is_enum for base in cls.library_bases):
        return Instance(place, cls.born, cls)
    if isinstance(found, Scalar) and traits.is_opaque(cls):
        return UNKNOWN  # An unknown metaclass may turn it into anything, as an enum's does.
    return _bind(frame, found, cls, place) if found else UNKNOWN


def _bind(frame: Frame, found: Value, receiver: Value, place: Place) -> Value:
    """Python's descriptor protocol."""
    is_instance = isinstance(receiver, Instance)
    if isinstance(found, Descriptor) and found.kind != "cache":
        if found.kind == "staticmethod":
            return found.function
        if found.kind == "classmethod":
            cls = receiver.cls if isinstance(receiver, Instance) else receiver
            return Bound(place, frame.region, found.function, cls)
        return frame.call(found, call_with(place, receiver)) if is_instance else UNKNOWN
    if is_instance and isinstance(found, Function | Wrapped | Descriptor):
        return Bound(place, frame.region, found, receiver)
    return found


def _of_instance(frame: Frame, instance: Instance, name: str, place: Place) -> Value:
    cls = instance.cls
    if name == "__class__":
        return cls
    is_stored = name in traits.fields(cls) or (
        instance.is_specimen
        and any(name in method.definition.stored_attributes for method in traits.methods(cls))
    )
    if instance.state == "unbuilt" and is_stored and following.wants_values(frame):
        instances.build(frame, instance)
    value = instance.attributes.get(name)
    if value is None:
        found = None if name in traits.fields(cls) else traits.member(cls, name)
        if isinstance(found, Function | Wrapped | Descriptor):
            return _bind(frame, found, instance, place)
        if instance.state == "probe":
            return Leaf(name)
        if any(name in base.runs_call for base in cls.library_bases):
            return Bound(place, frame.region, Foreign(None, cls.born, "callable", name), instance)
        value = found or UNKNOWN
        if isinstance(value, Scalar) and instance.is_specimen:  # A subclass may override it.
            value = Scalar(value.kind) if value.constant is not None else UNKNOWN
    if instance.state == "building":
        return value
    if frame.region.compiled:
        effects.note_read(frame, instance, name, value, place)
    is_fragile = instance.is_specimen or isinstance(value, Scalar)
    if is_fragile and traits.is_assigned_later(cls, name):
        is_container = isinstance(value, Sequence | Dict) and not value.items
        value = value if is_container else UNKNOWN
    if instance.is_specimen and isinstance(value, Scalar) and value.kind in (bool, type(None)):
        value = UNKNOWN  # A flag or a placeholder, which code elsewhere may well set.
    return _as_part_of_pytree(frame, instance, name, value, place) if instance.traced else value


def _as_part_of_pytree(
    frame: Frame, instance: Instance, name: str, value: Value, place: Place
) -> Value:
    cls, arrays_only = instance.cls, instance.traces_arrays_only
    origin = Step(place, f"`{name}` is a leaf of a traced `{cls.name}`", instance.traced)
    field = traits.fields(cls).get(name)
    if name in HOLDER_LEAVES and not field and any(b.static_fields for b in cls.library_bases):
        return Traced(origin, is_array=HOLDER_LEAVES[name])
    if name not in instances.split(frame, cls)[0]:
        return value
    if field and is_unknown(value):
        return tracers.as_annotated(frame, field.annotation, field.scope, origin, arrays_only)
    return tracers.as_traced(frame, value, origin, arrays_only)


def store(
    frame: Frame, owner: Value, name: str, value: Value, target: Place, statement: Place
) -> None:
    """`owner.name = value`."""
    if isinstance(owner, Function) and name == "__signature__":
        owner.advertises = UNKNOWN
    if not isinstance(owner, Instance):
        keep(value)
        if isinstance(owner, Class):
            owner.members[name] = UNKNOWN
        return
    if owner.state != "building":
        keep(value)
        effects.note_write(frame, owner, name, value, target)
        if any(base.guards_state for base in owner.cls.library_bases):
            note_guarded_state(frame, owner, target, statement)
        elif traits.hashing(owner.cls) != "unknown":
            updates = effects.reads_own_target(statement, target)
            effects.note_mutation(frame, owner.born, statement, target, value, updates)
        if owner is owner.cls.specimen:
            return
    # The heap is not saved around branches, so an assignment that may be skipped only widens.
    if name in owner.attributes and _may_be_skipped(frame, owner):
        value = join(owner.attributes[name], value)
    owner.attributes[name] = value


def note_guarded_state(frame: Frame, owner: Instance, target: Place, statement: Place) -> None:
    """A module that refuses changes from another trace level is changed."""
    if effects.is_outside_trace(frame, owner.born):
        frame.record(Mutated(statement, target, None, accumulates=False, raises=True))


def _may_be_skipped(frame: Frame, owner: Instance) -> bool:
    around = frame.region.outward(stop=owner.born)
    return any(region.kind in ("branch", "loop", "once") and region.place for region in around)
