"""Read off the stack, while JAX traces or compiles, who made the call."""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Iterator
from types import FrameType

from . import dispatch, files
from .files import Instruction
from .plan import Place

_MARK = "__jaxlint_execution__"
_numbers = itertools.count(1)


def running_frames() -> Iterator[FrameType]:
    """Innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def instruction_of(frame: FrameType) -> Instruction:
    return frame.f_code, frame.f_lasti


def row_of(frame: FrameType) -> Place:
    return files.row_of(frame.f_code, frame.f_lineno or 0)


def is_running(call: Place) -> bool:
    frames = (f for f in running_frames() if not files.is_machinery(f.f_code.co_filename))
    return any(row_of(frame).is_in_rows_of(call) for frame in frames)


def is_making(call: Place) -> bool:
    """Stricter than `is_running`, for one of several calls in a row of the source."""
    frames = (f for f in running_frames() if not files.is_machinery(f.f_code.co_filename))
    return any(files.place_of(instruction_of(frame)).is_call(call) for frame in frames)


def number_of(frame: FrameType) -> int:
    """A number that only this frame has. It cannot be weakly referenced, so it is marked."""
    if not frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        return next(_numbers)
    return int(frame.f_locals.setdefault(_MARK, next(_numbers)))


class Stack:
    """The frames of an event. It holds the user's objects, so it must not be kept."""

    def __init__(self) -> None:
        self.frames = list(running_frames())[2:]
        """Innermost first. The frame that holds this object is left out, or neither could die."""
        names = [frame.f_code.co_filename for frame in self.frames]
        # Outside jit, `shard_map` compiles each operation of its function. Its caller is to blame.
        mapped = (n for n, frame in enumerate(self.frames) if dispatch.is_eager_shard_map(frame))
        start = max(mapped, default=0)
        self.is_in_eager_shard_map = start > 0
        depths = range(start, len(names))
        self._caller = next((n for n in depths if not files.is_machinery(names[n])), len(names))
        user = next((n for n in depths if files.is_users(names[n])), None)
        self.has_user, self._user = user is not None, self._caller if user is None else user
        self.machinery = [
            frame
            for frame in reversed(self.frames[: self._caller])
            if not (files.is_pythons(frame.f_code.co_filename) or dispatch.is_pass_through(frame))
        ]
        """The frames that serve the call, outermost first."""

    @property
    def site(self) -> Place | None:
        """The user's call, or failing that a library's."""
        if self._user == len(self.frames):
            return None
        return files.place_of(instruction_of(self.frames[self._user]))

    @property
    def caller(self) -> Instruction | None:
        """The instruction that called JAX, be it the user's or a library's."""
        return next(map(instruction_of, self.frames[self._caller :]), None)

    @property
    def library(self) -> str:
        return files.short(row_of(self.frames[self._caller])) if self._user > self._caller else ""

    @property
    def library_entry(self) -> FrameType | None:
        """The library's function that the user has called, if the library called JAX."""
        between = reversed(self.frames[self._caller : self._user])
        return next((f for f in between if not files.is_machinery(f.f_code.co_filename)), None)

    @property
    def entered_from(self) -> str:
        rows = [
            row_of(f) for f in self.frames[self._user :] if files.is_users(f.f_code.co_filename)
        ]
        return next((files.short(row) for row in rows if row.filename != rows[0].filename), "")

    @property
    def within_users_code(self) -> list[FrameType]:
        """The frames that the innermost of the user's has called."""
        return self.frames[: self._user] if self.has_user else self.frames

    def execution(self, is_operation: bool) -> int:
        """A number that the compiles of one execution of the call share.

        One `tree_map` is one execution, and so is one call of a library that runs many operations:
        these meet many shapes once, which is not to keep compiling.
        """
        if self._caller == len(self.frames):
            return next(_numbers)
        depth = self._user if is_operation else self._caller
        maps = (n for n, frame in enumerate(self.frames) if frame.f_code.co_name == "tree_map")
        return number_of(self.frames[max(depth - 1, *maps, 0)])
