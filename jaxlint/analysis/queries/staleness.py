"""Values that a compiled function keeps although the program has moved on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.analysis.index import mutability
from jaxlint.analysis.index.callers import callers
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.index.mutability import Rebinding
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Captured, Event, StaleCall
from jaxlint.analysis.model.regions import Trace
from jaxlint.analysis.model.scopes import Capture, Scope
from jaxlint.analysis.model.values import Wrapped
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import any_happens_once
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.findings import Span
from jaxlint.knowledge.python import CONSTRUCTORS


class Stale(NamedTuple):
    event: Event
    capture: Capture
    place: Place
    """The read, or the call in the checked file that leads to it."""
    changed_at: Span
    rebinding: Rebinding | None
    """Set where no call after the change is in sight, but only code that makes the change."""

    @property
    def trace(self) -> Trace:
        return _trace_of(self.capture)

    @property
    def is_static(self) -> bool:
        """Whether it is an attribute of a static argument, and not what a closure holds."""
        static = (p for p in self.trace.passed if p.role in ("static", "filtered"))
        return any(p.argument.value is self.capture.holder for p in static)


def stale_values(analysis: Analysis) -> Iterator[Stale]:
    for event, capture, changed_at, rebinding in _changes(analysis):
        place = analysis.anchor(capture.place, capture.region)
        is_here = analysis.owns(capture.place) or analysis.owns(_trace_of(capture).place)
        if place and (is_here or analysis.owns(changed_at)):
            yield Stale(event, capture, place, changed_at, rebinding)


def _changes(analysis: Analysis) -> Iterator[tuple[Event, Capture, Span, Rebinding | None]]:
    for call in analysis.events(StaleCall):
        if call.capture.changed_at:
            yield call, call.capture, call.capture.changed_at.span, None
    for read in analysis.events(Captured):
        for each in _lasting_changes(analysis, read.capture):
            yield read, read.capture, analysis.span_in(each.function, each.statement.extent), each


def _rebindings(analysis: Analysis, capture: Capture) -> Iterator[Rebinding]:
    holder = capture.holder
    if isinstance(holder, Instance):
        yield from mutability.rebindings(
            analysis.project, analysis.session.block_of_class(holder.cls), capture.key
        )
    elif isinstance(holder, Scope) and holder.parent is None:
        file = analysis.session.modules[capture.place.filename].file
        if capture.key in file.declared_global:
            yield from mutability.global_updates(file.module, capture.key)


def _trace_of(capture: Capture) -> Trace:
    assert capture.keeper.trace is not None
    return capture.keeper.trace


def _lasting_changes(analysis: Analysis, capture: Capture) -> Iterator[Rebinding]:
    """With no calls in sight, the changes to what a jit captured that the jit outlasts."""
    jitted, holder = _trace_of(capture).jitted, capture.holder
    if jitted is None:
        return
    makers = [r.function.definition.name for r in jitted.born.outward() if r.function]
    if makers and all(each.way == "returned" for each in analysis.escapes_of(jitted)):
        return  # It is gone before anything else can run.
    if isinstance(holder, Instance) and not holder.is_stand_in:
        if _is_built_along_with(holder, jitted):
            updates = (each for each in _rebindings(analysis, capture) if each.is_update)
            yield from (each for each in updates if callers(analysis.project, each.function))
        return
    if not makers or not CONSTRUCTORS.isdisjoint(makers):
        yield from _rebindings(analysis, capture)
    elif isinstance(holder, Instance) and (filler := _keeper_on_demand(analysis, jitted)):
        # A setting may be part of the cache's key. What is updated step by step hardly is.
        updates = (each for each in _rebindings(analysis, capture) if each.is_update)
        project = analysis.project
        yield from (u for u in updates if mutability.never_renews(project, filler, u.function))


def _is_built_along_with(part: Instance, jitted: Wrapped) -> bool:
    """Whether one constructor, whose callers are out of sight, makes both for its object."""
    calls = (each for each in jitted.born.outward() if each.call and each.call.is_supposed)
    return any(
        each.function.definition.name in CONSTRUCTORS and part.born.is_within(each)
        for each in calls
        if each.function
    )


def _keeper_on_demand(analysis: Analysis, jitted: Wrapped) -> Block | None:
    """The function that stores a jit when it finds none in a cache."""
    for escape in analysis.escapes_of(jitted):
        is_stored = escape.way in ("attribute", "item")
        if is_stored and any_happens_once(analysis, escape.region.outward()):
            return analysis.block_of(escape.region.activation.function)
    return None
