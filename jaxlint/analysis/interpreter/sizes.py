"""How the size of an array or a list follows what a loop changes."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import replace

from jaxlint.analysis.interpreter import counters, numbers, selections
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.drift import PASSES, Drift
from jaxlint.analysis.model.lattice import children, is_number, leaves
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    UNSET,
    Array,
    Counting,
    Scalar,
    Sequence,
    Value,
    constant,
    constant_of,
    drift_of,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge import arrays, sizes

Bounds = tuple[Value, Value, Value]


def length_of(value: Value) -> Drift | None:
    return value.drift if isinstance(value, Sequence | Counting) else None


def size_of(value: Value) -> Drift | None:
    return value.drift if isinstance(value, Array | Sequence) else None


def _first(drifts: Iterable[Drift | None]) -> Drift | None:
    return next(filter(None, drifts), None)


def _extent(value: Value) -> Drift | None:
    """For a length, or a shape."""
    return _first(each.drift for each in (value, *children(value)) if isinstance(each, Scalar))


def shared(operation: str, left: Value, right: Value) -> Drift | None:
    """For an operator, which broadcasts."""
    one, other = (each.drift if isinstance(each, Array) else None for each in (left, right))
    if operation == "MatrixMultiply":  # An axis that changes on both sides may be summed away.
        return None if other else one
    return one or other


def sized(frame: Frame, result: Value, drift: Drift | None, place: Place) -> Value:
    """`result`, which is known to be an array, with a size that changes."""
    if drift is None or not (isinstance(result, Array) or is_unknown(result)):
        return result
    if isinstance(result, Array):
        return replace(result, drift=drift, place=result.place or place)
    return result if frame.region.traced else Array(None, place, drift=drift)


def of_call(frame: Frame, name: str, call: Call, result: Value) -> Value:
    """`result`, with what is known of its size."""
    if name in sizes.JOINING_FUNCTIONS:
        first = call.value(0)
        pieces = first.items if isinstance(first, Sequence) else None
        if name in sizes.ADDING_FUNCTIONS:
            pieces = [first, call.value(sizes.ADDING_FUNCTIONS[name], "values")]
        if pieces is None or len(pieces) < 2:
            return sized(frame, result, size_of(first), call.place)
        return of_join(frame, pieces, result, call.place, _axis_of_join(name, call))
    if name in sizes.PADDING_FUNCTIONS:
        return _padded(frame, call, result)
    if name in sizes.DELETING_FUNCTIONS:
        return _with_one_less(frame, call, result)
    if name in sizes.LOCATING_FUNCTIONS and len(call.arguments) == 1:
        return _positions(frame, name, call, result)
    if name in arrays.STACKING_FUNCTIONS:
        rows = (call.value(0), *children(call.value(0)))  # As in `[tokens]`.
        lengths = (each.length if is_unknown(each) else size_of(each) for each in rows)
        drifts = list(filter(None, lengths))
        running = (each for each in drifts if frame.region.pass_of(each.loop))
        return sized(frame, result, _first((*running, *drifts)), call.place)
    is_drifting = any(drift_of(each.value) or children(each.value) for each in call.arguments)
    return sized(frame, result, _of_result(name, call), call.place) if is_drifting else result


def of_join(
    frame: Frame, pieces: list[Value], result: Value, place: Place, axis: int | None = None
) -> Value:
    return counters.resized(frame, sized(frame, result, joined(pieces, axis), place))


def _axis_of_join(name: str, call: Call) -> int | None:
    given = call.argument(1, "axis")
    axis = constant_of(given.value) if given else 0
    return axis if name in sizes.JOINING_ALONG_AN_AXIS and type(axis) is int else None


def _padded(frame: Frame, call: Call, result: Value) -> Value:
    """A width that is worked out is as a rule meant to bring the array to a fixed size."""
    widths = list(leaves(call.value(1, "pad_width")))
    if remainder := _first(drift_of(each) for each in widths if fills_up(each)):
        return sized(frame, result, remainder._replace(is_remainder=False), call.place)
    counts = list(map(constant_of, widths))
    is_fixed = all(type(count) is int for count in counts) and any(counts)
    return of_join(frame, [call.value(0), UNKNOWN], result, call.place) if is_fixed else result


def _with_one_less(frame: Frame, call: Call, result: Value) -> Value:
    """After a join, it may take off just what that has added."""
    size = size_of(call.value(0))
    drift = _within(size, (constant(1), NONE, NONE)) if size and size.is_bare else None
    return counters.resized(frame, sized(frame, result, drift, call.place))


def _positions(frame: Frame, name: str, call: Call, result: Value) -> Value:
    if (drift := selections.picked_by(frame, call.value(0))) is None:
        return result
    positions = Array(None, call.place, drift=drift)
    by_axis = Sequence(call.place, frame.region, "tuple", None, positions)
    return by_axis if sizes.LOCATING_FUNCTIONS[name] else positions


def fills_up(value: Value) -> bool:
    drift = drift_of(value)
    return drift is not None and drift.is_remainder


def _of_result(name: str, call: Call) -> Drift | None:
    first = call.value(0)
    if name in sizes.KEEPS_THE_SIZE and (name != "jax.numpy.where" or call.argument(2)):
        return size_of(first)
    if name in sizes.PICKING_FUNCTIONS:
        return size_of(call.value(1, "indices"))
    if name in sizes.COUNTING_FUNCTIONS and call.argument(1):
        return None if call.argument(2, "step") else width((first, call.value(1), constant(None)))
    if name in sizes.EXTENT_FUNCTIONS:
        return _first(_extent(each.value) for each in call.positional)
    if name in sizes.SIZING_PARAMETERS:
        position, keyword = sizes.SIZING_PARAMETERS[name]
        count = _extent(call.value(position, keyword))
        return count or (size_of(first) if name in sizes.REPEATING_FUNCTIONS else None)
    parameters = arrays.CONCRETE_PARAMETERS.get(name, {})
    if "shape" in parameters:
        return _extent(call.value(parameters["shape"], "shape"))
    return of_draw(call) if name.startswith("numpy.random.") else None


def of_draw(call: Call) -> Drift | None:
    """For NumPy's random numbers."""
    return _extent(call.value(None, "size"))


def joined(pieces: list[Value], axis: int | None = None) -> Drift | None:
    """One piece may change. Where two do, one is as a rule the other's padding."""
    changing = [drift for piece in pieces if (drift := size_of(piece))]
    if len(changing) != 1 or changing[0].is_cut:
        return None
    if changing[0].is_remainder:
        return changing[0]._replace(is_remainder=False)
    added = [_fixed_size(piece, axis) for piece in pieces if not size_of(piece)]
    count = sum(1 if size is None else size for size in added)
    drift = changing[0].through(lambda size: size + count)
    this_join = object()
    return drift._replace(additions=drift.additions | {this_join}) if None in added else drift


def _fixed_size(value: Value, axis: int | None) -> int | None:
    if isinstance(value, Sequence) and value.items is not None:
        return len(value.items)
    shape = value.shape if isinstance(value, Array) else () if is_number(value) else None
    axis = 0 if shape and len(shape) == 1 else axis
    if shape and axis is not None and -len(shape) <= axis < len(shape):
        return shape[axis]
    return 1 if shape is not None and set(shape) <= {1} else None


def width(bounds: Bounds) -> Drift | None:
    """Of a slice whose ends move."""
    lower, upper = (each.drift if isinstance(each, Scalar) else None for each in bounds[:2])
    if lower and upper:
        is_known = lower.source is upper.source and lower.is_exact and upper.is_exact
        drift = upper.along_with(lower, operator.sub) if is_known else None
        return None if drift and drift.stands_still else drift
    fixed = bounds[0] if upper else bounds[1]
    return None if constant_of(fixed) is UNSET else upper or (lower and lower.through(operator.neg))


def sliced(size: Drift | None, slices: list[Bounds]) -> Drift | None:
    """What is left of something whose `size` may change. Which axis that is in is not known."""
    if moving := _first(map(width, slices)):
        return moving
    for bounds in slices:
        size = _within(size, bounds) if size else None
    return size


def _within(size: Drift, bounds: Bounds) -> Drift | None:
    lower, upper, step = map(constant_of, bounds)
    if (lower, upper) == (None, None):
        return size if step in (None, -1) else None
    if size.additions or size.falls or step is not None:
        return None  # It may be a window that slides.
    if count := trimmed_by(bounds):
        return size.through(lambda length: length - count)._replace(is_cut=True)
    limit = upper if lower in (None, 0) else lower if upper is None else 0
    if limit is UNSET:
        return numbers.limited(size, UNKNOWN, min)
    is_wide = isinstance(limit, int) and 3 * abs(limit) > 2 * PASSES
    return numbers.limited(size, constant(abs(limit)), min) if is_wide else None


def trimmed_by(bounds: Bounds) -> int:
    """How many items `[1:]`, `[:-1]` or the like takes off."""
    lower, upper, step = (0 if constant_of(each) is None else constant_of(each) for each in bounds)
    is_fixed = type(lower) is int and type(upper) is int and not step
    return lower - upper if is_fixed and lower >= 0 >= upper else 0
