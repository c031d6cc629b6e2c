"""What rewritten code calls. It hands everything on to the witness of the finding concerned.

A *window* is one execution of a flagged call: what happens until it returns is that call's doing.
"""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import standins
from .events import Event
from .monitor import Build, monitor
from .stack import Stack, instruction_of, is_running
from .witnesses.base import Execution, Observed, Witness, open_windows
from .witnesses.stale import Read

_PING_EVERY = 64
"""Once a finding's calls are merely counted, so many of them share one check of our listener."""


class Hooks:
    def __init__(self, witnesses: Iterable[Witness]) -> None:
        self.active = {witness.target.index: witness for witness in witnesses}

    def _witnesses(self, indices: Iterable[int]) -> list[Witness]:
        if not monitor.is_listening:
            return []
        return [self.active[index] for index in indices if index in self.active]

    def call(self, indices: tuple[int, ...], callee: Any) -> Callable[..., Any]:
        return functools.partial(self.window, indices, callee)

    def window(self, indices: tuple[int, ...], callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Make the call, and tell the witnesses what happened while it ran.

        A steady training loop pays for every line of this that is not skipped for sated witnesses.
        """
        __tracebackhide__ = True
        opened, witnesses = open_windows.executions, []
        execution = Execution(callee, args, kwargs)
        for index in indices if monitor.is_listening else ():
            witness = self.active.get(index)
            # A finding's call and its jit may both be hooked: the outer one counts.
            if witness is None or witness in opened:
                continue
            if witness.blamed_caller is None or is_running(witness.blamed_caller):
                witnesses.append(witness)
                opened[witness] = execution
                if not (witness.is_sated and witness.counts["calls"] % _PING_EVERY):
                    monitor.listen()
                witness.enter(execution)
        try:
            execution.result = callee(*args, **kwargs)
            return execution.result
        except Exception as error:
            execution.error = error
            raise
        finally:
            for witness in witnesses:
                del opened[witness]
            for witness in witnesses:
                if witness.is_sated and not execution.missed_cache and execution.error is None:
                    witness.count("calls")
                else:
                    with _contained(witness):
                        witness.leave(execution)
            vars(execution).clear()  # So that the arguments die when they would have.

    def hear(self, event: Event, build: Build, stack: Stack) -> None:
        """Charge a lowering or a compile to the windows that asked for it, and tell all of it."""
        if event.phase == "trace":
            return
        windows = (frame for frame in stack.within_users_code if frame.f_code is _WINDOW)
        direct = [frame.f_locals["execution"] for frame in windows]
        charged = {
            witness: execution
            for witness, execution in open_windows.executions.items()
            if execution in direct or witness.is_about(event.origin.definition)
        }
        for execution in set(charged.values()):
            execution.add(event)
        build.findings.update(witness.target.index for witness in charged)
        for witness in () if event.origin.is_operation else list(self.active.values()):
            with _contained(witness):
                witness.hear(event, build, stack, witness in charged)

    def decorator(self, indices: tuple[int, ...], decorate: Any) -> Callable[[Any], Any]:
        return lambda function: self.jitted(indices, decorate(function))

    def jitted(self, indices: tuple[int, ...], function: Any) -> Any:
        """Note a new jitted function, and put a window round its calls where that is wanted."""
        # A probe may import a module for one finding, and use it for the next.
        watching = [n for n in indices if n not in self.active or self.active[n].watches_every_call]
        used = function
        if watching:
            with contextlib.suppress(Exception):
                window = functools.partial(self.window, tuple(watching))
                stand_in = standins.watch_calls(function, window)
                used = function if stand_in is None else stand_in
        for witness in self._witnesses(indices) if callable(function) else ():
            with _contained(witness):
                witness.jitted(function, used)
        return used

    def observe(self, index: int, role: str, callee: Any) -> Callable[..., Any]:
        return functools.partial(self._observe, index, role, callee)

    def _observe(self, index: int, role: str, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        result = callee(*args, **kwargs)
        frame = sys._getframe(1)
        while frame.f_code is _OBSERVE or frame.f_code is _WINDOW:
            frame = frame.f_back or frame
        self.see(index, role, Observed(args, kwargs, result, instruction_of(frame)))
        return result

    def guard(self, indices: tuple[int, ...], body: Callable[[], Any]) -> Any:
        try:
            return body()
        except Exception:
            self.raised(indices)
            raise

    def raised(self, indices: tuple[int, ...]) -> None:
        error = sys.exc_info()[1]
        for witness in self._witnesses(indices):
            with _contained(witness):
                witness.raised(error)

    def reach(self, index: int) -> None:
        for witness in self._witnesses([index]):
            with _contained(witness):
                witness.reach()

    def next_pass(self, index: int) -> None:
        """A steady loop pays for this too, so it does nothing but count."""
        if (witness := self.active.get(index)) is not None:
            witness.next_pass()

    def see(self, index: int, role: str, value: Any) -> Any:
        for witness in self._witnesses([index]):
            with _contained(witness):
                witness.see(role, value)
        return value

    def assigning(self, index: int, name: str, reader: Callable[[], object]) -> None:
        code = sys._getframe(1).f_code
        if name not in code.co_varnames and name not in code.co_cellvars:
            self.see(index, "outer name", reader)

    def read(self, index: int, value: Any, root: Callable[[], Any], path: Any) -> Any:
        name, code = path.__code__.co_varnames[0], sys._getframe(1).f_code
        is_local = name == "self" or name in code.co_varnames or name in code.co_cellvars
        self.see(index, "read", Read(value, root, path, is_local, code))
        return value


_WINDOW, _OBSERVE = Hooks.window.__code__, Hooks._observe.__code__


@contextlib.contextmanager
def _contained(witness: Witness) -> Iterator[None]:
    """Whatever goes wrong in the agent must not change what the user's program does."""
    try:
        with monitor.muted():
            yield
    except Exception as error:
        witness.tell("agent error", f"{type(error).__name__}: {error}")
