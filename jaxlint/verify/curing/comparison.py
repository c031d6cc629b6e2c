"""Whether two runs gave the same: at the points that were watched, and in what they printed."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum

from jaxlint.verify.agent.fingerprints import Fingerprint
from jaxlint.verify.curing.candidates import Point
from jaxlint.verify.curing.running import Outcome, Result

_ROUNDINGS = 100
"""XLA may fuse what ran one operation at a time. A result may move by so many epsilons for it."""
_LOOSEST = 0.02
_PRINTED_TOLERANCE = 1e-4

_NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
_DECIMAL = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?)")
_INCIDENTAL = re.compile(
    rf"{_NUMBER} ?(?:[mnuµ]?s|secs?|seconds?|min|minutes?|\w*/s(?:ec)?)\b"
    rf"|(?:time|took|elapsed|duration|speed|throughput)\w*\W{{1,4}}{_NUMBER}"
    r"|\d+:\d\d[:.\d]*|\.py:\d+|\bline \d+|0x[0-9a-f]+|([-=_. ])\1+",
    re.IGNORECASE,
)
"""Times, addresses, the numbers of source lines, and padding."""


class Likeness(IntEnum):
    EQUAL = 0
    ROUNDED = 1
    DIFFERENT = 2


def likeness(before: Sequence[Result], after: Sequence[Result]) -> Likeness:
    if list(map(len, before)) != list(map(len, after)):
        return Likeness.DIFFERENT
    pairs = (p for old, new in zip(before, after, strict=True) for p in zip(old, new, strict=True))
    return max((_of_leaves(*pair) for pair in pairs), default=Likeness.EQUAL)


def _of_leaves(old: Fingerprint, new: Fingerprint) -> Likeness:
    if old[:2] == new[:2]:
        return Likeness.EQUAL
    if old.kind != new.kind or not old.numbers:
        return Likeness.DIFFERENT
    tolerance = min(_ROUNDINGS * old.epsilon, _LOOSEST)
    # An element near zero may be the difference of large ones.
    floor = max(filter(math.isfinite, old.sizes), default=0.0) / 10
    is_close = all(
        repr(a) == repr(b) or (math.isfinite(size) and abs(a - b) <= tolerance * (size + floor))
        for a, b, size in zip(old.numbers, new.numbers, old.sizes, strict=True)
    )
    return Likeness.ROUNDED if is_close else Likeness.DIFFERENT


class Reference:
    """What two runs of the same code agree on."""

    def __init__(self, first: Outcome, second: Outcome) -> None:
        self.outcome = first
        self.unsteady = {
            point
            for point in first.results.keys() | second.results.keys()
            if likeness(first.results.get(point, ()), second.results.get(point, ()))
            is Likeness.DIFFERENT
        }
        again = set(_lines(second.output))
        self._lines = [each for each in _lines(first.output) if each in again]
        self._printed = dict(zip(_lines(first.output), _raw_lines(first.output), strict=True))

    def compare(self, other: Outcome, points: Iterable[Point]) -> dict[Point, Likeness]:
        """Of the points at which both have results. Code that is now traced has none."""
        old, new = self.outcome.results, other.results
        return {
            point: likeness(old.get(point, ()), new.get(point, ()))
            for point in points
            if point in other.watched and point not in self.unsteady
            if point in new or (point in old and point not in other.traced)
        }

    def missing_line(self, other: Outcome, may_be_rounded: bool) -> str | None:
        """A line that is no longer printed. One that a trace prints may well become rarer."""
        lines = dict.fromkeys(_lines(other.output))
        unexpected = defaultdict(list)
        for line in lines if may_be_rounded else ():
            if line not in self._printed:
                unexpected[_DECIMAL.sub("#", line)].append(line)
        for line in (each for each in self._lines if each not in lines):
            if not any(_is_rounded(line, each) for each in unexpected[_DECIMAL.sub("#", line)]):
                return self._printed[line]
        return None


def _raw_lines(output: str) -> Iterator[str]:
    """As a terminal would leave them, after a progress bar has drawn over itself."""
    return (line.rstrip().rpartition("\r")[2] for line in output.split("\n"))


def _lines(output: str) -> Iterator[str]:
    return (_INCIDENTAL.sub(" ", line) for line in _raw_lines(output))


def _is_rounded(old: str, new: str) -> bool:
    def last_place(number: str) -> float:
        digits, _, exponent = number.partition("e")
        return float(f"1.01e{int(exponent or 0) - len(digits.partition('.')[2])}")

    return all(
        math.isclose(
            float(a), float(b), rel_tol=_PRINTED_TOLERANCE, abs_tol=min(map(last_place, (a, b)))
        )
        for a, b in zip(_DECIMAL.findall(old), _DECIMAL.findall(new), strict=False)
    )
