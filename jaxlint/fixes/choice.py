"""Pick the fixes that can be made together in one pass over a file."""

import warnings
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections.abc import Iterable, Sequence

from jaxlint.findings import Edit, Finding, Fix
from jaxlint.fixes.text import Text


def choose_fixes(
    text: str, findings: Sequence[Finding], unsafe: bool
) -> tuple[list[Finding], list[Edit]]:
    """The findings to fix now, and their edits in source order. The result is known to parse.

    A fix that collides with an earlier one is left for the next pass.
    """
    source = Text(text)
    offered = [(f, f.fix) for f in findings if f.fix and (unsafe or f.fix.safe)]
    chosen, edits = _compatible(offered)
    if not edits or _still_parses(source, edits):
        return chosen, edits

    sound = [(finding, fix) for finding, fix in offered if _still_parses(source, fix.edits)]
    chosen, edits = _compatible(sound)
    return (chosen, edits) if _still_parses(source, edits) else _compatible(sound[:1])


def _compatible(offered: Iterable[tuple[Finding, Fix]]) -> tuple[list[Finding], list[Edit]]:
    chosen: list[Finding] = []
    taken: set[Edit] = set()
    for finding, fix in offered:
        if taken.issuperset(fix.edits) or not any(
            _collide(edit, other) for edit in fix.edits for other in taken
        ):
            chosen.append(finding)
            taken.update(fix.edits)
    return chosen, sorted(taken)


def _collide(first: Edit, second: Edit) -> bool:
    """Edits that merely touch collide too, because their order would be a guess."""
    if first.span == second.span and first.span.start == first.span.end:
        # But two fixes may need the same import, or both add statements above one line.
        return first != second and not (_adds_lines(first) and _adds_lines(second))
    return first.span.start <= second.span.end and second.span.start <= first.span.end


def _adds_lines(edit: Edit) -> bool:
    return edit.span.start.column == 1 and not edit.content.startswith("\n")


def _still_parses(source: Text, edits: Iterable[Edit]) -> bool:
    edited = source.edited(edits)
    if _compiles(edited):
        return True
    # The file may use syntax newer than this Python, which leaves libcst as the only judge.
    return not _compiles(source.content) and _libcst_parses(edited)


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
