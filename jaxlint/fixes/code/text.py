"""Source text addressed by offsets. Fixes edit text, and never print a tree."""

import ast
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from jaxlint.findings import Edit, Position, Span
from jaxlint.source.lexing import masked

_BETWEEN_TOKENS = " \t\f\n#\\"


class NoFix(Exception):
    """The remedy cannot be carried out here. The message says why."""


class Unsuited(NoFix):
    """This cure is for another kind of code, which tells the user nothing."""


class Change(NamedTuple):
    start: int
    end: int
    content: str

    def covers(self, other: "Change") -> bool:
        return self.start <= other.start and other.end <= self.end


class Proposal(NamedTuple):
    """A fix that is still to be tried. It is unsafe until something proves otherwise."""

    message: str
    changes: tuple[Change, ...]
    safe: bool = False


def insert(offset: int, content: str) -> Change:
    return Change(offset, offset, content)


class Text:
    """Text whose lines end in line feeds. Rows count from 1."""

    def __init__(self, content: str) -> None:
        self.content = content
        self._lines = content.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    @cached_property
    def masked(self) -> str:
        return masked(self.content)

    def line(self, row: int) -> str:
        return self._lines[row - 1] if 0 < row <= len(self._lines) else ""

    def indentation(self, row: int) -> str:
        line = self.line(row)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def start_of_row(self, row: int) -> int:
        return self._starts[row - 1]

    def end_of_row(self, row: int) -> int:
        return self._starts[row] - 1

    def row_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def is_comment(self, row: int) -> bool:
        """Whether a row holds a comment and nothing else."""
        first = self.start_of_row(row) + len(self.indentation(row)) if self.line(row) else -1
        return first >= 0 and self.masked[first : first + 1] == "#"

    def has_comments(self, start: int, end: int) -> bool:
        return "#" in self.masked[start:end]

    def offset(self, position: Position) -> int:
        return self._starts[position.row - 1] + position.column - 1

    def position(self, offset: int) -> Position:
        row = self.row_at(offset)
        return Position(row, offset - self._starts[row - 1] + 1)

    def start(self, node: Any) -> int:
        """Where a node starts, without its decorators, or parentheses that only group it."""
        return self._from_bytes(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self._from_bytes(node.end_lineno, node.end_col_offset)

    def bounds(self, node: ast.AST) -> tuple[int, int]:
        return self.start(node), self.end(node)

    def _from_bytes(self, row: int, column: int) -> int:
        line = self.line(row)
        if not line.isascii():
            column = len(line.encode(errors="replace")[:column].decode(errors="ignore"))
        return self._starts[row - 1] + column

    def token_before(self, offset: int) -> int:
        """The offset of the last character of code before `offset`, or -1."""
        offset -= 1
        while offset >= 0 and self.masked[offset] in _BETWEEN_TOKENS:
            offset -= 1
        return offset

    def token_after(self, offset: int) -> int:
        """The offset of the first character of code from `offset` on."""
        while offset < len(self.content) and self.masked[offset] in _BETWEEN_TOKENS:
            offset += 1
        return offset

    def code_at(self, offset: int) -> str:
        return self.masked[offset : offset + 1] if offset >= 0 else ""

    def part(self, start: int, end: int, changes: Iterable[Change] = ()) -> str:
        """The text between two offsets, after those of the changes that lie there."""
        pieces: list[str] = []
        for change in sorted(changes):
            if start <= change.start and change.end <= end:
                pieces += self.content[start : change.start], change.content
                start = change.end
        return "".join([*pieces, self.content[start:end]])

    def changed(self, changes: Iterable[Change]) -> str:
        return self.part(0, len(self.content), changes)

    def as_change(self, edit: Edit) -> Change:
        return Change(self.offset(edit.span.start), self.offset(edit.span.end), edit.content)

    def as_edit(self, filename: str, change: Change) -> Edit:
        span = Span(filename, self.position(change.start), self.position(change.end))
        return Edit(span, change.content)
