"""Running the rules: weighing the reasons against each candidate, and keeping the best evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import NamedTuple

from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.silence.reasons import Reason
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.catalog import CERTAINTIES, RULES, STATIC_CODES, Certainty
from jaxlint.findings import Finding, Related, Span

Weigh = Callable[[Place, Iterable[Reason]], Certainty | None]
"""How sure a finding at a place is, after the reasons against it. None: say nothing."""


class Decision(NamedTuple):
    code: str
    place: Place
    reasons: tuple[Reason, ...]
    certainty: Certainty | None


class Judge:
    def __init__(self, analysis: Analysis, least: Certainty) -> None:
        self._analysis = analysis
        self._wanted = CERTAINTIES[: CERTAINTIES.index(least) + 1]
        self.decisions: list[Decision] = []

    def run(self, codes: Collection[str]) -> list[Finding]:
        by_place: dict[tuple[Span, str], list[Finding]] = defaultdict(list)
        for code in (each for each in STATIC_CODES if each in codes):
            rule = import_module(f"jaxlint.rules.{RULES[code].name.replace('-', '_')}")
            for found in rule.check(self._analysis, partial(self._weigh, code)):
                by_place[found.span, code].append(found)
        best = (_best_of(by_place[each]) for each in sorted(by_place, reverse=True))
        on_lines = {(f.span.filename, f.span.start.row, f.code, f.message): f for f in best}
        return list(on_lines.values())[::-1]

    def _weigh(self, code: str, place: Place, reasons: Iterable[Reason]) -> Certainty | None:
        certainty: Certainty | None = "proven"
        heard = []
        for reason in reasons:
            heard.append(reason)
            assert certainty is not None
            certainty = reason.leaves and max(certainty, reason.leaves, key=CERTAINTIES.index)
            if certainty not in self._wanted:
                break
        self.decisions.append(Decision(code, place, tuple(heard), certainty))
        return certainty if certainty in self._wanted else None


def _best_of(candidates: list[Finding]) -> Finding:
    """One place is reached by many paths. Keep the one that shows the most."""
    best = max(candidates, key=_evidence)
    if best.site is None:
        return best
    callers = best.site.callers
    fewest = min((each.site.callers for each in candidates if each.site), key=len)
    needed = fewest if callers[len(callers) - len(fewest) :] == fewest else callers
    related = best.related
    shown = (best.span, *(each.span for each in related))
    if needed and not any(_share_a_row(needed[0], each) for each in shown):
        related = (*related, Related(needed[0], "this call leads to it"))
    return replace(best, related=related, site=best.site._replace(needed_calls=needed))


def _share_a_row(one: Span, other: Span) -> bool:
    overlaps = one.start.row <= other.end.row and other.start.row <= one.end.row
    return overlaps and one.filename == other.filename


def _evidence(found: Finding) -> tuple[int, bool, bool, bool]:
    site, sureness = found.site, -CERTAINTIES.index(found.certainty)
    return (
        sureness,
        found.severity == "error",
        bool(site and site.call),
        bool(site and site.callers),
    )


def unparsed(analysis: Analysis) -> Iterator[Finding]:
    """The parts of the file that are valid Python, and that libcst cannot take."""
    syntax = analysis.session.modules[analysis.file.filename].syntax
    for fragment in (each for each in syntax.fragments if each.error):
        message = "this code went unchecked: it is valid, but libcst cannot parse it"
        advice = "simplify it, or add the file to `extend-exclude`"
        yield Finding("JIT001", message, fragment.opening, "error", advice)
