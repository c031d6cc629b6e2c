"""Assignment statements: unpacking, stores into objects, and values that change on every pass."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import (
    attributes,
    drift,
    effects,
    operators,
    subscripts,
    tracers,
    variables,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.events import ItemAssigned
from jaxlint.analysis.model.lattice import element_of, forget_contents, keep, traced_among
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Dict,
    Instance,
    Sequence,
    Traced,
    Value,
    Wrapped,
    constant_of,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted


def execute_assign(frame: Frame, node: cst.Assign) -> bool:
    value = _assigned_value(frame, node.targets[0].target, node.value)
    for target in node.targets:
        assign(frame, target.target, value, frame.at(node))
    return True


def execute_annotated(frame: Frame, node: cst.AnnAssign) -> bool:
    if node.value:
        assign(frame, node.target, _assigned_value(frame, node.target, node.value), frame.at(node))
    return True


def execute_augmented(frame: Frame, node: cst.AugAssign) -> bool:
    statement, operation = frame.at(node), operators.operation_name(node.operator)
    old, operand = frame.evaluate(node.target), frame.evaluate(node.value)
    if isinstance(old, Dict) or (isinstance(old, Sequence) and old.kind != "tuple"):
        keep(operand)
        effects.note_mutation(frame, old.born, statement, frame.at(node.target), operand, False)
        forget_contents(old)
        return True
    value = operators.combine(frame, operation, old, operand, statement)
    value = drift.stepped(frame, node.target, operation, old, operand) or value
    assign(frame, node.target, value, statement)
    return True


def _assigned_value(frame: Frame, target: cst.CSTNode, source: cst.BaseExpression) -> Value:
    if type(source) is cst.BinaryOperation:
        left, right = frame.evaluate(source.left), frame.evaluate(source.right)
        operation, name = operators.operation_name(source.operator), dotted(target)
        step = None
        if dotted(source.left) == name:
            step = drift.stepped(frame, target, operation, left, right)
        elif dotted(source.right) == name and operation in ("Add", "Multiply"):
            step = drift.stepped(frame, target, operation, right, left)
        return step or operators.combine(frame, operation, left, right, frame.at(source))
    value = frame.evaluate(source)
    if isinstance(value, Array) and type(source) is cst.Call:
        return drift.extended(frame, target, source, value) or value
    if type(source) is cst.Subscript and not frame.region.traced:
        return drift.shortened(frame, target, source) or value
    if value is UNKNOWN and type(source) is cst.Name and source.value in frame.scope.variables:
        value = frame.scope.variables[source.value] = Value()
    return value


def assign(frame: Frame, target: cst.CSTNode, value: Value, statement: Place) -> None:
    if type(target) is cst.Name:
        outer = (frame.scope.outer_names or {}).get(target.value)
        if outer and frame.region.staged:
            place = frame.at(target)
            updates = effects.reads_own_target(statement, place)
            effects.note_mutation(frame, outer.born, statement, place, value, updates)
        variables.bind(frame, target.value, value, frame.at(target))
    elif type(target) is cst.Attribute:
        _hold_path(frame, target, value)
        owner = variables.peek(frame, target.value)
        attributes.store(frame, owner, target.attr.value, value, frame.at(target), statement)
        _note_variable_update(frame, target.value, statement)
    elif type(target) is cst.Subscript:
        _store_item(frame, target, value, statement)
    elif isinstance(target, cst.Tuple | cst.List):
        for element, item in zip(target.elements, _unpack(frame, target, value), strict=True):
            assign(frame, element.value, item, statement)


def _hold_path(frame: Frame, target: cst.Attribute, value: Value) -> None:
    """Remember a jit or a changing value put at `a.b`, even where `a` itself is unknown."""
    scope, path = frame.scope, dotted(target)
    if path and scope.has_paths:
        variables.forget_paths(frame, path)
    if path and (isinstance(value, Wrapped) or getattr(value, "drift", None)):
        scope.variables[path], scope.has_paths = value, True


def _unpack(frame: Frame, target: cst.Tuple | cst.List, value: Value) -> list[Value]:
    count = len(target.elements)
    stars = [i for i, element in enumerate(target.elements) if type(element) is cst.StarredElement]
    if isinstance(value, Sequence) and value.items is not None:
        items = value.items
        if not stars:
            return items if len(items) == count else [UNKNOWN] * count
        if len(items) >= count - 1:
            end = len(items) - (count - stars[0] - 1)
            rest = Sequence(None, frame.region, "list", items[stars[0] : end])
            return [*items[: stars[0]], rest, *items[end:]]
    element = value if isinstance(value, Traced) else element_of(value)
    rest = Sequence(None, frame.region, "list", None, element)
    return [rest if index in stars else element for index in range(count)]


def _store_item(frame: Frame, target: cst.Subscript, value: Value, statement: Place) -> None:
    owner, key = variables.peek(frame, target.value), subscripts.evaluate_key(frame, target)
    owner_place = frame.at(target.value)
    keep(value)
    if isinstance(owner, Traced) and not key.is_text:
        is_indexed_as_array = key.fits_only_arrays or isinstance(key.single, Traced)
        # A `Ref` is indexed like an array, and can be assigned into.
        may_be_ref = frame.module.syntax.outline.has_any(("new_ref", "Ref", "_ref["))
        if owner.is_array or (is_indexed_as_array and not may_be_ref):
            frame.record(ItemAssigned(statement, owner_place, owner))
    elif isinstance(owner, Array) and not key.is_text:
        if owner.library == "jax":
            frame.record(ItemAssigned(statement, owner_place, owner))
        elif owner.library and (traced := traced_among([value])) and traced.is_array:
            consumer = "storing into a NumPy array"
            subject = statement.at(getattr(statement.node, "value", target))
            tracers.concretize(frame, traced, "host", consumer, subject, statement)
    elif isinstance(owner, Sequence | Dict):
        updates = type(statement.node) is cst.AugAssign
        effects.note_mutation(frame, owner.born, statement, owner_place, value, updates)
        name = constant_of(key.single)
        if isinstance(owner, Dict) and name is not UNSET:
            effects.note_write(frame, owner, name, value, frame.at(target))
        if isinstance(owner, Dict) and owner.items is not None and name is not UNSET:
            owner.items[name] = value if frame.region is owner.born else UNKNOWN
            owner.arguments = None
        else:
            forget_contents(owner)
    _note_variable_update(frame, target.value, statement)


def _note_variable_update(frame: Frame, variable: cst.CSTNode, statement: Place) -> None:
    """`module.total[...] = value`, where the module guards its state."""
    if frame.region.staged and type(variable) is cst.Attribute and type(variable.value) is cst.Name:
        owner = variables.look_up(frame, variable.value)
        if isinstance(owner, Instance) and any(b.guards_state for b in owner.cls.library_bases):
            is_plain = isinstance(owner.attributes.get(variable.attr.value), Sequence | Dict)
            if not is_plain and not traits.is_opaque(owner.cls):
                attributes.note_guarded_state(frame, owner, frame.at(variable), statement)
