"""Which findings the `full` format shows as one entry, and in what order."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from jaxlint.catalog import CERTAINTIES
from jaxlint.claims import Raises
from jaxlint.engine.spans import in_order
from jaxlint.findings import Finding
from jaxlint.report.evidence import is_refuted

_NEEDS_A_VALUE = (Raises("truth"), Raises("concrete"))
_MOST_ERRORS_APART = 3
"""With more than these, a function was hardly written to be traced, and that is the one fault."""


class Entry(NamedTuple):
    finding: Finding
    others: Sequence[Finding] = ()
    """The other findings of its code that have the same cause."""
    same_trace: Sequence[Finding] = ()
    """The other places where tracing the same function needs a tracer's value."""


def entries(findings: Sequence[Finding]) -> list[Entry]:
    """File by file, the surest first. The surest of those with one cause speaks for them all."""
    by_cause = [
        Entry(*_surest_and_rest(group))
        for group in _grouped(sorted(findings, key=in_order), _cause)
    ]
    folded = [each for each in by_cause if each.others]
    for group in _grouped((each.finding for each in by_cause if not each.others), _trace):
        if len(group) > _MOST_ERRORS_APART:
            surest, rest = _surest_and_rest(group)
            folded.append(Entry(surest, same_trace=rest))
        else:
            folded += map(Entry, group)
    return sorted(folded, key=lambda entry: _reading_order(entry.finding))


def _grouped(
    findings: Iterable[Finding], key: Callable[[Finding], Hashable]
) -> Iterable[list[Finding]]:
    """A finding with no key stands alone."""
    groups: dict[Hashable, list[Finding]] = {}
    for index, finding in enumerate(findings):
        groups.setdefault(key(finding) or index, []).append(finding)
    return groups.values()


def _cause(finding: Finding) -> Hashable:
    return finding.cause and (finding.code, finding.cause)


def _trace(finding: Finding) -> Hashable:
    """One that stands at a call needs its own entry, to show where the error is."""
    site = finding.site if finding.cause == finding.span else None
    return site.function if site and site.claim in _NEEDS_A_VALUE else None


def _surest_and_rest(group: list[Finding]) -> tuple[Finding, list[Finding]]:
    """Of those that are equally sure, one that stands at the cause shows the code to mend."""
    surest = min(group, key=lambda each: (is_refuted(each), _doubt(each), each.span != each.cause))
    return surest, [each for each in group if each is not surest]


def _doubt(finding: Finding) -> int:
    return CERTAINTIES.index(finding.certainty)


def _reading_order(finding: Finding) -> tuple[object, ...]:
    return finding.span.filename, _doubt(finding), in_order(finding)
