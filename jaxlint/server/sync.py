"""Follow the editor's notifications about files and notebooks."""

from collections.abc import Sequence

from lsprotocol import types

from jaxlint.server.buffers import Buffer
from jaxlint.server.server import DEBOUNCE_SECONDS, Server
from jaxlint.source import Document


def open_file(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if item.language_id.startswith("python") or item.uri.endswith(".py"):
        _add_buffer(server, item)
        _put_file(server, item.uri, delay=0)


def change_file(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    if params.text_document.uri in server.buffers:
        _change_buffer(server, params.text_document, params.content_changes)
        _put_file(server, params.text_document.uri, DEBOUNCE_SECONDS)


def close_file(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.close(server.filename_of(params.text_document.uri, ".py"))


def check_now(server: Server, _: object) -> None:
    server.check_soon(0)


def open_notebook(server: Server, params: types.DidOpenNotebookDocumentParams) -> None:
    for item in params.cell_text_documents:
        _add_cell(server, item)
    _put_notebook(server, params.notebook_document.uri, delay=0)


def change_notebook(server: Server, params: types.DidChangeNotebookDocumentParams) -> None:
    cells = params.change.cells
    if cells is None or not (cells.structure or cells.text_content):
        return  # Only metadata changed, as it does whenever a cell is run.
    if cells.structure:
        for closed in cells.structure.did_close or ():
            if server.buffers.pop(closed.uri, None):
                server.clear(closed.uri)
        for item in cells.structure.did_open or ():
            _add_cell(server, item)
    for content in cells.text_content or ():
        if content.document.uri in server.buffers:
            _change_buffer(server, content.document, content.changes)
    _put_notebook(server, params.notebook_document.uri, DEBOUNCE_SECONDS)


def close_notebook(server: Server, params: types.DidCloseNotebookDocumentParams) -> None:
    server.close(server.filename_of(params.notebook_document.uri, ".ipynb"))


def _add_cell(server: Server, item: types.TextDocumentItem) -> None:
    if item.language_id == "python":
        _add_buffer(server, item)


def _add_buffer(server: Server, item: types.TextDocumentItem) -> None:
    codec = server.workspace.position_codec
    server.buffers[item.uri] = Buffer(item.uri, item.text, item.version, codec)


def _change_buffer(
    server: Server,
    document: types.VersionedTextDocumentIdentifier,
    changes: Sequence[types.TextDocumentContentChangeEvent],
) -> None:
    for change in changes:
        buffer = server.buffers[document.uri]
        server.buffers[document.uri] = buffer.changed(change, document.version)


def _put_file(server: Server, uri: str, delay: float) -> None:
    buffer = server.buffers[uri]
    document = Document.from_text(server.filename_of(uri, ".py"), buffer.text)
    server.put(document, {None: buffer}, delay)


def _put_notebook(server: Server, uri: str, delay: float) -> None:
    notebook = server.workspace.get_notebook_document(notebook_uri=uri)
    cells = [
        server.buffers.get(cell.document) if cell.kind == types.NotebookCellKind.Code else None
        for cell in (notebook.cells if notebook else ())
    ]
    sources = [cell.text if cell else None for cell in cells]
    document = Document.from_cells(server.filename_of(uri, ".ipynb"), sources)
    server.put(document, {number: cell for number, cell in enumerate(cells, 1) if cell}, delay)
