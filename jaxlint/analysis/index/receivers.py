"""Whether a chain of calls can happen: one object has to be `self` all along it.

A base class's `self.hook()` may reach any override, but not when a sibling class called the base.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from jaxlint.analysis.index import hierarchy
from jaxlint.analysis.index.callers import Caller
from jaxlint.analysis.index.facts import Attribute, Block, CallSite
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import Instance, lineage, resolve
from jaxlint.knowledge.python import CONSTRUCTORS


def can_end_in(project: Project, function: Block, calls: Sequence[Caller]) -> bool:
    """`calls` go outwards from the function. All but the last are known to fit."""
    if len(calls) < 2 or calls[-2].block.method is None:
        return True  # No object is `self` across the last call.
    called = [function, *(each.block for each in calls[:-1])]
    classes: dict[Block, None] = {}
    for block, caller in zip(called, calls, strict=True):
        if (method := block.method) and method.owner:
            classes[method.owner] = None
        if caller is not calls[-1] and not _is_on_self(caller):
            classes = {}
    last, outer = calls[-1], calls[-1].block.method
    if len(classes) < 2 or last.site is None:
        return True
    if outer and outer.owner and _is_on_self(last):
        return _share_an_heir(project, [*classes, outer.owner])
    if called[-1].name not in CONSTRUCTORS:
        return _may_be_an_heir(project, last.site, [*classes])
    made = resolve(project, last.site.callee, last.block)
    return not made or any(
        not isinstance(each, Block) or _descends(project, each, classes) for each in made
    )


def _may_be_an_heir(project: Project, site: CallSite, classes: list[Block]) -> bool:
    """Whether the object whose method is called can belong to all of the classes."""
    callee = site.callee
    receivers = resolve(project, callee.owner, site.block) if isinstance(callee, Attribute) else ()
    return not receivers or any(
        not (isinstance(each, Instance) and each.is_exact) or _descends(project, each.cls, classes)
        for each in receivers
    )


def _is_on_self(caller: Caller) -> bool:
    method, callee = caller.block.method, caller.site and caller.site.callee
    if not (method and method.parameters and isinstance(callee, Attribute)):
        return False
    is_super = isinstance(callee.owner, CallSite) and callee.owner.callee == "super"
    return is_super or caller.block.is_self(callee.owner)


def _share_an_heir(project: Project, classes: Sequence[Block]) -> bool:
    return any(_descends(project, each, classes) for each in classes) or any(
        _descends(project, each, classes) for each in hierarchy.subclasses(project, classes[0])
    )


def _descends(project: Project, heir: Block, classes: Collection[Block]) -> bool:
    return set(classes) <= set(lineage(project, heir))
