"""Whether a chain of calls can happen: one object has to be `self` all along it.

A base class's `self.hook()` may reach any override, but not when a sibling class called the base.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from jaxlint.analysis.index import hierarchy
from jaxlint.analysis.index.callers import Caller
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, is_super
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import Instance, resolve
from jaxlint.knowledge.python import CONSTRUCTORS


def can_end_in(project: Project, function: Block, calls: Sequence[Caller]) -> bool:
    """`calls` go outwards from the function. All but the last are known to fit."""
    if len(calls) < 2 or calls[-2].block.method is None:
        return True  # No object is `self` across the last call.
    called = [function, *(each.block for each in calls[:-1])]
    methods: dict[Block, None] = {}
    for block, caller in zip(called, calls, strict=True):
        if block.method:
            methods[block.method] = None
        if caller is not calls[-1] and not _is_on_self(caller):
            methods = {}
    return can_run(project, calls[-1], [*methods])


def can_run(project: Project, caller: Caller, methods: list[Block]) -> bool:
    """Whether the object for which a call runs the last of the methods can run all of them."""
    outer, site = caller.block.method, caller.site
    if len(methods) < 2 or site is None:
        return True
    if outer and _is_on_self(caller):
        return _share_an_heir(project, [*methods, outer])
    if methods[-1].name not in CONSTRUCTORS:
        return _may_be_an_heir(project, site, methods)
    made = resolve(project, site.callee, caller.block)
    return not made or any(
        not isinstance(each, Block) or _runs_all(project, each, methods) for each in made
    )


def _may_be_an_heir(project: Project, site: CallSite, methods: list[Block]) -> bool:
    callee = site.callee
    receivers = resolve(project, callee.owner, site.block) if isinstance(callee, Attribute) else ()
    return not receivers or any(
        not (isinstance(each, Instance) and each.is_exact) or _runs_all(project, each.cls, methods)
        for each in receivers
    )


def _is_on_self(caller: Caller) -> bool:
    method, callee = caller.block.method, caller.site and caller.site.callee
    if not (method and method.parameters and isinstance(callee, Attribute)):
        return False
    return is_super(callee.owner) or caller.block.is_self(callee.owner)


def _share_an_heir(project: Project, methods: Sequence[Block]) -> bool:
    classes = [each.owner for each in methods if each.owner]
    return any(_runs_all(project, each, methods) for each in classes) or any(
        _runs_all(project, each, methods) for each in hierarchy.subclasses(project, classes[0])
    )


def _runs_all(project: Project, heir: Block, methods: Collection[Block]) -> bool:
    return all(hierarchy.runs_for(project, each, heir) for each in methods)
