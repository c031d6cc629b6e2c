"""JIT301: each pass of a loop jits a new callable, and calls it."""

from collections.abc import Iterator

from jaxlint.analysis.queries import rebuilding
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding
from jaxlint.rules.evidence import call_site, finding, name_of, rebuild_notes, remedy, why_rebuilt


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, repeat, place in rebuilding.rebuilt_jits(analysis):
        if repeat.loop is None or rebuilding.is_per_call(analysis, repeat):
            continue
        if repeat.owner.function and not rebuilding.is_dropped(event, repeat):
            continue
        jitted = event.wrapped
        yield finding(
            "JIT301",
            place,
            f"{name_of(jitted)} is compiled again on every pass of the loop: "
            f"{why_rebuilt(jitted, repeat.value)}",
            label="starts with an empty cache",
            notes=rebuild_notes(event, repeat),
            help="jit once, before the loop, and pass what varies as arguments",
            claim=Recompiles("function", needs_its_loop=True),
            site=call_site(event),
            remedy=remedy("hoist", rebuilding.movable(jitted, place)),
        )
