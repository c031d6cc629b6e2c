"""JIT405: a JAX array is assigned into, or its updated copy is thrown away."""

from collections.abc import Iterator

from jaxlint.analysis.model.events import ItemAssigned, UpdateDiscarded
from jaxlint.analysis.model.regions import is_in_test
from jaxlint.analysis.model.values import Array, Traced
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.claims import Misbehaves, Raises
from jaxlint.findings import Finding
from jaxlint.rules.evidence import fault_notes, finding, remedy, trace_site


def check(analysis: Analysis) -> Iterator[Finding]:
    for event in analysis.faults(ItemAssigned):
        array, name = event.value, event.array.quote
        made = array.place if isinstance(array, Array) else None
        # If another file both makes the array and assigns into it, the finding is that file's.
        source = array.origin.path[0].place if isinstance(array, Traced) else made
        is_ours = analysis.owns(event.place) or analysis.owns(source)
        place = analysis.anchor_under_trace(event, or_called_here=True) if is_ours else None
        if place:
            yield finding(
                "JIT405",
                place,
                f"`{name}` is a JAX array, which cannot be changed in place",
                label="raises TypeError",
                notes=[
                    (made, "it is made here"),
                    *fault_notes(event, place, array if isinstance(array, Traced) else None),
                ],
                help=f"write `{name} = {name}.at[...].set(...)`",
                claim=Raises("immutable"),
                site=trace_site(event.region, event.place, event.array.code),
                remedy=remedy("functional-update", event.place),
            )
    for update in analysis.faults(UpdateDiscarded):
        # A test may run an update only to see that it does not raise.
        if analysis.owns(update.place) and not is_in_test(update.region):
            yield finding(
                "JIT405",
                update.place,
                f"`{update.array.quote}` does not change: "
                "`.at[...]` returns a new array, which is dropped",
                label="has no effect",
                help=f"assign the result: `{update.array.quote} = ...`",
                claim=Misbehaves("drops-update"),
                site=trace_site(update.region, update.place, update.array.code),
                remedy=remedy("functional-update", update.place),
            )
