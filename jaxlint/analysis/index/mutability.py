"""Where attributes and globals are assigned again, once their first value may be in use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jaxlint.analysis.index import hierarchy, uses
from jaxlint.analysis.index.callers import Caller, callers
from jaxlint.analysis.index.contexts import is_in_tests
from jaxlint.analysis.index.dataflow import Derived
from jaxlint.analysis.index.facts import (
    Attribute,
    Block,
    CallSite,
    Extent,
    Group,
    Item,
    Statement,
    Term,
    subterms,
)
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import (
    Instance,
    Made,
    calls_any,
    library_callees,
    lineage,
    member,
    resolve,
    stores,
)
from jaxlint.knowledge.objects import CACHE_CLEARERS, CLEARING_METHODS, KEEPS_THE_DATA
from jaxlint.knowledge.python import CONSTRUCTORS

_DEPTH = 3


class Rebinding(NamedTuple):
    function: Block
    statement: Statement

    @property
    def is_update(self) -> bool:
        """Whether the new value is made from the old."""
        return self.statement.target in subterms(self.statement.value)

    @property
    def may_differ(self) -> bool:
        """Whether it sets a flag, or the value rests on the old one or on an argument."""
        given = {parameter.name for parameter in self.function.parameters[1:]}
        derived = Derived(self.function.body.statements, lambda t: type(t) is str and t in given)
        is_flag = self.statement.value is None or isinstance(self.statement.value, int)
        return is_flag or self.is_update or derived.covers(self.statement.value)


@remembered(frozenset())
def assigned_attributes(project: Project, function: Block) -> frozenset[str]:
    """Of any object, by an assignment or by `setattr`."""
    targets = (each.target for block in function.inward() for each in block.body.statements)
    return frozenset(target.name for target in targets if isinstance(target, Attribute))


@remembered(None)
def only_maker_of_a_jit(project: Project, cls: Block, name: str) -> Block | None:
    """The one method that gives an attribute a value other than `None`, if that may be a jit."""
    stored = (
        each for base in lineage(project, cls) for each in stores(project, base).get(name, ())
    )
    setters = {block for block, statement in stored if statement.value is not None}
    held = member(project, Instance(cls, False), name) if len(setters) == 1 else ()
    is_a_jit = any(isinstance(each, Made) and each.maker in project.wrappers for each in held)
    return setters.pop() if is_a_jit else None


def rebindings(project: Project, cls: Block, name: str) -> Iterator[Rebinding]:
    """The assignments to an attribute that are no part of a constructor, and fill no cache."""
    for ancestor in lineage(project, cls):
        for block, statement in stores(project, ancestor).get(name, ()):
            method = block.method
            assert method is not None
            if not (statement.setting.is_memoised or is_part_of_construction(project, method)):
                yield Rebinding(method, statement)


def restores(block: Block, extent: Extent) -> bool:
    """Whether the statement there is the `a.b = old` that follows an `old = a.b`."""
    here = block.body.statements_around(extent)
    stores = (each for each in here if each.target and isinstance(each.value, str))
    return any(block.body.bindings.get(str(each.value)) == [each.target] for each in stores)


def moves_its_own_data(project: Project, statement: Statement) -> bool:
    """`x = jax.device_put(x)`."""
    match statement.value:
        case CallSite() as site if site.arguments == (statement.target,):
            return calls_any(project, site, KEEPS_THE_DATA)
    return False


def _is_constructor(function: Block) -> bool:
    return function.name in (*CONSTRUCTORS, "setup")


def is_part_of_construction(project: Project, function: Block, depth: int = _DEPTH) -> bool:
    """Whether only constructors lead to it: its object's own, or of an owner that built that."""
    if _is_constructor(function):
        return True
    if function.kind != "function" or not depth:
        return False
    found = [each for each in callers(project, function) if each.how != "handed"]
    found = [each for each in found if not is_in_tests(project, each.block)]
    return bool(found) and all(
        _is_on_its_own(project, each) and is_part_of_construction(project, each.block, depth - 1)
        for each in found
    )


def is_set_for_good(project: Project, method: Block, name: str) -> bool:
    """Whether an attribute of `self` keeps what its constructor gave it, once `method` can run."""
    if method.owner is None or is_part_of_construction(project, method):
        return False
    family = {*lineage(project, method.owner), *hierarchy.subclasses(project, method.owner)}
    for block, statement in uses.assignments_to(project, name, method.filename):
        assert isinstance(statement.target, Attribute)
        setter = block.method if block.is_self(statement.target.owner) else None
        if setter is None or (setter.owner in family and not _is_constructor(setter)):
            return False
    return True


def is_only_set_apart_from(project: Project, method: Block, name: str) -> bool:
    """Whether other methods set an attribute, but none that calls `method` or that it calls."""
    setters = (
        {each.function for each in rebindings(project, method.owner, name)}
        if method.owner
        else set()
    )
    called = (each for site in method.body.calls for each in resolve(project, site.callee, method))
    calling = (each.block.method for each in callers(project, method))
    is_apart = setters.isdisjoint((method, *called, *calling))
    return bool(setters) and is_apart and not is_part_of_construction(project, method)


@remembered(False)
def is_fixed_on_any_object(project: Project, name: str, near: str) -> bool:
    """Whether an attribute is plain data that nothing but a constructor ever sets."""
    setters = (block for block, _ in uses.assignments_to(project, name, near))
    return all(map(_is_constructor, setters)) and hierarchy.is_only_stored(project, name, near)


def _is_on_its_own(project: Project, caller: Caller) -> bool:
    """Whether a method is called on `self`, or on an object that was built there."""
    callee = caller.site.callee if caller.site else None
    if not isinstance(callee, Attribute) or caller.block.is_self(callee.owner):
        return True
    receivers = resolve(project, callee.owner, caller.block)
    return bool(receivers) and all(isinstance(r, Instance) and r.is_exact for r in receivers)


def never_renews(project: Project, filler: Block, updater: Block) -> bool:
    """Whether a method fills a cache on its object that stays as it is, whatever another sets.

    No other method may touch the cache, and its key may not rest on what `updater` sets.
    """
    targets = (each.target for each in filler.body.statements if each.setting.is_memoised)
    stored = (each.owner if isinstance(each, Item) else each for each in targets)
    caches = {each.name for each in stored if isinstance(each, Attribute)}
    ancestors = lineage(project, updater.owner) if updater.owner else ()
    others = [m for cls in ancestors for m in cls.body.children if m is not filler]
    touched = (b for m in others if not _is_constructor(m) for b in m.inward())
    statements = (each for block in touched for each in block.body.statements)
    mentioned = _attributes_in(term for each in statements for term in (each.target, each.value))
    if not caches or not mentioned.isdisjoint({*caches, "__dict__"}):
        return False
    sites = (site for method in others for site in method.body.calls)
    asked = (s for s in sites if isinstance(s.callee, Attribute) and s.callee.name == filler.name)
    keyed = _attributes_in((*asked, *(each.value for each in filler.body.statements)))
    return keyed.isdisjoint(assigned_attributes(project, updater))


def _attributes_in(terms: Iterable[Term]) -> set[str]:
    return {each.name for term in terms for each in subterms(term) if isinstance(each, Attribute)}


def _methods_called(function: Block) -> set[str]:
    callees = (site.callee for block in function.inward() for site in block.body.calls)
    return {callee.name for callee in callees if isinstance(callee, Attribute)}


def global_updates(module: Block, name: str) -> Iterator[Rebinding]:
    """Where a function changes a global again and again.

    One that only sets it may run once, and a context manager puts it back.
    """
    for block in (each for each in module.inward() if not each.body.is_generator):
        for statement in block.body.statements if name in block.body.outer_names else ():
            rebinding = Rebinding(block, statement)
            if statement.target == name and block.binder(name) is module and rebinding.is_update:
                yield rebinding


def compiles_afresh(
    project: Project, function: Block, by_new_jit: bool, depth: int = _DEPTH
) -> bool:
    """Whether it clears a cache, or with `by_new_jit` makes a jit, itself or through its object."""
    called = _methods_called(function)
    for site in (site for block in function.inward() for site in block.body.calls):
        for name in library_callees(project, site):
            row = project.wrappers.get(name)
            if name in CACHE_CLEARERS or (by_new_jit and row and row.cache):
                return True
    owner = function.owner
    methods = (hierarchy.method_of(project, owner, n) for n in sorted(called) if owner and depth)
    return not CLEARING_METHODS.isdisjoint(called) or any(
        compiles_afresh(project, method, by_new_jit, depth - 1) for method in methods if method
    )


def is_scratch(project: Project, closure: Block, name: str) -> bool:
    """Whether a function's container is read only by closures that first set the same items."""
    binder = closure.binder(name)
    bindings = binder.body.bindings.get(name, ())
    if binder.kind != "function" or not all(isinstance(each, Group) for each in bindings):
        return False
    keys = {key for key, _ in _items_set(closure, name)}
    given = {each.name for each in closure.parameters}
    if any(map(Derived(closure.body.statements, given.__contains__).covers, keys)):
        return False  # Each trace may set another item.
    reads = list(uses.of_variable(project, binder, name))
    return bool(keys and reads) and all(
        (read.block is closure or None not in keys)  # The index tells no two strings apart.
        and read.block is not binder
        and _is_filled_before(read, name, keys)
        for read in reads
    )


def _items_set(block: Block, name: str) -> list[tuple[Term, Statement]]:
    stores = ((each.target, each) for each in block.body.statements)
    return [(to.key, each) for to, each in stores if isinstance(to, Item) and to.owner == name]


def _is_filled_before(read: uses.Use, name: str, keys: set[Term]) -> bool:
    stores = _items_set(read.block, name)
    may_grow = read.parent is not None and isinstance(read.parent.term, Attribute)
    return (
        not may_grow
        and keys <= {key for key, _ in stores}
        and all(
            each.extent[2:] <= read.statement.extent[:2] and not each.setting.is_conditional
            for _, each in stores
        )
    )
