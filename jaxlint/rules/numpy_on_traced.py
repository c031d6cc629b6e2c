"""JIT403: NumPy, SciPy or `math` has to read a tracer."""

from collections.abc import Iterator

from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.knowledge.host import JAX_EQUIVALENTS
from jaxlint.rules.evidence import fault_notes, finding, remedy, trace_site


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, place in needs.concretizations(analysis, "host"):
        twin = JAX_EQUIVALENTS.get(event.name)
        advice = "call it through `jax.pure_callback`" if event.name else "use a JAX array"
        yield finding(
            "JIT403",
            place,
            f"{event.consumer} needs a concrete value, but `{event.subject.quote}` is traced",
            label="raises while tracing",
            notes=fault_notes(event, place, event.value),
            help=f"use `{twin}`" if twin else advice,
            claim=Raises("concrete"),
            site=trace_site(event.region, event.place),
            remedy=remedy("use-jax-function", event.place, twin) if twin else None,
        )
