"""Displays of tuples, lists, sets and dicts, and new ones that are made from others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import libcst as cst

from jaxlint.analysis.interpreter import counters, effects, keys, numbers, sizes
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.identity import new_identity
from jaxlint.analysis.model.lattice import (
    MAX_ITEMS,
    children,
    element_of,
    hashable_key,
    join_all,
    leaves,
    named,
    traced_among,
)
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Dict,
    Sequence,
    SequenceKind,
    Value,
    Zipped,
    constant_of,
    drift_of,
    is_traced,
)
from jaxlint.analysis.syntax.fragments import Place

_KINDS: dict[type, SequenceKind] = {
    cst.Tuple: "tuple",
    cst.List: "list",
    cst.Set: "set",
}


def evaluate_sequence(frame: Frame, node: cst.Tuple | cst.List | cst.Set) -> Value:
    place, kind = frame.at(node), _KINDS[type(node)]
    values = [frame.evaluate(element.value) for element in node.elements]
    if all(type(element) is cst.Element for element in node.elements):
        return sequence(frame, place, kind, [named(value) for value in values])
    pieces = [
        Sequence(None, frame.region, kind, [named(value)])
        if type(element) is cst.Element
        else value
        for element, value in zip(node.elements, values, strict=True)
    ]
    return concatenated(frame, place, kind, pieces)


def concatenated(frame: Frame, place: Place, kind: SequenceKind, pieces: list[Value]) -> Value:
    held = [child for piece in pieces for child in children(piece)]
    if all(isinstance(piece, Sequence) and piece.items is not None for piece in pieces):
        result = sequence(frame, place, kind, held)
    else:
        result = partly_known(frame, place, kind, held)
        result.drift = sizes.joined(pieces) if kind != "set" else None
        element = join_all(element_of(piece) for piece in pieces)
        result.element = element if is_traced(element) else UNKNOWN
    return counters.resized(frame, result)


def repeated(frame: Frame, place: Place, items: Sequence, count: Value) -> Sequence:
    """`items * count`."""
    times = constant_of(count)
    if items.items and type(times) is int and len(items.items) * times <= MAX_ITEMS:
        return Sequence(place, frame.region, items.kind, items.items * times)
    drift, element = items.drift or (drift_of(count) if items.items else None), element_of(items)
    kept = element if is_traced(element) else UNKNOWN
    return Sequence(place, frame.region, items.kind, None, kept, drift)


def partly_known(frame: Frame, place: Place, kind: SequenceKind, held: list[Value]) -> Sequence:
    """`(*x.shape[:-1], n)` has an unknown length, but is no shape if `n` is traced."""
    source = traced_among(filter(is_traced, held))
    return Sequence(place, frame.region, kind, None, among=(source,) if source else ())


def sequence(frame: Frame, place: Place, kind: SequenceKind, items: list[Value] | None) -> Sequence:
    if items is not None and len(items) > MAX_ITEMS:
        return Sequence(place, frame.region, kind, None, join_all(items))
    return Sequence(place, frame.region, kind, items)


def evaluate_dict(frame: Frame, node: cst.Dict) -> Value:
    entries: dict[Any, Value] = {}
    base: Value = UNKNOWN
    for element in node.elements:
        key = frame.evaluate(element.key) if isinstance(element, cst.DictElement) else None
        value = frame.evaluate(element.value)
        if key is None and isinstance(value, Dict) and value.items is not None:
            entries |= value.items
        elif key is None and element is node.elements[0] and is_traced(value):
            base = value
        else:
            entries[hashable_key(key)] = named(value)
    if UNSET not in entries and (holder := keys.held_by_a_copy(frame, base, entries)):
        return holder
    is_known = UNSET not in entries and base is UNKNOWN
    return Dict(frame.at(node), frame.region, entries if is_known else None)


def merged(frame: Frame, place: Place, *sources: Value) -> Dict:
    """A new dict with the entries of others, of which the last wins."""
    entries: dict[Any, Value] = {}
    for source in sources:
        if (more := entries_of(frame, source)) is None:
            return Dict(place, frame.region, None)
        entries |= more
    return Dict(place, frame.region, entries)


def entries_of(frame: Frame, value: Value) -> dict[Any, Value] | None:
    if isinstance(value, Zipped) and len(value.sources) == 2:
        keys, values = value.sources
        return _paired(frame, keys, values)
    return value.items if isinstance(value, Dict) and is_in_sight(frame, value) else None


def _paired(frame: Frame, keys: Value, values: Value) -> dict[Any, Value] | None:
    """`dict(zip(keys, values))`."""
    names = [hashable_key(key) for key in children(keys)]
    if not names or UNSET in names or not (isinstance(keys, Sequence) and is_in_sight(frame, keys)):
        return None
    if isinstance(values, Sequence) and values.items is not None and values.kind != "set":
        return dict(zip(names, values.items, strict=False)) if is_in_sight(frame, values) else None
    return {name: named(element_of(values)) for name in names}


def is_in_sight(frame: Frame, container: Sequence | Dict) -> bool:
    """Not if other code may have changed it, or a jit would capture it."""
    if isinstance(container, Sequence) and container.kind == "tuple":
        return True
    is_captured = effects.is_outside(frame.region.compiled, container.born)
    return container.born.root is frame.region.root and not is_captured


def birth_of_key(frame: Frame, parts: Iterable[Value]) -> Region | None:
    """A cache's entry is of use only as long as the newest part of its key that equals no other."""
    births: set[Region | None] = set()
    for part in (leaf for each in parts for leaf in leaves(each)):
        fresh = new_identity(part, by_equality=True)
        births.add(fresh.born if fresh else numbers.pass_that_renews(frame, part))
    around = frame.region.outward() if any(births) else ()
    return next((each for each in around if each in births), None)
