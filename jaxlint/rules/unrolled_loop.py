"""JIT305: a long Python loop is unrolled into the compiled program."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Unrolled
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_unrolling
from jaxlint.claims import Misbehaves
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import traced_name

_MANY_COPIES = 100


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(Unrolled):
        copies = event.passes * event.times
        place = analysis.anchor_under_trace(event, or_called_here=True)
        # Of nested loops, report the one that takes the count over the limit.
        is_over = event.times < _MANY_COPIES <= copies
        if place and is_over and (certainty := weigh(place, about_unrolling(analysis, event))):
            trace = event.region.jit_trace
            called_at = trace.call.place if trace and not trace.call.is_supposed else None
            usually = " by default" if event.is_by_default else ""
            yield finding(
                "JIT305",
                place,
                f"{traced_name(event.region)} is slow to compile: "
                f"it holds {copies:,} copies of this loop's body{usually}",
                label="unrolled while tracing",
                notes=[*fault_notes(analysis, event, place), (called_at, "called here")],
                help="use `jax.lax.fori_loop` or `jax.lax.scan`",
                certainty=certainty,
                claim=Misbehaves("unrolls"),
                site=trace_site(event.region, event.place),
                cause=event.place,
            )
