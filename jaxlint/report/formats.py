"""Choosing the writer for an output format."""

from collections.abc import Sequence
from functools import lru_cache

from jaxlint.engine.anchors import Documents
from jaxlint.findings import Finding
from jaxlint.report import machine, terminal

FOR_PEOPLE = ("full", "concise")
WITH_FIXES = ("json", "sarif")


def render(findings: Sequence[Finding], name: str, documents: Documents, colour: bool) -> str:
    documents = lru_cache(16)(documents)
    match name:
        case "full":
            return "".join(terminal.full(each, documents, colour) for each in findings)
        case "concise":
            return "".join(terminal.concise(each, colour) for each in findings)
        case "json":
            return machine.dumped([machine.as_json(each) for each in findings])
        case "github":
            return "".join(map(machine.github, findings))
        case "gitlab":
            return machine.gitlab(findings, documents)
        case _:
            from jaxlint.report.sarif import sarif

            return sarif(findings, documents)
