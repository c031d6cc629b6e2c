"""Uses of a value that ask only for its shapes and structure, and never for its data."""

from __future__ import annotations

from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Extent, Item, Statement, Term
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import (
    Made,
    Symbols,
    argument_for,
    calls_any,
    library_callees,
    library_names,
    resolve,
)
from jaxlint.analysis.index.uses import Use, of_variable, uses_in
from jaxlint.knowledge.arrays import ARRAY_METADATA, WORK_WHEN_DELETED
from jaxlint.knowledge.higher_order import TREE_LEAVES, TREE_MAPS, TREE_MAPS_WITH_PATH
from jaxlint.knowledge.objects import (
    AHEAD_OF_TIME,
    ASK_ONLY_FOR_SHAPES,
    READS_ONLY_STRUCTURE,
    REPLACING_FUNCTION,
    REPLACING_METHODS,
    SETS_STRUCTURE_APART,
)
from jaxlint.knowledge.state import WEIGHTS_MAKER

_WITHOUT_DATA = ARRAY_METADATA | WORK_WHEN_DELETED
_DEPTH = 4
"""How many variables and helpers a value is followed through."""


def is_all_that_is_asked(
    project: Project, block: Block, name: str, extent: Extent, is_a_list: bool = False
) -> bool:
    """Of a name or an attribute, in the statement at `extent`."""
    here = _uses_at(project, block, name, extent)
    if is_a_list:
        here = list(map(_whole_part, here))
    return bool(here) and all(_is_structural(project, use, _DEPTH) for use in here)


def is_only_a_template(project: Project, site: CallSite) -> bool:
    """Of a call's result, whose parts may also go to names that nothing reads."""
    parts = (_whole_part(use) for use in uses_in(project, site.block).get(site, ()))
    read = [use for each in parts for use in _reads_of(project, each)]
    return bool(read) and all(
        _is_an_example(project, use) or _is_structural(project, use, _DEPTH) for use in read
    )


def _is_an_example(project: Project, use: Use) -> bool:
    """An input for a network's `init`."""
    site = use.parent.term if use.parent else None
    method = site.callee if isinstance(site, CallSite) else None
    if not (isinstance(method, Attribute) and method.name == WEIGHTS_MAKER and use.slot > 1):
        return False
    return not any(isinstance(each, Block) for each in resolve(project, method, use.block))


def _whole_part(use: Use) -> Use:
    return use.parent if use.parent and isinstance(use.parent.term, Item) else use


def _reads_of(project: Project, use: Use) -> list[Use]:
    """Those of the local variable that it is assigned to, or else itself."""
    name = use.statement.target
    if use.parent or not isinstance(name, str) or use.block.binder(name) is not use.block:
        return [use]
    return list(of_variable(project, use.block, name))


def binds_only_structure(project: Project, statement: Statement) -> bool:
    """`graphdef, state = nnx.split(model)`, for its first target."""
    part = statement.value
    site = part.owner if isinstance(part, Item) else None
    names = library_callees(project, site) if isinstance(site, CallSite) else []
    return bool(names) and all(part == Item(site, SETS_STRUCTURE_APART.get(n, -1)) for n in names)


def fields_replaced(project: Project, block: Block, name: str, extent: Extent) -> set[str]:
    """Those that get other values in each copy, if the statement does nothing but copy it."""

    def replaced(use: Use) -> set[str]:
        outer = use.parent
        if outer and isinstance(outer.term, Attribute) and outer.term.name in REPLACING_METHODS:
            return set(outer.call.keywords if outer.call else ())
        if outer and isinstance(outer.term, CallSite) and use.slot == 1:
            is_a_copy = REPLACING_FUNCTION in library_callees(project, outer.term)
            return set(outer.term.keywords if is_a_copy else ())
        return set()

    found = list(map(replaced, _uses_at(project, block, name, extent)))
    return set.intersection(*found) if found else set()


def is_only_lent(project: Project, block: Block, name: str, extent: Extent) -> bool:
    """Whether the statement passes it to a helper that at most gives it back, under a condition."""
    here = _uses_at(project, block, name, extent)
    reads = [_reads_in_helper(project, each) for each in here]
    return bool(here) and all(each and all(_spares(project, r) for r in each) for each in reads)


def _reads_in_helper(project: Project, use: Use) -> list[Use]:
    site = use.parent.term if use.parent and not use.call else None
    if not isinstance(site, CallSite):
        return []
    helpers = resolve(project, site.callee, site.block)
    if len(helpers) != 1 or not isinstance(helper := helpers[0], Block):
        return []
    given = (p.name for p in helper.parameters if argument_for(helper, p.name, site) == use.term)
    return [each for parameter in given for each in of_variable(project, helper, parameter)]


def _spares(project: Project, use: Use) -> bool:
    """The index has the `x` of `x is None` as a statement of its own."""
    kind, is_conditional = use.statement.kind, use.statement.setting.is_conditional
    is_untouched = kind == "evaluate" or (kind == "return" and is_conditional)
    return (use.parent is None and is_untouched) or _is_structural(project, use, _DEPTH)


def is_taken_by(
    project: Project, block: Block, name: str, extent: Extent, functions: frozenset[str]
) -> bool:
    """Whether the statement at `extent` passes it to one of a library's functions."""
    sites = (each.term for each in _around(project, block, name, extent))
    return any(isinstance(each, CallSite) and calls_any(project, each, functions) for each in sites)


def is_only_indexed(project: Project, block: Block, name: str, extent: Extent) -> bool:
    """An item with no key is that of a loop, which takes them all."""
    around = [each.term for each in _around(project, block, name, extent)]
    return bool(around) and all(isinstance(t, Item) and t.key is not None for t in around)


def is_only_taken_apart(project: Project, block: Block, name: str, extent: Extent) -> bool:
    """By attribute or key, here or in a function of the project that is given it as it is."""

    def takes_apart(term: Term) -> bool:
        if not isinstance(term, CallSite):
            return isinstance(term, Attribute | Item)
        callees = () if term.is_open else resolve(project, term.callee, term.block)
        return bool(callees) and all(isinstance(each, Block) for each in callees)

    around = _around(project, block, name, extent)
    return bool(around) and all(takes_apart(each.term) for each in around)


def _around(project: Project, block: Block, name: str, extent: Extent) -> list[Use]:
    """The expressions of which it is a part."""
    return [each.parent for each in _uses_at(project, block, name, extent) if each.parent]


def _uses_at(project: Project, block: Block, name: str, extent: Extent) -> list[Use]:
    found = uses_in(project, block).get(name, ())
    return [use for use in found if use.statement.extent.covers(extent)]


def _is_structural(project: Project, use: Use, depth: int) -> bool:
    parent, target = use.parent, use.statement.target
    if parent is None:
        is_local = isinstance(target, str) and use.block.binder(target) is use.block
        return is_local and _variable_is_structural(project, use.block, str(target), depth)
    if isinstance(parent.term, Attribute):
        return parent.term.name in _WITHOUT_DATA or bool(parent.term.name == "keys" and parent.call)
    if isinstance(parent.term, Item):
        may_be_text = parent.term.key is None or isinstance(parent.term.key, str)
        is_of_a_tree = use.slot == 0 and (may_be_text or isinstance(use.term, CallSite))
        return is_of_a_tree and _is_structural(project, parent, depth)
    if not isinstance(site := parent.term, CallSite) or use.call:
        return False
    callees = resolve(project, site.callee, site.block)
    names = library_names(callees)
    if _asks_only_for_shapes(project, site, callees):
        return True
    if not TREE_LEAVES.isdisjoint(names):
        return _is_structural(project, parent, depth)
    filters = (library_names(resolve(project, each, site.block)) for each in site.arguments[1:])
    if len(names) == 1 and names[0] in SETS_STRUCTURE_APART and all(filters):
        return _takes_no_data(project, parent, SETS_STRUCTURE_APART[names[0]], depth)
    is_mapped = not TREE_MAPS.isdisjoint(names)
    functions = resolve(project, site.argument(0, "f"), site.block) if is_mapped else callees
    if len(functions) != 1 or not isinstance(function := functions[0], Block):
        is_the_subject = use.slot == 1 + is_mapped
        return is_the_subject and not READS_ONLY_STRUCTURE.isdisjoint(library_names(functions))
    given = _parameters_for(use, site, function, names)
    is_named = bool(given) and len(given) >= site.arguments.count(use.term)
    return is_named and all(_variable_is_structural(project, function, n, depth) for n in given)


def _parameters_for(use: Use, site: CallSite, function: Block, callees: list[str]) -> list[str]:
    """Those that get an argument, or in a tree map its leaves."""
    names = [each.name for each in function.parameters]
    if TREE_MAPS.isdisjoint(callees):
        return [name for name in names if argument_for(function, name, site) == use.term]
    trees = site.positional[1:] if TREE_MAPS_WITH_PATH.isdisjoint(callees) else site.positional
    given = dict(zip(names, trees, strict=False))
    return [name for name in names if given.get(name, use.term) == use.term]


def _asks_only_for_shapes(project: Project, site: CallSite, callees: Symbols) -> bool:
    if isinstance(site.callee, Attribute) and site.callee.name in AHEAD_OF_TIME:
        return any(isinstance(each, Made) and each.maker in project.wrappers for each in callees)
    return not ASK_ONLY_FOR_SHAPES.isdisjoint(library_names(callees))


def _takes_no_data(project: Project, call: Use, position: int, depth: int) -> bool:
    """Of a call that gives a tree's structure at `position`, and its arrays elsewhere."""
    part = call.parent
    if part is None or not isinstance(part.term, Item) or not isinstance(part.term.key, int):
        return False
    is_unread = part.term.key == position or not _reads_of(project, part)
    return is_unread or _is_structural(project, part, depth)


def _variable_is_structural(project: Project, block: Block, name: str, depth: int) -> bool:
    uses = list(of_variable(project, block, name)) if depth else []
    return bool(uses) and all(_is_structural(project, use, depth - 1) for use in uses)
