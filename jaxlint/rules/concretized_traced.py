"""JIT402: a tracer is used where Python or JAX needs a plain number."""

from collections.abc import Iterator

import libcst as cst

from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, trace_site

_ADVICE = {
    "`range`": "use `jax.lax.fori_loop`, or make the count static",
    "a slice bound": "use `jax.lax.dynamic_slice` or a mask, or make the bound static",
    "indexing a Python list": "index `jnp.asarray(...)` of it, or use `jax.lax.switch`",
    "indexing a Python tuple": "index `jnp.asarray(...)` of it, or use `jax.lax.switch`",
    "a format": "use `jax.debug.print`",
}
_USUAL_ADVICE = "keep it an array, or compute it in plain Python from shapes and static arguments"


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, place in needs.concretizations(analysis, "number"):
        is_compound = isinstance(event.subject.node, cst.Tuple | cst.List)
        yield finding(
            "JIT402",
            place,
            f"{event.consumer} needs a concrete value, but `{event.subject.quote}` "
            f"{'holds a traced one' if is_compound else 'is traced'}",
            label="raises while tracing",
            notes=fault_notes(event, place, event.value),
            help=_ADVICE.get(event.consumer, _USUAL_ADVICE),
            claim=Raises("concrete"),
            site=trace_site(event.region, event.place),
        )
