"""Editing what stands between brackets: arguments, parameters and elements."""

import ast
from collections.abc import Sequence

from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.meanings import is_open
from jaxlint.fixes.code.text import Change, NoFix, insert


def item_bounds(file: File, item: ast.AST) -> tuple[int, int]:
    return file.outer_bounds(item) if isinstance(item, ast.expr) else file.text.bounds(item)


def written_arguments(call: ast.Call) -> list[ast.expr | ast.keyword]:
    arguments: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    return sorted(arguments, key=lambda each: (each.lineno, each.col_offset))


def add_after(file: File, start: int, end: int, codes: Sequence[str]) -> Change:
    """Add items after the one at `start`, each on a line of its own if that one has its own."""
    text = file.text
    row, comma = text.row_at(start), text.token_after(end)
    indent = text.indentation(row)
    opens_line = start == text.start_of_row(row) + len(indent)
    closes_line = text.code_at(comma) == "," and (
        text.row_at(text.token_after(comma + 1)) > text.row_at(comma)
    )
    if opens_line and closes_line:
        lines = "".join(f"\n{indent}{code}," for code in codes)
        return insert(text.end_of_row(text.row_at(comma)), lines)
    return insert(end, "".join(f", {code}" for code in codes))


def add_keywords(file: File, call: ast.Call, codes: Sequence[str]) -> Change:
    """They go last, but before a `**`."""
    written = written_arguments(call)
    if not written:
        return insert(file.text.end(call) - 1, ", ".join(codes))
    last = written[-1]
    if isinstance(last, ast.keyword) and last.arg is None:
        return insert(file.text.start(last), "".join(f"{code}, " for code in codes))
    if isinstance(last, ast.GeneratorExp) and file.is_bare(last):
        raise NoFix("the generator would need parentheses")
    return add_after(file, *item_bounds(file, last), codes)


def add_positional(file: File, call: ast.Call, codes: Sequence[str]) -> Change:
    if call.keywords or is_open(call):
        raise NoFix("the positions of the arguments are not known")
    return add_keywords(file, call, codes)


def remove_items(file: File, items: Sequence[ast.AST], doomed: Sequence[ast.AST]) -> list[Change]:
    """Remove some of the items, with their commas. One has to stay."""
    bounds = [item_bounds(file, each) for each in items]
    first_kept = next(index for index, each in enumerate(items) if each not in doomed)
    changes = [Change(bounds[0][0], bounds[first_kept][0], "")] if first_kept else []
    changes += [
        Change(bounds[index - 1][1], bounds[index][1], "")
        for index in range(first_kept + 1, len(items))
        if items[index] in doomed
    ]
    if any(file.text.has_comments(start, end) for start, end, _ in changes):
        raise NoFix("a comment would be lost")
    return changes


def as_tuple(items: Sequence[str]) -> str:
    """One item stands for itself, as the options of a jit allow."""
    return items[0] if len(items) == 1 else f"({', '.join(items)})"
