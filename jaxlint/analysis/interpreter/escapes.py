"""Values that go out of sight: into unknown code, into lasting state, or back to a caller."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from jaxlint.analysis.interpreter import counters
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Escaped
from jaxlint.analysis.model.lattice import children, forget_contents, something_from, traced_among
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Bound,
    Choice,
    Dict,
    Function,
    LibraryObject,
    Lowered,
    Object,
    Partial,
    Sequence,
    Value,
    Wrapped,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place

_MOST_LOOKED_AT = 200


def escape(
    frame: Frame,
    value: Value,
    place: Place,
    way: Literal["attribute", "item", "outer-variable", "returned", "handed"],
    holder: Region | None = None,
) -> None:
    """Record it for each jit that `value` is, holds or can call."""
    if way == "item":
        options = value.options if isinstance(value, Choice) else (value,)
        closures = (each for each in options if isinstance(each, Function))
        frame.session.filed.update(each for each in closures if _outlives(holder, each))
    if frame.session.has_local_jits and isinstance(value, Object | Choice):
        for jitted in jits_in(value):
            event = Escaped(place, jitted, way, holder)
            frame.record(event)
            frame.session.escapes.setdefault(jitted, []).append(event)


def _outlives(holder: Region | None, function: Function) -> bool:
    return holder is None or not holder.is_within(function.born.activation)


def hand_over(frame: Frame, value: Value, place: Place) -> None:
    """Unknown code gets `value`, and may call it, keep it or change it."""
    escape(frame, value, place, "handed")
    if is_unknown(value):
        frame.session.forget_parts(value)
    if isinstance(value, LibraryObject) and value.kind == "namespace":
        value.parts = {k: v for k, v in value.parts.items() if is_unknown(v) and v.default}
    if isinstance(receiver := value.receiver if isinstance(value, Bound) else value, Instance):
        frame.session.parts.pop(receiver, None)
    if isinstance(value, Instance):
        value.has_unseen_attributes = True
        value.cached.clear()  # As `vars(self).pop(name)` does.
    if isinstance(value, Instance | Dict) and not frame.region.traced:
        counters.lose_track(frame, value)
    if isinstance(value, Dict) or (isinstance(value, Sequence) and value.kind != "tuple"):
        frame.session.tally.effects += not value.born.is_within(frame.scope.born)
        forget_contents(value)


def call_unknown(frame: Frame, call: Call) -> Value:
    frame.may_wait()
    for argument in call.arguments:
        hand_over(frame, argument.value, call.place)
    return UNKNOWN


def call_unseen_function(frame: Frame, call: Call) -> Value:
    """One of the user's own, such as a network or a loss that comes as an argument."""
    source = traced_among(each.value for each in call.positional)
    call_unknown(frame, call)
    return something_from(source) if source else UNKNOWN


def jits_in(value: Value) -> Iterator[Wrapped]:
    pending, seen = [value], set[Value]()
    while pending and len(seen) < _MOST_LOOKED_AT:
        value = pending.pop()
        if isinstance(value, Object | Choice) and value not in seen:
            seen.add(value)
            if isinstance(value, Wrapped) and value.wrapper.cache and value.born.kind != "module":
                yield value
            pending += _held_by(value)


def _held_by(value: Value) -> Iterable[Value]:
    if isinstance(value, Function):
        scope = value.closure
        names = value.definition.mentioned if scope.parent else ()
        holders = ((name, scope.holder(name)) for name in names)
        return [holder.variables[name] for name, holder in holders if holder.parent]
    if isinstance(value, Partial):
        return [value.function, *(argument.value for argument in value.call.arguments)]
    if isinstance(value, Wrapped | Bound):
        return [value.function]
    if isinstance(value, LibraryObject) and value.kind == "namespace":
        return value.parts.values()
    if isinstance(value, Lowered):
        return [value.jitted]
    if isinstance(value, Dict) and value.newest_jit:
        return [value.newest_jit[1], *children(value)]
    if isinstance(value, Instance):
        return () if value.is_stand_in else value.attributes.values()
    return value.options if isinstance(value, Choice) else children(value)
