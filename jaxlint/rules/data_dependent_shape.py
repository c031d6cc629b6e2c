"""JIT404: the shape of a result depends on traced values."""

from collections.abc import Iterator

from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_traced_code
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.knowledge.arrays import SIZED_FUNCTIONS, SIZING_ARGUMENTS
from jaxlint.rules.evidence import fault_notes, finding, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import consumer_of


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event, tracer, place in needs.concretizations(analysis, "shape"):
        if not (certainty := weigh(place, about_traced_code(analysis, event))):
            continue
        sizing = SIZING_ARGUMENTS.get(event.consumer.name)
        keyword = sizing[2] if sizing else SIZED_FUNCTIONS.get(event.consumer.name)
        yield finding(
            "JIT404",
            place,
            f"{consumer_of(event.consumer)} gives a shape that depends on the values in "
            f"`{event.subject.quote}`, which is traced",
            label="raises while tracing",
            notes=fault_notes(analysis, event, place, tracer),
            help=f"pass a static `{keyword}=`"
            if keyword
            else "use `jnp.where(mask, x, fill)`, which keeps the shape",
            certainty=certainty,
            claim=Raises("concrete"),
            site=trace_site(event.region, event.place),
            cause=event.place,
        )
