"""Pick the fixes that can be made together in one pass over a file."""

import warnings
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections.abc import Iterable, Sequence
from typing import TypeVar

from jaxlint.findings import Edit, Finding
from jaxlint.fixes.code.text import Change, Text

T = TypeVar("T")


def choose_fixes(
    content: str, findings: Sequence[Finding], unsafe: bool
) -> tuple[list[Finding], list[Edit]]:
    """The findings to fix now, and their edits in source order. The result is known to parse.

    A fix that collides with an earlier one is left for the next pass.
    """
    text = Text(content)
    offered = [
        (finding, [text.as_change(edit) for edit in finding.fix.edits])
        for finding in findings
        if finding.fix and (unsafe or finding.fix.safe)
    ]
    chosen, changes = compatible(text, offered)
    if changes and not still_parses(text, changes):
        sound = [each for each in offered if still_parses(text, each[1])]
        chosen, changes = compatible(text, sound)
        if not still_parses(text, changes):
            chosen, changes = compatible(text, sound[:1])
    return chosen, [text.as_edit(chosen[0].span.filename, each) for each in changes]


def compatible(
    text: Text, offered: Iterable[tuple[T, Sequence[Change]]]
) -> tuple[list[T], list[Change]]:
    """Those that collide with none before them, and all their changes in order."""
    chosen: list[T] = []
    by_row: dict[int, set[Change]] = {}
    for subject, changes in offered:
        placed = [
            (row, change)
            for change in changes
            for row in range(text.row_at(change.start), text.row_at(change.end) + 1)
        ]
        is_made = all(change in by_row.get(row, ()) for row, change in placed)
        if is_made or not any(
            _collide(text, change, other) for row, change in placed for other in by_row.get(row, ())
        ):
            chosen.append(subject)
            for row, change in placed:
                by_row.setdefault(row, set()).add(change)
    return chosen, sorted(set().union(*by_row.values()))


def _collide(text: Text, first: Change, second: Change) -> bool:
    """Changes that merely touch collide too, because their order would be a guess."""
    if first.start == first.end == second.start == second.end:
        # But two fixes may need the same import, or both add statements above one line.
        return first != second and not (_adds_lines(text, first) and _adds_lines(text, second))
    return first.start <= second.end and second.start <= first.end


def _adds_lines(text: Text, change: Change) -> bool:
    return text.position(change.start).column == 1 and change.content.endswith("\n")


def still_parses(text: Text, changes: Iterable[Change]) -> bool:
    edited = text.changed(changes)
    if _compiles(edited):
        return True
    # The file may use syntax newer than this Python, which leaves libcst as the only judge.
    return not _compiles(text.content) and _libcst_parses(edited)


def _compiles(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<fix>", "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _libcst_parses(text: str) -> bool:
    import libcst

    try:
        libcst.parse_module(text)
    except (libcst.ParserSyntaxError, libcst.CSTValidationError):
        return False
    return True
