"""Loops that rebind no variable: comprehensions, and those that a library runs."""

from __future__ import annotations

from collections.abc import Callable

from jaxlint.analysis.interpreter import counters
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import Value


def repeatedly(frame: Frame, loop: Loop, one_pass: Callable[[], Value]) -> Value:
    """A second pass only shows which keys are reused, and what objects count."""
    outer, tally = frame.region, frame.session.tally
    key_uses, dispatches = tally.key_uses, tally.dispatches
    with frame.inside(outer.pass_through(loop)):
        result = one_pass()
    if loop.repeats and not outer.is_rehearsal:
        supposed = (
            counters.suppose(frame, loop, {}, {}, {}) if tally.dispatches > dispatches else []
        )
        if supposed or tally.key_uses > key_uses:
            with frame.inside(outer.pass_through(loop, is_rehearsal=not supposed)):
                result = one_pass()
            counters.confirm(frame, supposed, {})
    counters.forget(frame, loop)
    return result
