"""What identifies a finding when lines move: the code on its line, and the function round it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from jaxlint.findings import Finding
from jaxlint.source import Document, Unreadable
from jaxlint.source.lexing import masked

Documents = Callable[[str], Document]
"""Gives a file's document, or raises `Unreadable`."""

_DEFINITION = re.compile(r"\s*(?:async\s+)?(?:def|class)\s+(\w+)")
_MAX_LINE = 200


class Anchor(NamedTuple):
    line: str
    scope: str


def anchor(finding: Finding, documents: Documents) -> Anchor:
    try:
        document = documents(finding.span.filename)
        lines = document.flat_lines[: max(document.flatten(finding.span).start.row, 1)]
    except (Unreadable, LookupError):
        return Anchor("", "")
    code = lines[-1][: len(masked(lines[-1]).partition("#")[0])]
    return Anchor(" ".join(code.split())[:_MAX_LINE], _scope(lines))


def _scope(lines: list[str]) -> str:
    names, indent = [], len(lines[-1]) + 1
    for line in reversed(lines):
        code = line.lstrip()
        if code and code[0] not in "#)" and len(line) - len(code) < indent:
            indent = len(line) - len(code)
            if definition := _DEFINITION.match(line):
                names.append(definition[1])
            if not indent:
                break
    return ".".join(reversed(names))
