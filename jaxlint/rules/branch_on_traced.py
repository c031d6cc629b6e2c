"""JIT401: Python control flow needs the value of a tracer."""

from collections.abc import Iterator

from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, trace_site

_ADVICE = {
    "`while`": "use `jax.lax.while_loop`",
    "`assert`": "check it outside jit, or use `jax.experimental.checkify`",
    "`and`": "use `&`, or `jnp.where`",
    "`or`": "use `|`, or `jnp.where`",
    "`not`": "use `~` or `jnp.logical_not`",
    "a chained comparison": "write the two comparisons apart, joined by `&`",
    "Python's `min`": "use `jnp.minimum` or `jnp.min`",
    "Python's `max`": "use `jnp.maximum` or `jnp.max`",
    "Python's `any`": "use `jnp.any`",
    "Python's `all`": "use `jnp.all`",
}


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, place in needs.concretizations(analysis, "truth"):
        yield finding(
            "JIT401",
            place,
            f"{event.consumer} needs a concrete value, but `{event.subject.quote}` is traced",
            label="raises TracerBoolConversionError",
            notes=fault_notes(event, place, event.value),
            help=_ADVICE.get(
                event.consumer,
                "use `jnp.where` or `jax.lax.cond`; if it is an option, make it static",
            ),
            claim=Raises("truth"),
            site=trace_site(event.region, event.place),
        )
