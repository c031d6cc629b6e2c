"""Carry out one remedy on a snippet in which «guillemets» mark the target."""

import textwrap

from jaxlint.analysis.index.project import Project
from jaxlint.config import Configs
from jaxlint.engine.workspace import Workspace
from jaxlint.findings import Finding, Remedy, Span
from jaxlint.fixes import remedies
from jaxlint.fixes.code.text import Text
from jaxlint.source import Document
from jaxlint.source.positions import position_at

FILENAME = "/project/model.py"


def tidy(snippet):
    return textwrap.dedent(snippet).removeprefix("\n")


def marked(snippet, kind, *names, position=None, code="JIT301"):
    """The text without its marks, and a finding for each marked target."""
    text, findings = tidy(snippet), []
    while "«" in text:
        start, end = text.index("«"), text.index("»") - 1
        text = text.replace("«", "", 1).replace("»", "", 1)
        span = Span(FILENAME, position_at(text, start), position_at(text, end))
        remedy = Remedy(kind, span, names, position)
        findings.append(Finding(code, "", span, "warning", remedy=remedy))
    return text, findings


def opened(text):
    workspace = Workspace(Configs())
    workspace.overlays[FILENAME] = Document.from_text(FILENAME, text)
    project = Project(workspace, {}, ())
    project.begin(FILENAME, text)
    return remedies.open_file(project, FILENAME)


def fix_of(snippet, *remedy, **options):
    """The first proposal, or None."""
    text, (finding,) = marked(snippet, *remedy, **options)
    return next(iter(remedies.propose(opened(text), finding)), None)


def fixed(snippet, *remedy, **options):
    """The snippet after its fix, or None if there is none."""
    if (proposal := fix_of(snippet, *remedy, **options)) is None:
        return None
    result = Text(marked(snippet, *remedy, **options)[0]).changed(proposal.changes)
    compile(result, FILENAME, "exec")
    return result
