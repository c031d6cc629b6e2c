"""Functions and methods of JAX, NumPy and their kin, as the knowledge tables describe them."""

from __future__ import annotations

from collections.abc import Mapping

from jaxlint.analysis.interpreter import tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.lattice import children, traced_among
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Counting,
    Indexer,
    Leaf,
    Scalar,
    Sequence,
    Traced,
    Value,
    constant_of,
)
from jaxlint.knowledge import arrays, host
from jaxlint.knowledge.classes import NOT_IDEMPOTENT
from jaxlint.knowledge.libraries import NUMBER_RANGES


def call_array_function(frame: Frame, name: str, call: Call) -> Value | None:
    """None if the tables do not know the function."""
    first = call.value(0)
    if isinstance(first, Leaf):
        if name in NOT_IDEMPOTENT:
            return Leaf(first.name, call.place)
        return first if name in arrays.STACKING_FUNCTIONS else UNKNOWN
    if frame.region.traced and _needs_traced_value(frame, name, call):
        return UNKNOWN
    if name in arrays.METADATA_FUNCTIONS:
        is_shape = name.endswith("shape")
        return (
            Sequence(call.place, frame.region, "tuple", None, Scalar(int))
            if is_shape
            else Scalar(int)
        )
    source = traced_among(argument.value for argument in call.arguments)
    if name in NUMBER_RANGES:
        return Array("numpy", call.place, _drift(name, call), Counting(_length(name, call), None))
    if name in host.NUMPY_ARRAY_FUNCTIONS:
        return UNKNOWN if source else Array("numpy", call.place, _drift(name, call))
    if name in arrays.PRESERVING_FUNCTIONS:
        return first if isinstance(first, Traced) else UNKNOWN
    returns_several = (
        name in arrays.ARRAY_SEQUENCE_FUNCTIONS
        or not call.keywords.keys().isdisjoint(arrays.TUPLE_OPTIONS.get(name, ()))
        or (name in arrays.SIZED_FUNCTIONS and name.endswith("where") and len(call.positional) < 3)
    )
    if returns_several:
        return Sequence(call.place, frame.region, "tuple", None, UNKNOWN)
    if name in arrays.ARRAY_FUNCTIONS:
        result = tracers.computed(frame, source, call.place, name in arrays.BOOLEAN_FUNCTIONS)
    elif name not in arrays.CONVERSION_FUNCTIONS:
        return None
    elif source and (frame.region.staged or not name.endswith("_like")):
        result = tracers.derived(frame, source)
    else:
        result = Array("jax", call.place)
    if isinstance(result, Array):
        result.drift = _drift(name, call)
    return result


def _needs_traced_value(frame: Frame, name: str, call: Call) -> bool:
    short = f"`{name.replace('jax.numpy.', 'jnp.').replace('numpy.', 'np.')}`"
    if _check_concrete(frame, call, arrays.CONCRETE_PARAMETERS.get(name, {}), short):
        return True
    for position, argument in enumerate(call.positional):
        if position and name not in host.HOST_READERS_OF_ANY:
            break
        value = argument.value
        is_sequence = isinstance(value, Sequence)
        source = traced_among([value]) if is_sequence or isinstance(value, Traced) else None
        subject = argument.place or call.place
        if source and name in (
            host.HOST_READERS_OF_SEQUENCES if is_sequence else host.HOST_READERS
        ):
            tracers.concretize(frame, source, "host", short, subject, call.place, name)
            return True
        keyword = arrays.SIZED_FUNCTIONS.get(name)
        is_sized = keyword in call.keywords or call.is_open
        is_selection = name.endswith(".where") and len(call.arguments) > 1
        if isinstance(value, Traced) and keyword and not is_sized and not is_selection:
            tracers.concretize(frame, value, "shape", short, subject, call.place, name)
            return True
    return False


def _check_concrete(
    frame: Frame, call: Call, parameters: Mapping[str, int | None], consumer: str
) -> bool:
    found = False
    for keyword, position in parameters.items():
        if argument := call.argument(position, keyword):
            found |= _demand_concrete(frame, call, argument, f"`{keyword}` of {consumer}")
    return found


def _demand_concrete(frame: Frame, call: Call, argument: Argument, consumer: str) -> bool:
    source = traced_among([argument.value])
    if source:
        tracers.concretize(frame, source, "number", consumer, argument.place or call.place)
    return source is not None


def _drift(name: str, call: Call) -> Loop | None:
    """The loop in which the result's shape keeps changing."""
    first = call.value(0)
    if name in arrays.STACKING_FUNCTIONS and isinstance(first, Array | Sequence):
        return first.drift
    if name in arrays.JOINING_FUNCTIONS and isinstance(first, Sequence):
        return first.drift
    is_one_extent = len(call.positional) == 1 or not name.endswith("arange")
    if name in arrays.SHAPE_CONSTRUCTORS and is_one_extent:
        extents = (e for e in (first, *children(first)) if isinstance(e, Scalar) and e.drift)
        return next((extent.drift for extent in extents), None)
    return None


def _length(name: str, call: Call) -> int | None:
    if name.endswith("arange"):
        length = constant_of(call.value(0)) if len(call.arguments) == 1 else None
    else:
        length = constant_of(call.value(2, "num"))
    return length if isinstance(length, int) else None


def call_array_method(frame: Frame, receiver: Traced | Array, name: str, call: Call) -> Value:
    source = traced_among([receiver, *(argument.value for argument in call.arguments)])
    if name in arrays.CONCRETIZING_METHODS:
        if isinstance(receiver, Traced):
            tracers.concretize(frame, receiver, "number", f"`.{name}()`", call.receiver, call.place)
        return UNKNOWN
    if name == "nonzero" and isinstance(receiver, Traced):
        _needs_traced_value(
            frame, "jax.numpy.nonzero", call.after(Argument(receiver, call.receiver))
        )
    if name not in arrays.ARRAY_METHODS:
        return receiver if name == "copy" and isinstance(receiver, Traced) else UNKNOWN
    parameters = arrays.CONCRETE_METHOD_PARAMETERS.get(name, {})
    if isinstance(receiver, Traced) or receiver.library:
        _check_concrete(frame, call, parameters, f"`.{name}()`")
        for argument in call.positional if name in arrays.VARIADIC_SHAPE_METHODS else ():
            _demand_concrete(frame, call, argument, f"`.{name}()`")
    if isinstance(receiver, Traced) and source:
        return tracers.derived(frame, source, is_boolean=name in arrays.BOOLEAN_METHODS)
    assert isinstance(receiver, Array)
    drift = receiver.drift if name == "astype" else None
    return (
        Array(receiver.library, call.place, drift)
        if drift or receiver.library == "jax"
        else UNKNOWN
    )


def call_indexed_update(frame: Frame, indexer: Indexer, name: str, call: Call) -> Value:
    if not indexer.is_indexed or name not in arrays.INDEXED_UPDATES:
        return UNKNOWN
    source = traced_among([indexer.array, *(argument.value for argument in call.arguments)])
    is_array = source or isinstance(indexer.array, Array)
    return tracers.computed(frame, source, call.place) if is_array else UNKNOWN
