"""The rules: thin queries over one analysis. Each lives in a module named after it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.analysis import analyse
from jaxlint.analysis.imports import Importer
from jaxlint.analysis.project import Project
from jaxlint.analysis.syntax.validity import syntax_error
from jaxlint.catalog import RULES
from jaxlint.findings import Finding, JitSummary, Span

if TYPE_CHECKING:
    from jaxlint.analysis.queries.analysis import Analysis

STATIC_CODES = tuple(code for code in RULES if code[3] not in "09")
"""The other codes come from reading files and comments, and from the verifier."""


class Linted(NamedTuple):
    findings: list[Finding]
    dependencies: frozenset[str]
    """Every path, present or not, whose content or existence the findings rest on."""


def lint(project: Project, filename: str, text: str, codes: Collection[str]) -> Linted:
    """Check `text`, whose lines end in line feeds, as the content of an absolute `filename`."""
    project.trim()
    outline = project.outline_of(filename, text)
    if error := syntax_error(project, outline):
        span = Span(
            filename, error.position, error.position._replace(column=error.position.column + 1)
        )
        return Linted(
            [Finding("JIT001", f"syntax error: {error.reason}", span, "error")], frozenset()
        )
    importer = Importer(project, outline)
    analysis = analyse(importer)
    found = _run(analysis, (c for c in STATIC_CODES if c in codes)) if analysis else []
    return Linted(found, frozenset(importer.dependencies))


def describe_jits(project: Project, filename: str, text: str) -> list[JitSummary]:
    """Summarise the jitted functions that `text` defines or calls."""
    analysis = analyse(Importer(project, project.outline_of(filename, text)))
    if analysis is None:
        return []
    from jaxlint.analysis.queries.summaries import summarise

    return summarise(analysis)


def _run(analysis: Analysis, codes: Iterable[str]) -> list[Finding]:
    best: dict[tuple[Span, str], Finding] = {}
    for code in codes:
        rule = import_module(f"{__name__}.{RULES[code].name.replace('-', '_')}")
        for found in rule.check(analysis):
            # One place is reached by many paths. Keep the one that shows the most.
            key = (found.span, code)
            if key not in best or _evidence(found) > _evidence(best[key]):
                best[key] = found
    return [best[key] for key in sorted(best)]


def _evidence(found: Finding) -> tuple[bool, bool, bool]:
    site = found.site
    return found.severity == "error", bool(site and site.call), bool(site and site.callers)
