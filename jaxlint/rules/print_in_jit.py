"""JIT501: output that was meant for every call appears only while tracing."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Printed
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.effects import about_output
from jaxlint.claims import RunsOnce
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, remedy, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import traced_name


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(Printed):
        place = analysis.anchor_under_trace(event)
        if not (place and (certainty := weigh(place, about_output(analysis, event)))):
            continue
        shows = ", and shows a tracer instead of a value" if event.traced else ""
        message = f"`{event.name}` runs only while {traced_name(event.region)} is traced{shows}"
        label, advice = "silent on later calls", "use `jax.debug.print`"
        if event.is_staged:
            message = f"`{event.name}` shows a tracer instead of a value: it gets a finished text"
            label, advice = (
                "formatted while tracing",
                "write `{}` in it, and pass the value after it",
            )
        yield finding(
            "JIT501",
            place,
            message,
            label=label,
            notes=fault_notes(analysis, event, place, event.traced),
            help=advice,
            certainty=certainty,
            claim=RunsOnce("output"),
            site=trace_site(event.region, event.place),
            cause=event.place,
            remedy=remedy("debug-print", event.place if event.name == "print" else None),
        )
