"""Tests by which a loop starts an array on its first pass, and extends it on all the others."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from jaxlint.analysis.interpreter import counters
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.values import Scalar, Unknown, Value, constant_of, drift_of
from jaxlint.analysis.syntax.names import is_rebound, mentioned

_LATER_ARMS = {cst.Is: 1, cst.Equal: 1, cst.IsNot: 0, cst.NotEqual: 0, cst.GreaterThan: 0}


class Start(NamedTuple):
    later_arm: int
    """The arm that every pass but the first takes."""
    unset: str = ""
    """The variable that is None until then."""


def tested_by(frame: Frame, node: cst.If | cst.IfExp) -> Start | None:
    """`if rows is None` or `if step == 0`, with an `else`, right in a loop's body."""
    test, loop = node.test, frame.region.loop
    if type(test) is not cst.Comparison or type(test.left) is not cst.Name or not node.orelse:
        return None
    if not loop or not loop.repeats or loop.is_short or frame.region.traced:
        return None
    name, (target, *more) = test.left.value, test.comparisons
    arm, tested = _LATER_ARMS.get(type(target.operator)), frame.scope.variables.get(name)
    if arm is None or more:
        return None
    match target.comparator:
        case cst.Name(value="None") if is_rebound(loop.place.node, name):
            return Start(arm, name) if name in mentioned((node.body, node.orelse)[arm]) else None
        case cst.Integer(value=first) if isinstance(tested, Scalar) and (drift := tested.drift):
            is_the_counter = drift.is_bare and drift.is_exact and drift.loop is loop
            return Start(arm) if is_the_counter and str(drift.source.start) == first else None
    return None


def look_ahead(frame: Frame, start: Start) -> None:
    """So that the rehearsal too sees the later arm, and learns what that changes."""
    if frame.region.is_rehearsal and constant_of(frame.scope.variables.get(start.unset)) is None:
        frame.scope.variables[start.unset] = Unknown()


def is_extended(frame: Frame, value: Value) -> bool:
    """Whether the later arm's value stands for both. Only a size that keeps changing does."""
    drift = None if isinstance(value, Scalar) else drift_of(value)
    return counters.is_resized(frame, value) or bool(drift and frame.region.pass_of(drift.loop))
