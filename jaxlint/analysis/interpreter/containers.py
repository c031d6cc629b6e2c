"""Displays of tuples, lists, sets and dicts, and the methods of those containers."""

from __future__ import annotations

from typing import Any

import libcst as cst

from jaxlint.analysis.interpreter import effects, subscripts
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.lattice import children, forget_contents, join_all, keep
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Dict,
    Sequence,
    SequenceKind,
    Traced,
    Value,
    Zipped,
    constant_of,
)

_ADDING = frozenset({"append", "extend", "insert", "add", "update", "setdefault"})
_READING = frozenset({"count", "index", "keys"})
_KINDS: dict[type, SequenceKind] = {
    cst.Tuple: "tuple",
    cst.List: "list",
    cst.Set: "set",
}


def evaluate_sequence(frame: Frame, node: cst.Tuple | cst.List | cst.Set) -> Value:
    items: list[Value] = []
    is_known = True
    for element in node.elements:
        value = frame.evaluate(element.value)
        if type(element) is cst.Element:
            items.append(value)
        elif isinstance(value, Sequence) and value.items is not None:
            items += value.items
        else:
            is_known = False
    return Sequence(frame.at(node), frame.region, _KINDS[type(node)], items if is_known else None)


def evaluate_dict(frame: Frame, node: cst.Dict) -> Value:
    entries: dict[Any, Value] = {}
    for element in node.elements:
        key = frame.evaluate(element.key) if isinstance(element, cst.DictElement) else None
        value = frame.evaluate(element.value)
        keep(value)
        if key is None and isinstance(value, Dict) and value.items is not None:
            entries |= value.items
        else:
            entries[constant_of(key)] = value
    return Dict(frame.at(node), frame.region, None if UNSET in entries else entries)


def call_container_method(frame: Frame, owner: Sequence | Dict, name: str, call: Call) -> Value:
    if isinstance(owner, Dict) and name in ("items", "values"):
        values = None if owner.items is None else list(owner.items.values())
        view = Sequence(call.place, frame.region, "generator", values, owner.element)
        return Zipped([UNKNOWN, view]) if name == "items" else view
    if isinstance(owner, Dict) and name in ("get", "pop"):
        return _look_up(frame, owner, name, call)
    if name == "copy" or name in _READING:
        return UNKNOWN
    added = call.positional[-1].value if call.positional else UNKNOWN
    was_empty = owner.items is not None and not owner.items
    element = added if was_empty else join_all([*children(owner), added])
    drift = _growth(frame, owner) if name == "append" and isinstance(owner, Sequence) else None
    forget_contents(owner)
    if name in _ADDING or name == "pop":
        keep(added)
        stored = Sequence(None, frame.region, "tuple", [a.value for a in call.arguments])
        effects.note_mutation(frame, owner.born, call.place, call.receiver, stored, False)
    if name == "append" and isinstance(owner, Sequence):
        owner.drift = drift
        owner.element = element if isinstance(element, Traced) and frame.region.traced else UNKNOWN
    elif isinstance(owner, Sequence):
        owner.has_shrunk = True
    return UNKNOWN


def _growth(frame: Frame, owner: Sequence) -> Loop | None:
    """The loop that appends to `owner` on every pass."""
    loop = frame.region.loop
    grows = loop and not loop.is_short and not owner.born.pass_of(loop) and not owner.has_shrunk
    return loop if grows else None


def _look_up(frame: Frame, owner: Dict, name: str, call: Call) -> Value:
    key = constant_of(call.value(0))
    is_local = owner.born.root is frame.region.root and owner.born.kind != "module"
    if owner.items is None or key is UNSET or not is_local:
        if name == "pop":
            forget_contents(owner)
        return UNKNOWN
    if key not in owner.items:
        return call.value(1)
    value = subscripts.entry_of(frame, owner, call.value(0), call.place)
    if name == "pop":
        del owner.items[key]
        owner.arguments = None
    return value


def call_tree_method(frame: Frame, tree: Traced, name: str, call: Call) -> Value | None:
    """Methods that show a traced pytree to be a dict."""
    if tree.is_array or name not in ("items", "values"):
        return None
    view = Sequence(call.place, frame.region, "generator", None, tree)
    return Zipped([UNKNOWN, view]) if name == "items" else view
