"""What a term may stand for: a module, a function, a class or an instance.

The order of statements is disregarded, and a container stands for what it holds. No symbols at all
means that nothing is known.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from jaxlint.analysis.index import imports
from jaxlint.analysis.index.facts import (
    Attribute,
    Binding,
    Block,
    CallSite,
    Group,
    Item,
    Parameter,
    Statement,
    Term,
)
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, SourceFile, remembered
from jaxlint.analysis.syntax.outline import Import
from jaxlint.knowledge import python
from jaxlint.knowledge.aliases import ALIASES
from jaxlint.knowledge.classes import RECORDS, REGISTRATIONS, TRANSPARENT_DECORATORS
from jaxlint.knowledge.contracts import MEMOISERS
from jaxlint.knowledge.libraries import KNOWN_NAMES, PROGRESS_BARS
from jaxlint.knowledge.wrappers import FUNCTION_KEYWORDS, PARTIALS, PYTREE_PARTIALS

_MOST_SYMBOLS = 12
_MOST_STAR_SOURCES = 100

RETURNS_ITS_ARGUMENT = frozenset(
    {*PARTIALS, *PYTREE_PARTIALS, *MEMOISERS, *TRANSPARENT_DECORATORS, *RECORDS, *REGISTRATIONS}
    | {*PROGRESS_BARS, *python.KEEPS_ITS_ARGUMENT, *python.DESCRIPTORS}
)
"""As far as calls go, the result is the first argument."""


class Instance(NamedTuple):
    cls: Block
    is_exact: bool
    """False if it may be of a subclass, as `self` and an annotated parameter may."""


class Made(NamedTuple):
    """What a library's function or class returned."""

    maker: str


class Argument(NamedTuple):
    """Whatever is passed for a parameter that has no telling annotation."""

    function: Block
    name: str


Symbol: TypeAlias = ModuleName | Block | Instance | Made | Argument
"""A `ModuleName` is a module, or anything in a library."""
Symbols: TypeAlias = tuple[Symbol, ...]


def united(groups: Iterable[Symbols]) -> Symbols:
    found: Symbols = ()
    for group in groups:
        found += group
    return tuple(dict.fromkeys(found))[:_MOST_SYMBOLS] if len(found) > 1 else found


def library_names(symbols: Symbols) -> list[str]:
    return [symbol.dotted for symbol in symbols if type(symbol) is ModuleName]


def resolve(project: Project, term: Term, block: Block) -> Symbols:
    return Resolver(project).resolve(term, block)


def library_callees(project: Project, site: CallSite) -> list[str]:
    return library_names(resolve(project, site.callee, site.block))


def calls_any(project: Project, site: CallSite, functions: frozenset[str]) -> bool:
    """Whether the callee may be one of these library functions."""
    return not functions.isdisjoint(library_callees(project, site))


class Resolver:
    """Resolves terms, and keeps what it learns of local variables on the way."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._variables: dict[tuple[Block, str], Symbols] = {}
        self._results: dict[CallSite, Symbols] = {}

    def resolve(self, term: Term, block: Block) -> Symbols:
        if type(term) is str:
            return self._variable(block, term)
        if type(term) is Attribute:
            owners = self.resolve(term.owner, block)
            if len(owners) == 1:
                return member(self.project, owners[0], term.name)
            return united(member(self.project, owner, term.name) for owner in owners)
        if type(term) is CallSite:
            if term not in self._results:  # In `a.b().c()`, each call rests on all before it.
                callees = self.resolve(term.callee, block)
                self._results[term] = united([self._result(each, term) for each in callees])
            return self._results[term]
        if type(term) is Item:
            return self.resolve(term.owner, block)
        if type(term) is Group and term.kind != "computed":
            return united(self.resolve(part, block) for part in term.parts)
        return (term,) if type(term) is Block else ()

    def declared(self, annotation: Term, block: Block) -> Symbols:
        """What a value with this annotation is."""
        if annotation is None:
            return ()
        if isinstance(annotation, Group):
            return united(self.declared(part, block) for part in annotation.parts)
        if isinstance(annotation, Item):
            heads = library_names(self.resolve(annotation.owner, block))
            is_container = not python.CONTAINER_TYPES.isdisjoint(heads)
            return self.declared(annotation.key if is_container else annotation.owner, block)
        found: list[Symbol] = []
        for symbol in self.resolve(annotation, block):
            if isinstance(symbol, Block) and symbol.kind == "class":
                found.append(Instance(symbol, False))
            elif isinstance(symbol, ModuleName) and symbol.dotted not in python.VAGUE_TYPES:
                found.append(Made(symbol.dotted))
        return tuple(found)

    def _variable(self, block: Block, name: str) -> Symbols:
        binder = block.binder(name)
        if binder.parent is None:
            return _global(self.project, binder, name)
        key = binder, name
        if key not in self._variables:
            self._variables[key] = ()
            self._variables[key] = self.bound(binder, name)
        return self._variables[key]

    def bound(self, block: Block, name: str) -> Symbols:
        """What the statements of a block bind to a name."""
        found = [self._binding(block, each) for each in block.body.bindings.get(name, ())]
        return united([*found, self.declared(block.body.annotations.get(name), block)])

    def _binding(self, block: Block, binding: Binding) -> Symbols:
        if isinstance(binding, Import):
            module = imports.module_name(self.project, block.filename, binding)
            return member(self.project, module, binding.member) if binding.member else (module,)
        if not isinstance(binding, Parameter):
            return self.resolve(binding, block)
        assert block.parent is not None
        if block.owner and binding.position == 0:
            kinds = decorator_names(self.project, block)
            if "builtins.staticmethod" not in kinds:
                is_class = "builtins.classmethod" in kinds
                return (block.owner if is_class else Instance(block.owner, False),)
        return self.declared(binding.annotation, block.parent) or (Argument(block, binding.name),)

    def _result(self, callee: Symbol, site: CallSite) -> Symbols:
        if isinstance(callee, ModuleName):
            return self._library_result(callee, site)
        if isinstance(callee, Block) and callee.kind == "class":
            return (Instance(callee, True),)
        found: Symbols = ()
        if isinstance(callee, Block):
            found = returned_by(self.project, callee)
            found = united(self._substituted(each, callee, site) for each in found)
        return (
            united([found, self.resolve(site.positional[0], site.block)])
            if site.decorates
            else found
        )

    def _substituted(self, symbol: Symbol, callee: Block, site: CallSite) -> Symbols:
        if not (isinstance(symbol, Argument) and symbol.function is callee):
            return (symbol,)
        return self.resolve(argument_for(callee, symbol.name, site), site.block)

    def _library_result(self, callee: ModuleName, site: CallSite) -> Symbols:
        name = callee.dotted
        if name in self.project.wrappers:
            function = wrapped_by(site)
            is_early = self.project.wrappers[name].options_first and not site.decorates
            if is_early or (function is None and not site.positional):
                return (callee,)  # It was given only options, and is still to be applied.
            return united([(Made(name),), self.resolve(function, site.block)])
        if name in RETURNS_ITS_ARGUMENT or site.decorates:
            return self.resolve(site.positional[0], site.block) if site.positional else (callee,)
        if name in python.IMPORTERS and (library := imports.library_named(site.text)):
            return (library,)
        if name == "builtins.super":
            owner = method.owner if (method := site.block.method) else None
            bases = lineage(self.project, owner)[1:] if owner else ()
            return tuple(Instance(base, True) for base in bases[:1])
        return () if name in python.RETURNS_ANYTHING else (Made(name),)


def wrapped_by(site: CallSite) -> Term:
    """The function in a call of a wrapper."""
    given = (site.keywords[key] for key in FUNCTION_KEYWORDS if key in site.keywords)
    return site.positional[0] if site.positional else next(given, None)


def argument_for(function: Block, name: str, site: CallSite) -> Term:
    """What a call passes for a parameter. A method is taken to be called on its instance."""
    position = next((p.position for p in function.parameters if p.name == name), None)
    if position is not None and function.owner:
        position -= 1
    is_counted = position is not None and position >= 0 and not site.is_open
    return site.argument(position if is_counted else None, name)


def member(project: Project, owner: Symbol, name: str) -> Symbols:
    if type(owner) is ModuleName:
        if not owner.roots:
            dotted = f"{owner.dotted}.{name}"
            return (ModuleName(ALIASES.get(dotted, dotted)),)
        return _module_member(project, owner, name)
    if type(owner) is Instance:
        return _instance_member(project, owner.cls, name)
    if type(owner) is Block:
        return _class_member(project, owner, name) if owner.kind == "class" else ()
    is_wrapper = type(owner) is Made and owner.maker in project.wrappers
    return (owner,) if is_wrapper else ()


@remembered(())
def _module_member(project: Project, module: ModuleName, name: str) -> Symbols:
    file, dotted = imports.find(project, module), f"{module.dotted}.{name}"
    found = _top_level(project, file, name) if file else ()
    if dotted in KNOWN_NAMES or dotted in project.wrappers:
        return (ModuleName(dotted), *found)
    return found or (module.child(name, is_missing=file is None),)


@remembered(())
def _global(project: Project, module: Block, name: str) -> Symbols:
    found = _top_level(project, project.file_of(module), name)
    is_builtin = not found and name not in module.body.bindings and name in python.BUILTINS
    return (ModuleName(f"builtins.{name}"),) if is_builtin else found


def _top_level(project: Project, file: SourceFile, name: str) -> Symbols:
    if alias := imports.aliases(project, file.filename).get((file.filename, name)):
        return (ModuleName(alias),)
    for module in star_sources(project, file.module):
        if isinstance(module, ModuleName):
            if f"{module.dotted}.{name}" in KNOWN_NAMES:
                return (ModuleName(f"{module.dotted}.{name}"),)
        elif name in module.body.bindings:
            return _bound_at_top(project, module, name)
        if name.startswith("_"):
            break
    return ()


@remembered(())
def _bound_at_top(project: Project, module: Block, name: str) -> Symbols:
    bindings = module.body.bindings[name]
    if len(bindings) == 1 and isinstance(item := bindings[0], Import) and item.member:
        source = imports.module_name(project, module.filename, item)
        if (file := imports.find(project, source)) and file.module is module:
            return (source.child(item.member),)  # `from . import submodule` in a package.
    late = imported_late(project, module, name) if bindings == [None] else None
    held = project.file_of(module).outline.registered.get(name, ())
    return (late,) if late else united(Resolver(project).bound(module, n) for n in (name, *held))


@remembered(None)
def imported_late(project: Project, module: Block, name: str) -> ModuleName | None:
    """The library that a global stands for, once a function has imported that and bound it."""
    is_unset = module.body.bindings.get(name) == [None]
    if not (is_unset and name in project.file_of(module).declared_global):
        return None
    setters = [each for each in module.inward() if name in each.body.outer_names]
    found = {s for each in setters for s in Resolver(project).bound(each, name)}
    bindings = (b for each in setters for given in each.body.bindings.values() for b in given)
    only = found.pop() if len(found) == 1 and any(isinstance(b, Import) for b in bindings) else None
    return only if isinstance(only, ModuleName) and not only.roots else None


@remembered(())
def star_sources(project: Project, module: Block) -> tuple[Block | ModuleName, ...]:
    """A module, and all that `import *` brings into it, in the order in which names are found."""
    found: dict[Block | ModuleName, None] = {}
    pending: list[Block | ModuleName] = [module]
    while pending and len(found) < _MOST_STAR_SOURCES:
        if (current := pending.pop()) not in found:
            found[current] = None
            pending += _star_imports(project, current) if isinstance(current, Block) else ()
    return tuple(found)


@remembered([])
def _star_imports(project: Project, module: Block) -> list[Block | ModuleName]:
    items = (each for each in module.body.bindings.get("*", ()) if isinstance(each, Import))
    names = (imports.module_name(project, module.filename, item) for item in items)
    return [file.module if (file := imports.find(project, name)) else name for name in names]


@remembered(())
def returned_by(project: Project, function: Block) -> Symbols:
    assert function.parent is not None
    resolver = Resolver(project)
    declared = resolver.declared(function.returns, function.parent)
    values = (each.value for each in function.body.statements if each.kind == "return")
    return united([declared, *(resolver.resolve(value, function) for value in values)])


@remembered(frozenset())
def decorator_names(project: Project, block: Block) -> frozenset[str]:
    """The decorators of a function or class that come from libraries."""
    assert block.parent is not None
    found = (resolve(project, each, block.parent) for each in block.decorators)
    return frozenset(name for symbols in found for name in library_names(symbols))


def is_property(project: Project, block: Block) -> bool:
    return bool(block.decorators and python.PROPERTIES & decorator_names(project, block))


def is_memoised(project: Project, block: Block) -> bool:
    return bool(block.decorators and MEMOISERS & decorator_names(project, block))


def bases(project: Project, cls: Block) -> Symbols:
    assert cls.parent is not None
    return united(resolve(project, base, cls.parent) for base in cls.bases)


@remembered(())
def lineage(project: Project, cls: Block) -> tuple[Block, ...]:
    """A class, and then its ancestors in the project, in the order in which members are found."""
    found = [cls]
    for base in bases(project, cls):
        if isinstance(base, Block) and base.kind == "class":
            found += lineage(project, base)
    return (cls, *[c for c in dict.fromkeys(reversed(found)) if c is not cls][::-1])


@remembered(())
def _class_member(project: Project, cls: Block, name: str) -> Symbols:
    for ancestor in lineage(project, cls):
        if name in ancestor.body.bindings or name in ancestor.body.annotations:
            return Resolver(project).bound(ancestor, name)
    return ()


@remembered(())
def _instance_member(project: Project, cls: Block, name: str) -> Symbols:
    found = [
        returned_by(project, each)
        if isinstance(each, Block) and is_property(project, each)
        else (each,)
        for each in _class_member(project, cls, name)
    ]
    resolver = Resolver(project)
    for ancestor in lineage(project, cls):
        for method, statement in stores(project, ancestor).get(name, ()):
            assert isinstance(statement.target, Attribute)
            found.append(resolver.declared(method.body.annotations.get(statement.target), method))
            found.append(resolver.resolve(statement.value, method))
    return united(found)


@remembered({})
def stores(project: Project, cls: Block) -> dict[str, list[tuple[Block, Statement]]]:
    """Where the methods of a class itself assign each attribute of their instance."""
    found: dict[str, list[tuple[Block, Statement]]] = {}
    for method in cls.body.children:
        for block, statement in _stores_on_receiver(method):
            assert isinstance(statement.target, Attribute)
            found.setdefault(statement.target.name, []).append((block, statement))
    return found


def _stores_on_receiver(method: Block) -> Iterator[tuple[Block, Statement]]:
    for block in method.inward() if method.parameters else ():
        for statement in block.body.statements:
            target = statement.target
            if type(target) is Attribute and target.owner == method.parameters[0].name:
                yield block, statement
