"""Findings as the protocol's diagnostics."""

from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from jaxlint.findings import Finding, Span
from jaxlint.report.pages import page_path
from jaxlint.server.buffers import Buffer
from jaxlint.server.session import OpenFile
from jaxlint.source.document import names_notebook

_LEVELS = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "latent": types.DiagnosticSeverity.Information,
    "suspect": types.DiagnosticSeverity.Hint,
}


class Translator:
    """For the findings of one file, which may point into others."""

    def __init__(
        self, file: OpenFile, open_files: Mapping[str, OpenFile], codec: PositionCodec
    ) -> None:
        self._file = file
        self._open_files = {**open_files, file.filename: file}
        self._codec = codec
        self._closed: dict[str, Buffer] = {}

    def diagnostics(self, cell: int | None) -> list[types.Diagnostic]:
        file = self._file
        return [self.diagnostic(each) for each in file.findings if cell_of(file, each.span) == cell]

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(self._location(span), message)
            for span, message in finding.related
        ]
        level = finding.severity if finding.certainty == "proven" else finding.certainty
        return types.Diagnostic(
            range=self._location(finding.span).range,
            message=finding.message,
            severity=_LEVELS[level],
            code=finding.code,
            code_description=types.CodeDescription(Path(page_path(finding.code)).as_uri()),
            source="jaxlint",
            tags=[types.DiagnosticTag.Unnecessary] if finding.code == "JIT002" else None,
            related_information=related or None,
        )

    def _location(self, span: Span) -> types.Location:
        file = self._open_files.get(span.filename)
        if file and file.buffers:
            span = span if file is self._file else file.document.locate(span)
            buffer = file.buffers[cell_of(file, span)]
        else:
            buffer = self._closed_buffer(span.filename)
        return types.Location(buffer.uri, buffer.range_of(span))

    def _closed_buffer(self, filename: str) -> Buffer:
        """The cells of a closed notebook have no names, so their places fall on its start."""
        if filename not in self._closed:
            texts = self._file.report.texts if self._file.report else {}
            text = "" if names_notebook(filename) else texts.get(filename, "")
            self._closed[filename] = Buffer(Path(filename).as_uri(), text, None, self._codec)
        return self._closed[filename]


def cell_of(file: OpenFile, span: Span) -> int | None:
    """A fault of a whole notebook has no cell, and is shown in the first."""
    return span.cell if span.cell in file.buffers else next(iter(file.buffers), None)
