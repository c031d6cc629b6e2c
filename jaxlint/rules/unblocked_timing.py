"""JIT602: a clock is read around jitted work that nothing has waited for."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Timed, WrapperCalled
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.timing import about_timing
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.claims import Misbehaves
from jaxlint.findings import Finding
from jaxlint.rules.evidence import call_site, finding
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import callee


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(Timed):
        start, end = event.start, event.end
        dispatch = end.pending if end.dispatches > start.dispatches else None
        if dispatch is None or not (place := _reported_at(analysis, event, dispatch)):
            continue
        if not (certainty := weigh(place, about_timing(analysis, event, dispatch))):
            continue
        is_on_one_line = event.place.span.start.row == place.span.start.row
        yield finding(
            "JIT602",
            place,
            f"the clock is read while {callee(dispatch)} may still be running, "
            "so the time leaves that work out",
            label="nothing has waited for the result",
            notes=[
                (start.place, "the timing starts here"),
                (dispatch.place, "this returns at once"),
                (dispatch.barrier, "this waits only for calls to the host"),
                (end.place, "the clock is read here"),
                (None if is_on_one_line else event.place, "the time is worked out here"),
            ],
            help="call `jax.block_until_ready` on the result first",
            certainty=certainty,
            claim=Misbehaves("stops-clock-early"),
            site=call_site(dispatch)._replace(fault=end.place.span),
        )


def _reported_at(analysis: Analysis, event: Timed, dispatch: WrapperCalled) -> Place | None:
    """A timer in another file counts if one function here has it time this file's work."""
    if analysis.owns(event.end.place):
        return event.end.place
    is_ours = analysis.owns(dispatch.place) or analysis.owns(dispatch.wrapped.place)
    start, end = (analysis.anchor(each.place, each.region) for each in (event.start, event.end))
    is_one_function = start and end and analysis.block_at(start) is analysis.block_at(end)
    return (
        end if is_ours and is_one_function and not analysis.is_for_a_client(event.region) else None
    )
