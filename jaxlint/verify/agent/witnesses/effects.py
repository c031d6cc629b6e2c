"""Does a line that was meant for every call run only while the function is traced?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .. import captures, internals, values
from ..rewrite import Hook
from .base import Execution, Witness
from .judgements import ANOTHER_PATH, NOT_TRACED, Judgement, confirmed, refuted, times, unverified

_PRINTED_TRACER = re.compile(r"Traced<|Tracer[<(]")
_LOOPS = ("scan", "fori_loop", "while_loop", "map")


class CountsRuns(Witness):
    """Counts the calls during which the flagged line did not run."""

    repeats_in_probes = 4
    is_inside_jit = True
    _has_run = False
    """During the current call."""

    def enter(self, execution: Execution) -> None:
        self._has_run = False

    def reach(self) -> None:
        Witness.reach(self)
        if internals.is_jit_off():
            return
        if internals.is_tracing():
            self.count("traced" if self.window is not None else "traced elsewhere")
        elif self.window is not None and not self._has_run:
            self.count("ran untraced")
        self._has_run |= self.window is not None

    def has_enough(self) -> bool:
        return self.counts["skipped"] > 0

    def examine(self, execution: Execution) -> None:
        is_cached = not (execution.missed_cache or execution.error or internals.is_tracing())
        if self.counts["traced"] and is_cached and not self._has_run:
            self.count("skipped")
        loop = getattr(execution.callee, "__name__", "")
        is_loop = loop in _LOOPS and execution.callee is getattr(internals.jax().lax, loop)
        if is_loop and self._has_run and self.counts["traced"] and execution.error is None:
            self.tell("loop", f"this line ran only as `{loop}` traced its body, not on each pass")

    def _runs(self) -> str:
        calls, compiles, runs = (times(self.counts[n]) for n in ("calls", "compiles", "reached"))
        compiled = f"compiled {compiles}, " * bool(self.counts["compiles"])
        told = f"called {calls}, {compiled}this line ran {runs}"
        # A trace can run the line more than once, and then the totals hide the skipped call.
        is_hidden = self.counts["skipped"] and self.counts["reached"] >= self.counts["calls"]
        return f"{told}, but not on a cached call" if is_hidden else told

    def _weigh_too_little(self) -> Judgement | None:
        counts = self.counts
        if counts["traced"]:
            advice = "call the function again with the same shapes"
            return unverified(f"no cached call: {self._runs()}", advice)
        if counts["traced elsewhere"]:
            return ANOTHER_PATH
        if counts["ran untraced"] >= counts["calls"] >= 3:
            return refuted(self._runs())
        return NOT_TRACED if counts["reached"] else None


class HostEffect(CountsRuns):
    """Output, the clock, or a host random number."""

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows()
        for kind in ("reach", "operands"):
            yield from self._hooks(kind, self.target.fault or self.target.span)

    def see(self, role: str, value: Any) -> None:
        if role == "callee":
            self.count("staged" if _is_jaxs(value) else "host call")
        elif self.target.claim[0] == "output":
            is_text = isinstance(value, str) and _PRINTED_TRACER.search(value)
            if is_text:
                self.count("formatted a tracer")
            if is_text or captures.holds_tracer(value):
                self.count("printed a tracer")

    def weigh(self) -> Judgement | None:
        counts = self.counts
        if counts["staged"] and counts["formatted a tracer"]:
            return confirmed("the text that JAX compiled in shows a tracer instead of a value")
        if counts["staged"] and not counts["host call"]:
            return refuted("JAX compiles this call in, so it takes effect on every run")
        tracer = "printed a tracer instead of a value"
        if counts["skipped"]:
            return confirmed(self._runs() + f" and {tracer}" * bool(counts["printed a tracer"]))
        is_traced = counts["traced"] or counts["traced elsewhere"]
        if counts["printed a tracer"] and is_traced and not (self.probing and counts["calls"]):
            return confirmed(f"this line ran {times(counts['reached'])} and {tracer}")
        return confirmed(self.facts["loop"]) if "loop" in self.facts else self._weigh_too_little()


def _is_jaxs(function: object) -> bool:
    return str(getattr(values.origin(function), "__module__", "")).startswith("jax.")
