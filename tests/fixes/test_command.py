"""`--fix`, `--unsafe-fixes` and `--diff` on files as people save them."""

import json
import os
import stat
import subprocess

import pytest

from jaxlint.source import files
from tests.fixes.remedies import tidy

BEFORE = tidy("""
    import jax

    @jax.jit
    def power(x, exponent=2):  # é
        return x**exponent

    @jax.jit
    def show(x):
        print(x)

    def main(x):
        for _ in range(3):
            x = jax.jit(lambda v: v * 2)(x)
        return power(x,   3)
    """)
SAFELY_FIXED = tidy("""
    import jax

    @jax.jit
    def power(x, exponent=2):  # é
        return x**exponent

    @jax.jit
    def show(x):
        print(x)

    def main(x):
        jit_fn = jax.jit(lambda v: v * 2)
        for _ in range(3):
            x = jit_fn(x)
        return power(x,   exponent=3)
    """)
FULLY_FIXED = SAFELY_FIXED.replace("print(x)", 'jax.debug.print("{}", x)')

WAYS_TO_SAVE = {
    "plain.py": str.encode,
    "bom.py": lambda text: text.encode("utf-8-sig"),
    "latin1.py": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "crlf.py": lambda text: text.replace("\n", "\r\n").encode(),
    "cr.py": lambda text: text.replace("\n", "\r").encode(),
    "mixed.py": lambda text: text.replace("\n", "\r\n", 3).encode(),
    "tabs.py": lambda text: text.replace("    ", "\t").encode(),
    "form_feed.py": lambda text: text.replace("\n\n", "\n\f\n").encode(),
    "no_last_line_end.py": lambda text: text.rstrip().encode(),
    "newer_syntax.py": lambda text: f"{text}type Pair[T = int] = tuple[T, T]\n".encode(),
}


def saved(text):
    return {name: save(text) for name, save in WAYS_TO_SAVE.items()}


def test_only_the_edits_change_and_only_once(jaxlint, write):
    folder = write(saved(BEFORE))
    (folder / "plain.py").chmod(0o751)

    def on_disk():
        return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}

    assert jaxlint("--fix").returncode == 1
    assert on_disk() == saved(SAFELY_FIXED)
    assert jaxlint("--fix", "--unsafe-fixes").returncode == 0
    assert on_disk() == saved(FULLY_FIXED)
    status = (folder / "plain.py").stat()
    assert stat.S_IMODE(status.st_mode) == 0o751

    assert jaxlint("--fix", "--unsafe-fixes").returncode == 0
    assert on_disk() == saved(FULLY_FIXED)
    assert (folder / "plain.py").stat().st_mtime_ns == status.st_mtime_ns


def test_diff_writes_nothing_and_is_a_patch(jaxlint, write):
    path = write({"train.py": BEFORE}) / "train.py"
    done = jaxlint("--diff")
    assert (done.returncode, path.read_text("utf-8")) == (1, BEFORE)
    subprocess.run(["git", "apply", "-p0"], input=done.stdout.encode(), cwd=path.parent, check=True)
    assert path.read_text("utf-8") == SAFELY_FIXED


def test_hard_links_survive(jaxlint, write):
    folder = write({"train.py": BEFORE})
    os.link(folder / "train.py", folder / "link")
    jaxlint("--fix", "--no-cache")
    assert (folder / "link").read_text("utf-8") == SAFELY_FIXED
    assert sorted(os.listdir(folder)) == ["link", "train.py"]


def test_a_linked_file_is_restored_when_the_write_fails(write, monkeypatch):
    folder = write({"train.py": "old"})
    os.link(folder / "train.py", folder / "link")
    write_in_place = files._write_in_place

    def run_out_of_room(filename, data):
        write_in_place(filename, data[:3])
        if data[3:]:
            raise OSError("no space left")

    monkeypatch.setattr(files, "_write_in_place", run_out_of_room)
    with pytest.raises(OSError, match="no space"):
        files.write_atomically(str(folder / "train.py"), b"new and longer")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "link": "old",
        "train.py": "old",
    }


def test_an_ignored_finding_is_not_fixed(jaxlint, write):
    text = BEFORE.replace("  3)", "  3)  # jaxlint: ignore[JIT201]")
    path = write({"train.py": text}) / "train.py"
    jaxlint("--fix", "--ignore", "JIT301")
    assert path.read_text("utf-8") == text


def test_a_notebook_keeps_its_magics_outputs_and_metadata(jaxlint, write, notebook):
    def study(imports, decorator, loop):
        content = json.loads(
            notebook(
                f"%load_ext autoreload\n{imports}",
                f"@{decorator}\ndef scale(x, flip=False):\n    return -x if flip else x",
                f"%%time\n{loop}",
            )
        )
        content["cells"][2]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "é"}]
        return json.dumps(content, indent=1) + "\n"

    before = study("import jax", "jax.jit", "for i in range(3):\n    jax.jit(lambda v: v)(1.0)")
    after = study(
        "from functools import partial\n\nimport jax",
        'partial(jax.jit, static_argnames="flip")',
        "jit_fn = jax.jit(lambda v: v)\nfor i in range(3):\n    jit_fn(1.0)",
    )
    path = write({"study.ipynb": before}) / "study.ipynb"
    assert jaxlint("--fix", "--unsafe-fixes").returncode == 0
    assert path.read_text("utf-8") == after


def test_star_imports_in_a_ring_do_not_stop_the_fixes(jaxlint, write):
    ring = {
        "pkg/__init__.py": "from pkg.a import *\n",
        "pkg/a.py": "from pkg import helper\n",
        "run.py": "import jax\nfrom pkg import *\n\ndef main(x):\n    for _ in range(9):\n"
        "        x = jax.jit(lambda v: helper(v))(x)\n",
    }
    write(ring)
    assert [each["code"] for each in jaxlint.json("run.py")] == ["JIT301"]
