"""Functions in other files that use what a file defines, and so show its real arguments."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from jaxlint.analysis.index import contexts, uses
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.index.project import Project, SourceFile
from jaxlint.analysis.index.symbols import lineage, resolve

_MOST_CLIENTS = 4


def clients(project: Project, file: SourceFile, rows: list[int]) -> list[Block]:
    """For each top-level name that is defined on one of `rows`, its first user outside tests."""
    found: dict[Block, None] = {}
    for name in dict.fromkeys(_names_on(project, file, rows)):
        symbols = set(resolve(project, name, file.module))
        users = uses.of_symbol(project, symbols, name, file.filename, skips_tests=True)
        for use in users if symbols else ():
            functions = [each for each in use.block.outward() if each.kind == "function"]
            if functions and functions[-1].name and not contexts.is_in_tests(project, use.block):
                found[functions[-1]] = None
                break
        if len(found) == _MOST_CLIENTS:
            break
    return list(found)


def _names_on(project: Project, file: SourceFile, rows: list[int]) -> Iterator[str]:
    """And then the names of the classes that inherit from those."""
    outline, names = file.outline, []
    for name, indices in outline.binders.items() if rows else ():
        sections = (outline.sections[index] for index in indices)
        if any(bisect_left(rows, s.first) < bisect_right(rows, s.last) for s in sections):
            names.append(name)
    yield from (name for name in names if name not in outline.imports)
    for child in file.module.body.children if names else ():
        if child.bases and any(each.name in names for each in lineage(project, child)[1:]):
            yield child.name
