"""What a loop starts on its first pass, and extends on all the others."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import counters
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.lattice import Variables
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    Array,
    Dict,
    Scalar,
    Sequence,
    Unknown,
    Value,
    constant_of,
    drift_of,
)
from jaxlint.analysis.syntax.names import assignments, dotted

_LATER_ARMS = {cst.Is: 1, cst.Equal: 1, cst.IsNot: 0, cst.NotEqual: 0, cst.GreaterThan: 0}


def started(loop: Loop, before: Variables, after: Variables) -> Variables:
    """The variables that were None until the first pass gave them data."""
    unset = (name for name, value in before.items() if constant_of(value) is None)
    given = {name: after.get(name) for name in unset if loop.repeats and not loop.is_short}
    return {n: v for n, v in given.items() if isinstance(v, Array | Sequence | Dict | Unknown)}


def later_arm(frame: Frame, node: cst.If | cst.IfExp) -> int | None:
    """Of `if rows is None` or `if step == 0`: the arm that every pass but the first takes."""
    test, loop = node.test, frame.region.loop
    if not (loop and node.orelse) or type(test) is not cst.Comparison or frame.region.traced:
        return None
    match test.left, test.comparisons:
        case cst.Name(value=name), [cst.ComparisonTarget(operator, cst.Name(value="None"))]:
            return _LATER_ARMS.get(type(operator)) if _is_only_set_at(node, loop, name) else None
        case cst.Name(value=name), [cst.ComparisonTarget(operator, cst.Integer(value=first))]:
            drift = drift_of(frame.scope.variables.get(name))
            if drift and drift.is_bare and drift.is_exact and drift.loop is loop:
                return _LATER_ARMS.get(type(operator)) if str(drift.source.start) == first else None
    return None


def _is_only_set_at(test: cst.If | cst.IfExp, loop: Loop, name: str) -> bool:
    """Any other assignment may make it None again."""
    own = [target for _, target, _ in assignments(test) if dotted(target) == name]
    return 0 < loop.assigned[name] == (len(own) if type(test) is cst.If else 1)


def is_extended(frame: Frame, value: Value) -> bool:
    """Whether the later arm's value stands for both. Only a size that keeps changing does."""
    drift = None if isinstance(value, Scalar) else drift_of(value)
    if frame.region.is_rehearsal and counters.is_resized(frame, value):
        return True
    return bool(drift and frame.region.pass_of(drift.loop))
