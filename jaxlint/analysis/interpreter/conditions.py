"""Truth tests, and running code on several paths that then meet again."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import libcst as cst

from jaxlint.analysis.interpreter import tracers, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.lattice import join, merge
from jaxlint.analysis.model.regions import Kind, Region
from jaxlint.analysis.model.values import (
    FALSE,
    SOME_BOOL,
    TRUE,
    UNKNOWN,
    UNSET,
    Array,
    Bound,
    Class,
    Function,
    Partial,
    Scalar,
    Sequence,
    Traced,
    Value,
    Wrapped,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import is_only_tested, mentioned, spelling
from jaxlint.knowledge.conventions import ASKS_ABOUT_TRACING


def test(frame: Frame, node: cst.BaseExpression, consumer: str) -> bool | None:
    """The truth of `node`, if it is known."""
    if type(node) is cst.BooleanOperation:
        deciding = type(node.operator) is cst.Or
        left = test(frame, node.left, consumer)
        if left is deciding:
            return deciding
        right = test(frame, node.right, consumer)
        return right if left is not None or right is deciding else None
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        inner = test(frame, node.expression, consumer)
        return None if inner is None else not inner
    known = truth(frame, frame.evaluate(node), node, consumer)
    frame.session.decided_tests += known is not None
    return known


def truth(frame: Frame, value: Value, node: cst.BaseExpression, consumer: str) -> bool | None:
    if isinstance(value, Scalar) and value.constant is not UNSET:
        return bool(value.constant)
    if isinstance(value, Traced):
        if value.is_array or _is_flag(frame, node):
            tracers.concretize(frame, value, "truth", consumer, frame.at(node))
        return None
    if isinstance(value, Sequence) and value.kind == "tuple" and value.items is not None:
        return bool(value.items)
    if isinstance(value, Function | Bound | Partial | Wrapped | Class):
        return True
    if frame.region.traced and ASKS_ABOUT_TRACING.search(spelling(node)):
        frame.is_guarded = True
    if is_unknown(value) and type(node) is cst.Call:
        _forget_checked_arrays(frame, node)
    return None


def _is_flag(frame: Frame, node: cst.BaseExpression) -> bool:
    """A traced parameter may be a container, unless nothing is ever done with its contents."""
    if type(node) is not cst.Name or frame.function is None:
        return False
    definition = frame.function.definition
    parameter = definition.signature.parameter(node.value)
    return (
        parameter is not None
        and parameter.default is None
        and parameter.annotation is None
        and frame.region.traced is not None
        and frame.scope.born.parent is frame.region.traced
        and is_only_tested(definition.node, node.value)
    )


def _forget_checked_arrays(frame: Frame, check: cst.Call) -> None:
    """A predicate that cannot be followed may be telling kinds of array apart."""
    for name in mentioned(check):
        if isinstance(frame.scope.holder(name).variables.get(name), Traced | Array):
            frame.scope.variables[name] = UNKNOWN


def fork(
    frame: Frame, place: Place, arms: Iterable[Callable[[], bool]], first_kind: Kind = "branch"
) -> bool:
    """Run each arm from the same state. Say whether any of them reaches its end."""
    scope, region, kind = frame.scope, frame.region, first_kind
    before, survivors = scope.variables, []
    departures = len(frame.returns) + len(frame.continues)
    session, operations = frame.session, []
    start = session.traced_operations
    for arm in arms:
        session.traced_operations = start
        scope.variables, frame.region, kind = dict(before), Region(kind, region, place), "branch"
        if arm():
            survivors.append(scope.variables)
            operations.append(session.traced_operations)
    session.traced_operations = min(operations, default=start)  # Count what every path does.
    # What follows an early `return` or `continue` is as conditional as an `else` would be.
    has_departed = len(frame.returns) + len(frame.continues) > departures
    frame.region = Region("branch", region, place) if has_departed else region
    if survivors:
        scope.variables = merge(survivors)
    return bool(survivors)


def execute_if(frame: Frame, node: cst.If) -> bool:
    def otherwise() -> bool:
        if isinstance(node.orelse, cst.If):
            return execute_if(frame, node.orelse)
        return node.orelse is None or frame.execute(node.orelse.body)

    known = test(frame, node.test, "`if`")
    if known is not None:
        return frame.execute(node.body) if known else otherwise()
    kind: Kind = "once" if _picks_one_pass(frame, node.test) else "branch"
    return fork(frame, frame.at(node), (lambda: frame.execute(node.body), otherwise), kind)


def _picks_one_pass(frame: Frame, node: cst.BaseExpression) -> bool:
    """`if step == 0`, `if not step`, and the like."""
    if type(node) is cst.BooleanOperation and type(node.operator) is cst.And:
        return _picks_one_pass(frame, node.left) or _picks_one_pass(frame, node.right)
    counter = None
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        counter = node.expression
    elif type(node) is cst.Comparison and _holds_for_few(node.comparisons[0]):
        counter = node.left
    value = variables.look_up(frame, counter) if type(counter) is cst.Name else None
    return isinstance(value, Scalar) and value.drift is not None


def _holds_for_few(comparison: cst.ComparisonTarget) -> bool:
    is_below = type(comparison.operator) in (cst.LessThan, cst.LessThanEqual)
    limit = comparison.comparator
    is_small = type(limit) is cst.Integer and len(limit.value) == 1
    return type(comparison.operator) is cst.Equal or (is_below and is_small)


def evaluate_if(frame: Frame, node: cst.IfExp) -> Value:
    known = test(frame, node.test, "`if`")
    if known is not None:
        return frame.evaluate(node.body if known else node.orelse)
    with frame.inside(Region("branch", frame.region, frame.at(node))):
        return join(frame.evaluate(node.body), frame.evaluate(node.orelse))


def evaluate_boolean(frame: Frame, node: cst.BooleanOperation) -> Value:
    deciding = type(node.operator) is cst.Or
    left = frame.evaluate(node.left)
    known = truth(frame, left, node.left, "`or`" if deciding else "`and`")
    if known is deciding:
        return left
    right = frame.evaluate(node.right)
    if known is not None:
        return right
    return UNKNOWN if isinstance(left, Traced) else join(left, right)


def evaluate_not(frame: Frame, operand: cst.BaseExpression) -> Value:
    value = frame.evaluate(operand)
    known = truth(frame, value, operand, "`not`")
    if known is None:
        return UNKNOWN if is_unknown(value) else SOME_BOOL
    return FALSE if known else TRUE
