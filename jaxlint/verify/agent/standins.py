"""Have every call of a jitted function go through us, with nothing else about it changed."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from . import internals

Window = Callable[..., Any]
"""Makes a call for us: `window(callee, *args, **kwargs)`."""

_originals: weakref.WeakKeyDictionary[FunctionType, Any] = weakref.WeakKeyDictionary()
_windows: dict[int, tuple[weakref.ref[Any], Window]] = {}
"""For the instances of the libraries' wrapper classes, by address."""
_patched: set[type] = set()


def watch_calls(function: Any, window: Window) -> Any:
    """What the program is to use in place of `function`, or None if it is no jitted function."""
    if isinstance(function, FunctionType):
        return _watch_function(function, window)
    if internals.is_jitted(function) or type(function) is StandIn:
        return StandIn(function, window)
    if hasattr(type(function), "lower") and callable(function) and type(function).__weakrefoffset__:
        return _watch_instance(function, window)
    return None


def original_of(callee: Any) -> Any:
    if isinstance(callee, MethodType):
        inner = original_of(callee.__func__)
        return callee if inner is callee.__func__ else MethodType(inner, callee.__self__)
    if type(callee) in (StandIn, _Unwatched):
        return original_of(callee._jaxlint_original)
    return _originals.get(callee, callee) if type(callee) is FunctionType else callee


def _watch_function(function: FunctionType, window: Window) -> Any:
    @functools.wraps(function)
    def watched(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return window(function, *args, **kwargs)

    vars(watched).update(vars(function))  # Among them, its own `__wrapped__`.
    _originals[watched] = function  # type: ignore[index]
    return watched


def _watch_instance(instance: Any, window: Window) -> Any:
    """Such a wrapper may be a pytree, or bind in its own way, so only its class is changed."""
    kind, address = type(instance), id(instance)
    _windows[address] = weakref.ref(instance, lambda _: _windows.pop(address, None)), window
    if kind not in _patched:
        _patched.add(kind)
        call = next(vars(base)["__call__"] for base in kind.__mro__ if "__call__" in vars(base))

        @functools.wraps(call)
        def __call__(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if (known := _windows.get(id(self))) is None:
                return call(self, *args, **kwargs)
            return known[1](_Unwatched(call, self), *args, **kwargs)

        kind.__call__ = __call__
    return instance


class _Unwatched:
    def __init__(self, call: Callable[..., Any], instance: object) -> None:
        self._call, self._jaxlint_original = call, instance

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return self._call(self._jaxlint_original, *args, **kwargs)


class StandIn:
    """JAX's own jitted function is of a native class. Only `type()` tells this apart from it."""

    __slots__ = ("__dict__", "__weakref__", "_jaxlint_original", "_jaxlint_window")

    def __init__(self, original: Any, window: Window) -> None:
        self._jaxlint_original, self._jaxlint_window = original, window
        self.__dict__ = original.__dict__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return self._jaxlint_window(self._jaxlint_original, *args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._jaxlint_original, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` goes by, for classes and for protocols such as `jax.stages.Wrapped`."""
        return self._jaxlint_original.__class__  # type: ignore[no-any-return]

    def __dir__(self) -> list[str]:
        return dir(self._jaxlint_original)

    def __repr__(self) -> str:
        return repr(self._jaxlint_original)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return next, (iter([self._jaxlint_original]),)
