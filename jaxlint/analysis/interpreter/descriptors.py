"""Calling properties, memoised functions and their kin."""

from __future__ import annotations

from jaxlint.analysis.interpreter import (
    containers,
    effects,
    escapes,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import PropertyRead
from jaxlint.analysis.model.lattice import traced_among, tracer_in
from jaxlint.analysis.model.layouts import function_in
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Context,
    Descriptor,
    Value,
    Wrapped,
)


def call_descriptor(frame: Frame, descriptor: Descriptor, call: Call) -> Value:
    kind = descriptor.kind
    if kind == "setter" and isinstance(descriptor.function, Descriptor):
        getter = descriptor.function.function
        return Descriptor(call.place, frame.region, "property", getter, call.value(0))
    if kind == "contextmanager" and not call.is_supposed:
        return Context(descriptor.function, call)
    if kind in ("staticmethod", "classmethod", "contextmanager"):
        return frame.call(descriptor.function, call)
    owner = call.value(0) if kind == "cached_property" else None
    if isinstance(owner, Instance) and descriptor in owner.cached:
        return owner.cached[descriptor]
    region = Region("property" if kind == "property" else "once", frame.region, call.place)
    with frame.inside(region):
        result = frame.call(descriptor.function, call)
    if region.kind == "property" and isinstance(result, Wrapped):
        frame.record(PropertyRead(call.place, result, region))
    elif region.kind == "once":
        key = (each.value for each in call.arguments)
        holder = owner.born if isinstance(owner, Instance) else containers.birth_of_key(frame, key)
        escapes.escape(frame, result, call.place, "item", holder)
    if isinstance(owner, Instance) and not owner.is_stand_in:
        owner.cached[descriptor] = result
        _note_caching(frame, descriptor, owner.born, result, call)
    elif kind == "cache" and not frame.region.staged and not call.is_supposed:
        frame.session.warm.add(descriptor)
    elif kind == "cache" and descriptor not in frame.session.warm and _may_hit_again(frame, call):
        with frame.inside(region):  # Another file may have filled the cache.
            _note_caching(frame, descriptor, descriptor.born, result, call)
    if kind == "cache" and traced_among([result]):
        return UNKNOWN  # A call outside the trace may have filled the cache with arrays.
    return result


def _may_hit_again(frame: Frame, call: Call) -> bool:
    """No later trace can ask for an entry whose key is an object that this one made."""
    objects = (each.value for each in call.arguments if isinstance(each.value, Instance))
    return all(effects.is_outside(frame.region.staged, each.born) for each in objects)


def _note_caching(frame: Frame, cache: Descriptor, born: Region, result: Value, call: Call) -> None:
    if (function := function_in(cache)) and (tracer := tracer_in(result)):
        frame.session.tally.tracers_cached += 1
        name, cached = function.definition.place, function if cache.kind == "cache" else None
        effects.note_mutation(frame, born, call.place, name, tracer, False, cached)
