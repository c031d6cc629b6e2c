"""JIT502: the clock or a host random number is read while tracing, and compiled in."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import (
    HostValueRead,
)
from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.findings import Finding
from jaxlint.rules.evidence import (
    fault_notes,
    finding,
    trace_site,
    traced_name,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(HostValueRead):
        place = analysis.anchor_under_trace(event)
        if place is None or needs.is_deliberately_once(event):
            continue
        is_clock = event.source == "clock"
        yield finding(
            "JIT502",
            place,
            f"`{event.place.quote}` runs only while {traced_name(event.region)} is traced, "
            f"so every call sees the same {'time' if is_clock else 'numbers'}",
            label="compiled in as a constant",
            notes=fault_notes(event, place),
            help="read the clock outside jit"
            if is_clock
            else "use `jax.random` with a key that is passed in",
            site=trace_site(event.region, event.place),
        )
