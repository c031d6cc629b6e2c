"""Find, in few runs, the fixes that a command proves.

The fixes are tried together, and a group that fails is halved. Whatever is kept has run together.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from jaxlint.fixes.choice import compatible
from jaxlint.fixes.code.text import Change
from jaxlint.verify.child import describe_exit
from jaxlint.verify.curing.candidates import Candidate, Point, Source
from jaxlint.verify.curing.comparison import Likeness, Reference, likeness
from jaxlint.verify.curing.running import Outcome, Version, run
from jaxlint.verify.curing.verdicts import Dropped, ErrorEnded, NoProof, Saving
from jaxlint.verify.watching import Watch

_ERROR = re.compile(r"[\w.]+(Error|Exception)\b")
_PATIENCE = 5
_GRACE_SECONDS = 30
"""A fix may make a loop endless, so a run gets some times as long as the first took, and this."""


class Trials:
    """A candidate that collides with a kept one gets no verdict: it has to be made afresh."""

    def __init__(
        self, request: Watch, sources: dict[str, Source], candidates: Sequence[Candidate]
    ) -> None:
        self._request, self._sources, self._candidates = request, sources, candidates
        self._points = sorted({point for each in candidates for point in each.points})
        self.kept: list[Candidate] = []
        self.verdicts: dict[Candidate, Saving | ErrorEnded | Dropped] = {}

    def hold(self) -> None:
        """Raises `NoProof`."""
        first = self._run([], "as it is")
        if first.status is None:
            raise NoProof("was killed at the time limit", first.last_lines)
        if first.status == 0 and not first.has_jax:
            raise NoProof("never imported JAX in a Python that jaxlint could watch")
        if self._request.timeout is None and first.status == 0:
            limit = _PATIENCE * first.seconds + _GRACE_SECONDS
            self._request = replace(self._request, timeout=limit)
        current = self._end_errors(first) if first.status else first
        waiting = [each for each in self._candidates if each not in self.kept]
        for candidate in waiting:
            if reason := _out_of_reach(candidate, current):
                self.verdicts[candidate] = Dropped(reason)
        waiting = [each for each in waiting if each not in self.verdicts]
        if waiting or self.kept:
            self._lower_compiles(waiting, self._reference(current, waiting))

    def versions(self, added: Sequence[Candidate] = ()) -> dict[str, Version]:
        found = {}
        for filename, source in self._sources.items():
            found[filename] = Version(source)
            if changes := self._together(filename, added)[1]:
                edits = [source.text.as_edit(filename, each) for each in changes]
                found[filename] = Version(Source(source.document.edited(edits)), changes)
        return found

    def _together(
        self, filename: str, added: Sequence[Candidate]
    ) -> tuple[list[Candidate], list[Change]]:
        offered = ((c, c.changes) for c in (*self.kept, *added) if c.filename == filename)
        return compatible(self._sources[filename].text, offered)

    def _fitting(self, group: Sequence[Candidate]) -> list[Candidate]:
        fitting = {each for name in self._sources for each in self._together(name, group)[0]}
        return [each for each in group if each in fitting]

    def _run(self, added: Sequence[Candidate], how: str = "") -> Outcome:
        if self._request.progress:
            count = len(self.kept) + len(added)
            self._request.progress(f"running the command {how or f'with {count} of the fixes'}")
        try:
            versions = self.versions(added)
        except SyntaxError as error:  # Each parses alone, which need not hold for all together.
            return Outcome(set(), status=1, last_lines=[f"SyntaxError: {error.msg}"])
        return run(self._request, versions, self._points)

    def _end_errors(self, first: Outcome) -> Outcome:
        """Fix the last error that was seen, until none is left. An earlier one was caught."""
        outcome, ended = first, dict[Candidate, ErrorEnded]()
        while outcome.status and outcome.errors:
            points, error = outcome.errors[-1]
            blamed = [c for c in self._candidates if c.fault in points and c not in ended]
            if not (more := self._fitting([*ended, *blamed])[len(ended) :]):
                break
            ended |= dict.fromkeys(more, ErrorEnded(error))
            outcome = self._run([*ended])
        assert first.status
        if outcome.status != 0:
            tried = ", even with the fixes for its errors" if ended else " where no fix helps"
            raise NoProof(describe_exit(first.status) + tried, outcome.last_lines)
        for point in (each for each in first.results if each.kind == "call"):
            before, after = first.results[point], outcome.results.get(point, [])
            if after and likeness(before, after[: len(before)]) is Likeness.DIFFERENT:
                raise NoProof(f"gives other results at {_where(point)} once its error is fixed")
        self.kept += ended
        self.verdicts |= ended
        return outcome

    def _reference(self, current: Outcome, waiting: Sequence[Candidate]) -> Reference:
        again = self._run([], "again, to see that it repeats itself")
        if again.status != 0:
            raise NoProof(f"is not deterministic: a second run {_ending(again)}", again.last_lines)
        reference = Reference(current, again)
        for candidate in (*self.kept, *waiting):
            # What lies further off may hold a time, and is left out if it varies.
            judged = candidate.calls & current.ran or candidate.around & current.results.keys()
            varying = judged & reference.unsteady
            if varying and (varying == judged or candidate.calls & varying):
                where = _where(min(varying))
                raise NoProof(f"is not deterministic: two runs gave other results at {where}")
        return reference

    def _lower_compiles(self, waiting: list[Candidate], reference: Reference) -> None:
        current, groups = reference.outcome, [waiting]
        while groups:
            offered = groups.pop(0)
            if not (group := self._fitting(offered)):
                continue
            if later := [each for each in offered if each not in group]:
                groups.append(later)
            outcome = self._run(group)
            if harm := self._harm(reference, outcome):
                if len(group) == 1:
                    self.verdicts[group[0]] = Dropped(harm)
                else:
                    groups[:0] = group[: len(group) // 2], group[len(group) // 2 :]
                continue
            judged = {c: _gain(c, reference, current, outcome, len(group) == 1) for c in group}
            good = [each for each in group if isinstance(judged[each], Saving)]
            for candidate, verdict in judged.items():
                if verdict is None:
                    groups.append([candidate])
                elif good == group or isinstance(verdict, Dropped):
                    self.verdicts[candidate] = verdict
            if good == group:
                self.kept, current = self.kept + group, outcome
            else:
                groups.insert(0, good)

    def _harm(self, reference: Reference, outcome: Outcome) -> str | None:
        if outcome.status != 0:
            lines = [*filter(_ERROR.match, outcome.last_lines)] or outcome.last_lines
            last = f": {lines[-1]}" if outcome.status and lines else ""
            return f"with it the command {_ending(outcome)}{last}"
        compared = reference.compare(outcome, self._points)
        if changed := [point for point, each in compared.items() if each is Likeness.DIFFERENT]:
            return f"it changes the results at {_where(min(changed))}"
        line = reference.missing_line(outcome, Likeness.ROUNDED in compared.values())
        return None if line is None else f"with it the command no longer prints `{line[:100]}`"


def _out_of_reach(candidate: Candidate, outcome: Outcome) -> str | None:
    if os.path.realpath(candidate.filename) in outcome.bypassed:
        return "another loader runs this file, so it cannot be run with the fix"
    if candidate.fault:
        return "the command does not fail there"
    if not (candidate.calls or candidate.around) & (outcome.ran | outcome.traced):
        return "the command does not reach it"
    return None


def _gain(
    candidate: Candidate, reference: Reference, before: Outcome, after: Outcome, is_alone: bool
) -> Saving | Dropped | None:
    """None if only a run without other new fixes can tell."""
    compared = reference.compare(after, candidate.points)
    if not compared:
        return Dropped("no array or number comes out there, so there is nothing to compare")
    calls = candidate.calls & before.ran
    is_of_run = not (calls and calls <= after.ran)
    (old, old_seconds), (new, new_seconds) = (
        each.cost(None if is_of_run else calls) for each in (before, after)
    )
    has_fallen = after.cost()[0] < before.cost()[0]
    if not is_alone and (is_of_run or (new < old and not has_fallen)):
        return None
    if new >= old:
        return Dropped(f"the compiles do not fall: {old} without it, {new} with it")
    if not has_fallen:
        return Dropped("it only moves the compiles to another call")
    is_exact = max(compared.values()) is Likeness.EQUAL
    return Saving(old, new, old_seconds - new_seconds, is_of_run, is_exact)


def _ending(outcome: Outcome) -> str:
    is_killed = outcome.status is None
    return "was killed at the time limit" if is_killed else describe_exit(outcome.status or 0)


def _where(point: Point) -> str:
    return f"{os.path.basename(point.filename)}:{point.row}"
