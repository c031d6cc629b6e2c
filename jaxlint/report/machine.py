"""The formats for programs: JSON, Pylint's lines, and those of GitHub, GitLab and Azure."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence

from jaxlint.catalog import RULES
from jaxlint.engine.anchors import Documents, anchor
from jaxlint.engine.workspace import digest
from jaxlint.findings import Finding, Fix, Span
from jaxlint.report.evidence import describe, is_refuted
from jaxlint.report.terminal import tally
from jaxlint.report.text import place, printable, relative, shown_path
from jaxlint.source.positions import START

_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})
_AZURE_DATA = str.maketrans({"%": "%AZP25"})
_AZURE_PROPERTY = _AZURE_DATA | str.maketrans({";": "%3B", "]": "%5D"})


def dumped(value: object, indent: int | None = 2) -> str:
    """JSON in printable ASCII, with no `##[` or `##vso[` for a CI runner to obey."""
    text = json.dumps(value, indent=indent)
    return text.replace("##[", r"##\u005b").replace("##vso[", r"##vso\u005b") + "\n"


def json_line(finding: Finding) -> str:
    return dumped(as_json(finding), indent=None)


def as_json(finding: Finding) -> dict[str, object]:
    item = {
        "code": finding.code,
        "name": finding.name,
        "message": finding.message,
        "severity": finding.severity,
        "certainty": finding.certainty,
        "filename": finding.span.filename,
        **_json_span(finding.span),
        "help": finding.help,
        "related": [
            {"filename": span.filename, **_json_span(span), "message": message}
            for span, message in finding.related
        ],
        "fix": finding.fix and _json_fix(finding.fix),
    }
    if finding.verification:
        item["verification"] = finding.verification._asdict()
    return item


def _json_span(span: Span) -> dict[str, object]:
    return {"cell": span.cell, "location": span.start._asdict(), "end_location": span.end._asdict()}


def _json_fix(fix: Fix) -> dict[str, object]:
    return {
        "applicability": "safe" if fix.safe else "unsafe",
        "message": fix.message,
        "edits": [{"content": content, **_json_span(span)} for span, content in fix.edits],
    }


def json_statistics(findings: Sequence[Finding]) -> str:
    return dumped([{"code": c, "name": RULES[c].name, "count": n} for c, n in tally(findings)])


def repository_path(filename: str) -> str:
    """The name from the root of a CI job's checkout, or else from the working directory."""
    for root in (os.environ.get("GITHUB_WORKSPACE"), os.environ.get("CI_PROJECT_DIR"), None):
        if (path := relative(filename, root)) != filename:
            break
    return path.replace(os.sep, "/")


def with_cell(message: str, span: Span) -> str:
    """CI systems know nothing of cells, so the message has to name the place."""
    return f"cell {span.cell}, line {span.start.row}: {message}" if span.cell else message


def with_verdict(finding: Finding) -> str:
    verdict = f" [{describe(finding.verification)}]" if finding.verification else ""
    return with_cell(finding.message, finding.span) + verdict


def file_span(span: Span) -> Span:
    """A cell's rows are not the file's, so a notebook's findings stand at its start."""
    return Span(span.filename, START, START) if span.cell else span


def fingerprints(findings: Sequence[Finding], documents: Documents) -> Iterator[str]:
    """Unique names for the findings, which they keep when lines move."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        key = repository_path(finding.span.filename), finding.code, *anchor(finding, documents)
        seen[key] += 1
        yield digest(json.dumps([key, seen[key]]).encode())


def github(finding: Finding) -> str:
    filename, start, end, _ = file_span(finding.span)
    properties = {
        "title": f"jaxlint ({finding.code})",
        "file": repository_path(filename),
        "line": start.row,
        "col": start.column,
        "endLine": end.row,
        "endColumn": end.column,
    }
    if start.row != end.row:
        del properties["col"], properties["endColumn"]
    lines = [f"{place(finding.span)}: {finding.code} {finding.message}"]
    lines += (f"{place(span)}: {message}" for span, message in finding.related)
    if finding.help:
        lines.append(f"help: {finding.help}")
    if finding.verification:
        lines.append(describe(finding.verification))
    listed = ",".join(
        f"{key}={printable(str(value).translate(_GITHUB_PROPERTY))}"
        for key, value in properties.items()
    )
    message = "\n".join(map(printable, lines)).translate(_GITHUB_DATA)
    return f"::{'notice' if is_refuted(finding) else finding.severity} {listed}::{message}\n"


def azure(finding: Finding) -> str:
    filename, start, _, _ = file_span(finding.span)
    properties = {
        "type": "warning" if is_refuted(finding) else finding.severity,  # It has no third level.
        "sourcepath": filename,
        "linenumber": start.row,
        "columnnumber": start.column,
        "code": finding.code,
    }
    listed = "".join(
        f"{key}={printable(str(value)).translate(_AZURE_PROPERTY)};"
        for key, value in properties.items()
    )
    message = printable(with_verdict(finding)).translate(_AZURE_DATA)
    return f"##vso[task.logissue {listed}]{message}\n"


def pylint(finding: Finding) -> str:
    filename, start, _, _ = file_span(finding.span)
    message = printable(with_verdict(finding))
    return f"{shown_path(filename)}:{start.row}: [{finding.code}] {message}\n"


def gitlab(findings: Sequence[Finding], documents: Documents) -> str:
    return dumped(list(map(_gitlab_item, findings, fingerprints(findings, documents))))


def _gitlab_item(finding: Finding, fingerprint: str) -> dict[str, object]:
    filename, start, end, _ = file_span(finding.span)
    severity = "major" if finding.severity == "error" else "minor"
    return {
        "check_name": finding.code,
        "description": f"{finding.code}: {with_verdict(finding)}",
        "severity": "info" if is_refuted(finding) else severity,
        "fingerprint": fingerprint,
        "location": {
            "path": repository_path(filename),
            "positions": {
                "begin": {"line": start.row, "column": start.column},
                "end": {"line": end.row, "column": end.column},
            },
        },
    }
