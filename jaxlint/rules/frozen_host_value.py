"""JIT502: the clock or a host random number is read while tracing, and compiled in."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import HostValueRead
from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import RunsOnce
from jaxlint.findings import Finding
from jaxlint.knowledge.conventions import OBSERVES_TRACING
from jaxlint.rules.evidence import fault_notes, finding, trace_site, traced_name


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(HostValueRead):
        place, is_clock = analysis.anchor_under_trace(event), event.source == "clock"
        if place is None or needs.is_deliberately_once(event) or needs.is_a_fallback(event):
            continue
        function = next(r.function for r in event.region.outward() if r.function)
        if is_clock and OBSERVES_TRACING.search(function.definition.code):
            continue
        yield finding(
            "JIT502",
            place,
            f"`{event.place.quote}` runs only while {traced_name(event.region)} is traced, "
            f"so every call sees the same {'time' if is_clock else 'numbers'}",
            label="compiled in as a constant",
            notes=fault_notes(event, place),
            help="read the clock outside jit"
            if is_clock
            else "pass in a key, and use `jax.random`",
            claim=RunsOnce("host-value"),
            site=trace_site(event.region, event.place),
        )
