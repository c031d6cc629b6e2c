"""Follow the editor's notifications about files and notebooks."""

from collections.abc import Sequence

from lsprotocol import types
from pygls.uris import to_fs_path

from jaxlint.server.buffers import Buffer
from jaxlint.server.server import DEBOUNCE_SECONDS, Server
from jaxlint.source import Document
from jaxlint.source.paths import absolute


def open_file(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if item.language_id.startswith("python") or item.uri.endswith(".py"):
        _add_buffer(server, item)
        _put_file(server, item.uri, delay=0)


def change_file(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    if params.text_document.uri in server.filenames:
        _change_buffer(server, params.text_document, params.content_changes)
        _put_file(server, params.text_document.uri, DEBOUNCE_SECONDS)


def close_file(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    if params.text_document.uri in server.filenames:  # A cell closes with its notebook.
        del server.buffers[params.text_document.uri]
        server.close(params.text_document.uri)


def save_file(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    server.session.saved(server.filenames.get(params.text_document.uri))


def save_notebook(server: Server, params: types.DidSaveNotebookDocumentParams) -> None:
    server.session.saved(server.filenames.get(params.notebook_document.uri))


def change_on_disk(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    paths = filter(None, (to_fs_path(change.uri) for change in params.changes))
    server.session.changed_on_disk([absolute(path) for path in paths])


def look_at_disk(server: Server, _: object) -> None:
    server.session.look_at_disk()


def open_notebook(server: Server, params: types.DidOpenNotebookDocumentParams) -> None:
    for item in params.cell_text_documents:
        _add_cell(server, item)
    _put_notebook(server, params.notebook_document.uri, delay=0)


def change_notebook(server: Server, params: types.DidChangeNotebookDocumentParams) -> None:
    cells = params.change.cells
    if cells is None:
        return
    if cells.structure:
        for closed in cells.structure.did_close or ():
            server.buffers.pop(closed.uri, None)
        for item in cells.structure.did_open or ():
            _add_cell(server, item)
    for content in cells.text_content or ():
        if content.document.uri in server.buffers:
            _change_buffer(server, content.document, content.changes)
    _put_notebook(server, params.notebook_document.uri, DEBOUNCE_SECONDS)


def close_notebook(server: Server, params: types.DidCloseNotebookDocumentParams) -> None:
    for cell in params.cell_text_documents:
        server.buffers.pop(cell.uri, None)
    server.close(params.notebook_document.uri)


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
    filename = server.filename_of(uri, ".ipynb")
    buffers: dict[int | None, Buffer] = {n: cell for n, cell in enumerate(cells, 1) if cell}
    if (known := server.session.files.get(filename)) and known.buffers == buffers:
        return  # Only metadata changed, as it does whenever a cell is run.
    sources = [cell.text if cell else None for cell in cells]
    server.put(Document.from_cells(filename, sources), buffers, delay)
