"""Read off the stack, while JAX compiles, who made the call and with what."""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Hashable, Iterable
from types import CodeType, FrameType
from typing import Any, NamedTuple

from . import files, internals, keys, values
from .keys import Key, Part
from .plan import Place

FUNCTION = ("", "function")
"""The part of a key that holds the identity of the jitted function."""

_MARK = "__jaxlint_execution__"
_executions = itertools.count(1)


class Call(NamedTuple):
    name: str
    code: CodeType | None
    """The jitted function's code, unless the function is one of JAX's own."""
    is_operation: bool
    """Whether this is an eager array operation, with none of the caller's code in it."""
    key: Key


class Stack:
    """The frames of a compile. It holds the user's objects, so it must not be kept."""

    def __init__(self) -> None:
        self.frames: list[FrameType] = []
        """Innermost first."""
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            self.frames.append(frame)
            frame = frame.f_back
        names = [frame.f_code.co_filename for frame in self.frames]
        outside = (depth for depth, name in enumerate(names) if not files.is_machinery(name))
        self._caller = next(outside, len(names))
        users = (depth for depth, name in enumerate(names) if files.is_users(name))
        user = next(users, None)
        self._has_user, self._user = user is not None, self._caller if user is None else user
        self.machinery = [
            frame
            for frame in reversed(self.frames[: self._caller])
            if not files.is_agents(frame.f_code.co_filename)
            and not frame.f_code.co_filename.endswith((*internals.PASS_THROUGH, "contextlib.py"))
        ]
        """The frames that serve the call, outermost first."""

    @property
    def site(self) -> Place | None:
        """The user's call, or failing that a library's."""
        if self._user == len(self.frames):
            return None
        frame = self.frames[self._user]
        return place_of(frame.f_code, frame.f_lasti, frame.f_lineno)

    @property
    def library(self) -> str:
        """Where a library made the call on the user's behalf, if one did."""
        if self._user <= self._caller:
            return ""
        frame = self.frames[self._caller]
        return f"{files.short(frame.f_code.co_filename)}:{frame.f_lineno}"

    @property
    def entered_from(self) -> str:
        """The user's nearest call in another file, which is where a missing jit often belongs."""
        outer = self.frames[self._user :]
        for frame in outer:
            filename = frame.f_code.co_filename
            if filename != outer[0].f_code.co_filename and files.is_users(filename):
                return f"{files.short(filename)}:{frame.f_lineno}"
        return ""

    @property
    def within_users_code(self) -> list[FrameType]:
        """The frames that the innermost of the user's has called."""
        return self.frames[: self._user] if self._has_user else self.frames

    def execution(self, is_operation: bool) -> int:
        """A number that the compiles of one execution of the call share.

        One `tree_map` is one execution, and so is one call of a library that runs many operations:
        these meet many shapes once, which is not to keep compiling.
        """
        depth = self._user if is_operation else self._caller
        maps = (n for n, frame in enumerate(self.frames) if frame.f_code.co_name == "tree_map")
        depth = max(depth - 1, *maps, 0)
        frame = self.frames[depth]
        if not frame.f_code.co_flags & inspect.CO_OPTIMIZED or self._caller == len(self.frames):
            return next(_executions)
        # A frame cannot be weakly referenced and its address is soon reused, so it is marked.
        return int(frame.f_locals.setdefault(_MARK, next(_executions)))

    def call(self) -> Call:
        for depth, frame in enumerate(self.machinery):
            if internals.is_dispatcher(frame):
                dispatch = internals.read_dispatch(self.machinery[depth:])
                code = values.code_of(dispatch.function)
                is_jaxs = code is None or files.is_machinery(code.co_filename)
                if depth == 0 or not is_jaxs or internals.is_nameless(self.machinery[0]):
                    return _jitted_call(dispatch, None if is_jaxs else code)
                break
        return _jax_call(self.machinery[0])


def is_running(call: Place) -> bool:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        is_same_file = files.real(frame.f_code.co_filename) == call.filename
        if is_same_file and call.row <= (frame.f_lineno or 0) <= call.end_row:
            return True
        frame = frame.f_back
    return False


def place_of(code: CodeType, instruction: int, row: int) -> Place:
    """The source of an instruction. Python 3.10 knows no columns: they are -1."""
    filename = files.real(code.co_filename)
    positions: Iterable[Any] = getattr(code, "co_positions", tuple)()
    found = next(itertools.islice(positions, max(instruction, 0) // 2, None), None)
    if found is None or None in found:
        return Place(filename, row, -1, row, -1)
    return Place(filename, found[0], found[2], found[1], found[3])


def _jitted_call(dispatch: internals.Dispatch, code: CodeType | None) -> Call:
    function, args, kwargs = dispatch.function, dispatch.args, dispatch.kwargs
    names = keys.positional_names(function, len(args))
    arguments = dict(zip(names, args, strict=True)) | kwargs
    static = {name for slot, name in enumerate(names) if slot in dispatch.static}
    static |= {name for name in kwargs if name in dispatch.static}
    key = keys.of_arguments(arguments, static, dispatch.leaves_are_static)
    if code is None:
        name = str(getattr(function, "__name__", "a JAX function")).strip("_")
        is_builtin = getattr(function, "__module__", "") in ("builtins", "_operator")
        return Call(name, None, not (is_builtin or _has_callable(arguments)), key)
    token: Hashable = values.identity(function)
    if dispatch.leaves_are_static:
        own: Key = {}
        keys.add_tree(own, "", function, leaves_are_static=True)
        token = keys.digest(own)
    key[FUNCTION] = Part(values.label(function), token)
    signature = inspect.getargs(code)
    for name in {*signature.args, *arguments}:
        style = "by position" if name in names else "by keyword" if name in kwargs else "omitted"
        key[name, "style"] = Part(style, style)
    return Call(values.name_of(function), code, False, key)


def _jax_call(frame: FrameType) -> Call:
    """A call of one of JAX's own functions. Its frame may have rebound some parameters."""
    code = frame.f_code
    signature, names = inspect.getargs(code), frame.f_locals
    arguments = {name: names.get(name) for name in [*signature.args, signature.varargs] if name}
    static = {name for name, value in arguments.items() if _is_setting(value)}
    key = keys.of_arguments(arguments, static, leaves_are_static=False)
    name = code.co_name.removesuffix("_f").strip("_")
    return Call(name, None, not _has_callable(arguments), key)


def _is_setting(value: object) -> bool:
    """A shape, an axis or a length, as opposed to a number to compute with."""
    return all(type(each) is int for each in (value if type(value) is tuple else (value,)))


def _has_callable(arguments: dict[str, object]) -> bool:
    items = (
        each
        for value in arguments.values()
        for each in (value if isinstance(value, (tuple, list)) else (value,))
    )
    codes = (values.code_of(each) for each in items if callable(each))
    return any(code and not files.is_machinery(code.co_filename) for code in codes)
