"""Does a value that was read while tracing change, with the compiled code none the wiser?"""

from __future__ import annotations

import functools
import operator
import weakref
from collections.abc import Callable, Hashable, Iterator
from types import MethodType
from typing import Any, NamedTuple

from .. import internals, values
from ..journal import Journal
from ..plan import Target
from ..rewrite import Hook
from .base import Execution, Judgement, Witness, confirmed, refuted, times, unverified

_REMEMBERED_READINGS = 16
_LARGEST_COMPARED = 10_000
_GONE = object()


class _Reading(NamedTuple):
    read_again: Callable[[], object]
    token: Hashable
    text: str


class StaleValue(Witness):
    repeats_in_probes = 4

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._readings: dict[Hashable, _Reading] = {}
        """By the jitted function, and by the argument that was read from, if it was one."""
        self._execution: Execution | None = None
        self._change = ""
        self._was_read = False

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows()
        yield from self._hooks("read", self.target.fault or self.target.span)

    def enter(self, execution: Execution) -> None:
        self._execution, self._change, self._was_read = execution, "", False
        if self.counts["stale"] >= _REMEMBERED_READINGS:
            return
        function, arguments = _function_and_arguments(execution)
        for owner in (None, *(id(argument) for argument in arguments)):
            if reading := self._readings.get((function, owner)):
                value = reading.read_again()
                if value is not _GONE and _token(value) != reading.token:
                    self._change = f"{reading.text} -> {values.label(value)}"

    def see(self, role: str, value: Any) -> Any:
        result, read_again, root, chain = value
        self.reach()
        if self._execution is None or not internals.is_tracing():
            return value
        self._was_read = True
        if internals.is_tracer(result) or internals.is_tracer(root):
            self.count("tracer")
            return value
        function, arguments = _function_and_arguments(self._execution)
        is_argument = any(root is argument for argument in arguments) and root is not None
        name, _, attributes = chain.partition(".")
        if attributes and (is_argument or name == "self") and type(root).__weakrefoffset__:
            read_again = functools.partial(_attribute, weakref.ref(root), attributes)
        reading = _Reading(read_again, _token(result), values.label(result))
        self._readings[function, id(root) if is_argument else None] = reading
        if len(self._readings) > _REMEMBERED_READINGS:
            del self._readings[next(iter(self._readings))]
        return value

    def leave(self, execution: Execution) -> None:
        self._execution = None
        super().leave(execution)

    def examine(self, execution: Execution) -> None:
        if not self._change or execution.error is not None:
            return
        if self._was_read:
            self.count("read again")
        elif not execution.compiled:
            self.count("stale")
            self.tell("change", self._change)

    def weigh(self) -> Judgement | None:
        counts, subject = self.counts, f"`{self.target.subject or 'the value'}`"
        if counts["stale"]:
            before, _, after = self.facts["change"].partition(" -> ")
            change = f" ({before} -> {after})" if before != after else ""
            return confirmed(
                f"{subject} changed{change} and nothing compiled: called {times(counts['calls'])}, "
                f"compiled {times(counts['compiles'])}, this line ran {times(counts['reached'])}"
            )
        if counts["tracer"]:
            return refuted(f"{subject} is traced, so each call gets its current value")
        if counts["read again"] >= 2:
            return refuted(f"{self.cost()}: each change of {subject} was traced anew")
        if counts["reached"] and counts["calls"]:
            return unverified(
                f"unchanged: {self.cost()}; run a command that changes {subject} between two calls"
            )
        if counts["reached"]:
            return unverified("only outside a trace: run a command that calls it under jit")
        return None


def _function_and_arguments(execution: Execution) -> tuple[Hashable, list[object]]:
    callee, arguments = execution.callee, [*execution.args, *execution.kwargs.values()]
    if isinstance(callee, MethodType):
        arguments.append(callee.__self__)
        callee = callee.__func__
    if internals.is_jitted(callee):
        callee = getattr(callee, "__wrapped__", callee)
    return values.identity(callee), arguments


def _attribute(owner: weakref.ref[object], attributes: str) -> object:
    alive = owner()
    return _GONE if alive is None else operator.attrgetter(attributes)(alive)


def _token(value: Any) -> Hashable:
    if values.is_array(value) and not internals.is_tracer(value):
        is_comparable = value.size <= _LARGEST_COMPARED and hasattr(value.dtype, "kind")
        return hash(value.tobytes()) if is_comparable else values.identity(value)
    if isinstance(value, (tuple, list)):
        return tuple(map(_token, value))
    if isinstance(value, dict):
        return tuple((values.identity(key), _token(item)) for key, item in value.items())
    if callable(value) or isinstance(value, values.PLAIN):
        return values.content(value)
    state = values.attributes(value).values()
    return tuple(_token(v) if values.is_array(v) else values.content(v) for v in state)
