"""Lint, try the fixes, and lint again with the proven ones: one fix may make room for another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

from jaxlint.engine import Checker, apply_baseline
from jaxlint.findings import Finding
from jaxlint.source import Document, Unreadable
from jaxlint.verify.curing.candidates import Source, can_be_proven, candidates_of, files_of
from jaxlint.verify.curing.trials import Trials
from jaxlint.verify.curing.verdicts import Cured, Dropped, Verdict
from jaxlint.verify.watching import Watch

_MOST_ROUNDS = 4


def cure(filenames: Collection[str], checker: Checker, request: Watch) -> Cured:
    """The proven fixes for some files. They stay in `checker` as overlays. Raises `NoProof`."""
    verdicts: list[Verdict] = []
    originals: dict[str, Document] = {}
    for _ in range(_MOST_ROUNDS):
        findings = _still_to_judge(filenames, checker, verdicts)
        sources = _sources([each for each in findings if each.fix], checker)
        obstacles = {each: _obstacle(each, sources, checker) for each in findings}
        verdicts += [Verdict(each, Dropped(why)) for each, why in obstacles.items() if why]
        candidates = candidates_of([each for each in findings if not obstacles[each]], sources)
        if not candidates:
            break
        trials = Trials(request, sources | _sources_of(originals, checker), candidates)
        trials.hold()
        verdicts += [Verdict(f, v) for each, v in trials.verdicts.items() for f in each.findings]
        if not trials.kept:
            break
        for filename, version in trials.versions().items():
            if version.changes:
                originals.setdefault(filename, sources[filename].document)
                checker.overlay(version.source.document)
    return Cured(verdicts, [(each, checker.document(name)) for name, each in originals.items()])


def _still_to_judge(
    filenames: Collection[str], checker: Checker, verdicts: Sequence[Verdict]
) -> list[Finding]:
    """Fixes move the findings that stay, so those are known by their words."""

    def words(finding: Finding) -> tuple[str, str, str]:
        return finding.span.filename, finding.code, finding.message

    dropped = Counter(words(each.finding) for each in verdicts if not each.is_proven)
    checked = [f for name in filenames for f in checker.check(name, fixes=True).findings]
    findings = []
    for finding in apply_baseline(checked, checker):
        if dropped[words(finding)]:
            dropped[words(finding)] -= 1
        elif finding.remedy:
            findings.append(finding)
    return findings


def _sources(findings: Sequence[Finding], checker: Checker) -> dict[str, Source]:
    return _sources_of({name for each in findings for name in files_of(each)}, checker)


def _sources_of(filenames: Collection[str], checker: Checker) -> dict[str, Source]:
    found = {}
    for filename in sorted(filenames):
        with suppress(Unreadable, SyntaxError, ValueError, RecursionError):
            if not (document := checker.document(filename)).is_notebook:
                found[filename] = Source(document)
    return found


def _obstacle(finding: Finding, sources: Collection[str], checker: Checker) -> str | None:
    if not can_be_proven(finding):
        return "its fix neither lowers the compiles nor ends an error, so no run can prove it"
    if finding.span.cell:
        return "a notebook cannot be run with a fix that is not saved"
    if finding.fix is None:
        return f"no fix can be made: {checker.why_no_fix(finding)}"
    if finding.span.filename not in sources:
        return "the file's syntax is newer than the Python that jaxlint runs on"
    return None
