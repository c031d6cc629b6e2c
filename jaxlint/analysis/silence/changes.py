"""Reasons against findings on a static value, or a shape, that a loop changes."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.model.drift import Drift
from jaxlint.analysis.model.events import (
    ValueNeeded,
    WrapperCalled,
)
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import any_happens_once
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.silence.repeats import about_eager_cost, about_trials


def about_changing_key(analysis: Analysis, event: WrapperCalled, drift: Drift) -> Reasons:
    between = list(event.region.outward(stop=event.region.pass_of(drift.loop)))
    if any_happens_once(analysis, between):
        yield Reason.MEMOISED
    may_start_late = any(_may_turn(each, drift.loop) for each in between if each.kind == "branch")
    is_limited = drift.is_limited or drift.source.is_limited or drift.source.decided_at
    if not (drift.is_sure and drift.source.is_sure) or (is_limited and may_start_late):
        yield Reason.MAY_SETTLE
    if drift.source.decided_at:
        yield Reason.UP_TO_THE_DATA
    yield from about_trials(analysis, event.region.pass_of(drift.loop))
    yield from about_eager_cost(analysis, event)


def _may_turn(branch: Region, loop: Loop) -> bool:
    """Not if it tests a plain variable, in the loop's own function, that no pass assigns."""
    test = getattr(branch.place.node, "test", None) if branch.place else None
    current = branch.pass_of(loop)
    is_own = current is not None and current.activation is branch.activation
    return not (is_own and isinstance(test, cst.Name) and not loop.assigned[test.value])


def about_changing_number(
    analysis: Analysis, event: WrapperCalled, drift: Drift, needed: ValueNeeded | None
) -> Reasons:
    if needed and needed.consumer.kind in ("sequence-index", "dict-key"):
        yield Reason.PICKS_A_PART
    yield from about_changing_key(analysis, event, drift)
