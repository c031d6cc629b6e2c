"""JIT504: a captured name or attribute changes after it is compiled in."""

from collections.abc import Iterator

from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.staleness import stale_values
from jaxlint.analysis.silence.stale_values import about_stale_value
from jaxlint.claims import Misbehaves
from jaxlint.findings import Finding
from jaxlint.rules.evidence import finding, stale_notes, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import traced_name


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for stale in stale_values(analysis):
        capture = stale.capture
        reasons = about_stale_value(analysis, stale)
        if not stale.is_static and (certainty := weigh(stale.place, reasons)):
            yield finding(
                "JIT504",
                stale.place,
                f"{traced_name(capture.region)} keeps the first value of `{capture.place.quote}`, "
                "which changes between calls",
                label="read once, while tracing",
                notes=stale_notes(stale),
                help="pass it as an argument",
                certainty=certainty,
                claim=Misbehaves("goes-stale"),
                site=trace_site(capture.region, capture.place, capture.place.code),
                cause=stale.trace.place,
            )
