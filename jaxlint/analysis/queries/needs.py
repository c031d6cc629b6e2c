"""Places that need the concrete value of a tracer."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.analysis.model.events import Concretized, Event, Mutated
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
        is_its_own = event.need == need and blamed_option(event) is None
        if is_its_own and (place := analysis.anchor_under_trace(event)):
            yield event, place


def is_deliberately_once(event: Event) -> bool:
    """Whether an effect under a trace is memoised, or the trace only asks for shapes."""
    staged = event.region.staged
    flow = CONTROL_FLOW.get(staged.trace.name) if staged and staged.trace else None
    is_probe = flow is not None and flow.recompiles == "never"
    return is_probe or any(region.kind == "once" for region in event.region.outward(staged))


def is_a_fallback(event: Event) -> bool:
    """Whether it happens in a branch of a helper, which traced callers may never take."""
    inside = list(event.region.outward(event.region.staged))
    calls = [index for index, region in enumerate(inside) if region.kind == "call"]
    return len(calls) > 1 and any(region.kind == "branch" for region in inside[: calls[-2]])


def is_undone(analysis: Analysis, event: Mutated) -> bool:
    """Whether the same trace puts an untraced value back afterwards."""
    events = analysis.events(Mutated)
    return any(
        later.region.staged is event.region.staged
        and not (later.traced or later.accumulates)
        and dotted(later.target.node) == dotted(event.target.node)
        and later.place != event.place
        for later in events[events.index(event) + 1 :]
    )
