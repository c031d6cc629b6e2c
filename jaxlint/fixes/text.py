"""Source text addressed by rows and columns."""

from collections.abc import Iterable
from itertools import accumulate

from jaxlint.findings import Edit, Position


class Text:
    """Text whose lines end in line feeds."""

    def __init__(self, content: str) -> None:
        self.content = content
        self._lines = content.split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def line(self, row: int) -> str:
        return self._lines[row - 1]

    def indentation(self, row: int) -> str:
        line = self.line(row)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def end_of_line(self, row: int) -> Position:
        return Position(row, len(self.line(row)) + 1)

    def between(self, start: Position, end: Position) -> str:
        return self.content[self._offset(start) : self._offset(end)]

    def edited(self, edits: Iterable[Edit]) -> str:
        return self.part(Position(1, 1), self.end_of_line(len(self._lines)), edits)

    def part(self, start: Position, end: Position, edits: Iterable[Edit]) -> str:
        """The text between two positions, after those of the edits that lie there."""
        pieces: list[str] = []
        for span, content in sorted(edits):
            if start <= span.start and span.end <= end:
                pieces += self.between(start, span.start), content
                start = span.end
        return "".join([*pieces, self.between(start, end)])

    def _offset(self, position: Position) -> int:
        return self._offsets[position.row - 1] + position.column - 1
