"""JIT303: control flow gets a new callable again and again, outside any trace."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import (
    FlowCalled,
)
from jaxlint.analysis.model.values import (
    Object,
)
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import (
    is_eager,
    new_identity,
    repetition,
)
from jaxlint.findings import Finding, Site
from jaxlint.rules.evidence import (
    callers,
    finding,
    how_often,
    kind_of,
    remedy,
    repeat_notes,
    short,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.events(FlowCalled):
        place = analysis.anchor(event.place, event.region)
        if place is None or event.flow.recompiles == "never" or not is_eager(event.region):
            continue
        always = event.flow.recompiles == "always"
        for argument, body in event.bodies:
            fresh = new_identity(body, event.flow.compares_by_value)
            if always and fresh:  # The primitive wraps it anew, however long it has lived.
                fresh = Object(event.place, event.region)
            repeat = repetition(analysis, fresh, event.region, event.place) if fresh else None
            if repeat is None or repeat.loop is None or repeat.is_reused:
                continue
            cause = (
                "it wraps its function anew" if always else f"it gets a new {kind_of(repeat.value)}"
            )
            yield finding(
                "JIT303",
                place,
                f"`{short(event.name)}` compiles again {how_often(repeat)}: outside jit, {cause} each time",
                label="compiled on every call",
                notes=[(event.place, "compiled here"), *repeat_notes(repeat)[always:]],
                help="put the call inside a jitted function"
                + ("" if always else ", or define its function once"),
                site=Site(event.place.span, argument.written, callers=callers(event.region)),
                remedy=None if always else remedy("hoist", argument.place),
            )
            break
