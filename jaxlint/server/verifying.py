"""The command "Verify this finding", as the editor sees it."""

import asyncio
import os
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from lsprotocol import types

from jaxlint.findings import Position
from jaxlint.report.evidence import describe
from jaxlint.server.probing import CannotVerify, verify
from jaxlint.server.server import Server


async def verify_finding(
    server: Server, uri: str, code: str, row: int, column: int
) -> dict[str, object] | None:
    try:
        if not server.may_verify:
            raise CannotVerify("it would run the project's code, which the editor does not trust")
        if not (found := server.session.find(uri)):
            raise CannotVerify("the file is no longer open")
        file, cell = found
        await file.settled.wait()
        wanted = code, cell, Position(row, column)
        same = (
            each for each in file.findings if (each.code, each.span.cell, each.span.start) == wanted
        )
        if not (file.report and (finding := next(same, None))):
            raise CannotVerify("the finding is gone")
        root = file.report.root or os.curdir
        running = asyncio.create_task(verify(finding, file.document, root, server.python))
        server.protocol.cancel_with_request(running)
        async with _progress(server, f"Verifying {code}", running):
            await asyncio.wait([running])
        if running.cancelled():
            return None
        verification = running.result()
    except CannotVerify as error:
        server.tell(f"cannot verify {code}: {error}", types.MessageType.Warning)
        return None

    file.verdicts[code, finding.span] = verification
    server.tell(f"{code} on line {row}: {describe(verification)}", types.MessageType.Info)
    return verification._asdict()


@asynccontextmanager
async def _progress(server: Server, title: str, task: asyncio.Task[Any]) -> AsyncIterator[None]:
    """Show that `task` is running, and let the user cancel it."""
    window = server.client_capabilities.window
    if not (window and window.work_done_progress):
        yield
        return
    progress, token = server.work_done_progress, uuid.uuid4().hex
    await progress.create_async(token)
    progress.begin(token, types.WorkDoneProgressBegin(title, cancellable=True))
    progress.tokens[token].add_done_callback(lambda _: task.cancel())
    try:
        yield
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
