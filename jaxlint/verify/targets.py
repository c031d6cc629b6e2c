"""Translate between findings and the agent's terms."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from jaxlint.claims import Recompiles
from jaxlint.findings import Finding, Position, Site, Span, Verification
from jaxlint.source import Document, Unreadable
from jaxlint.source.document import names_notebook
from jaxlint.source.positions import START, with_line_feeds
from jaxlint.verify.agent.plan import Cell, Place, Target

Documents = Callable[[str], Document]


def targets_of(findings: Sequence[Finding], documents: Documents) -> list[Target]:
    """One for each finding that a run can judge, numbered by its position in `findings`."""
    suspects: dict[Span | None, set[int | str | None]] = defaultdict(set)
    for finding in findings:
        if finding.site and finding.site.call and isinstance(finding.site.claim, Recompiles):
            suspects[finding.site.call].add(finding.site.suspect)
    return [
        _target(index, finding, site, suspects[site.call], documents)
        for index, finding in enumerate(findings)
        if (site := finding.site) and site.claim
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
    index: int, finding: Finding, site: Site, suspects: set[int | str | None], documents: Documents
) -> Target:
    def place(span: Span | None) -> Place | None:
        return _place(span, documents) if span else None

    def places(spans: Sequence[Span]) -> tuple[Place, ...]:
        return tuple(filter(None, map(place, spans)))

    assert site.claim is not None
    return Target(
        index,
        site.claim,
        span=place(finding.span) or Place(finding.span.filename, 1, 0, 1, 0),
        call=place(site.call),
        fault=place(site.fault),
        function=place(site.function),
        jit=place(site.jit),
        other_calls=places(site.other_calls),
        callers=places(site.callers),
        needed_calls=places(site.needed_calls),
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
        document = documents(filename)
    except Unreadable:
        return _flat_span(place, filename, [])
    return document.locate(_flat_span(place, filename, document.flat_lines))


def _flat_span(place: Place, filename: str, lines: list[str]) -> Span:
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
        if finding.site and finding.site.claim:
            for span in (finding.span, *(each.span for each in finding.related)):
                try:
                    sources[os.path.realpath(span.filename)] = documents(span.filename).text
                except Unreadable:
                    continue
    return sources


def read_notebooks(
    filenames: Iterable[str], documents: Documents
) -> tuple[dict[str, str], list[Cell]]:
    """The Python text of the notebooks among `filenames`, and their cells."""
    texts, cells = {}, []
    for filename in filter(names_notebook, dict.fromkeys(filenames)):
        try:
            document, path = documents(filename), os.path.realpath(filename)
        except Unreadable:
            continue
        texts[path] = document.text
        for number, source in document.sources.items():
            start = document.flatten(Span(filename, START, START, number)).start
            cells.append(Cell(path, number or 0, start.row, with_line_feeds(source)))
    return texts, cells
