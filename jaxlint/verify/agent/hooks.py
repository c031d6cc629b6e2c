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
from .stack import Call, Stack
from .witnesses.base import Execution, Witness


class _OpenWindows(threading.local):
    def __init__(self) -> None:
        self.stack: list[tuple[list[Witness], Execution]] = []


class Hooks:
    def __init__(self, witnesses: Iterable[Witness]) -> None:
        self.active = {witness.target.index: witness for witness in witnesses}
        self._open = _OpenWindows()

    def _witnesses(self, indices: Iterable[int]) -> list[Witness]:
        if monitor.is_muted or "jax" not in sys.modules:
            return []
        return [self.active[index] for index in indices if index in self.active]

    def call(self, indices: tuple[int, ...], callee: Any) -> Callable[..., Any]:
        return functools.partial(self.window, indices, callee)

    def window(self, indices: tuple[int, ...], callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Make the call, and tell the witnesses what happened while it ran."""
        __tracebackhide__ = True
        witnesses, windows = self._witnesses(indices), self._open.stack
        if windows:  # A finding's call and its jit may both be hooked: the outer one counts.
            witnesses = [w for w in witnesses if not any(w in each for each, _ in windows)]
        if not witnesses:
            return callee(*args, **kwargs)
        monitor.listen()
        execution = Execution(_unhooked(callee), args, kwargs, sys._getframe())
        for witness in witnesses:
            with _contained(witness):
                witness.enter(execution)
        windows.append((witnesses, execution))
        try:
            result = callee(*args, **kwargs)
        except Exception as error:
            execution.error = error
            raise
        finally:
            windows.pop()
            for witness in witnesses:
                with _contained(witness):
                    witness.leave(execution)
            execution.release()
        return result

    def compiled(self, event: Compile, call: Call, stack: Stack) -> list[int]:
        """Charge a compile to the open windows. Returns the findings whose call made it."""
        charged = []
        for witnesses, execution in self._open.stack:
            is_direct = not stack.has_users_frame_within(execution.frame)
            owners = [w for w in witnesses if is_direct or w.is_about(call.code)]
            if owners:
                execution.add(event)
                charged += [witness.target.index for witness in owners]
        for witness in self.active.values():
            if witness.awaits_compile:
                with _contained(witness):
                    witness.compiled(event, stack)
        return charged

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

    def read(self, index: int, evaluate: Callable[[], Any], root: object, chain: str) -> Any:
        value = evaluate()
        return self.see(index, "read", (value, evaluate, root, chain))[0]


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


def _unhooked(callee: Any) -> Any:
    if (
        isinstance(callee, MethodType)
        and (inner := _unhooked(callee.__func__)) is not callee.__func__
    ):
        return MethodType(inner, callee.__self__)
    if isinstance(callee, (_StandIn, FunctionType)):
        original = vars(callee).get("__jaxlint_original__")
        # `functools.wraps` copies the attribute to wrappers that are not ours.
        return (
            original if original is not None and vars(callee)["__wrapped__"] is original else callee
        )
    return callee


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
