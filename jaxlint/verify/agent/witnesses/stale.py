"""Does a value that was read while tracing change, with the compiled code none the wiser?"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Iterator
from types import BuiltinFunctionType, MethodType
from typing import Any, NamedTuple

from .. import internals, values
from ..journal import Journal
from ..plan import Target
from ..rewrite import Hook
from .base import NOT_TRACED, Execution, Judgement, Witness, confirmed, refuted, times, unverified

_REMEMBERED_READINGS = 16
_LARGEST_COMPARED = 10_000


class Read(NamedTuple):
    """One evaluation of an expression such as `self.rate`."""

    value: object
    root: Callable[[], object]
    """Looks up the name that the expression starts from."""
    path: Callable[[object], object]
    """Evaluates the rest of it."""
    is_local: bool


class _Reading(NamedTuple):
    root: Callable[[], object]
    path: Callable[[object], object]
    token: Hashable
    text: str

    def change_until_now(self) -> str:
        root = self.root()
        is_gone = root is None and isinstance(self.root, weakref.ref)
        return "" if is_gone else _change(self, self.path(root))


class StaleValue(Witness):
    repeats_in_probes = 4

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._readings: dict[Hashable, _Reading] = {}
        """By the jitted function, and by the argument that was read from, if it was one."""
        self._execution: Execution | None = None
        self._change: str | None = None
        """How the value had changed, if the current call has read it again."""

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows()
        yield from self._hooks("read", self.target.fault or self.target.span)

    def enter(self, execution: Execution) -> None:
        self._execution, self._change = execution, None

    def has_enough(self) -> bool:
        return self.counts["stale"] > 0

    def see(self, role: str, value: Any) -> Any:
        self.reach()
        execution = self._execution
        if execution is not None and not execution.is_over and internals.is_tracing():
            self._remember(value, execution)

    def _remember(self, read: Read, execution: Execution) -> None:
        root, find_root = read.root(), read.root
        if internals.is_tracer(read.value) or internals.is_tracer(root):
            self.count("tracer")
            return
        function, arguments = _function_and_arguments(execution)
        is_argument = any(root is argument for argument in arguments)
        if read.is_local and type(root).__weakrefoffset__:
            find_root = weakref.ref(root)
        elif read.is_local and not is_argument:
            return  # To read it again we would have to keep it alive, which JAX does not.
        owner = function, id(root) if is_argument else None
        self._change = self._change or _change(self._readings.get(owner), read.value)
        token, text = _token(read.value), values.label(read.value)
        self._readings[owner] = _Reading(find_root, read.path, token, text)
        if len(self._readings) > _REMEMBERED_READINGS:
            del self._readings[next(iter(self._readings))]

    def examine(self, execution: Execution) -> None:
        if self._change:
            self.count("read again")
        if self._change is not None or execution.compiled or execution.error is not None:
            return
        # No Python of the function has run, so the values are still what the call would have read.
        function, arguments = _function_and_arguments(execution)
        for owner in (None, *map(id, arguments)):
            reading = self._readings.get((function, owner))
            if reading and (change := reading.change_until_now()):
                self.count("stale")
                self.tell("change", change)

    def weigh(self) -> Judgement | None:
        counts, subject = self.counts, f"`{self.target.subject or 'the value'}`"
        if counts["stale"]:
            change = self.facts["change"]
            return confirmed(
                f"{subject} {change} and nothing compiled: called {times(counts['calls'])}, "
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
            return unverified(NOT_TRACED)
        return None


def _function_and_arguments(execution: Execution) -> tuple[Hashable, list[object]]:
    callee, arguments = execution.callee, [*execution.args, *execution.kwargs.values()]
    if isinstance(callee, MethodType):
        arguments.append(callee.__self__)
        callee = callee.__func__
    if internals.is_jitted(callee):
        callee = getattr(callee, "__wrapped__", callee)
    return values.identity(callee), arguments


def _change(reading: _Reading | None, value: object) -> str:
    if reading is None or _token(value) == reading.token:
        return ""
    before, after = reading.text, values.label(value)
    return f"changed ({before} -> {after})" if before != after else "changed"


def _token(value: Any) -> Hashable:
    if values.is_array(value) and not internals.is_tracer(value):
        is_comparable = value.size <= _LARGEST_COMPARED and hasattr(value.dtype, "kind")
        return hash(value.tobytes()) if is_comparable else values.identity(value)
    if isinstance(value, (tuple, list)):
        return tuple(map(_token, value))
    if isinstance(value, dict):
        return tuple((values.identity(key), _token(item)) for key, item in value.items())
    if isinstance(value, BuiltinFunctionType):
        return value.__qualname__
    if callable(value) or isinstance(value, values.PLAIN):
        return values.content(value)
    state = values.attributes(value).values()
    return tuple(_token(v) if values.is_array(v) else values.content(v) for v in state)
