"""Copies of objects, and of records with some fields replaced."""

from __future__ import annotations

from dataclasses import replace

from jaxlint.analysis.index import hierarchy
from jaxlint.analysis.interpreter import (
    arrays,
    containers,
    escapes,
    instances,
    keys,
    named_tuples,
    protocols,
    pytrees,
    tracers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.interpreter.handlers import handles, short_name
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call, call_with
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import MAX_NESTING, anew, children, named, something_from
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Dict,
    Imported,
    LibraryObject,
    Marker,
    Sequence,
    Unknown,
    Value,
    is_concrete_array,
    is_traced,
)
from jaxlint.knowledge.arrays import MODULE_UPDATERS
from jaxlint.knowledge.classes import FIELD_SETTERS
from jaxlint.knowledge.objects import REPLACING_FUNCTION, REPLACING_METHODS, TRAIN_STATE
from jaxlint.knowledge.python import AS_A_DICT


@handles("copy.copy", "copy.deepcopy")
def _copy(frame: Frame, callee: Imported, call: Call) -> Value:
    value = call.value(0)
    hooks = ("__copy__", "__deepcopy__", "__reduce__", "__new__")
    if is_traced(value):
        return tracers.derived(frame, value, value.is_single)
    if is_concrete_array(value):
        return anew(value)
    if isinstance(value, Dict) and short_name(callee) == "copy":
        return containers.merged(frame, call.place, value)
    if not isinstance(value, Instance) or any(traits.member(value.cls, hook) for hook in hooks):
        return UNKNOWN
    is_shallow = short_name(callee) == "copy"
    attributes = {name: held if is_shallow else UNKNOWN for name, held in value.attributes.items()}
    return replace(value, place=call.place, born=frame.region, attributes=attributes)


@handles(REPLACING_FUNCTION)
def _replace(frame: Frame, callee: Imported, call: Call) -> Value:
    return replaced(frame, call.value(0), call)


@handles(*FIELD_SETTERS)
def _set_field(frame: Frame, callee: Imported, call: Call) -> Value:
    record, new = call.value(1, "pytree"), call.argument(2, "replace")
    if isinstance(record, Instance) and new:
        probe = Instance(None, frame.region, record.cls, state="probe")
        aside = frame.aside(frame.fragment, frame.scope)
        field = aside.call(call.value(0, "where"), call_with(call.place, probe))
        if isinstance(field, Marker) and field.changed_at is None:
            return replaced(frame, record, call.having([], {field.name: new}))
    return escapes.call_unknown(frame, call)


@handles(*MODULE_UPDATERS)
def _apply_updates(frame: Frame, callee: Imported, call: Call) -> Value:
    module = call.value(0, "model")
    if not isinstance(module, Instance) or traits.flattening(module.cls) != "fields":
        return arrays.call_array_function(frame, callee.name.dotted, call) or escapes.call_unknown(
            frame, call
        )
    return _with_new_arrays(frame, module)


def _with_new_arrays(frame: Frame, value: Value, depth: int = MAX_NESTING) -> Value:
    if not isinstance(value, Instance):
        return UNKNOWN if isinstance(value, Sequence | Dict) else anew(value)
    if traits.flattening(value.cls) == "leaf":
        return value
    if not depth:
        return UNKNOWN
    attributes = {
        name: held
        if traits.is_static_field(value.cls, name)
        else named(_with_new_arrays(frame, held, depth - 1))
        for name, held in value.attributes.items()
    }
    return replace(value, born=frame.region, attributes=attributes)


def call_method(frame: Frame, record: Value, name: str, call: Call) -> Value | None:
    """A method that copies a record, and whose code is not in sight. None for other methods."""
    if name == AS_A_DICT and isinstance(record, Instance) and traits.is_tuple(record.cls):
        values = children(named_tuples.as_plain(frame, record, call.place))
        return Dict(
            call.place, frame.region, dict(zip(traits.fields(record.cls), values, strict=True))
        )
    if name in REPLACING_METHODS:
        return replaced(frame, record, call)
    if name not in TRAIN_STATE.copies:
        return None
    if isinstance(record, Instance):
        return _stepped(frame, record, call) if traits.library_record(record.cls) else None
    overrides = hierarchy.with_member(frame.session.project, name, frame.session.filename)
    return replaced(frame, record, call) if is_traced(record) and not any(overrides) else None


def _stepped(frame: Frame, state: Instance, call: Call) -> Value:
    """A step of a subclass of `TrainState` leaves the subclass's own fields."""
    renewed = {name: Argument(Unknown()) for name in TRAIN_STATE.arrays}
    own = {name: each for name, each in call.keywords.items() if name in traits.fields(state.cls)}
    frame.may_wait()
    return replaced(frame, state, call.having([], renewed | own))


def replaced(frame: Frame, record: Value, call: Call) -> Value:
    """A copy of a dataclass or named tuple, with the fields that `call` names changed."""
    if isinstance(record, Array | Unknown) and not call.is_open:
        return _of_unknown_class(frame, record, call)
    if not isinstance(record, Instance) or not traits.fields(record.cls) or call.more_keywords:
        return escapes.call_unknown(frame, call)
    changes = {name: argument.value for name, argument in call.keywords.items()}
    if record.state == "unbuilt":  # So that the copy shares the fields that it leaves.
        instances.build(frame, record)
    copy = replace(record, place=call.place, born=frame.region)
    copy.attributes, copy.last_stores = record.attributes | changes, {}
    pytrees.note_new_fields(copy, changes)
    if record.state == "built" and not (record.traced or record.is_stand_in):
        copy.state = "building"
        protocols.call(frame, copy, "__post_init__", call.place)
        copy.state = "built"
    return copy


def _of_unknown_class(frame: Frame, record: Value, call: Call) -> Value:
    """All that is kept is an optimizer which it is given, or the used keys which it still has."""
    escapes.call_unknown(frame, call.having([], call.keywords))
    static = {name: call.value(None, name) for name in TRAIN_STATE.static if name in call.keywords}
    if any(getattr(each, "kind", None) == "transformation" for each in static.values()):
        return LibraryObject(call.place, frame.region, TRAIN_STATE, "TrainState", static)
    return keys.held_by_a_copy(frame, record, call.keywords) or something_from(record)
