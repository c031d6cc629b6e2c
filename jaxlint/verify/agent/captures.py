"""Search what a function can reach by name: its closure, globals and bound arguments."""

from __future__ import annotations

import functools
import gc
import itertools
from collections import deque
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from . import files, internals, values

_MOST_VALUES = 5000
_WIDEST = 500
_NEAR = 50
_SHARED = (type, ModuleType, FrameType)


def reachable(roots: Mapping[str, object]) -> Iterator[tuple[str, Any]]:
    """Values with the path by which the user's code would name them, the nearest first."""
    pending = deque(roots.items())
    seen: dict[int, object] = {}
    while pending and len(seen) < _MOST_VALUES:
        path, value = pending.popleft()
        if id(value) not in seen and not isinstance(value, values.PLAIN):
            seen[id(value)] = value
            yield path, value
            pending.extend(itertools.islice(_members(path, value), _WIDEST))


def users_function(wrapper: object) -> FunctionType | None:
    """The function that one of JAX's own wrappers, such as `checkify`'s, was made from."""
    for _, value in itertools.islice(reachable({"": wrapper}), _NEAR):
        if isinstance(value, FunctionType) and not files.is_machinery(value.__code__.co_filename):
            return value
    return None


def holds_tracer(root: object) -> bool:
    """Whether a tracer lies in a value's containers, attributes, caches or closures."""
    pending, seen = deque([root]), {id(root): root}
    while pending and len(seen) < _MOST_VALUES:
        value = pending.popleft()
        if internals.is_tracer(value):
            return True
        if isinstance(value, _SHARED) or values.is_array(value):
            continue
        is_function = isinstance(value, FunctionType)
        parts = list(getattr(value, "__closure__", None) or ()) if is_function else _parts(value)
        for part in parts:
            if id(part) not in seen and not isinstance(part, values.PLAIN):
                seen[id(part)] = part
                pending.append(part)
    return False


def _parts(value: object) -> list[object]:
    """Of a long container, both ends: what was added last is the likeliest."""
    parts = gc.get_referents(value)
    return parts if len(parts) <= _WIDEST else parts[: _WIDEST // 2] + parts[-_WIDEST // 2 :]


def names_in(code: CodeType) -> set[str]:
    """The globals, attributes and strings that a function mentions."""
    inner = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return {*code.co_names, *(each for each in code.co_consts if type(each) is str)}.union(*inner)


def _members(path: str, value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, FunctionType):
        yield from _variables(value)
    elif isinstance(value, MethodType):
        yield from (("self", value.__self__), (path, value.__func__))
    elif isinstance(value, functools.partial):
        names = values.positional_names(value.func, len(value.args))
        yield from (*zip(names, value.args, strict=True), *value.keywords.items())
        yield path, value.func
    elif isinstance(value, dict):
        yield from ((f"{path}[{values.label(key)}]", item) for key, item in list(value.items()))
    elif isinstance(value, (tuple, list)):
        steps = [f".{name}" for name in getattr(value, "_fields", ())]
        for index, item in enumerate(value):
            yield path + (steps[index] if steps else f"[{index}]"), item
    elif isinstance(value, (ModuleType, type)):
        if _is_users(value):
            public = (pair for pair in list(vars(value).items()) if pair[0][:2] != "__")
            yield from ((f"{path}.{name}", item) for name, item in public)
    elif not values.is_array(value):
        if (inner := values.wrapped(value)) is not None:
            yield path, inner
            return
        owner = path or "self"
        yield from ((f"{owner}.{name}", item) for name, item in values.attributes(value).items())
        yield owner, type(value)


def _is_users(owner: ModuleType | type) -> bool:
    if isinstance(owner, ModuleType):
        return files.is_users(vars(owner).get("__file__") or "<built in>")
    functions = (values.origin(each) for each in vars(owner).values() if callable(each))
    return any(
        isinstance(f, FunctionType) and files.is_users(f.__code__.co_filename) for f in functions
    )


def _variables(function: FunctionType) -> Iterator[tuple[str, object]]:
    code = function.__code__
    cells = map(values.cell_contents, function.__closure__ or ())
    yield from zip(code.co_freevars, cells, strict=True)
    defaults = function.__defaults__ or ()
    yield from zip(code.co_varnames[: code.co_argcount][::-1], defaults[::-1], strict=False)
    if files.is_users(code.co_filename):
        names = sorted(names_in(code) & function.__globals__.keys())
        yield from ((name, function.__globals__[name]) for name in names)
