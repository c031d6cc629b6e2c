"""Who calls a function, found by following its value from where it is defined."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jaxlint.analysis.index import hierarchy, treatment, uses
from jaxlint.analysis.index.dataflow import counts_passes
from jaxlint.analysis.index.decoration import is_jitted, jits_methods_by_name
from jaxlint.analysis.index.facts import (
    Attribute,
    Block,
    CallSite,
    Extent,
    Group,
    Item,
    Setting,
    Term,
)
from jaxlint.analysis.index.hierarchy import Match
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Made, Symbol, argument_for, is_property, resolve
from jaxlint.analysis.index.treatment import How
from jaxlint.analysis.index.uses import Use, uses_in
from jaxlint.knowledge import python
from jaxlint.knowledge.contracts import ENTRY_POINTS

_MOST_USES = 400


class Caller(NamedTuple):
    how: How
    use: Use
    """The call, or for a property the attribute."""
    match: Match = "exact"
    leaves_function: bool = True
    """False where a closure is called within the function that defines it."""
    is_picked: bool = False
    """Whether a key or a loop took it out of a container, or it goes along with one."""

    @property
    def block(self) -> Block:
        return self.use.block

    @property
    def site(self) -> CallSite | None:
        return self.use.term if isinstance(self.use.term, CallSite) else None

    @property
    def setting(self) -> Setting:
        return (self.site or self.use.statement).setting

    @property
    def extent(self) -> Extent:
        return (self.site or self.use.statement).extent


@remembered(())
def callers(project: Project, function: Block) -> tuple[Caller, ...]:
    assert function.parent is not None
    flow, owner = _Flow(project), function.owner
    own = uses_in(project, function.parent).get(function, [])[:1]
    if owner and is_property(project, function):
        return tuple(Caller("called", *each) for each in flow.attribute(owner, function.name))
    if owner and function.name in (*python.CONSTRUCTORS, "__call__"):
        return tuple(_callers_of_special(project, function, owner))
    if owner and (jitting := jits_methods_by_name(project, owner)):
        return (Caller("traced", jitting),)
    found = list(flow.follow(own))
    if flow.is_replaced_by_jit:  # The name means the jit from then on, and so do the calls of it.
        return tuple(each for each in found if each.how == "traced")
    if any(
        each.is_picked and each.how != "called" for each in found
    ):  # It may be put back wrapped.
        found = [each for each in found if not (each.is_picked and each.how == "called")]
    return tuple([each for each in found if _is_jitted_override(project, each, function)] or found)


def is_jitted_elsewhere(project: Project, method: Block) -> bool:
    """By an override in a subclass, or by `cls.method = jit(cls.method)`."""
    found = callers(project, method) if method.owner else ()
    targets = (each.use.statement.target for each in found if each.how == "traced")
    is_replaced = any(isinstance(each, Attribute) and each.name == method.name for each in targets)
    return is_replaced or any(_is_jitted_override(project, each, method) for each in found)


def _is_jitted_override(project: Project, caller: Caller, method: Block) -> bool:
    """A subclass, or a mixin, that is there to jit the method and calls it through `super()`."""
    block = caller.block
    is_override = block.owner is not None and block.name == method.name and block is not method
    return is_override and is_jitted(project, block)


def _callers_of_special(project: Project, method: Block, owner: Block) -> Iterator[Caller]:
    flow = _Flow(project)
    if is_jitted(project, method):
        yield from (Caller("traced", use) for use in uses_in(project, owner).get(method, [])[:1])
        return
    made = [
        use.parent for use in hierarchy.constructions(project, owner) if use.call and use.parent
    ]
    if method.name == "__call__":
        yield from flow.follow(made, _Held("dispatched"))
    else:
        yield from (Caller("called", use) for use in made)


class _Held(NamedTuple):
    """How surely a use is the callable, and where it lies if the use is a container of it."""

    match: Match = "exact"
    positions: tuple[int | None, ...] = ()
    """From the outermost container in."""
    is_picked: bool = False

    def taken_out(self, key: Term = None) -> _Held:
        is_picked = self.is_picked or (bool(self.positions) and not isinstance(key, int))
        return self._replace(positions=self.positions[1:], is_picked=is_picked)


_BARE = _Held()


class _Flow:
    """Follows one callable. With a `boundary`, it stops where that function returns it."""

    def __init__(self, project: Project, boundary: Block | None = None) -> None:
        self.project, self.boundary = project, boundary
        self.seen: set[object] = set()
        self.is_replaced_by_jit = False

    def follow(self, found: Iterable[Use], held: _Held = _BARE) -> Iterator[Caller]:
        for use in found:
            if use not in self.seen and len(self.seen) < _MOST_USES:
                self.seen.add(use)
                yield from self._follow(use, held)

    def attribute(self, cls: Block, name: str) -> Iterator[tuple[Use, Match]]:
        for use, receivers in uses.of_attribute(self.project, name, cls.filename):
            if match := hierarchy.match(self.project, use, receivers, cls):
                yield use, match

    def _follow(self, use: Use, held: _Held) -> Iterator[Caller]:
        parent = use.parent
        if parent is None:
            yield from self._statement(use, held)
        elif use.call:
            yield Caller("called", parent, held.match, is_picked=held.is_picked)
        elif isinstance(site := parent.term, CallSite):
            callees = resolve(self.project, site.callee, site.block)
            hows = {how for callee in callees for how in self._treatment(callee, use, site)}
            if how := treatment.by_method(self.project, use, site):
                hows = {how}
            yield from self._apply(hows, use, parent, held)
        elif isinstance(parent.term, Group):
            if parent.term.kind in ("display", "collection"):
                position = use.slot if parent.term.kind == "display" else None
                held = held._replace(positions=(position, *held.positions[:2]))
            yield from self.follow([parent], held)
        elif isinstance(parent.term, Item) and not use.slot:
            key, position = parent.term.key, held.positions[0] if held.positions else None
            if position is None or not isinstance(key, int) or key == position:
                yield from self.follow([parent], held.taken_out(key))
        elif isinstance(parent.term, Attribute) and held.positions and parent.call:
            assert parent.parent is not None
            if parent.term.name == "get":
                yield from self.follow([parent.parent], held.taken_out())
            elif parent.term.name in ("items", "values"):
                pair = (1,) * (parent.term.name == "items")
                positions = (None, *pair, *held.positions[1:2])
                yield from self.follow([parent.parent], held._replace(positions=positions))

    def _apply(self, hows: set[How | Caller], use: Use, call: Use, held: _Held) -> Iterator[Caller]:
        site = call.term
        assert isinstance(site, CallSite)
        if "traced" in hows:
            self.is_replaced_by_jit |= _replaces(use, call)
            hows = {"traced"}
        elif not hows:
            hows = {"returned" if site.decorates else "handed"}
        for how in sorted(hows, key=_order):
            if isinstance(how, Caller):
                yield how
            elif how == "returned":
                yield from self.follow([call], held)
            elif how != "inspected":
                yield Caller(
                    how, call, held.match, is_picked=held.is_picked or None in held.positions
                )

    def _statement(self, use: Use, held: _Held) -> Iterator[Caller]:
        block, target = use.block, use.statement.target
        while isinstance(target, Item):
            target, held = target.owner, held._replace(positions=(None, *held.positions[:2]))
        if use.statement.kind == "return" and block is self.boundary:
            yield Caller("returned", use, held.match)
        elif use.statement.kind == "return":
            made = [each for each in callers(self.project, block) if each.how == "called"]
            yield from self.follow([each.use for each in made], held)
        elif isinstance(target, str) and block.kind == "class":
            for read, how in self.attribute(block, target):
                yield from self.follow([read], held._replace(match=how))
        elif isinstance(target, str):
            yield from self._variable(use, block.binder(target), target, held)
        elif isinstance(target, Attribute):
            method = block.method
            if not (method and method.owner and block.is_self(target.owner)):
                yield Caller("handed", use, held.match)
            elif (method.owner, target.name) not in self.seen:
                self.seen.add((method.owner, target.name))
                for read, _ in self.attribute(method.owner, target.name):
                    yield from self.follow([read], held._replace(match="dispatched"))

    def _variable(self, use: Use, binder: Block, name: str, held: _Held) -> Iterator[Caller]:
        yield from self.follow(uses.of_variable(self.project, binder, name), held)
        if binder.parent is None:
            symbols = resolve(self.project, use.term, use.block)
            if blocks := {each for each in symbols if isinstance(each, Block)}:
                found = uses.of_symbol(self.project, {*blocks}, name, binder.filename)
                yield from self.follow(found, held)
            elif held.positions:  # A registry, which says nothing of what it holds.
                yield from self.follow(uses.of_global(self.project, binder, name), held)

    def _treatment(self, callee: Symbol, use: Use, site: CallSite) -> Iterable[How | Caller]:
        """What a callee does with the callable that `use` passes to it."""
        if isinstance(callee, ModuleName):
            return treatment.by_function(self.project, callee.dotted, use, site)
        if isinstance(callee, Made) and callee.maker in ENTRY_POINTS:
            return ["launched"]
        if isinstance(callee, Made):
            return ["traced"] if self.project.stages(callee.maker) else []
        if isinstance(callee, Block) and callee.kind == "class":
            callee = hierarchy.method_of(self.project, callee, "__init__") or callee
        names = (each.name for each in callee.parameters) if isinstance(callee, Block) else ()
        for name in names:
            assert isinstance(callee, Block)
            if argument_for(callee, name, site) is use.term:
                return _helper_treatment(self.project, callee, name)
        return []


def _order(how: How | Caller) -> tuple[object, ...]:
    return (1, how.block.filename, how.extent, how.how) if isinstance(how, Caller) else (0, how)


def _replaces(use: Use, call: Use) -> bool:
    """`f = jit(f)`, and `jit(f) if fast else f`, be that written with an early `return`."""
    if _is_returned_instead(use):
        return True
    outer = call.parent
    while outer and outer.parent and isinstance(outer.term, CallSite):
        outer = outer.parent
    if outer and isinstance(outer.term, Group) and outer.term.kind == "either":
        if use.term in outer.term.parts:
            return True
        call = outer
    is_named = isinstance(use.term, str | Attribute) and call.parent is None
    return is_named and use.statement.target == use.term


def _is_returned_instead(use: Use) -> bool:
    if not use.statement.setting.is_conditional:
        return False
    ends = (each for each in use.block.body.statements if each.kind == "return")
    early = (s.value for s in ends if s.setting.is_conditional and s is not use.statement)
    return any(use.term in (each.parts if isinstance(each, Group) else (each,)) for each in early)


@remembered(())
def _helper_treatment(project: Project, helper: Block, name: str) -> tuple[How | Caller, ...]:
    """What a function does with a parameter, told as if its own caller did so.

    Calls through an attribute in which it stores the parameter stay callers in their own right.
    """
    flow = _Flow(project, helper)
    direct = flow.follow(uses.of_variable(project, helper, name))
    pending: list[tuple[Caller, How | None]] = [(each, None) for each in direct]
    found: dict[How | Caller, None] = {}
    while pending:
        caller, looping = pending.pop()
        how, block, looping = caller.how, caller.block, looping or _looping(project, caller)
        if how in ("traced", "returned"):
            found[how] = None
        elif helper not in block.outward():
            found[caller] = None
        elif caller.setting.is_memoised and not looping:
            found["memoised"] = None
        elif block is helper or block.parent is None:
            found[looping if looping and how == "called" else how] = None
        else:  # A closure calls it, so it fares as the closure does.
            own = uses_in(project, block.parent).get(block, [])
            pending += [(each, looping) for each in flow.follow(own)]
    return tuple(found)


def _looping(project: Project, caller: Caller) -> How | None:
    if caller.how in ("looped", "stepped"):
        return caller.how
    loops = [each for each in caller.setting.loops() if each.repeats]
    is_counted = any(counts_passes(project, each.iterable, caller.block) for each in loops)
    return "stepped" if is_counted else "looped" if loops else None
