"""What a call does to the options that the called function tests."""

from __future__ import annotations

from collections.abc import Iterable

from jaxlint.analysis.index import hierarchy, uses
from jaxlint.analysis.index.facts import (
    Attribute,
    Block,
    CallSite,
    Extent,
    Flag,
    Parameter,
    Switch,
)
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import argument_for, calls_any, resolve, stores
from jaxlint.knowledge.wrappers import JIT_SWITCHES


def own(flags: Iterable[Flag], function: Block) -> tuple[Flag, ...]:
    """Those that test a parameter which the function never rebinds, or an attribute of `self`."""
    return tuple(
        flag
        for flag in flags
        if _parameter(function, flag.name) and (not flag.attribute or function.is_self(flag.name))
    )


def is_dead(block: Block, flags: tuple[Flag, ...]) -> bool:
    """Whether code lies under a local variable that is only ever set to keep it from running."""
    tested = (each for each in flags if not each.attribute and block.kind == "function")
    rebound = {name for each in block.inward() for name in each.body.outer_names} if flags else ()
    for flag in (each for each in tested if each.name not in rebound):
        values = block.body.bindings.get(flag.name, [None])
        if all(type(each) is bool and flag.bars(each) for each in values):
            return True
    return False


def has_jit_off(project: Project, block: Block, extent: Extent) -> bool:
    """Whether a `with` around a place switches jit off, and none within that on again."""
    around = [site for whole, site in _jit_switches(project, block) if whole.covers(extent)]
    return bool(around) and all(each is True for each in around[-1].arguments)


@remembered([])
def _jit_switches(project: Project, block: Block) -> list[tuple[Extent, CallSite]]:
    """The statement that evaluates a context manager has the extent of its whole `with`."""
    sites = ((s.extent, s.value) for s in block.body.statements if s.kind == "evaluate")
    return [
        (whole, site)
        for whole, site in sites
        if isinstance(site, CallSite)
        and whole != site.extent
        and calls_any(project, site, JIT_SWITCHES)
    ]


def left_open(
    project: Project, site: CallSite, function: Block, flags: tuple[Flag, ...]
) -> tuple[Flag, ...] | None:
    """What the caller's own options must be for code under `flags` to run. None: it never does."""
    needed, flags = list(site.setting.flags), own(flags, function)
    if any(flag.attribute and _is_built_off(project, function, flag) for flag in flags):
        return None
    flags = tuple(flag for flag in flags if not flag.attribute)
    for flag in flags if flags and _is_plain(project, site, function) else ():
        given = _given(site, function, flag.name)
        if flag.bars(given):
            return None
        if isinstance(given, str):
            needed.append(flag._replace(name=given))
    return own(dict.fromkeys(needed), site.block)


@remembered(False)
def _is_built_off(project: Project, method: Block, flag: Flag) -> bool:
    """Whether only a constructor sets an attribute, and every call of that leaves it off."""
    cls = method.owner
    assignments = [*uses.assignments_to(project, flag.attribute, method.filename)] if cls else []
    if cls is None or len(assignments) != 1:
        return False
    constructor, statement = assignments[0]
    option, classes = statement.value, (cls, *hierarchy.subclasses(project, cls))
    is_shared = all(
        hierarchy.method_of(project, each, "__init__") is constructor for each in classes
    )
    if not (is_shared and isinstance(option, str) and _parameter(constructor, option)):
        return False
    sites = [use.call for use in hierarchy.constructions(project, cls)]
    return bool(sites) and all(
        site and not site.is_open and flag.bars(_given(site, constructor, option)) for site in sites
    )


def _is_plain(project: Project, site: CallSite, function: Block) -> bool:
    """Whether nothing on the way, such as a `partial`, may add or shift arguments."""
    callee, name, home = site.callee, function.name, function.parent
    if site.is_open or home is None or home.body.bindings.get(name) != [function]:
        return False
    if not isinstance(callee, Attribute):
        bindings = site.block.binder(name).body.bindings.get(name, ())
        return callee == name and not any(isinstance(each, CallSite) for each in bindings)
    is_unbound = any(isinstance(each, Block) for each in resolve(project, callee.owner, site.block))
    is_replaced = function.owner is not None and name in stores(project, function.owner)
    return callee.name == name and not (is_unbound or is_replaced)


def _given(site: CallSite, function: Block, name: str) -> Switch | str:
    """The value of an option, or the name that is passed for it."""
    parameter, count = _parameter(function, name), len(site.positional) + bool(function.owner)
    assert parameter is not None
    if name not in site.keywords and (parameter.position is None or parameter.position >= count):
        return parameter.default
    position = None if parameter.position is None else parameter.position - bool(function.owner)
    if name in site.nones or (position is not None and position in site.nones):
        return None
    argument = argument_for(function, name, site)
    return argument if isinstance(argument, int | str) else ...


def _parameter(function: Block, name: str) -> Parameter | None:
    match function.body.bindings.get(name):
        case [Parameter() as parameter]:
            return parameter
    return None
