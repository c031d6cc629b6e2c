"""Draws whose numbers go nowhere, so that it does not matter which key they get."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, takewhile

from jaxlint.analysis.index import draws, structure
from jaxlint.analysis.index.facts import CallSite
from jaxlint.analysis.index.symbols import library_callees
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import constant_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_reuse import Way
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.syntax import zeros
from jaxlint.analysis.syntax.fragments import Place


def about_idle_draw(analysis: Analysis, way: Way) -> Reasons:
    project, calls = analysis.project, [each for each in way.regions if each.kind == "call"]
    places = (*(each.place for each in calls), way.event.place)
    sites = [analysis.site_at(each) if each else None for each in places]
    if any(site and structure.is_only_a_template(project, site) for site in sites):
        yield Reason.ONLY_A_TEMPLATE
    for call, outer, inner, place in zip(calls, sites, sites[1:], places[1:], strict=False):
        if inner and place and inner.block is analysis.block_of(call.function):
            taker = outer if outer and _gets_the_result(analysis, outer, call) else None
            is_dropped = taker is not None and draws.is_dropped_by(project, inner, taker)
            if is_dropped or _may_be_switched_off(analysis, call, inner, place):
                yield Reason.MAY_BE_GREEDY


def _gets_the_result(analysis: Analysis, site: CallSite, call: Region) -> bool:
    """A `scan` feeds it to the next pass, and a derivative gives something else in its place."""
    wrappers = takewhile(lambda each: each.kind != "call", islice(call.outward(), 1, None))
    is_differentiated = any(each.kind == "grad" for each in wrappers)
    return not (is_differentiated or library_callees(analysis.project, site))


def _may_be_switched_off(analysis: Analysis, call: Region, draw: CallSite, place: Place) -> bool:
    assert call.function
    project, function = analysis.project, call.function.definition.node
    for name, value in _arguments(call):
        if isinstance(value, bool):
            is_off = draws.is_selected_against(project, draw, name, value)
            if is_off or draws.is_overruled(project, draw, name, value):
                return True
        elif value == 0 and zeros.is_cancelled(function, place.node, name):
            return True
    return False


def _arguments(call: Region) -> Iterator[tuple[str, object]]:
    """The constant for each parameter, if any, before a jit on the way has traced it."""
    trace = call.parent.trace if call.parent else None
    assert call.call and call.function
    passed = {each.name: each.argument.value for each in trace.passed} if trace else {}
    signature = call.function.definition.signature
    for name in (each.name for each in signature.named):
        yield name, constant_of(passed.get(name) or call.call.value(signature.position(name), name))
