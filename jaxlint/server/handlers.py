"""Which function answers each message of the protocol."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lsprotocol import types

from jaxlint.config import BASELINE_NAME, CONFIG_NAMES
from jaxlint.engine.faults import UNREADABLE
from jaxlint.server import sync, tasks
from jaxlint.server.actions import FIX_ALL, FIX_NOTEBOOK, QUICK_FIX, VERIFY_COMMAND, Actions
from jaxlint.server.hover import hover
from jaxlint.server.server import Server
from jaxlint.server.verifying import verify_finding

REQUEST_SECONDS = 15.0
"""How long a hover or an action waits for its file's check. An editor may hold up a save for it."""
_WATCHED = ("*.py", "*.ipynb", *CONFIG_NAMES, BASELINE_NAME)


def create_server() -> Server:
    server = Server()
    handlers: dict[str, Callable[..., Any]] = {
        types.INITIALIZE: _initialize,
        types.INITIALIZED: _ask_to_watch,
        types.SHUTDOWN: _shutdown,
        types.TEXT_DOCUMENT_DID_OPEN: sync.open_file,
        types.TEXT_DOCUMENT_DID_CHANGE: sync.change_file,
        types.TEXT_DOCUMENT_DID_SAVE: sync.save_file,
        types.TEXT_DOCUMENT_DID_CLOSE: sync.close_file,
        types.NOTEBOOK_DOCUMENT_DID_OPEN: sync.open_notebook,
        types.NOTEBOOK_DOCUMENT_DID_CHANGE: sync.change_notebook,
        types.NOTEBOOK_DOCUMENT_DID_SAVE: sync.save_notebook,
        types.NOTEBOOK_DOCUMENT_DID_CLOSE: sync.close_notebook,
        types.WORKSPACE_DID_CHANGE_CONFIGURATION: sync.look_at_disk,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: sync.change_on_disk,
        types.TEXT_DOCUMENT_HOVER: _hover,
    }
    for method, handler in handlers.items():
        server.feature(method)(handler)
    kinds = types.CodeActionOptions(code_action_kinds=[QUICK_FIX, FIX_ALL, FIX_NOTEBOOK])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
    server.command(VERIFY_COMMAND)(verify_finding)
    return server


def _initialize(server: Server, params: types.InitializeParams) -> None:
    if isinstance(options := params.initialization_options, dict):
        server.may_verify = options.get("verify") is not False
        server.python = options["python"] if isinstance(options.get("python"), str) else None
    # Let the editor pull only if we can tell it to pull again when another file changes.
    documents, workspace = params.capabilities.text_document, params.capabilities.workspace
    can_refresh = workspace and workspace.diagnostics and workspace.diagnostics.refresh_support
    if documents and documents.diagnostic and can_refresh:
        server.editor_pulls = True
        pulling = types.DiagnosticOptions(
            inter_file_dependencies=True, workspace_diagnostics=False, identifier="jaxlint"
        )
        server.feature(types.TEXT_DOCUMENT_DIAGNOSTIC, pulling)(_pull)


def _ask_to_watch(server: Server, _: types.InitializedParams) -> None:
    """The editor hears of a change sooner than the server's own looks find it."""
    workspace = server.client_capabilities.workspace
    watching = workspace.did_change_watched_files if workspace else None
    if watching and watching.dynamic_registration:
        watchers = [types.FileSystemWatcher(f"**/{name}") for name in _WATCHED]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        wanted = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([wanted]))


def _shutdown(server: Server, _: None) -> None:
    server.session.stop()


async def _pull(
    server: Server, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    while (found := server.session.find(params.text_document.uri)) and not found[0].report:
        await found[0].settled.wait()
    if not found or server.pushes(found[0]):
        return types.RelatedFullDocumentDiagnosticReport([])
    file, cell = found
    return types.RelatedFullDocumentDiagnosticReport(server.translator(file).diagnostics(cell))


async def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    if not (found := server.session.find(params.text_document.uri)):
        return None
    (file, cell), jits = found, None
    with suppress(TimeoutError):
        async with asyncio.timeout(REQUEST_SECONDS):
            await file.settled.wait()
            if not any(finding.code == UNREADABLE for finding in file.findings):
                jits = await server.session.ask(tasks.jits, file)
    documents = server.client_capabilities.text_document
    formats = documents.hover.content_format if documents and documents.hover else None
    is_markdown = bool(formats and formats[0] == types.MarkupKind.Markdown)
    return hover(file, jits or [], cell, params.position, is_markdown)


async def _code_actions(
    server: Server, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    if not (found := server.session.find(params.text_document.uri)):
        return []
    file, cell = found
    with suppress(TimeoutError):
        async with asyncio.timeout(REQUEST_SECONDS):
            await file.settled.wait()
            actions = Actions(server, file, cell, params)
            if actions.may_be_any() and (fixes := await server.session.ask(tasks.fixes, file)):
                return list(actions.offer(fixes))
    return []
