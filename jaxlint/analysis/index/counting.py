"""Parameters that are always a loop's counter, so that `if step == 0` picks a single call."""

from __future__ import annotations

from jaxlint.analysis.index.callers import Caller, callers
from jaxlint.analysis.index.facts import Block, CallSite, Term
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import argument_for, library_callees
from jaxlint.knowledge.libraries import PROGRESS_BARS, RANGES

_COUNTERS = {"builtins.enumerate", "itertools.count"}


def picks_one_call(project: Project, function: Block, row: int) -> bool:
    """Whether a row lies under such a test."""
    names = (name for name, rows in function.body.picks if row in rows)
    return any(_is_a_counter(project, function, name) for name in names)


@remembered(False)
def _is_a_counter(project: Project, function: Block, name: str) -> bool:
    found = [each for each in callers(project, function) if each.setting.loop]
    is_kept = len(function.body.bindings[name]) == 1
    return (
        is_kept and bool(found) and all(_gives_a_counter(project, c, function, name) for c in found)
    )


def _gives_a_counter(project: Project, caller: Caller, function: Block, name: str) -> bool:
    """That of the outermost loop around the call, which never starts again."""
    *_, loop = caller.setting.loops()
    given = argument_for(function, name, caller.site) if caller.site else None
    return given in loop.targets[:1] and _counts(project, loop.iterable, caller.block)


def _counts(project: Project, iterable: Term, block: Block) -> bool:
    if not isinstance(iterable, CallSite):
        return iterable is None
    names = set(library_callees(project, iterable))
    if names & (RANGES | _COUNTERS):
        return True
    return bool(names & PROGRESS_BARS and iterable.positional) and _counts(
        project, iterable.positional[0], block
    )
