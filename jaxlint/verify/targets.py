"""Translate between findings and the agent's terms."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from jaxlint.findings import Finding, Position, Site, Span, Verification
from jaxlint.source import Document, Unreadable
from jaxlint.verify.agent.plan import Place, Target
from jaxlint.verify.agent.witnesses import RECOMPILE_CODES, WITNESSES

Documents = Callable[[str], Document]


def targets_of(findings: Sequence[Finding], documents: Documents) -> list[Target]:
    """One for each finding that a run can judge, numbered by its position in `findings`."""
    suspects: dict[Span | None, set[int | str | None]] = defaultdict(set)
    for finding in findings:
        if finding.site and finding.site.call and finding.code in RECOMPILE_CODES:
            suspects[finding.site.call].add(finding.site.suspect)
    return [
        _target(index, finding, suspects[finding.site and finding.site.call], documents)
        for index, finding in enumerate(findings)
        if finding.code in WITNESSES
    ]


def with_verdicts(
    findings: Sequence[Finding], verdicts: Mapping[int, Verification]
) -> list[Finding]:
    beyond_runs = Verification(
        "unverified", "nothing to run: this finding is about the file itself"
    )
    return [
        replace(finding, verification=verdicts.get(index, beyond_runs))
        for index, finding in enumerate(findings)
    ]


def _target(
    index: int, finding: Finding, suspects: set[int | str | None], documents: Documents
) -> Target:
    def place(span: Span | None) -> Place | None:
        return _place(span, documents) if span else None

    def places(spans: Sequence[Span]) -> tuple[Place, ...]:
        return tuple(filter(None, map(place, spans)))

    site = finding.site or Site()
    return Target(
        index,
        finding.code,
        finding.severity == "error",
        span=place(finding.span) or Place(finding.span.filename, 1, 0, 1, 0),
        call=place(site.call),
        fault=place(site.fault),
        function=place(site.function),
        jit=place(site.jit),
        other_calls=places(site.other_calls),
        callers=places(site.callers),
        related=places([each.span for each in finding.related]),
        suspect=site.suspect,
        static=site.static,
        subject=site.subject,
        other_suspects=tuple(suspects - {site.suspect}),
    )


def _place(span: Span, documents: Documents) -> Place | None:
    try:
        document = documents(span.filename)
    except Unreadable:
        return None
    _, start, end, _ = document.flatten(span)

    def offset(position: Position) -> int:
        line = "".join(document.flat_lines[position.row - 1 : position.row])
        return len(line[: position.column - 1].encode(errors="replace"))

    return Place(os.path.realpath(span.filename), start.row, offset(start), end.row, offset(end))


def span_of(place: Place, filename: str, documents: Documents) -> Span:
    """The span of a place that the agent reported, or of its whole line if it has no columns."""
    try:
        lines = documents(filename).flat_lines
    except Unreadable:
        lines = []

    def line(row: int) -> str:
        return "".join(lines[row - 1 : row])

    def position(row: int, offset: int) -> Position:
        return Position(row, len(line(row).encode()[:offset].decode(errors="ignore")) + 1)

    if place.column < 0:
        text = line(place.row).rstrip()
        start = Position(place.row, len(text) - len(text.lstrip()) + 1)
        return Span(filename, start, Position(place.row, len(text) + 1))
    return Span(
        filename, position(place.row, place.column), position(place.end_row, place.end_column)
    )


def sources_of(findings: Sequence[Finding], documents: Documents) -> dict[str, str]:
    """The text that was linted, which for a notebook or an unsaved buffer is not on disk."""
    sources = {}
    for finding in findings:
        if finding.code in WITNESSES:
            for span in (finding.span, *(each.span for each in finding.related)):
                try:
                    sources[os.path.realpath(span.filename)] = documents(span.filename).text
                except Unreadable:
                    continue
    return sources
