"""`x[i]`: items of containers, and what an index asks of a traced value."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from jaxlint.analysis.interpreter import effects, tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.lattice import children, element_of, join_all, traced_among
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    UNSET,
    Array,
    Class,
    Dict,
    Imported,
    Indexer,
    Instance,
    Scalar,
    Sequence,
    Traced,
    Value,
    constant_of,
)
from jaxlint.analysis.syntax.fragments import Place


class Key(NamedTuple):
    """What stands between the brackets."""

    indices: list[tuple[Value, Place]]
    slices: list[tuple[Value, Value, Value]]

    @property
    def single(self) -> Value | None:
        return self.indices[0][0] if len(self.indices) == 1 and not self.slices else None

    @property
    def is_text(self) -> bool:
        """A string key shows that the owner is no array, whatever its annotation says."""
        return isinstance(self.single, Scalar) and self.single.kind is str

    @property
    def fits_only_arrays(self) -> bool:
        return bool(self.slices) and len(self.slices) + len(self.indices) > 1


def evaluate_key(frame: Frame, node: cst.Subscript) -> Key:
    key = Key([], [])
    for element in node.slice:
        part = element.slice
        if isinstance(part, cst.Index):
            key.indices.append((frame.evaluate(part.value), frame.at(part.value)))
        elif isinstance(part, cst.Slice):
            key.slices.append(_bounds(frame, part))
    return key


def _bounds(frame: Frame, node: cst.Slice) -> tuple[Value, Value, Value]:
    parts = (node.lower, node.upper, node.step)
    lower, upper, step = (frame.evaluate(part) if part else NONE for part in parts)
    for part, value in zip(parts, (lower, upper, step), strict=True):
        if part and isinstance(value, Traced):
            tracers.concretize(frame, value, "number", "a slice bound", frame.at(part))
            break
    return lower, upper, step


def evaluate_subscript(frame: Frame, node: cst.Subscript) -> Value:
    owner = frame.evaluate(node.value)
    if isinstance(owner, Imported | Class):  # `Generic[T]`, `Float[Array, "n"]`, `np.r_[...]`.
        is_type = isinstance(owner, Class) or owner.name.dotted.rpartition(".")[2][:1].isupper()
        return owner if is_type else UNKNOWN
    return item_of(frame, owner, evaluate_key(frame, node), frame.at(node))


def item_of(frame: Frame, owner: Value, key: Key, place: Place) -> Value:
    if isinstance(owner, Sequence):
        return _item_of_sequence(frame, owner, key, place)
    if isinstance(owner, Dict):
        if isinstance(key.single, Traced) and key.single.is_array:
            tracers.concretize(frame, key.single, "number", "a dict's key", key.indices[0][1])
        return entry_of(frame, owner, key.single or UNKNOWN, place)
    source = traced_among(value for value, _ in key.indices)
    for value, index in key.indices:
        if isinstance(value, Traced) and value.is_boolean and not isinstance(owner, Instance):
            tracers.concretize(frame, value, "shape", "a boolean mask", index, place)
            return UNKNOWN
    if isinstance(owner, Indexer):
        return Indexer(source or owner.array, is_indexed=True)
    if isinstance(owner, Traced):
        is_array = (owner.is_array or key.fits_only_arrays) and not key.is_text
        return Traced(owner.origin, is_array, owner.is_boolean, owner.option)
    drift = _changing_width(key)
    if not isinstance(owner, Array):
        return Array(None, place, drift) if drift else UNKNOWN
    if not key.slices and constant_of(key.single) is None:
        drift = owner.drift
    if owner.library == "jax" and frame.region.traced:
        return tracers.computed(frame, source, place)
    if owner.library == "numpy" and source and source.is_array:
        subject = next(index for value, index in key.indices if traced_among([value]))
        tracers.concretize(frame, source, "host", "indexing a NumPy array", subject, place)
    is_array = owner.library == "jax" or bool(key.slices and owner.library)
    return Array(owner.library, place, drift) if is_array or drift else UNKNOWN


def _changing_width(key: Key) -> Loop | None:
    """The loop in which a slice has one end fixed and the other moving."""
    for lower, upper, _ in key.slices:
        for moving, fixed in ((lower, upper), (upper, lower)):
            if isinstance(moving, Scalar) and moving.drift and constant_of(fixed) is not UNSET:
                return moving.drift
    return None


def _item_of_sequence(frame: Frame, owner: Sequence, key: Key, place: Place) -> Value:
    if key.slices:
        bounds = [constant_of(bound) for bound in key.slices[0]]
        is_known = all(bound is None or type(bound) is int for bound in bounds) and bounds[2] != 0
        if owner.items is not None and is_known:
            return Sequence(place, frame.region, owner.kind, owner.items[slice(*bounds)])
        drift = _changing_width(key)
        return Sequence(place, frame.region, owner.kind, None, element_of(owner), drift)
    if isinstance(key.single, Traced):
        consumer = f"indexing a Python {owner.kind}"
        tracers.concretize(frame, key.single, "number", consumer, key.indices[0][1])
    index = constant_of(key.single)
    if owner.items is not None and type(index) is int:
        return owner.items[index] if -len(owner.items) <= index < len(owner.items) else UNKNOWN
    return element_of(owner)


def entry_of(frame: Frame, owner: Dict, key: Value, place: Place) -> Value:
    name = constant_of(key)
    if name is UNSET:
        return join_all(children(owner))
    value = owner.element if owner.items is None else owner.items.get(name, UNKNOWN)
    if frame.region.compiled:
        effects.note_read(frame, owner, name, value, place)
    return value
