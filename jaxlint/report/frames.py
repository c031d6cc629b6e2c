"""Source frames: the lines that take part in a finding, with each span underlined."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from jaxlint.findings import Span
from jaxlint.report.text import paint, printable

_MAX_LINE = 160
_LEAD = 40  # How much of a longer line is kept before its first mark.
_MAX_ROWS_OF_SPAN = 4
_MAX_ROWS_BRIDGED = 2


class Mark(NamedTuple):
    span: Span
    label: str
    style: str
    primary: bool = False

    def rows(self) -> range:
        start, end = self.span.start, self.span.end
        count = end.row - start.row + (end.column > 1)
        is_short = self.primary and 1 < count <= _MAX_ROWS_OF_SPAN
        return range(start.row, start.row + (count if is_short else 1))


def frame(lines: Sequence[str], marks: Sequence[Mark], width: int, colour: bool) -> Iterator[str]:
    """Draw `marks`, which lie within `lines`, beside row numbers of the given `width`."""

    def gutter(number: object = "") -> str:
        return paint(f"{number:>{width}} |", "blue", colour)

    yield gutter()
    rows = sorted({row for mark in marks for row in mark.rows() if row <= len(lines)})
    for previous, row in pairwise([rows[0], *rows]):
        if row - previous - 1 > _MAX_ROWS_BRIDGED:
            yield paint("...", "blue", colour)
        else:
            for between in range(previous + 1, row):
                yield f"{gutter(between)} {_window(lines[between - 1], 0)[0]}".rstrip()
        line = lines[row - 1]
        here = sorted((_extent(mark, row, line), mark) for mark in marks if row in mark.rows())
        drawn = range(0)
        for (start, end), mark in here:
            if start not in drawn:
                shown, drawn = _window(line, start)
                yield f"{gutter(row)} {shown}".rstrip()
            indent = _width("..." * bool(drawn.start) + line[drawn.start : start])
            underline = "-^"[mark.primary] * max(_width(line[start : min(end, drawn.stop)]), 1)
            label = printable(mark.label) if row in (mark.rows()[-1], len(lines)) else ""
            yield f"{gutter()} {' ' * indent}" + paint(
                f"{underline} {label}".rstrip(), mark.style, colour
            )


def _extent(mark: Mark, row: int, line: str) -> tuple[int, int]:
    start, end = mark.span.start, mark.span.end
    first = start.column - 1 if row == start.row else len(line) - len(line.lstrip())
    return first, end.column - 1 if row == end.row else len(line.rstrip())


def _window(line: str, focus: int) -> tuple[str, range]:
    """A line as it is shown, cut down round `focus` if it is long, and the offsets that it has."""
    start = 0 if len(line) <= _MAX_LINE or focus < _MAX_LINE - _LEAD else focus - _LEAD
    stop = start + _MAX_LINE
    shown = "..." * bool(start) + _shown(line[start:stop]) + "..." * (len(line) > stop)
    return shown, range(start, stop)


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in _shown(text))
