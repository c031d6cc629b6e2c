"""JIT406: a buffer is used after it was donated."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import DonatedUsed
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import callers, finding, jit_site, name_of


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(DonatedUsed):
        donated = event.donated
        if analysis.owns(event.place) and not analysis.is_always_traced(event.region):
            again = " on an earlier pass" if donated.argument == event.place else ""
            yield finding(
                "JIT406",
                event.place,
                f"`{event.place.quote}` was donated to {name_of(donated.jitted)}{again}, "
                "and its buffer is gone",
                label="raises when it is read",
                notes=[
                    (donated.argument, "donated here"),
                    (donated.jitted.place, "donation is set up here"),
                ],
                help="rebind the name to the result, or do not donate it",
                claim=Raises("deleted"),
                site=jit_site(donated.jitted, event.place, event.place.code)._replace(
                    call=donated.call.place.span, callers=callers(event.region)
                ),
            )
