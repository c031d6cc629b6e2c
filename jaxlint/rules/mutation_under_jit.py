"""JIT503: traced code changes state that outlives the trace."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import Mutated
from jaxlint.analysis.model.regions import is_in_test
from jaxlint.analysis.queries import needs
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Raises, RunsOnce
from jaxlint.findings import Finding
from jaxlint.knowledge.conventions import OBSERVES_TRACING
from jaxlint.rules.evidence import fault_notes, finding, trace_site, traced_name


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(Mutated):
        place, target, function = (
            analysis.anchor_under_trace(event),
            event.target.quote,
            traced_name(event.region),
        )
        if place is None or needs.is_deliberately_once(event):
            continue
        if event.raises:
            message = f"{function} raises: it changes `{target}` of a module that it only captured"
            advice = "pass the module as an argument"
        elif event.traced and not needs.is_undone(analysis, event):
            message = f"a tracer leaks out of {function} into `{target}`"
            advice = "return the value, and store it outside jit"
        elif (
            event.accumulates
            and not OBSERVES_TRACING.search(target)
            and not is_in_test(event.region)
        ):
            message = f"`{target}` changes only while {function} is traced, not on every call"
            advice = "pass the state in, and return the new state"
        else:
            continue
        yield finding(
            "JIT503",
            place,
            message,
            label="happens once, while tracing",
            notes=fault_notes(event, place, event.traced),
            help=advice,
            claim=Raises("trace-level") if event.raises else RunsOnce("mutation"),
            site=trace_site(event.region, event.place, event.target.code),
        )
