"""Values that a compiled function keeps although the program has moved on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.analysis.model import traits
from jaxlint.analysis.model.events import Captured, Mutated, StaleCall
from jaxlint.analysis.model.regions import Trace
from jaxlint.analysis.model.scopes import Capture
from jaxlint.analysis.model.values import Instance
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place


class Stale(NamedTuple):
    capture: Capture
    place: Place
    """The read, or the call in the checked file that leads to it."""
    changed_at: Place
    is_static: bool
    """Whether it is an attribute of a static argument, and not something that a closure holds."""


def stale_values(analysis: Analysis) -> Iterator[Stale]:
    changed_by_trace = {event.target.node for event in analysis.events(Mutated)}
    changes = [(event.capture, event.capture.changed_at) for event in analysis.events(StaleCall)]
    changes += [
        (event.capture, event.rebinding)
        for event in analysis.faults(Captured)
        if _outlives_change(event.capture)
    ]
    for capture, changed_at in changes:
        if changed_at is None or changed_at.node in changed_by_trace:
            continue
        trace, holder = _trace_of(capture), capture.holder
        static = [p.argument.value for p in trace.passed if p.role in ("static", "filtered")]
        # A static object that hashes by value may well give a new key when something changes.
        if any(isinstance(v, Instance) and traits.hashing(v.cls) != "identity" for v in static):
            continue
        if isinstance(holder, Instance) and traits.hashing(holder.cls) == "unknown":
            continue
        place = analysis.anchor(capture.place, capture.region)
        if place and any(map(analysis.owns, (capture.place, trace.place, changed_at))):
            yield Stale(capture, place, changed_at, any(value is holder for value in static))


def _trace_of(capture: Capture) -> Trace:
    compiled = capture.region.compiled
    assert compiled is not None and compiled.trace is not None
    return compiled.trace


def _outlives_change(capture: Capture) -> bool:
    """With no calls in sight, whether the jit is one that lasts as long as what it captured."""
    trace, holder = _trace_of(capture), capture.holder
    if trace.jitted is None or (isinstance(holder, Instance) and not holder.is_specimen):
        return False
    makers = [r.function.definition.name for r in trace.jitted.born.outward() if r.function]
    return not makers or not traits.CONSTRUCTORS.isdisjoint(makers)
