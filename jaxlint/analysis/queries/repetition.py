"""Whether a value is made anew each time that it is used, and whether that happens repeatedly."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import libcst as cst

from jaxlint.analysis.model import traits
from jaxlint.analysis.model.regions import Loop, Region, is_in_test
from jaxlint.analysis.model.values import Object
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.sweeps import is_sweep
from jaxlint.analysis.syntax.names import assignments, dotted, walk
from jaxlint.knowledge import conventions


class Repeat(NamedTuple):
    value: Object
    owner: Region
    """The pass of a loop, or the call of a function, that both makes and uses the value."""
    loop: Loop | None
    """The loop that repeats `owner`. None: that is up to callers that are out of sight."""
    is_reused: bool
    """Whether a loop inside `owner` uses one value many times."""


def repetition(analysis: Analysis, value: Object, use: Region) -> Repeat | None:
    """How `value` comes to be new each time that `use` runs, if the source shows that it is."""
    if value.born.root is not use.root or not _pays_each_time(analysis, use):
        return None
    around_use = list(use.outward())
    # What another file's function does only for some options, this caller may never ask for.
    if any(region.kind == "branch" and not analysis.owns(region.place) for region in around_use):
        return None
    common = next(region for region in value.born.outward() if region in around_use)
    between = around_use[: around_use.index(common)]
    if any(map(_happens_once, [*value.born.outward(stop=common), *between])):
        return None
    is_reused = any(region.loop and region.loop.repeats for region in between)
    owner = None
    for region in common.outward():
        if _happens_once(region):
            return None
        if region.loop and region.loop.repeats:
            owner = owner or region
            is_wasted = analysis.owns(region.place) and not is_sweep(
                region, value, owner, is_reused
            )
            return Repeat(value, owner, region.loop, is_reused) if is_wasted else None
        if region.kind == "call":
            owner = owner or region
    if owner and _has_unseen_callers(analysis, owner):
        return Repeat(value, owner, None, is_reused)
    return None


def is_eager(region: Region) -> bool:
    """Whether there is evidence that `region` runs outside any trace."""
    return _is_entry_point(region.root) or any(r.is_eager for r in region.outward())


def running_loop(analysis: Analysis, loop: Loop | None, use: Region) -> Loop | None:
    """`loop`, if `use` is on one of its later passes, outside any trace."""
    current = use.pass_of(loop)
    if current is None or loop is None or not loop.repeats or not analysis.owns(loop.place):
        return None
    is_repeated = not any(map(_happens_once, use.outward(stop=current)))
    return loop if is_repeated and _pays_each_time(analysis, use) else None


def _pays_each_time(analysis: Analysis, use: Region) -> bool:
    is_hidden = use.root.is_masked and not _is_entry_point(use.root)
    return not (use.is_rehearsal or is_hidden or analysis.is_always_traced(use))


def _is_entry_point(root: Region) -> bool:
    return root.function is None or conventions.is_entry_point(root.function.definition.name)


def _has_unseen_callers(analysis: Analysis, owner: Region) -> bool:
    """Whether other files may call the running function again and again, outside a trace."""
    root, entered = owner.root, owner.root.function
    if entered is None or owner.traced or analysis.visible_calls(root):
        return False
    if analysis.has_tests or is_in_test(root):
        return False
    # A framework calls its modules' `__call__`, and mostly under a trace.
    cls = entered.owner if entered.definition.name == "__call__" else None
    if cls and (traits.is_opaque(cls) or cls.library_bases):
        return False
    running = (region.function for region in owner.outward() if region.function)
    return not any(conventions.runs_once(function.definition.name) for function in running)


def _happens_once(region: Region) -> bool:
    if region.kind == "branch" and region.place and isinstance(region.place.node, cst.If):
        return _undoes_its_condition(region.place.node)
    return region.kind == "once" or region.staged is region


@lru_cache(maxsize=64)
def _undoes_its_condition(node: cst.If) -> bool:
    """`if cached is None: cached = ...`, and the like."""
    tested = {dotted(child) for child in walk(node.test)} - {None, "self"}
    targets = (target for _, target, _ in assignments(node))
    assigned = (dotted(t.value if isinstance(t, cst.Subscript) else t) for t in targets)
    return "hasattr" in tested or not tested.isdisjoint(assigned)
