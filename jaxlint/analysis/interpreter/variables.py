"""Reading and binding names, and what becomes of a name whose buffer is donated."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from jaxlint.analysis.interpreter import counters, effects, escapes, modules, snapshots
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.events import DonatedUsed
from jaxlint.analysis.model.lattice import holds_arrays, join, leaves, named
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Deferred,
    Descriptor,
    Dict,
    Donated,
    Function,
    Imported,
    LibraryObject,
    Scalar,
    Unknown,
    Value,
    Wrapped,
    is_traced,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted, is_a_path, walk

_KEYWORDS = {"None": NONE, "True": TRUE, "False": FALSE}


def look_up(frame: Frame, node: cst.Name) -> Value:
    """The value of a name, which may be `Donated`."""
    name = node.value
    scope = frame.scope.holder(name)
    if scope.parent is None:
        if name in _KEYWORDS:
            return _KEYWORDS[name]
        value = modules.global_value(frame.session, frame.module, name)
    else:
        value = scope.variables[name]
        if type(value) is Deferred:
            value = modules.resolve(frame.session, value)
    if (
        scope is not frame.scope
        and type(value) not in (Imported, Class)
        and _may_change(frame, scope, name)
    ):
        frame.session.tally.effects += 1
        if frame.region.keepers:
            effects.note_read(frame, scope, name, value, frame.at(node))
    return counters.held(frame, scope, name) or value


def _may_change(frame: Frame, scope: Scope, name: str) -> bool:
    """Whether an outer variable may differ between two runs of the code that reads it."""
    if scope.parent:
        return not scope.born.is_within(frame.scope.born)
    file, value = frame.module.file, scope.variables.get(name)
    is_fixed = isinstance(value, Scalar) or (
        isinstance(value, Function | Wrapped) and value.born is scope.born
    )
    return not is_fixed or name in file.rebound


def read(frame: Frame, node: cst.Name) -> Value:
    value = look_up(frame, node)
    if frame.scope.snapshots and type(value) is not Donated:
        snapshots.note_read(frame, node)
    return use_donated(frame, node, value) if type(value) is Donated else value


def peek(frame: Frame, node: cst.CSTNode) -> Value:
    """Evaluate `node` for its structure alone, which neither uses its buffer nor compiles it in."""
    if not (frame.session.has_donated or frame.region.keepers) or not is_a_path(node):
        return frame.evaluate(node)
    if donated := donated_at(frame, node):
        return donated.value
    was_peeking, frame.is_peeking = frame.is_peeking, True
    value = frame.evaluate(node)
    frame.is_peeking = was_peeking
    return value


def donated_at(frame: Frame, node: cst.CSTNode) -> Donated | None:
    name = dotted(node) or ""
    value = frame.scope.holder(name).variables.get(name)
    return value if isinstance(value, Donated) else None


def use_donated(frame: Frame, node: cst.CSTNode, donated: Donated) -> Value:
    if donated.region.root is frame.region.root and not is_assigned_since(frame, node, donated):
        frame.record(DonatedUsed(frame.at(node), donated))
    return donated.value


def is_assigned_since(frame: Frame, node: cst.CSTNode, donated: Donated) -> bool:
    """Whether other functions have assigned the global, or any attribute, in a chain."""
    root, *attributes = (dotted(node) or "").split(".")
    now, then = frame.session.stores, donated.stores
    return any(now[name] > then[name] for name in (_outer(root), *attributes))


def _outer(name: str) -> str:
    return f"<outer {name}>"


def donate_argument(frame: Frame, call: Call, argument: Argument, donated: Donated) -> None:
    """Mark the name or attribute chain that `call` passed, and the other names for its value."""
    expression = argument.place.node if argument.place else None
    value, name = donated.value, dotted(expression)
    is_written_here = any(a.value is expression for a in getattr(call.place.node, "args", ()))
    if name is None or not is_written_here or isinstance(value, Scalar | Imported):
        return
    if isinstance(value, Array) and value.library != "jax":
        return
    if isinstance(expression, cst.Attribute):
        owner, attribute = peek(frame, expression.value), expression.attr.value
        if isinstance(owner, Instance) and isinstance(
            traits.member(owner.cls, attribute), Descriptor
        ):
            return  # A property may give another value next time.
    frame.session.has_donated = True
    variables = frame.scope.variables
    gone = {value, *_trees_in(value)} - {UNKNOWN}
    aliases = {other: held for other, held in variables.items() if held in gone}
    frame.scope.has_paths |= "." in name
    for alias, held in (aliases | {name: value}).items():
        variables[alias] = donated if held is value else replace(donated, value=held)
    snapshots.note_donation(frame, name, donated)
    given = frame.scope.born.call
    if given and value is not UNKNOWN and any(each.value is value for each in given.arguments):
        variables[_argument_mark(value)] = donated


def donation_of_argument(frame: Frame, value: Value) -> Donated | None:
    """It stays donated, whatever the parameter that held it is given afterwards."""
    donated = frame.scope.variables.get(_argument_mark(value))
    if not isinstance(donated, Donated):
        return None
    is_unsure = donated.may_hold_no_buffer or not any(map(holds_arrays, leaves(value)))
    return replace(donated, may_hold_no_buffer=is_unsure)


def _argument_mark(value: Value) -> str:
    return f"<argument {id(value)}>"


def _trees_in(value: Value) -> list[Value]:
    """Of a library's record, such as its weights. A single number there may be Python's own."""
    if not isinstance(value, LibraryObject):
        return []
    parts = (
        value.parts.get(name) for name, is_single in value.maker.arrays.items() if not is_single
    )
    return [each for each in parts if isinstance(each, Array | Dict | Unknown)]


def donated_within(frame: Frame, node: cst.CSTNode) -> bool:
    return any(donated_at(frame, each) for each in walk(node))


def forget_paths(frame: Frame, name: str) -> None:
    """Rebinding `a.b` outdates what the variables hold under `a.b` and `a.b.c`."""
    variables = frame.scope.variables
    for key in [key for key in variables if "." in key and f"{key}.".startswith(f"{name}.")]:
        del variables[key]


def bind(frame: Frame, name: str, value: Value, place: Place) -> None:
    scope = frame.scope
    if is_traced(value) and value.origin and value.origin.place.node is not place.node:
        value = value.via(place, f"`{name}` gets a traced value here")
    if scope.has_paths:
        forget_paths(frame, name)
    if scope.snapshots:
        snapshots.forget(frame, name)
    if scope.outer_names and name in scope.outer_names:
        scope.variables.pop(name, None)
        scope = scope.outer_names[name]
        frame.session.stores[_outer(name)] += 1
        frame.session.tally.effects += 1
        escapes.escape(frame, value, place, "outer-variable", scope.born)
        effects.note_write(frame, scope, name, value, place)
        counters.note_store(frame, scope, name, scope.variables.get(name), value)
        # Only the running function's variables are saved around branches.
        if name in scope.variables:
            value = join(scope.variables[name], value)
    else:
        effects.note_write(frame, scope, name, value, place)
        if frame.session.drifting:
            frame.session.drifting.pop((scope, name), None)
    scope.variables[name] = named(value)
