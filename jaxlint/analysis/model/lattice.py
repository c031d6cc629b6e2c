"""Operations that apply to any value: merging, looking inside, and losing track."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Bound,
    Counting,
    Deferred,
    Dict,
    Donated,
    Function,
    Imported,
    Instance,
    Object,
    Partial,
    Scalar,
    Sequence,
    Traced,
    Value,
    Wrapped,
    is_unknown,
)
from jaxlint.analysis.syntax.names import mentioned

NUMBERS = (int, float, bool, complex)
# Containers can hold themselves, and nothing of interest lies deeper than this.
MAX_NESTING = 4

Variables = dict[str, Value]


def is_number(value: Value) -> bool:
    return isinstance(value, Scalar) and value.kind in NUMBERS


def join(a: Value, b: Value, depth: int = MAX_NESTING) -> Value:
    """What is known of a value that is `a` on one path and `b` on another."""
    if a is b:
        return a
    for one, other in ((a, b), (b, a)):
        # A fault on one path is a fault, so keep what is traced, or jitted, on just one.
        if isinstance(one, Traced) and _is_initial_value(other):
            return one
        if isinstance(one, Wrapped) and one.wrapper.cache and one.function is other:
            return one
    if isinstance(a, Traced) and isinstance(b, Traced):
        return Traced(
            a.origin, a.is_array and b.is_array, a.is_boolean and b.is_boolean, a.option or b.option
        )
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        drift = a.drift if a.drift is b.drift else None
        if a.kind is b.kind and (a.kind or drift):
            return Scalar(a.kind, a.constant if a.constant == b.constant else UNSET, drift)
        return Scalar(float, drift=drift) if {a.kind, b.kind} == {int, float} else UNKNOWN
    if isinstance(a, Array) and isinstance(b, Array) and a.library == b.library:
        return Array(a.library, a.place, a.drift if a.drift is b.drift else None)
    if isinstance(a, Sequence) and isinstance(b, Sequence) and a.kind == b.kind and depth:
        items = None
        if a.items is not None and b.items is not None and len(a.items) == len(b.items):
            items = [join(x, y, depth - 1) for x, y in zip(a.items, b.items, strict=True)]
        return Sequence(a.place, a.born, a.kind, items)
    if isinstance(a, Imported) and isinstance(b, Imported) and a.name == b.name:
        return a
    if isinstance(a, Deferred) and isinstance(b, Deferred) and a.name == b.name:
        return a if a.module == b.module else UNKNOWN
    if isinstance(a, Donated) and isinstance(b, Donated):
        return a
    for value in (a, b):
        if isinstance(value, Object):
            value.is_kept = True
    return UNKNOWN


def _is_initial_value(value: Value) -> bool:
    return isinstance(value, Array) or (isinstance(value, Scalar) and value.kind in (int, float))


def join_all(values: Iterable[Value]) -> Value:
    """What is known of one of `values`, when the code that picks it may know which it is."""
    result = None
    for value in values:
        is_mixed = isinstance(result, Traced) != isinstance(value, Traced)
        result = value if result is None else UNKNOWN if is_mixed else join(result, value)
    return result or UNKNOWN


def merge(paths: list[Variables]) -> Variables:
    """The variables where several paths meet."""
    merged = paths[0]
    for path in paths[1:]:
        for name, value in path.items():
            known = merged.get(name)
            if known is not value:
                merged[name] = value if known is None else join(known, value)
    return merged


def carry_over(before: Variables, after: Variables, loop: Loop) -> Variables:
    """The variables at the start of any pass of `loop` but the first."""
    carried = dict(after)
    for name, value in after.items():
        earlier = before.get(name, value)
        persists = isinstance(value, Donated) or getattr(value, "drift", None) is loop
        if earlier is not value and not persists:
            carried[name] = join(earlier, value)
    return carried


def children(value: Value) -> Iterable[Value]:
    if isinstance(value, Sequence):
        return (value.element,) if value.items is None else value.items
    if isinstance(value, Dict):
        return (value.element,) if value.items is None else value.items.values()
    return ()


def leaves(value: Value, depth: int = MAX_NESTING) -> Iterator[Value]:
    if not isinstance(value, Sequence | Dict):
        yield value
    elif depth:
        for child in children(value):
            yield from leaves(child, depth - 1)


def traced_among(values: Iterable[Value]) -> Traced | None:
    """A tracer in or among `values`, preferring one that is traced however it is called."""
    found = None
    for value in values:
        for leaf in leaves(value) if isinstance(value, Sequence | Dict) else (value,):
            if isinstance(leaf, Traced):
                if leaf.option is None:
                    return leaf
                found = found or leaf
    return found


def element_of(value: Value) -> Value:
    """What iterating over `value` gives."""
    if isinstance(value, Sequence):
        return join_all(children(value))
    if isinstance(value, Traced) and value.is_array:
        return value
    if isinstance(value, Counting):
        return Scalar(value.kind) if value.kind else UNKNOWN
    return UNKNOWN


def forget_contents(container: Sequence | Dict) -> None:
    """A mutable container was changed in a way that is not followed."""
    for child in children(container):
        if isinstance(child, Object):
            child.is_kept = True
    container.items, container.element, container.arguments = None, UNKNOWN, None
    if isinstance(container, Sequence):
        container.drift = None


def keep(value: Value, depth: int = MAX_NESTING) -> None:
    """Note that `value` was stored or given away, so that it may be used again out of sight."""
    if not isinstance(value, Object) or not depth:
        return
    value.is_kept = True
    if isinstance(value, Wrapped | Partial | Bound):
        keep(value.function, depth - 1)
    for child in children(value):
        keep(child, depth - 1)
    keep_captured(value)


def keep_captured(value: Value, depth: int = MAX_NESTING) -> None:
    """A closure that lives on keeps alive the jits that it can reach."""
    if not (isinstance(value, Function) and value.closure.parent and depth):
        return
    variables = value.closure.variables
    if any(isinstance(held, Wrapped) and not held.is_kept for held in variables.values()):
        for held in map(variables.get, sorted(mentioned(value.definition.node))):
            if isinstance(held, Wrapped) and held.function is not value:
                held.is_kept = True
            elif isinstance(held, Function) and held is not value:
                keep_captured(held, depth - 1)


def give_away(value: Value) -> None:
    """Unknown code got `value`, and may keep it or change it."""
    if isinstance(value, Object):
        keep(value)
        if isinstance(value, Dict) or (isinstance(value, Sequence) and value.kind != "tuple"):
            forget_contents(value)


def fingerprint(value: Value, depth: int = MAX_NESTING) -> Hashable:
    """Equal for two values that the analysis would treat alike."""
    if is_unknown(value) or not depth:
        return None
    if isinstance(value, Scalar):
        return value if value.drift else (value.kind, value.constant)
    if isinstance(value, Traced):
        return (value.is_array, value.is_boolean, value.option and value.option.misses_spec)
    if isinstance(value, Array):
        return value if value.drift else (value.library, value.is_boolean)
    if isinstance(value, Sequence | Dict):
        return tuple(fingerprint(child, depth - 1) for child in children(value))
    if isinstance(value, Instance) and value.traced:
        return (value.cls, *(fingerprint(v, depth - 1) for v in value.attributes.values()))
    return value.name if isinstance(value, Imported) else value
