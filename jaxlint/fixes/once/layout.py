"""Cutting statements out, and setting them elsewhere as a formatter would."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.program import Def
from jaxlint.fixes.code.text import Change, NoFix, insert
from jaxlint.source.lexing import inert_spans, masked, open_brackets

_LONGEST_LINE = 88
_DEFINITION = re.compile(r"^\s*(async )?def ", re.MULTILINE)


def reindented(code: str, old: str, new: str) -> str:
    """Shift every line after the first, but never the inside of a string that is used."""
    skeleton, frozen = masked(code), set[int]()
    for start, end in inert_spans(code):
        before = skeleton[:start].rstrip(" \t\n#")
        opens_line = not code[code.rfind("\n", 0, start) + 1 : start].strip(" \trR")
        if not (
            opens_line and before.rstrip("rR \t\n").endswith(":") and not open_brackets(before)
        ):
            frozen.update(start + each.start() for each in re.finditer("\n", code[start:end]))

    def shifted(match: re.Match[str]) -> str:
        return match[0] if match.start() in frozen else f"\n{new}"

    return re.sub(rf"\n{re.escape(old)}(?=[ \t]*\S)", shifted, code)


def bracketed(expression: str) -> str:
    """Add parentheses if the expression's line breaks relied on brackets that it has left."""
    skeleton = masked(expression)
    breaks = (each.start() for each in re.finditer(r"(?<!\\)\n", skeleton))
    is_broken = any(not open_brackets(skeleton[:offset]) for offset in breaks)
    return f"({expression})" if is_broken else expression


def moved_expression(file: File, node: ast.AST, indent: str, changes: Iterable[Change]) -> str:
    old = file.text.indentation(vars(node)["lineno"])
    return bracketed(reindented(file.code(node, changes), old, indent))


def moved_statement(file: File, statement: ast.stmt, indent: str, changes: Iterable[Change]) -> str:
    """With its comments, and beginning with its indent."""
    text, first = file.text, file.first_row(statement)
    old = text.indentation(first)
    start, end = text.start_of_row(first) + len(old), text.end_of_row(file.last_row(statement))
    return indent + reindented(text.part(start, end, changes), old, indent)


def wrapped(file: File, indent: str, head: str, items: Sequence[str], tail: str) -> str:
    """`head(items)tail`, on several lines if one would be too long."""
    line = f"{indent}{head}({', '.join(items)}){tail}"
    if len(line.expandtabs(4)) <= _LONGEST_LINE:
        return line
    inner = indent + file.indent_step
    return f"{indent}{head}(\n{inner}{', '.join(items)}\n{indent}){tail}"


def is_definition(block: str) -> bool:
    return _DEFINITION.search(masked(block)) is not None


def joined(blocks: Sequence[str], gap: str = "\n") -> str:
    """Blocks of code, with `gap` around each that is a `def`."""
    pieces = [blocks[0]]
    for above, below in pairwise(blocks):
        pieces += "\n", gap if is_definition(above) or is_definition(below) else "", below
    return "".join(pieces)


def removal(file: File, statement: ast.stmt, leaving: Collection[ast.AST]) -> Change:
    """Cut a statement out. `leaving` are all that are cut out with it."""
    text, suite = file.text, file.program.siblings(statement)
    if not file.has_own_rows(statement) or all(each in leaving for each in suite):
        raise NoFix("its block would be left empty")
    first, last = file.first_row(statement), file.last_row(statement)
    index = suite.index(statement)
    opens_suite = all(each in leaving for each in suite[:index])
    above = suite[index - 1] if index else None
    following = suite[index + 1] if suite[index + 1 :] else None
    is_def = isinstance(statement, Def)
    # The blank lines that set it off go with it, but for those that another definition needs.
    if is_def or opens_suite or above in leaving:
        while not text.line(first - 1).strip():
            first -= 1
    is_set_off = isinstance(following, Def) or (isinstance(above, Def) and above not in leaving)
    if following and following not in leaving and (opens_suite or (is_def and not is_set_off)):
        while not text.line(last + 1).strip():
            last += 1
    return Change(text.end_of_row(first - 1), text.end_of_row(last), "")


def insertion(file: File, blocks: Sequence[str], anchor: ast.stmt) -> Change:
    """Put the blocks above the anchor."""
    text = file.text
    gap = "\n\n" if file.program.parent(anchor) is file.module else "\n"
    row = file.first_row(anchor)
    opens_suite = file.program.siblings(anchor)[0] is anchor
    above = ""
    if is_definition(blocks[0]) and not opens_suite:
        blank = 0 if text.line(row - 1).strip() else 1 if text.line(row - 2).strip() else 2
        above = gap[blank:]
    is_set_off = is_definition(blocks[-1]) or isinstance(anchor, Def | ast.ClassDef)
    return insert(text.start_of_row(row), f"{above}{joined(blocks, gap)}\n{gap * is_set_off}")
