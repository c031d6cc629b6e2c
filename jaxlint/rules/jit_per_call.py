"""JIT302: a function jits a new callable, calls it once and drops it; or a property returns one."""

from collections.abc import Iterator

from jaxlint.analysis.queries import rebuilding
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding
from jaxlint.rules.evidence import (
    call_site,
    finding,
    how_often,
    jit_site,
    name_of,
    rebuild_notes,
    remedy,
    why_rebuilt,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, repeat, place in rebuilding.rebuilt_jits(analysis):
        if rebuilding.is_per_call(analysis, repeat) and rebuilding.is_dropped(event, repeat):
            jitted = event.wrapped
            yield finding(
                "JIT302",
                place,
                f"{name_of(jitted)} is compiled again {how_often(repeat)}: "
                f"{why_rebuilt(jitted, repeat.value)}",
                label="used once, then dropped",
                notes=rebuild_notes(event, repeat),
                help="jit once, outside the function, and pass what varies as arguments",
                claim=Recompiles("function"),
                site=call_site(event),
                remedy=remedy("hoist", rebuilding.movable(jitted, place)),
            )
    for jitted, fresh in rebuilding.fresh_properties(analysis):
        call = next((e for e in analysis.jit_calls() if e.wrapped is jitted), None)
        yield finding(
            "JIT302",
            jitted.place,
            f"{name_of(jitted)} is compiled again each time the property is read: "
            f"{why_rebuilt(jitted, fresh)}",
            label="starts with an empty cache",
            notes=[(call.place if call else None, "compiled here")],
            help="use `functools.cached_property`, or jit once in `__init__`",
            claim=Recompiles("function"),
            site=call_site(call) if call else jit_site(jitted),
            remedy=remedy("hoist", rebuilding.movable(jitted, jitted.place)),
        )
