"""Findings as the protocol's diagnostics."""

from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from jaxlint.findings import Finding, Span
from jaxlint.report.pages import page_path
from jaxlint.server.buffers import Buffer
from jaxlint.server.session import OpenFile, Session
from jaxlint.source import Unreadable

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Translator:
    """For one answer to the editor: it remembers the closed files that it had to read."""

    def __init__(self, session: Session, codec: PositionCodec) -> None:
        self._session = session
        self._codec = codec
        self._closed: dict[str, Buffer] = {}

    def diagnostics(self, file: OpenFile, cell: int | None) -> list[types.Diagnostic]:
        findings = self._session.findings(file)
        return [self.diagnostic(each) for each in findings if cell_of(file, each.span) == cell]

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(self._location(span), message)
            for span, message in finding.related
        ]
        return types.Diagnostic(
            range=self._location(finding.span).range,
            message=finding.message,
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            code_description=types.CodeDescription(Path(page_path(finding.code)).as_uri()),
            source="jaxlint",
            tags=[types.DiagnosticTag.Unnecessary] if finding.code == "JIT002" else None,
            related_information=related or None,
        )

    def _location(self, span: Span) -> types.Location:
        if file := self._session.files.get(span.filename):
            buffer = file.buffers[cell_of(file, span)]
        else:
            buffer = self._closed_buffer(span.filename)
        return types.Location(buffer.uri, buffer.range_of(span))

    def _closed_buffer(self, filename: str) -> Buffer:
        if filename not in self._closed:
            try:
                text = self._session.checker.document(filename).text
            except Unreadable:
                text = ""
            self._closed[filename] = Buffer(Path(filename).as_uri(), text, None, self._codec)
        return self._closed[filename]


def cell_of(file: OpenFile, span: Span) -> int | None:
    """A fault of a whole notebook has no cell, and is shown in the first."""
    return span.cell if span.cell in file.buffers else next(iter(file.buffers), None)
