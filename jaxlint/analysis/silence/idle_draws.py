"""Draws whose numbers go nowhere, so that it does not matter which key they get."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from jaxlint.analysis.index import dataflow, draws, structure
from jaxlint.analysis.index.facts import CallSite
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import constant_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_reuse import Way
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.syntax.names import dotted, mentioned, walk


def about_idle_draw(analysis: Analysis, way: Way) -> Reasons:
    project, calls = analysis.project, [each for each in way.regions if each.kind == "call"]
    places = (*(each.place for each in calls), way.event.place)
    sites = [analysis.site_at(each) if each else None for each in places]
    if any(site and structure.is_only_a_template(project, site) for site in sites):
        yield Reason.ONLY_A_TEMPLATE
    for call, outer, inner in zip(calls, sites, sites[1:], strict=False):
        if inner and inner.block is analysis.block_of(call.function):
            taker = None if _is_a_loop_body(call) else outer
            is_dropped = taker is not None and draws.is_dropped_by(project, inner, taker)
            if is_dropped or _may_be_switched_off(analysis, call, inner):
                yield Reason.MAY_BE_GREEDY


def _is_a_loop_body(call: Region) -> bool:
    """Its result goes on to the next pass, whatever is read of the last."""
    return any(each.loop and each.loop.place == call.place for each in call.outward())


def _may_be_switched_off(analysis: Analysis, call: Region, draw: CallSite) -> bool:
    project = analysis.project
    for name, value in _arguments(call):
        if isinstance(value, bool):
            is_off = draws.is_selected_against(project, draw, name, value)
            if is_off or draws.is_overruled(project, draw, name, value):
                return True
        elif value == 0 and _is_cancelled_by(analysis, call, draw, name):
            return True
    return False


def _is_cancelled_by(analysis: Analysis, call: Region, draw: CallSite, zero: str) -> bool:
    """Whether the draw is multiplied by a variable, or is asked to be below it."""
    assert call.function
    definition, results = call.function.definition, dataflow.computed_from(analysis.project, draw)
    return any(
        analysis.extent_of(definition.place.at(node)).covers(draw.extent)
        or not results.variables.isdisjoint(mentioned(node))
        for node in walk(definition.node)
        if zero in map(dotted, _deciding(node))
    )


def _deciding(node: cst.CSTNode) -> list[cst.BaseExpression]:
    """The operands that, at zero, fix the result for any draw between 0 and 1."""
    match node:
        case cst.BinaryOperation(left, cst.Multiply(), right):
            return [left, right]
        case cst.AugAssign(_, cst.MultiplyAssign(), factor):
            return [factor]
        case cst.Comparison(left, [cst.ComparisonTarget(operator, right)]):
            is_limit_first = isinstance(operator, cst.GreaterThan | cst.LessThanEqual)
            is_limit_last = isinstance(operator, cst.LessThan | cst.GreaterThanEqual)
            return [left] if is_limit_first else [right] if is_limit_last else []
    return []


def _arguments(call: Region) -> Iterator[tuple[str, object]]:
    """The constant for each parameter, if any, before a jit on the way has traced it."""
    trace = call.parent.trace if call.parent else None
    assert call.call and call.function
    passed = {each.name: each.argument.value for each in trace.passed} if trace else {}
    signature = call.function.definition.signature
    for name in (each.name for each in signature.named):
        yield name, constant_of(passed.get(name) or call.call.value(signature.position(name), name))
