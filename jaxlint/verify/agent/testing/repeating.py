"""While a test runs, repeat the calls that it makes of a finding's function."""

from __future__ import annotations

import builtins
import contextlib
import functools
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any

from .. import internals, sources
from ..events import Event
from ..hooks import Hooks
from ..monitor import Build, monitor
from ..plan import Target
from ..probing.attempt import ENOUGH_CALLS, Enough
from ..rewrite import HOOKS, Hook
from ..stack import Stack
from ..witnesses.base import Witness, open_windows
from ..witnesses.replay import with_new_buffers

_MOST_REPEATED_CALLS = 2
"""Of one function in one test."""


def entry_hooks(target: Target) -> Iterator[Hook]:
    """Only the finding's own functions are repeated. To repeat a caller would blame its set-up."""
    yield Hook("entry", target.span, target.index)
    for place in filter(None, [target.call, target.jit]):
        if place.filename == target.span.filename and target.blamed_caller is None:
            yield Hook("entry", place, target.index)


def _blames_a_loop(target: Target) -> bool:
    """Then the loop's passes judge it, and a repeat would blame what comes before the loop."""
    return any(map(sources.is_loop_header, target.related))


class Repeater(Hooks):
    def __init__(self, on_confirmed: Callable[[Witness, bool], None]) -> None:
        """`on_confirmed` also hears whether any call was repeated for that witness."""
        super().__init__([])
        self._on_confirmed = on_confirmed
        self._wanted: set[int] = set()
        self._depths: Counter[int] = Counter()
        self._rounds: Counter[tuple[int, object]] = Counter()
        self._repeated: set[int] = set()
        self._settled: set[int] = set()
        self._is_repeating = False

    def begin(self, witnesses: Iterable[Witness], wanted: Iterable[int]) -> None:
        """A test starts. It is ended once it has nothing more to show of the `wanted` findings."""
        self.active = {witness.target.index: witness for witness in witnesses}
        self._wanted, self._repeated, self._settled = set(wanted), set(), set()
        self._rounds.clear()

    def end(self) -> None:
        self._wanted = set()
        self._settle(list(self.active))
        self.active = {}

    def entry(self, own: tuple[int, ...], outer: tuple[int, ...]) -> Callable[[Any], Any]:
        def decorate(function: Any) -> Any:
            if not isinstance(function, FunctionType):
                return function

            @functools.wraps(function)
            def enter(*args: Any, **kwargs: Any) -> Any:
                __tracebackhide__ = True
                # Not through `self`: witnesses compare functions by what they have captured.
                return getattr(builtins, HOOKS).run_entry(own, outer, function, args, kwargs)

            return enter

        return decorate

    def run_entry(
        self,
        own: tuple[int, ...],
        outer: tuple[int, ...],
        function: FunctionType,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        __tracebackhide__ = True
        before = {w: (w.counts["calls"], w.trials) for w in self._witnesses(own)}
        with self._entered([*own, *outer]):
            result = function(*args, **kwargs)
            due = [
                witness
                for witness, (calls, trials) in before.items()
                if not witness.is_inside_jit
                and witness.counts["calls"] > calls
                and not (witness.trials - trials >= ENOUGH_CALLS and _blames_a_loop(witness.target))
            ]
            self._repeat(due, function.__code__, function, args, kwargs)
        return result

    def window(self, indices: tuple[int, ...], callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        call = functools.partial(super().window, indices, callee)
        with self._entered(indices):
            try:
                result = call(*args, **kwargs)
            finally:
                self._settle(indices)
            witnesses = (w for w in self._witnesses(indices) if w not in open_windows.executions)
            self._repeat([w for w in witnesses if w.is_inside_jit], None, call, args, kwargs)
            self._settle(indices)
        return result

    def see(self, index: int, role: str, value: Any) -> Any:
        super().see(index, role, value)
        self._settle([index])
        return value

    def raised(self, indices: tuple[int, ...]) -> None:
        super().raised(indices)
        self._settle(indices)

    def hear(self, event: Event, build: Build, stack: Stack) -> None:
        super().hear(event, build, stack)
        if event.phase == "lower" and not event.origin.is_operation:
            self._settle(list(self.active), in_listener=True)  # This may spare the compile.

    @contextlib.contextmanager
    def _entered(self, indices: Iterable[int]) -> Iterator[None]:
        """That a test passes the same key to two calls is not the doing of the code under test."""
        unique = set(indices)
        for witness in self._witnesses(index for index in unique if not self._depths[index]):
            witness.next_repeat()
        self._depths.update(unique)
        try:
            yield
        finally:
            self._depths.subtract(unique)

    def _repeat(
        self,
        due: list[Witness],
        subject: object,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        due = [
            witness
            for witness in due
            if witness.repeats_in_probes > 1
            and witness.target.index in self.active
            and self._rounds[witness.target.index, subject] < _MOST_REPEATED_CALLS
        ]
        if not due or self._is_repeating or internals.is_tracing():
            return
        # To the other witnesses, our repeats would look like the program's.
        others, self._is_repeating = self.active, True
        self.active = {witness.target.index: witness for witness in due}
        self._rounds.update((index, subject) for index in self.active)
        self._repeated.update(self.active)
        try:
            with contextlib.suppress(Exception):  # Not every call can be made twice.
                for _ in range(max(witness.repeats_in_probes for witness in due) - 1):
                    for witness in self.active.values():
                        witness.next_repeat()
                    if self.active:
                        named = {name: with_new_buffers(value) for name, value in kwargs.items()}
                        function(*map(with_new_buffers, args), **named)
        finally:
            self.active = {n: each for n, each in others.items() if n not in self._settled}
            self._is_repeating = False

    def _settle(self, indices: Iterable[int], in_listener: bool = False) -> None:
        if not (in_listener or monitor.is_listening):
            return
        for index in indices:
            witness = self.active.get(index)
            if witness is not None and witness.judge().verdict == "confirmed":
                # A recompile's control is still to come when its call returns.
                if witness.window is not None and witness.has_a_control:
                    continue
                del self.active[index]
                self._settled.add(index)
                self._on_confirmed(witness, index in self._repeated)
        is_done = self._wanted and self._wanted <= self._settled
        if is_done and threading.current_thread() is threading.main_thread():
            self._wanted = set()
            raise Enough
