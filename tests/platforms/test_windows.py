"""What differs on Windows. `.ci/windows` runs this under Wine, with CPython for Windows."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from pytest_lsp import client_capabilities

from jaxlint.source.limits import MAX_BRACKETS, MAX_CHAIN
from tests.cli.samples import BRANCH, CALLER, KERNEL, MIXED_STYLES, brief
from tests.server.editor import POSITIONAL, connect
from tests.server.test_workers import hang, rigged

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="it needs Windows")


def test_the_deepest_code_fits_the_stack(jaxlint, write):
    deep = {
        "calls.py": "y = a" + ".b()" * (MAX_CHAIN // 2 - 1),
        "lists.py": "y = " + "[" * MAX_BRACKETS + "]" * MAX_BRACKETS,
        "signs.py": "y = " + "-" * MAX_CHAIN + "a",
    }
    write({name: f"{BRANCH}{code}\n" for name, code in deep.items()})
    assert brief(jaxlint.json()) == [f"{name}:6 JIT401" for name in deep]


def test_spawned_workers_and_the_cache(jaxlint, write):
    write({"src/kernel.py": KERNEL} | {f"src/é {n:02}.py": CALLER for n in range(20)})
    cold = jaxlint.json("--jobs", "2")
    assert brief(cold) == [f"é {n:02}.py:6 JIT101" for n in range(20)]
    warm = jaxlint("SRC", "--verbose", "--output-format", "json")
    assert (json.loads(warm.stdout), warm.stderr.count("(from the cache)")) == (cold, 21)


def test_letter_case_slashes_and_wildcards_name_the_same_files(jaxlint, write):
    config = '[per-file-ignores]\n"Src/quiet.py" = ["JIT4"]\n\'Src\\other.py\' = ["JIT4"]'
    names = "Src/old.py", "Src/quiet.py", "Src/other.py", "Src/gen/a.py"
    folder = write(dict.fromkeys(names, BRANCH) | {"jaxlint.toml": config})
    jaxlint("src/OLD.PY", "--write-baseline")
    (record,) = json.loads((folder / "jaxlint-baseline.json").read_text())["findings"]
    assert record["path"] == "Src/old.py"

    write({"Src/New.py": BRANCH})
    paths = "sRC\\*.py", "src/new.py", "SRC/GEN/a.py"
    flags = "--force-exclude", "--exclude", "Src/gen", "--output-format", "concise", "-q"
    (line,) = jaxlint(*paths, *flags, cwd=str(folder).swapcase()).stdout.splitlines()
    assert line.startswith("Src\\New.py:6:8: JIT401")


def test_formats_for_other_programs_have_forward_slashes(jaxlint, write):
    folder = write({"a b/c.py": MIXED_STYLES})
    env = {"GITHUB_WORKSPACE": folder.as_posix().lower()}
    assert "file=a b/c.py," in jaxlint("--output-format", "github", env=env).stdout
    assert '"uri": "a%20b/c.py"' in jaxlint("--output-format", "sarif").stdout
    assert jaxlint("--diff").stdout.startswith("--- a b/c.py")


def test_a_baseline_on_another_drive(jaxlint, write):
    here = Path(__file__).parents[1] / "released" / "baseline" / "models" / "updates.py"
    if here.drive == jaxlint.folder.drive:
        pytest.skip("the checkout and the temporary folder are on one drive")
    arguments = here, "--isolated", "--baseline", "known.json"
    assert jaxlint(*arguments, "--write-baseline").returncode == 0
    assert "hides 2 known problems" in jaxlint(*arguments).stdout


def test_a_fix_names_a_file_that_stays_open_and_keeps_line_ends(jaxlint, write):
    saved = MIXED_STYLES.replace("\n", "\r\n").encode()
    folder = write({"free.py": saved, "held.py": saved})
    with open(folder / "held.py"):
        done = jaxlint("--fix", "--no-cache")
    assert done.returncode == 2
    assert "held.py was left as it is: another program has it open" in done.stderr
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
        "free.py": saved.replace(b"x, 3.0", b"x, factor=3.0"),
        "held.py": saved,
    }


def test_a_write_waits_for_a_file_that_is_open_for_a_moment(write, monkeypatch):
    from jaxlint.source import files

    path = write({"a.py": "old"}) / "a.py"
    with open(path) as held:
        monkeypatch.setattr(files.time, "sleep", lambda seconds: held.close())
        files.write_atomically(str(path), b"new")
    assert path.read_text() == "new"


def test_a_reader_that_has_gone_is_no_error_and_verify_points_to_wsl(jaxlint, write):
    folder = write({"a.py": BRANCH})
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([jaxlint.path], cwd=folder, stdout=writing, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")
    assert "run it under WSL" in jaxlint("verify").stderr


@pytest.mark.asyncio
async def test_the_server_takes_any_spelling_of_a_uri(write):
    definition, call = POSITIONAL.split("\n\n\npower")
    folder = write({"Src/kernel.py": definition, "Src/caller.py": ""})
    kernel = (folder / "SRC" / "Kernel.py").as_uri()  # file:///C:/...
    caller = "file:///" + quote((folder / "src" / "caller.py").as_posix().lower())  # As VS Code's.
    assert "%3A" in caller
    async with connect(client_capabilities("visual-studio-code"), folder) as editor:
        editor.open(caller, f"from kernel import power\r\npower{call}")
        (diagnostic,) = await editor.diagnostics(caller)
        related = {each.location.uri for each in diagnostic.related_information}
        assert (folder / "Src" / "kernel.py").as_uri() in related
        editor.open(kernel, definition.replace("=2", ""))
        assert await editor.codes(caller) == []


@pytest.mark.asyncio
async def test_the_server_gets_past_a_check_that_hangs(tmp_path):
    async with rigged(tmp_path) as editor:
        await hang(editor, tmp_path / "stuck.py")
        editor.change((tmp_path / "stuck.py").as_uri(), POSITIONAL)
        assert await editor.codes((tmp_path / "stuck.py").as_uri()) == ["JIT201"]
