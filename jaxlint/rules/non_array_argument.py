"""JIT106: something that is no array and no pytree of arrays is traced."""

from collections.abc import Iterator

from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.events import (
    WrapperCalled,
    WrapperMade,
)
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.model.values import (
    Instance,
    Wrapped,
)
from jaxlint.analysis.queries import keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.findings import Finding, Site
from jaxlint.rules.evidence import (
    call_site,
    finding,
    jit_site,
    make_static,
    name_of,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.jit_calls():
        for passed in event.passed if not event.is_guarded else ():
            if passed.role == "traced" and not passed.misses_spec:
                yield from _check_argument(analysis, event, passed)
    for made in analysis.faults(WrapperMade):
        if analysis.owns(made.place) and (cls := keys.traced_plain_self(analysis, made.wrapped)):
            yield _traced_self(
                made.wrapped, made.place, cls.name, jit_site(made.wrapped, subject="self")
            )


def _check_argument(analysis: Analysis, event: WrapperCalled, passed: Passed) -> Iterator[Finding]:
    jitted, place = event.wrapped, keys.origin_of(analysis, event, passed)
    for part in keys.parts(analysis, passed):
        what = keys.untraceable(analysis, part.value) if part.role == "leaf" else None
        if what is None or place is None:
            continue
        is_whole = part.value is passed.argument.value
        if isinstance(part.value, Instance) and is_whole and passed.name == "self":
            if not part.value.is_specimen:
                place = jitted.place if jitted.place and analysis.owns(jitted.place) else place
                yield _traced_self(jitted, place, part.value.cls.name, call_site(event, passed))
            return
        subject = f"`{passed.name}.{part.attribute}`" if part.attribute else f"`{passed.name}`"
        signature = layout_of(jitted).signature
        position = signature.position(passed.name) if signature else None
        yield finding(
            "JIT106",
            place,
            f"{name_of(jitted)} raises: {subject} is traced, "
            f"but {'is' if is_whole or part.attribute else 'holds'} {what}",
            label="not an array",
            notes=[(jitted.place, f"`{passed.name}` is not static here")],
            help="declare the field static" if part.attribute else f"make `{passed.name}` static",
            site=call_site(event, passed),
            remedy=make_static(jitted, passed.name, position)
            if is_whole and passed.parameter
            else None,
        )
        return


def _traced_self(jitted: Wrapped, place: Place, class_name: str, site: Site) -> Finding:
    return finding(
        "JIT106",
        place,
        f"{name_of(jitted)} raises: `self` is traced, but `{class_name}` is not a pytree",
        help="register the class as a pytree, or make `self` static if it never changes",
        site=site,
        remedy=make_static(jitted, "self", 0),
    )
