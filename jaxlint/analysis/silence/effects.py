"""Reasons against findings on side effects and stale values."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.index import contexts, dataflow, mutability, sizing, structure, switches
from jaxlint.analysis.index.facts import Block, CallSite, Statement, as_term
from jaxlint.analysis.index.symbols import Made, resolve
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import (
    Captured,
    Event,
    HostValueRead,
    Mutated,
    Printed,
    Restored,
    Returned,
    StaleCall,
)
from jaxlint.analysis.model.identity import compiled_identity
from jaxlint.analysis.model.lattice import leaves, traced_among
from jaxlint.analysis.model.layouts import function_in
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import WEIGHTS, Scope
from jaxlint.analysis.model.values import Array, Dict, LibraryObject, Scalar, Unknown, is_unknown
from jaxlint.analysis.queries import sweeps
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import any_happens_once
from jaxlint.analysis.queries.staleness import Stale
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.silence.traces import about_call, about_traced_code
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
    if event.effect in ("lost", "raises") and _may_have_refs(analysis):
        yield Reason.MAY_BE_A_REF
    if event.traced and not event.accumulates and isinstance(name := event.target.node, cst.Name):
        block = analysis.block_at(event.place)
        if mutability.is_scratch(analysis.project, block, name.value):
            yield Reason.SCRATCH
    if _is_undone(analysis, event) if event.traced else _is_balanced(analysis, event):
        yield Reason.UNDONE


def _may_have_refs(analysis: Analysis) -> bool:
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
        and _last_name(later.target) == _last_name(event.target)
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


def _last_name(target: Place) -> str:
    """Two ways to one object are not told apart."""
    return (dotted(target.node) or "").rpartition(".")[2]


def about_stale_value(analysis: Analysis, stale: Stale) -> Reasons:
    holder, rebinding = stale.capture.holder, stale.rebinding
    static = [p.argument.value for p in stale.trace.passed if p.role in ("static", "filtered")]
    is_opaque = isinstance(holder, Instance) and traits.hashing(holder.cls) == "unknown"
    if any(isinstance(v, Instance) and traits.hashing(v.cls) != "identity" for v in static) or (
        is_opaque and stale.capture.key != WEIGHTS
    ):
        yield Reason.MAY_REHASH
    is_a_variable = isinstance(holder, LibraryObject) and holder.kind == "variable"
    if (is_a_variable or stale.capture.key == WEIGHTS) and _may_have_refs(analysis):
        yield Reason.MAY_BE_A_REF
    captured = (stale.capture.place, *stale.capture.also_at)
    reads = [(analysis.block_at(at), _last_name(at), analysis.extent_of(at)) for at in captured]
    if all(structure.is_all_that_is_asked(analysis.project, *each) for each in reads):
        yield Reason.READS_NO_DATA
    if stale.capture.is_changed_in_part and all(
        structure.is_only_indexed(analysis.project, *each) for each in reads
    ):
        yield Reason.OTHER_ITEMS
    if _keeps_the_parts_that_are_read(stale) and all(
        structure.is_only_taken_apart(analysis.project, *each) for each in reads
    ):
        yield Reason.OTHER_ITEMS
    changed, project = _changed_fields(stale), analysis.project
    if changed and all(changed <= structure.fields_replaced(project, *each) for each in reads):
        yield Reason.OTHER_ITEMS
    if any(structure.binds_only_structure(project, each) for each in _stores_at(analysis, stale)):
        yield Reason.SAME_STRUCTURE
    if any(_is_the_change(each, stale) for each in analysis.events(Mutated)):
        yield Reason.CHANGED_BY_THE_TRACE
    if function_in(stale.capture.value) and isinstance(stale.capture.changed_to, Array | Unknown):
        yield Reason.MAY_BE_DATA if is_unknown(stale.capture.changed_to) else Reason.NAME_REUSED
    if rebinding is None:
        if any(each.is_speculative for each in stale.capture.region.outward()):
            yield Reason.UNTAKEN_BRANCH
        if _follows_the_shapes(analysis, stale):
            yield Reason.NEW_SHAPES
        if _follows_a_static_argument(analysis, stale):
            yield Reason.NEW_STATICS
        yield from about_call(analysis, stale.event)
        return
    yield from about_traced_code(analysis, stale.event, is_about_option=True)
    by_new_jit, region = not stale.is_static, stale.capture.region
    if not rebinding.may_differ or (by_new_jit and rebinding.statement.value is None):
        yield Reason.SET_ONCE
    if mutability.moves_its_own_data(project, rebinding.statement):
        yield Reason.SET_ONCE
    is_conditional = any(each.kind == "branch" for each in region.outward(stale.capture.keeper))
    if is_conditional and (by_new_jit or _is_passed_by_in_real_calls(analysis, stale)):
        yield Reason.UNTAKEN_BRANCH
    if mutability.compiles_afresh(analysis.project, rebinding.function, by_new_jit):
        yield Reason.COMPILES_AFRESH
    is_a_step = rebinding.is_update and (
        rebinding.statement.setting.loop or rebinding.function.owner
    )
    is_once = not is_a_step and _only_sets_up(analysis, rebinding.function)
    yield Reason.SET_ONCE if is_once else Reason.UP_TO_CALLERS


def _changed_fields(stale: Stale) -> set[str]:
    """Where one record has taken the place of another."""
    old, new = stale.capture.value, stale.capture.changed_to
    if not (isinstance(old, Instance) and isinstance(new, Instance) and old.cls is new.cls):
        return set()
    return {name for name, held in new.attributes.items() if old.attributes.get(name) is not held}


def _stores_at(analysis: Analysis, stale: Stale) -> list[Statement]:
    """The assignments to the captured name, in the statement that changes it."""
    if stale.rebinding:
        return [stale.rebinding.statement]
    place = stale.capture.changed_at
    assert place is not None
    here = analysis.block_at(place).body.statements_around(analysis.extent_of(place))
    name = _last_name(place)
    return [each for each in here if getattr(each.target, "name", each.target) == name]


def _keeps_the_parts_that_are_read(stale: Stale) -> bool:
    """Whether a record or a dict is replaced by one that differs only in other parts."""
    old, new = stale.capture.value, stale.capture.changed_to
    if not isinstance(new, Instance | Dict) or type(old) is not type(new):
        return False
    parts = new.attributes if isinstance(new, Instance) else new.items or {}
    read = [each for each in stale.trace.captures.values() if each.holder is old]
    return bool(read) and all(parts.get(each.key) is each.value for each in read)


def _is_passed_by_in_real_calls(analysis: Analysis, stale: Stale) -> bool:
    """Whether the jit has calls in sight, and none of them comes to the read."""
    reads = (e.capture for e in analysis.events(Captured) if e.place == stale.capture.place)
    sure = (each for each in reads if not any(r.is_speculative for r in each.region.outward()))
    traces = (each.keeper.trace for each in sure)
    is_called = stale.trace.jitted is not None and bool(analysis.calls_of(stale.trace.jitted))
    return is_called and all(each and each.call.is_supposed for each in traces)


def _is_the_change(event: Mutated, stale: Stale) -> bool:
    """Whether it is the statement that changes a captured value, or the one that reads it."""
    filename, start, end, _ = event.place.span
    is_there = any(
        each.filename == filename and start.row <= each.start.row <= end.row
        for each in (stale.changed_at, stale.place.span)
    )
    return is_there and _last_name(event.target) in (_last_name(stale.capture.place), "")


def _follows_the_shapes(analysis: Analysis, stale: Stale) -> bool:
    """The interpreter knows the sizes that follow from a counter, but not from any other item."""
    event, capture, project = stale.event, stale.capture, analysis.project
    read, variable = capture.place.node, capture.key if isinstance(capture.holder, Scope) else None
    if isinstance(read, cst.Subscript) and isinstance(capture.holder, Dict):
        variable = dotted(read.value)
    if not (isinstance(event, StaleCall) and variable):
        return False
    own, flow = analysis.site_at(event.call.place), HIGHER_ORDER.get(stale.trace.name)
    calls = (each.place for each in event.region.outward() if each.kind == "call" and each.place)
    for site in filter(None, (own, *map(analysis.site_at, calls))):
        whole = site.arguments
        if site is own and flow and flow.carry:  # A body is traced alike for any number of steps.
            whole = (site.argument(flow.parameters.index(flow.carry), flow.carry),)
        if sizing.follows_the_shapes(project, variable, site, whole):
            return True
    return False


def _follows_a_static_argument(analysis: Analysis, stale: Stale) -> bool:
    """Whether the item of one loop sets both. In a grid of settings, each changes by itself."""
    changed_in = stale.capture.changed_in
    loop = (
        next((each.loop for each in changed_in.outward() if each.loop), None)
        if changed_in
        else None
    )
    found = sweeps.facts_of(analysis, loop) if loop else None
    if found is None or Made("itertools.product") in resolve(
        analysis.project, found[1].iterable, found[0]
    ):
        return False
    static = (each.argument.place for each in stale.trace.passed if each.role == "static")
    own, *others = (dotted(each.node) for each in (stale.capture.place, *static) if each)
    varies = dataflow.varying_with(*found).covers
    return varies(as_term(own or "")) and any(varies(as_term(each)) for each in others if each)


def _only_sets_up(analysis: Analysis, function: Block) -> bool:
    paths = contexts.contexts(analysis.project, function)
    is_once = all(p.frequency in ("once", "tested") and p.role != "driver" for p in paths)
    return is_once or mutability.is_part_of_construction(analysis.project, function)
