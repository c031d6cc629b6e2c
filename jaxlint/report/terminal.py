"""The formats for people: `full`, `concise`, `grouped`, the statistics and the closing summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from jaxlint.catalog import RULES
from jaxlint.engine.anchors import Documents
from jaxlint.engine.spans import in_order
from jaxlint.findings import Finding, Verification
from jaxlint.report.evidence import VERDICT_STYLES, describe
from jaxlint.report.folding import Entry
from jaxlint.report.frames import Mark, frame
from jaxlint.report.text import (
    SEVERITY_STYLES,
    counted,
    paint,
    place,
    place_in_file,
    printable,
    shown_path,
)
from jaxlint.source import Unreadable

_DOUBTS = {
    "latent": "it costs as soon as a caller, or the data, does the ordinary thing",
    "suspect": "the source shows neither that it costs nor that it does not",
}


def concise(finding: Finding, colour: bool) -> str:
    return f"{paint(place(finding.span), 'bold', colour)}: {_one_line(finding, colour)}\n"


def grouped(findings: Sequence[Finding], colour: bool) -> str:
    lines = []
    for filename, of_file in groupby(findings, lambda each: each.span.filename):
        group = list(of_file)
        digits = max(len(str(each.span.start.row)) for each in group)
        here = [(place_in_file(each.span, digits), each) for each in group]
        width = max(len(where) for where, _ in here)
        lines.append(f"{paint(shown_path(filename), 'bold', colour)}:")
        lines += (f"  {where:{width}} {_one_line(each, colour)}" for where, each in here)
        lines.append("")
    return "".join(line + "\n" for line in lines)


def _one_line(finding: Finding, colour: bool) -> str:
    code = paint(finding.code, SEVERITY_STYLES[finding.severity], colour)
    return f"{code} {printable(finding.message)}{_bracketed_verdict(finding, colour)}"


def full(entry: Entry, documents: Documents, colour: bool) -> str:
    finding, others, same_trace = entry
    code = paint(finding.code, SEVERITY_STYLES[finding.severity], colour)
    lines = [f"{code} {paint(printable(finding.message), 'bold', colour)}"]
    lines += _frames(finding, documents, colour)
    if finding.certainty in _DOUBTS:
        lines.append(f"{paint(finding.certainty, 'cyan', colour)}: {_DOUBTS[finding.certainty]}")
    if finding.help:
        lines.append(f"{paint('help', 'cyan', colour)}: {printable(finding.help)}")
    if finding.verification:
        lines.append(_verdict(finding.verification, colour))
    if others:
        heading = f"the same cause gives {counted(len(others), 'more finding')}"
        lines.append(f"{paint('also', 'cyan', colour)}: {heading}")
        lines += (_other_place(each, colour) for each in others)
    if same_trace:
        heading = f"tracing the same function gives {counted(len(same_trace), 'more error')}"
        lines.append(f"{paint('also', 'cyan', colour)}: {heading}")
        lines += (f"  {_hedged_place(each)} {_one_line(each, colour)}" for each in same_trace)
    return "\n".join(lines) + "\n\n"


def _other_place(finding: Finding, colour: bool) -> str:
    return f"  {_hedged_place(finding)}{_bracketed_verdict(finding, colour)}"


def _hedged_place(finding: Finding) -> str:
    doubt = f" ({finding.certainty})" if finding.certainty in _DOUBTS else ""
    return place(finding.span) + doubt


def _bracketed_verdict(finding: Finding, colour: bool) -> str:
    return f" [{_verdict(finding.verification, colour)}]" if finding.verification else ""


def _verdict(verification: Verification, colour: bool) -> str:
    return paint(printable(describe(verification)), VERDICT_STYLES[verification.verdict], colour)


def _frames(finding: Finding, documents: Documents, colour: bool) -> Iterator[str]:
    marks = [Mark(finding.span, finding.label, SEVERITY_STYLES[finding.severity], primary=True)]
    marks += (Mark(each.span, each.message, "blue") for each in finding.related)
    width = max(2, *(len(str(mark.rows()[-1])) for mark in marks))
    by_source: dict[tuple[str, int | None], list[Mark]] = {}
    for mark in dict.fromkeys(marks):
        by_source.setdefault((mark.span.filename, mark.span.cell), []).append(mark)
    for (filename, cell), group in by_source.items():
        arrow = paint("-->" if group[0].primary else ":::", "blue", colour)
        yield f"{' ' * width}{arrow} {place(group[0].span)}"
        try:
            lines = documents(filename).lines(cell)
        except Unreadable:
            lines = []
        if visible := [mark for mark in group if 0 < mark.span.start.row <= len(lines)]:
            yield from frame(lines, visible, width, colour)
        for mark in group:
            if mark.label and mark not in visible:
                yield f"{' ' * width} = line {mark.span.start.row}: {printable(mark.label)}"


def tally(findings: Sequence[Finding]) -> list[tuple[str, int]]:
    """The codes with their counts, commonest first."""
    return Counter(sorted(each.code for each in findings)).most_common()


def statistics(findings: Sequence[Finding], colour: bool) -> str:
    width = len(str(len(findings)))
    return "".join(
        f"{count:>{width}}\t{paint(code, SEVERITY_STYLES[RULES[code].severity], colour)}"
        f"\t{RULES[code].name}\n"
        for code, count in tally(findings)
    )


def fixes(applied: Sequence[Finding], colour: bool) -> str:
    """What was fixed, by file and rule."""
    if not applied:
        return ""
    lines = [paint(f"Fixed {counted(len(applied), 'problem')}:", "green", colour)]
    for filename, group in groupby(sorted(applied, key=in_order), lambda each: each.span.filename):
        lines.append(f"- {shown_path(filename)}:")
        lines += (f"    {n} x {code} ({RULES[code].name})" for code, n in tally(list(group)))
    return "\n".join(lines) + "\n"


def summary(findings: Sequence[Finding], fixed: int, baselined: int) -> str:
    verdicts = Counter(each.verification.verdict for each in findings if each.verification)
    details = [f"{verdicts[each]} {each}" for each in VERDICT_STYLES if each in verdicts]
    if fixed:
        details.append(f"{fixed} fixed, {len(findings)} remaining")
    if findings or fixed:
        line = f"Found {counted(len(findings) + fixed, 'problem')}"
        line += f" ({', '.join(details)})." if details else "."
    else:
        line = "All checks passed!"
    if baselined:
        line += f" The baseline hides {counted(baselined, 'known problem')}."
    return line + "\n"


def offer(plain: int, unsafe: int) -> str:
    """How many findings `--fix` would fix, and how many more need `--unsafe-fixes`."""
    parts = [f"{plain} with `--fix`"] if plain else []
    parts += [f"{plain + unsafe} with `--fix --unsafe-fixes`"] if unsafe else []
    return f"Can fix {', or '.join(parts)}.\n" if parts else ""
