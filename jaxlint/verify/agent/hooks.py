"""What rewritten code calls. It hands everything on to the witness of the finding concerned."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, MethodType
from typing import Any

from . import internals, values
from .compiles import Compile, monitor
from .stack import Call, Stack, is_running
from .witnesses.base import Execution, Witness
from .witnesses.stale import Read

_PING_EVERY = 64
"""Once a finding's calls are merely counted, so many of them share one check of our listener."""


class _OpenWindows(threading.local):
    def __init__(self) -> None:
        self.executions: dict[Witness, Execution] = {}


class Hooks:
    def __init__(self, witnesses: Iterable[Witness]) -> None:
        self.active = {witness.target.index: witness for witness in witnesses}
        self._open = _OpenWindows()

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
        opened, witnesses = self._open.executions, []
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
            return callee(*args, **kwargs)
        except Exception as error:
            execution.error = error
            raise
        finally:
            for witness in witnesses:
                del opened[witness]
            for witness in witnesses:
                if witness.is_sated and not execution.compiled and execution.error is None:
                    witness.count("calls")
                else:
                    with _contained(witness):
                        witness.leave(execution)
            vars(execution).clear()  # So that the arguments die when they would have.

    def compiled(self, event: Compile, call: Call, stack: Stack) -> list[int]:
        """Charge a compile to the open windows. Returns the findings whose call made it."""
        windows = (frame for frame in stack.within_users_code if frame.f_code is _WINDOW)
        direct = [frame.f_locals["execution"] for frame in windows]
        charged = {
            witness.target.index: execution
            for witness, execution in self._open.executions.items()
            if execution in direct or witness.is_about(call.code)
        }
        for execution in set(charged.values()):
            execution.add(event)
        for witness in self.active.values():
            if witness.awaits_compile:
                with _contained(witness):
                    witness.compiled(event, stack)
        return list(charged)

    def decorator(self, indices: tuple[int, ...], decorate: Any) -> Callable[[Any], Any]:
        return lambda function: self.jitted(indices, decorate(function))

    def jitted(self, indices: tuple[int, ...], function: Any) -> Any:
        """Put a window round every call of a jitted function, wherever it is made from."""
        if isinstance(function, FunctionType):

            @functools.wraps(function)
            def watched(*args: Any, **kwargs: Any) -> Any:
                return self.window(indices, function, *args, **kwargs)

            stand_in: Any = watched
            stand_in.__jaxlint_original__ = function
        elif callable(function) and hasattr(function, "lower") and not _holds_arrays(function):
            stand_in = _StandIn(self.call(indices, function), function)
        else:
            return function
        for witness in self._witnesses(indices):
            witness.jitted(stand_in)
        return stand_in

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

    def see(self, index: int, role: str, value: Any) -> Any:
        for witness in self._witnesses([index]):
            with _contained(witness):
                return witness.see(role, value)
        return value

    def assigned(self, index: int, name: str, value: object) -> None:
        code = sys._getframe(1).f_code
        if name not in code.co_varnames and name not in code.co_cellvars:
            self.see(index, "outer name", value)

    def read(self, index: int, value: Any, root: Callable[[], Any], path: Any) -> Any:
        name, code = path.__code__.co_varnames[0], sys._getframe(1).f_code
        is_local = name == "self" or name in code.co_varnames or name in code.co_cellvars
        self.see(index, "read", Read(value, root, path, is_local))
        return value


_WINDOW = Hooks.window.__code__


@contextlib.contextmanager
def _contained(witness: Witness) -> Iterator[None]:
    """Whatever goes wrong in the agent must not change what the user's program does."""
    try:
        with monitor.muted():
            yield
    except Exception as error:
        witness.tell("agent error", f"{type(error).__name__}: {error}")


def _holds_arrays(function: object) -> bool:
    """Such a callable is a pytree that the program may pass to JAX, which a stand-in is not."""
    return any(map(values.is_array, internals.jax().tree_util.tree_leaves(function)))


class _StandIn:
    """A jitted function in every respect but its type."""

    def __init__(self, call: Callable[..., Any], original: Any) -> None:
        self.__call = call
        self.__wrapped__ = self.__jaxlint_original__ = original
        self.__doc__ = original.__doc__
        self.__module__ = getattr(original, "__module__", self.__module__)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__call(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return next, (iter([self.__wrapped__]),)
