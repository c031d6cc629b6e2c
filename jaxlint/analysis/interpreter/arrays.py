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
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge import arrays, host
from jaxlint.knowledge.classes import NOT_IDEMPOTENT
from jaxlint.knowledge.libraries import NUMBER_RANGES
from jaxlint.knowledge.objects import COLLECTIVES


def call_array_function(frame: Frame, name: str, call: Call) -> Value | None:
    """None if the tables do not know the function."""
    first = call.value(0)
    if isinstance(first, Leaf):
        if name in NOT_IDEMPOTENT:
            return Leaf(first.name, call.place)
        return first if name in arrays.STACKING_FUNCTIONS else UNKNOWN
    if name in COLLECTIVES:
        frame.region.root.uses_mapped_axis |= not frame.region.traced
    source = traced_among([argument.value for argument in call.arguments])
    if source and frame.region.traced and _needs_traced_value(frame, name, call):
        return UNKNOWN
    if name in arrays.METADATA_FUNCTIONS:
        return shape_at(frame, call.place) if name.endswith("shape") else Scalar(int)
    if name in host.NUMPY_ARRAY_FUNCTIONS:
        counts = Counting(_length(name, call), None) if name in NUMBER_RANGES else None
        return UNKNOWN if source else Array("numpy", call.place, _drift(name, call), counts)
    if name in arrays.PRESERVING_FUNCTIONS:
        return first if isinstance(first, Traced) else UNKNOWN
    if _returns_several(name, call):
        return Sequence(call.place, frame.region, "tuple", None)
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


def shape_at(frame: Frame, place: Place) -> Sequence:
    return Sequence(place, frame.region, "tuple", None, Scalar(int))


def _returns_several(name: str, call: Call) -> bool:
    if name == "jax.numpy.where":
        return len(call.positional) < 3
    options = arrays.TUPLE_OPTIONS.get(name, ())
    return name in arrays.ARRAY_SEQUENCE_FUNCTIONS or not call.keywords.keys().isdisjoint(options)


def _needs_traced_value(frame: Frame, name: str, call: Call) -> bool:
    consumer = f"`{name.replace('jax.numpy.', 'jnp.').replace('numpy.', 'np.')}`"
    if _check_concrete(frame, call, arrays.CONCRETE_PARAMETERS.get(name, {}), consumer):
        return True
    read, sizing = _read_by_host(name, call), _sizing(name, call)
    argument = read or sizing
    source = traced_among([argument.value]) if argument else None
    if argument and source:
        subject = argument.place or call.place
        tracers.concretize(
            frame, source, "host" if read else "shape", consumer, subject, call.place, name
        )
    return source is not None


def _read_by_host(name: str, call: Call) -> Argument | None:
    for argument in call.positional[: None if name in host.HOST_READERS_OF_ANY else 1]:
        if isinstance(argument.value, Traced) and name in host.HOST_READERS:
            return argument
        is_sequence = isinstance(argument.value, Sequence) and traced_among([argument.value])
        if is_sequence and name in host.HOST_READERS_OF_SEQUENCES:
            return argument
    return None


def _sizing(name: str, call: Call) -> Argument | None:
    """The tracer whose values decide the result's shape, where no option fixes that."""
    if name in arrays.SIZING_ARGUMENTS:
        position, parameter, option, option_position = arrays.SIZING_ARGUMENTS[name]
        argument, is_fixed = (
            call.argument(position, parameter),
            call.argument(option_position, option),
        )
    elif name in arrays.SIZED_FUNCTIONS and (name != "jax.numpy.where" or len(call.arguments) == 1):
        argument, is_fixed = call.argument(0), call.keywords.get(arrays.SIZED_FUNCTIONS[name])
    else:
        return None
    is_traced = argument is not None and isinstance(argument.value, Traced)
    return argument if is_traced and not (is_fixed or call.is_open) else None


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
