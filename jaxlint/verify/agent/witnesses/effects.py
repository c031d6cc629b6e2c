"""Does a line that was meant for every call run only while the function is traced?"""

from __future__ import annotations

import itertools
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar

from .. import internals, values
from ..journal import Journal
from ..plan import Target
from ..rewrite import Hook
from .base import NOT_TRACED, Execution, Judgement, Witness, confirmed, refuted, times, unverified
from .errors import Raises

_PRINTED_TRACER = re.compile(r"Traced<|Tracer[<(]")
_LOOPS = ("scan", "fori_loop", "while_loop", "map")


class _CountsRuns(Witness):
    """Counts the calls during which the flagged line did not run."""

    repeats_in_probes = 4
    _runs_before = 0

    def enter(self, execution: Execution) -> None:
        self._runs_before = self.counts["reached"]

    def has_enough(self) -> bool:
        return self.counts["skipped"] > 0

    def _count_skip(self, execution: Execution) -> None:
        has_run = self.counts["reached"] > self._runs_before
        is_cached = not (execution.compiled or execution.error or internals.is_tracing())
        if self.counts["traced"] and is_cached and not has_run:
            self.count("skipped")
        loop = getattr(execution.callee, "__name__", "")
        is_loop = loop in _LOOPS and execution.callee is getattr(internals.jax().lax, loop)
        if is_loop and has_run and self.counts["traced"] and execution.error is None:
            self.tell("loop", f"this line ran only as `{loop}` traced its body, not on each pass")

    def _runs(self) -> str:
        calls, compiles, runs = (times(self.counts[n]) for n in ("calls", "compiles", "reached"))
        return f"called {calls}, compiled {compiles}, this line ran {runs}"

    def _weigh_too_little(self) -> Judgement | None:
        counts = self.counts
        if counts["reached"] >= counts["calls"] >= 3 and not counts["traced"]:
            return refuted(self._runs())
        if counts["traced"]:
            return unverified(
                f"no cached call: {self._runs()}; call the function again with the same shapes"
            )
        if counts["reached"]:
            return unverified(NOT_TRACED)
        return None


class HostEffect(_CountsRuns):
    """JIT501 and JIT502: output, the clock, or a host random number."""

    def hooks(self) -> Iterator[Hook]:
        fault = self.target.fault or self.target.span
        yield from self._windows()
        yield from self._hooks("reach", fault)
        yield from self._hooks("operands" if self.target.code == "JIT501" else "value", fault)

    def reach(self) -> None:
        super().reach()
        if internals.is_tracing() and not internals.is_jit_off():
            self.count("traced")

    def see(self, role: str, value: Any) -> Any:
        if role == "argument":
            is_text = isinstance(value, str) and _PRINTED_TRACER.search(value)
            if is_text or _holds_tracer(value):
                self.count("printed a tracer")
        elif internals.is_tracer(value) if role == "value" else _is_jaxs(value):
            self.count("staged")
        return value

    def examine(self, execution: Execution) -> None:
        self._count_skip(execution)

    def weigh(self) -> Judgement | None:
        counts = self.counts
        if counts["staged"]:
            return refuted("JAX compiles this call in, so it takes effect on every run")
        tracer = "printed a tracer instead of a value"
        if counts["skipped"]:
            return confirmed(self._runs() + f" and {tracer}" * bool(counts["printed a tracer"]))
        if (
            counts["printed a tracer"]
            and counts["traced"]
            and not (self.probing and counts["calls"])
        ):
            return confirmed(f"this line ran {times(counts['reached'])} and {tracer}")
        return confirmed(self.facts["loop"]) if "loop" in self.facts else self._weigh_too_little()


class Mutation(_CountsRuns, Raises):
    """JIT503: state that outlives the trace is changed within it."""

    _holders: ClassVar[Counter[int]] = Counter()
    """How many of these witnesses refer to an object, by its address."""

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._changed: dict[int, object] = {}
        self._is_open = False

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows()
        for kind in ("reach", "guard", "receiver"):
            yield from self._hooks(kind, self._fault)

    def enter(self, execution: Execution) -> None:
        super().enter(execution)
        self._is_open = not self.is_sated

    def see(self, role: str, value: Any) -> Any:
        if not internals.is_tracing():
            return value
        if role == "outer name":
            self._count_change(value)
        elif self._is_open and id(value) not in self._changed:
            self._changed[id(value)] = value
            self._holders[id(value)] += 1
        return value

    def _count_change(self, state: object) -> None:
        self.count("outer")
        if _holds_tracer(state):
            self.count("leaked")

    def leave(self, execution: Execution) -> None:
        self._is_open = False
        while self._changed:
            state, alone = self._changed.popitem()[1], object()
            self._holders[id(state)] -= 1
            # What only we still refer to was made within the trace, and may be changed freely.
            if sys.getrefcount(state) - self._holders[id(state)] <= sys.getrefcount(alone):
                self.count("inner")
            elif execution.error is None:
                self._count_change(state)
        super().leave(execution)

    def examine(self, execution: Execution) -> None:
        self._count_skip(execution)

    def weigh(self) -> Judgement | None:
        counts = self.counts
        if counts["raised"]:
            return confirmed(f"raised {self.facts['error']}")
        if counts["leaked"]:
            return confirmed(f"this line left a tracer behind after the trace; {self._runs()}")
        if counts["outer"] and counts["skipped"]:
            return confirmed(self._runs())
        if counts["outer"] and "loop" in self.facts:
            return confirmed(self.facts["loop"])
        if counts["inner"] and not counts["outer"]:
            return refuted("what this line changes does not outlive the trace")
        return None if counts["raised another"] else self._weigh_too_little()


def _is_jaxs(function: object) -> bool:
    return str(getattr(values.origin(function), "__module__", "")).startswith("jax.")


def _holds_tracer(value: object, depth: int = 3) -> bool:
    if internals.is_tracer(value):
        return True
    if depth == 0 or isinstance(value, values.PLAIN) or values.is_array(value):
        return False
    if isinstance(value, dict):
        inner: Any = reversed(value.values())
    elif isinstance(value, (list, tuple)):
        inner = reversed(value)
    else:
        inner = values.attributes(value).values()
    return any(_holds_tracer(each, depth - 1) for each in itertools.islice(inner, 200))
