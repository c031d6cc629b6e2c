"""Removing the imports whose last use a fix has taken away."""

from __future__ import annotations

import ast
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence

from jaxlint.analysis.index import imports
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.lists import remove_items
from jaxlint.fixes.code.program import name_in
from jaxlint.fixes.code.text import Change

_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")


def words_in(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text))


def dropped_words(content: str, changes: Sequence[Change]) -> Counter[str]:
    """How much rarer the changes make each word."""
    old = words_in(" ".join(content[each.start : each.end] for each in changes))
    return old - words_in(" ".join(each.content for each in changes))


def removals(file: File, dropped: Counter[str], made: Sequence[Change] = ()) -> list[Change]:
    """Remove the module's imports of the `dropped` words that the changes `made` leave unread."""
    if os.path.basename(file.filename) == "__init__.py":
        return []
    found = []
    for statement in file.module.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            aliases = [each for each in statement.names if name_in(each) in dropped]
            if idle := [each for each in aliases if _is_idle(file, each, made)]:
                found += _removal(file, statement, idle)
    return found


def _is_idle(file: File, alias: ast.alias, made: Sequence[Change]) -> bool:
    program, text = file.program, file.text
    variable = program.variable(alias)
    reads = (Change(*text.bounds(each), "") for each in program.reads(variable))
    if not all(any(change.covers(read) for change in made) for read in reads):
        return False
    if any(variable.name in words_in(change.content) for change in made):
        return False
    # `__all__`, an annotation or another file may name it too.
    name, stem = re.escape(variable.name), os.path.splitext(os.path.basename(file.filename))[0]
    taken = re.compile(rf"\b{re.escape(stem)}(\.{name}\b|\s+import\s+(\*|[^#]*?\b{name}\b))")
    others = imports.files_with(program.project, variable.name, file.filename)[1:]
    is_quoted = re.search(rf"[\"']{name}[\"'.\[]", text.content)
    return not (is_quoted or any(taken.search(each.text) for each in others))


def _removal(
    file: File, statement: ast.Import | ast.ImportFrom, idle: Collection[ast.alias]
) -> list[Change]:
    text, first, last = file.text, statement.lineno, statement.end_lineno or statement.lineno
    if text.has_comments(text.start(statement), text.end_of_row(last)):
        return []
    if len(idle) < len(statement.names):
        return remove_items(file, statement.names, list(idle))
    if not file.has_own_rows(statement) or statement is file.module.body[-1]:
        return []
    # A group of imports that is left empty takes its blank line along.
    if not text.line(first - 1).strip() and not text.line(last + 1).strip():
        last += 1
    return [Change(text.start_of_row(first), text.start_of_row(last + 1), "")]
