"""JIT303: control flow gets a new callable again and again, outside any trace."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import FlowCalled
from jaxlint.analysis.queries import rebuilding
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.repeats import about_control_flow
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding, Site
from jaxlint.rules.evidence import callers, finding, remedy, repeat_notes
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import how_often, kind_of, short

_OWN = "hands new closures to JAX's control flow"


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(FlowCalled):
        place = analysis.anchor(event.place, event.region)
        found = rebuilding.rebuilt_body(analysis, event)
        if place is None or found is None:
            continue
        argument, repeat = found
        if not (certainty := weigh(place, about_control_flow(analysis, event, repeat))):
            continue
        made, *repeated = repeat_notes(repeat)
        if event.flow.recompiles == "always":
            cause, advice = "wraps its function anew" if event.flow.bodies else _OWN, ""
        else:
            cause, advice = f"gets a new {kind_of(repeat.value)}", ", or define its function once"
            repeated = [made, *repeated]
        yield finding(
            "JIT303",
            place,
            f"`{short(event.name)}` compiles again {how_often(repeat)}: "
            f"outside jit, it {cause} each time",
            label="compiled on every call",
            notes=[(event.place, "compiled here"), *repeated],
            help=f"put the call inside a jitted function{advice}",
            certainty=certainty,
            claim=Recompiles("body"),
            site=Site(event.place.span, argument.written, callers=callers(event.region)),
            remedy=remedy("stage-once", event.place),
            cause=event.place,
        )
