"""The shape of what an array function makes."""

from __future__ import annotations

from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.lattice import LONG_AXIS, MAX_NESTING, is_number
from jaxlint.analysis.model.values import (
    Array,
    Scalar,
    Sequence,
    Shape,
    Value,
    constant_of,
    is_traced,
)
from jaxlint.knowledge import arrays
from jaxlint.knowledge.keys import SPLIT


def of_result(name: str, call: Call) -> Shape | None:
    first = call.value(0)
    if name in arrays.STACKING_FUNCTIONS:
        return _of_data(first)
    if name in arrays.KEEPS_THE_SHAPE:
        return first.shape if isinstance(first, Array) else None
    if name == SPLIT:
        return (_length(call.value(1, "num")),)  # Only its first axis is asked about.
    if name in arrays.RANGE_FUNCTIONS:
        position, keyword = arrays.RANGE_FUNCTIONS[name]
        is_plain = keyword != "stop" or len(call.arguments) == 1
        return (_length(call.value(position, keyword)) if is_plain else None,)
    extents = _extents(name, call)
    if isinstance(extents, Sequence) and extents.items is not None:
        return tuple(map(_length, extents.items))
    return (_length(extents),) if extents and is_number(extents) else None


def _extents(name: str, call: Call) -> Value | None:
    parameters = arrays.CONCRETE_PARAMETERS.get(name, {})
    argument = call.argument(parameters["shape"], "shape") if "shape" in parameters else None
    return argument.value if argument else None


def _length(value: Value) -> int | None:
    length = constant_of(value)
    return int(length) if isinstance(length, int | float) and 0 <= length < 1e12 else None


def _of_data(value: Value, depth: int = MAX_NESTING) -> Shape | None:
    if isinstance(value, Sequence) and value.kind in ("list", "tuple") and depth:
        inner = _of_data(value.items[0], depth - 1) if value.items else None
        return (len(value.items) if value.items else None, *(inner or ()))
    return value.shape if isinstance(value, Array) else () if is_number(value) else None


def long_axis(array: Value) -> Scalar | None:
    """The length of a tracer, if a loop over that would be long. Calls are told apart by it."""
    length = array.shape[0] if is_traced(array) and array.shape and not array.drift else None
    return Scalar(int, length, is_a_length=True) if length and length >= LONG_AXIS else None
