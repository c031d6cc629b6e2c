"""Lint the result of each fix, and drop those that leave their finding or bring a new one.

All the fixes of a file are tried at once, and what goes wrong is traced back to one of them by its
place. So a file is linted a few times, however many fixes it has.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from jaxlint.findings import Finding
from jaxlint.fixes.choice import compatible, still_parses
from jaxlint.fixes.code.text import Change, Proposal, Text

Lint = Callable[[str], list[Finding]]
Key = tuple[str, int]
"""A finding's code, and its offset in the text before the fixes."""

_MOST_TRIALS = 16


class _Result:
    """The text after some changes, and the way back from its offsets."""

    def __init__(self, before: Text, changes: Sequence[Change]) -> None:
        self.text = Text(before.changed(changes))
        self._changes = changes
        self._starts, shift = list[int](), 0
        for change in changes:
            self._starts.append(change.start + shift)
            shift += len(change.content) - (change.end - change.start)

    def source_of(self, offset: int) -> tuple[int, Change | None]:
        """The offset before the changes, and the change that wrote this place, if one did."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset, None
        change, beyond = self._changes[index], offset - self._starts[index]
        if beyond < len(change.content):
            return change.start, change
        return change.end + beyond - len(change.content), None


class Trial:
    def __init__(
        self, text: Text, lint: Lint, before: Iterable[Finding], functions: Sequence[range]
    ) -> None:
        """`functions` are the offsets of the outermost functions, in order."""
        self._text, self._lint = text, lint
        self._before = set(map(self._key, before))
        self._functions = functions
        self._starts = [each.start for each in functions]

    def _key(self, finding: Finding) -> Key:
        return finding.code, self._text.offset(finding.span.start)

    def run(self, proposals: Mapping[Finding, Sequence[Proposal]]) -> dict[Finding, Proposal]:
        """For each finding, the first of its proposals that passes."""
        waiting = {finding: list(some) for finding, some in proposals.items() if some}
        passed: dict[Finding, Proposal] = {}
        batches = [list(waiting)] if waiting else []
        for _ in range(_MOST_TRIALS):
            if not batches:
                break
            batch = batches.pop(0)
            together, changes = compatible(self._text, ((f, waiting[f][0].changes) for f in batch))
            tried = {finding: waiting[finding][0] for finding in together}
            failed, doubted = self._judge(tried, changes)
            passed |= {f: each for f, each in tried.items() if f not in failed and f not in doubted}
            for finding in failed:
                del waiting[finding][0]
            later = [f for f in batch if f not in tried or (f in failed and waiting[f])]
            suspects = [f for f in together if f in doubted and f not in failed]
            batches += filter(None, (later, suspects[::2], suspects[1::2]))
        return passed

    def _judge(
        self, tried: Mapping[Finding, Proposal], changes: Sequence[Change]
    ) -> tuple[set[Finding], set[Finding]]:
        """The findings whose proposals failed, and those among which one did."""
        failed, doubted = set[Finding](), set[Finding]()
        groups = (
            self._suspects(tried, changes) if still_parses(self._text, changes) else [set(tried)]
        )
        for group in groups:
            is_one = len({tried[each].changes for each in group}) == 1
            (failed if is_one else doubted).update(group)
        return failed, doubted

    def _suspects(
        self, tried: Mapping[Finding, Proposal], changes: Sequence[Change]
    ) -> list[set[Finding]]:
        """For each finding that should not be there, the fixes that may be to blame."""
        result = _Result(self._text, changes)
        targets = {self._key(each): each for each in tried}
        after = [
            ((each.code, offset), change, each)
            for each in self._lint(result.text.content)
            for offset, change in [result.source_of(result.text.offset(each.span.start))]
        ]
        stayed = {key for key, _, _ in after} & self._before
        # A finding in code that has moved is no new one.
        displaced = Counter(code for code, _ in self._before - stayed - targets.keys())
        authors: dict[object, set[Finding]] = {}
        for finding, proposal in tried.items():
            for change in proposal.changes:
                for place in (change, self._function_at(change.start)):
                    authors.setdefault(place, set()).add(finding)

        groups = []
        for key, written_by, finding in after:
            if key in targets:
                groups.append({targets[key]})
            elif key in stayed:
                continue
            elif displaced[finding.code]:
                displaced[finding.code] -= 1
            else:
                here = (r.span for r in finding.related if r.span.filename == finding.span.filename)
                linked = [result.source_of(result.text.offset(each.start)) for each in here]
                places = [(key[1], written_by), *linked]
                near = (authors.get(by or self._function_at(at) or (), set()) for at, by in places)
                groups.append(set[Finding]().union(*near) or set(tried))
        return groups

    def _function_at(self, offset: int) -> range | None:
        index = bisect_right(self._starts, offset) - 1
        return self._functions[index] if index >= 0 and offset in self._functions[index] else None
