"""The marked programs in `tests/cases` and in `programs`."""

import functools

import pytest

from tests.analysis.linting import (
    case_files,
    findings_in,
    marks_in,
    project_of,
    with_its_neighbours,
)

FILES = case_files()


@functools.cache
def alone(filename):
    return findings_in(with_its_neighbours(FILES, filename), filename)


def kind(code):
    """A jit that a loop has a function make is JIT301 at that call, and JIT302 where it is made."""
    return code.replace("JIT301", "JIT302")


def rows_of(finding, filename):
    spans = [finding.span, *(related.span for related in finding.related)]
    ours = (span for span in spans if span.filename == filename)
    return {row for span in ours for row in range(span.start.row, span.end.row + 1)}


@pytest.mark.parametrize("filename", FILES, ids=lambda name: name.removeprefix("/project/"))
def test_findings_and_marks_agree(filename):
    marks, findings = (
        {(row, kind(code)) for row, code in marks_in(FILES[filename])},
        alone(filename),
    )
    covered = [{(row, kind(f.code)) for row in rows_of(f, filename)} & marks for f in findings]
    assert set().union(*covered) == marks
    assert all(covered), [f.message for f in findings]
    assert len(findings) == len(marks)


def test_every_finding_has_help_and_a_site():
    findings = [f for name in FILES for f in alone(name)]
    assert len(findings) > 90
    for finding in findings:
        assert finding.help and "\n" not in finding.message
        assert finding.site.call or finding.site.fault or finding.site.jit


def test_the_order_of_files_and_the_shortcuts_change_nothing():
    for project in (project_of(FILES), project_of(FILES, is_thorough=True)):
        for name in reversed(FILES):
            assert shown(findings_in(FILES, name, project)) == shown(alone(name)), name


def shown(findings):
    return [(f.code, f.certainty, f.span, f.message, f.related) for f in findings]
