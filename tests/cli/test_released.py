"""What users have committed keeps working.

The files in tests/released were written by jaxlint 0.1.0 (commit e4f6aad), with `--write-baseline`
and `--add-noqa`. Never write them anew: a later release has to read them as they are.
"""

import json
import shutil
from pathlib import Path

RELEASED = Path(__file__).parents[1] / "released"


def test_a_released_baseline_hides_its_findings(jaxlint, tmp_path):
    shutil.copytree(RELEASED / "baseline", tmp_path, dirs_exist_ok=True)
    baseline = json.loads((tmp_path / "jaxlint-baseline.json").read_text())
    assert baseline["version"] == 1
    assert jaxlint.json() == []
    hidden = [
        (Path(each["filename"]).relative_to(tmp_path).as_posix(), each["code"])
        for each in jaxlint.json("--no-baseline")
    ]
    assert sorted(hidden) == [(each["path"], each["code"]) for each in baseline["findings"]]


def test_released_comments_hide_their_findings(jaxlint, tmp_path):
    shutil.copytree(RELEASED / "comments", tmp_path, dirs_exist_ok=True)
    assert jaxlint.json() == []
    hidden = sorted(each["code"] for each in jaxlint.json("--ignore-noqa"))
    assert hidden == ["JIT101", "JIT201", *["JIT401"] * 5, "JIT402", "JIT405"]
