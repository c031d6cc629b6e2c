"""Calls with an effect on the host: printing, logging, waiting, the clock and random numbers."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from string import Formatter

import libcst as cst

from jaxlint.analysis.interpreter import effects, numbers, sizes, tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.events import ClockRead, Consumer, HostValueRead, Printed, Waited
from jaxlint.analysis.model.lattice import leaves, traced_among
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    NONE,
    SOME_BOOL,
    UNKNOWN,
    Array,
    Dict,
    LibraryObject,
    Scalar,
    Value,
    is_concrete_array,
    is_traced,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge import contracts, host
from jaxlint.knowledge.libraries import LOG_LEVELS, LOGGING_FUNCTIONS, PRINTING_FUNCTIONS
from jaxlint.knowledge.objects import Maker

_PERCENT_FIELD = re.compile(r"%(?:\(\w*\))?[-+#0-9. *]*(.)")


def call_host_function(frame: Frame, name: str, call: Call) -> Value | None:
    """None if the function has no such effect."""
    staged = frame.region.staged
    if name in PRINTING_FUNCTIONS or name in LOGGING_FUNCTIONS:
        return _output(frame, name.removeprefix("builtins."), call)
    if name in contracts.TRACER_CHECKS:
        return check_for_tracers(frame)
    if name in host.CLOCKS:
        if not staged:
            return Scalar(
                float, drift=numbers.new_on_each_pass(frame), clock=read_clock(frame, call.place)
            )
        frame.record(HostValueRead(call.place, "clock"))
        return UNKNOWN
    if name in host.HOST_GENERATORS:
        is_seeded = bool(call.arguments) or call.is_open
        return LibraryObject(
            call.place, frame.region, Maker("generator"), name if is_seeded else ""
        )
    if name in contracts.WAITING_FUNCTIONS or name == contracts.EFFECTS_BARRIER:
        pending = frame.session.pending
        if name == contracts.EFFECTS_BARRIER and pending and not pending.wrapped.calls_back:
            pending.barrier = call.place
        else:
            frame.may_wait()
        if not frame.region.traced:
            frame.record(Waited(call.place))
            if name == contracts.BLOCKER:
                return call.value(0, "x")
        elif is_traced(call.value(0)) and frame.region.staged:
            return call.value(0)
    elif name in host.HOST_SEEDS:
        frame.session.seeded_in = frame.region
        if staged and staged.trace:
            staged.trace.is_seeded = True
    elif name not in host.HOST_RANDOM or _has_its_own_seed(name, call):
        return None
    elif not staged:
        return numbers.drawn(frame, name.rpartition(".")[2], call, frame.session.seeded_in)
    elif staged.trace and not (staged.trace.is_seeded or name.startswith("uuid.")):  # Only a name.
        frame.record(HostValueRead(call.place, "random"))
    return UNKNOWN


def _has_its_own_seed(name: str, call: Call) -> bool:
    return name in host.SEEDABLE_DRAWS and bool(call.is_open or call.argument(*host.SEED_PARAMETER))


def check_for_tracers(frame: Frame) -> Value:
    """The rest of the function knows whether it has a tracer, and is trusted to act on that."""
    frame.guard = frame.guard or "checks-for-tracers"
    frame.session.tally.tracer_checks += 1
    frame.session.tally.effects += 1
    return SOME_BOOL


def note_waiting_method(frame: Frame, owner: Value, name: str, call: Call) -> None:
    if name in contracts.WAITING_METHODS and not frame.region.traced:
        frame.may_wait()
        is_numpy = isinstance(owner, Array) and owner.library != "jax"
        if not is_numpy and (name != "tolist" or is_concrete_array(owner)):
            frame.record(Waited(call.place))


def note_callback(frame: Frame, name: str, call: Call) -> None:
    text = call.value(0, "fmt") if name == contracts.STAGED_PRINT else None
    if frame.region.staged and isinstance(text, Scalar) and text.shows:
        frame.record(Printed(call.place, name, text.shows, is_staged=True))
    frame.session.tally.callbacks += 1
    frame.session.tally.effects += frame.session.timed is frame.region.root
    is_optional = False
    for region in frame.region.outward() if frame.region.compiled else ():
        is_optional |= _is_the_only_arm(region)
        if region.trace and (jitted := region.trace.jitted):
            jitted.calls_back = (jitted.calls_back or "optionally") if is_optional else "always"
            frame.session.tally.effects += 1


def _is_the_only_arm(region: Region) -> bool:
    """Whether it is the body of an `if` with no `else`, which might call the host as well."""
    node = region.place.node if region.place else None
    return isinstance(node, cst.If) and not (node.orelse or region.arm)


def is_input_of_pending(frame: Frame, array: Array) -> bool:
    """Waiting for what a jitted call was given does not wait for the call."""
    pending = frame.session.pending
    return pending is not None and any(each.value is array for each in pending.call.arguments)


def read_clock(frame: Frame, place: Place) -> ClockRead:
    tally = frame.session.tally
    reading = ClockRead(place, frame.session.pending, tally.dispatches, tally.waits)
    frame.record(reading)
    frame.session.timed = frame.region.root
    return reading


def in_other_units(time: Value, converted: Value) -> Value:
    """A time that is scaled or rounded still stands for its reading of the clock."""
    clock = time.clock if isinstance(time, Scalar) else None
    return replace(converted, clock=clock) if clock and isinstance(converted, Scalar) else converted


def call_host_method(frame: Frame, receiver: LibraryObject, name: str, call: Call) -> Value:
    if receiver.kind == "logger" and name in LOG_LEVELS:
        return _output(frame, f"logger.{name}", call)
    if receiver.kind == "generator" and name == host.SEEDING_METHOD and call.arguments:
        receiver.name, receiver.born = receiver.name or name, frame.region
    if receiver.kind == "generator" and name in host.GENERATOR_DRAWS and frame.region.staged:
        # A generator seeded inside the trace draws the same numbers with or without jit.
        is_repeatable = receiver.name and not effects.is_outside(frame.region.staged, receiver.born)
        if not is_repeatable:
            frame.record(HostValueRead(call.place, "random"))
    frame.may_wait()
    if receiver.kind != "generator" or name not in host.GENERATOR_DRAWS or frame.region.staged:
        return UNKNOWN
    number = numbers.drawn(frame, name, call, receiver.born if receiver.name else None)
    return sizes.sized(frame, number, sizes.of_draw(call), call.place)


def _output(frame: Frame, name: str, call: Call) -> Value:
    text = formatted(frame, [argument.value for argument in call.positional])
    if frame.region.staged:
        frame.record(Printed(call.place, name, text.shows))
    return NONE


def formatted(frame: Frame, values: list[Value]) -> Scalar:
    """The string that shows `values`. Showing an array waits for it."""
    found = [leaf for value in values for leaf in leaves(value)]
    scalars = [leaf for leaf in found if isinstance(leaf, Scalar) and leaf.kind]
    if len(scalars) < len(found):
        frame.may_wait()
    shows = traced_among(found) or next((each.shows for each in scalars if each.shows), None)
    drift = next((v.drift for v in values if isinstance(v, Scalar) and v.drift), None)
    return Scalar(str, drift=drift, shows=shows)


def check_percent(frame: Frame, template: Scalar, given: Value, place: Place) -> None:
    """`template % given`. Any conversion but those to text needs a number."""
    if isinstance(template.constant, str) and (source := traced_among([given])):
        kinds = set(_PERCENT_FIELD.findall(template.constant)) - {"%"}
        if frame.region.follows_a_derivative:
            kinds -= {"d", "i"}  # They take the value, as `int` does.
        if kinds and kinds.isdisjoint("ars") and not isinstance(given, Dict):
            tracers.need_value(frame, source, "number", Consumer("format"), place)


def check_format(frame: Frame, template: Scalar, call: Call) -> None:
    """`template.format(...)`. So does a field with a specification."""
    traced = [each for each in call.arguments if is_traced(each.value)]
    if not (traced and isinstance(template.constant, str)):
        return
    with suppress(ValueError):
        fields = [field for field in Formatter().parse(template.constant) if field[1] is not None]
        is_numeric = all(spec and not conversion for _, _, spec, conversion in fields)
        is_whole = not any({".", "["} & set(name or "") for _, name, _, _ in fields)
        if is_numeric and is_whole and len(fields) == len(call.arguments):
            value, place, *_ = traced[0]
            tracers.need_value(frame, value, "number", Consumer("format"), place or call.place)
