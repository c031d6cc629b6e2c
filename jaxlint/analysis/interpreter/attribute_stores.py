"""`x.name = value`, for modules, instances, classes and the objects of libraries."""

from __future__ import annotations

from dataclasses import replace

from jaxlint.analysis.interpreter import (
    counters,
    declared,
    effects,
    escapes,
    forgetting,
    loose_parts,
    modules,
    pytrees,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import call_with
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.events import KeyStoredBack
from jaxlint.analysis.model.lattice import children, join, named
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Descriptor,
    Dict,
    Function,
    Imported,
    LibraryObject,
    Partial,
    Scalar,
    Sequence,
    Unknown,
    Value,
    Wrapped,
    identity_of,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place


def store(
    frame: Frame, owner: Value, name: str, value: Value, target: Place, statement: Place
) -> None:
    """`owner.name = value`."""
    frame.session.forget_parts(owner)
    if owner is not UNKNOWN:
        old = owner.attributes.get(name) if isinstance(owner, Instance) else None
        counters.note_store(frame, identity_of(owner) or owner, name, old, value)
    if loose_parts.has_loose_attributes(owner):
        loose_parts.note_write(frame, owner, name, value, target, statement)
    if is_unknown(owner) and (owner.annotation or frame.region.traced):
        owner = declared.typed(frame, owner)
    if isinstance(owner, Instance):
        _store_on_instance(frame, owner, name, named(value), target, statement)
        return
    frame.session.tally.effects += 1
    escapes.escape(frame, value, statement, "attribute")
    if isinstance(owner, Class | Function) or (
        isinstance(owner, LibraryObject) and owner.kind == "namespace"
    ):  # A tally there mostly numbers layers, or traces. Only a leak counts.
        effects.note_mutation(frame, owner.born, statement, target, value, accumulates=False)
    if isinstance(owner, Imported) and (scope := modules.scope_of(frame.session, owner)):
        effects.note_write(frame, scope, name, value, target)
        old = modules.imported_member(frame.session, owner.name, name)
        is_a_setting = frame.region.kind == "module" and isinstance(value, Scalar)
        scope.variables[name] = value if is_a_setting else forgetting.forgotten(old)
    elif isinstance(owner, Function) and name == "__signature__":
        owner.advertises = UNKNOWN
    elif isinstance(owner, Class):
        owner.members[name] = UNKNOWN
        owner.is_opaque |= name in ("__eq__", "__hash__")
    elif isinstance(owner, LibraryObject) and owner.kind == "namespace":
        owner.parts.pop(name, None)
    elif isinstance(owner, LibraryObject) and owner.kind == "variable" and name == "value":
        effects.note_variable_change(frame, owner, statement, target)


def _store_on_instance(
    frame: Frame, owner: Instance, name: str, value: Value, target: Place, statement: Place
) -> None:
    found = traits.member(owner.cls, name)
    if isinstance(found, Descriptor) and found.setter:
        frame.call(found.setter, call_with(statement, owner, value))
        return
    escapes.escape(frame, value, statement, "attribute", owner.born)
    held = frame.session.parts.get(owner, {}).pop(name, None)
    if held and held is identity_of(value) and held in frame.session.used_keys:
        frame.record(KeyStoredBack(target, held, name))
    value = _as_stored(owner.cls, name, value)
    if owner.state != "building":
        effects.note_write(frame, owner, name, value, target)
        if traits.guards_state(owner.cls):
            effects.note_variable_change(frame, owner, statement, target)
            effects.note_count(frame, owner, name, value, statement, target)
        elif traits.hashing(owner.cls) != "unknown":
            updates = effects.reads_own_target(statement, target)
            effects.note_mutation(frame, owner.born, statement, target, value, updates)
    _note_callable(frame, owner, name, value, target)
    if owner is owner.cls.stand_in and owner.state != "building":
        return  # Other methods share it, so it keeps the constructor's attributes.
    pytrees.note_new_fields(owner, {name: value})
    # The heap is not saved around branches, so an assignment that may be skipped only widens.
    overwrites = owner.last_stores.get(name) is frame.region
    overwrites |= effects.note_if_restored(frame, owner, name, value, statement)
    owner.last_stores[name] = frame.region
    if (
        name in owner.attributes
        and not overwrites
        and frame.region.may_be_skipped(owner.born, value)
    ):
        value = named(join(owner.attributes[name], value))
    owner.attributes[name] = value


def _note_callable(frame: Frame, owner: Instance, name: str, value: Value, target: Place) -> None:
    is_a_table = isinstance(value, Sequence | Dict) and owner is owner.cls.stand_in
    may_hold_a_jit = is_a_table or isinstance(value, Wrapped | Partial)
    if may_hold_a_jit and frame.session.has_local_jits and any(escapes.jits_in(value)):
        owner.latest_callables[name] = value, frame.region.around_store(target.node)
    elif isinstance(value, Function | Partial | Wrapped):
        owner.latest_callables[name] = value, frame.region
    else:
        owner.latest_callables.pop(name, None)


def _as_stored(cls: Class, name: str, value: Value) -> Value:
    """A field's converter, or the class's library, may store something else."""
    is_a_list = isinstance(value, Sequence) and value.kind == "list"
    is_a_container = is_a_list or isinstance(value, Dict)
    is_numpy = isinstance(value, Array) and value.library == "numpy"
    field = traits.fields(cls).get(name)
    if field and not field.is_plain and (is_a_container or is_numpy):
        return Unknown()
    if not (is_a_container and any(base.freezes for base in cls.library_bases)):
        return value
    is_flat = not any(isinstance(each, Sequence | Dict) for each in children(value))
    return replace(value, kind="tuple") if isinstance(value, Sequence) and is_flat else Unknown()
