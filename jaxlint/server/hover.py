"""What the editor shows under the pointer: a finding and its page, or a jit's parameters."""

from lsprotocol import types

from jaxlint.findings import Finding, JitSummary, Position, Span
from jaxlint.report.evidence import describe
from jaxlint.report.pages import page
from jaxlint.server.session import OpenFile, Session


def hover(
    session: Session, file: OpenFile, cell: int | None, pointer: types.Position
) -> types.Hover | None:
    buffer = file.buffers[cell]
    position = buffer.position_of(pointer)
    sections = [
        (span, _describe_jit(jit))
        for jit in session.jits(file)
        for span in jit.mentions
        if span.filename == file.filename and _contains(span, cell, position)
    ][:1]
    findings = [each for each in session.findings(file) if _contains(each.span, cell, position)]
    sections += [(each.span, _describe_finding(file, each)) for each in findings]
    sections += {each.code: (each.span, page(each.code).strip()) for each in findings}.values()
    if not sections:
        return None
    text = "\n\n---\n\n".join(text for _, text in sections)
    return types.Hover(
        types.MarkupContent(types.MarkupKind.Markdown, text), buffer.range_of(sections[0][0])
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


def _describe_finding(file: OpenFile, finding: Finding) -> str:
    paragraphs = [f"**{finding.code}** {finding.message}"]
    if finding.help:
        paragraphs.append(f"help: {finding.help}")
    if verification := file.verdicts.get((finding.code, finding.span)):
        paragraphs.append(describe(verification))
    return "\n\n".join(paragraphs)
