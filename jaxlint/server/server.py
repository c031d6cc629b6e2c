"""The server's state, and when it checks and reports."""

import asyncio
import os
import time
from collections.abc import Mapping
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from jaxlint.engine.faults import describe_exception
from jaxlint.server.buffers import Buffer
from jaxlint.server.diagnostics import Translator
from jaxlint.server.session import OpenFile, Session
from jaxlint.source import Document
from jaxlint.version import __version__

DEBOUNCE_SECONDS = 0.15
_DISK_INTERVAL_SECONDS = 1.0

_PYTHON_CELLS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")])],
    save=True,
)


class Server(LanguageServer):
    """Everything runs on the event loop's thread, so a check never sees a half-made change."""

    def __init__(self) -> None:
        super().__init__("jaxlint", __version__, types.TextDocumentSyncKind.Full, _PYTHON_CELLS)
        self.session = Session(complain=lambda message: self.tell(message, types.MessageType.Error))
        self.buffers: dict[str, Buffer] = {}
        self.editor_pulls = False
        self.was_shut_down = False
        self._quiet_at = 0.0
        self._wake = asyncio.Event()
        self._needs_refresh = False
        self._worker: asyncio.Task[None] | None = None

    def tell(self, message: str, kind: types.MessageType) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"jaxlint: {message}"))

    def translator(self) -> Translator:
        return Translator(self.session, self.workspace.position_codec)

    def filename_of(self, uri: str, suffix: str) -> str:
        """The path of a buffer. One that is no such file gets a made-up name in the workspace."""
        path = to_fs_path(uri)
        if path and path.endswith(".ipynb") == (suffix == ".ipynb"):
            return os.path.abspath(path)
        folder = os.path.dirname(path) if path else self.workspace.root_path or os.getcwd()
        return os.path.join(folder, quote(uri, safe="")[-200:] + suffix)

    def put(self, document: Document, buffers: Mapping[int | None, Buffer], delay: float) -> None:
        """Take a new version of a file, and check once it has been left alone for `delay`."""
        self.session.put(document, buffers)
        users = (f for f in self.session.stale() if f.filename != document.filename)
        self._needs_refresh |= any(users)
        self.check_soon(delay)

    def close(self, filename: str) -> None:
        if file := self.session.close(filename):
            for buffer in file.buffers.values():
                self.buffers.pop(buffer.uri, None)
                if self.pushes(file):
                    self.clear(buffer.uri)
            self._needs_refresh |= any(self.session.stale())
            self.check_soon(0)

    def clear(self, uri: str) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def pushes(self, file: OpenFile) -> bool:
        """Notebooks are always pushed: an edit in one cell changes the findings of the others."""
        return file.document.is_notebook or not self.editor_pulls

    def check_soon(self, delay: float) -> None:
        self._quiet_at = time.monotonic() + delay
        self._wake.set()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    async def typing_pause(self) -> None:
        while (remaining := self._quiet_at - time.monotonic()) > 0:
            await asyncio.sleep(min(remaining, 0.01))  # A save cuts the wait short.

    def catch_up(self, file: OpenFile) -> None:
        """Bring a file's findings up to date, and push them if they were not."""
        if file.findings is not None:
            return
        self.session.findings(file)
        if self.pushes(file):
            translator = self.translator()
            for cell, buffer in file.buffers.items():
                diagnostics = translator.diagnostics(file, cell)
                self.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(buffer.uri, diagnostics, buffer.version)
                )

    def look_at_disk(self) -> None:
        self._needs_refresh |= self.session.look_at_disk()

    async def _work(self) -> None:
        faults: set[str] = set()
        while self.session.files and not self.was_shut_down:
            await self.typing_pause()
            self._wake.clear()
            try:
                await self._report()
            except Exception as error:  # The worker has to outlive any one fault.
                if (fault := describe_exception(error)) not in faults:
                    faults.add(fault)
                    self.tell(f"internal error: {fault}", types.MessageType.Error)
            try:
                await asyncio.wait_for(self._wake.wait(), _DISK_INTERVAL_SECONDS)
            except TimeoutError:
                continue

    async def _report(self) -> None:
        self.look_at_disk()
        if self._needs_refresh and self.editor_pulls:
            self.workspace_diagnostic_refresh(None)
        self._needs_refresh = False
        for file in filter(self.pushes, self.session.stale()):
            if self._wake.is_set():  # Another edit came in, and goes first.
                return
            self.catch_up(file)
            await asyncio.sleep(0.001)
