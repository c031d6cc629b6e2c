"""Parsing with CPython, whose parser is eight times as fast as libcst's.

It clears a file of syntax errors, and gives the outline and the index their facts. Syntax that is
newer than the running Python is first respelled, in the same columns, as something that it knows.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from jaxlint.findings import Position
from jaxlint.source import Unreadable, check_limits

_REFUSALS = (SyntaxError, ValueError, RecursionError, MemoryError)


class Invalid(NamedTuple):
    reason: str
    position: Position


class Parsed(NamedTuple):
    tree: ast.Module
    """Empty for a file that is not valid."""
    text: str = ""
    """What CPython has parsed."""
    invalid: Invalid | None = None
    is_beyond_cpython: bool = False
    """Whether only libcst can parse it, as it is so deep. Then it has no facts."""


def parse(text: str) -> Parsed:
    try:
        check_limits(text)
    except Unreadable as error:
        return Parsed(ast.Module([], []), invalid=Invalid(error.message, error.position))
    try:
        return _parse(text)
    except _REFUSALS as error:
        refusal = error if isinstance(error, SyntaxError) else SyntaxError(str(error))
    from jaxlint.analysis.syntax import dialects  # libcst is slow to import.
    from jaxlint.analysis.syntax.trees import Tree

    with suppress(*_REFUSALS):
        if plain := dialects.without_generics(text):
            return _parse(plain)
    whole = Tree(text)
    if whole.error is None:
        try:
            return _parse(dialects.for_cpython(text, whole.module))
        except _REFUSALS:
            return Parsed(ast.Module([], []), is_beyond_cpython=True)
    row, column, reason = refusal.lineno or 1, refusal.offset or 1, refusal.msg
    # CPython words it better, unless it stopped at new syntax that libcst got past.
    later_row = getattr(whole.error, "raw_line", 0)
    if later_row > (refusal.end_lineno or row) + 1 and reason == "invalid syntax":
        row, column = later_row, getattr(whole.error, "raw_column", 0) + 1
    lines = text.split("\n")
    row = min(row, len(lines))
    position = Position(row, max(1, min(column, len(lines[row - 1]) + 1)))
    return Parsed(ast.Module([], []), invalid=Invalid(reason, position))


def function_body(lines: Sequence[str], first: int, last: int) -> list[ast.stmt]:
    """Parse one `def` of a valid file again, in the same rows and columns."""
    is_indented = lines[first - 1].rpartition("\f")[2][:1].isspace()
    above = "if 1:" * is_indented + "\n" * (first - 1)
    try:
        tree = _parse(above + "\n".join(lines[first - 1 : last])).tree
    except SyntaxError:  # A backslash joins it to the line before, or after.
        tree = _parse("\n".join(lines)).tree
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    return next(each.body for each in functions if each.lineno == first)


def _parse(text: str) -> Parsed:
    with warnings.catch_warnings(action="ignore"):
        return Parsed(ast.parse(text), text)
