"""Calls with an effect on the host: printing, logging, the clock and random numbers."""

from __future__ import annotations

from jaxlint.analysis.interpreter import effects
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.events import HostValueRead, Printed
from jaxlint.analysis.model.lattice import leaves, traced_among
from jaxlint.analysis.model.values import NONE, UNKNOWN, Foreign, Scalar, Traced, Value
from jaxlint.knowledge import host
from jaxlint.knowledge.libraries import LOG_LEVELS, LOGGING_FUNCTIONS


def call_host_function(frame: Frame, name: str, call: Call) -> Value | None:
    """None if the function has no such effect."""
    staged = frame.region.staged
    if name == "builtins.print" or name in LOGGING_FUNCTIONS:
        return _output(frame, name.removeprefix("builtins."), call)
    if name in host.HOST_GENERATORS:
        is_seeded = bool(call.arguments) or call.is_open
        return Foreign(call.place, frame.region, "generator", name if is_seeded else "")
    if name in host.HOST_SEEDS:
        if staged and staged.trace:
            staged.trace.is_seeded = True
    elif name in host.CLOCKS:
        if staged:
            frame.record(HostValueRead(call.place, "clock"))
    elif name not in host.HOST_RANDOM or name.startswith("uuid."):  # That makes names, not data.
        return None
    elif staged and staged.trace and not staged.trace.is_seeded:
        frame.record(HostValueRead(call.place, "random"))
    return UNKNOWN


def call_host_method(frame: Frame, receiver: Foreign, name: str, call: Call) -> Value:
    if receiver.kind == "logger" and name in LOG_LEVELS:
        return _output(frame, f"logger.{name}", call)
    if receiver.kind == "generator" and name in host.GENERATOR_DRAWS and frame.region.staged:
        # A generator seeded inside the trace draws the same numbers with or without jit.
        is_repeatable = receiver.name and not effects.is_outside_trace(frame, receiver.born)
        if not is_repeatable:
            frame.record(HostValueRead(call.place, "random"))
    return UNKNOWN


def _output(frame: Frame, name: str, call: Call) -> Value:
    if frame.region.staged:
        values = [argument.value for argument in call.positional]
        frame.record(Printed(call.place, name, shown_tracer(values)))
    return NONE


def shown_tracer(values: list[Value]) -> Traced | None:
    """A tracer that formatting `values` would show."""
    texts = (leaf for value in values for leaf in leaves(value) if isinstance(leaf, Scalar))
    return traced_among(values) or next((text.shows for text in texts if text.shows), None)
