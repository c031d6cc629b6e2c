"""What a call does to the options that the called function tests."""

from __future__ import annotations

from collections.abc import Iterable

from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Flag, Parameter, Switch
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import argument_for, resolve, stores


def own(flags: Iterable[Flag], function: Block) -> tuple[Flag, ...]:
    """Those that test a parameter which the function never rebinds."""
    return tuple(flag for flag in flags if _parameter(function, flag.name))


def left_open(
    project: Project, site: CallSite, function: Block, flags: tuple[Flag, ...]
) -> tuple[Flag, ...] | None:
    """What the caller's own options must be for code under `flags` to run. None: it never does."""
    needed, flags = list(site.setting.flags), own(flags, function)
    for flag in flags if flags and _is_plain(project, site, function) else ():
        given = _given(site, function, flag.name)
        if given in flag.barred:
            return None
        if isinstance(given, str):
            needed.append(flag._replace(name=given))
    return own(dict.fromkeys(needed), site.block)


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
    argument = argument_for(function, name, site)
    return argument if isinstance(argument, bool | str) else ...


def _parameter(function: Block, name: str) -> Parameter | None:
    match function.body.bindings.get(name):
        case [Parameter() as parameter]:
            return parameter
    return None
