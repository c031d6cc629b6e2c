"""Reviewdog's diagnostic format. Unlike all others, it counts columns in bytes of UTF-8."""

from collections.abc import Sequence
from contextlib import suppress

from jaxlint.engine.anchors import Documents
from jaxlint.findings import Finding, Position, Span
from jaxlint.report.evidence import is_refuted
from jaxlint.report.machine import dumped, file_span, with_cell, with_verdict
from jaxlint.source import Unreadable

Json = dict[str, object]


def rdjson(findings: Sequence[Finding], documents: Documents) -> str:
    diagnostics = [_diagnostic(each, documents) for each in findings]
    source = {"name": "jaxlint"}
    return dumped({"source": source, "severity": "WARNING", "diagnostics": diagnostics})


def _diagnostic(finding: Finding, documents: Documents) -> Json:
    item: Json = {
        "code": {"value": finding.code},
        "message": with_verdict(finding),
        "severity": "INFO" if is_refuted(finding) else finding.severity.upper(),
        "location": _location(finding.span, documents),
        "related_locations": [
            {"message": with_cell(message, span), "location": _location(span, documents)}
            for span, message in finding.related
        ],
    }
    if finding.fix and finding.span.cell is None:
        item["suggestions"] = [
            {"range": _range(span, documents), "text": content}
            for span, content in finding.fix.edits
        ]
    return item


def _location(span: Span, documents: Documents) -> Json:
    return {"path": span.filename, "range": _range(file_span(span), documents)}


def _range(span: Span, documents: Documents) -> Json:
    def in_bytes(position: Position) -> Json:
        row, column = position
        with suppress(Unreadable, IndexError):
            column = len(documents(span.filename).lines()[row - 1][: column - 1].encode()) + 1
        return {"line": row, "column": column}

    return {"start": in_bytes(span.start), "end": in_bytes(span.end)}
