"""How much of a program does a Python loop under jit unroll into?"""

from __future__ import annotations

from collections.abc import Iterator

from .. import dispatch, files, internals, jaxprs, sources
from ..events import Event
from ..journal import Journal
from ..monitor import Build
from ..plan import Target
from ..rewrite import Hook
from ..stack import Stack, number_of, running_frames
from .base import Witness
from .judgements import NOT_TRACED, Judgement, confirmed, duration, refuted, times, unverified

_LONG = 100


class UnrolledLoop(Witness):
    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._passes = self._most = 0
        """Those in the current trace, and the most in any since the loop was last in a program."""
        self._trace = 0
        self._is_traced = False
        self._lowered: dict[int, tuple[str, str]] = {}

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows() if self.probing else self._hooks("call", self.target.call)
        for kind in ("reach", "pass"):
            yield from self._hooks(kind, self.target.fault)

    def reach(self) -> None:
        super().reach()
        self._is_traced = internals.is_staging() and not internals.is_jit_off()
        if self._is_traced:
            # The runs of an inner loop add up.
            staging = [each for each in running_frames() if internals.starts_staging(each.f_code)]
            earlier, self._trace = self._trace, number_of(staging[0])
            self._passes *= earlier == self._trace
            self.count("traced")
            if self.is_on_the_findings_path() and (self.window or not self.target.call):
                self.count("chances")

    def next_pass(self) -> None:
        self._passes += self._is_traced
        self._most = max(self._most, self._passes)

    def hear(self, event: Event, build: Build, stack: Stack, is_in_window: bool) -> None:
        """Other programs may be compiled first, so look for the loop's own equations."""
        if event.phase == "lower" and self._most and event.program is not None:
            if unrolled := self._equations_from_loop(dispatch.lowered_program(stack.machinery)[0]):
                passes, self._most, size = self._most, 0, event.program.equations
                text = f"{passes:,} passes were unrolled into a program of {size:,} equations"
                self._lowered[build.number] = (
                    "long" if min(passes, unrolled) >= _LONG else "short",
                    text,
                )
        elif build.number in self._lowered:
            outcome, text = self._lowered.pop(build.number)
            self.tell(outcome, f"{text}, {duration(event.seconds)} compiling")

    def _equations_from_loop(self, program: object) -> int:
        [*_, loop] = sources.loops_at(self.target.fault or self.target.span)
        return sum(
            size
            for equation, size in jaxprs.sized_equations(program)
            if any(
                files.is_users(frame[0].co_filename) and files.place_of(frame).is_in_rows_of(loop)
                for frame in jaxprs.frames_of(equation)
            )
        )

    def weigh(self) -> Judgement | None:
        if "long" in self.facts:
            return confirmed(self.facts["long"])
        if "short" in self.facts:
            evidence = f"only {self.facts['short']}"
            is_proof = self.counts["chances"]
            return refuted(evidence) if is_proof else unverified(f"another path: {evidence}")
        if traces := self.counts["traced"]:
            return unverified(f"not compiled: traced {times(traces)}", "run the jitted function")
        return NOT_TRACED if self.counts["reached"] else None
