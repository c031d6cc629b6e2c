"""JIT109: jit is given a descriptor, or a callable that cannot be hashed."""

from collections.abc import Iterator

from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import WrapperMade
from jaxlint.analysis.model.values import Descriptor
from jaxlint.analysis.queries import cache_keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_error
from jaxlint.claims import Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import finding, jit_site, remedy
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import name_of, short

_NOT_CALLABLE = ("staticmethod", "classmethod", "property", "cached_property")


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(WrapperMade):
        jitted, function = event.wrapped, event.wrapped.function
        if jitted.wrapper.cache != "identity" or not analysis.owns(event.place):
            continue
        is_descriptor = isinstance(function, Descriptor) and function.kind in _NOT_CALLABLE
        what = cache_keys.unhashable(function) if isinstance(function, Instance) else None
        certainty = (is_descriptor or what) and weigh(event.place, about_error(event))
        if certainty and isinstance(function, Descriptor):
            yield finding(
                "JIT109",
                event.place,
                f"`{short(jitted.name)}` cannot wrap {name_of(jitted)} above `@{function.kind}`",
                notes=[(function.place, "this must be the outer decorator")],
                help=f"put `@{function.kind}` first",
                certainty=certainty,
                claim=Raises("unwrappable"),
                site=jit_site(jitted, event.place),
                remedy=remedy("swap-decorators", event.place),
            )
        elif certainty and isinstance(function, Instance):
            yield finding(
                "JIT109",
                event.place,
                f"`{short(jitted.name)}` needs to hash its function, and {what} cannot be hashed",
                notes=[(function.cls.place, "it compares by value and has no `__hash__`")],
                help="make the class frozen, or jit a function that calls the instance",
                certainty=certainty,
                claim=Raises("unwrappable"),
                site=jit_site(jitted, event.place),
            )
