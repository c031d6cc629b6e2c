"""JIT108: a jitted function returns something that is no array and no pytree of arrays."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Returned
from jaxlint.analysis.queries import keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, name_of, trace_site


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(Returned):
        place = analysis.anchor_under_trace(event)
        if place is None or event.wrapped.wrapper.traces != "all":
            continue
        if found := keys.untraceable_leaf(analysis, event.value):
            yield finding(
                "JIT108",
                place,
                f"{name_of(event.wrapped)} raises: it returns {found[1]}, which is not an array",
                label="cannot leave a jitted function",
                notes=fault_notes(event, place),
                help="return arrays, in tuples, dicts, named tuples or registered pytree classes",
                claim=Raises("bad-result"),
                site=trace_site(event.region, event.place),
            )
