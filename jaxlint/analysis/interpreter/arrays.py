"""Functions and methods of JAX, NumPy and their kin, as the knowledge tables describe them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.interpreter import (
    donation,
    escapes,
    keys,
    named_tuples,
    numbers,
    queueing,
    shapes,
    sizes,
    tracers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.events import Consumer
from jaxlint.analysis.model.lattice import (
    is_all_traced,
    is_number,
    leaves,
    something_from,
    traced_among,
)
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    Array,
    Counting,
    Imported,
    Indexer,
    Marker,
    Scalar,
    Sequence,
    Step,
    Value,
    constant_of,
    is_concrete_array,
    is_traced,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge import arrays, host
from jaxlint.knowledge.classes import NOT_IDEMPOTENT
from jaxlint.knowledge.concrete import COUNTS_OR_ARRAYS
from jaxlint.knowledge.contracts import MODEL_PRIMITIVES
from jaxlint.knowledge.derivatives import DIFFERENTIABLE_FUNCTIONS, DIFFERENTIABLE_METHODS
from jaxlint.knowledge.keys import DROPOUTS, FOLDERS, KEY_CONSUMERS, KEY_MAKERS, SEEDERS, SELECTORS
from jaxlint.knowledge.libraries import NUMBER_RANGES
from jaxlint.knowledge.objects import MAY_GIVE_A_NUMBER, NEED_A_TRACE
from jaxlint.knowledge.sizes import COUNTING_FUNCTIONS, SIZE_KEEPING_METHODS


def call_array_function(frame: Frame, name: str, call: Call) -> Value | None:
    """None if the tables do not know the function."""
    result = _result_of(frame, name, call)
    if frame.session.has_donated and isinstance(result, Array) and not name.endswith("_like"):
        donation.note_operands(frame, ((each.value, each.place) for each in call.positional))
    if name in KEY_CONSUMERS and not (name in DROPOUTS and constant_of(call.value(1, "rate")) == 0):
        keys.consume(frame, name, call, result)
    elif name in FOLDERS and isinstance(result, Array):
        keys.fold(frame, call, result)
    elif name in SEEDERS and isinstance(result, Array):
        keys.seed(frame, call, result)
    if result is None:
        return None
    if isinstance(result, Array) and name in KEY_MAKERS:
        result.dtype = "key"
    if isinstance(result, Array) and name in arrays.KEEPS_A_MASK:
        result.dtype = "bool" if getattr(call.value(0), "dtype", None) == "bool" else None
    queueing.note_operation(frame, name, call)
    return tracers.if_differentiable(
        frame, result, name in DIFFERENTIABLE_FUNCTIONS and not _may_drop_the_derivative(name, call)
    )


def _may_drop_the_derivative(name: str, call: Call) -> bool:
    """By a conversion to integers, or by using the tracer only as a condition."""
    if name in SELECTORS:
        return is_traced(call.value(0))
    has_a_type = any(type(each.value) is Imported for each in call.positional)
    may_have_a_type = name in arrays.CONVERSION_FUNCTIONS and len(call.positional) > 1
    return "dtype" in call.keywords or has_a_type or may_have_a_type


def _result_of(frame: Frame, name: str, call: Call) -> Value | None:
    first = call.value(0)
    if isinstance(first, Marker):
        if name in NOT_IDEMPOTENT:
            return first.changed(call.place, frame.region)
        return first if name in arrays.STACKING_FUNCTIONS else UNKNOWN
    if check_concrete_parameters(frame, name, call) or _reads_a_tracer(frame, name, call):
        return UNKNOWN
    if number := numbers.call_number_function(name, call):
        return number
    source = traced_among([argument.value for argument in call.arguments])
    if name in arrays.METADATA_FUNCTIONS:
        return shape_at(frame, call.place) if name.endswith("shape") else Scalar(int)
    if name in host.LEFT_TO_THE_TRACER and is_traced(first):
        is_boolean = name.rpartition(".")[2] in arrays.BOOLEAN_METHODS
        return tracers.derived(frame, first, is_boolean=is_boolean)
    if name in host.NUMPY_ARRAY_FUNCTIONS:
        return UNKNOWN if source or _holds_objects(name, call) else _numpy_array(name, call)
    if name in arrays.PRESERVING_FUNCTIONS:
        is_placed = name == arrays.PLACER and call.keywords.keys() <= {"device"}
        if is_placed and is_concrete_array(first) and not frame.region.traced:
            return _placed(first, call.place)
        if not is_traced(first):
            return something_from(first)
        return first if name in arrays.IDENTITY_FUNCTIONS else tracers.derived(frame, first)
    if name in arrays.FLATTENERS and source:
        return Sequence(
            call.place, frame.region, "tuple", [tracers.derived(frame, source), UNKNOWN]
        )
    if _returns_several(name, call):
        part = tracers.computed(frame, source, call.place)
        return Sequence(call.place, frame.region, "tuple", None, part if part.origin else UNKNOWN)
    if name in arrays.ARRAY_FUNCTIONS:
        result = tracers.computed(frame, source, call.place)
        result.dtype = "bool" if name in arrays.BOOLEAN_FUNCTIONS else None
    elif name not in arrays.CONVERSION_FUNCTIONS:
        return _by_default(frame, name, source, call)
    elif source and (frame.region.staged or not name.endswith("_like")):
        result = tracers.derived(frame, source)
    elif _makes_an_array(name, call):
        result = tracers.computed(frame, None, call.place)
    else:
        result = Array("jax", call.place)
    if name in arrays.CONVERSION_FUNCTIONS and any(
        _is_boolean_type(a.value) for a in call.arguments
    ):
        result.dtype = "bool"
    result.shape = shapes.of_result(name, call)
    return result


def _placed(array: Array, place: Place) -> Array:
    """Its buffer may be the same or not, but a key stays the key that it was."""
    if array.dtype == "key":
        return array
    return Array("jax", place, None, array.is_single, array.dtype, array.shape, drift=array.drift)


def _makes_an_array(name: str, call: Call) -> bool:
    """Whether a conversion has no JAX array that it could give back as it is."""
    if name in arrays.NEW_ARRAY_FUNCTIONS:
        return not (call.argument(2, "copy") or call.is_open)
    data = call.value(1, "fill_value") if name in arrays.FILLING_FUNCTIONS else call.value(0)
    if isinstance(data, Sequence):
        return name in arrays.STACKING_FUNCTIONS or len(data.items or ()) > 1
    return is_number(data) or (isinstance(data, Array) and data.library == "numpy")


def _holds_objects(name: str, call: Call) -> bool:
    return (name == "numpy.full" and call.value(1, "fill_value") is NONE) or any(
        (isinstance(each.value, Imported) and each.value.name.dotted in host.OBJECT_DTYPES)
        or constant_of(each.value) in host.OBJECT_CODES
        for each in call.arguments
    )


def _numpy_array(name: str, call: Call) -> Array:
    shape = shapes.of_result(name, call)
    if shape is None and name in host.NUMPY_ARRAYS_WITH_AXES:
        shape = (None,)  # Only its first axis is asked about.
    counts = Counting(shape[0] if shape else None, None) if name in NUMBER_RANGES else None
    return Array("numpy", call.place, shape=shape, counts=counts)


def _by_default(frame: Frame, name: str, source: Array | None, call: Call) -> Value | None:
    if name in MAY_GIVE_A_NUMBER:
        return UNKNOWN
    if name in arrays.TREE_FUNCTIONS or name in arrays.RESHAPE_A_TREE:
        tree = call.value(1 if name in arrays.TREE_FUNCTIONS else 0)
        held = traced_among([tree]) if is_all_traced(tree) else None
        return tracers.derived(frame, held, False) if held else UNKNOWN
    if name in MODEL_PRIMITIVES or name in NEED_A_TRACE:
        is_observed = "obs" in call.keywords or name.startswith("jax.lax.p")
        if frame.region.staged and not is_observed:
            return tracers.computed(frame, source, call.place)
    is_jax = name.startswith(arrays.ARRAY_MODULES) and name not in arrays.PYTHON_RESULTS
    return tracers.derived(frame, source, is_single=False) if source and is_jax else None


def shape_at(frame: Frame, place: Place, array: Value = UNKNOWN) -> Sequence:
    shape = Sequence(place, frame.region, "tuple", None, Scalar(int, is_a_length=True))
    shape.is_shape, shape.first = True, shapes.long_axis(array)
    return shape


def _returns_several(name: str, call: Call) -> bool:
    if name == "jax.numpy.where":
        return len(call.positional) < 3
    options = arrays.TUPLE_OPTIONS.get(name, ())
    return name in arrays.ARRAY_SEQUENCE_FUNCTIONS or not call.keywords.keys().isdisjoint(options)


def _reads_a_tracer(frame: Frame, name: str, call: Call) -> bool:
    consumer = Consumer("function", name)
    if name in host.HOST_READERS or name in host.HOST_READERS_OF_SEQUENCES:
        for argument in call.positional[: None if name in host.HOST_READERS_OF_ANY else 1]:
            value = named_tuples.as_plain(frame, argument.value, call.place)
            if isinstance(value, Sequence) and name in host.HOST_READERS_OF_SEQUENCES:
                value = traced_among([value]) or UNKNOWN
            elif name not in host.HOST_READERS or isinstance(value, Scalar):
                frame.may_wait()
                continue
            subject = argument.place or call.place
            if tracers.need_value(frame, value, "host", consumer, subject, call.place):
                return True
    elif sizing := _sizing(name, call):
        value, subject = sizing.value, sizing.place or call.place
        is_staged = frame.region.staged and not frame.guard and name in arrays.STAGE_EVEN_CONSTANTS
        if is_staged and not (is_traced(value) and value.option is None):
            value = tracers.tracer(Step(call.place, "while tracing, this traces even a constant"))
        frame.may_wait()
        is_needed = is_traced(value)
        return is_needed and tracers.need_value(
            frame, value, "shape", consumer, subject, call.place
        )
    return False


def _sizing(name: str, call: Call) -> Argument | None:
    """The argument whose values decide the result's shape, where no option fixes that."""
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
    return None if is_fixed or call.is_open else argument


def check_concrete_parameters(frame: Frame, name: str, call: Call) -> bool:
    """Say whether a parameter that must be concrete gets a tracer."""
    if not frame.region.traced:
        return False
    parameters = dict(arrays.CONCRETE_PARAMETERS.get(name, {}))
    for keyword, position in COUNTS_OR_ARRAYS.get(name, {}).items():
        value = call.value(position or 0, keyword)
        if isinstance(value, Array) and value.shape == ():
            parameters[keyword] = position
    if name in arrays.PATTERN_FUNCTIONS:
        parameters = {each: None for each in call.keywords if each != "tensor"}
    if name in COUNTING_FUNCTIONS and len(call.arguments) == len(call.positional) == 1:
        parameters = {"stop": 0}  # Whatever its signature calls the first.
    return check_parameters(frame, call, parameters, Consumer("function", name))


def check_parameters(
    frame: Frame, call: Call, parameters: Mapping[str, int | None], consumer: Consumer
) -> bool:
    found = False
    for keyword, position in parameters.items():
        if argument := call.argument(position, keyword):
            found |= _need_numbers(frame, call, argument, consumer._replace(parameter=keyword))
    return found


def _need_numbers(frame: Frame, call: Call, argument: Argument, consumer: Consumer) -> bool:
    value = argument.value
    changing = (leaf for leaf in leaves(value) if isinstance(leaf, Scalar) and leaf.drift)
    source = traced_among([value]) or next(changing, None)
    subject = argument.place or call.place
    return source is not None and tracers.need_value(frame, source, "number", consumer, subject)


def call_array_method(frame: Frame, receiver: Array, name: str, call: Call) -> Value:
    result = _result_of_method(frame, receiver, name, call)
    result = tracers.if_differentiable(frame, result, name in DIFFERENTIABLE_METHODS)
    drift = receiver.drift if name in SIZE_KEEPING_METHODS else None
    if drift and name == "reshape" and _gives_every_extent(call):
        drift = None
    return sizes.sized(frame, result, drift, receiver.place or call.place)


def _gives_every_extent(call: Call) -> bool:
    extents = (constant_of(leaf) for each in call.positional for leaf in leaves(each.value))
    return all(type(each) is int and each > 0 for each in extents)


def _result_of_method(frame: Frame, receiver: Array, name: str, call: Call) -> Value:
    consumer = Consumer("method", name)
    if name == "tolist" and receiver.counts:
        return replace(receiver.counts, kind=float)
    if name == arrays.NAMESPACE_METHOD and receiver.origin:
        return Imported(ModuleName("jax.numpy"))
    if name in arrays.CONCRETIZING_METHODS:
        tracers.need_value(frame, receiver, "number", consumer, call.receiver, call.place)
        return UNKNOWN
    if name == "nonzero":
        _reads_a_tracer(frame, "jax.numpy.nonzero", call.after(Argument(receiver, call.receiver)))
    if name not in arrays.ARRAY_METHODS:
        is_copy = name == "copy" and receiver.origin
        if is_copy:
            return tracers.derived(frame, receiver, receiver.is_single)
        return escapes.call_unseen_function(frame, call)  # As in `state.apply_fn(params, x)`.
    if receiver.library and frame.region.traced:
        check_parameters(frame, call, arrays.CONCRETE_METHOD_PARAMETERS.get(name, {}), consumer)
        extents = (*call.positional, *call.unplaced)
        for argument in extents if name in arrays.VARIADIC_SHAPE_METHODS else ():
            _need_numbers(frame, call, argument, consumer)
    if receiver.origin:
        source = traced_among([receiver, *(argument.value for argument in call.arguments)])
        return tracers.derived(
            frame, source or receiver, is_boolean=_gives_a_mask(receiver, name, call)
        )
    is_numpy = receiver.library == "numpy" and not frame.region.is_rehearsal  # Or a placeholder.
    if is_numpy and name in host.READING_METHODS and is_traced(call.value(0)):
        subject = call.positional[0].place or call.place
        tracers.need_value(frame, call.value(0), "host", consumer, subject, call.place)
    if receiver.library == "jax" and name in arrays.COMPUTING_METHODS:
        return tracers.computed(frame, None, call.place)
    return Array("jax", call.place) if receiver.library == "jax" else UNKNOWN


def _gives_a_mask(receiver: Array, method: str, call: Call) -> bool:
    if method == "astype":
        return _is_boolean_type(call.value(0, "dtype"))
    is_kept = receiver.dtype == "bool" and method in SIZE_KEEPING_METHODS
    return is_kept or method in arrays.BOOLEAN_METHODS


def _is_boolean_type(value: Value) -> bool:
    return isinstance(value, Imported) and value.name.dotted in arrays.BOOLEAN_TYPES


def call_indexer_method(frame: Frame, indexer: Indexer, name: str, call: Call) -> Value:
    if not indexer.is_indexed or not (name in arrays.INDEXED_UPDATES or name == "get"):
        return UNKNOWN
    source = traced_among([indexer.array, *(argument.value for argument in call.arguments)])
    is_array = source or isinstance(indexer.array, Array)
    return tracers.computed(frame, source, call.place) if is_array else UNKNOWN
