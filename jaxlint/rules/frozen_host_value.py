"""JIT502: the clock or a host random number is read while tracing, and compiled in."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import HostValueRead
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.effects import about_host_value
from jaxlint.claims import RunsOnce
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import traced_name


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(HostValueRead):
        place = analysis.anchor_under_trace(event)
        if not (place and (certainty := weigh(place, about_host_value(analysis, event)))):
            continue
        is_clock = event.source == "clock"
        yield finding(
            "JIT502",
            place,
            f"`{event.place.quote}` runs only while {traced_name(event.region)} is traced, "
            f"so every call sees the same {'time' if is_clock else 'numbers'}",
            label="compiled in as a constant",
            notes=fault_notes(analysis, event, place),
            help="read the clock outside jit"
            if is_clock
            else "pass in a key, and use `jax.random`",
            certainty=certainty,
            claim=RunsOnce("host-value"),
            site=trace_site(event.region, event.place),
            cause=event.place,
        )
