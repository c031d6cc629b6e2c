"""JIT501: output that was meant for every call appears only while tracing."""

import re
from collections.abc import Iterator

from jaxlint.analysis.model.events import Printed
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import RunsOnce
from jaxlint.findings import Finding
from jaxlint.knowledge.conventions import OBSERVES_TRACING
from jaxlint.rules.evidence import fault_notes, finding, remedy, trace_site, traced_name


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(Printed):
        place = analysis.anchor_under_trace(event)
        if place is None or not _is_meant_for_each_call(event):
            continue
        shows = ", and shows a tracer instead of a value" if event.traced else ""
        yield finding(
            "JIT501",
            place,
            f"`{event.name}` runs only while {traced_name(event.region)} is traced{shows}",
            label="silent on later calls",
            notes=fault_notes(event, place, event.traced),
            help="use `jax.debug.print`",
            claim=RunsOnce("output"),
            site=trace_site(event.region, event.place),
            remedy=remedy("debug-print", event.place if event.name == "print" else None),
        )


def _is_meant_for_each_call(event: Printed) -> bool:
    """Warnings, shapes and a helper's remarks are as useful once as they are every time."""
    code = event.place.code
    if OBSERVES_TRACING.search(code) or re.search("warn|deprecat", code, re.IGNORECASE):
        return False
    is_in_traced_body = event.region.parent is event.region.staged
    is_about_structure = re.search(r"shape|dtype|type\(|len\(|ndim", code)
    is_plain_print = event.name == "print" and is_in_traced_body and not is_about_structure
    return event.traced is not None or is_plain_print
