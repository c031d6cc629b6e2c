"""JIT505: unflattening runs a constructor that converts its arguments a second time."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import (
    Reconverted,
)
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.findings import Finding, Site
from jaxlint.rules.evidence import (
    finding,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.events(Reconverted):
        place = event.construction if analysis.owns(event.construction) else event.cls.place
        if place:
            yield finding(
                "JIT505",
                place,
                f"`{event.cls.name}.{event.attribute}` is converted again each time that JAX unflattens it",
                label="runs `__init__` on values that it has already converted",
                notes=[(event.place, "converted here")],
                help="make the instance with `object.__new__(cls)`, and set its attributes directly",
                site=Site(fault=event.construction.span, subject=event.attribute),
            )
