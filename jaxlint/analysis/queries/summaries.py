"""How each jitted function in a file treats its parameters, for an editor to show."""

from __future__ import annotations

from jaxlint.analysis.model.calls import Selection
from jaxlint.analysis.model.events import WrapperMade
from jaxlint.analysis.model.layouts import function_in, layout_of
from jaxlint.analysis.model.values import Wrapped
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place, Signature
from jaxlint.findings import JitSummary


def summarise(analysis: Analysis) -> list[JitSummary]:
    mentions: dict[Place | None, tuple[Wrapped, set[Place]]] = {}
    for made in analysis.events(WrapperMade):
        if made.wrapped.wrapper.cache:
            mentions.setdefault(made.place, (made.wrapped, set()))[1].add(made.place)
    for called in analysis.jit_calls():
        callee = called.place.at(getattr(called.place.node, "func", called.place.node))
        mentions.setdefault(called.wrapped.place, (called.wrapped, set()))[1].add(callee)
    summaries = (_summary(analysis, jitted, places) for jitted, places in mentions.values())
    return [summary for summary in summaries if summary and summary.mentions]


def _summary(analysis: Analysis, jitted: Wrapped, places: set[Place]) -> JitSummary | None:
    function, (signature, _, static, donated) = function_in(jitted), layout_of(jitted)
    if function is None or signature is None or static is None:
        return None
    places.add(function.definition.place)
    held = _selected(signature, static)
    return JitSummary(
        function.definition.name or "<lambda>",
        jitted.name,
        tuple(sorted(place.span for place in places if analysis.owns(place))),
        held,
        tuple(p.name for p in signature.named if p.name not in held),
        _selected(signature, donated or Selection()),
    )


def _selected(signature: Signature, selection: Selection) -> tuple[str, ...]:
    count = len(signature.positional)
    return tuple(
        parameter.name
        for position, parameter in enumerate(signature.named)
        if parameter.name in selection.names
        or (position < count and selection.covers(position, count))
    )
