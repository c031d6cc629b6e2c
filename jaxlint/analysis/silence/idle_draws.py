"""Draws whose numbers go nowhere, so that it does not matter which key they get."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.analysis.index import draws, structure
from jaxlint.analysis.index.facts import CallSite
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import constant_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_reuse import Way
from jaxlint.analysis.silence.reasons import Reason, Reasons


def about_idle_draw(analysis: Analysis, way: Way) -> Reasons:
    project, calls = analysis.project, [each for each in way.regions if each.kind == "call"]
    places = (*(each.place for each in calls), way.event.place)
    sites = [analysis.site_at(each) if each else None for each in places]
    if any(site and structure.is_only_a_template(project, site) for site in sites):
        yield Reason.ONLY_A_TEMPLATE
    for call, outer, inner in zip(calls, sites, sites[1:], strict=False):
        if inner and inner.block is analysis.block_of(call.function):
            is_dropped = outer is not None and draws.is_dropped_by(project, inner, outer)
            if is_dropped or _may_be_switched_off(analysis, call, inner):
                yield Reason.MAY_BE_GREEDY


def _may_be_switched_off(analysis: Analysis, call: Region, draw: CallSite) -> bool:
    return any(
        draws.may_be_picked_against(analysis.project, draw, name, value)
        if isinstance(value, bool)
        else draws.is_scaled_by(analysis.project, draw, name)
        for name, value in _flags_and_zeros(call)
    )


def _flags_and_zeros(call: Region) -> Iterator[tuple[str, float]]:
    """The parameters that get one, before any jit on the way has traced it."""
    trace = call.parent.trace if call.parent else None
    assert call.call and call.function
    passed = {each.name: each.argument.value for each in trace.passed} if trace else {}
    signature = call.function.definition.signature
    for parameter in signature.named:
        name = parameter.name
        value = constant_of(passed.get(name) or call.call.value(signature.position(name), name))
        if value is True or value == 0:
            yield name, value
