"""Reasons against findings on side effects."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.index import contexts, dataflow, mutability, switches
from jaxlint.analysis.index.facts import Block, CallSite
from jaxlint.analysis.model.events import (
    Event,
    HostValueRead,
    Mutated,
    Printed,
    Restored,
    Returned,
)
from jaxlint.analysis.model.identity import compiled_identity
from jaxlint.analysis.model.lattice import leaves, traced_among
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Array, Scalar
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import any_happens_once
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.silence.traces import about_traced_code
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted
from jaxlint.knowledge.higher_order import HIGHER_ORDER
from jaxlint.knowledge.state import INITIAL_VALUE_TAKERS


def about_effect(analysis: Analysis, event: Event) -> Reasons:
    """For what happens only while tracing, and not on each call."""
    staged = event.region.staged
    flow = HIGHER_ORDER.get(staged.trace.name) if staged and staged.trace else None
    if flow and not flow.jit and flow.recompiles == "never":
        yield Reason.SHAPES_ONLY
    is_supposed = bool(staged and staged.trace and staged.trace.is_supposed)
    cached = analysis.block_of(event.cached) if isinstance(event, Mutated) else None
    if is_supposed and cached is None:  # A function's own cache outlives any trace.
        yield Reason.UNKNOWN_CALLERS
    if cached and _is_called_eagerly(analysis, cached, only_on_import=not is_supposed):
        yield Reason.FILLED_BEFORE
    yield from about_traced_code(analysis, event)
    if any_happens_once(analysis, event.region.outward(staged)):
        if isinstance(event, Mutated) and event.traced:
            yield Reason.FILLED_BEFORE if event.is_warm else Reason.UP_TO_CALLERS
        else:
            yield Reason.MEMOISED


def _is_called_eagerly(analysis: Analysis, function: Block, only_on_import: bool) -> bool:
    paths = (p for p in contexts.contexts(analysis.project, function) if p.mode == "eager")
    first = (path.calls[0].block for path in paths if path.calls and path.frequency != "tested")
    return any(block.kind == "module" or not only_on_import for block in first)


def about_output(analysis: Analysis, event: Printed) -> Reasons:
    if analysis.is_in_tests:
        yield Reason.IN_A_TEST
    if event.traced is None:
        yield Reason.SHOWS_NO_VALUE
    yield from about_effect(analysis, event)


def about_host_value(analysis: Analysis, event: HostValueRead) -> Reasons:
    yield from about_effect(analysis, event)
    if _is_traced_for_each_run(analysis, event.region):
        yield Reason.TRACED_EACH_TIME
    site = analysis.site_at(event.place)
    if site and dataflow.goes_into(analysis.project, site, INITIAL_VALUE_TAKERS):
        yield Reason.INITIAL_VALUE
    if site and event.source == "clock" and not dataflow.is_returned(analysis.project, site):
        if not dataflow.is_printed(analysis.project, site):
            yield Reason.MAY_TIME_THE_TRACE
        elif not _measures_a_span(analysis, event):  # It only stamps a message.
            yield Reason.SHOWS_NO_VALUE


def _measures_a_span(analysis: Analysis, reading: HostValueRead) -> bool:
    """Whether each call of its function reads the clock at another place too."""
    call = reading.region.activation
    others = (e for e in analysis.events(HostValueRead) if e.region.activation is call)
    return any(
        each.source == "clock"
        and each.place != reading.place
        and not any_happens_once(analysis, each.region.outward(call))
        for each in others
    )


def _is_traced_for_each_run(analysis: Analysis, region: Region) -> bool:
    """Whether a function makes a jit of a new callable, runs it once, and lets it go."""
    compiled = region.compiled
    jitted = compiled.trace.jitted if compiled and compiled.trace else None
    fresh = compiled_identity(jitted) if jitted else None
    if not (compiled and jitted and fresh) or fresh.born.activation.kind != "call":
        return False
    is_once = len(analysis.calls_of(jitted)) == 1 and not analysis.escapes_of(jitted)
    between = compiled.outward(fresh.born)
    return is_once and compiled.is_within(fresh.born) and not any(each.loop for each in between)


def about_mutation(analysis: Analysis, event: Mutated) -> Reasons:
    if event.effect == "once" and not event.traced:
        if not event.accumulates:
            yield Reason.STORES_NO_TRACER
        if analysis.is_in_tests:
            yield Reason.IN_A_TEST  # That is how a test counts traces.
        if _is_in_a_wrapper(analysis, event):
            yield Reason.MAY_COUNT_TRACES
    yield from about_effect(analysis, event)
    if event.effect == "lost" and _may_return_state(analysis, event):
        yield Reason.STATE_RETURNED
    if event.effect in ("lost", "raises") and may_have_refs(analysis):
        yield Reason.MAY_BE_A_REF
    if event.traced and not event.accumulates and isinstance(name := event.target.node, cst.Name):
        block = analysis.block_at(event.place)
        if mutability.is_scratch(analysis.project, block, name.value):
            yield Reason.SCRATCH
    if _is_undone(analysis, event) if event.traced else _is_balanced(analysis, event):
        yield Reason.UNDONE


def may_have_refs(analysis: Analysis) -> bool:
    return switches.has_variables_in_place(analysis.project, analysis.file.filename)


def _is_in_a_wrapper(analysis: Analysis, event: Mutated) -> bool:
    """Whether a function that hands on any arguments makes the change, or its helper does."""
    calls = [each for each in event.region.outward(event.region.staged) if each.function]
    given = calls[0].call if calls else None
    may_be_a_helper = given is not None and not traced_among(a.value for a in given.arguments)
    return any(_only_forwards(analysis, each) for each in calls[: 2 if may_be_a_helper else 1])


def _only_forwards(analysis: Analysis, call: Region) -> bool:
    """Whether the function ends in `return f(*args, **kwargs)`."""
    block = analysis.block_of(call.function)
    returned = [s.value for s in block.body.statements if s.kind == "return"] if block else []
    return bool(returned) and all(isinstance(v, CallSite) and v.is_open for v in returned)


def _may_return_state(analysis: Analysis, event: Mutated) -> bool:
    returns = (
        each for each in analysis.events(Returned) if each.region.traced is event.region.compiled
    )
    parts = (leaf for each in returns if each.is_explicit for leaf in leaves(each.value))
    return any(not (isinstance(p, Scalar) or (isinstance(p, Array) and p.is_single)) for p in parts)


def _is_undone(analysis: Analysis, event: Mutated) -> bool:
    restores = (each for each in analysis.events(Restored) if each.place == event.place)
    if any(each.region.staged is event.region.staged for each in restores):
        return True
    events = analysis.events(Mutated)
    return any(
        later.region.traced is event.region.traced
        and not (later.traced or later.accumulates)
        and last_name(later.target) == last_name(event.target)
        and later.place != event.place
        for later in events[events.index(event) + 1 :]
    )


def _is_balanced(analysis: Analysis, event: Mutated) -> bool:
    """A level that goes up and down again, or a stack that is pushed and popped."""
    same = (each for each in analysis.events(Mutated) if each.region.traced is event.region.traced)
    name = dotted(event.target.node)
    return {_direction(e.place.node) for e in same if dotted(e.target.node) == name} == {1, -1}


def _direction(node: cst.CSTNode) -> int:
    match node:
        case cst.AugAssign(operator=cst.AddAssign()):
            return 1
        case cst.AugAssign(operator=cst.SubtractAssign()):
            return -1
        case cst.Call(func=cst.Attribute(attr=cst.Name(value="append" | "pop" as method))):
            return 1 if method == "append" else -1
    return 0


def last_name(target: Place) -> str:
    """Two ways to one object are not told apart."""
    return (dotted(target.node) or "").rpartition(".")[2]
