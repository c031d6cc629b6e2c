"""Carry out one remedy on a snippet in which «guillemets» mark the target."""

import textwrap

from jaxlint.findings import Finding, Remedy, Span
from jaxlint.fixes import attach_fixes
from jaxlint.source import Document
from jaxlint.source.positions import position_at

FILENAME = "/project/model.py"


def tidy(snippet):
    return textwrap.dedent(snippet).removeprefix("\n")


def propose(snippet, kind, *names, position=None, code="JIT301"):
    """The text without its marks, and a finding for each marked target."""
    text, findings = tidy(snippet), []
    while "«" in text:
        start, end = text.index("«"), text.index("»") - 1
        text = text.replace("«", "", 1).replace("»", "", 1)
        span = Span(FILENAME, position_at(text, start), position_at(text, end))
        remedy = Remedy(kind, span, names, position)
        findings.append(Finding(code, "", span, "warning", remedy=remedy))
    return text, findings


def fix_of(snippet, *remedy, **options):
    (finding,) = attach_fixes(*propose(snippet, *remedy, **options))
    return finding.fix


def fixed(snippet, *remedy, **options):
    """The snippet after its fix, or None if there is none."""
    text, findings = propose(snippet, *remedy, **options)
    (finding,) = attach_fixes(text, findings)
    if finding.fix is None:
        return None
    result = Document.from_text(FILENAME, text).edited(finding.fix.edits).text
    compile(result, FILENAME, "exec")
    return result
