"""The rules: thin queries over one analysis. Each lives in a module named after it."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import NamedTuple

from jaxlint.analysis import analyse
from jaxlint.analysis.index.project import Project
from jaxlint.catalog import STATIC_CODES, Certainty
from jaxlint.findings import Finding, JitSummary, Span
from jaxlint.rules.wiring import wiring_faults


class Linted(NamedTuple):
    findings: list[Finding]
    inputs: frozenset[Hashable]
    """What the findings rest on: paths, present or not, and searches of the project."""
    is_complete: bool = True
    """False if the file's budget of work was spent, so that some of it went unchecked."""


def lint(
    project: Project,
    filename: str,
    text: str,
    codes: Collection[str] = STATIC_CODES,
    certainty: Certainty = "latent",
) -> Linted:
    """Check `text`, whose lines end in line feeds, as the content of an absolute `filename`."""
    file = project.begin(filename, text)
    if invalid := file.outline.invalid:
        start = invalid.position
        span = Span(filename, start, start._replace(column=start.column + 1))
        problem = Finding("JIT001", f"syntax error: {invalid.reason}", span, "error")
        return Linted([problem], frozenset())
    findings, is_complete = [], True
    if analysis := analyse(project, file):
        from jaxlint.rules.judging import Judge, unparsed  # libcst is slow to import.

        findings = [*unparsed(analysis), *Judge(analysis, certainty).run(codes)]
        is_complete = analysis.is_complete
    findings += wiring_faults(project, file, codes, findings)
    return Linted(findings, frozenset(project.memo.inputs()), is_complete)


def describe_jits(project: Project, filename: str, text: str) -> list[JitSummary]:
    """Summarise the jitted functions that `text` defines or calls."""
    analysis = analyse(project, project.begin(filename, text))
    if analysis is None:
        return []
    from jaxlint.analysis.queries.summaries import summarise

    return summarise(analysis)
