"""Signs that a function runs outside any trace: it does what only works on concrete values."""

from __future__ import annotations

from typing import Literal, NamedTuple

from jaxlint.analysis.index import hierarchy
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
    root_name,
)
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Instance, Made, Resolver, Symbol, library_names
from jaxlint.knowledge import arrays, contracts, host, libraries, python
from jaxlint.knowledge.classes import ARRAY_TYPES

_READERS = (
    host.HOST_READERS | contracts.WAITING_FUNCTIONS | {"builtins.float", contracts.EFFECTS_BARRIER}
)
_EXTREMES = frozenset({"builtins.max", "builtins.min"})
_SHOW_PROGRESS = libraries.PROGRESS_BARS | libraries.PROGRESS_RANGES
_OPERATIONS = arrays.ARRAY_FUNCTIONS | contracts.MODEL_PRIMITIVES


class _Read(NamedTuple):
    kind: Literal["value", "test", "integer"]
    """Only a `value` is surely an array's. The others are as often a flag's, or a length's."""
    term: Term
    extent: Extent


@remembered(False)
def feeds_the_host(project: Project, site: CallSite) -> bool:
    """Whether the function that makes a call goes on to read its result, or to keep it."""
    block = site.block
    later = [each for each in block.body.statements if each.extent[2:] > site.extent[:2]]
    results = Derived(later, lambda term: term is site)
    for read in _host_reads(project, block):
        is_after = read.extent[2:] > site.extent[:2]
        if read.kind == "value" and is_after and results.covers(read.term):
            return True
        if read.kind == "test" and is_after and _compares_result(read.term, site, later):
            return True
    # A tracer that was stored on an object would be dead when it is next read.
    receiver = block.parameters[0].name if block.owner and block.parameters else None
    if block.owner is None or block.name in python.CONSTRUCTORS:
        return False
    bases = hierarchy.library_bases(project, block.owner)
    return not any(base and base.traced_methods for base in bases) and any(
        isinstance(each.target, Attribute)
        and each.target.owner == receiver
        and results.covers(each.value)
        for each in later
    )


def _compares_result(test: Term, site: CallSite, statements: list[Statement]) -> bool:
    """`if f(x) > 0`, or the same of a name for the result. Anything more distant may be a flag."""
    names = [each.target for each in statements if each.value is site]
    is_comparison = isinstance(test, Group) and test.kind == "computed" and len(test.parts) > 1
    parts = test.parts if isinstance(test, Group) and is_comparison else ()
    return any(part is site or (isinstance(part, str) and part in names) for part in parts)


@remembered(False)
def runs_on_the_host(project: Project, function: Block) -> bool:
    """Whether it takes a stream of data, or on every path waits for an array or shows progress."""
    assert function.parent is not None
    resolver = Resolver(project)
    for parameter in function.parameters:
        declared = resolver.declared(parameter.annotation, function.parent)
        if any(_is_stream(project, each) for each in declared):
            return True
    return any(
        (isinstance(site.callee, Attribute) and site.callee.name == "block_until_ready")
        or not _SHOW_PROGRESS.isdisjoint(library_names(resolver.resolve(site.callee, function)))
        for site in function.body.calls
        if not site.setting.is_conditional
    )


def _is_stream(project: Project, symbol: Symbol) -> bool:
    if isinstance(symbol, Made):
        return symbol.maker in contracts.STREAM_TYPES
    if not isinstance(symbol, Instance) or hierarchy.definer(project, symbol.cls, "__getitem__"):
        return False
    method = hierarchy.method_of(project, symbol.cls, "__iter__")
    return method is not None and method.body.is_generator


def reads_values(project: Project, function: Block) -> bool:
    """Whether it does, anywhere, what takes an array to the host."""
    return any(read.kind == "value" for read in _host_reads(project, function))


@remembered(False)
def reads_arrays(project: Project, function: Block) -> bool:
    """Whether it may need the value of an array, and so would fail under a trace."""
    reads = [read.term for read in _host_reads(project, function)]
    if not reads or function.parent is None:
        return False
    resolver = Resolver(project)
    sources: set[Term] = {
        site
        for site in function.body.calls
        if not _OPERATIONS.isdisjoint(library_names(resolver.resolve(site.callee, function)))
    }
    for parameter in function.parameters:
        declared = resolver.declared(parameter.annotation, function.parent)
        if any(isinstance(each, Made) and each.maker in ARRAY_TYPES for each in declared):
            sources.add(parameter.name)

    def is_source(term: Term) -> bool:
        return isinstance(term, str | CallSite) and term in sources

    return bool(sources) and any(map(Derived(function.body.statements, is_source).covers, reads))


@remembered([])
def _host_reads(project: Project, block: Block) -> list[_Read]:
    resolver, statements = Resolver(project), block.body.statements
    found = [_Read("test", each.value, each.extent) for each in statements if each.kind == "test"]
    found += [_Read("value", *each) for each in block.body.fractions]
    stores = (each for each in statements if _stores_into_numpy(resolver, block, each.target))
    found += [_Read("value", each.value, each.extent) for each in stores]
    for site in block.body.calls:
        if isinstance(site.callee, Attribute) and site.callee.name in contracts.WAITING_METHODS:
            found.append(_Read("value", site.callee.owner, site.extent))
        elif site.positional:
            names = library_names(resolver.resolve(site.callee, block))
            if not _READERS.isdisjoint(names):
                found.append(_Read("value", site.positional[0], site.extent))
            elif "builtins.int" in names or (site.positional[1:] and _EXTREMES.intersection(names)):
                found += [_Read("integer", each, site.extent) for each in site.positional]
            else:
                found += [_Read("integer", t, site.extent) for n in names for t in _sizes(n, site)]
    return found


def _stores_into_numpy(resolver: Resolver, block: Block, target: Term) -> bool:
    """`out[i] = ...`, where the block has made `out` an array of numbers."""
    name = root_name(target) if isinstance(target, Item) else None
    made = block.body.bindings.get(name, ()) if name else ()
    return bool(made) and all(
        isinstance(site, CallSite) and _makes_numbers(resolver, site) for site in made
    )


def _makes_numbers(resolver: Resolver, site: CallSite) -> bool:
    """With no dtype, or with one that is known to be none for objects."""
    dtype = site.argument(1, "dtype")
    makers, types = (library_names(resolver.resolve(t, site.block)) for t in (site.callee, dtype))
    is_numeric = len(site.arguments) == 1 or (bool(types) and host.OBJECT_DTYPES.isdisjoint(types))
    return is_numeric and not host.ALLOCATORS.isdisjoint(makers)


def _sizes(name: str, site: CallSite) -> list[Term]:
    """The arguments whose values a library's function needs."""
    positions = dict(arrays.CONCRETE_PARAMETERS.get(name, {}))
    if row := arrays.SIZING_ARGUMENTS.get(name):
        positions[row[1]] = row[0]
    if name in arrays.SIZED_FUNCTIONS and len(site.arguments) == 1:
        positions[""] = 0
    given = (site.argument(position, keyword) for keyword, position in positions.items())
    return [each for each in given if each is not None and not isinstance(each, int)]
