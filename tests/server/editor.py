"""An editor's side of the protocol, on top of pytest-lsp's client."""

import asyncio
import re
import sysconfig
import textwrap
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp import LanguageClient
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

JAXLINT = str(Path(sysconfig.get_path("scripts"), "jaxlint"))
PATIENCE_SECONDS = 120
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

POSITIONAL = textwrap.dedent("""\
    import jax


    @jax.jit
    def power(x, exponent=2):
        return x**exponent


    power(1.0, 3)
    """)
BY_KEYWORD = POSITIONAL.replace("1.0, 3", "1.0, exponent=3")


class Editor:
    def __init__(self):
        self.client = LanguageClient(converter_factory=default_converter)
        self.texts, self.versions = {}, defaultdict(int)
        self.pushed = defaultdict(asyncio.Queue)
        self.messages, self.refreshes = asyncio.Queue(), asyncio.Queue()
        self.registrations = asyncio.Queue()
        listeners = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda p: self.pushed[p.uri].put_nowait(p),
            types.CLIENT_REGISTER_CAPABILITY: lambda p: self.registrations.put_nowait(p),
            types.WINDOW_SHOW_MESSAGE: lambda p: self.messages.put_nowait(p),
            types.WORKSPACE_DIAGNOSTIC_REFRESH: lambda p: self.refreshes.put_nowait(p),
        }
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | listeners)

    def open(self, uri, text, language="python"):
        self.texts[uri] = text
        item = types.TextDocumentItem(uri, language, self.versions[uri], text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, uri, text):
        self.texts[uri] = text
        self.versions[uri] += 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self.versions[uri], uri),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    def save(self, uri):
        document = types.TextDocumentIdentifier(uri)
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(document))

    def close(self, uri):
        del self.texts[uri]
        document = types.TextDocumentIdentifier(uri)
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    async def diagnostics(self, uri):
        """The next diagnostics that the server pushes."""
        return list((await next_of(self.pushed[uri])).diagnostics)

    async def codes(self, uri):
        return [diagnostic.code for diagnostic in await self.diagnostics(uri)]

    async def pull(self, uri):
        params = types.DocumentDiagnosticParams(types.TextDocumentIdentifier(uri))
        return list((await in_time(self.client.text_document_diagnostic_async(params))).items)

    async def hover(self, uri, line, character):
        params = types.HoverParams(
            types.TextDocumentIdentifier(uri), types.Position(line, character)
        )
        result = await in_time(self.client.text_document_hover_async(params))
        return result and result.contents.value

    async def actions(self, uri, line, only=None):
        """The code actions on a line, by title."""
        cursor = types.Range(types.Position(line, 0), types.Position(line, 0))
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), cursor, context)
        return {
            a.title: a for a in await in_time(self.client.text_document_code_action_async(params))
        }

    async def run(self, action):
        params = types.ExecuteCommandParams(action.command, action.arguments)
        return await in_time(self.client.workspace_execute_command_async(params))

    def edited(self, action):
        """The new text of each buffer that an action changes."""
        changes = dict(action.edit.changes or {})
        for change in action.edit.document_changes or ():
            assert change.text_document.version == self.versions[change.text_document.uri]
            changes[change.text_document.uri] = change.edits
        results = {}
        for uri, edits in changes.items():
            text = self.texts[uri]
            for edit in reversed(edits):
                start, end = (
                    self._offset(text, edit.range.start),
                    self._offset(text, edit.range.end),
                )
                text = text[:start] + edit.new_text + text[end:]
            results[uri] = text
        return results

    def selected(self, text, span):
        return text[self._offset(text, span.start) : self._offset(text, span.end)]

    def _offset(self, text, position):
        codec, width = _CODECS[self.capabilities.position_encoding]
        start = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return start + len(text[start:].encode(codec)[: position.character * width].decode(codec))


def in_time(answer):
    return asyncio.wait_for(answer, PATIENCE_SECONDS)


def next_of(queue):
    return in_time(queue.get())


@asynccontextmanager
async def connect(capabilities, folder, env=None, options=None):
    editor = Editor()
    await editor.client.start_io(JAXLINT, "server", cwd=folder, env=env)
    try:
        params = types.InitializeParams(
            capabilities, root_uri=folder.as_uri(), initialization_options=options
        )
        editor.capabilities = (await in_time(editor.client.initialize_session(params))).capabilities
        yield editor
    finally:
        await in_time(editor.client.shutdown_session())
        await editor.client.stop()
    assert editor.client._server.returncode == 0
