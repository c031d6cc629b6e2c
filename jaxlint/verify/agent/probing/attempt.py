"""One try at a finding: one entry, with one guess at its inputs."""

from __future__ import annotations

import functools
import inspect
import unittest
from collections.abc import Callable
from types import MethodType, ModuleType
from typing import Any

from .... import claims
from .. import files, internals, values
from ..events import Event
from ..hooks import Hooks
from ..monitor import Build
from ..plan import Place
from ..stack import Stack
from ..witnesses.base import Witness
from ..witnesses.replay import with_new_buffers
from . import blame, products, stock
from .entries import Entry
from .inputs import Inventor
from .seatbelt import Refused
from .slicing import Slice

ENOUGH_CALLS = 4
_MOST_CALLS = 2000
_CALLS_TO_CLEAR = 40
_MOST_FACTORIES = 2


class Enough(BaseException):
    """Ends the user's loop, which may be endless, once there is no more to learn from it."""


class ProbeHooks(Hooks):
    """They end an attempt that has its proof, which may spare a compile or a whole training run."""

    def see(self, index: int, role: str, value: Any) -> Any:
        super().see(index, role, value)
        self._stop_if_proved()
        return value

    def hear(self, event: Event, build: Build, stack: Stack) -> None:
        super().hear(event, build, stack)
        self._stop_if_proved()

    def _stop_if_proved(self) -> None:
        for witness in self.active.values():
            if witness.is_proved_mid_call and witness.judge().verdict == "confirmed":
                raise Enough


class Attempt:
    def __init__(self, witness: Witness, entry: Entry, inventor: Inventor, repeats: int) -> None:
        self._witness, self._entry, self._inventor = witness, entry, inventor
        self._repeats = repeats
        self._instance: Any = None
        self._called: Any = None
        self._ignored: Exception | None = None
        self.steps: list[str] = []
        """What was run, in words."""
        self.was_repeated = False
        self.is_calling = False
        """Whether the last step has begun, as opposed to its arguments being built."""
        witness.invented = inventor.invented
        witness.after_call = self._stop_if_enough

    def _stop_if_enough(self) -> None:
        witness = self._witness
        calls, verdict = witness.counts["calls"], witness.judge().verdict
        if verdict == "confirmed" and calls >= min(witness.repeats_in_probes, ENOUGH_CALLS):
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
        enter = functools.partial(self._enter, code, where, changers)
        if entry.path and stock.is_haiku_module(vars(code.module).get(entry.path[0])):
            self._inventor.liberties.only_initialised = True
            stock.in_haiku_init(enter)
        else:
            enter()

    def _enter(self, code: Slice, where: str, changers: list[Entry]) -> None:
        entry, between = self._entry, functools.partial(self._change, code.module, changers)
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
        for _ in range(_MOST_FACTORIES):
            if self._witness.counts["calls"] or self._witness.judge().verdict == "confirmed":
                break
            if (product := self._product(result)) is None:
                break
            self._called = product
            result = self._call(product, values.name_of(product), between)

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
            return (lambda: getattr(case, name)()), f"{owner.__name__}.{name}"
        member = inspect.getattr_static(owner, name)
        if isinstance(member, (staticmethod, classmethod)):
            return getattr(owner, name), ".".join(path)
        text = owner.__name__
        if not isinstance(self._instance, owner):
            self._instance, text = self._inventor.instance(owner, method=name)
            text = self._prepare(text)
        instance = self._instance
        if isinstance(member, (property, functools.cached_property)):
            return self._through_property(instance, name), f"{text}.{name}"
        return stock.method_of(instance, name), f"{text}.{name}"

    def _prepare(self, text: str) -> str:
        """Call the methods that set what an earlier attempt found missing."""
        for name in reversed(self._inventor.taught("self", "after")):
            member = inspect.getattr_static(self._instance, name, None)
            if member is None:
                continue
            setter = member.fset if isinstance(member, property) else None
            method = MethodType(setter, self._instance) if setter else getattr(self._instance, name)
            args, kwargs, given = self._inventor.arguments(method)
            call = f"setting `{text}.{name}` with `{given}`"
            self.steps.append(call if setter else f"calling `{text}.{name}({given})`")
            self.is_calling = True
            method(*args, **kwargs)
            self.is_calling, text = False, "self"
        return text

    def _through_property(self, instance: object, name: str) -> Any:
        value = getattr(instance, name)
        if not callable(value):
            return lambda: getattr(instance, name)

        def call(*args: object, **kwargs: object) -> object:
            return getattr(instance, name)(*args, **kwargs)

        vars(call)["__wrapped__"] = value
        return call

    def _call(self, function: Any, name: str, between: Callable[[], None]) -> Any:
        self.is_calling = False
        args, kwargs, text = self._inventor.arguments(function)
        self.steps.append(f"calling `{name}({text})`")
        self.is_calling = True

        def call() -> Any:
            named = {keyword: with_new_buffers(value) for keyword, value in kwargs.items()}
            return function(*map(with_new_buffers, args), **named)

        return self._repeat(call, between)

    def _repeat(self, action: Callable[[], Any], between: Callable[[], None]) -> Any:
        result = self._despite_later_errors(action)
        # Code with a loop of its own has been judged by that. To repeat it would blame its set-up.
        if self._witness.counts["calls"] and self._witness.trials < ENOUGH_CALLS:
            for _ in range(self._repeats - 1):
                self.was_repeated = True
                self._witness.next_repeat()
                between()
                result = self._despite_later_errors(action)
        if self._ignored is not None:
            raise self._ignored
        return result

    def _despite_later_errors(self, action: Callable[[], Any]) -> Any:
        """Inputs that carry a function past the flagged call need not carry it to its end."""
        witness = self._witness
        before = witness.counts["eager"]
        try:
            return action()
        except Exception as error:
            has_passed = witness.counts["eager"] > before and "other error" not in witness.facts
            if not has_passed or isinstance(error, Refused) or blame.may_have_kept_something(error):
                raise
            if self._ignored is None:
                self.steps[-1] += f" (which raised {type(error).__name__} further on)"
            self._ignored = error
            return None

    def _change(self, module: ModuleType, changers: list[Entry]) -> None:
        for changer in changers:
            if changer.path and changer.path != self._entry.path and changer.path[-1] != "__init__":
                function, name = self._function(module, changer.path)
                args, kwargs, text = self._inventor.arguments(function)
                if (step := f"`{name}({text})` between calls") not in self.steps:
                    self.steps.append(step)
                function(*args, **kwargs)

    def _product(self, result: Any) -> Any:
        """The function that the entry only built: a factory's closure, or a stored jit."""
        inner, offered = self._entry.inner, products.offered(result)
        function = next((each for each in offered if values.name_of(each) == inner), None)
        if function is None and self._called is None:
            function = self._witness.last_jitted
        leading = [each for each in offered if inner and products.within(each, inner)]
        if function is None and leading:
            # Its own callers may run a hidden closure only under a trace, or only once.
            is_local = self._witness.target.claim in claims.KEY_CLAIMS
            function = products.within(leading[0], inner) if is_local else leading[0]
        if function is None and inner and inspect.isfunction(result) and offered:
            function = result  # It may make the closure that holds the finding.
        if function is not None and "self" in inspect.signature(function).parameters:
            owner = getattr(values.origin(function), "__qualname__", "").rpartition(".")[0]
            cls = values.origin(function).__globals__[owner]
            function = MethodType(function, self._inventor.instance(cls)[0])
        return function

    def _round_trip(self, module: ModuleType) -> None:
        cls: Any = functools.reduce(getattr, self._entry.path[:-1], module)
        instance, text = self._inventor.instance(cls)
        self.steps = [f"passing `{text}` through `tree_map`"]
        internals.jax().tree_util.tree_map(lambda leaf: leaf, instance)
