"""Lines and positions as Python counts them: only LF, CRLF and CR end a line."""

import re

from jaxlint.findings import Position

LINE_END = re.compile(r"\r\n?|\n")
LINE = re.compile(r"[^\n]*\n|[^\n]+")
"""A line with its end, as `diff` and Jupyter split them."""
START = Position(1, 1)


class Unreadable(Exception):
    """A file cannot be checked, for a reason that its author can mend."""

    def __init__(
        self, message: str, position: Position = START, *, cell: int | None = None, help: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.position = position
        self.cell = cell
        self.help = help


def with_line_feeds(text: str) -> str:
    return LINE_END.sub("\n", text) if "\r" in text else text


def line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in LINE_END.finditer(text))]


def position_at(text: str, offset: int) -> Position:
    starts = line_starts(text[:offset])
    return Position(len(starts), offset - starts[-1] + 1)
