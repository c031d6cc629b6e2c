"""Which function answers each message of the protocol."""

import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from lsprotocol import types

from jaxlint.findings import Position
from jaxlint.report.evidence import describe
from jaxlint.server import sync
from jaxlint.server.actions import FIX_ALL, QUICK_FIX, VERIFY_COMMAND, Actions
from jaxlint.server.hover import hover
from jaxlint.server.server import Server
from jaxlint.server.session import OpenFile
from jaxlint.server.verification import CannotVerify, verify


def create_server() -> Server:
    server = Server()
    handlers: dict[str, Callable[..., Any]] = {
        types.INITIALIZE: _initialize,
        types.SHUTDOWN: _shutdown,
        types.TEXT_DOCUMENT_DID_OPEN: sync.open_file,
        types.TEXT_DOCUMENT_DID_CHANGE: sync.change_file,
        types.TEXT_DOCUMENT_DID_SAVE: sync.check_now,
        types.TEXT_DOCUMENT_DID_CLOSE: sync.close_file,
        types.NOTEBOOK_DOCUMENT_DID_OPEN: sync.open_notebook,
        types.NOTEBOOK_DOCUMENT_DID_CHANGE: sync.change_notebook,
        types.NOTEBOOK_DOCUMENT_DID_SAVE: sync.check_now,
        types.NOTEBOOK_DOCUMENT_DID_CLOSE: sync.close_notebook,
        types.WORKSPACE_DID_CHANGE_CONFIGURATION: sync.check_now,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: sync.check_now,
        types.TEXT_DOCUMENT_HOVER: _hover,
    }
    for method, handler in handlers.items():
        server.feature(method)(handler)
    kinds = types.CodeActionOptions(code_action_kinds=[QUICK_FIX, FIX_ALL])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
    server.command(VERIFY_COMMAND)(_verify)
    return server


def _initialize(server: Server, params: types.InitializeParams) -> None:
    """Let the editor pull only if we can tell it to pull again when another file changes."""
    documents, workspace = params.capabilities.text_document, params.capabilities.workspace
    can_refresh = workspace and workspace.diagnostics and workspace.diagnostics.refresh_support
    if documents and documents.diagnostic and can_refresh:
        server.editor_pulls = True
        options = types.DiagnosticOptions(
            inter_file_dependencies=True, workspace_diagnostics=False, identifier="jaxlint"
        )
        server.feature(types.TEXT_DOCUMENT_DIAGNOSTIC, options)(_pull)


def _shutdown(server: Server, _: None) -> None:
    server.was_shut_down = True


def _checked(server: Server, uri: str) -> tuple[OpenFile, int | None] | None:
    if found := server.session.find(uri):
        server.catch_up(found[0])
    return found


async def _pull(
    server: Server, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    await server.typing_pause()
    server.look_at_disk()
    found = _checked(server, params.text_document.uri)
    items = server.translator().diagnostics(*found) if found and not server.pushes(found[0]) else []
    return types.RelatedFullDocumentDiagnosticReport(items)


def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    found = _checked(server, params.text_document.uri)
    return hover(server.session, *found, params.position) if found else None


def _code_actions(
    server: Server, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    if not (found := _checked(server, params.text_document.uri)):
        return []
    file, cell = found
    workspace = server.client_capabilities.workspace
    versioned = workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes
    actions = Actions(server.session, file, server.translator(), bool(versioned))
    only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
    return list(actions.offer(cell, params.range, only))


async def _verify(
    server: Server, uri: str, code: str, row: int, column: int
) -> dict[str, object] | None:
    try:
        if not (found := _checked(server, uri)):
            raise CannotVerify("the file is no longer open")
        file, cell = found
        wanted = code, cell, Position(row, column)
        findings = server.session.findings(file)
        finding = next((f for f in findings if (f.code, f.span.cell, f.span.start) == wanted), None)
        if finding is None:
            raise CannotVerify("the finding is gone")
        root = server.session.checker.configs.settings_for(file.filename).root
        async with _progress(server, f"Verifying {code}"):
            verification = await verify(finding, file.document, root)
    except CannotVerify as error:
        server.tell(f"cannot verify {code}: {error}", types.MessageType.Warning)
        return None

    file.verdicts[code, finding.span] = verification
    server.tell(f"{code} on line {row}: {describe(verification)}", types.MessageType.Info)
    return verification._asdict()


@asynccontextmanager
async def _progress(server: Server, title: str) -> AsyncIterator[None]:
    window = server.client_capabilities.window
    if not (window and window.work_done_progress):
        yield
        return
    progress, token = server.work_done_progress, uuid.uuid4().hex
    await progress.create_async(token)
    progress.begin(token, types.WorkDoneProgressBegin(title))
    try:
        yield
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
