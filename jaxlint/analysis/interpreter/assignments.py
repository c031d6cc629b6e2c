"""Assignment statements: unpacking, and stores into objects."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import (
    attribute_stores,
    container_methods,
    containers,
    counters,
    declared,
    donation,
    effects,
    escapes,
    growth,
    iteration,
    loose_parts,
    operators,
    pytrees,
    snapshots,
    subscripts,
    tracers,
    variables,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Consumer, ItemAssigned
from jaxlint.analysis.model.lattice import (
    MAX_ITEMS,
    element_of,
    hashable_key,
    is_one_item_list,
    part_of,
    traced_among,
)
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Dict,
    Imported,
    LibraryObject,
    Sequence,
    Value,
    Wrapped,
    constant_of,
    identity_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted


def execute_assign(frame: Frame, node: cst.Assign) -> bool:
    if frame.region.traced and _only_tells_a_type(frame, node):
        return True
    value = frame.evaluate(node.value)
    for target in node.targets:
        assign(frame, target.target, value, frame.at(node))
        snapshots.note_assignment(frame, target.target, node.value)
    return True


def _only_tells_a_type(frame: Frame, node: cst.Assign) -> bool:
    """`a.b = cast(T, a.b)`."""
    match node:
        case cst.Assign(
            targets=[cst.AssignTarget(target=cst.Attribute() as target)],
            value=cst.Call(func=func, args=[_, same]),
        ) if dotted(func) and dotted(target) and dotted(target) == dotted(same.value):
            callee = variables.peek(frame, func)
            return isinstance(callee, Imported) and callee.name.dotted == "typing.cast"
    return False


def execute_annotated(frame: Frame, node: cst.AnnAssign) -> bool:
    if node.value:
        assign(frame, node.target, frame.evaluate(node.value), frame.at(node))
    return True


def execute_augmented(frame: Frame, node: cst.AugAssign) -> bool:
    statement, operation = frame.at(node), operators.operation_name(node.operator)
    old, operand = frame.evaluate(node.target), frame.evaluate(node.value)
    if isinstance(old, Dict) or (isinstance(old, Sequence) and old.kind != "tuple"):
        escapes.escape(frame, operand, statement, "item", old.born)
        effects.note_mutation(frame, old.born, statement, frame.at(node.target), operand, False)
        container_methods.add_all(
            frame, old, operand if operation in ("Add", "BitOr") else UNKNOWN, statement
        )
        donation.note_change(frame, old)
        return True
    if isinstance(old, LibraryObject) and old.maker.keeps:
        effects.note_mutation(frame, old.born, statement, frame.at(node.target), operand, False)
        return True
    if operation == "Add" and is_unknown(old) and is_one_item_list(operand):
        growth.note_on_unknown(
            frame, node.target, old, not old.annotation or declared.is_a_list(frame, old)
        )
        if old.length:
            return True
    if isinstance(old, Array) and old.library == "numpy" and (name := dotted(node.target)):
        effects.note_shared_buffer(frame, frame.scope.holder(name), name)
    value = operators.in_place(frame, operation, old, operand, statement)
    assign(frame, node.target, value, statement)
    return True


def assign(frame: Frame, target: cst.CSTNode, value: Value, statement: Place) -> None:
    if type(target) is cst.Name:
        outer = (frame.scope.outer_names or {}).get(target.value)
        if outer:
            place = frame.at(target)
            updates = effects.reads_own_target(statement, place)
            effects.note_mutation(frame, outer.born, statement, place, value, updates)
        variables.bind(frame, target.value, value, frame.at(target))
    elif type(target) is cst.Attribute:
        frame.session.stores[target.attr.value] += not frame.scope.has_paths
        _hold_path(frame, target, value)
        owner = variables.peek(frame, target.value)
        attribute_stores.store(frame, owner, target.attr.value, value, frame.at(target), statement)
        pytrees.note_new_parts(frame, owner, {target.attr.value: value})
        donation.note_change(frame, owner)
        if is_unknown(owner) and frame.region.staged:
            _change_part(frame, target, value, statement)
    elif type(target) is cst.Subscript:
        _store_item(frame, target, value, statement)
    elif isinstance(target, cst.Tuple | cst.List):
        items = _unpack(frame, target, iteration.unpacked(frame, value, statement))
        for element, item in zip(target.elements, items, strict=True):
            assign(frame, element.value, item, statement)


def _change_part(frame: Frame, target: cst.Attribute, value: Value, statement: Place) -> None:
    """`a.b.c = value`. Whatever `a.b` is, it is as old as `a`, unless the trace put it there."""
    part = target.value
    may_be_a_variable = target.attr.value == effects.CONTENT
    if isinstance(part, cst.Name) and not may_be_a_variable:
        loose_parts.note_store(frame, statement, frame.at(part), value, frame.at(target))
    if not (isinstance(part, cst.Attribute) and isinstance(part.value, cst.Name)):
        return
    holder, name, place = variables.peek(frame, part.value), part.attr.value, frame.at(target)
    if isinstance(holder, Instance) and traits.hashing(holder.cls) == "identity":
        is_stored = name in holder.last_stores and holder.last_stores[name].staged
        if not (is_stored or traits.guards_state(holder.cls) or traits.member(holder.cls, name)):
            updates = effects.reads_own_target(statement, place)
            effects.note_mutation(frame, holder.born, statement, place, value, updates)


def _hold_path(frame: Frame, target: cst.Attribute, value: Value) -> None:
    """Remember a jit put at `a.b`, even where `a` itself is unknown."""
    scope, path = frame.scope, dotted(target)
    if path and scope.has_paths:
        variables.forget_paths(frame, path)
    if path and isinstance(value, Wrapped):
        scope.variables[path], scope.has_paths = value, True


def _unpack(frame: Frame, target: cst.Tuple | cst.List, value: Value) -> list[Value]:
    count = len(target.elements)
    stars = [i for i, element in enumerate(target.elements) if type(element) is cst.StarredElement]
    if isinstance(value, Wrapped) and len(value.wrapper.members) == count:
        return [frame.attribute(value, name, frame.at(target)) for name, _ in value.wrapper.members]
    items = value.items if isinstance(value, Sequence) else None
    length = value.shape[0] if isinstance(value, Array) and value.shape else None
    if stars and length and length <= MAX_ITEMS:  # As in `key, *others = split(key, 4)`.
        items = [_item_at(frame, value, index) for index in range(length)]
    if items is not None:
        if not stars:
            return items if len(items) == count else [UNKNOWN] * count
        if len(items) >= count - 1:
            end = len(items) - (count - stars[0] - 1)
            rest = Sequence(None, frame.region, "list", items[stars[0] : end])
            return [*items[: stars[0]], rest, *items[end:]]
    rest = Sequence(None, frame.region, "list", None, _item_at(frame, value, None))
    first_star = stars[0] if stars else count
    return [
        rest if index in stars else _item_at(frame, value, index if index < first_star else None)
        for index in range(count)
    ]


def _item_at(frame: Frame, value: Value, index: int | None) -> Value:
    if isinstance(value, Sequence) and value.first and index == 0:
        return value.first
    if not isinstance(value, Array) or value.library != "jax":
        return element_of(value)
    part = part_of(value, value.is_single)
    return part if index is None else tracers.as_part(frame, value, index, part)


def _store_item(frame: Frame, target: cst.Subscript, value: Value, statement: Place) -> None:
    owner = variables.peek(frame, target.value)
    key = subscripts.evaluate_key(frame, target, owner)
    owner_place = frame.at(target.value)
    snapshots.forget(frame, dotted(target.value))
    holder, renewed = getattr(owner, "born", None), containers.birth_of_key(frame, [key.whole])
    holder = renewed if renewed and not (holder and holder.is_within(renewed)) else holder
    escapes.escape(frame, value, statement, "item", holder)
    frame.session.forget_parts(owner)
    if key.is_text:
        pytrees.note_new_parts(frame, owner, {constant_of(key.single): value})
    if is_unknown(owner) and not key.is_text:
        frame.may_wait()  # It may be a NumPy array.
    if is_unknown(owner) and key.is_text and (identity := identity_of(owner)):
        counters.note_store(frame, identity, constant_of(key.single), None, value)
        loose_parts.note_store(frame, statement, owner_place, value, owner_place)
    if loose_parts.is_a_loose_entry(owner, index := constant_of(key.single)):
        loose_parts.note_write(frame, owner, index, value, frame.at(target), statement)
    if isinstance(owner, Array) and not key.is_text:
        _store_into_array(frame, owner, key, value, statement, owner_place)
    elif isinstance(owner, Sequence | Dict):
        updates = type(statement.node) is cst.AugAssign
        effects.note_mutation(frame, owner.born, statement, owner_place, value, updates)
        container_methods.set_item(frame, owner, hashable_key(key.whole), value, frame.at(target))
        if isinstance(owner, Dict):
            owner.newest_jit = (key.whole, value) if isinstance(value, Wrapped) else None
    elif isinstance(owner, LibraryObject) and owner.kind == "variable":
        effects.note_variable_change(frame, owner, statement, owner_place)
    donation.note_change(frame, owner)


def _store_into_array(
    frame: Frame, owner: Array, key: subscripts.Key, value: Value, statement: Place, place: Place
) -> None:
    if owner.library == "jax":
        if owner.is_single or key.fits_only_arrays or is_traced(key.single):
            frame.record(ItemAssigned(statement, place, owner))
    elif owner.library and (traced := traced_among([value])) and traced.is_single:
        subject = statement.at(getattr(statement.node, "value", place.node))
        tracers.need_value(frame, traced, "host", Consumer("numpy-store"), subject, statement)
    elif owner.library and is_traced(key.single) and key.single.is_single:
        tracers.need_value(frame, key.single, "host", Consumer("numpy-index"), key.indices[0][1])
    else:
        effects.note_write(frame, owner.same_as or owner, effects.CONTENT, owner, statement)
        frame.may_wait()
