"""The agent of `verify --fix`: run the plan's texts, and record what chosen points in them give."""

from __future__ import annotations

import builtins
import contextlib
import json
import linecache
import os
import sys
import threading
from collections import Counter
from typing import Any

from . import files, internals, startup
from .events import Event
from .fingerprints import fingerprints
from .hooks import Hooks
from .importing import when_imported
from .journal import Journal
from .loading import Loader
from .monitor import Build, monitor
from .plan import PLAN_VARIABLE, Place, Plan
from .rewrite import HOOKS, Hook
from .stack import Stack

POINTS_FILE = "points.json"
"""It lies beside the plan, and lists the `Hook`s. Their targets number the points."""

_LEAVES_PER_STRIDE = 8192
"""After so many of a point, every second result is recorded, then every fourth, and so on."""
_LEAST_LEAVES = 16
"""What a small result counts as."""
_MARK = "__jaxlint_error__"


class _OpenCalls(threading.local):
    def __init__(self) -> None:
        self.points: list[int] = []


class Recorder(Hooks):
    def __init__(self, journal: Journal) -> None:
        super().__init__(())
        self._journal = journal
        self._open = _OpenCalls()
        self._results: Counter[int] = Counter()
        self._leaves: Counter[int] = Counter()
        self._noted: set[tuple[str, int]] = set()

    def window(self, indices: tuple[int, ...], callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        monitor.listen()
        self._open.points += indices
        try:
            result = callee(*args, **kwargs)
        finally:
            del self._open.points[-len(indices) :]
        for index in indices:
            self.see(index, "value", result)
        return result

    def see(self, index: int, role: str, value: Any) -> Any:
        if monitor.is_listening:
            # Whatever goes wrong here must not change what the user's program does.
            with contextlib.suppress(Exception), monitor.muted():
                self._record(index, value)
        return value

    def _record(self, point: int, value: object) -> None:
        if internals.is_staging():
            self._note("traced", point)
            return
        self._note("ran", point)
        number = self._results[point]
        self._results[point] += 1
        stride = 1 << self._leaves[point] // _LEAVES_PER_STRIDE
        if number % stride == 0 and (leaves := fingerprints(value)):
            self._leaves[point] += max(len(leaves), _LEAST_LEAVES)
            self._journal.write("result", point=point, leaves=leaves)

    def _note(self, kind: str, point: int) -> None:
        if (kind, point) not in self._noted:
            self._noted.add((kind, point))
            self._journal.write(kind, point=point)

    def raised(self, indices: tuple[int, ...]) -> None:
        """Only the innermost point that an error passes is recorded."""
        error = sys.exc_info()[1]
        if not vars(error).get(_MARK):
            vars(error)[_MARK] = True
            self._journal.write("raised", points=indices, error=type(error).__name__)

    def hear(self, event: Event, build: Build, stack: Stack) -> None:
        is_compile = event.phase in ("compile", "cache-hit")
        points = sorted(set(self._open.points))
        self._journal.write("work", points=points, compiles=int(is_compile), seconds=event.seconds)


def watch() -> None:
    try:
        plan = Plan.load(os.environ[PLAN_VARIABLE])
        folder = os.path.dirname(os.environ[PLAN_VARIABLE])
        with open(os.path.join(folder, POINTS_FILE), encoding="utf-8") as file:
            hooks = [Hook(kind, Place(*place), point) for kind, place, point, _ in json.load(file)]
    except (KeyError, OSError):  # A process that has outlived the run, or left its environment.
        return
    journal = Journal(plan.journal)
    recorder = Recorder(journal)
    files.texts.update(plan.sources)
    for filename, text in plan.sources.items():  # For tracebacks and `inspect`.
        linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
    setattr(builtins, HOOKS, recorder)
    startup.load_through(Loader(hooks), journal)
    when_imported(
        "jax",
        lambda: startup.attach(plan, journal, recorder),
        lambda: journal.write("no jax", python=sys.executable),
    )
