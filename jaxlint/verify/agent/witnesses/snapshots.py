"""The state of one of the user's objects, part by part, to be compared with a later one."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Hashable, Iterator
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .. import internals, values

_LARGEST_COMPARED = 10_000
_DEEPEST = 4

Snapshot = dict[tuple[Hashable, ...], Hashable]
"""A token for each part, by the path to it."""


class ArrayState(NamedTuple):
    type: str
    content: int | None
    """A hash of the elements as JAX takes them in, if they are few."""
    identity: Hashable
    """Of an array that has no such hash."""

    @classmethod
    def of(cls, array: Any) -> ArrayState:
        kind = values.array_type(array).removeprefix("weak ")
        if getattr(array, "size", 1) > _LARGEST_COMPARED or not _has_elements(array):
            return cls(kind, None, values.identity(array))
        elements = sys.modules["numpy"].array(array, values.traced_dtype(array))
        return cls(kind, hash(elements.tobytes()), None)


def _has_elements(array: Any) -> bool:
    dtype = values.traced_dtype(array)
    is_opaque = internals.is_tracer(array) or values.is_mutable(array)
    return hasattr(dtype, "kind") and not is_opaque


def snapshot(value: object, names: frozenset[str] = frozenset()) -> Snapshot:
    """Of an object with some of `names` among its members, only those count."""
    return dict(_parts(value, names, ()))


def _parts(
    value: Any, names: frozenset[str], path: tuple[Hashable, ...]
) -> Iterator[tuple[tuple[Hashable, ...], Hashable]]:
    if values.is_array(value):
        yield path, ArrayState.of(value)
    elif isinstance(value, BuiltinFunctionType):
        yield path, value.__qualname__
    elif len(path) == _DEEPEST or isinstance(value, values.PLAIN) or _is_code(value):
        yield path, values.content(value)
    else:
        members = _members(value)
        for key in [key for key in members if isinstance(key, str) and key in names] or members:
            yield from _parts(members[key], names, (*path, values.identity(key)))
        if not members:
            yield path, type(value).__name__


def _is_code(value: object) -> bool:
    return isinstance(values.origin(value), (FunctionType, type, ModuleType))


def _members(value: Any) -> dict[Any, object]:
    if isinstance(value, (tuple, list, deque)):
        return dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    if isinstance(value, (set, frozenset)):
        return dict.fromkeys(value)
    return dict(value) if isinstance(value, dict) else values.attributes(value)
