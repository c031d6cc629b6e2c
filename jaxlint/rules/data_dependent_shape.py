"""JIT404: the shape of a result depends on traced values."""

from collections.abc import Iterator

from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.knowledge.arrays import SIZED_FUNCTIONS, SIZING_ARGUMENTS
from jaxlint.rules.evidence import fault_notes, finding, trace_site


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, place in needs.concretizations(analysis, "shape"):
        sizing = SIZING_ARGUMENTS.get(event.name)
        keyword = sizing[2] if sizing else SIZED_FUNCTIONS.get(event.name)
        yield finding(
            "JIT404",
            place,
            f"{event.consumer} gives a shape that depends on the values in "
            f"`{event.subject.quote}`, which is traced",
            label="raises while tracing",
            notes=fault_notes(event, place, event.value),
            help=f"pass a static `{keyword}=`"
            if keyword
            else "use `jnp.where(mask, x, fill)`, which keeps the shape",
            claim=Raises("concrete"),
            site=trace_site(event.region, event.place),
        )
