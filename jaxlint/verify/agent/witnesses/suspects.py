"""Split a call into its suspect, which a finding says keeps changing, and the rest of its key."""

from __future__ import annotations

from collections.abc import Hashable
from types import MethodType
from typing import Any, NamedTuple

from .. import internals, keys, values
from ..monitor import monitor
from ..plan import Target
from .base import Execution

_REMEMBERED_JITS = 1000


class Suspect(NamedTuple):
    token: Hashable
    """What JAX's cache goes by."""
    instance: Hashable
    """What differs each time that it is made."""
    contents: tuple[Hashable, ...]
    """What suspects that are built alike share."""


class Suspects:
    def __init__(self, target: Target, varying: str) -> None:
        self.target, self._varying = target, varying
        self.jits: dict[Hashable, Suspect] = {}
        """What the finding's jit has made, by the identity of the jit and of its function."""

    def remember_jit(self, function: object, used: object) -> None:
        inner = values.wrapped(function)
        suspect = self._describe(_beneath_jit(function), function)
        for each in (function, used, function if inner is None else inner):
            self.jits.pop(values.identity(each), None)
            self.jits[values.identity(each)] = suspect
        while len(self.jits) > _REMEMBERED_JITS:
            del self.jits[next(iter(self.jits))]

    def is_handed_over(self, execution: Execution) -> bool:
        """Whether the call is given the jit, or lowers it, as opposed to being a call of it."""
        callee = getattr(execution.callee, "__func__", execution.callee)
        return bool(self.jits) and values.identity(callee) not in self.jits

    def read(self, execution: Execution) -> tuple[Hashable, Suspect]:
        callee, slot = execution.callee, self.target.suspect
        if self.is_handed_over(execution):
            return self._key(execution, without_functions=True), next(reversed(self.jits.values()))
        if slot is not None:
            made = value = keys.by_slot(execution.args, execution.kwargs)[slot]
        elif isinstance(callee, MethodType):
            # With no jit of the finding's, the method is a library's, and its object is new.
            made = callee.__func__ if self.jits else callee.__self__
            value = _beneath_jit(made)
        else:
            made, value = callee, _beneath_jit(callee)
        return self._key(execution), self._describe(value, made, callee)

    def _describe(self, value: object, made: object, callee: object = None) -> Suspect:
        token: Hashable = values.identity(value)
        if self._varying == "shape":
            leaves = internals.jax().tree_util.tree_leaves(value)
            token = tuple(leaf.shape for leaf in leaves if values.is_array(leaf))
        elif self._varying in ("object", "value"):
            static = self.target.static
            is_traced = static and self.target.suspect not in (None, *static)
            is_static = not is_traced or internals.holds_leaves_static(callee)
            token = keys.digest(keys.of_tree(value, is_static))
        contents = values.content(value), values.content(value, by_identity=True)
        return Suspect(token, values.identity(made), contents)

    def _key(self, execution: Execution, without_functions: bool = False) -> Hashable:
        """All that JAX's cache depends on, apart from the suspect."""
        target, callee = self.target, execution.callee
        if self._varying == "shape":  # A new shape always compiles, whatever else has changed.
            return monitor.history.epoch
        suspects = (target.suspect, *target.other_suspects)
        slots = keys.by_slot(execution.args, execution.kwargs)
        arguments = {repr(slot): value for slot, value in slots.items() if slot not in suspects}
        static = {repr(slot) for slot in target.static}
        built_alike = {}
        if self._varying == "body" or without_functions:
            functions = {name: value for name, value in arguments.items() if _has_callable(value)}
            arguments = {name: arguments[name] for name in arguments.keys() - functions.keys()}
            built_alike = {
                n: values.content(f) for n, f in functions.items() if not without_functions
            }
            static |= {repr(name) for name, v in execution.kwargs.items() if type(v) in (int, bool)}
        if None not in suspects:
            if isinstance(callee, MethodType):
                arguments["self"], callee = callee.__self__, callee.__func__
            arguments["callee"] = _beneath_jit(callee)
        key = keys.of_arguments(arguments, static, internals.holds_leaves_static(callee))
        return monitor.history.epoch, keys.digest(key), frozenset(built_alike.items())


def _beneath_jit(callee: Any) -> Any:
    return getattr(callee, "__wrapped__", callee) if internals.is_jitted(callee) else callee


def _has_callable(value: object) -> bool:
    return any(map(callable, value)) if isinstance(value, (tuple, list)) else callable(value)
