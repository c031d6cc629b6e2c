"""Truth tests, and running code on several paths that then meet again."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from functools import partial
from typing import Any

import libcst as cst

from jaxlint.analysis.interpreter import first_pass, numbers, speculation, tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.classes import Class
from jaxlint.analysis.model.events import Consumer, Syntax
from jaxlint.analysis.model.lattice import join, merge
from jaxlint.analysis.model.values import (
    FALSE,
    SOME_BOOL,
    TRUE,
    UNKNOWN,
    UNSET,
    Array,
    Bound,
    Deferred,
    Dict,
    Function,
    Imported,
    Partial,
    Scalar,
    Sequence,
    Unknown,
    Value,
    Wrapped,
    constant,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import (
    always_raises,
    dotted,
    is_only_tested,
    is_used_as_a_number,
    mentioned,
    only_steps,
    walk,
)

_BOUNDS: dict[type, Callable[[Any, Any], Any]] = {
    **dict.fromkeys((cst.GreaterThan, cst.GreaterThanEqual), max),
    **dict.fromkeys((cst.LessThan, cst.LessThanEqual), min),
}


def test(frame: Frame, node: cst.BaseExpression, consumer: Syntax) -> bool | None:
    """The truth of `node`, if it is known."""
    if type(node) is cst.BooleanOperation:
        deciding = type(node.operator) is cst.Or
        left = test(frame, node.left, consumer)
        if left is deciding:
            return deciding
        with frame.inside(frame.region.branch(frame.at(node), 0) if left is None else frame.region):
            right = test(frame, node.right, consumer)
        return right if left is not None or right is deciding else None
    if type(node) is cst.UnaryOperation and type(node.operator) is cst.Not:
        inner = test(frame, node.expression, consumer)
        return None if inner is None else not inner
    tally = frame.session.tally
    checks = tally.tracer_checks
    known = truth(frame, frame.evaluate(node), node, consumer)
    if tally.tracer_checks > checks:
        frame.guard = frame.guard or "checks-for-tracers"
    tally.decided_tests += known is not None
    return known


def check(frame: Frame, node: cst.BaseExpression, consumer: Syntax) -> bool | None:
    """A test that only decides whether to raise. What it reads is no part of the program."""
    is_kept = frame.region.compiled and any(type(each) is cst.NamedExpr for each in walk(node))
    was_peeking, frame.is_peeking = frame.is_peeking, not is_kept
    known = test(frame, node, consumer)
    frame.is_peeking = was_peeking
    return known


def truth(frame: Frame, value: Value, node: cst.BaseExpression, consumer: Syntax) -> bool | None:
    if isinstance(value, Scalar) and value.constant is not UNSET:
        return bool(value.constant)
    if isinstance(value, Sequence) and value.kind == "tuple" and value.items is not None:
        return bool(value.items)
    if isinstance(value, Function | Bound | Partial | Wrapped | Class):
        return True
    if isinstance(value, Dict) and value.items and value.born.root is frame.region.root:
        return True
    if not isinstance(value, Array) or value.is_single or _is_no_container(frame, node):
        tracers.need_value(frame, value, "truth", Consumer(consumer), frame.at(node))
    if is_unknown(value) and type(node) is cst.Call:
        _forget_checked_arrays(frame, node)
    return None


def _is_no_container(frame: Frame, node: cst.BaseExpression) -> bool:
    """A traced parameter may be one, unless it is only ever tested, or is used as a number."""
    if type(node) is not cst.Name or frame.function is None or frame.region.traced is None:
        return False
    definition = frame.function.definition
    parameter = definition.signature.parameter(node.value)
    if parameter is None or frame.scope.born.parent is not frame.region.traced:
        return False
    is_bare = parameter.default is None and parameter.annotation is None
    is_a_flag = is_bare and is_only_tested(definition.node, node.value)
    return is_a_flag or is_used_as_a_number(definition.node, node.value)


def _forget_checked_arrays(frame: Frame, check: cst.Call) -> None:
    """A predicate that cannot be followed may be telling kinds of array apart."""
    for name in mentioned(check):
        if isinstance(frame.scope.holder(name).variables.get(name), Array):
            frame.scope.variables[name] = Unknown()


def fork(
    frame: Frame,
    place: Place,
    arms: Iterable[Callable[[], bool]],
    speculative: Container[int] = (),
    steady: int | None = None,
) -> bool:
    """Run each arm from the same state. Say whether any of them reaches its end.

    `steady` is the arm that every pass of a loop takes but the first.
    """
    scope, region, tally = frame.scope, frame.region, frame.session.tally
    before, survivors, operations = scope.variables, [], []
    departures = len(frame.returns) + len(frame.continues)
    start, last, extended = tally.traced_operations, 0, {}
    for index, arm in enumerate(arms):
        tally.traced_operations = start
        scope.variables = dict(before)
        frame.region = branch = region.branch(place, index, index in speculative)
        if arm():
            survivors.append(scope.variables)
            operations.append(tally.traced_operations)
            last = index
            if index == steady:
                held = scope.variables.items()
                extended = {name: v for name, v in held if first_pass.is_extended(frame, v)}
        else:
            branch.has_left = True
    tally.traced_operations = min(operations, default=start)  # Count what every path does.
    # What follows an early `return` or `continue` is as conditional as an `else` would be.
    has_departed = len(frame.returns) + len(frame.continues) > departures
    is_speculative = len(survivors) == 1 and last in speculative
    frame.region = region.branch(place, last, is_speculative) if has_departed else region
    if survivors:
        scope.variables = merge(survivors)
        scope.variables.update(extended)
    return bool(survivors)


def execute_if(frame: Frame, node: cst.If) -> bool:
    def otherwise() -> bool:
        if isinstance(node.orelse, cst.If):
            return execute_if(frame, node.orelse)
        return node.orelse is None or frame.execute(node.orelse.body)

    if _declares_modules(frame, node):
        is_alive, bound = otherwise(), frame.scope.variables
        real = {name: each for name, each in bound.items() if isinstance(each, Imported | Deferred)}
        frame.execute(node.body)
        frame.scope.variables.update(real)
        return is_alive
    is_a_check = frame.region.compiled and not node.orelse and always_raises(node.body)
    known = (check if is_a_check else test)(frame, node.test, "if")
    if known is not None:
        return frame.execute(node.body) if known else otherwise()
    if _run_clamped_step(frame, node):
        return True
    arms = [lambda: frame.execute(node.body), otherwise]
    match node.test:
        case cst.Comparison(
            left=cst.Name(value=name),
            comparisons=[
                cst.ComparisonTarget(cst.Is() | cst.IsNot() as operator, cst.Name("None"))
            ],
        ):
            unset = int(type(operator) is cst.IsNot)
            arms[unset] = partial(_run_with_none, frame, name, arms[unset])
    speculative = speculation.untaken_arms(frame, node.test)
    return fork(frame, frame.at(node), arms, speculative, first_pass.later_arm(frame, node))


def _run_with_none(frame: Frame, name: str, arm: Callable[[], bool]) -> bool:
    """Where the paths meet, a variable that the arm has left alone is what it was."""
    scope = frame.scope.holder(name)
    if scope.parent is None or name not in scope.variables:
        return arm()
    held = scope.variables[name]
    hidden: dict[str, tuple[Value, Value]] = {name: (held, constant(None))}
    if is_traced(held) and held.option:  # Nothing has been worked out from it then.
        for other, value in scope.variables.items():
            if is_traced(value) and value.option is held.option:
                hidden.setdefault(other, (value, Unknown()))
    scope.variables.update({each: stand_in for each, (_, stand_in) in hidden.items()})
    is_alive = arm()
    for path in (scope.variables, *frame.breaks, *frame.continues, *frame.exits):
        for each, (value, stand_in) in hidden.items():
            if path.get(each) is stand_in:
                path[each] = value
    return is_alive


def _run_clamped_step(frame: Frame, node: cst.If) -> bool:
    """`if rate > least: rate *= decay` is `rate = max(rate * decay, least)`. Say if it is such."""
    test = node.test
    if node.orelse or type(test) is not cst.Comparison or not only_steps(node.body, test.left):
        return False
    bound, counter = _BOUNDS.get(type(test.comparisons[0].operator)), frame.evaluate(test.left)
    if not (bound and isinstance(counter, Scalar) and counter.drift and counter.drift.is_bare):
        return False
    frame.execute(node.body)
    stepped, limit = frame.evaluate(test.left), frame.evaluate(test.comparisons[0].comparator)
    if isinstance(stepped, Scalar) and stepped.drift and stepped is not counter:  # Just made.
        stepped.drift = numbers.limited(stepped.drift, limit, bound)
    return True


def _declares_modules(frame: Frame, node: cst.If) -> bool:
    """`if TYPE_CHECKING: import jax`, which says what the other arm's lazy stand-in is."""
    lines = node.body.body if node.orelse and dotted(node.test) else ()
    kinds = {type(n.body[0]) if isinstance(n, cst.SimpleStatementLine) else None for n in lines}
    flag = frame.evaluate(node.test) if kinds == {cst.Import} else None
    return isinstance(flag, Imported) and flag.name.dotted == "typing.TYPE_CHECKING"


def evaluate_if(frame: Frame, node: cst.IfExp) -> Value:
    known = test(frame, node.test, "if")
    if known is not None:
        return frame.evaluate(node.body if known else node.orelse)
    values, speculative = [], speculation.untaken_arms(frame, node.test)
    for arm, part in enumerate((node.body, node.orelse)):
        with frame.inside(frame.region.branch(frame.at(node), arm, arm in speculative)):
            values.append(frame.evaluate(part))
    later = first_pass.later_arm(frame, node)
    if later is not None and first_pass.is_extended(frame, values[later]):
        return values[later]
    return join(values[0], values[1])


def evaluate_boolean(frame: Frame, node: cst.BooleanOperation) -> Value:
    deciding = type(node.operator) is cst.Or
    left = frame.evaluate(node.left)
    known = truth(frame, left, node.left, "or" if deciding else "and")
    if known is not None:
        return left if known is deciding else frame.evaluate(node.right)
    with frame.inside(frame.region.branch(frame.at(node), 0)):
        right = frame.evaluate(node.right)
    if (
        deciding
        and isinstance(right, Sequence | Dict)
        and right.items is not None
        and not right.items
    ):
        return left  # `a or {}` holds what `a` holds.
    if is_traced(left):  # One array has raised by now, and a container is given as it is.
        return left if deciding and not left.is_single else UNKNOWN
    return join(left, right)


def evaluate_not(frame: Frame, operand: cst.BaseExpression) -> Value:
    value = frame.evaluate(operand)
    known = truth(frame, value, operand, "not")
    if known is None:
        return UNKNOWN if is_unknown(value) else SOME_BOOL
    return FALSE if known else TRUE
