"""The arms of a test that nothing shows any caller to take."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Value,
    constant_of,
    is_unknown,
)
from jaxlint.analysis.syntax.names import dotted
from jaxlint.knowledge.state import PHASE_FUNCTIONS, PHASE_METHODS

_PHASE_TESTS = {name.rpartition(".")[2] for name in (*PHASE_FUNCTIONS, *PHASE_METHODS)}


def untaken_arms(frame: Frame, node: cst.BaseExpression) -> set[int]:
    """Those that need a value to be None, or to differ from its default, with no sign of it."""
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        return {1 - arm for arm in untaken_arms(frame, node.expression)}
    if type(node) is cst.BooleanOperation:
        left, right = (untaken_arms(frame, each) for each in (node.left, node.right))
        needs_both = int(type(node.operator) is cst.Or)
        return (left & right) | ((left | right) & {needs_both})
    is_a_setting = type(node) is cst.Name or (frame.region.traced and dotted(node))
    if is_a_setting or _may_ask_for_the_phase(node):
        default = _default_of(_look_at(frame, node))
        return set() if default is UNSET else {int(bool(default))}
    if type(node) is not cst.Comparison or dotted(node.comparisons[0].comparator) != "None":
        return set()
    value = variables.look_up(frame, node.left) if type(node.left) is cst.Name else UNKNOWN
    if constant_of(value) is None:
        return set()
    if isinstance(value, Array) and value.option and value.option.argument is None:
        return set()  # Callers may leave it at its default.
    if _default_of(value) is None:
        return {0, 1}
    return {int(type(node.comparisons[0].operator) in (cst.IsNot, cst.NotEqual))}


def _may_ask_for_the_phase(node: cst.BaseExpression) -> bool:
    name = (dotted(node.func) or "") if type(node) is cst.Call else ""
    return name.rpartition(".")[2] in _PHASE_TESTS


def _look_at(frame: Frame, node: cst.BaseExpression) -> Value:
    if type(node) is cst.Name:
        return variables.look_up(frame, node)
    return frame.aside(frame.fragment, frame.scope).evaluate(node)


def _default_of(value: Value) -> object:
    return constant_of(value.default) if is_unknown(value) else UNSET
