"""What the server knows of its editor, and how it tells the editor of new findings."""

import logging
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from jaxlint.engine.faults import describe_exception
from jaxlint.server.buffers import Buffer
from jaxlint.server.diagnostics import Translator
from jaxlint.server.protocol import Protocol
from jaxlint.server.session import OpenFile, Session
from jaxlint.server.tasks import Report
from jaxlint.source import Document
from jaxlint.source.paths import absolute
from jaxlint.version import __version__

DEBOUNCE_SECONDS = 0.15

_PYTHON_CELLS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")])],
    save=True,
)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        sync = types.TextDocumentSyncKind.Full
        super().__init__("jaxlint", __version__, sync, _PYTHON_CELLS, protocol_cls=Protocol)
        self.session = Session(self._announce)
        self.buffers: dict[str, Buffer] = {}
        self.filenames: dict[str, str] = {}
        """By the URI of each open file or notebook."""
        self.editor_pulls = False
        self.may_verify = True
        self.python: str | None = None
        """The interpreter that the editor has chosen for verifying."""
        self._complaints: dict[str, str | None] = {}

    def tell(self, message: str, kind: types.MessageType) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"jaxlint: {message}"))

    def report_server_error(self, error: Exception, source: Any) -> None:
        """pygls would show each in a pop-up."""
        logging.getLogger(__name__).error("%s", describe_exception(error))
        self.protocol.answer_unreadable(error)

    def translator(self, file: OpenFile) -> Translator:
        return Translator(file, self.session.files, self.workspace.position_codec)

    def filename_of(self, uri: str, suffix: str) -> str:
        """The path of a buffer. One that is no such file gets a made-up name in the workspace."""
        if uri not in self.filenames:
            path = to_fs_path(uri)
            if not (path and path.lower().endswith(".ipynb") == (suffix == ".ipynb")):
                folder = os.path.dirname(path) if path else self.workspace.root_path or os.curdir
                path = os.path.join(folder, quote(uri, safe="")[-200:] + suffix)
            self.filenames[uri] = absolute(path)
        return self.filenames[uri]

    def put(self, document: Document, buffers: Mapping[int | None, Buffer], delay: float) -> None:
        self._clear(document.filename, kept={buffer.uri for buffer in buffers.values()})
        self.session.put(document, buffers, delay)

    def close(self, uri: str) -> None:
        if filename := self.filenames.pop(uri, None):
            self._clear(filename, kept=set())
            self._complaints.pop(filename, None)
            self.session.close(filename)

    def pushes(self, file: OpenFile) -> bool:
        """Notebooks are always pushed: an edit in one cell changes the findings of the others."""
        return file.document.is_notebook or not self.editor_pulls

    def _clear(self, filename: str, kept: set[str]) -> None:
        """Take back the diagnostics of buffers that are no longer Python, or no longer open."""
        if (file := self.session.files.get(filename)) and self.pushes(file):
            for uri in {buffer.uri for buffer in file.buffers.values()} - kept:
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def _announce(self, file: OpenFile, before: Report | None) -> None:
        complaint = file.report.complaint if file.report else None
        if complaint and complaint not in self._complaints.values():
            self.tell(complaint, types.MessageType.Error)
        self._complaints[file.filename] = complaint
        if before and before.findings == file.findings:
            return
        if self.pushes(file):
            translator = self.translator(file)
            for cell, buffer in file.buffers.items():
                diagnostics = translator.diagnostics(cell)
                self.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(buffer.uri, diagnostics, buffer.version)
                )
        elif before:
            self.workspace_diagnostic_refresh(None)
