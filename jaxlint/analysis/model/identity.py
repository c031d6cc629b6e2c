"""Which object gives a callable, or a static value, a cache key of its own."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeGuard

from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    Bound,
    Choice,
    Function,
    LibraryObject,
    Object,
    Partial,
    Sequence,
    Value,
    Wrapped,
    is_unknown,
)


def new_identity(value: Value, by_equality: bool = False) -> Object | None:
    """The object whose making gives a callable a cache key of its own."""
    if isinstance(value, Choice):
        return next(filter(None, (new_identity(each, by_equality) for each in value.options)), None)
    if isinstance(value, Bound) and by_equality:
        if _is_value_like_leaf(receiver := value.receiver):
            return replace(value, born=receiver.born)  # A method asks for the very same object.
        return new_identity(value.receiver, by_equality)
    if isinstance(value, Wrapped) and value.wrapper.compares_by_value:
        return new_identity(value.function, by_equality) if by_equality else None
    if isinstance(value, Instance):
        return value if traits.hashing(value.cls) == "identity" else None
    if isinstance(value, Sequence):
        return value if value.kind == "generator" and by_equality else None
    if isinstance(value, LibraryObject):
        return value if value.kind in ("callable", "transformation") else None
    if isinstance(value, Partial) and value.is_pytree and by_equality:
        return new_identity(value.function, by_equality)
    return value if isinstance(value, Function | Bound | Partial | Wrapped | Class) else None


def _is_value_like_leaf(value: Value) -> TypeGuard[Instance]:
    """It equals a copy of itself. A pytree's methods may do so too, as in Equinox."""
    cls = value.cls if isinstance(value, Instance) else None
    return cls is not None and traits.hashing(cls) == "fields" and traits.flattening(cls) == "leaf"


def called_identity(callee: Value, by_equality: bool) -> Object | None:
    """The same for a value that is seen to be called: what wraps a new function is new too."""
    while is_unknown(callee) and callee.wraps:
        callee, by_equality = callee.wraps, True
    return new_identity(callee, by_equality)


def compiled_identity(jitted: Wrapped) -> Object | None:
    """The object whose making costs `jitted` a compile."""
    cache = jitted.wrapper.cache
    return jitted if cache == "none" else called_identity(jitted.function, cache == "equality")


def is_rebuilt_by(jitted: Wrapped, loop: Loop) -> bool:
    """Whether each pass starts with an empty cache, whatever the arguments are."""
    fresh = compiled_identity(jitted)
    return fresh is not None and fresh.born.pass_of(loop) is not None
