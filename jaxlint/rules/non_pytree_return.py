"""JIT108: a jitted function returns something that is no array and no pytree of arrays."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Returned
from jaxlint.analysis.queries import cache_keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_traced_code
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import name_of


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(Returned):
        place = analysis.anchor_under_trace(event)
        if place is None or event.wrapped.wrapper.arrays_only:
            continue
        found = cache_keys.untraceable_leaf(analysis, event.value)
        if found and (certainty := weigh(place, about_traced_code(analysis, event))):
            yield finding(
                "JIT108",
                place,
                f"{name_of(event.wrapped)} raises: it returns {found[1]}, which is not an array",
                label="cannot leave a jitted function",
                notes=fault_notes(analysis, event, place),
                help="return arrays, in tuples, dicts, named tuples or registered pytree classes",
                certainty=certainty,
                claim=Raises("bad-result"),
                site=trace_site(event.region, event.place),
            )
