"""Does the call compile again although nothing but the suspect has changed?

A *repeat* is an execution whose key this process has seen. It is *alike* if its suspect, too, was
built like an earlier one, and *novel* if not: a new value, shape or captured setting.
"""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterator
from types import MethodType
from typing import Any

from .. import internals, keys, values
from ..compiles import REBUILDS, monitor
from ..journal import Journal
from ..plan import Target
from ..rewrite import Hook
from .base import (
    Execution,
    Judgement,
    Witness,
    compiles_when_called,
    confirmed,
    refuted,
    summary,
    times,
    unverified,
)

_VARYING = ("JIT104", "JIT304")
"""Rules whose suspect changes by design."""
_IN_A_LOOP = ("JIT301", *_VARYING)
_COMPARED_BY_VALUE = ("JIT101", "JIT103", "JIT104")
_ENOUGH_ALIKE, _ENOUGH_ALIKE_IN_PROBES, _ENOUGH_NOVEL = 2, 3, 10
_QUIET_KEYS = 12
"""Keys are costly, so of the executions that compile nothing only so many, and two more for each
that does, are looked at."""


class Recompiles(Witness):
    needs_cold_cache = False

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self.repeats_in_probes = 1 if target.code in _IN_A_LOOP else 5
        self._seen: set[Hashable] = set()
        self._previous: Hashable = None
        self._quiet_keys = _QUIET_KEYS

    def hooks(self) -> Iterator[Hook]:
        if self.target.call is None and self.target.suspect is None:
            return self._hooks("jit", self.target.jit)
        return self._hooks("call", self.target.call)

    def examine(self, execution: Execution) -> None:
        if execution.error is not None:
            self.tell("other error", summary(execution.error))
        elif execution.compiled:
            self._quiet_keys += 2
            self._classify(execution)
        elif internals.is_tracing():
            self.count("traced")
        elif self._quiet_keys:
            self._quiet_keys -= 1
            self._classify(execution)

    def has_enough(self) -> bool:
        return not self._quiet_keys

    def _classify(self, execution: Execution) -> None:
        suspect, key = self._suspect(execution), self._key(execution)
        token = self._token(suspect, execution.callee)
        has_changed, self._previous = token != self._previous, token
        variants = {(key, values.content(suspect)), (key, values.content(suspect, True))}
        is_repeat, is_alike = key in self._seen, not self._seen.isdisjoint(variants)
        self._seen |= {key, *variants}
        self.count("eager")
        if not is_repeat:
            return
        rebuilds = self.target.code == "JIT303" and any(
            c.text == REBUILDS for c in execution.causes
        )
        if not execution.compiled:
            self.count("quiet")
            if has_changed:
                self.count("quiet though changed")
        elif not (has_changed or rebuilds):
            self.count("compiled though unchanged")
        else:
            self.count("alike" if is_alike else "novel")
            if execution.causes:
                self.tell("cause", "; ".join(map(str, execution.causes[:2])))
            if self.probing and not rebuilds and self._is_proven():
                self._run_control(execution)

    def _suspect(self, execution: Execution) -> Any:
        if self.target.suspect is not None:
            return keys.by_slot(execution.args, execution.kwargs)[self.target.suspect]
        if self.target.code in _COMPARED_BY_VALUE and isinstance(execution.callee, MethodType):
            return execution.callee.__self__
        return _beneath_jit(execution.callee)

    def _token(self, suspect: object, callee: object) -> Hashable:
        if self.target.code == "JIT304":
            leaves = internals.jax().tree_util.tree_leaves(suspect)
            return tuple(leaf.shape for leaf in leaves if values.is_array(leaf))
        if self.target.code in _COMPARED_BY_VALUE:
            static, key = self.target.static, keys.Key()
            is_traced = static and self.target.suspect not in (None, *static)
            keys.add_tree(key, "", suspect, not is_traced or internals.holds_leaves_static(callee))
            return keys.digest(key)
        return values.identity(suspect)

    def _key(self, execution: Execution) -> Hashable:
        """All that JAX's cache depends on, apart from the suspect."""
        target, callee = self.target, execution.callee
        if target.code == "JIT304":  # A new shape always compiles, whatever else has changed.
            return monitor.epoch
        suspects = (target.suspect, *target.other_suspects)
        slots = keys.by_slot(execution.args, execution.kwargs)
        arguments = {repr(slot): value for slot, value in slots.items() if slot not in suspects}
        static = {repr(slot) for slot in target.static}
        built_alike = {}
        if target.code == "JIT303":
            built_alike = {n: values.content(v) for n, v in arguments.items() if _has_callable(v)}
            arguments = {name: arguments[name] for name in arguments.keys() - built_alike.keys()}
            static |= {repr(name) for name, v in execution.kwargs.items() if type(v) in (int, bool)}
        if None not in suspects:
            if isinstance(callee, MethodType):
                arguments["self"], callee = callee.__self__, callee.__func__
            arguments["callee"] = _beneath_jit(callee)
        key = keys.of_arguments(arguments, static, internals.holds_leaves_static(callee))
        return monitor.epoch, keys.digest(key), frozenset(built_alike.items())

    def _run_control(self, execution: Execution) -> None:
        """With the suspect held fixed, the call has to stop compiling."""
        again = functools.partial(
            compiles_when_called, execution.callee, execution.args, execution.kwargs
        )
        if not (again() and again()):
            self.tell("control", "with the same suspect again it did not compile")
        elif self.target.code == "JIT303":  # As `lax.map` does. A jit round it is still the cure.
            self.tell("control", REBUILDS)
        else:
            self.count("control compiled")

    def _is_proven(self) -> bool:
        alike, novel = self.counts["alike"], self.counts["novel"]
        # An earlier suspect that comes back and finds its code shows a cache warming up.
        returns = self.counts["quiet though changed"]
        if self.target.code in _VARYING:
            return novel + alike >= _ENOUGH_NOVEL
        enough = _ENOUGH_ALIKE_IN_PROBES if self.probing else _ENOUGH_ALIKE
        if alike >= enough and (returns < alike or alike >= _ENOUGH_NOVEL):
            return True
        return novel >= _ENOUGH_NOVEL and not returns

    def weigh(self) -> Judgement | None:
        counts, cost = self.counts, self.cost()
        again = counts["alike"] + counts["novel"]
        if counts["control compiled"] or (counts["compiled though unchanged"] and not again):
            return unverified(
                f"another cause: {cost}, even with the suspect unchanged; see the compile table"
            )
        if self._is_proven():
            return confirmed(f"{cost} ({self.facts['cause']})" if "cause" in self.facts else cost)
        if counts["quiet"] >= 2 and not again:
            return refuted(f"{cost}: repeats found the compiled code")
        if counts["quiet though changed"] >= max(again, 2):
            return refuted(f"{cost}: it stopped compiling once each value had been seen")
        if again:
            needed = _ENOUGH_ALIKE if counts["alike"] else _ENOUGH_NOVEL
            return unverified(
                f"too few repeats: {cost}; it has to compile again {times(needed)}, so run longer"
            )
        if counts["eager"] == 1:
            return unverified("ran once; run it at least 3 times with the same shapes")
        if counts["eager"]:
            return unverified(
                f"no repeated key: {cost}; run it 3 times with the same shapes and settings"
            )
        if counts["traced"]:
            return unverified(
                "only under a trace, where it costs nothing per step: "
                "it matters only if other callers run it outside jit"
            )
        return None


def _beneath_jit(callee: Any) -> Any:
    return getattr(callee, "__wrapped__", callee) if internals.is_jitted(callee) else callee


def _has_callable(value: object) -> bool:
    return any(map(callable, value)) if isinstance(value, (tuple, list)) else callable(value)
