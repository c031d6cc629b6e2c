"""Turn JAX's nested durations into times that add up, counting no second twice."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

_REMEMBERED = 100_000


class Interval(NamedTuple):
    start: float
    end: float
    seconds: float


class Stopwatch:
    """One for each thread. Events arrive as they end, so inner ones come before the outer."""

    def __init__(self) -> None:
        self._counted: deque[tuple[float, float]] = deque(maxlen=_REMEMBERED)
        """The start and end of each outermost event so far, with the agent's work on it."""
        self._held: tuple[float, float] | None = None

    def hold_back(self, seconds: float) -> None:
        """Note a trace that counts only as part of an outer event, or with a lowering after it."""
        end = monotonic()
        self._held = end - seconds, end

    @contextlib.contextmanager
    def timing(
        self, seconds: float, takes_held: bool
    ) -> Iterator[tuple[Interval | None, Interval]]:
        """Yield any held trace that led to the event that has just ended, and the event's time."""
        end = monotonic()
        start, held, self._held = end - seconds, self._held, None
        own = self._without_inner(start, end)
        is_before = held is not None and takes_held and _middle(held) < start
        trace = self._without_inner(*held) if held and is_before else None
        try:
            yield trace, own
        finally:
            if trace is not None:
                self._counted.append((trace.start, trace.end))
            self._counted.append((start, monotonic()))

    def _without_inner(self, start: float, end: float) -> Interval:
        seconds = end - start
        while self._counted and _middle(self._counted[-1]) > start:
            inner_start, inner_end = self._counted.pop()
            seconds -= inner_end - inner_start
        return Interval(start, end, max(seconds, 0.0))


def _middle(span: tuple[float, float]) -> float:
    """We hear of an end slightly late, so only the middle of an event is surely within it."""
    return (span[0] + span[1]) / 2
