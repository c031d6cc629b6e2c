"""Which findings the `full` format shows as one entry, and in what order."""

from collections.abc import Sequence
from typing import NamedTuple

from jaxlint.catalog import CERTAINTIES
from jaxlint.engine.spans import in_order
from jaxlint.findings import Finding
from jaxlint.report.evidence import is_refuted


class Entry(NamedTuple):
    finding: Finding
    others: list[Finding]
    """The other findings of its code that have the same cause."""


def entries(findings: Sequence[Finding]) -> list[Entry]:
    """File by file, the surest first. The surest of those with one cause speaks for them all."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(sorted(findings, key=in_order)):
        key = (finding.code, finding.cause) if finding.cause else index
        groups.setdefault(key, []).append(finding)
    folded = []
    for group in groups.values():
        surest = min(group, key=lambda each: (is_refuted(each), _doubt(each)))
        folded.append(Entry(surest, [each for each in group if each is not surest]))
    return sorted(folded, key=lambda entry: _reading_order(entry.finding))


def _doubt(finding: Finding) -> int:
    return CERTAINTIES.index(finding.certainty)


def _reading_order(finding: Finding) -> tuple[object, ...]:
    return finding.span.filename, _doubt(finding), in_order(finding)
