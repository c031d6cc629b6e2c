"""A timed call after a warm-up, by which its author shows that no compile is expected any more."""

from __future__ import annotations

from jaxlint.analysis.index import waiting
from jaxlint.analysis.index.callers import Caller
from jaxlint.analysis.index.facts import CallSite, root_name, subterms
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import calls_any
from jaxlint.knowledge.host import CLOCKS
from jaxlint.knowledge.objects import CACHE_CLEARERS


def warm_up_of(project: Project, caller: Caller) -> CallSite | None:
    is_plain = caller.how == "called" and not caller.is_picked
    return _before(project, caller.site) if is_plain and caller.site else None


@remembered(None)
def _before(project: Project, site: CallSite) -> CallSite | None:
    """The same call; or one with other arguments, if it is waited for and not timed itself."""
    calls = site.block.body.calls
    earlier = [each for each in calls if each.callee == site.callee and each.extent < site.extent]
    if not earlier or not _leads_to(project, first := earlier[-1], site):
        return None
    readings = [each.extent for each in calls if calls_any(project, each, CLOCKS)]
    is_started = any(first.extent < each < site.extent for each in readings)
    if not (is_started and any(each > site.extent for each in readings)):
        return None
    if _code(project, first) == _code(project, site):
        return first if waiting.is_thrown_away(project, first) else None
    is_untimed = all(each > first.extent for each in readings)
    return first if is_untimed and waiting.is_only_waited_for(project, first) else None


def _leads_to(project: Project, first: CallSite, second: CallSite) -> bool:
    """Whether the second follows with the same variables, and finds the caches as they were."""
    body, names = first.block.body, {each for each in subterms(second) if isinstance(each, str)}
    statements = (each for each in body.statements if first.extent < each.extent < second.extent)
    calls = (each for each in body.calls if first.extent < each.extent < second.extent)
    return (
        first.setting == second.setting
        and not any(
            each.kind == "return" or root_name(each.target) in names
            for each in statements
            if not each.extent.covers(second.extent)
        )
        and not any(calls_any(project, each, CACHE_CLEARERS) for each in calls)
    )


def _code(project: Project, site: CallSite) -> list[bytes]:
    """Terms leave out the strings and fractions by which two experiments differ."""
    row, column, end_row, end_column = site.extent
    written = project.file_of(site.block).outline.lines[row - 1 : end_row]
    lines = [each.encode(errors="replace") for each in written]
    lines[-1] = lines[-1][:end_column]
    return b" ".join([lines[0][column:], *lines[1:]]).split()
