"""Python's built-in functions that compute with numbers, or go through a container."""

from __future__ import annotations

from functools import partial, reduce
from keyword import iskeyword

from jaxlint.analysis.interpreter import (
    host,
    iteration,
    numbers,
    operators,
    protocols,
    selections,
    shapes,
    sizes,
    tracers,
    trees,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.interpreter.handlers import handles, short_name
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Consumer
from jaxlint.analysis.model.lattice import children, element_of, is_number, traced_among
from jaxlint.analysis.model.values import (
    SOME_BOOL,
    UNKNOWN,
    Counting,
    Imported,
    Marker,
    Scalar,
    Sequence,
    SequenceKind,
    Value,
    constant,
    constant_of,
    is_traced,
)
from jaxlint.knowledge.python import OPERATORS

_NUMBER_TYPES: dict[str, type] = {"int": int, "float": float, "complex": complex, "bool": bool}
_COLLECTORS: dict[str, SequenceKind] = {
    "tuple": "tuple",
    "list": "list",
    "sorted": "list",
    "set": "set",
}


def _consumer(callee: Imported) -> Consumer:
    return Consumer("function", callee.name.dotted)


@handles(*_NUMBER_TYPES)
def _number(frame: Frame, callee: Imported, call: Call) -> Value:
    name, value = short_name(callee), call.value(0)
    if isinstance(value, Marker):
        return value
    if call.positional and not isinstance(value, Scalar):
        subject, consumer = call.positional[0].place or call.place, _consumer(callee)
        tracers.need_value(frame, value, "number", consumer, subject)
    kind = _NUMBER_TYPES[name]
    if isinstance(value, Scalar) and value.kind is kind:
        return value
    if kind is int:
        return numbers.rounded(value, int, int)
    if kind is not float:
        return Scalar(kind)
    drift = (
        value.drift if isinstance(value, Scalar) else selections.reading(frame, value, call.place)
    )
    return Scalar(float, drift=drift)


@handles("round")
def _round(frame: Frame, callee: Imported, call: Call) -> Value:
    value, digits = call.value(0), call.argument(1, "ndigits")
    if is_traced(value):
        return tracers.if_differentiable(frame, tracers.derived(frame, value), False)
    if not is_number(value):
        frame.may_wait()
    places = constant_of(digits.value) if digits else None
    if places is not None and not isinstance(places, int):
        return UNKNOWN
    kind = getattr(value, "kind", None) if is_number(value) else None
    rounding = partial(round, ndigits=places)
    rounded = numbers.rounded(value, rounding, kind and (kind if digits else int))
    return host.in_other_units(value, rounded) if places else rounded  # Whole seconds time nothing.


@handles("min", "max", "any", "all")
def _choose(frame: Frame, callee: Imported, call: Call) -> Value:
    name, values = short_name(callee), [argument.value for argument in call.positional]
    _run_key(frame, callee, call)
    is_one_sequence = len(values) == 1 and isinstance(values[0], Sequence)
    candidates = list(children(values[0])) if is_one_sequence else values
    source = traced_among(value for value in candidates if is_traced(value))
    has_one_item = isinstance(only := call.value(0), Sequence) and len(only.items or ()) == 1
    is_compared = len(values) > 1 or not has_one_item or name in ("any", "all")
    if source and (source.is_single or len(values) > 1) and is_compared and not call.keywords:
        written = next((a.place for a in call.positional if traced_among([a.value])), None)
        tracers.need_value(
            frame, source, "truth", _consumer(callee), written or call.place, call.place
        )
    frame.may_wait()
    if name in ("any", "all") and frame.guard == "checks-for-tracers":
        return SOME_BOOL  # A helper that returns it does the checking for its caller.
    if name == "max" and is_one_sequence and "key" not in call.keywords:
        return selections.longest(frame, values[0], call.place) or UNKNOWN
    if len(values) < 2 or source or call.keywords or call.is_open:
        return UNKNOWN
    return reduce(partial(numbers.extreme, min if name == "min" else max), values)


@handles("pow")
def _pow(frame: Frame, callee: Imported, call: Call) -> Value:
    if len(call.arguments) != 2:
        return UNKNOWN
    return operators.combine(
        frame, "Power", call.value(0, "base"), call.value(1, "exp"), call.place
    )


@handles("divmod")
def _divmod(frame: Frame, callee: Imported, call: Call) -> Value:
    operands = call.value(0), call.value(1)
    parts = [
        operators.combine(frame, op, *operands, call.place) for op in ("FloorDivide", "Modulo")
    ]
    return Sequence(call.place, frame.region, "tuple", parts)


@handles("abs", "sum", "math.prod")
def _arithmetic(frame: Frame, callee: Imported, call: Call) -> Value:
    value = element_of(call.value(0)) if short_name(callee) in ("prod", "sum") else call.value(0)
    if isinstance(value, Instance) and short_name(callee) == "abs":
        return protocols.call(frame, value, "__abs__", call.place) or UNKNOWN
    if isinstance(value, Scalar) and value.drift and short_name(callee) == "abs":
        return Scalar(value.kind, drift=value.drift.through(abs))
    return tracers.derived(frame, value) if is_traced(value) else UNKNOWN


@handles(*(f"operator.{stem}{'_' * iskeyword(stem)}" for stem in OPERATORS))
def _operator(frame: Frame, callee: Imported, call: Call) -> Value:
    operation = OPERATORS[short_name(callee).removesuffix("_")]
    return operators.combine(frame, operation, call.value(0), call.value(1), call.place)


@handles("functools.reduce")
def _reduce(frame: Frame, callee: Imported, call: Call) -> Value:
    frame.may_wait()
    return trees.reduce(frame, call, element_of(call.value(1)), call.argument(2, "initial"))


def _run_key(frame: Frame, callee: Imported, call: Call) -> None:
    if "key" in call.keywords and len(call.positional) == 1:
        iteration.order_by_key(frame, call.value(0), _consumer(callee), call)


@handles(*_COLLECTORS)
def _collect(frame: Frame, callee: Imported, call: Call) -> Value:
    name, source = short_name(callee), iteration.iterated(frame, call.value(0), call.place)
    is_compared = name == "sorted" and isinstance(source, Sequence) and "key" not in call.keywords
    _run_key(frame, callee, call)
    compared = list(children(source)) if is_compared else []
    if compared[1:] and is_traced(compared[0]) and compared[0].is_single:
        subject = call.positional[0].place or call.place
        tracers.need_value(frame, compared[0], "truth", _consumer(callee), subject, call.place)
    items: list[Value] | None = None if call.positional or call.is_open else []
    if isinstance(source, Sequence) and source.items is not None and name in ("tuple", "list"):
        items = list(source.items)
    length = sizes.length_of(source) if name != "set" else None
    return Sequence(
        call.place,
        frame.region,
        _COLLECTORS[name],
        items,
        iteration.any_item(frame, source),
        length,
        source if isinstance(source, Counting) and name in ("list", "tuple") else None,
    )


@handles("len")
def _len(frame: Frame, callee: Imported, call: Call) -> Value:
    value = call.value(0)
    # An empty list is most likely filled somewhere out of sight.
    if isinstance(value, Sequence) and (
        value.items or (value.kind == "tuple" and value.items == [])
    ):
        return constant(len(value.items))
    if isinstance(value, Sequence):
        return Scalar(int, drift=value.drift, is_rank=value.is_shape, is_a_length=True)
    own = protocols.call(frame, value, "__len__", call.place)
    is_counted = isinstance(own, Scalar) and own.drift is not None
    return own if own and is_counted else shapes.long_axis(value) or Scalar(int, is_a_length=True)
