"""Classes across the project: their subclasses, and which method a call can reach."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from jaxlint.analysis.index import imports, uses
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, is_super
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import (
    Argument,
    Instance,
    Symbols,
    argument_for,
    bases,
    library_names,
    lineage,
    resolve,
    stores,
    united,
)
from jaxlint.analysis.index.uses import Use
from jaxlint.knowledge.arrays import ARRAY_METHODS
from jaxlint.knowledge.classes import BASES, Base
from jaxlint.knowledge.objects import DECLARED_OBJECTS
from jaxlint.knowledge.python import COMMON_METHODS, CONSTRUCTORS

Match = Literal["exact", "dispatched", "by-name"]
"""How a call is known to reach a function: by its name or its receiver's class; as one of the
classes, or subclasses, that the receiver may have; or as the only such method in reach."""

_IMPORT_HOPS = 3
_FEW_CLASSES = 2


def library_ancestors(project: Project, cls: Block) -> list[str]:
    return [name for each in lineage(project, cls) for name in library_names(bases(project, each))]


def library_bases(project: Project, cls: Block) -> list[Base | None]:
    """What the tables say of each ancestor from a library, or None for one that is unknown."""
    return [BASES.get(name) for name in library_ancestors(project, cls)]


def definer(project: Project, cls: Block, name: str) -> Block | None:
    """The class in which an instance of `cls` finds a member."""
    return next((each for each in lineage(project, cls) if name in each.body.bindings), None)


def method_of(project: Project, cls: Block, name: str) -> Block | None:
    owner = definer(project, cls, name)
    return next((c for c in owner.body.children if c.name == name), None) if owner else None


def traced_inputs(project: Project, function: Block) -> int | None:
    """For a method that a library base expects to run under a trace: how many inputs are traced."""
    bases = library_bases(project, function.owner) if function.owner else []
    counts = (base.traced_methods.get(function.name) for base in bases if base)
    return next((n for n in counts if n is not None and n < len(function.parameters)), None)


@remembered(())
def subclasses(project: Project, cls: Block) -> tuple[Block, ...]:
    """All the descendants of a class, but for those that are defined inside functions."""
    found: dict[Block, None] = {}
    for file in imports.files_with(project, cls.name, cls.filename):
        for other in _classes(file.module):
            if other is not cls and other.bases and cls in bases(project, other):
                found.update(dict.fromkeys([other, *subclasses(project, other)]))
    return tuple(found)


def is_overridden(project: Project, method: Block) -> bool:
    others = subclasses(project, method.owner) if method.owner else ()
    return any(method.name in other.body.bindings for other in others)


def _classes(block: Block) -> Iterator[Block]:
    for child in block.body.children:
        if child.kind == "class":
            yield child
            yield from _classes(child)


def uses_of_definition(project: Project, block: Block) -> Iterator[Use]:
    """Where the name of a class or a plain function is read."""
    if not (block.name and block.parent) or block.owner:
        return
    yield from uses.of_variable(project, block.parent, block.name)
    if block.parent.kind == "module":
        yield from uses.of_symbol(project, {block}, block.name, block.filename)


def possible_uses(project: Project, function: Block) -> Iterator[Use]:
    """Where its name is read, or for a method, any attribute of that name."""
    if function.owner:
        return (use for use, _ in uses.of_attribute(project, function.name, function.filename))
    return uses_of_definition(project, function)


def constructions(project: Project, cls: Block) -> Iterator[Use]:
    """The uses of a class, and of its subclasses, as a value."""
    for each in (cls, *subclasses(project, cls)):
        yield from uses_of_definition(project, each)


def is_constructed(project: Project, cls: Block) -> bool:
    return any(use.call for use in constructions(project, cls))


@remembered(())
def passed_for(project: Project, function: Block, name: str) -> Symbols:
    """What the project's plain calls of a function, or of a constructor, pass for a parameter."""
    if function.owner is None:
        found = uses_of_definition(project, function)
    elif function.name in CONSTRUCTORS:
        found = constructions(project, function.owner)
    else:
        return ()
    sites = (use.call for use in found if use.call)
    return united(resolve(project, argument_for(function, name, s), s.block) for s in sites)


def match(project: Project, use: Use, receivers: Symbols, cls: Block) -> Match | None:
    """Whether `x.name` may be the member, or the stored attribute, of that name in `cls`."""
    assert isinstance(use.term, Attribute)
    name = use.term.name
    is_unknown = all(isinstance(each, Argument) for each in receivers)
    method = use.block.method if receivers and isinstance(receivers[0], Block) else None
    is_own_class = method and receivers == (method.owner,) and use.block.is_self(use.term.owner)
    if method and is_own_class and runs_for(project, method, cls):
        receivers = (*receivers, cls)  # The `cls` of a class method may be a subclass.
    found = _match_typed(project, receivers, cls, name) or _match_mixin(project, use, cls, name)
    if found or not is_unknown or name in COMMON_METHODS or name in ARRAY_METHODS:
        return found
    passed = united(passed_for(project, *a) for a in receivers if isinstance(a, Argument))
    if any(not isinstance(each, Argument) for each in passed):
        return "dispatched" if _match_typed(project, passed, cls, name) else None
    return "by-name" if _is_the_only_one(project, use, cls, name) else None


def runs_for(project: Project, method: Block, cls: Block) -> bool:
    """Whether a class inherits a method, or overrides it only by methods that call it."""
    for ancestor in lineage(project, cls):
        if ancestor is method.owner:
            return True
        is_own = any(each.name == method.name for each in ancestor.body.children)
        calls = (site for each in ancestor.inward() for site in each.body.calls)
        if is_own and not any(_calls_the_base(site, method.name) for site in calls):
            return False
    return False


def _calls_the_base(site: CallSite, name: str) -> bool:
    """`super().name()` or `Base.name(self)`. In the override, any `super()` may lead there."""
    if not (isinstance(site.callee, Attribute) and site.callee.name == name):
        return site.callee == "super" and getattr(site.block.method, "name", None) == name
    return is_super(site.callee.owner) or site.block.is_self(site.argument(0, "self"))


def _match_typed(project: Project, receivers: Symbols, cls: Block, name: str) -> Match | None:
    found: Match | None = None
    for receiver in receivers:
        kind = receiver.cls if isinstance(receiver, Instance) else receiver
        if not isinstance(kind, Block) or kind.kind != "class":
            continue
        is_stored = name in stores(project, cls) and cls in lineage(project, kind)
        if is_stored or definer(project, kind, name) is cls:
            classes = {each.cls for each in receivers if isinstance(each, Instance)}
            return "dispatched" if len(classes) > _FEW_CLASSES else "exact"
        is_open = isinstance(receiver, Instance) and not receiver.is_exact
        if is_open and kind in lineage(project, cls):
            found = "dispatched"
    return found


def _match_mixin(project: Project, use: Use, cls: Block, name: str) -> Match | None:
    """`super().name` in a mixin goes on to whatever a subclass puts after the mixin."""
    assert isinstance(use.term, Attribute)
    receiver, mixin = use.term.owner, use.block.owner
    if mixin is None or not is_super(receiver):
        return None
    for order in (lineage(project, each) for each in subclasses(project, mixin)):
        later = order[order.index(mixin) + 1 :] if mixin in order else ()
        if next((each for each in later if name in each.body.bindings), None) is cls:
            return "dispatched"
    return None


def _is_the_only_one(project: Project, use: Use, cls: Block, name: str) -> bool:
    """Whether, of the classes that the file can reach, only those akin to `cls` have the member."""
    in_reach = _files_in_reach(project, use.block.filename)
    if cls.filename not in in_reach or not _fits(use.call, method_of(project, cls, name)):
        return False
    family = {each for each in lineage(project, cls) if name in each.body.bindings} | {cls}
    return all(
        not family.isdisjoint(lineage(project, other))
        for filename in _holding(project, name, cls.filename)
        if filename in in_reach
        for other in _defining(project, filename, name)
    )


def is_only_stored(project: Project, name: str, near: str) -> bool:
    """Whether the project's classes hold data under a name, and none computes it on each read."""
    is_stored = False
    for cls in with_member(project, name, near):
        if any(member.name == name for member in cls.body.children):
            return False
        is_stored = True
    return is_stored


def with_member(project: Project, name: str, near: str) -> Iterator[Block]:
    """The project's classes that declare, store or define something under a name."""
    files = filter(None, map(project.file, _holding(project, name, near)))
    return (
        cls
        for file in files
        for cls in _classes(file.module)
        if name in cls.body.annotations
        or name in stores(project, cls)
        or any(m.name == name for m in cls.body.children)
    )


@remembered(())
def _holding(project: Project, word: str, near: str) -> tuple[str, ...]:
    return tuple(file.filename for file in imports.files_with(project, word, near))


@remembered(())
def _defining(project: Project, filename: str, name: str) -> tuple[Block, ...]:
    file = project.file(filename)
    classes = _classes(file.module) if file else ()
    return tuple(each for each in classes if name in each.body.bindings)


def _fits(site: CallSite | None, method: Block | None) -> bool:
    if site is None or method is None or site.is_open:
        return True
    is_variadic = any(parameter.position is None for parameter in method.parameters)
    names = {parameter.name for parameter in method.parameters}
    return is_variadic or (len(site.arguments) <= len(names) and names >= site.keywords.keys())


@remembered(frozenset())
def _files_in_reach(project: Project, filename: str) -> frozenset[str]:
    found, newest = {filename}, {filename}
    for _ in range(_IMPORT_HOPS):
        newest = {
            f for each in sorted(newest) for f in imports.imported_files(project, each)
        } - found
        found |= newest
    return frozenset(found)


@remembered(((), False))
def having_field(project: Project, module: Block, name: str) -> tuple[tuple[Block, ...], bool]:
    """The classes that a module defines or imports, and that have a member of this name.

    And whether it imports a library's pytree that has such a field.
    """
    symbols = [s for each in module.body.bindings for s in resolve(project, each, module)]
    classes = (each for each in symbols if isinstance(each, Block) and each.kind == "class")
    found = (
        cls
        for cls in dict.fromkeys(classes)
        for body in (each.body for each in lineage(project, cls))
        if name in body.annotations or name in body.bindings or name in stores(project, cls)
    )
    imported = tuple(each for each in library_names(tuple(symbols)) if "." in each)
    records = (known for known, maker in DECLARED_OBJECTS.items() if name in maker.arrays)
    return tuple(dict.fromkeys(found)), any(known.startswith(imported) for known in records)


def class_passed_for(project: Project, function: Block, name: str) -> Block | None:
    """The one class of all that is passed for a parameter, if there is one."""
    passed = passed_for(project, function, name)
    classes = {each.cls if isinstance(each, Instance) else None for each in passed}
    return classes.pop() if len(classes) == 1 else None
