"""JUnit XML, laid out as ruff's: a suite for each file, and a failed case for each finding."""

import os
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from jaxlint.findings import Finding
from jaxlint.report.evidence import is_refuted
from jaxlint.report.machine import with_verdict
from jaxlint.report.text import printable

_PACKAGE = "org.jaxlint"


def junit(findings: Sequence[Finding]) -> str:
    root = Element("testsuites", _counts(findings), name="jaxlint")
    for filename, group in groupby(findings, lambda each: printable(each.span.filename)):
        here = list(group)
        suite = SubElement(root, "testsuite", _counts(here), name=filename, package=_PACKAGE)
        suite.extend([_case(each, filename) for each in here])
    if not findings:  # Readers take a report with no case for a broken one.
        suite = SubElement(root, "testsuite", _counts([]), name="jaxlint", package=_PACKAGE)
        SubElement(suite, "testcase", name="No errors found", classname="jaxlint")
    indent(root, "    ")
    body = tostring(root, "us-ascii").decode()  # Right in any encoding that the stream may have.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _counts(findings: Sequence[Finding]) -> dict[str, str]:
    refuted = sum(map(is_refuted, findings))
    counts = {"tests": len(findings) or 1, "skipped": refuted, "failures": len(findings) - refuted}
    return {name: str(number) for name, number in counts.items()} | {"errors": "0"}


def _case(finding: Finding, filename: str) -> Element:
    name, classname = f"{_PACKAGE}.{finding.code}", os.path.splitext(filename)[0]
    case = Element("testcase", name=name, classname=classname)
    properties = SubElement(case, "properties")
    SubElement(properties, "property", name="severity", value=finding.severity)
    SubElement(properties, "property", name="certainty", value=finding.certainty)
    message = printable(with_verdict(finding))
    outcome = SubElement(case, "skipped" if is_refuted(finding) else "failure", message=message)
    outcome.text = message
    if finding.span.cell is None:
        row, column = finding.span.start
        case.attrib |= {"line": str(row), "column": str(column)}
        outcome.text = f"line {row}, col {column}, {message}"
    return case
