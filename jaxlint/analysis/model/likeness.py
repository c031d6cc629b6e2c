"""Objects that are made again just as they were, so that a program traced with one fits both."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import MAX_NESTING
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Dict,
    Imported,
    LibraryObject,
    Partial,
    Sequence,
    Value,
    Wrapped,
    constant_of,
    drift_of,
)

_Recipe = tuple[object, Mapping[Any, Value]]
"""What makes an object, and what that is given."""


def is_made_alike(old: Value, new: Value, depth: int = MAX_NESTING) -> bool:
    """As a second `optax.adam(1e-3)` is, or a Linen module with the same fields."""
    one, other = _recipe(old), _recipe(new)
    if not (one and other and depth) or one[0] != other[0] or one[1].keys() != other[1].keys():
        return False
    return all(_is_the_same(part, other[1][name], depth - 1) for name, part in one[1].items())


def _is_the_same(old: Value, new: Value, depth: int) -> bool:
    if old is new:
        is_mutable = isinstance(old, Dict) or getattr(old, "kind", None) == "list"
        return not (old is UNKNOWN or is_mutable or drift_of(old))
    is_a_constant = constant_of(old) is not UNSET
    return constant_of(old) == constant_of(new) if is_a_constant else is_made_alike(old, new, depth)


def _recipe(value: Value) -> _Recipe | None:
    """None for whatever has a state of its own."""
    match value:
        case Imported():
            return value.name, {}
        case LibraryObject() if value.kind in ("callable", "transformation") or value.maker.is_leaf:
            return value.name, value.parts
        case Instance() if traits.hashing(value.cls) == "fields" and not value.is_stand_in:
            return value.cls, {
                n: value.attributes.get(n, UNKNOWN) for n in traits.fields(value.cls)
            }
        case Sequence(kind="tuple" | "list", items=list(items)):
            return value.kind, dict(enumerate(items))
        case Wrapped(options=dict(options)):
            given = {name: each.value for name, each in options.items()}
            return value.name, {None: value.function, **given}
        case Partial(call=call) if not call.is_open:
            bound = dict(enumerate(each.value for each in call.arguments))
            return tuple(call.keywords), {None: value.function, **bound}
    return None
