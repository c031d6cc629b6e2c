"""Calls of a probe's own, made with the arguments of a call that it has seen."""

from __future__ import annotations

import sys
from typing import Any

from .. import internals
from ..monitor import monitor


def is_deleted(leaf: Any) -> bool:
    is_concrete = isinstance(leaf, internals.jax().Array) and not internals.is_tracer(leaf)
    return is_concrete and bool(leaf.is_deleted())


def with_new_buffers(value: Any) -> Any:
    """`value` with a new array in place of each that was donated."""
    jax = internals.jax()

    def renewed(leaf: Any) -> Any:
        ones = sys.modules["numpy"].ones
        return jax.device_put(ones(leaf.shape, leaf.dtype)) if is_deleted(leaf) else leaf

    is_spent = any(map(is_deleted, jax.tree_util.tree_leaves(value)))
    return jax.tree_util.tree_map(renewed, value) if is_spent else value


def compiles_when_called(callee: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    named = {keyword: with_new_buffers(value) for keyword, value in kwargs.items()}
    positional = [with_new_buffers(value) for value in args]
    before = monitor.muted_lowerings
    callee(*positional, **named)
    return monitor.muted_lowerings > before
