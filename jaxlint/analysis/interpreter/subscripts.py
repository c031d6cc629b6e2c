"""`x[i]`: items of containers, and what an index asks of a traced value."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from jaxlint.analysis.interpreter import (
    constants,
    counters,
    declared,
    effects,
    loose_parts,
    named_tuples,
    numbers,
    pytrees,
    selections,
    sizes,
    snapshots,
    tracers,
    trees,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import call_with
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.drift import Drift
from jaxlint.analysis.model.events import Consumer, Syntax
from jaxlint.analysis.model.lattice import (
    anew,
    children,
    element_of,
    hashable_key,
    join_all,
    named,
    part_of,
    token_of,
    traced_among,
)
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    UNSET,
    Array,
    Counting,
    Dict,
    Imported,
    Indexer,
    LibraryObject,
    Scalar,
    Sequence,
    Value,
    constant_of,
    drift_of,
    identity_of,
    is_traced,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.classes import BASES
from jaxlint.knowledge.sizes import JOINING_INDEXERS


class Key(NamedTuple):
    """What stands between the brackets."""

    indices: list[tuple[Value, Place]]
    slices: list[tuple[Value, Value, Value]]
    whole: Value = UNKNOWN
    """The key as one value, unless it has a slice."""

    @property
    def single(self) -> Value | None:
        return self.indices[0][0] if len(self.indices) == 1 and not self.slices else None

    @property
    def is_text(self) -> bool:
        """A string key shows that the owner is no array, whatever its annotation says."""
        return isinstance(self.single, Scalar) and self.single.kind is str

    @property
    def keeps_axes(self) -> bool:
        """`[None]`, `[..., 1:]` and the like."""
        return all(
            constant_of(v) is None or type(at.node) is cst.Ellipsis for v, at in self.indices
        )

    @property
    def reverses(self) -> bool:
        """`[::-1]`."""
        return not self.indices and [[*map(constant_of, s)] for s in self.slices] == [
            [None, None, -1]
        ]

    @property
    def fits_only_arrays(self) -> bool:
        return bool(self.slices) and len(self.slices) + len(self.indices) > 1


def evaluate_key(frame: Frame, node: cst.Subscript, owner: Value) -> Key:
    key = Key([], [])
    has_own_indexing = isinstance(owner, Instance) and traits.member(owner.cls, "__getitem__")
    for element in node.slice:
        part = element.slice
        if isinstance(part, cst.Index):
            key.indices.append((frame.evaluate(part.value), frame.at(part.value)))
        elif isinstance(part, cst.Slice):
            key.slices.append(_bounds(frame, part, may_be_traced=bool(has_own_indexing)))
    if key.slices:
        return key
    values = [value for value, _ in key.indices]
    return key._replace(whole=key.single or Sequence(None, frame.region, "tuple", values))


def _bounds(frame: Frame, node: cst.Slice, may_be_traced: bool) -> tuple[Value, Value, Value]:
    parts = (node.lower, node.upper, node.step)
    lower, upper, step = (frame.evaluate(part) if part else NONE for part in parts)
    for part, value in () if may_be_traced else zip(parts, (lower, upper, step), strict=True):
        if part and tracers.need_value(frame, value, "number", Consumer("slice"), frame.at(part)):
            break
    return lower, upper, step


def evaluate_subscript(frame: Frame, node: cst.Subscript) -> Value:
    owner = frame.evaluate(node.value)
    if isinstance(owner, Imported) and owner.name.dotted in JOINING_INDEXERS:
        return _joined(frame, owner, evaluate_key(frame, node, owner), frame.at(node))
    if isinstance(owner, Imported | Class):  # `Generic[T]`, `Float[Array, "n"]`.
        is_type = (
            not traits.is_enum(owner) if isinstance(owner, Class) else owner.name.dotted in BASES
        )
        return owner if is_type else UNKNOWN
    key, place = evaluate_key(frame, node, owner), frame.at(node)
    if type(index := constant_of(key.single)) is int and index >= 0:
        snapshots.note_items_read(frame, node.value)
    if isinstance(owner, Counting) and key.reverses:
        return owner.backwards()
    if isinstance(owner, Counting) and owner.kind is float and key.single:
        return numbers.scheduled(key.single)
    if frame.region.keepers and loose_parts.is_a_loose_entry(owner, index):
        loose_parts.note_read(frame, owner, index, node)
    item = item_of(frame, named_tuples.as_plain(frame, owner, place), key, place)
    if isinstance(owner, Array | Sequence) and isinstance(item, Array | Sequence) and key.reverses:
        item.counts = owner.counts.backwards() if owner.counts else None
    return item


def _joined(frame: Frame, joiner: Imported, key: Key, place: Place) -> Value:
    """`np.r_[a, b]`."""
    pieces = [value for value, _ in key.indices]
    source = traced_among(pieces) if joiner.name.dotted.startswith("jax.") else None
    result = tracers.derived(frame, source) if source else UNKNOWN
    return result if key.slices else sizes.of_join(frame, pieces, result, place)


def item_of(frame: Frame, owner: Value, key: Key, place: Place) -> Value:
    if isinstance(owner, Sequence):
        return _item_of_sequence(frame, owner, key, place)
    if isinstance(owner, Dict):
        if not isinstance(key.whole, Array) or key.whole.is_single:
            _need_index(frame, key, "dict-key")
        return entry_of(frame, owner, key.whole, place)
    if isinstance(owner, Instance):
        method = traits.member(owner.cls, "__getitem__")
        return frame.call(method, call_with(place, owner, key.whole)) if method else UNKNOWN
    if isinstance(owner, LibraryObject):
        return _content_of(frame, owner, key, place)
    source = traced_among(value for value, _ in key.indices)
    for value, index in key.indices:
        if is_traced(value) and value.dtype == "bool":
            tracers.need_value(frame, value, "shape", Consumer("mask"), index, place)
            return UNKNOWN
    if any(_is_read_by(owner, index) for index, _ in key.indices):
        frame.may_wait()
    if isinstance(owner, Indexer):
        return Indexer(source or owner.array, is_indexed=True)
    if isinstance(owner, Array):
        item = _item_of_array(frame, owner, key, source, place)
    elif source and source.is_single and source is key.single:
        item = tracers.derived(frame, source, is_single=False)
    else:
        if isinstance(key.single, Scalar):  # The owner may well be a list.
            _need_index(frame, key, "sequence-index")
        name = constant_of(key.single) if key.is_text else None
        item = counters.held(frame, identity_of(owner), name) or UNKNOWN
        if item is not UNKNOWN:
            return item
        item = declared.item_of(frame, owner) if key.single else item
    return _with_identity(frame, owner, key, _with_size(frame, owner, key, item, place))


def _is_read_by(owner: Value, index: Value) -> bool:
    """The host needs the values of a mask, and of any index into a NumPy array."""
    is_numpy = isinstance(owner, Array) and owner.library == "numpy"
    is_computed = isinstance(index, Array) and index.library == "jax"
    return is_computed and (is_numpy or getattr(index, "dtype", None) == "bool")


def _with_size(frame: Frame, owner: Value, key: Key, item: Value, place: Place) -> Value:
    size = owner.drift if isinstance(owner, Array) and key.keeps_axes else None
    picks = (_picked_by(frame, index) for index, _ in key.indices)
    drift = sizes.sliced(size, key.slices) or next(filter(None, picks), None)
    item = sizes.sized(frame, item, drift, place)
    return counters.resized(frame, item) if any(map(sizes.trimmed_by, key.slices)) else item


def _picked_by(frame: Frame, index: Value) -> Drift | None:
    if isinstance(index, Sequence) and index.kind == "tuple":  # As `nonzero` gives.
        index = index.element
    is_positions = isinstance(index, Array) and index.dtype != "bool"
    return selections.picked_by(frame, index) or (drift_of(index) if is_positions else None)


def _need_index(frame: Frame, key: Key, kind: Syntax) -> None:
    if key.single:
        tracers.need_value(frame, key.single, "number", Consumer(kind), key.indices[0][1])


def _content_of(frame: Frame, holder: LibraryObject, key: Key, place: Place) -> Value:
    if holder.kind == "ref" and (key.is_text or trees.LEAF in holder.parts):
        return holder  # It is a pytree of them.
    if holder.kind == "ref" or (holder.kind == "variable" and holder.traced):
        return tracers.computed(frame, None, place)
    if holder.kind == "variable":
        effects.note_read(frame, holder, effects.CONTENT, UNKNOWN, place)
    return UNKNOWN


def _item_of_array(
    frame: Frame, owner: Array, key: Key, source: Array | None, place: Place
) -> Value:
    if key.is_text and pytrees.is_untraced(frame, owner, constant_of(key.single)):
        return UNKNOWN
    if owner.origin:
        if isinstance(key.single, Scalar) and not owner.is_single:
            _need_index(frame, key, "sequence-index")
        item = part_of(owner, (owner.is_single or key.fits_only_arrays) and not key.is_text)
        item.shape = item.shape if key.single and constant_of(key.single) is not None else None
        return item
    if owner.counts and drift_of(key.single):
        return numbers.scheduled(key.whole)
    if owner.library == "jax" and frame.region.traced:
        return tracers.computed(frame, source, place)
    if owner.library == "numpy" and source and (source.is_single or not source.option):
        subject = next(index for value, index in key.indices if traced_among([value]))
        tracers.need_value(frame, source, "host", Consumer("numpy-index"), subject, place)
    is_array = owner.library == "jax" or bool(key.slices and owner.library)
    is_a_key = owner.dtype == "key" and key.single is not None and len(owner.shape or ()) == 1
    return Array(owner.library, place, dtype="key" if is_a_key else None) if is_array else UNKNOWN


def _with_identity(frame: Frame, owner: Value, key: Key, item: Value) -> Value:
    """`keys[0]` is the same key each time that it is written."""
    index = token_of(key.whole)
    if index is UNSET or not (identity := identity_of(owner)):
        return item
    if isinstance(item, Array):
        return tracers.as_part(frame, owner, _row_meant(owner, index), item)
    return frame.session.part(identity, index, named(item)) if type(index) in (int, str) else item


def _row_meant(owner: Value, index: object) -> object:
    """Counted from the front, if the length is known."""
    length = owner.shape[0] if isinstance(owner, Array) and owner.shape else None
    return index + length if length and type(index) is int and index < 0 else index


def _item_of_sequence(frame: Frame, owner: Sequence, key: Key, place: Place) -> Value:
    if key.slices:
        bounds = [constant_of(bound) for bound in key.slices[0]]
        is_known = all(bound is None or type(bound) is int for bound in bounds) and bounds[2] != 0
        if owner.items is not None and is_known:
            return Sequence(place, frame.region, owner.kind, owner.items[slice(*bounds)])
        drift = sizes.sliced(owner.drift, key.slices)
        element = element_of(owner)
        if isinstance(element, Scalar) and bounds[1:] != [None, None]:  # Few may be left.
            element = Scalar(element.kind) if element.kind else UNKNOWN
        part = Sequence(place, frame.region, owner.kind, None, element, drift)
        part.has_shrunk = owner.has_shrunk or owner.drift is not None  # It may replace its owner.
        return part
    _need_index(frame, key, "sequence-index")
    index = constant_of(key.single)
    if owner.items is not None and type(index) is int:
        return owner.items[index] if -len(owner.items) <= index < len(owner.items) else UNKNOWN
    item = owner.first if owner.first and index == 0 else element_of(owner)
    if isinstance(item, Array) and type(index) is int and index >= 0:  # Appending moves none.
        item.same_as = frame.session.part(owner, index, item)
    return item


def entry_of(frame: Frame, owner: Dict, key: Value, place: Place) -> Value:
    name = hashable_key(key)
    if owner.newest_jit and frame.region.root in (owner.born.root, owner.newest_jit[1].born.root):
        stored_under, jitted = owner.newest_jit
        is_equal = name is not UNSET and name == hashable_key(stored_under)
        if is_equal or (key is stored_under and key is not UNKNOWN):
            return jitted
    if name is UNSET:
        for each in constants.each_key(frame, key) if frame.region.keepers else ():
            effects.note_read(frame, owner, each, (owner.items or {}).get(each, UNKNOWN), place)
        return anew(join_all([*children(owner), *[UNKNOWN] * owner.is_open]))
    value = anew(owner.element) if owner.items is None else owner.items.get(name, UNKNOWN)
    if frame.region.keepers:
        effects.note_read(frame, owner, name, value, place)
    return counters.held(frame, owner, name) or value
