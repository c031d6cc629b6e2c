"""Reasons for which a value that a jit has compiled in may not go stale."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.index import contexts, dataflow, mutability, sizing, structure
from jaxlint.analysis.index.facts import Block, Statement, as_term
from jaxlint.analysis.index.symbols import Made, resolve
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Captured, Mutated, StaleCall
from jaxlint.analysis.model.layouts import function_in
from jaxlint.analysis.model.scopes import WEIGHTS, Scope
from jaxlint.analysis.model.values import Array, Dict, LibraryObject, Unknown, is_unknown
from jaxlint.analysis.queries import sweeps
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.staleness import Stale
from jaxlint.analysis.silence.effects import last_name, may_have_refs
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.silence.traces import about_call, about_traced_code
from jaxlint.analysis.syntax.names import dotted
from jaxlint.knowledge.higher_order import HIGHER_ORDER
from jaxlint.knowledge.python import GRID_MAKER


def about_stale_value(analysis: Analysis, stale: Stale) -> Reasons:
    holder, rebinding = stale.capture.holder, stale.rebinding
    static = [p.argument.value for p in stale.trace.passed if p.role in ("static", "filtered")]
    is_opaque = isinstance(holder, Instance) and traits.hashing(holder.cls) == "unknown"
    if any(isinstance(v, Instance) and traits.hashing(v.cls) != "identity" for v in static) or (
        is_opaque and stale.capture.key != WEIGHTS
    ):
        yield Reason.MAY_REHASH
    is_a_variable = isinstance(holder, LibraryObject) and holder.kind == "variable"
    if (is_a_variable or stale.capture.key == WEIGHTS) and may_have_refs(analysis):
        yield Reason.MAY_BE_A_REF
    captured = (stale.capture.place, *stale.capture.also_at)
    reads = [(analysis.block_at(at), last_name(at), analysis.extent_of(at)) for at in captured]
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
    name = last_name(place)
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
    return is_there and last_name(event.target) in (last_name(stale.capture.place), "")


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
    """Whether that is a loop's item, and sets the value. In a grid, each changes by itself."""
    around = stale.capture.changed_in.outward() if stale.capture.changed_in else ()
    found = next((sweeps.facts_of(analysis, each.loop) for each in around if each.loop), None)
    if found is None:
        return False
    block, loop = found
    if Made(GRID_MAKER) in resolve(analysis.project, loop.iterable, block):
        return False
    static = (each.argument.place for each in stale.trace.passed if each.role == "static")
    is_the_item = any(dotted(each.node) in loop.targets for each in static if each)
    captured = as_term(dotted(stale.capture.place.node) or "")
    return is_the_item and dataflow.varying_with(block, loop).covers(captured)


def _only_sets_up(analysis: Analysis, function: Block) -> bool:
    paths = contexts.contexts(analysis.project, function)
    is_once = all(p.frequency in ("once", "tested") and p.role != "driver" for p in paths)
    return is_once or mutability.is_part_of_construction(analysis.project, function)
