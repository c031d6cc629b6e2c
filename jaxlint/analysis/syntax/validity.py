"""Whether a file is Python at all."""

from __future__ import annotations

from typing import NamedTuple

from jaxlint.analysis.project import Project
from jaxlint.analysis.syntax.outline import Outline
from jaxlint.findings import Position


class Invalid(NamedTuple):
    reason: str
    position: Position


def syntax_error(project: Project, outline: Outline) -> Invalid | None:
    """A file is invalid if both parsers refuse it. libcst knows newer syntax than this Python."""
    refusal = outline.contents.refusal
    if refusal is None:
        return None
    error = project.syntax(outline).section(outline.contents.sections[0]).error
    if error is None:
        return None
    row, column, reason = refusal.lineno or 1, refusal.offset or 1, refusal.msg
    # CPython words it better, unless it stopped at new syntax that libcst got past.
    later_row = getattr(error, "raw_line", 0)
    if later_row > (refusal.end_lineno or row) + 1 and reason == "invalid syntax":
        row, column = later_row, getattr(error, "raw_column", 0) + 1
    row = min(row, len(outline.lines))
    return Invalid(reason, Position(row, max(1, min(column, len(outline.lines[row - 1]) + 1))))
