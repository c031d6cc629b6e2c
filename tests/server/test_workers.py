"""A check that hangs or crashes stops nothing else, and any change reaches every open file."""

import asyncio
import os
from pathlib import Path

import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.server.editor import JAXLINT, POSITIONAL, Editor, connect, in_time, next_of

pytestmark = pytest.mark.asyncio

RIGGED = str(Path(__file__).with_name("rigged"))
HANGING = POSITIONAL + "# HANG\n"


def rigged(folder, **settings):
    env = os.environ | {"PYTHONPATH": RIGGED} | settings
    return connect(client_capabilities("visual-studio-code"), folder, env)


async def until(condition):
    async def poll():
        while not condition():
            await asyncio.sleep(0.02)

    await in_time(poll())


async def hang(editor, path):
    """Open a file whose check never ends, and give the process that is stuck in it."""
    editor.open(path.as_uri(), HANGING)
    note = Path(f"{path}.pid")
    await until(lambda: note.exists() and note.read_text().endswith("\n"))
    return int(note.read_text())


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


needs_proc = pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="it looks into /proc")


@needs_proc
async def test_a_check_that_never_ends_stops_nothing_and_is_ended(tmp_path):
    stuck, other = tmp_path / "stuck.py", (tmp_path / "other.py").as_uri()
    async with rigged(tmp_path) as editor:
        first = await hang(editor, stuck)
        second = await hang(editor, tmp_path / "closed.py")
        editor.open(other, POSITIONAL)
        assert await editor.codes(other) == ["JIT201"]
        assert "compiled by" in await editor.hover(other, 8, 1)
        assert "jaxlint: Fix all" in await editor.actions(other, 8)
        assert is_running(first) and is_running(second)

        editor.close((tmp_path / "closed.py").as_uri())
        editor.change(stuck.as_uri(), POSITIONAL)
        assert await editor.codes(stuck.as_uri()) == ["JIT201"]
        await until(lambda: not (is_running(first) or is_running(second)))

        last = await hang(editor, tmp_path / "last.py")
    await until(lambda: not is_running(last))  # It has answered `shutdown`, and obeyed `exit`.


@needs_proc
@pytest.mark.parametrize("ending", ["exit", "kill"])
async def test_no_worker_outlives_the_server(tmp_path, ending):
    editor = Editor()
    await editor.client.start_io(JAXLINT, "server", env=os.environ | {"PYTHONPATH": RIGGED})
    await editor.client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    worker, server = await hang(editor, tmp_path / "stuck.py"), editor.client._server
    if ending == "exit":
        editor.client.exit(None)
    else:
        server.kill()
    assert await in_time(server.wait()) == (1 if ending == "exit" else -9)
    await until(lambda: not is_running(worker))
    await editor.client.stop()


async def test_requests_and_checks_have_time_limits(tmp_path):
    path = tmp_path / "stuck.py"
    async with rigged(tmp_path, TIME_LIMIT="2", REQUEST_SECONDS="0.1") as editor:
        editor.open(path.as_uri(), HANGING)
        assert await editor.hover(path.as_uri(), 8, 1) is None
        assert await editor.actions(path.as_uri(), 8, only=["source.fixAll"]) == {}
        (diagnostic,) = await editor.diagnostics(path.as_uri())
        assert diagnostic.code == "JIT001"
        assert "did not end within 2 seconds" in diagnostic.message


async def test_a_native_crash_costs_one_file_until_it_changes(tmp_path):
    fatal, other = (tmp_path / "fatal.py").as_uri(), (tmp_path / "other.py").as_uri()
    async with rigged(tmp_path) as editor:
        editor.open(fatal, POSITIONAL + "# CRASH\n")
        (diagnostic,) = await editor.diagnostics(fatal)
        assert diagnostic.message.startswith("internal error: the process that was checking")
        editor.open(other, POSITIONAL + "# SUSPECT\n")
        (diagnostic,) = await editor.diagnostics(other)
        assert diagnostic.severity == types.DiagnosticSeverity.Hint
        editor.change(fatal, POSITIONAL)
        (diagnostic,) = await editor.diagnostics(fatal)
        assert diagnostic.severity == types.DiagnosticSeverity.Information
    assert (tmp_path / "fatal.py.crashes").read_text() == "x"


async def test_a_change_in_a_caller_reaches_a_file_that_does_not_import_it(write):
    folder = write({"pyproject.toml": "", "src/on_disk.py": "call()"})
    callee, buffer = (folder / "src/callee.py").as_uri(), (folder / "src/buffer.py").as_uri()

    async def count_becomes(count):
        while len(await editor.codes(callee)) != count:
            pass

    async with rigged(folder) as editor:
        editor.open(callee, POSITIONAL + "# CALLERS\n")
        assert len(await editor.codes(callee)) == 1
        editor.open(buffer, "")
        editor.change(buffer, "call()")
        await count_becomes(2)
        write({"src/new.py": "call()"})
        await count_becomes(3)
        write({"src/on_disk.py": "nothing"})
        await count_becomes(2)
        (folder / "src/new.py").unlink()
        await count_becomes(1)
        editor.close(buffer)
        await count_becomes(0)

        # The server does not look at what is excluded, but takes the editor's word for it.
        (watching,) = (await next_of(editor.registrations)).registrations
        assert {"globPattern": "**/*.py"} in watching.register_options["watchers"]
        write({"src/.ignore": "hidden.py", "src/hidden.py": "call()"})
        event = types.FileEvent((folder / "src/hidden.py").as_uri(), types.FileChangeType.Created)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        await count_becomes(1)
