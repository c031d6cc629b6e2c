"""Places that need the concrete value of a tracer."""

from __future__ import annotations

import re
from collections.abc import Iterator

from jaxlint.analysis.model.events import Concretized, Event
from jaxlint.analysis.model.values import Option
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted
from jaxlint.knowledge.wrappers import CONTROL_FLOW


def blamed_option(event: Concretized) -> Option | None:
    """The parameter at fault, where the cure is to make it static or to pass it differently."""
    option = event.value.option
    if option is None or option.misses_spec:
        return option
    holds_array = dotted(option.parameter.default) == "None" and event.need in ("host", "shape")
    return None if holds_array else option


def concretizations(analysis: Analysis, need: str) -> Iterator[tuple[Concretized, Place]]:
    """The faults of one kind that the traced code itself is to blame for, and where to say so."""
    for event in analysis.faults(Concretized):
        if event.need == need and blamed_option(event) is None:
            if place := analysis.anchor_under_trace(event):
                yield event, place


def is_deliberately_once(event: Event) -> bool:
    """Whether an effect under a trace is memoised, only probed, or there to observe tracing."""
    staged = event.region.staged
    if staged is None or staged.trace is None:
        return False
    flow = CONTROL_FLOW.get(staged.trace.name)
    if flow and flow.recompiles == "never":
        return True
    inside = list(event.region.outward(stop=staged))
    function = next((region.function for region in inside if region.function), None)
    is_timing_traces = function and re.search(
        r"trac(e|ing)[ _]?time|compil\w+[ _]time", function.definition.text, re.I
    )
    return bool(is_timing_traces) or any(region.kind == "once" for region in inside)
