"""JIT109: jit is given a descriptor, or a callable that cannot be hashed."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import WrapperMade
from jaxlint.analysis.model.values import Descriptor, Instance
from jaxlint.analysis.queries import keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import finding, jit_site, name_of, remedy, short


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(WrapperMade):
        jitted, function = event.wrapped, event.wrapped.function
        if jitted.wrapper.cache != "identity" or not analysis.owns(event.place):
            continue
        if isinstance(function, Descriptor) and function.kind != "cache":
            yield finding(
                "JIT109",
                event.place,
                f"`{short(jitted.name)}` cannot wrap {name_of(jitted)} above `@{function.kind}`",
                notes=[(function.place, "this must be the outer decorator")],
                help=f"put `@{function.kind}` first",
                claim=Raises("unwrappable"),
                site=jit_site(jitted, event.place),
                remedy=remedy("swap-decorators", event.place),
            )
        elif isinstance(function, Instance) and (what := keys.unhashable(function)):
            yield finding(
                "JIT109",
                event.place,
                f"`{short(jitted.name)}` needs to hash its function, and {what} cannot be hashed",
                notes=[(function.cls.place, "it compares by value and has no `__hash__`")],
                help="make the class frozen, or jit a function that calls the instance",
                claim=Raises("unwrappable"),
                site=jit_site(jitted, event.place),
            )
