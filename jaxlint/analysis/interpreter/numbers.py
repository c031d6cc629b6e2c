"""Arithmetic on Python numbers, and what it does to one that a loop keeps changing."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from jaxlint.analysis.interpreter import counters
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.drift import ANY_NUMBER, PASSES, Drift, counting
from jaxlint.analysis.model.lattice import NUMBERS, is_number
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Scalar,
    Unknown,
    Value,
    constant,
    constant_of,
    is_unknown,
)
from jaxlint.knowledge import host

FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "Divide": operator.truediv,
    "FloorDivide": operator.floordiv,
    "Modulo": operator.mod,
    "Power": operator.pow,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
# With one operand fixed, these give a new result for each new value of the other.
ONE_TO_ONE = frozenset({"Add", "Subtract", "Multiply", "Divide", "Power"})
# Along with a number, these take nothing but numbers and arrays.
_ONLY_FOR_NUMBERS = ONE_TO_ONE | {"FloorDivide"}
_LARGEST_FOLDED, _LARGEST_EXPONENT = 10**12, 64


def combine(operation: str, left: Value, right: Value) -> Value:
    if not all(isinstance(value, Scalar) or is_unknown(value) for value in (left, right)):
        return UNKNOWN
    a, b = constant_of(left), constant_of(right)
    if isinstance(a, int | float) and isinstance(b, int | float) and operation in FOLDED:
        limit = _LARGEST_EXPONENT if operation == "Power" else _LARGEST_FOLDED
        try:
            if abs(a) <= _LARGEST_FOLDED and abs(b) <= limit:
                return constant(FOLDED[operation](a, b))
        except ArithmeticError:
            return UNKNOWN
    kind = _kind_of(left, right)
    kind = float if kind and operation == "Divide" else kind
    if operation in FOLDED and (drift := _drift_of(operation, left, right)):
        return Scalar(kind, drift=drift)
    if kind is None and operation in _ONLY_FOR_NUMBERS and (is_number(left) or is_number(right)):
        return Unknown(is_numeric=True)
    is_a_length = operation == "Add" and any(getattr(v, "is_a_length", 0) for v in (left, right))
    return Scalar(kind, is_a_length=is_a_length) if kind else UNKNOWN


def _kind_of(*values: Value) -> type | None:
    kinds = {value.kind if isinstance(value, Scalar) else None for value in values}
    return None if not kinds <= set(NUMBERS) else float if float in kinds else int


def _own_drift(value: Value) -> Drift | None:
    return value.drift if isinstance(value, Scalar) and value.kind is not str else None


def _drift_of(operation: str, left: Value, right: Value) -> Drift | None:
    one, other = _own_drift(left), _own_drift(right)
    function = _power if operation == "Power" else FOLDED[operation]
    if one and other and one.source is other.source:
        drift = one.along_with(other, function)
        if drift and operation == "Add" and drift.is_fractional and not drift.is_exact:
            return one._replace(is_exact=False)  # The ends of `a * (1 - t) + b * t` differ.
    elif one and other and one.loop is other.loop and operation not in ("Add", "Multiply"):
        return None  # They may keep in step.
    elif one and not (other and _leads(other, one)):
        drift = _with_fixed(one, right, function)
    else:
        drift = other and _with_fixed(other, left, lambda b, a: function(a, b))
    is_shortened = operation == "Subtract" and other is None and constant_of(right) is UNSET
    if drift and drift.source.decided_at:
        drift = drift._replace(is_remainder=is_shortened and not drift.falls)
    if drift and not (drift.is_exact or operation in ONE_TO_ONE):
        return drift._replace(is_sure=False)  # An unknown divisor may leave it few values.
    return drift


def _leads(one: Drift, other: Drift) -> bool:
    """Whether a sum of the two is better told by this one: `total` in `step + total`."""
    return not one.source.values and bool(other.source.values) and one.loop is other.loop


def _power(base: Any, exponent: Any) -> Any:
    is_small = abs(exponent) <= _LARGEST_EXPONENT and abs(base) <= _LARGEST_FOLDED
    return base**exponent if is_small else math.pow(base, exponent)


def _with_fixed(drift: Drift, operand: Value, function: Callable[[Any, Any], Any]) -> Drift:
    known = constant_of(operand) if is_number(operand) else UNSET
    is_float = isinstance(operand, Scalar) and operand.kind is float
    fixed = known if known is not UNSET else float(ANY_NUMBER) if is_float else ANY_NUMBER
    return drift.through(lambda value: function(value, fixed), is_exact=known is not UNSET)


def limited(drift: Drift, limit: Value, function: Callable[[Any, Any], Any]) -> Drift | None:
    """By `min` or `max`. A schedule takes many steps to an unknown limit; a count may not."""
    drift = drift._replace(is_limited=True)
    if drift.is_exact and constant_of(limit) is not UNSET:
        return _with_fixed(drift, limit, function)
    if function is min and drift.falls:
        return None  # `min(step, end - now)` is `step` until the last pass.
    is_a_schedule = drift.is_fractional or getattr(limit, "kind", None) is float
    return drift._replace(is_exact=False, is_sure=drift.is_sure and is_a_schedule)


def extreme(function: Callable[[Any, Any], Any], left: Value, right: Value) -> Value:
    """`min` or `max`."""
    kind, one, other = _kind_of(left, right), _own_drift(left), _own_drift(right)
    a, b = constant_of(left), constant_of(right)
    if kind and isinstance(a, int | float) and isinstance(b, int | float):
        return constant(function(a, b))
    if one and other:
        drift = one.along_with(other, function) if one.source is other.source else None
    else:
        drift = limited(one, right, function) if one else other and limited(other, left, function)
    if kind or drift:
        return Scalar(kind, drift=drift)
    is_numeric = any(is_number(v) or (is_unknown(v) and v.is_numeric) for v in (left, right))
    return Unknown(is_numeric=True) if is_numeric else UNKNOWN


def rounded(value: Value, function: Callable[[Any], Any], kind: type | None) -> Value:
    """By a function that may give one result for many numbers."""
    number = constant_of(value)
    if isinstance(number, int | float) and abs(number) <= _LARGEST_FOLDED:
        return constant(function(number))
    drift = _own_drift(value)
    drift = drift.through(function) if drift and drift.is_exact else None
    return Scalar(kind, drift=drift) if kind or drift else UNKNOWN


def call_number_function(name: str, call: Call) -> Value | None:
    """A function of `math` or NumPy, given a number that changes. None for any other call."""
    first, kind = call.value(0), float if name.startswith("math.") else None
    drift = _own_drift(first)
    if drift is None or call.keywords:
        return None
    drift = drift._replace(is_numpy=drift.is_numpy or kind is None)
    if name in host.CURVES and len(call.positional) == 1:
        curve = getattr(math, name.rpartition(".")[2]) if drift.is_exact else float
        return Scalar(kind, drift=drift.through(curve))
    if name in host.CLIPS and len(call.positional) == 3:
        raised = limited(drift, call.value(1), max)
        is_settled = raised is None or (raised.falls and not raised.is_exact)  # It starts on top.
        clipped = raised and (raised if is_settled else limited(raised, call.value(2), min))
        return Scalar(None, drift=clipped) if clipped else UNKNOWN
    return None


def scheduled(step: Value, settings: Iterable[Value] = ()) -> Value:
    """A number or an array that is new for each `step`, up to the largest count in `settings`."""
    counts = [count for count in map(constant_of, settings) if type(count) is int and count > 1]
    drift = _own_drift(step) if max(counts, default=PASSES) >= PASSES else None
    return Scalar(None, drift=drift.through(float, is_exact=False)) if drift else UNKNOWN


def new_on_each_pass(
    frame: Frame, since: Region | None = None, is_sure: bool = True
) -> Drift | None:
    """For what differs each time that it is asked for, unless a pass starts it afresh `since`."""
    current = counters.innermost_pass(frame.region)
    if not (current and current.loop) or (since and since.is_within(current)):
        return None
    if any(region.kind == "once" for region in frame.region.outward(current)):
        return None  # A cache keeps the first.
    return counting(current.loop, is_sure=is_sure)


def pass_that_renews(frame: Frame, key: Value) -> Region | None:
    """For a fraction, such as a learning rate, that is another on each pass of a running loop."""
    drift = _own_drift(key)
    is_new = drift and drift.is_sure and drift.source.is_sure and not drift.is_limited
    if not (drift and is_new and drift.keeps_changing and drift.is_fractional):
        return None
    current = frame.region.pass_of(drift.loop)
    is_replayed = any(r.loop and r is not current for r in current.outward()) if current else True
    return None if is_replayed or (drift.loop.count or PASSES) < PASSES else current


def drawn(frame: Frame, method: str, call: Call, seeded_in: Region | None) -> Value:
    """A random number of the host's, from a generator whose seed was set in `seeded_in`."""
    if call.is_open or call.keywords or len(call.positional) > host.SCALAR_DRAWS.get(method, -1):
        return UNKNOWN
    values, is_sure = [each.value for each in call.positional], True
    if method in host.INTEGER_DRAWS:
        limits = [constant_of(value) for value in values]
        is_sure = all(isinstance(limit, int) for limit in limits)
        if is_sure and (limits[1] - limits[0] if limits[1:] else sum(limits)) < PASSES:
            return UNKNOWN
    drift = new_on_each_pass(frame, seeded_in, is_sure)
    return Scalar(None, drift=drift) if drift else UNKNOWN
