"""Faults whose parts lie in several files, and that only the script which joins them shows.

A file's own check cannot know what objects and functions its users put together. So a script is
also run through all its files, and reports what none of them does.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from dataclasses import replace

from jaxlint.analysis import analyse, analyse_as_a_program
from jaxlint.analysis.index.project import Project, SourceFile, remembered
from jaxlint.catalog import STATIC_CODES
from jaxlint.findings import Finding, Related, Span

_Mark = tuple[type, str, int]
"""A kind of claim, and the file and the row that it is about."""
_LEFT_OUT = {
    "JIT201",  # How a call is written does not depend on the script.
    "JIT503",  # A wrapper on the way may take a leak back, as libraries of stateful objects do.
}


def wiring_faults(
    project: Project, file: SourceFile, codes: Collection[str], known: list[Finding]
) -> list[Finding]:
    """Those that are proven, and are not among the `known` findings of the file itself."""
    if (analysis := analyse_as_a_program(project, file)) is None:
        return []
    from jaxlint.rules.judging import Judge  # libcst is slow to import.

    own = _marks(each for each in known if each.certainty != "suspect")
    on_lines: dict[tuple[int, str], Finding] = {}
    for found in Judge(analysis, "proven").run({*codes} - _LEFT_OUT):
        mark, call = _mark(found, found.span), _last_step_in(file, found)
        others = dict.fromkeys(s.filename for s in _spans(found) if s.filename != file.filename)
        is_new = mark not in own and not any(mark in _reported(project, each) for each in others)
        if call and others and is_new:
            moved = found if call == found.span else _moved_to(found, call)
            on_lines.setdefault((call.start.row, moved.message), moved)
    return list(on_lines.values())


def _last_step_in(script: SourceFile, found: Finding) -> Span | None:
    """The fault itself, or the innermost call that leads to it, or failing that any part of it."""
    calls = (found.site.call, *reversed(found.site.callers)) if found.site else ()
    spans = filter(None, (found.span, *calls, *_spans(found)))
    return next((each for each in spans if each.filename == script.filename), None)


def _spans(found: Finding) -> list[Span]:
    calls = (found.site.call, *found.site.callers) if found.site else ()
    related = (each.span for each in found.related)
    return [each for each in (found.span, *related, *calls, found.cause) if each]


def _mark(found: Finding, span: Span) -> _Mark:
    claim = found.site.claim if found.site else None
    return type(claim), span.filename, span.start.row


def _marks(findings: Iterable[Finding]) -> frozenset[_Mark]:
    return frozenset(_mark(each, span) for each in findings for span in _spans(each))


@remembered(frozenset())
def _reported(project: Project, filename: str) -> frozenset[_Mark]:
    """What the check of another file says by default, even if a comment or a setting hides it."""
    from jaxlint.rules.judging import Judge

    file = project.file(filename)
    if file is None:
        return frozenset()
    analysis = analyse(project, file)
    known = Judge(analysis, "latent").run(STATIC_CODES) if analysis else []
    return _marks([*known, *wiring_faults(project, file, STATIC_CODES, known)])


def _moved_to(found: Finding, call: Span) -> Finding:
    there = Related(found.span, found.label or "it happens here")
    related = (there, *(each for each in found.related if each.span != call))
    message = f"{found.message} (in {os.path.basename(found.span.filename)})"
    return replace(
        found,
        message=message,
        span=call,
        label="this call leads to it",
        related=related,
        remedy=None,
        cause=found.cause or found.span,
    )
