"""Reasons for which a timing may be right although nothing has waited."""

from __future__ import annotations

from itertools import takewhile
from math import prod

import libcst as cst

from jaxlint.analysis.index import dataflow, switches, uses, waiting
from jaxlint.analysis.index.facts import Block, CallSite, Extent
from jaxlint.analysis.index.symbols import calls_any
from jaxlint.analysis.model.events import (
    Event,
    Timed,
    Waited,
    WrapperCalled,
)
from jaxlint.analysis.model.identity import is_rebuilt_by
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Imported
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import happens_once
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.silence.repeats import about_eager_cost
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import called_method, dotted
from jaxlint.knowledge.contracts import HOST_CALLBACKS, MOST_IN_FLIGHT, SLEEPERS
from jaxlint.knowledge.higher_order import HIGHER_ORDER

_MOST_STATEMENTS = 2
"""In a timing of one operation: itself, and a loop or its input."""


def about_timing(analysis: Analysis, event: Timed, dispatch: WrapperCalled) -> Reasons:
    if analysis.is_in_tests:
        yield Reason.IN_A_TEST
    if any(each.start is event.start and not each.end.pending for each in analysis.events(Timed)):
        yield Reason.TIMED_AGAIN
    here = (each for each in analysis.events(Timed) if each.place == event.place)
    if any(_is_a_lap(each) and each.end.waits > each.start.waits for each in here):
        yield Reason.LAPS
    block = analysis.block_at(event.place)
    extent = analysis.extent_of(event.place)
    if any(each.kind == "test" for each in block.body.statements_around(extent)):
        yield Reason.ONLY_A_DEADLINE
    if _only_sets_the_pace(analysis, block, extent):
        yield Reason.SETS_THE_PACE
    if any(_times_only_the_wait(analysis, each, dispatch) for each in analysis.events(Timed)):
        yield Reason.WAIT_IS_TIMED
    if switches.is_dispatch_synchronous(analysis.project, analysis.session.filename):
        yield Reason.NOT_ASYNCHRONOUS
    if event.end.dispatches == event.start.dispatches + 1 and _is_the_first(analysis, dispatch):
        yield Reason.WARM_UP
    branches = (r for r in dispatch.region.outward() if r.kind == "branch")
    if any(not event.start.region.is_within(branch.activation) for branch in branches):
        yield Reason.UNTAKEN_BRANCH
    between = [
        r.loop for r in dispatch.region.outward() if r.loop and not event.start.region.is_within(r)
    ]
    if _waits_as_it_goes(analysis, event) or not all(loop.is_counted for loop in between):
        yield Reason.MOSTLY_WAITED
    if _is_one_operation(dispatch) and not _times_nothing_else(analysis, event):
        yield Reason.ONE_STEP_OF_MANY
    timer = event.region.loop if event.region.loop and event.region.loop.is_timer else None
    if prod(loop.count or 1 for loop in (*between, timer) if loop) >= 10 * MOST_IN_FLIGHT:
        yield Reason.QUEUE_FILLS
    if dispatch.wrapped.calls_back:
        yield Reason.CALLS_BACK if dispatch.wrapped.calls_back == "always" else Reason.UP_TO_CALLERS
    project, filename = analysis.project, analysis.session.filename
    callbacks = sorted(HOST_CALLBACKS) if dispatch.barrier else ()
    if any(uses.is_library_used(project, each, filename) for each in callbacks):
        yield Reason.MAY_CALL_BACK
    yield from about_eager_cost(analysis, event)


def _only_sets_the_pace(analysis: Analysis, block: Block, extent: Extent) -> bool:
    """Whether what a statement works out goes to `sleep`, and to no other call but `max`."""
    here = block.body.statements_around(extent)
    names = {each.target for each in here if isinstance(each.target, str)}
    times = dataflow.Derived(
        block.body.statements, lambda term: type(term) is str and term in names
    )
    takers = [
        site
        for site in block.body.calls
        if site.callee != "max"
        and (site.extent.covers(extent) or any(map(times.covers, site.arguments)))
    ]
    kept = (
        s.value
        for s in block.body.statements
        if s.kind == "return" or not isinstance(s.target, str | None)
    )
    if any(map(times.covers, kept)):
        return False
    return bool(takers) and all(calls_any(analysis.project, each, SLEEPERS) for each in takers)


def _times_only_the_wait(analysis: Analysis, timing: Timed, dispatch: WrapperCalled) -> bool:
    start, end = timing.start, timing.end
    if start.pending is not dispatch or end.pending or end.dispatches > start.dispatches:
        return False
    waits = (each for each in _between(analysis, timing) if isinstance(each, Waited))
    is_blocked = any(called_method(each.place.node) == "block_until_ready" for each in waits)
    return is_blocked and len(_calls_between(analysis, start.place, end.place)) <= 1


def _calls_between(analysis: Analysis, start: Place, end: Place) -> list[CallSite]:
    """Those that the first place's function has written between the two, but for printing."""
    after, before = analysis.extent_of(start)[2:], analysis.extent_of(end)[:2]
    calls = (s for s in analysis.block_at(start).body.calls if s.callee != "print")
    return [each for each in calls if after <= each.extent[:2] and each.extent[2:] <= before]


def _between(analysis: Analysis, timing: Timed) -> list[Event]:
    start, end, events = timing.start, timing.end, analysis.session.events
    is_recorded = start in events and end in events
    return events[events.index(start) : events.index(end)] if is_recorded else []


def _is_one_operation(dispatch: WrapperCalled) -> bool:
    """A `scan` or the like runs the user's own code, as a jit does."""
    function = dispatch.wrapped.function
    is_control_flow = isinstance(function, Imported) and function.name.dotted in HIGHER_ORDER
    return dispatch.is_an_operation and not is_control_flow


def _waits_as_it_goes(analysis: Analysis, event: Timed) -> bool:
    """Whether a loop between the readings calls a jit, and several calls are waited for."""
    start = event.start
    if event.end.waits <= start.waits + 1:
        return False
    calls = (each for each in _between(analysis, event) if type(each) is WrapperCalled)
    return any(r.loop and not start.region.is_within(r) for e in calls for r in e.region.outward())


def _is_a_lap(event: Timed) -> bool:
    """Whether it starts where the last pass was timed, with the same work still running."""
    start, end = event.start, event.end
    is_restarted = start.region.is_rehearsal and not end.region.is_rehearsal
    is_alike = start.pending and end.pending and start.pending.place == end.pending.place
    return start.place == end.place or bool(is_restarted and is_alike)


def _is_the_first(analysis: Analysis, dispatch: WrapperCalled) -> bool:
    """Whether it is the call that compiles a jit, which others then use."""
    jitted, region = dispatch.wrapped, dispatch.region
    calls = [each for each in analysis.calls_of(jitted) if each.region.root is region.root]
    for each in takewhile(lambda each: not each.loop, region.outward(region.activation)):
        if _is_for_the_start(analysis, each):
            alike = (c for c in calls if c.place.code == dispatch.place.code)
            return next((c for c in alike if c.region.is_within(each)), dispatch) is dispatch
    if any(each.loop and not is_rebuilt_by(jitted, each.loop) for each in region.outward()):
        return False
    site, is_an_objects = analysis.site_at(dispatch.place), jitted.born.root.kind == "once"
    is_used_again = (
        calls[1:]
        or jitted.makes_weights
        or (jitted.born.activation is region.activation and analysis.escapes_of(jitted))
        or (is_an_objects and site and waiting.is_thrown_away(analysis.project, site))
    )
    return bool(is_used_again and calls and calls[0] is dispatch)


def _is_for_the_start(analysis: Analysis, region: Region) -> bool:
    """A branch that runs once, or as in `if self.step == 0`."""
    match (
        region.place.node if region.kind == "branch" and region.place and not region.arm else None
    ):
        case cst.If(cst.Comparison(left, [cst.ComparisonTarget(cst.Equal(), cst.Integer("0"))])):
            return dotted(left) is not None
    return happens_once(analysis, region)


def _times_nothing_else(analysis: Analysis, event: Timed) -> bool:
    if event.end.waits > event.start.waits or event.start.place == event.end.place:
        return False
    start, end = (analysis.extent_of(each.place) for each in (event.start, event.end))
    statements = analysis.block_at(event.end.place).body.statements
    between = [s for s in statements if start[2:] <= s.extent[:2] and s.extent[2:] <= end[:2]]
    return len({each.extent for each in between}) <= _MOST_STATEMENTS
