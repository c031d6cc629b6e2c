"""A step of an Optax optimizer: it calls the user's functions, and may use control flow."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.analysis.interpreter import escapes, higher_order, tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call, call_with
from jaxlint.analysis.model.lattice import MAX_NESTING, is_all_traced, traced_among
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Bound,
    Function,
    LibraryObject,
    Partial,
    Sequence,
    Step,
    Value,
)
from jaxlint.knowledge.optimizers import (
    COMPILING_STEPS,
    OWN_TRANSFORMATIONS,
    SCHEDULED,
    UPDATING_METHOD,
)


def step(frame: Frame, owner: LibraryObject, call: Call) -> None:
    parts = list(_nested(owner))
    if frame.region.staged:
        for part in parts:
            _run_schedule(frame, part, call)
            if part.name in OWN_TRANSFORMATIONS and part is not owner:
                _run_update(frame, part, call)
    elif compiling := next((each for each in parts if each.name in COMPILING_STEPS), None):
        higher_order.note_own_closures(frame, compiling, call)


def _nested(owner: Value, depth: int = MAX_NESTING) -> Iterator[LibraryObject]:
    if isinstance(owner, LibraryObject) and depth:
        yield owner
        for part in owner.parts.values():
            yield from _nested(part, depth - 1)


def _run_schedule(frame: Frame, owner: LibraryObject, call: Call) -> None:
    if parameter := SCHEDULED.get(owner.name):
        schedule = owner.parts.get(parameter) or owner.parts.get("[0]")
        origin = Step(call.place, "the optimizer calls its schedule with a traced count")
        if isinstance(schedule, Function | Partial | Bound):
            frame.call(schedule, call_with(call.place, tracers.tracer(origin)))


def _run_update(frame: Frame, owner: LibraryObject, call: Call) -> None:
    """It gets what the transformations before it have made of the gradients."""
    given = (call.value(0, "updates"), call.value(None, "grads"))
    update = owner.parts.get(UPDATING_METHOD)
    if (source := traced_among(filter(is_all_traced, given))) and isinstance(update, Function):
        updates = tracers.derived(frame, source, is_single=False)
        own_state = Argument(UNKNOWN)
        weights = call.positional[2:] if call.positional else [Argument(UNKNOWN)]
        keywords = {} if "grads" in call.keywords else call.keywords
        frame.call(update, call.having([Argument(updates), own_state, *weights], keywords))


def updates_and_state(frame: Frame, call: Call) -> Value:
    """The state may have no leaves, but the updates are traced if the gradients are."""
    escapes.call_unknown(frame, call)
    gradients = call.value(0, "updates")
    source = traced_among([gradients]) if frame.region.staged and is_all_traced(gradients) else None
    updates = tracers.derived(frame, source, is_single=False) if source else UNKNOWN
    return Sequence(call.place, frame.region, "tuple", [updates, UNKNOWN])
