"""JIT505: unflattening runs a constructor that converts its arguments a second time."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Reconverted
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Misbehaves
from jaxlint.findings import Finding, Site
from jaxlint.rules.evidence import finding
from jaxlint.rules.judging import Weigh


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(Reconverted):
        cls = event.cls
        is_dataclass = cls.unflatten is cls
        written = event.place if is_dataclass else event.construction
        place = written if analysis.owns(written) else cls.place
        if not (certainty := weigh(place, ())):
            continue
        yield finding(
            "JIT505",
            place,
            f"`{cls.name}.{event.attribute}` is converted again each time that JAX unflattens it",
            label="runs on values that it has already converted",
            notes=[(event.place, "converted here")],
            help="convert in a class method that makes the instance"
            if is_dataclass
            else "make the instance with `object.__new__(cls)`, and set its attributes",
            certainty=certainty,
            claim=Misbehaves("reconverts"),
            site=Site(fault=written.span, subject=event.attribute),
        )
