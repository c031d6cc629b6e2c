"""The libcst pass: what each expression is, what is traced, and what repeats."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.analysis.index import relevance, scripts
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


def analyse_as_a_program(project: Project, file: SourceFile) -> Analysis | None:
    """Just what a script runs, in whichever files. None for any other file, or a long script."""
    if not scripts.is_a_small_program(project, file):
        return None
    from jaxlint.analysis.interpreter.entries import interpret_program
    from jaxlint.analysis.queries.analysis import Analysis

    session = interpret_program(project, file)
    # A call that was passed over may be the one that undoes what looks like a fault.
    return None if session.tally.refusals else Analysis(session)
