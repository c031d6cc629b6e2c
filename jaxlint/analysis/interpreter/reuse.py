"""A function that has no effects runs once for each kind of call, and its result is reused."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from jaxlint.analysis.interpreter import counters
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import MAX_NESTING, anew, children, fingerprint, traced_among
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Function,
    Imported,
    Object,
    Scalar,
    Sequence,
    Step,
    Unknown,
    Value,
    identity_of,
)


class _Outcome(NamedTuple):
    result: Value
    identities: list[Value | None]
    """Those of the arguments, any of which the result may be."""
    traced_operations: int
    waits: bool
    least_depth: int
    """If the run was cut short, it stands only for calls that are nested as deeply."""


def run_or_reuse(frame: Frame, function: Function, call: Call, run: Callable[[], Value]) -> Value:
    session, values = frame.session, [argument.value for argument in call.arguments]
    if call.is_supposed or session.project.is_thorough or not all(map(_is_plain, values)):
        return run()
    key, tally = _key(frame, function, call, values), session.tally
    identities = [identity_of(value) for value in values]
    outcome: _Outcome | None = session.results.get(key)
    if outcome and outcome.least_depth <= frame.depth:
        tally.traced_operations += outcome.traced_operations
        tally.refusals += bool(outcome.least_depth)
        if outcome.waits:
            frame.may_wait()
        given = dict(zip(outcome.identities, values, strict=True))
        return _renewed(frame, outcome.result, given, call)
    before = tally.effects + tally.tracers_needed, tally.traced_operations, tally.refusals
    had_pending = session.pending is not None
    result = run()
    is_pure = tally.effects + tally.tracers_needed == before[0]
    if is_pure and _is_plain(result) and not _names_an_option(result):
        session.results[key] = _Outcome(
            result,
            identities,
            tally.traced_operations - before[1],
            session.pending is None or not had_pending,
            frame.depth if tally.refusals > before[2] else 0,
        )
    return result


def _key(frame: Frame, function: Function, call: Call, values: list[Value]) -> Hashable:
    region = frame.region
    tracing = region.staged is None, region.traced is None, region.follows_a_derivative
    setting = tracing, region.kind == "trace", frame.session.timed is region.root
    is_unpacked = frame.session.unpacked_tracer(call) is not None
    form = tuple(call.keywords), call.more_positional, call.more_keywords, is_unpacked
    types = tuple(value.annotation or value.parameter for value in values if type(value) is Unknown)
    shapes = tuple(map(fingerprint, values))
    return function, setting, frame.guard, frame.is_muted, form, types, shapes


def _is_plain(value: Value, depth: int = MAX_NESTING) -> bool:
    """Whether any other value with its fingerprint would do as well."""
    if isinstance(value, Array):
        return value.drift is None
    if isinstance(value, Scalar):
        return not (value.drift or value.shows or value.clock)
    if isinstance(value, Sequence) and value.kind == "tuple":
        parts = children(value)
        return bool(depth) and all(_is_plain(part, depth - 1) for part in parts)
    if isinstance(value, Instance):
        return value.is_stand_in and not value.traced and value.state != "building"
    if isinstance(value, Object):
        return value.born.kind == "module" and isinstance(value, Function)
    return isinstance(value, Unknown | Imported)


def _names_an_option(value: Value) -> bool:
    found = traced_among([value])
    return found is not None and found.option is not None


def _renewed(frame: Frame, value: Value, arguments: dict[Value | None, Value], call: Call) -> Value:
    """The result as this call would have given it."""
    if isinstance(value, Sequence):
        items = value.items and [_renewed(frame, item, arguments, call) for item in value.items]
        return Sequence(
            value.place, value.born, "tuple", items, _renewed(frame, value.element, {}, call)
        )
    if (identity := identity_of(value)) is None:
        return value
    if identity in arguments:
        return arguments[identity]
    fresh = anew(value)
    if isinstance(fresh, Array) and fresh.origin:
        source = traced_among(argument.value for argument in call.arguments)
        fresh.origin = source.origin if source else Step(call.place, "this call gives a tracer")
    fresh = fresh if isinstance(fresh, Array) else UNKNOWN
    return counters.resized(frame, fresh) if counters.is_resized(frame, value) else fresh
