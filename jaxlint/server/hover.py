"""What the editor shows under the pointer: a finding and its page, or a jit's parameters."""

import re
import textwrap

from lsprotocol import types

from jaxlint.findings import Finding, JitSummary, Position, Span
from jaxlint.report.evidence import describe
from jaxlint.report.pages import page
from jaxlint.server.session import OpenFile

_FENCED = re.compile(r"(?ms)^```\w*\n(.*?)^```$")
_HEADING = re.compile(r"(?m)^#+ ")


def hover(
    file: OpenFile,
    jits: list[JitSummary],
    cell: int | None,
    pointer: types.Position,
    is_markdown: bool,
) -> types.Hover | None:
    buffer = file.buffers[cell]
    position = buffer.position_of(pointer)
    sections = [
        (span, _describe_jit(jit))
        for jit in jits
        for span in jit.mentions
        if span.filename == file.filename and _contains(span, cell, position)
    ][:1]
    findings = [each for each in file.findings if _contains(each.span, cell, position)]
    sections += [(each.span, _describe_finding(file, each, is_markdown)) for each in findings]
    for code, span in {each.code: each.span for each in findings}.items():
        sections.append((span, (page(code) if is_markdown else _plain(page(code))).strip()))
    if not sections:
        return None
    text = ("\n\n---\n\n" if is_markdown else "\n\n").join(text for _, text in sections)
    kind = types.MarkupKind.Markdown if is_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text), buffer.range_of(sections[0][0]))


def _plain(markdown: str) -> str:
    """Headings lose their marks, and code is indented. Backticks read well as they are."""
    pieces = _FENCED.split(markdown)  # Prose and code, in turn.
    return "".join(
        textwrap.indent(piece.rstrip(), "    ") if index % 2 else _HEADING.sub("", piece)
        for index, piece in enumerate(pieces)
    )


def _contains(span: Span, cell: int | None, position: Position) -> bool:
    return span.cell == cell and (span.start <= position < span.end or position == span.start)


def _describe_jit(jit: JitSummary) -> str:
    roles = {"static": jit.static, "traced": jit.traced, "donated": jit.donated}
    lines = (
        f"- {role}: {', '.join(f'`{name}`' for name in names) or 'none'}"
        for role, names in roles.items()
    )
    return "\n".join([f"`{jit.name}` is compiled by `{jit.wrapper}`", "", *lines])


def _describe_finding(file: OpenFile, finding: Finding, is_markdown: bool) -> str:
    code = f"**{finding.code}**" if is_markdown else finding.code
    doubt = "" if finding.certainty == "proven" else f" ({finding.certainty})"
    paragraphs = [f"{code} {finding.message}{doubt}"]
    if finding.help:
        paragraphs.append(f"help: {finding.help}")
    if verification := file.verdicts.get((finding.code, finding.span)):
        paragraphs.append(describe(verification))
    return "\n\n".join(paragraphs)
