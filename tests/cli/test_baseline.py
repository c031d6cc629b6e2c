"""Adopting jaxlint on an old codebase."""

import json

import pytest

from tests.cli.samples import ASSIGNMENT, BRANCH, MIXED_STYLES, brief

NAME = "jaxlint-baseline.json"


def recorded(path):
    return [(each["path"], each["code"]) for each in json.loads(path.read_text())["findings"]]


def test_old_findings_stay_hidden_as_code_moves_and_new_ones_show(jaxlint, write, notebook):
    folder = write({"src/a.py": BRANCH, "book.ipynb": notebook(BRANCH)})
    assert jaxlint("--write-baseline").returncode == 0
    assert json.loads((folder / NAME).read_text())["version"] == 1
    done = jaxlint()
    assert done.returncode == 0
    assert done.stdout == "All checks passed! The baseline hides 2 known problems.\n"

    reformatted = BRANCH.replace("x > 1:", "x>1:  # hm").replace("clip", "renamed")
    write({"src/a.py": "import os\n\n" + reformatted, "book.ipynb": notebook("1", BRANCH)})
    assert jaxlint.json(cwd=folder / "src") == jaxlint.json() == []

    write({"src/a.py": BRANCH.replace("clip", "copied") + BRANCH + ASSIGNMENT})
    assert brief(jaxlint.json()) == ["a.py:6 JIT401", "a.py:23 JIT405"]
    assert len(jaxlint.json("--no-baseline")) == len(jaxlint.json("--isolated")) == 4


def test_rewriting_part_of_a_project_keeps_the_rest(jaxlint, write):
    folder = write({"jaxlint.toml": 'baseline = "ci/known.json"'})
    write(dict.fromkeys(["kept.py", "mended.py", "deleted.py"], BRANCH))
    assert jaxlint("--write-baseline").returncode == 0
    write({"mended.py": ASSIGNMENT})
    (folder / "deleted.py").unlink()
    jaxlint("--write-baseline", "mended.py")
    expected = [("../kept.py", "JIT401"), ("../mended.py", "JIT405")]
    assert recorded(folder / "ci" / "known.json") == expected
    assert jaxlint.json("--isolated", "--baseline", "ci/known.json") == []


def test_fix_leaves_what_the_baseline_records(jaxlint, write):
    folder = write({"a.py": MIXED_STYLES})
    assert jaxlint("--write-baseline").returncode == 0
    write({"a.py": MIXED_STYLES + "\n\ndef new(x):\n    return scale(x, 4.0)\n"})
    assert jaxlint("--fix").returncode == 0
    expected = MIXED_STYLES + "\n\ndef new(x):\n    return scale(x, factor=4.0)\n"
    assert (folder / "a.py").read_text() == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (None, "No such file"),
        ("<<<<<<< HEAD", "invalid JSON"),
        ('{"version": 1, "findings": [{"path": 3}]}', "not a baseline"),
        ('{"version": 2}', "has version 2"),
    ],
)
def test_a_bad_baseline_is_named_and_not_overwritten(jaxlint, write, content, expected):
    folder = write({"a.py": b"\xff"} | ({"known.json": content} if content else {}))
    done = jaxlint("--baseline", "known.json")
    assert done.returncode == 2
    assert "known.json" in done.stderr
    assert expected in done.stderr
    if content:
        assert jaxlint("--baseline", "known.json", "--write-baseline").returncode == 2
        assert (folder / "known.json").read_text() == content
