"""Lint text in memory, and compare the findings with `# expect:` marks."""

import re
import textwrap
from pathlib import Path

from jaxlint.analysis.project import Project
from jaxlint.rules import STATIC_CODES, lint

CASES = Path(__file__).parents[1] / "cases"
ROOT = "/project"


def case_files():
    return {f"{ROOT}/{p.relative_to(CASES)}": p.read_text() for p in sorted(CASES.rglob("*.py"))}


def files_of(sources):
    return {f"{ROOT}/{name}": textwrap.dedent(text) for name, text in sources.items()}


def findings_in(files, filename, project=None):
    project = project or Project(files.get, {})
    return lint(project, filename, files[filename], STATIC_CODES).findings


def marks_in(text):
    return {
        (row, code)
        for row, line in enumerate(text.split("\n"), 1)
        for mark in re.findall(r"# expect: (.*)", line)
        for code in mark.split()
        if code in STATIC_CODES
    }


def assert_marks_are_met(sources, jit_wrappers=None):
    """Each marked line must have its finding, and no other line may have any."""
    files = files_of(sources)
    project = Project(files.get, jit_wrappers or {})
    for filename, text in files.items():
        if filename.endswith(".py"):
            found = {(f.span.start.row, f.code) for f in findings_in(files, filename, project)}
            assert found == marks_in(text), filename
