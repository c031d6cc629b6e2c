"""SARIF 2.1.0, with what GitHub's code scanning asks for on top of the schema."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from jaxlint.catalog import RULES
from jaxlint.engine.anchors import Documents
from jaxlint.findings import Finding, Fix, Span
from jaxlint.report.evidence import is_refuted
from jaxlint.report.machine import (
    dumped,
    file_span,
    fingerprints,
    repository_path,
    with_cell,
    with_verdict,
)
from jaxlint.report.pages import page
from jaxlint.version import __version__

Json = dict[str, object]


def sarif(findings: Sequence[Finding], documents: Documents) -> str:
    codes = sorted({each.code for each in findings})
    driver = {"name": "jaxlint", "version": __version__, "rules": [_rule(code) for code in codes]}
    results = [
        _result(finding, codes.index(finding.code), fingerprint)
        for finding, fingerprint in zip(findings, fingerprints(findings, documents), strict=True)
    ]
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return dumped({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _rule(code: str) -> Json:
    rule, markdown = RULES[code], page(code)
    return {
        "id": code,
        "name": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(f"{rule.summary}. `jaxlint rule {code}` explains it."),
        "help": {"text": markdown, "markdown": markdown},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, rule_index: int, fingerprint: str) -> Json:
    advice = f"\nhelp: {finding.help}" if finding.help else ""
    properties: Json = {"certainty": finding.certainty}
    if finding.verification:
        properties["verification"] = finding.verification._asdict()
    result: Json = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": "note" if is_refuted(finding) else finding.severity,
        "message": _message(with_verdict(finding) + advice),
        "locations": [_location(finding.span)],
        "relatedLocations": [
            {"id": number, **_location(span), "message": _message(with_cell(message, span))}
            for number, (span, message) in enumerate(finding.related, 1)
        ],
        "partialFingerprints": {"jaxlint/v1": fingerprint},
        "properties": properties,
    }
    if finding.fix and finding.span.cell is None:
        result["fixes"] = [_fix(finding.fix, finding.span.filename)]
    return result


def _message(text: str) -> Json:
    """A single brace would start a placeholder, such as `{0}`."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _fix(fix: Fix, filename: str) -> Json:
    replacements = [
        {"deletedRegion": _region(span), "insertedContent": {"text": content}}
        for span, content in fix.edits
    ]
    change = {"artifactLocation": _artifact(filename), "replacements": replacements}
    return {
        "description": _message(fix.message),
        "artifactChanges": [change],
        "properties": {"applicability": "safe" if fix.safe else "unsafe"},
    }


def _location(span: Span) -> Json:
    physical = {"artifactLocation": _artifact(span.filename), "region": _region(file_span(span))}
    return {"physicalLocation": physical}


def _artifact(filename: str) -> Json:
    path = repository_path(filename)
    return {"uri": Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))}


def _region(span: Span) -> Json:
    return {
        "startLine": span.start.row,
        "startColumn": span.start.column,
        "endLine": span.end.row,
        "endColumn": span.end.column,
    }
