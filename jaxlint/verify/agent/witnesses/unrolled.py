"""How large is the program that a Python loop under jit is unrolled into?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .. import internals
from ..compiles import Compile
from ..rewrite import Hook
from ..stack import Stack
from .base import NOT_TRACED, Judgement, Witness, confirmed, duration, refuted, times, unverified

_LONG = 100


class UnrolledLoop(Witness):
    _passes = 0
    """Those of the longest run of the loop since the last program was compiled."""

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows() if self.probing else self._hooks("call", self.target.call)
        yield from self._hooks("iterable", self.target.fault)

    def see(self, role: str, value: Any) -> Any:
        self.reach()
        if internals.is_jit_off() or not internals.is_tracing():
            return value
        self.count("traced")
        return self._counted(value)

    def _counted(self, items: Iterable[object]) -> Iterator[object]:
        for passes, item in enumerate(items, 1):
            self._passes, self.awaits_compile = max(self._passes, passes), True
            yield item

    def compiled(self, event: Compile, stack: Stack) -> None:
        if event.is_operation:
            return
        passes, self._passes, self.awaits_compile = self._passes, 0, False
        size = internals.program_size(stack.machinery)
        if size is not None:
            outcome = "long" if size >= passes >= _LONG else "short"
            self.count(outcome)
            self.tell(
                outcome,
                f"{passes:,} passes were unrolled into a program of {size:,} equations, "
                f"{duration(event.seconds)} compiling",
            )

    def weigh(self) -> Judgement | None:
        if "long" in self.facts:
            return confirmed(self.facts["long"])
        if "short" in self.facts:
            return refuted(f"only {self.facts['short']}")
        if traces := self.counts["traced"]:
            return unverified(f"not compiled: traced {times(traces)}; run the jitted function")
        if self.counts["reached"]:
            return unverified(NOT_TRACED)
        return None
