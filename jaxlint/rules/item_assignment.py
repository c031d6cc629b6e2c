"""JIT405: a JAX array is assigned into, or its updated copy is thrown away."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import ItemAssigned, UpdateDiscarded
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.traces import about_dropped_update, about_traced_code
from jaxlint.claims import Misbehaves, Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, remedy, trace_site
from jaxlint.rules.judging import Weigh


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event in analysis.events(ItemAssigned):
        array, name = event.value, event.array.quote
        made = None if array.origin else array.place
        # If another file both makes the array and assigns into it, the finding is that file's.
        source = array.origin.path[0].place if array.origin else made
        is_ours = analysis.owns(event.place) or analysis.owns(source)
        place = analysis.anchor_under_trace(event, or_called_here=True) if is_ours else None
        if place and (certainty := weigh(place, about_traced_code(analysis, event))):
            yield finding(
                "JIT405",
                place,
                f"`{name}` is a JAX array, which cannot be changed in place",
                label="raises TypeError",
                notes=[
                    (made, "it is made here"),
                    *fault_notes(analysis, event, place, array),
                ],
                help=f"write `{name} = {name}.at[...].set(...)`",
                certainty=certainty,
                claim=Raises("immutable"),
                site=trace_site(event.region, event.place, event.array.code),
                cause=event.place,
                remedy=remedy("functional-update", event.place),
            )
    for update in analysis.events(UpdateDiscarded):
        reasons, name = about_dropped_update(analysis, update), update.array.quote
        can_be_assigned = update.is_known or name.isidentifier()  # Or its owner may be immutable.
        if analysis.owns(update.place) and (certainty := weigh(update.place, reasons)):
            yield finding(
                "JIT405",
                update.place,
                f"`{name}` does not change: `.at[...]` returns a new array, which is dropped",
                label="has no effect",
                help="assign the result" + f": `{name} = ...`" * name.isidentifier(),
                certainty=certainty,
                claim=Misbehaves("drops-update"),
                site=trace_site(update.region, update.place, update.array.code),
                remedy=remedy("functional-update", update.place) if can_be_assigned else None,
            )
