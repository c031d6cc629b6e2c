"""Probe one finding by running `jaxlint verify` in a child process."""

import asyncio
import json
import sys
from contextlib import suppress
from typing import Any

from jaxlint.findings import Finding, Position, Span, Verification
from jaxlint.server.threads import in_thread
from jaxlint.source import Document, Unreadable

_GRACE_SECONDS = 5


class CannotVerify(Exception):
    """The message is for the user."""


async def verify(
    finding: Finding, document: Document, root: str, python: str | None
) -> Verification:
    saved = await in_thread(_saved_version, document)
    # An editor may number only a notebook's Python cells, so the two meet in the flat text.
    start = document.flatten(finding.span).start
    for item in await _run(document.filename, finding.code, root, python):
        position = Position(**item["location"])
        found = saved.flatten(Span(document.filename, position, position, item["cell"]))
        if (item["code"], found.start) == (finding.code, start) and item.get("verification"):
            return Verification(*(item["verification"].get(key) for key in Verification._fields))
    raise CannotVerify("the files on disk do not have this finding; save your other changes first")


def _saved_version(document: Document) -> Document:
    with suppress(Unreadable):
        saved = Document.read(document.filename)
        if saved.text.rstrip("\n") == document.text.rstrip("\n"):
            return saved
    raise CannotVerify("save the file first, because the verifier runs what is on disk")


async def _run(filename: str, code: str, root: str, python: str | None) -> list[dict[str, Any]]:
    # -P keeps the project's own modules from standing in for jaxlint's.
    command = [sys.executable, "-P", "-m", "jaxlint", "verify", filename, "--select", code]
    try:
        child = await asyncio.create_subprocess_exec(
            *command,
            *(["--python", python] if python else []),
            "--output-format=json",
            "--output-file=",  # Whatever the environment says.
            cwd=root,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        raise CannotVerify(f"the verifier did not start: {error}") from None
    try:
        output, errors = await child.communicate()
    except asyncio.CancelledError:
        await _stop(child)
        raise
    try:
        findings: list[dict[str, Any]] = json.loads(output)
    except ValueError:
        cause = errors.decode(errors="replace").strip()[-500:]
        raise CannotVerify(cause or f"the verifier ended with status {child.returncode}") from None
    return findings


async def _stop(child: asyncio.subprocess.Process) -> None:
    """Give the verifier the time to end its own children."""
    with suppress(ProcessLookupError):
        child.terminate()
        try:
            await asyncio.wait_for(child.communicate(), _GRACE_SECONDS)
        except TimeoutError:
            child.kill()
