"""Is the result of a jitted call still being computed when the clock is read?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .. import internals
from ..rewrite import Hook
from .base import Execution, Witness
from .judgements import Judgement, confirmed, times, unverified


class EarlyClock(Witness):
    """Small work is often ready at once, so no run refutes this."""

    repeats_in_probes = 4
    needs_cold_cache = False
    _outputs: tuple[Any, ...] = ()
    """Two arrays of the latest result. The program may drop it, and we still have to ask."""

    def hooks(self) -> Iterator[Hook]:
        yield from self._hooks("call", self.target.call)
        yield from self._hooks("value", self.target.fault or self.target.span)

    def enter(self, execution: Execution) -> None:
        self._outputs = ()

    def has_enough(self) -> bool:
        return self.counts["early"] > 0

    def examine(self, execution: Execution) -> None:
        leaves = internals.jax().tree_util.tree_leaves(execution.result)
        self._outputs = (*leaves[:1], *leaves[-1:])

    def see(self, role: str, value: Any) -> None:
        """The clock has just been read. What is not ready now was not ready then."""
        outputs, self._outputs = self._outputs, ()
        if arrays := [each for each in outputs if _can_be_asked(each)]:
            self.count("ready" if all(array.is_ready() for array in arrays) else "early")
        else:
            self.count("reached")

    def weigh(self) -> Judgement | None:
        if early := self.counts["early"]:
            return confirmed(
                f"the clock was read {times(early)} before the call's result was ready"
            )
        if self.counts["ready"]:
            return unverified(
                "ready at once: the work had finished when the clock was read",
                "small work on the CPU often has, so try real sizes, or `--backend native`",
            )
        if self.counts["reached"]:
            advice = "run a command that makes that call outside jit, and then reads the clock"
            return unverified(
                "nothing dispatched: the clock was read, but not after the call", advice
            )
        return None


def _can_be_asked(leaf: Any) -> bool:
    return not internals.is_tracer(leaf) and hasattr(leaf, "is_ready") and not leaf.is_deleted()
