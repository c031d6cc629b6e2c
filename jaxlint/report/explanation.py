"""The text of `jaxlint explain`."""

from collections.abc import Callable, Iterator

from jaxlint.catalog import RULES
from jaxlint.explanations import Explanation, Ruling
from jaxlint.findings import Finding
from jaxlint.report.text import paint, place, printable

WhyHidden = Callable[[Finding], str | None]
"""Says why a run would not show a finding, if it would not."""


def render(explanation: Explanation, code: str, why_hidden: WhyHidden, colour: bool) -> str:
    where = place(explanation.span).rpartition(":")[0]
    within = f", in `{explanation.function}`" if explanation.function else ""
    sections = {
        "How the function is called": _paths(explanation),
        "What is known": _values(explanation),
        "Rules": _rulings(explanation, why_hidden),
    }
    lines = [paint(where + printable(within), "bold", colour), f"    {printable(code.strip())}"]
    for title, section in sections.items():
        if body := [f"  {printable(line)}" for line in section]:
            lines += ["", paint(title, "cyan", colour), *body]
    return "\n".join(lines) + "\n"


def _paths(explanation: Explanation) -> Iterator[str]:
    for summary, calls in explanation.paths:
        yield summary
        yield from (f"  {place(span)}: {message}" for span, message in calls)


def _values(explanation: Explanation) -> Iterator[str]:
    for code, kinds in explanation.values:
        yield f"`{code}`: {'; or '.join(kinds)}"
    if not explanation.values:
        yield (
            "Nothing is known of the values on this line."
            if explanation.was_run
            else "The analysis evaluates nothing on this line."
        )


def _rulings(explanation: Explanation, why_hidden: WhyHidden) -> Iterator[str]:
    for ruling in explanation.rulings:
        yield from _ruling(ruling, why_hidden)
    if not explanation.rulings:
        yield "No rule saw anything to weigh here. No rule speaks of a value that is unknown."


def _ruling(ruling: Ruling, why_hidden: WhyHidden) -> Iterator[str]:
    title, reasons = f"{ruling.code} {RULES[ruling.code].name}", ", and ".join(ruling.reasons)
    if ruling.finding is None:
        yield f"{title} keeps quiet: {reasons or 'another finding here says the same'}"
        return
    yield f"{title} ({ruling.certainty}): {ruling.finding.message}"
    if reasons:
        yield f"  It is not proven: {reasons}."
    if hidden := why_hidden(ruling.finding):
        yield f"  It is not shown: {hidden}."
