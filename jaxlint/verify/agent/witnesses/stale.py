"""Does a value that was read while tracing change, with the compiled code none the wiser?"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Hashable, Iterator
from types import CodeType, FunctionType, MethodType
from typing import NamedTuple

from .. import captures, dispatch, files, internals, jaxprs, values
from ..events import Event
from ..journal import Journal
from ..monitor import Build
from ..naming import lies_within
from ..plan import Target
from ..rewrite import Hook
from ..stack import Stack
from .base import Execution, Witness
from .judgements import ANOTHER_PATH, NOT_TRACED, Judgement, confirmed, refuted, times, unverified
from .snapshots import ArrayState, Snapshot, snapshot

_REMEMBERED_READINGS = 16


class Read(NamedTuple):
    """One evaluation of an expression such as `self.rate`."""

    value: object
    root: Callable[[], object]
    """Looks up the name that the expression starts from."""
    path: FunctionType
    """Evaluates the rest of it."""
    is_local: bool
    code: CodeType


class _Reading(NamedTuple):
    root: Callable[[], object]
    path: Callable[[object], object]
    names: frozenset[str]
    """The attributes and keys that the traced code mentions."""
    states: tuple[Snapshot, ...]
    """Every value that was compiled in, the latest last."""
    text: str

    def change_to(self, value: object) -> str:
        if snapshot(value, self.names) in self.states:
            return ""
        before, after = self.text, values.label(value)
        return f"changed ({before} -> {after})" if before != after else "changed"


class StaleValue(Witness):
    repeats_in_probes = 4

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._readings: dict[Hashable, _Reading] = {}
        """By the jitted function, and by the argument that was read from, if it was one."""
        self._change: str | None = None
        """How the value had changed, if the current call has read it again."""
        self._root_name = ""
        self._compiled_in: set[tuple[str, int | None]] = set()
        """The type and content of each array in the programs that were traced through the read."""
        self._awaits_program = False

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows()
        yield from self._hooks("read", self.target.fault or self.target.span)

    def enter(self, execution: Execution) -> None:
        self._change = None

    def has_enough(self) -> bool:
        return self.counts["stale"] > 0

    def see(self, role: str, value: Read) -> None:
        self.reach()
        if internals.is_tracing():
            self.count("traced")
            if self.window is not None:
                self._remember(value, self.window)

    def _remember(self, read: Read, execution: Execution) -> None:
        root, find_root = read.root(), read.root
        if internals.is_tracer(read.value) or internals.is_tracer(root):
            self.count("tracer" if read.is_local else "captured tracer")
            return
        self.count("concrete")
        function, arguments = _function_and_arguments(execution)
        is_argument = any(root is argument for argument in arguments)
        if read.is_local and type(root).__weakrefoffset__:
            find_root = weakref.ref(root)
        elif read.is_local and not is_argument:
            return  # To read it again we would have to keep it alive, which JAX does not.
        owner = function, id(root) if is_argument else None
        earlier = self._readings.get(owner)
        self._change = self._change or (earlier.change_to(read.value) if earlier else "")
        self._root_name = read.path.__code__.co_varnames[0]
        names = earlier.names if earlier else _mentioned_names(execution.callee, read)
        states = (
            *(earlier.states if earlier else ())[-_REMEMBERED_READINGS:],
            snapshot(read.value, names),
        )
        self._readings[owner] = _Reading(
            find_root, read.path, names, states, values.label(read.value)
        )
        self._awaits_program = True
        if len(self._readings) > _REMEMBERED_READINGS:
            del self._readings[next(iter(self._readings))]

    def hear(self, event: Event, build: Build, stack: Stack, is_in_window: bool) -> None:
        if event.phase != "lower" or not self._awaits_program:
            return
        self._awaits_program = False
        program, inputs = dispatch.running_program(stack.machinery)
        program = program or dispatch.lowered_program(stack.machinery)[0]
        # Control flow outside jit hands its program what the body captured.
        passed = set(map(id, self.window.leaves() if self.window else ()))
        constants = [each for each in inputs if id(each) not in passed]
        constants += jaxprs.all_constants(program) if program else ()
        for constant in constants:
            array = constant if values.is_array(constant) else sys.modules["numpy"].array(constant)
            self._compiled_in.add(ArrayState.of(array)[:2])

    def examine(self, execution: Execution) -> None:
        causes = execution.causes
        if self._change and causes and all(lies_within(c.subject, self._root_name) for c in causes):
            self.count("read again")  # Because it had changed, and not by luck of a new shape.
        if self._change is not None or execution.missed_cache or execution.error is not None:
            return
        # No Python of the function has run, so the values are still what the call would have read.
        function, arguments = _function_and_arguments(execution)
        for owner in (None, *map(id, arguments)):
            if (reading := self._readings.get((function, owner))) is None:
                continue
            root = reading.root()
            is_gone = root is None and isinstance(reading.root, weakref.ref)
            if is_gone or not (change := reading.change_to(value := reading.path(root))):
                continue
            now = snapshot(value, reading.names)
            if all(self._tells_apart(state, now) for state in reading.states):
                self.tell("change", change)
                self.count("stale")
            else:
                self.count("not compiled in")

    def _tells_apart(self, before: Snapshot, after: Snapshot) -> bool:
        """Of an array that no program holds, the trace may have read just the shape."""

        def matters(old: Hashable, new: Hashable) -> bool:
            if isinstance(old, ArrayState) and isinstance(new, ArrayState) and old.type == new.type:
                return old != new and old[:2] in self._compiled_in
            return old != new

        return before.keys() != after.keys() or any(matters(before[p], after[p]) for p in before)

    def weigh(self) -> Judgement | None:
        counts, subject = self.counts, f"`{self.target.subject or 'the value'}`"
        if counts["stale"]:
            change = self.facts["change"]
            return confirmed(
                f"{subject} {change} and nothing compiled: called {times(counts['calls'])}, "
                f"compiled {times(counts['compiles'])}, this line ran {times(counts['reached'])}"
            )
        if counts["captured tracer"] and not counts["concrete"]:
            return unverified(f"traced: {subject} is a tracer, which may be an outer trace's")
        if counts["tracer"] and not counts["concrete"]:
            return refuted(f"{subject} is traced, so each call gets its current value")
        if counts["read again"] >= 2:
            return refuted(f"{self.cost()}: each change of {subject} was traced anew")
        if counts["not compiled in"]:
            return unverified(
                f"not compiled in: arrays of {subject} changed, but the program holds no copy",
                "see whether the trace reads more than their shapes",
            )
        if counts["concrete"]:
            advice = f"run a command that changes {subject} between two calls with the same shapes"
            return unverified(f"unchanged: {self.cost()}", advice)
        if counts["reached"]:
            return ANOTHER_PATH if counts["traced"] else NOT_TRACED
        return None


def _function_and_arguments(execution: Execution) -> tuple[Hashable, list[object]]:
    callee, arguments = execution.callee, [*execution.args, *execution.kwargs.values()]
    if isinstance(callee, MethodType):
        arguments.append(callee.__self__)
        callee = callee.__func__
    if internals.is_jitted(callee):
        callee = getattr(callee, "__wrapped__", callee)
    return values.identity(callee), arguments


def _mentioned_names(callee: object, read: Read) -> frozenset[str]:
    """The attributes and keys named in the reading code, or in the user's code that it can call."""
    if isinstance(read.value, values.PLAIN) or values.is_array(read.value):
        return frozenset()
    names = captures.names_in(read.code)
    found = captures.reachable({"": values.origin(callee), "value": read.value})
    functions = [(p, f.__code__) for p, f in found if isinstance(f, FunctionType)]
    functions = [(path, code) for path, code in functions if files.is_users(code.co_filename)]
    # A method counts only if it is named too. `__init__` mentions every field.
    while called := [
        (p, c) for p, c in functions if "." not in p or c.co_name in {*names, "__call__"}
    ]:
        names = names.union(*(captures.names_in(code) for _, code in called))
        functions = [each for each in functions if each not in called]
    return frozenset(names)
