"""Choosing the writer for an output format."""

from collections.abc import Sequence
from functools import lru_cache

from jaxlint.engine.anchors import Documents
from jaxlint.findings import Finding
from jaxlint.report import machine, terminal
from jaxlint.report.folding import entries

FOR_PEOPLE = ("full", "concise", "grouped")
WITH_FIXES = ("json", "json-lines", "rdjson", "sarif")

_ONE_BY_ONE = {
    "json-lines": machine.json_line,
    "github": machine.github,
    "azure": machine.azure,
    "pylint": machine.pylint,
}


def render(findings: Sequence[Finding], name: str, documents: Documents, colour: bool) -> str:
    documents = lru_cache(16)(documents)
    match name:
        case "full":
            return "".join(terminal.full(each, documents, colour) for each in entries(findings))
        case "concise":
            return "".join(terminal.concise(each, colour) for each in findings)
        case "grouped":
            return terminal.grouped(findings, colour)
        case "json":
            return machine.dumped([machine.as_json(each) for each in findings])
        case "gitlab":
            return machine.gitlab(findings, documents)
        case "junit":
            from jaxlint.report.junit import junit

            return junit(findings)
        case "rdjson":
            from jaxlint.report.rdjson import rdjson

            return rdjson(findings, documents)
        case "sarif":
            from jaxlint.report.sarif import sarif

            return sarif(findings, documents)
        case _:
            return "".join(map(_ONE_BY_ONE[name], findings))
