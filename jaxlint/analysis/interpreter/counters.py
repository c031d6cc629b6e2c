"""Variables, attributes and entries that each pass of a loop takes a step further.

Whatever number or size the rehearsal has changed is supposed to be such a counter, and becomes a
source of drift. What the next pass leaves in its place then shows which values it takes, if any.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

from jaxlint.analysis.index import mutability
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.drift import ANY_NUMBER, Drift, Source, follow
from jaxlint.analysis.model.lattice import Variables, is_number, join, named
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Dict,
    Scalar,
    Sequence,
    Value,
    constant,
    constant_of,
    drift_of,
    identity_of,
    is_unknown,
)

_DEEPEST = 2
"""How many records or containers may lie around a counter."""
_ANY = "<any>"


class Supposed(NamedTuple):
    source: Source
    path: tuple[Hashable, ...]
    """Where it is kept: a variable or a slot, and then the parts of what that holds."""


def innermost_pass(region: Region) -> Region | None:
    """Of a loop with many passes."""
    passes = (each for each in region.outward() if each.loop and each.loop.repeats)
    return next((each for each in passes if each.loop and not each.loop.is_short), None)


def resized(frame: Frame, value: Value) -> Value:
    """Note that it is longer or shorter than what it was made from."""
    value = named(value)
    frame.session.resized.add(identity_of(value) or value)
    return value


def sized_like(frame: Frame, array: Array, model: Array) -> Array:
    """For an array that has just been made."""
    array.drift = model.drift
    if is_resized(frame, model):
        resized(frame, array)
    return array


def is_resized(frame: Frame, value: Value) -> bool:
    return (identity_of(value) or value) in frame.session.resized


def held(frame: Frame, holder: object, key: Hashable) -> Value | None:
    """What an attribute, an entry or an outer variable holds, if a running loop changes that."""
    return frame.session.drifting.get((holder, key)) if frame.session.drifting else None


def note_store(frame: Frame, holder: object, key: Hashable, old: Value | None, new: Value) -> None:
    """The heap is not saved around branches, so a store that may be skipped only widens."""
    slot, drifting, region = (holder, key), frame.session.drifting, frame.region
    known, drift = drifting.pop(slot, UNKNOWN), drift_of(new)
    if drift and (current := region.pass_of(drift.loop)):
        kept = join(known, new) if region.may_be_skipped(current) else new
        if drift_of(kept):
            drifting[slot] = kept
    elif (current := innermost_pass(region)) and current.loop:
        stores = current.loop.stores
        stores[slot] = stores[slot][0] if slot in stores else old or UNKNOWN, new


def lose_track(frame: Frame, holder: Value, depth: int = _DEEPEST) -> None:
    """A change that is not followed may reset what it counts, or empty its lists."""
    drifting = frame.session.drifting
    for slot in [each for each in drifting if each[0] is holder]:
        if not (isinstance(holder, Instance) and _has_one_update(frame, holder, slot[1])):
            del drifting[slot]
    for value in holder.attributes.values() if isinstance(holder, Instance) else ():
        if isinstance(value, Sequence) and value.kind == "list":
            value.has_shrunk = True
        elif isinstance(value, Instance) and depth > 1:
            lose_track(frame, value, depth - 1)


def _has_one_update(frame: Frame, holder: Instance, name: Hashable) -> bool:
    """Whether the class assigns the attribute in just one place, besides its constructor."""
    session, cls = frame.session, frame.session.block_of_class(holder.cls)
    return len([*mutability.rebindings(session.project, cls, str(name))]) == 1


def suppose(
    frame: Frame, loop: Loop, before: Variables, after: Variables, carried: Variables
) -> list[Supposed]:
    """Put counters among the `carried` variables, and into the slots that were stored to."""
    supposing = _Supposing(frame, loop)
    for name, new in after.items() if not loop.is_short else ():
        if name in before or is_resized(frame, new):
            old = before.get(name, UNKNOWN)
            carried[name] = supposing.counter((name,), old, new, carried[name])
    for slot, (old, new) in loop.stores.items():
        if slot not in frame.session.drifting:
            counter = supposing.counter((slot,), old, new, join(old, new))
            if drift_of(counter):
                frame.session.drifting[slot] = counter
    return supposing.found


def confirm(frame: Frame, supposed: list[Supposed], variables: Variables) -> None:
    """Give each source its values, if the pass has made the next of them from this one."""
    drifting = frame.session.drifting
    for source, (place, *path) in supposed:
        value = drifting.get(place) if isinstance(place, tuple) else variables.get(str(place))
        for key in path:
            value = _held(value).get(key)
        step = drift_of(value)
        if step and step.source is source:
            follow(step)


def note_item(frame: Frame, item: Value, depth: int = _DEEPEST) -> None:
    """It is yielded, or put into a list. What a loop that has ended made of it stays as it is."""
    drift = drift_of(item)
    current = frame.region.pass_of(drift.loop) if drift else None
    if drift and current and drift.source.gives_items is not False:
        between = frame.region.outward(current)
        drift.source.gives_items = all(each.kind not in ("branch", "once") for each in between)
    for part in _parts(item).values() if depth else ():
        note_item(frame, part, depth - 1)


def taken_over(frame: Frame, item: Value, loop: Loop, depth: int = _DEEPEST) -> Value:
    """What a generator or a comprehension made on each pass, now on each pass of `loop`."""
    if isinstance(item, Scalar | Array) and (drift := item.drift):
        if frame.region.pass_of(drift.loop) or drift.loop.is_short or not drift.source.gives_items:
            return item
        source = replace(drift.source, loop=loop, turn=None, afterwards=None, gives_items=None)
        return replace(item, drift=drift._replace(source=source))
    parts = _parts(item) if depth else {}
    taken = {key: taken_over(frame, part, loop, depth - 1) for key, part in parts.items()}
    if all(taken[key] is part for key, part in parts.items()):
        return item
    if isinstance(item, Instance):
        return replace(item, attributes=taken)
    assert isinstance(item, Sequence | Dict)
    return (
        replace(item, items=taken)
        if isinstance(item, Dict)
        else replace(item, items=[*taken.values()])
    )


def forget(frame: Frame, loop: Loop) -> None:
    drifting = frame.session.drifting
    for slot, value in list(drifting.items()):
        if (drift := drift_of(value)) and drift.loop is loop:
            del drifting[slot]


class _Supposing:
    def __init__(self, frame: Frame, loop: Loop) -> None:
        self.frame, self.loop = frame, loop
        self.found: list[Supposed] = []

    def counter(self, path: tuple[Hashable, ...], old: Value, new: Value, joined: Value) -> Value:
        """What stands for a value on any later pass: `joined`, unless it is or holds a counter."""
        drift = drift_of(new)
        if new is old or (drift and drift.loop is self.loop):
            return joined
        if is_resized(self.frame, new):
            return self._size(path, old, new, joined)
        is_a_setting = isinstance(path[0], tuple) and type(constant_of(old)) is float
        may_count = _may_count(new) or (is_a_setting and is_unknown(new))
        if may_count and (is_number(old) or is_unknown(old) or drift_of(old)):
            kind = joined.kind if isinstance(joined, Scalar) else None
            return Scalar(kind, drift=self._source(path, old, new))
        if isinstance(new, Sequence | Dict | Instance) and self._holds_resized(
            new, _DEEPEST - len(path)
        ):
            return self._tree(path, old, new)
        if joined is not new and len(path) <= _DEEPEST:
            for key, *values in _changed_parts(old, new, joined):
                _put(joined, key, self.counter((*path, key), *values))
        return joined

    def _holds_resized(self, value: Value, depth: int) -> bool:
        parts = _held(value).values() if depth >= 0 else ()
        return any(is_resized(self.frame, p) or self._holds_resized(p, depth - 1) for p in parts)

    def _tree(
        self, path: tuple[Hashable, ...], old: Value, new: Sequence | Dict | Instance
    ) -> Value:
        """Such as a cache of keys and values. Later passes get what the last one left."""
        tree, before = _copied(new), _held(old)
        for key, part in _held(new).items():
            earlier = before.get(key, UNKNOWN)
            _put(tree, key, self.counter((*path, key), earlier, part, named(join(earlier, part))))
        return tree

    def _size(self, path: tuple[Hashable, ...], old: Value, new: Value, joined: Value) -> Value:
        drift = self._source(path, _longest_axis(old), UNKNOWN)
        if isinstance(new, Sequence):
            is_kept = is_unknown(old) or (isinstance(joined, Sequence) and not joined.has_shrunk)
            return replace(new, items=None, arguments=None, drift=drift) if is_kept else joined
        array = next((each for each in (joined, new) if isinstance(each, Array)), Array(None))
        return replace(array, shape=None, same_as=identity_of(new), drift=drift)

    def _source(self, path: tuple[Hashable, ...], old: Value, new: Value) -> Drift:
        start, is_float = constant_of(old), float in (getattr(v, "kind", None) for v in (old, new))
        first = start if start is not UNSET else float(ANY_NUMBER) if is_float else ANY_NUMBER
        source = Source(self.loop, [], start=first)
        self.found.append(Supposed(source, path))
        return Drift(source, is_exact=start is not UNSET)


def _longest_axis(value: Value) -> Value:
    if isinstance(value, Sequence) and value.items is not None:
        return constant(len(value.items))
    shape = value.shape if isinstance(value, Array) else None
    return constant(max(filter(None, shape), default=0)) if shape and None not in shape else UNKNOWN


def _may_count(value: Value) -> bool:
    if isinstance(value, Scalar):
        return value.kind in (int, float, None) and value.clock is None
    return is_unknown(value) and value.is_numeric


def _changed_parts(*values: Value) -> Iterator[tuple[Hashable, Value, Value, Value]]:
    old, new, joined = map(_parts, values)
    return ((k, old[k], new[k], part) for k, part in list(joined.items()) if k in old and k in new)


def _parts(value: Value | None) -> Mapping[Any, Value]:
    if isinstance(value, Instance):
        return value.attributes
    if isinstance(value, Sequence):
        return dict(enumerate(value.items or ()))
    return (value.items if isinstance(value, Dict) else None) or {}


def _held(value: Value | None) -> Mapping[Any, Value]:
    """Its parts, or the one that stands for them all."""
    is_vague = isinstance(value, Sequence | Dict) and value.items is None
    return (
        {_ANY: value.element} if isinstance(value, Sequence | Dict) and is_vague else _parts(value)
    )


def _copied(holder: Sequence | Dict | Instance) -> Value:
    if isinstance(holder, Instance):
        return replace(holder, attributes=dict(holder.attributes))
    return replace(holder, items=copy(holder.items), arguments=None)  # type: ignore[arg-type]


def _put(holder: Value, key: Any, part: Value) -> None:
    if isinstance(holder, Instance):
        holder.attributes[key] = part
    elif isinstance(holder, Sequence | Dict) and holder.items:
        holder.items[key] = part
    elif isinstance(holder, Sequence | Dict):
        holder.element = part
