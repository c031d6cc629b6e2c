"""Reading and binding names, and what becomes of a name whose buffer is donated."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import effects, modules
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.events import DonatedUsed
from jaxlint.analysis.model.lattice import join, keep
from jaxlint.analysis.model.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Array,
    Class,
    Deferred,
    Donated,
    Imported,
    Scalar,
    Traced,
    Value,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted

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
            value = modules.resolve(frame.session, scope, name, value)
    if frame.region.compiled and scope is not frame.scope and type(value) not in (Imported, Class):
        effects.note_read(frame, scope, name, value, frame.at(node))
    return value


def read(frame: Frame, node: cst.Name) -> Value:
    value = look_up(frame, node)
    return use_donated(frame, node, value) if type(value) is Donated else value


def peek(frame: Frame, node: cst.CSTNode) -> Value:
    """Evaluate `node` for its structure alone, which neither uses its buffer nor compiles it in."""
    if not (frame.session.has_donated or frame.region.compiled) or not dotted(node):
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
    if donated.region.root is frame.region.root:
        frame.record(DonatedUsed(frame.at(node), donated))
    return donated.value


def donate_argument(frame: Frame, call: Call, argument: Argument, donated: Donated) -> None:
    """Mark the name or attribute chain that `call` passed, and the other names for its value."""
    expression = argument.place.node if argument.place else None
    value, name = donated.value, dotted(expression)
    is_written_here = any(a.value is expression for a in getattr(call.place.node, "args", ()))
    if name is None or not is_written_here or isinstance(value, Scalar | Imported):
        return
    if isinstance(value, Array) and value.library != "jax":
        return
    frame.session.has_donated = True
    variables = frame.scope.variables
    aliases = [other for other, held in variables.items() if held is value and held is not UNKNOWN]
    frame.scope.has_paths |= "." in name
    for alias in (name, *aliases):
        variables[alias] = donated


def forget_paths(frame: Frame, name: str) -> None:
    """Rebinding `a.b` outdates what the variables hold under `a.b` and `a.b.c`."""
    variables = frame.scope.variables
    for key in [key for key in variables if "." in key and f"{key}.".startswith(f"{name}.")]:
        del variables[key]


def bind(frame: Frame, name: str, value: Value, place: Place) -> None:
    scope = frame.scope
    if isinstance(value, Traced) and value.origin.place.node is not place.node:
        value = value.via(place, f"`{name}` gets a traced value here")
    if scope.has_paths:
        forget_paths(frame, name)
    if scope.outer_names and name in scope.outer_names:
        scope.variables.pop(name, None)
        scope = scope.outer_names[name]
        keep(value)
        effects.note_write(frame, scope, name, value, place)
        # Only the running function's variables are saved around branches.
        if name in scope.variables:
            value = join(scope.variables[name], value)
    elif scope.watchers:
        effects.note_write(frame, scope, name, value, place)
    scope.variables[name] = value
