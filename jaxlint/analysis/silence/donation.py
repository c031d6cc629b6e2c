"""Reasons against findings on donated buffers."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.index import host_data, structure, successors, uses
from jaxlint.analysis.index.facts import as_term
from jaxlint.analysis.model.events import DonatedTwice, DonatedUsed, Event
from jaxlint.analysis.model.layouts import function_in, hands_on_the_result
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Donated
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.silence.repeats import about_eager_cost
from jaxlint.analysis.silence.traces import about_error
from jaxlint.analysis.syntax.names import dotted, walk
from jaxlint.knowledge.arrays import FLATTENERS


def about_donation(analysis: Analysis, event: Event) -> Reasons:
    yield from about_error(event)
    if isinstance(event, DonatedTwice) and event.is_only_read and not _is_read(analysis, event):
        yield Reason.READS_NO_DATA
    is_far = isinstance(event, DonatedUsed) and not analysis.owns(event.donated.jitted.place)
    if analysis.is_in_tests and is_far:
        yield Reason.IN_A_TEST  # Were it a fault, the test would fail by itself.
    if isinstance(event, DonatedUsed) and event.donated.may_hold_no_buffer:
        yield Reason.MAY_BE_ON_THE_HOST
    if isinstance(event, DonatedUsed) and not _may_be_taken_over(analysis, event.donated):
        yield Reason.NO_TAKER
    is_a_list = isinstance(event, DonatedUsed) and event.is_holder
    if kept_in := event.donated.kept_in if isinstance(event, DonatedUsed) else None:
        branches = (each for each in kept_in.outward(kept_in.activation) if each.kind == "branch")
        is_early = all(_is_taken_before_the_end(each, is_a_list) for each in branches)
        yield Reason.UP_TO_CALLERS if is_early else Reason.MAY_BE_THE_LAST
    if name := dotted(event.place.node):
        block, extent = analysis.block_at(event.place), analysis.extent_of(event.place)
        if host_data.is_on_the_host(analysis.project, name, block):
            yield Reason.ON_THE_HOST
        read = analysis.project, block, name.split(".")[-1], extent
        # Flattening reads the data, even if only the function that undoes it is kept.
        is_flattened = structure.is_taken_by(*read, FLATTENERS)
        if not is_flattened and structure.is_all_that_is_asked(*read, is_a_list):
            yield Reason.READS_NO_DATA
        if structure.is_only_lent(*read):
            yield Reason.UNTAKEN_BRANCH
    yield from about_eager_cost(analysis, event)


def _may_be_taken_over(analysis: Analysis, donated: Donated) -> bool:
    """JAX gives a buffer up only to a result of its shape, such as the argument's next value."""
    jitted, site = donated.jitted, analysis.site_at(donated.call.place)
    function = analysis.block_of(function_in(jitted)) if hands_on_the_result(jitted) else None
    if function is None or site is None or jitted.wrapper.updates_arguments:
        return True
    written = as_term(dotted(donated.argument.node) or "")
    if any(each.target == written for each in site.block.body.statements_around(site.extent)):
        return True
    passed = (p for each in analysis.calls_of(jitted) for p in each.passed)
    name = next((p.name for p in passed if p.argument.place == donated.argument), None)
    is_named = any(each.name == name for each in function.parameters)
    return not (name and is_named) or successors.is_returned(analysis.project, function, name)


def _is_read(analysis: Analysis, event: DonatedTwice) -> bool:
    """JAX drops each leaf whose data the function does not use."""
    project, block = analysis.project, analysis.block_of(function_in(event.call.wrapped))
    if block is None or event.first.argument.value is not event.second.argument.value:
        return False
    reads = uses.of_variable(project, block, name := event.second.name)
    return any(
        not structure.is_all_that_is_asked(project, each.block, name, each.statement.extent)
        for each in reads
        if not each.statement.setting.is_conditional
    )


def _is_taken_before_the_end(branch: Region, is_a_list: bool) -> bool:
    """On the first pass, for a new record as in `if loss < best: best = loss`, or now and then."""
    node = branch.place.node if branch.place and branch.arm == 0 else None
    if not isinstance(node, cst.If):
        return False
    match node.test:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(operator, right)]):
            if isinstance(operator, cst.LessThan | cst.GreaterThan):
                return _assigns_any(node, {dotted(left), dotted(right)} - {None})
            is_first = isinstance(right, cst.Integer) and right.value in ("0", "1")
            # The last of the passes that a remainder picks may be the loop's last.
            return (
                isinstance(operator, cst.Equal) and is_first and (is_a_list or bool(dotted(left)))
            )
    return False


def _assigns_any(node: cst.CSTNode, names: set[str | None]) -> bool:
    targets = (each.target for each in walk(node) if isinstance(each, cst.AssignTarget))
    return any(dotted(each) in names for target in targets for each in walk(target))
