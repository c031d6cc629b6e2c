"""Operations that apply to any value: merging, looking inside, and losing track."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import TypeGuard

from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.drift import either
from jaxlint.analysis.model.events import ClockRead
from jaxlint.analysis.model.identity import new_identity
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Bound,
    Choice,
    Counting,
    Deferred,
    Dict,
    Donated,
    Function,
    Imported,
    LibraryObject,
    Object,
    Partial,
    Scalar,
    Sequence,
    Unknown,
    Value,
    Wrapped,
    constant_of,
    drift_of,
    identity_of,
    is_traced,
    is_unknown,
)
from jaxlint.knowledge.libraries import INSTALLED
from jaxlint.knowledge.wrappers import WRAPPERS

NUMBERS = (int, float, bool, complex)
# Containers can hold themselves, and nothing of interest lies deeper than this.
MAX_NESTING = 4
MAX_ITEMS = 64
"""Of a longer container, only what all its items share is kept."""
LONG_AXIS = 100
"""From this length on, a loop over an array is long."""
_MAX_CHOICES = 3
_CALLABLES = (Function, Wrapped, Partial, Bound)

Variables = dict[str, Value]


def is_number(value: Value) -> bool:
    return isinstance(value, Scalar) and value.kind in NUMBERS


def is_one_item_list(value: Value) -> bool:
    """Adding it extends a list. A longer one, or a fixed fraction, may be added to an array."""
    items = value.items if isinstance(value, Sequence) and value.kind == "list" else None
    return items is not None and len(items) == 1 and type(constant_of(items[0])) is not float


def join(a: Value, b: Value, depth: int = MAX_NESTING) -> Value:
    """What is known of a value that is `a` on one path and `b` on another."""
    if a is b:
        return a
    for one, other in ((a, b), (b, a)):
        # A fault on one path is a fault, so keep what is traced, or jitted, on just one.
        if is_traced(one) and _is_initial_value(other):
            return Array("jax", one.place, one.origin, one.is_single, one.dtype, None, one.option)
        if isinstance(one, Wrapped) and one.wrapper.only_stages and one.function is other:
            return one if one.wrapper.cache else other  # An optional checkpoint changes little.
        if _is_a_library(one) and constant_of(other) is None:
            return one  # It is optional, and the code that uses it runs where it is installed.
    if isinstance(a, (*_CALLABLES, Choice)) or isinstance(b, (*_CALLABLES, Choice)):
        return _either(a, b)
    if _is_a_jit(a) and _is_a_jit(b):
        return a if a.name == b.name else _either(a, b)
    if type(a) is not type(b):
        return UNKNOWN
    if isinstance(a, Array) and isinstance(b, Array):
        return _join_arrays(a, b)
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        drift = either(a.drift, b.drift)
        if a.kind is b.kind and (a.kind or drift):
            same = a.constant if a.constant == b.constant else UNSET
            return Scalar(a.kind, same, drift, clock=_restarted(a.clock, b.clock))
        if {a.kind, b.kind} == {int, float}:
            return Scalar(float, drift=drift)
        return Scalar(None, drift=drift) if drift else UNKNOWN
    if isinstance(a, Sequence) and isinstance(b, Sequence) and a.kind == b.kind and depth:
        items = None
        if a.items is not None and b.items is not None and len(a.items) == len(b.items):
            items = [join(x, y, depth - 1) for x, y in zip(a.items, b.items, strict=True)]
        is_reset = bool(a.drift) != bool(b.drift)
        has_shrunk = a.has_shrunk or b.has_shrunk or is_reset
        return Sequence(a.place, a.born, a.kind, items, has_shrunk=has_shrunk)
    if isinstance(a, Dict) and isinstance(b, Dict) and depth:
        entries = None
        if a.items is not None and b.items is not None and a.items.keys() == b.items.keys():
            entries = {key: join(held, b.items[key], depth - 1) for key, held in a.items.items()}
        either_one = (*(a.stands_for or (a,)), *(b.stands_for or (b,)))[-MAX_ITEMS:]
        joined = Dict(a.place, a.born, entries, stands_for=either_one)
        return joined if a.born.root is b.born.root else UNKNOWN
    if isinstance(a, Instance) and isinstance(b, Instance) and depth:
        return _join_instances(a, b, depth)
    if isinstance(a, Counting) and isinstance(b, Counting):
        if 0 in (a.count, b.count):  # A loop's body runs only for the other.
            return a if b.count == 0 else b
        return a if a.is_like(b) else UNKNOWN  # With a progress bar, and without.
    if isinstance(a, Imported) and isinstance(b, Imported) and a.name == b.name:
        return a
    if isinstance(a, Deferred) and isinstance(b, Deferred) and a.name == b.name:
        return a if a.module == b.module else UNKNOWN
    if isinstance(a, LibraryObject) and isinstance(b, LibraryObject):
        return a if a.kind == b.kind == "ref" else _join_records(a, b)
    return a if isinstance(a, Donated) else UNKNOWN


def _restarted(a: ClockRead | None, b: ClockRead | None) -> ClockRead | None:
    """Of a timer that some passes start again, the reading that has less work after it."""
    return max(a, b, key=attrgetter("dispatches")) if a and b else None


def _is_a_library(value: Value) -> bool:
    return isinstance(value, Imported) and value.name.dotted.removesuffix(".numpy") in INSTALLED


def _is_a_jit(value: Value) -> TypeGuard[Imported]:
    """`jax.jit` itself, or one of its kin."""
    row = WRAPPERS.get(value.name.dotted) if isinstance(value, Imported) else None
    return row is not None and row.cache is not None


def _is_initial_value(value: Value) -> bool:
    if isinstance(value, Array):
        return value.origin is None
    return isinstance(value, Scalar) and value.kind in (int, float)


def _join_arrays(a: Array, b: Array) -> Value:
    if a.library != b.library:
        drift = None if a.origin or b.origin else either(a.drift, b.drift)
        return Array(None, a.place, drift=drift) if drift else UNKNOWN
    return Array(
        a.library,
        a.place,
        a.origin,
        a.is_single and b.is_single,
        a.dtype if a.dtype == b.dtype else None,
        a.shape if a.shape == b.shape else None,
        a.option or b.option,
        identity_of(a) if identity_of(a) is identity_of(b) else None,
        either(a.drift, b.drift),
    )


def _join_instances(a: Instance, b: Instance, depth: int) -> Value:
    """Two states of one frozen class, as a loop's step makes them."""
    is_record = a.cls is b.cls and traits.hashing(a.cls) == "fields"
    if not is_record or any(each.is_stand_in or each.traced for each in (a, b)):
        return UNKNOWN
    shared = (name for name in a.attributes if name in b.attributes)
    attributes = {n: named(join(a.attributes[n], b.attributes[n], depth - 1)) for n in shared}
    return replace(a, attributes=attributes)


def _join_records(a: LibraryObject, b: LibraryObject) -> Value:
    if a.maker is not b.maker or not a.maker.copies or (a.traced is None) != (b.traced is None):
        return UNKNOWN
    shared = {name: part for name, part in a.parts.items() if b.parts.get(name) is part}
    others = b.data
    data = {name: join(part, others[name]) for name, part in a.data.items() if name in others}
    return replace(a, parts=shared | data)


def _either(a: Value, b: Value) -> Value:
    options = [o for side in (a, b) for o in (side.options if isinstance(side, Choice) else [side])]
    kept = (o if isinstance(o, _CALLABLES) or _is_a_jit(o) else UNKNOWN for o in options)
    found = dict.fromkeys(kept)
    if len(found) > _MAX_CHOICES:  # The project's own functions tell more.
        found = dict.fromkeys(UNKNOWN if _is_a_jit(each) else each for each in found)
    if len(found) <= _MAX_CHOICES:
        return Choice(tuple(found))
    # Of many, a few that are made on the way still show that the result may be new.
    made = [each for each in found if isinstance(each, Object) and each.born.kind != "module"]
    return Choice((*made[: _MAX_CHOICES - 1], UNKNOWN)) if made else UNKNOWN


def join_all(values: Iterable[Value]) -> Value:
    """What is known of one of `values`, when the code that picks it may know which it is."""
    result, picked = None, list(values)
    for value in picked:
        is_mixed = is_traced(result) != is_traced(value)
        result = value if result is None else UNKNOWN if is_mixed else join(result, value)
    for each in picked:
        if isinstance(each, Sequence) and each.kind == "list" and each is not result:
            each.has_shrunk = True  # What is done to the result will not be seen to happen to it.
    return result or UNKNOWN


def merge(paths: list[Variables]) -> Variables:
    """The variables where several paths meet."""
    merged = paths[0]
    for path in paths[1:]:
        for name, value in path.items():
            known = merged.get(name)
            if known is not value:
                merged[name] = value if known is None else named(join(known, value))
    return merged


def named(value: Value) -> Value:
    """A value that gets a name gets an identity with it."""
    return Unknown() if value is UNKNOWN else value


def carry_over(before: Variables, after: Variables, loop: Loop) -> Variables:
    """The variables at the start of any pass of `loop` but the first."""
    carried = dict(after)
    for name, value in after.items():
        earlier = before.get(name, value)
        drift = drift_of(value)
        persists = isinstance(value, Donated) or (drift is not None and drift.loop is loop)
        persists |= isinstance(value, Scalar) and value.clock is not None
        persists |= _is_next_state(earlier, value)
        persists |= constant_of(earlier) is not None and any(renewed_parts(value, loop))
        if earlier is not value and not persists:
            joined = carried[name] = named(join(earlier, value))
            if isinstance(joined, Array | Unknown):  # It is the very data that the last pass left.
                joined.same_as = identity_of(value)
    return carried


def renewed_parts(record: Value, loop: Loop) -> Iterator[Value]:
    """The static parts of a pytree that a pass of `loop` has made, or worked out."""
    static: Iterable[Value] = ()
    if isinstance(record, Instance):
        static = (v for k, v in record.attributes.items() if traits.is_static_field(record.cls, k))
    elif isinstance(record, LibraryObject):
        static = (v for k, v in record.parts.items() if k in record.maker.static)
    for part in static:
        drift, fresh = drift_of(part), new_identity(part, by_equality=True)
        current = fresh.born.pass_of(loop) if fresh else None
        if fresh and current and not fresh.born.may_be_skipped(current):
            yield fresh
        elif drift and drift.loop is loop and drift.source.values:
            yield part


def _is_next_state(earlier: Value, value: Value) -> bool:
    """Whether a pass has made a record in the place of an unknown one, which may have its class."""
    if not (isinstance(value, Instance) and traits.is_frozen_pytree(value.cls)):
        return False
    declared = earlier.typed if is_unknown(earlier) else earlier
    if isinstance(declared, Instance):
        return declared.is_stand_in and declared.cls is value.cls
    return is_unknown(earlier)


def children(value: Value) -> Iterable[Value]:
    if isinstance(value, Sequence):
        return (value.element, *value.among) if value.items is None else value.items
    if isinstance(value, Dict):
        return (value.element,) if value.items is None else value.items.values()
    return ()


def leaves(value: Value) -> Iterator[Value]:
    """Each container is opened once, however often it is held."""
    pending, opened = [(value, MAX_NESTING)], set()
    while pending:
        value, depth = pending.pop()
        if not isinstance(value, Sequence | Dict):
            yield value
        elif depth and value not in opened:
            opened.add(value)
            pending += [(child, depth - 1) for child in reversed([*children(value)])]


def traced_among(values: Iterable[Value]) -> Array | None:
    """A tracer in or among `values`, preferring one that is traced however it is called."""
    found = None
    for value in values:
        for leaf in leaves(value) if isinstance(value, Sequence | Dict) else (value,):
            if type(leaf) is Array and leaf.origin:
                if leaf.option is None:
                    return leaf
                found = found or leaf
    return found


def tracer_in(value: Value, depth: int = 3) -> Array | None:
    """One that a value is or holds, be that in a record which a trace has made or was given."""
    if found := traced_among([value]):
        return found
    records = (each for each in leaves(value) if isinstance(each, Instance | LibraryObject))
    held = (_tracer_in_record(each, depth) for each in records if depth and each.born.traced)
    return next(filter(None, held), None)


def _tracer_in_record(record: Instance | LibraryObject, depth: int) -> Array | None:
    if isinstance(record, LibraryObject):
        has_leaves, parts = bool(record.maker.arrays), record.data
    elif traits.member(record.cls, "__exit__"):
        return None  # A context is put on a stack only until it ends.
    else:
        has_leaves = bool(traits.leaf_fields(record.cls)) and not record.traces_arrays_only
        parts = record.attributes
    if record.traced and has_leaves:
        return Array("jax", None, record.traced, is_single=False)
    return next(filter(None, (tracer_in(each, depth - 1) for each in parts.values())), None)


def is_all_traced(tree: Value) -> bool:
    return all(map(is_traced, leaves(tree)))


def part_of(array: Array, is_single: bool) -> Array:
    """A row of an array, or a child of a pytree."""
    shape = array.shape[1:] if array.shape else None
    return Array(
        array.library, array.place, array.origin, is_single, array.dtype, shape, array.option
    )


def element_of(value: Value) -> Value:
    """What iterating over `value` gives."""
    if isinstance(value, Sequence):
        return anew(join_all(children(value)))
    if isinstance(value, Array) and value.is_single and value.library == "jax":
        return part_of(value, True)
    if isinstance(value, Counting):
        return Scalar(value.kind) if value.kind else UNKNOWN
    return something_from(value)


def something_from(value: Value) -> Value:
    """An unknown part of `value`, or an unknown result of it."""
    source = value if is_traced(value) else value.comes_from if is_unknown(value) else None
    return Unknown(comes_from=source) if source and source.option is None else UNKNOWN


def anew(value: Value) -> Value:
    """A value like this one, with no identity in common."""
    if isinstance(value, Array):
        a = value
        return Array(
            a.library, a.place, a.origin, a.is_single, a.dtype, a.shape, a.option, None, a.drift
        )
    if isinstance(value, Sequence) and value.kind == "tuple" and value.items:
        items = [item if isinstance(item, Sequence) else anew(item) for item in value.items]
        return Sequence(value.place, value.born, "tuple", items)
    return something_from(value) if is_unknown(value) else value


def forget_contents(container: Sequence | Dict) -> None:
    """A mutable container was changed in a way that is not followed."""
    container.items, container.element, container.arguments = None, UNKNOWN, None
    if isinstance(container, Sequence):
        container.drift = container.newest = container.counts = None
        container.among = ()
    else:
        container.newest_jit = None
        for each in container.stands_for:
            forget_contents(each)


def hashable_key(value: Value | None) -> object:
    """The Python value of a dict's key, or `UNSET`."""
    if isinstance(value, Sequence) and value.kind == "tuple" and value.items is not None:
        parts = tuple(map(constant_of, value.items))
        return UNSET if UNSET in parts else parts
    return constant_of(value)


def token_of(value: Value) -> object:
    """Equal for two values that are certainly equal. `UNSET` if nothing is."""
    if isinstance(value, Scalar) and value.drift:
        turn = value.drift.source.turn if value.drift.is_bare else None
        return turn or value  # Each pass of its loop makes a new one.
    return identity_of(value) or hashable_key(value)


def fingerprint(value: Value, depth: int = MAX_NESTING) -> Hashable:
    """Equal for two values that the analysis would treat alike."""
    if type(value) is Array:
        if value.drift:
            return value
        length = value.shape[0] if value.shape else None
        return (
            value.library,
            value.origin is None,
            value.is_single,
            value.dtype if value.dtype in ("bool", "key") else None,
            length if length and length >= LONG_AXIS else None,
            value.option and value.option.misses_spec,
        )
    if type(value) is Unknown:
        return value.is_numeric, value.comes_from is None
    if not depth:
        return None
    if type(value) is Scalar:
        return value if value.drift or value.shows else (value.kind, value.constant)
    if isinstance(value, Sequence | Dict):
        shape = value.kind if isinstance(value, Sequence) else tuple(value.items or ())
        inner = tuple(fingerprint(child, depth - 1) for child in children(value))
        return shape, value.items is None, inner
    if isinstance(value, Instance) and value.traced:
        return (value.cls, *(fingerprint(v, depth - 1) for v in value.attributes.values()))
    if isinstance(value, LibraryObject) and value.traced:
        return (value.name, *(fingerprint(v, depth - 1) for v in value.parts.values()))
    return value.name if isinstance(value, Imported) else value


def holds_arrays(value: Value, depth: int = 3) -> bool:
    """Whether a value is, or has among its fields, a JAX array or a layer with weights."""
    if isinstance(value, Instance) and depth:
        return any(holds_arrays(each, depth - 1) for each in value.attributes.values())
    has_weights = isinstance(value, LibraryObject) and value.maker.key is not None
    return has_weights or (isinstance(value, Array) and value.library == "jax")
