"""The libcst pass: what each expression is, what is traced, and what repeats."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.analysis.triage import Triage

if TYPE_CHECKING:
    from jaxlint.analysis.imports import Importer
    from jaxlint.analysis.queries.analysis import Analysis


def analyse(importer: Importer) -> Analysis | None:
    """Analyse the importer's target. None: nothing in it can have to do with JAX."""
    triage = Triage(importer)
    if not triage.has_work():
        return None
    from jaxlint.analysis.interpreter.entries import interpret  # libcst is slow to import.
    from jaxlint.analysis.queries.analysis import Analysis

    return Analysis(interpret(importer, triage))
