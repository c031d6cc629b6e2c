"""Count the calls that find their compiled code, to tell whether a call has stopped compiling.

A call has *settled* once it has run from the cache as often as it ran in all up to its last
compile. JAX runs our hook after every cached call of anything, so it is only there while needed.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import FrameType
from typing import Any

from . import dispatch, files, internals, values
from .calls import Call, plain_name
from .plan import Place
from .stack import instruction_of

_LONGEST_STREAK = 2000
_MANY_COMPILES = 5
_PATIENCE = 20_000
"""After so many calls of anything, we stop waiting for calls that compiled only a few times."""
_EXECUTABLE = "<executable>"
"""The name under which programs compiled ahead of time are counted."""


@dataclass
class _Tally:
    function: Hashable = None
    """The caller's own function. Its cached calls count from any site, as after a warm-up."""
    build: int = 0
    compiles: int = 0
    calls_before: int = 0
    streak: int = 0
    """Cached calls since the last compile."""
    is_compiling: bool = False
    """Whether the call that compiled has yet to return."""


class _Forwarding(threading.local):
    is_active = False


class CachedCalls:
    def __init__(self) -> None:
        self.subscribers: list[Callable[[int], object]] = []
        """They get the number of the last build of each call that settles."""
        self._tallies: dict[tuple[str, Place | None], _Tally] = {}
        self._counting: dict[str, dict[Place | None, _Tally]] = {}
        self._calls_since_compile = 0
        self._other_hook: Callable[..., None] | None = None
        self._is_hooked = False
        self._forwarding = _Forwarding()
        self._lock = threading.RLock()

    def attach(self) -> None:
        internals.after_slow_calls(self._after_slow_call)

    def has_run(self, call: Call, site: Place | None) -> bool:
        """Whether a call has ever been seen to find its compiled code."""
        tally = self._tallies.get((call.jit_name, site))
        return tally is not None and tally.calls_before + tally.streak > tally.compiles

    def compiled(self, call: Call, site: Place | None, build: int, is_ahead_of_time: bool) -> None:
        if not self.subscribers or call.jit_function is None:
            return
        name, function = call.jit_name, call.jit_function if call.is_jit else None
        if is_ahead_of_time:
            name, function = _EXECUTABLE, plain_name(call.jit_name)
        with self._lock:
            tally = self._tallies.setdefault((name, site), _Tally())
            tally.function, tally.build, tally.compiles = function, build, tally.compiles + 1
            tally.calls_before, tally.streak = tally.calls_before + tally.streak + 1, 0
            tally.is_compiling = not is_ahead_of_time
            if tally.compiles >= _MANY_COMPILES or not (call.is_operation or is_ahead_of_time):
                self._counting.setdefault(name, {})[site] = tally
                self._calls_since_compile, self._is_hooked = 0, True
                if (other := internals.swap_call_hook(self._hook)) != self._hook:
                    self._other_hook = other
                if self._other_hook is None:
                    internals.unmask_call_hook()

    def stop(self) -> None:
        with self._lock:
            was_hooked, self._counting = self._is_hooked, {}
            self._is_hooked = False
            if was_hooked and (current := internals.swap_call_hook(self._other_hook)) != self._hook:
                internals.swap_call_hook(current)  # The program has put its own there.

    def _hook(self, jitted: Any, *details: object) -> None:
        function = getattr(jitted, "__wrapped__", None)
        name = _EXECUTABLE if function is None else getattr(function, "__name__", "")
        if name in self._counting:
            with contextlib.suppress(Exception), self._lock:
                self._count(self._counting[name], function, sys._getframe(1))
        self._calls_since_compile += 1
        if self._calls_since_compile == _PATIENCE:
            self._stop_counting(lambda tally: tally.compiles < _MANY_COMPILES)
        if self._other_hook is not None and not self._forwarding.is_active:
            self._forwarding.is_active = True  # Two hooks may each have found the other in place.
            try:
                self._other_hook(jitted, *details)
            finally:
                self._forwarding.is_active = False

    def _after_slow_call(self, frame: FrameType) -> None:
        if self._counting and not internals.is_staging():
            with contextlib.suppress(Exception), self._lock:
                while files.is_pythons(frame.f_code.co_filename) and frame.f_back:
                    frame = frame.f_back  # The other copy of the agent may listen too.
                function = dispatch.read([frame]).function if dispatch.is_jit(frame) else None
                if function and (tallies := self._counting.get(getattr(function, "__name__", ""))):
                    self._count(tallies, function, frame, is_slow=True)

    def _count(
        self,
        tallies: dict[Place | None, _Tally],
        function: Any,
        caller: FrameType,
        is_slow: bool = False,
    ) -> None:
        frame: FrameType | None = caller
        while frame is not None and not files.is_users(frame.f_code.co_filename):
            frame = frame.f_back
        site = frame and files.place_of(instruction_of(frame))
        if site in tallies:
            chosen = [tallies[site]]
        elif function is None:
            name = plain_name(dispatch.name_of_executable(caller))
            chosen = [tally for tally in tallies.values() if tally.function == name]
        else:
            token = values.identity(function)
            chosen = [tally for tally in tallies.values() if tally.function == token]
        for tally in chosen:
            was_compiling, tally.is_compiling = tally.is_compiling, False
            if was_compiling and is_slow:
                continue
            tally.streak += 1
            if tally.streak == tally.calls_before:
                for subscriber in list(self.subscribers):
                    subscriber(tally.build)
            if tally.streak >= _LONGEST_STREAK:
                self._stop_counting(lambda each: each.streak >= _LONGEST_STREAK)

    def _stop_counting(self, is_done: Callable[[_Tally], bool]) -> None:
        with self._lock:
            left = {
                name: {site: tally for site, tally in tallies.items() if not is_done(tally)}
                for name, tallies in self._counting.items()
            }
            self._counting = {name: tallies for name, tallies in left.items() if tallies}
            if not self._counting:
                self.stop()
