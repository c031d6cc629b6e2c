"""JIT106: something that is no array and no pytree of arrays is traced."""

from collections.abc import Iterator

from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import KindExpected, WrapperCalled, WrapperMade
from jaxlint.analysis.model.values import LibraryObject, Wrapped
from jaxlint.analysis.queries import cache_keys, expected
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_call, about_error, about_expectation
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.catalog import Certainty
from jaxlint.claims import Raises
from jaxlint.findings import Finding, Site
from jaxlint.rules.evidence import call_site, finding, jit_site, make_static
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import callee, name_of


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.jit_calls(or_lowered=True):
        traced = (p for p in event.passed if p.role == "traced" and not p.misses_spec)
        yield from filter(None, (_check_argument(analysis, weigh, event, p) for p in traced))
    for made in analysis.events(WrapperMade):
        cls = analysis.owns(made.place) and cache_keys.traced_plain_self(analysis, made.wrapped)
        if cls and (certainty := weigh(made.place, about_error(made))):
            site = jit_site(made.wrapped, subject="self")
            yield _traced_self(made.wrapped, made.place, cls.name, site, certainty)
    declared = expected.untraceable(analysis)
    yield from filter(None, (_check_parameter(analysis, weigh, *each) for each in declared))


def _check_parameter(
    analysis: Analysis, weigh: Weigh, event: KindExpected, what: str
) -> Finding | None:
    jitted, passed, is_an_object = event.jitted, event.passed, isinstance(event.example, Instance)
    if event.option:
        return None  # It works as long as it is left out, which is for JIT202 to say.
    place = expected.place_of(analysis, event)
    if place is None or not (certainty := weigh(place, about_expectation(analysis, event))):
        return None
    return finding(
        "JIT106",
        place,
        f"{name_of(jitted)} raises: `{passed.name}` is traced, but is {what}",
        label="not an array",
        notes=[
            (event.place, f"this shows it to be {what}"),
            (jitted.place, f"`{passed.name}` is not static here"),
        ],
        help=f"make `{passed.name}` static" + ", or its class a pytree" * is_an_object,
        certainty=certainty,
        claim=Raises("bad-argument"),
        site=jit_site(jitted, subject=passed.name),
        remedy=None if is_an_object else make_static(jitted, passed.name),
    )


def _check_argument(
    analysis: Analysis, weigh: Weigh, event: WrapperCalled, passed: Passed
) -> Finding | None:
    jitted, place = event.wrapped, cache_keys.origin_of(analysis, event, passed)
    found = cache_keys.untraceable_leaf(analysis, passed.argument.value)
    if found is None or place is None:
        return None
    part, what = found
    if event.stage != "run" and isinstance(part.value, Instance | LibraryObject):
        return None  # Any object with a shape and a dtype may stand for an array there.
    if not (certainty := weigh(place, about_call(analysis, event))):
        return None
    is_whole = part.value is passed.argument.value
    if isinstance(part.value, Instance) and is_whole and passed.name == "self":
        is_elsewhere = not analysis.owns(jitted.place)
        if part.value.is_stand_in or (
            is_elsewhere and cache_keys.traced_plain_self(analysis, jitted)
        ):
            return None
        place = jitted.place if analysis.owns(jitted.place) else place
        return _traced_self(jitted, place, part.value.cls.name, call_site(event, passed), certainty)
    if is_whole:
        problem, advice = f"`{passed.name}` is traced, but is", f"make `{passed.name}` static"
    elif part.attribute:
        problem = f"`{passed.name}.{part.attribute}` is traced, but is"
        advice = "declare the field static"
    else:
        problem, advice = f"`{passed.name}` is traced, but holds", "leave that item out"
    is_an_iterator = cache_keys.is_an_iterator(part.value)
    return finding(
        "JIT106",
        place,
        f"{callee(event)} raises: {problem} {what}",
        label="not an array",
        notes=[(jitted.place, f"`{passed.name}` is not static here")],
        help="take its items out first, and pass those" if is_an_iterator else advice,
        certainty=certainty,
        claim=Raises("bad-argument"),
        site=call_site(event, passed),
        remedy=make_static(jitted, passed.name) if is_whole and not is_an_iterator else None,
    )


def _traced_self(
    jitted: Wrapped, place: Place, class_name: str, site: Site, certainty: Certainty
) -> Finding:
    return finding(
        "JIT106",
        place,
        f"{name_of(jitted)} raises: `self` is traced, but `{class_name}` is not a pytree",
        help="register the class as a pytree, or make `self` static if it never changes",
        certainty=certainty,
        claim=Raises("bad-argument"),
        site=site,
        remedy=make_static(jitted, "self"),
    )
