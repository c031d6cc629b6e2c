"""Arithmetic and comparisons."""

from __future__ import annotations

from typing import TypeGuard

import libcst as cst

from jaxlint.analysis.interpreter import (
    conditions,
    constants,
    containers,
    counters,
    declared,
    donation,
    expectations,
    host,
    numbers,
    protocols,
    queueing,
    selections,
    sizes,
    tracers,
    variables,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.interpreter.numbers import FOLDED, ONE_TO_ONE
from jaxlint.analysis.model.calls import Argument, call_with
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Consumer, Syntax, Timed
from jaxlint.analysis.model.lattice import children, is_number, is_one_item_list, traced_among
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    FALSE,
    SOME_BOOL,
    TRACER_CLASS,
    TRUE,
    UNKNOWN,
    UNSET,
    Array,
    Dict,
    Function,
    Imported,
    LibraryObject,
    Marker,
    Object,
    Scalar,
    Sequence,
    Value,
    constant,
    constant_of,
    drift_of,
    is_concrete_array,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import mentioned
from jaxlint.knowledge.derivatives import DIFFERENTIABLE_OPERATIONS
from jaxlint.knowledge.python import HOST_TYPES, OPERATORS

_SPECIAL_METHODS = {operation: stem for stem, operation in OPERATORS.items()} | {
    "LessThan": "lt",
    "LessThanEqual": "le",
    "GreaterThan": "gt",
    "GreaterThanEqual": "ge",
}
_MAY_CANCEL = frozenset({"Add", "Subtract", "Divide"})
_BITWISE = frozenset({"BitAnd", "BitOr", "BitXor"})


def operation_name(node: cst.CSTNode) -> str:
    return type(node).__name__.removesuffix("Assign")


def evaluate_binary(frame: Frame, node: cst.BinaryOperation) -> Value:
    left, right = frame.evaluate(node.left), frame.evaluate(node.right)
    if frame.session.has_donated:
        donation.note_operands(frame, [(left, frame.at(node.left)), (right, frame.at(node.right))])
    operation = operation_name(node.operator)
    result = combine(frame, operation, left, right, frame.at(node))
    return selections.combined(frame, [left, right], result) if operation in _BITWISE else result


def combine(frame: Frame, operation: str, left: Value, right: Value, place: Place) -> Value:
    if is_unknown(left) and is_unknown(right):
        return UNKNOWN
    if isinstance(left, Instance) or isinstance(right, Instance):
        return _call_special(frame, operation, left, right, place)
    if isinstance(left, Scalar) and isinstance(right, Scalar) and left.clock and right.clock:
        frame.record(Timed(place, right.clock, left.clock))
    if isinstance(left, Scalar) and left.kind is str:
        if operation == "Modulo":
            host.check_percent(
                frame, left, right, place.at(getattr(place.node, "right", place.node))
            )
        return host.formatted(frame, [left, right])
    if isinstance(left, Sequence) or isinstance(right, Sequence):
        return _combine_sequences(frame, operation, left, right, place)
    if isinstance(left, Dict) and isinstance(right, Dict) and operation == "BitOr":
        return containers.merged(frame, place, left, right)
    if isinstance(left, Object) or isinstance(right, Object):
        return UNKNOWN
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Marker):
            neutral = 0 if operation in ("Add", "Subtract") else 1
            changes = is_number(other) and operation in ONE_TO_ONE and constant_of(other) != neutral
            return one.changed(place, frame.region) if changes else UNKNOWN
    if source := traced_among((left, right)):
        is_array = operation not in ("Add", "BitOr") or any(map(_is_numeric, (left, right)))
        is_boolean = operation in _BITWISE and all(map(_is_mask, (left, right)))
        derived = tracers.derived(frame, source, is_array, is_boolean)
        derived.drift = sizes.shared(operation, left, right)
        if counters.is_resized(frame, source) and (is_number(left) or is_number(right)):
            counters.resized(frame, derived)
        return tracers.if_differentiable(frame, derived, operation in DIFFERENTIABLE_OPERATIONS)
    if isinstance(left, Array) or isinstance(right, Array):
        result = _combine_arrays(frame, operation, left, right, place)
        may_be_scalar = operation == "MatrixMultiply" and getattr(result, "library", "") == "numpy"
        return UNKNOWN if may_be_scalar else result
    if (is_unknown(left) or is_unknown(right)) and counters.innermost_pass(frame.region):
        left, right = (declared.as_a_number(frame, each) for each in (left, right))
    result = numbers.combine(operation, left, right)
    if operation in ("Multiply", "Divide") and constant_of(right) is not UNSET:
        result = host.in_other_units(left, result)
    if isinstance(result, Scalar) and result.drift and operation in _MAY_CANCEL:
        is_worked_out = result.drift.is_exact or (drift_of(left) and drift_of(right))
        if not (is_worked_out or result.drift.is_remainder) and _may_cancel(
            result.drift.loop, place.node
        ):
            return Scalar(result.kind) if result.kind else UNKNOWN
    return result


def in_place(frame: Frame, operation: str, old: Value, operand: Value, place: Place) -> Value:
    name = f"__i{_SPECIAL_METHODS.get(operation)}__"
    return protocols.call(frame, old, name, place, operand) or combine(
        frame, operation, old, operand, place
    )


def _call_special(frame: Frame, operation: str, left: Value, right: Value, place: Place) -> Value:
    """An operator that a class of the project defines."""
    stem = _SPECIAL_METHODS.get(operation)
    result = protocols.call(frame, left, f"__{stem}__", place, right)
    return result or protocols.call(frame, right, f"__r{stem}__", place, left) or UNKNOWN


def _may_cancel(loop: Loop, node: cst.CSTNode) -> bool:
    """`end - start`, where the loop computes both."""
    sides = (node.left, node.right) if type(node) is cst.BinaryOperation else ()
    return bool(sides) and all(any(loop.assigned[name] for name in mentioned(s)) for s in sides)


def _is_numeric(value: Value) -> bool:
    return is_number(value) or (
        isinstance(value, Array) and bool(value.library) and value.is_single
    )


def _is_mask(value: Value) -> bool:
    return is_traced(value) and value.dtype == "bool"


def _combine_arrays(frame: Frame, operation: str, left: Value, right: Value, place: Place) -> Value:
    arrays = [value for value in (left, right) if isinstance(value, Array)]
    drift = sizes.shared(operation, left, right)
    shape = arrays[0].shape if is_number(left) or is_number(right) else None
    if any(array.library == "jax" for array in arrays):
        if operation == "MatrixMultiply":
            queueing.note_operation(frame, "jax.numpy.matmul", call_with(place, left, right))
        result = tracers.computed(frame, None, place)
        result.shape, result.drift = shape, drift
        return result
    if _is_numeric(left) and _is_numeric(right) and shape != ():
        return Array("numpy", place, shape=shape, drift=drift)
    return Array(None, place, drift=drift) if drift else UNKNOWN


def _combine_sequences(
    frame: Frame, operation: str, left: Value, right: Value, place: Place
) -> Value:
    if isinstance(left, Sequence) and isinstance(right, Sequence) and operation == "Add":
        return containers.concatenated(frame, place, left.kind, [left, right])
    sequence, other = (left, right) if isinstance(left, Sequence) else (right, left)
    if isinstance(sequence, Sequence) and sequence.kind == "tuple" and operation == "Add":
        held = [*children(sequence), other]  # No array can be added to a tuple of tracers.
        if any(map(is_traced, held)) and not isinstance(other, Object):
            return containers.partly_known(frame, place, "tuple", held)
    if isinstance(sequence, Sequence) and operation == "Multiply" and is_number(other):
        return containers.repeated(frame, place, sequence, other)
    if isinstance(right, Sequence) and operation == "Add" and _extends_a_list(left, right):
        return containers.concatenated(frame, place, right.kind, [left, right])
    is_padding = isinstance(left, Sequence) and len(left.items or ()) == 1 and is_traced(right)
    if is_padding and operation == "Multiply":  # A longer list is rather meant as a vector.
        count = place.at(getattr(place.node, "right", place.node))
        tracers.need_value(frame, right, "number", Consumer("repetition"), count)
    return UNKNOWN


def _extends_a_list(left: Value, right: Sequence) -> bool:
    is_plain = is_unknown(left) and not left.comes_from
    return sizes.fills_up(right) or (is_plain and is_one_item_list(right))


def evaluate_unary(frame: Frame, node: cst.UnaryOperation) -> Value:
    if type(node.operator) is cst.Not:
        return conditions.evaluate_not(frame, node.expression)
    value = frame.evaluate(node.expression)
    if type(node.operator) is cst.Minus and isinstance(value, Instance):
        return protocols.call(frame, value, "__neg__", frame.at(node)) or UNKNOWN
    if type(node.operator) is cst.Minus:
        return combine(frame, "Multiply", value, constant(-1), frame.at(node))
    if is_traced(value):
        return tracers.derived(frame, value, is_boolean=value.dtype == "bool")
    return selections.combined(frame, [value], UNKNOWN)


def evaluate_comparison(frame: Frame, node: cst.Comparison) -> Value:
    first = node.comparisons[0]
    is_identity = type(first.operator) in (cst.Is, cst.IsNot)
    left = variables.peek(frame, node.left) if is_identity else frame.evaluate(node.left)
    sides, results = [left], []
    for target in node.comparisons:
        is_membership = type(target.operator) in (cst.In, cst.NotIn)
        right = (
            variables.peek(frame, target.comparator)
            if is_membership
            else frame.evaluate(target.comparator)
        )
        results.append(_compare(frame, operation_name(target.operator), sides[-1], right, node))
        sides.append(right)
    if len(results) == 1:
        return selections.compared(frame, node, sides, results[0])
    for result in results[:-1]:
        if is_traced(result):
            consumer = Consumer("chained-comparison")
            tracers.need_value(frame, result, "truth", consumer, frame.at(node))
            return UNKNOWN
    return results[-1] if is_traced(results[-1]) else UNKNOWN


def _compare(frame: Frame, operation: str, left: Value, right: Value, node: cst.CSTNode) -> Value:
    if left is TRACER_CLASS and all(map(_is_a_host_type, children(right) or [right])):
        return FALSE if operation in ("Is", "Equal", "In") else TRUE
    if (known := _compare_constants(operation, left, right, node)) is not None:
        return TRUE if known == (operation in ("Is", "Equal", "In")) else FALSE
    if operation in ("Is", "IsNot"):
        same = _is_identical(left, right)
        return SOME_BOOL if same is None else TRUE if same == (operation == "Is") else FALSE
    if isinstance(left, Instance) and operation in _SPECIAL_METHODS:
        return _call_special(frame, operation, left, right, frame.at(node))
    if operation in ("In", "NotIn") and isinstance(right, Sequence) and right.kind != "set":
        subject = Argument(left, frame.at(getattr(node, "left", node)))
        need_equality(frame, subject, (right.items or [UNKNOWN])[0], "in", frame.at(node))
    if any(isinstance(value, Sequence) and value.is_shape for value in (left, right)):
        return SOME_BOOL
    if operation not in FOLDED or isinstance(left, Object) or isinstance(right, Object):
        return SOME_BOOL if operation in ("In", "NotIn") else UNKNOWN
    if source := traced_among((left, right)):
        other = right if source is left else left
        if isinstance(other, Scalar) and not is_number(other):
            if other.kind is str and source.option:
                tracers.need_value(frame, source, "truth", Consumer("comparison"), frame.at(node))
            elif other.kind is str:
                expectations.note_text(frame, source, frame.at(node))
            return UNKNOWN
        if operation in ("Equal", "NotEqual"):
            return _equality(frame, source, other)
        return tracers.derived(frame, source, is_boolean=True)
    if any(isinstance(value, Array) and value.library == "jax" for value in (left, right)):
        mask = tracers.computed(frame, None, frame.at(node))
        mask.dtype, mask.drift = "bool", sizes.shared(operation, left, right)
        return mask
    if any(isinstance(value, Array) and value.library for value in (left, right)):
        is_elementwise = _is_numeric(left) and _is_numeric(right)
        return Array("numpy", frame.at(node), dtype="bool") if is_elementwise else UNKNOWN
    a, b = constant_of(left), constant_of(right)
    if a is not UNSET and b is not UNSET:
        try:
            return TRUE if FOLDED[operation](a, b) else FALSE
        except TypeError:
            return UNKNOWN
    return SOME_BOOL if isinstance(left, Scalar) and isinstance(right, Scalar) else UNKNOWN


def _compare_constants(operation: str, left: Value, right: Value, node: cst.CSTNode) -> bool | None:
    """Whether they are the same member of an enum, or one is among the other's fixed items."""
    if operation in ("In", "NotIn"):
        is_mutable = isinstance(right, Sequence) and right.kind != "tuple"
        made = right.place.node if isinstance(right, Sequence) and right.place else None
        is_written_here = any(each.comparator is made for each in getattr(node, "comparisons", ()))
        return constants.is_among(left, right) if is_written_here or not is_mutable else None
    objects = [isinstance(each, Instance) for each in (left, right)]
    is_equality = operation in ("Equal", "NotEqual") and any(objects)
    is_identity = operation in ("Is", "IsNot") and all(objects)
    return constants.are_equal(left, right) if is_equality or is_identity else None


def _is_a_host_type(value: Value) -> bool:
    return isinstance(value, Imported) and value.name.dotted in HOST_TYPES


def _equality(frame: Frame, tracer: Array, other: Value) -> Value:
    """Compared with `None` or some other object, a tracer is simply unequal."""
    if is_unknown(other):  # Only its use as an array may then show the result to be one.
        return tracers.derived(frame, tracer, declared.is_numeric(frame, other), is_boolean=True)
    is_by_element = _is_numeric(other) or (is_traced(other) and tracer.is_single)
    if is_by_element or is_traced(other):
        return tracers.derived(frame, tracer, is_by_element, is_boolean=True)
    return UNKNOWN


def need_equality(frame: Frame, subject: Argument, other: Value, by: Syntax, place: Place) -> None:
    """At `place`, Python itself asks whether a value equals a constant."""
    if is_traced(subject.value) and isinstance(other, Scalar):
        result = _compare(frame, "Equal", subject.value, other, place.node)
        if is_traced(result):
            tracers.need_value(frame, result, "truth", Consumer(by), subject.place or place, place)


def _is_identical(left: Value, right: Value) -> bool | None:
    if isinstance(left, Imported) and isinstance(right, Imported):
        are_libraries = {left.name.dotted, right.name.dotted} <= {"numpy", "jax.numpy"}
        return left.name.dotted == right.name.dotted if are_libraries else None
    if isinstance(left, Function) and isinstance(right, Function):
        is_same_code = left.definition.place == right.definition.place
        return is_same_code if left.born.kind == "module" or not is_same_code else None
    is_supposed = is_traced(left) and left.option is not None and left.option.argument is None
    if _is_a_sentinel(right) and isinstance(left, Object | Array | Scalar) and not is_supposed:
        return isinstance(left, LibraryObject) and left.place == right.place
    singleton = constant_of(right)
    if singleton is not None and not isinstance(singleton, bool):
        return None
    if isinstance(left, Scalar):
        if left.constant is not UNSET:
            return left.constant is singleton
        return False if left.kind and singleton is None else None
    if is_traced(left):
        return False if left.is_single and not is_supposed else None
    is_object = isinstance(left, Object) and not (isinstance(left, Instance) and left.is_stand_in)
    return False if is_object or is_concrete_array(left) else None


def _is_a_sentinel(value: Value) -> TypeGuard[LibraryObject]:
    """`UNSET = object()`, which is made only once."""
    return (
        isinstance(value, LibraryObject)
        and value.kind == "sentinel"
        and value.born.kind == "module"
    )
