"""JIT302: a function jits a new callable, calls it once and drops it; or a property returns one."""

from collections.abc import Iterator

from jaxlint.analysis.queries import rebuilding
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.findings import Finding
from jaxlint.rules.evidence import (
    call_site,
    finding,
    how_often,
    jit_site,
    kind_of,
    name_of,
    remedy,
    repeat_notes,
    short,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, repeat, place in rebuilding.rebuilt_jits(analysis):
        if rebuilding.is_per_call(analysis, repeat) and rebuilding.is_dropped(event, repeat):
            jitted = event.wrapped
            yield finding(
                "JIT302",
                place,
                f"{name_of(jitted)} is compiled again {how_often(repeat)}: "
                f"`{short(jitted.name)}` {'makes' if repeat.value is jitted else 'gets'} "
                f"a new {kind_of(repeat.value)} each time",
                label="used once, then dropped",
                notes=[
                    (jitted.place, "jitted here"),
                    *repeat_notes(repeat),
                    (event.place, "compiled here"),
                ],
                help="jit once, at module level or in `__init__`, and pass what varies as arguments",
                site=call_site(event),
                remedy=remedy("hoist", rebuilding.movable(jitted, place)),
            )
    for jitted, fresh in rebuilding.fresh_properties(analysis):
        call = next((e for e in analysis.jit_calls() if e.wrapped is jitted), None)
        assert jitted.place is not None
        yield finding(
            "JIT302",
            jitted.place,
            f"{name_of(jitted)} is compiled again each time the property is read: "
            f"`{short(jitted.name)}` gets a new {kind_of(fresh)}",
            label="starts with an empty cache",
            notes=[(call.place if call else None, "compiled here")],
            help="use `functools.cached_property`, or jit once in `__init__`",
            site=call_site(call) if call else jit_site(jitted),
            remedy=remedy("hoist", rebuilding.movable(jitted, jitted.place)),
        )
