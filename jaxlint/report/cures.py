"""What `verify --fix` says of each fix: its proof, or why it was dropped."""

from collections.abc import Sequence

from jaxlint.engine.spans import in_order
from jaxlint.report.text import counted, paint, place, printable
from jaxlint.verify.curing.verdicts import Dropped, ErrorEnded, Saving, Verdict


def as_text(verdicts: Sequence[Verdict], colour: bool) -> str:
    lines = []
    for verdict in sorted(verdicts, key=lambda each: (not each.is_proven, in_order(each.finding))):
        finding = verdict.finding
        word, style = ("proven", "green") if verdict.is_proven else ("dropped", "yellow")
        what = finding.fix.message if finding.fix else finding.name
        lines.append(f"{place(finding.span)}: {finding.code} {printable(what)}\n")
        lines.append(f"  {paint(word, style, colour)}: {printable(_reason(verdict.result))}\n")
    return "".join(lines)


def _reason(result: Saving | ErrorEnded | Dropped) -> str:
    if isinstance(result, Dropped):
        return result.reason
    if isinstance(result, ErrorEnded):
        return f"the {result.error} ends and the command passes; no earlier result to compare"
    compiles = f"{counted(result.before, 'compile')} to {result.after}"
    parts = [f"{compiles} in the whole run" if result.is_of_run else compiles]
    if result.seconds >= 0.005:
        parts.append(f"{result.seconds:.{1 if result.seconds >= 1 else 2}f} s saved")
    parts.append("results equal" if result.is_exact else "results equal but for rounding")
    return ", ".join(parts)
