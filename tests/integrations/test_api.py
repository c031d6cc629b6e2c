"""The Python API."""

import gc
import re
import subprocess
import sys
from pathlib import Path

import pytest

import jaxlint as api
from tests.cli.samples import BRANCH, CALLER, KERNEL, MIXED_STYLES


def test_check_gives_what_the_command_gives_and_leaves_no_trace(jaxlint, write, monkeypatch):
    folder = write({"kernel.py": KERNEL, "train.py": CALLER, "styles.py": MIXED_STYLES})
    monkeypatch.chdir(folder)
    limit = sys.getrecursionlimit()
    findings = api.check()
    assert (gc.isenabled(), sys.getrecursionlimit()) == (True, limit)
    assert len(list(folder.iterdir())) == 3
    assert [(f.code, f.message, f.span.start._asdict(), bool(f.fix)) for f in findings] == [
        (f["code"], f["message"], f["location"], bool(f["fix"])) for f in jaxlint.json()
    ]
    assert api.check([folder / "train.py"]) == api.check(folder, settings={"select": ["JIT1"]})
    assert api.check("train.py") == api.check_source(CALLER, "train.py") == findings[1:]


def test_check_source_takes_text_bytes_and_notebooks(notebook):
    (finding,) = api.check_source(BRANCH, isolated=True)
    assert (finding.name, finding.span.start) == ("branch-on-traced", api.Position(6, 8))
    assert api.check_source(BRANCH.encode("utf-8-sig"), isolated=True) == [finding]
    assert api.check_source(notebook("1", BRANCH), "n.ipynb", isolated=True)[0].span.cell == 2
    for bad in (b"\xff", "def f(:", "x = '\ud800'", "\0"):
        (finding,) = api.check_source(bad, isolated=True)
        assert finding.code == "JIT001"
        assert "internal" not in finding.message


def test_a_bad_setting_raises():
    with pytest.raises(api.ConfigError, match="did you mean `select`"):
        api.check_source("", settings={"selct": []})


def test_the_manual_is_right_and_importing_is_light(write):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    assert [name for name in api.__all__ if not (name in manual and getattr(api, name))] == []
    example, output = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", manual, re.S).groups()
    light = "import sys, jaxlint; assert not {'libcst', 'jax', 'pygls'} & set(sys.modules)\n"
    command = [sys.executable, "-c", light + example]
    assert subprocess.check_output(command, cwd=write({}), text=True) == output
