"""One try at a finding: one entry, with one guess at its inputs."""

from __future__ import annotations

import functools
import inspect
import unittest
from collections.abc import Callable
from types import MethodType, ModuleType
from typing import Any

from .. import files, internals, values
from ..plan import Place
from ..witnesses.base import Witness
from ..witnesses.replay import with_new_buffers
from .entries import Entry
from .inputs import Inventor
from .slicing import Slice

_ENOUGH_CALLS = 4
_MOST_CALLS = 2000
_CALLS_TO_CLEAR = 40


class Enough(BaseException):
    """Ends the user's loop, which may be endless, once there is no more to learn from it."""


class Attempt:
    def __init__(self, witness: Witness, entry: Entry, inventor: Inventor, repeats: int) -> None:
        self._witness, self._entry, self._inventor = witness, entry, inventor
        self._repeats = repeats
        self._instance: Any = None
        self.steps: list[str] = []
        """What was run, in words."""
        self.was_repeated = False
        witness.invented = inventor.invented
        witness.after_call = self._stop_if_enough

    def _stop_if_enough(self) -> None:
        witness = self._witness
        calls, verdict = witness.counts["calls"], witness.judge().verdict
        if verdict == "confirmed" and calls >= min(witness.repeats_in_probes, _ENOUGH_CALLS):
            raise Enough
        if calls >= (_CALLS_TO_CLEAR if verdict == "refuted" else _MOST_CALLS):
            raise Enough

    def run(self, code: Slice, changers: list[Entry]) -> None:
        """`changers` are the functions that may change what the jitted function has read."""
        entry = self._entry
        goals = [entry.statement, *(each.statement for each in changers if each.path)]
        where = files.short(Place(entry.filename, entry.row, -1, entry.row, -1))
        self.steps = [f"loading {where}"]
        code.load(goals if entry.path else goals[:1], hold_back=not entry.path)
        between = functools.partial(self._change, code.module, changers)
        if not entry.path:
            self.steps = [f"running {where}"]
            self._repeat(lambda: code.run(entry.statement), between)
            result = None
        elif entry.path[-1].endswith("unflatten") and len(entry.path) > 1:
            self._round_trip(code.module)
            return
        else:
            self.steps = []
            result = self._call(*self._function(code.module, entry.path), between)
        if not (self._witness.counts["calls"] or self._witness.judge().verdict == "confirmed"):
            self._call_product(result, between)

    def _function(self, module: ModuleType, path: tuple[str, ...]) -> tuple[Any, str]:
        owner: Any = functools.reduce(getattr, path[:-1], module)
        name = path[-1]
        if owner is module or name == "__init__":
            name = name if owner is module else owner.__name__
            return getattr(module, name, owner), name
        if issubclass(owner, unittest.TestCase) and name.startswith("test"):
            # A parameterized test goes by numbered names.
            name = min(each for each in dir(owner) if each.startswith(name))
            case = owner(name)
            case.setUp()
            return getattr(case, name), f"{owner.__name__}.{name}"
        member = inspect.getattr_static(owner, name)
        if isinstance(member, (staticmethod, classmethod)):
            return getattr(owner, name), ".".join(path)
        text = owner.__name__
        if not isinstance(self._instance, owner):
            self._instance, text = self._inventor.instance(owner)
        instance = self._instance
        if isinstance(member, (property, functools.cached_property)):
            return self._through_property(instance, name), f"{text}.{name}"
        return getattr(instance, name), f"{text}.{name}"

    def _through_property(self, instance: object, name: str) -> Any:
        value = getattr(instance, name)
        if not callable(value):
            return lambda: getattr(instance, name)

        def call(*args: object, **kwargs: object) -> object:
            return getattr(instance, name)(*args, **kwargs)

        vars(call)["__wrapped__"] = value
        return call

    def _call(self, function: Any, name: str, between: Callable[[], None]) -> Any:
        args, kwargs, text = self._inventor.arguments(function)
        self.steps.append(f"calling `{name}({text})`")

        def call() -> Any:
            named = {keyword: with_new_buffers(value) for keyword, value in kwargs.items()}
            return function(*map(with_new_buffers, args), **named)

        return self._repeat(call, between)

    def _repeat(self, action: Callable[[], Any], between: Callable[[], None]) -> Any:
        result = action()
        # Code with a loop of its own has been judged by that. To repeat it would blame its set-up.
        if self._witness.counts["calls"] and self._witness.trials < _ENOUGH_CALLS:
            for _ in range(self._repeats - 1):
                self.was_repeated = True
                self._witness.next_repeat()
                between()
                result = action()
        return result

    def _change(self, module: ModuleType, changers: list[Entry]) -> None:
        for changer in changers:
            if changer.path and changer.path != self._entry.path and changer.path[-1] != "__init__":
                function, name = self._function(module, changer.path)
                args, kwargs, text = self._inventor.arguments(function)
                if (step := f"`{name}({text})` between calls") not in self.steps:
                    self.steps.append(step)
                function(*args, **kwargs)

    def _call_product(self, result: Any, between: Callable[[], None]) -> None:
        """Call the function that the entry only built: a factory's closure, or a stored jit."""
        members = result if isinstance(result, tuple) else values.attributes(result).values()
        inner = (
            m for m in (result, *members) if callable(m) and values.name_of(m) == self._entry.inner
        )
        function = next(inner, None) or self._witness.last_jitted
        if function is None:
            return
        name = values.name_of(function)
        owner = getattr(values.origin(function), "__qualname__", "").rpartition(".")[0]
        if "self" in inspect.signature(function).parameters:
            cls = values.origin(function).__globals__[owner]
            function = MethodType(function, self._inventor.instance(cls)[0])
        self._call(function, name, between)

    def _round_trip(self, module: ModuleType) -> None:
        cls: Any = functools.reduce(getattr, self._entry.path[:-1], module)
        instance, text = self._inventor.instance(cls)
        self.steps = [f"passing `{text}` through `tree_map`"]
        internals.jax().tree_util.tree_map(lambda leaf: leaf, instance)
