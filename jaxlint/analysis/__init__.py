"""The libcst pass: what each expression is, what is traced, and what repeats."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.analysis.index import relevance
from jaxlint.analysis.index.project import Project, SourceFile

if TYPE_CHECKING:
    from jaxlint.analysis.queries.analysis import Analysis


def analyse(project: Project, file: SourceFile) -> Analysis | None:
    """None: nothing in the file can have to do with JAX."""
    chosen = relevance.choose(project, file)
    if chosen is None:
        return None
    from jaxlint.analysis.interpreter.entries import interpret  # libcst is slow to import.
    from jaxlint.analysis.queries.analysis import Analysis

    return Analysis(interpret(project, file, chosen))
