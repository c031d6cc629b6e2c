"""JIT402: a tracer is used where Python or JAX needs a plain number."""

from collections.abc import Iterator

import libcst as cst

from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_traced_code
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import consumer_of

_ADVICE = {
    "builtins.range": "use `jax.lax.fori_loop`, or make the count static",
    "slice": "use `jax.lax.dynamic_slice` or a mask, or make the bound static",
    "sequence-index": "index `jnp.asarray(...)` of it, or use `jax.lax.switch`",
    "format": "use `jax.debug.print`",
}
_USUAL_ADVICE = "keep it an array, or compute it in plain Python from shapes and static arguments"


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event, tracer, place in needs.concretizations(analysis, "number"):
        if not (certainty := weigh(place, about_traced_code(analysis, event))):
            continue
        is_compound = isinstance(event.subject.node, cst.Tuple | cst.List)
        yield finding(
            "JIT402",
            place,
            f"{consumer_of(event.consumer)} needs a concrete value, but `{event.subject.quote}` "
            f"{'holds a traced one' if is_compound else 'is traced'}",
            label="raises while tracing",
            notes=fault_notes(analysis, event, place, tracer),
            help=_ADVICE.get(event.consumer.name or event.consumer.kind, _USUAL_ADVICE),
            certainty=certainty,
            claim=Raises("concrete"),
            site=trace_site(event.region, event.place),
            cause=event.place,
        )
