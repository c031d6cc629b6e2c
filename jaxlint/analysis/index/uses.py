"""Where a name, or the value of a call or a `def`, is used, and as part of what."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from jaxlint.analysis.index import imports
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Statement, Term, parts_of
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Made, Resolver, Symbol, Symbols, library_names, resolve
from jaxlint.analysis.syntax.outline import Import
from jaxlint.knowledge.contracts import is_test_file
from jaxlint.source.areas import occurrences

_MOST_FILES = 300
"""How many of the files that hold a name are looked into."""


@dataclass(eq=False, slots=True)
class Use:
    term: Term
    parent: Use | None
    """The term of which it is a part. None: it is the statement's whole value."""
    slot: int
    """Which of the parent's parts it is. In a call, 0 is the callee."""
    statement: Statement
    block: Block

    @property
    def call(self) -> CallSite | None:
        """The call in which it is the callee."""
        site = self.parent.term if self.parent and self.slot == 0 else None
        return site if isinstance(site, CallSite) else None


@remembered({})
def uses_in(project: Project, block: Block) -> dict[str | CallSite | Block, list[Use]]:
    """The uses in a block's own statements. A name and an attribute of that name share a key."""
    found: dict[str | CallSite | Block, list[Use]] = {}
    for statement in block.body.statements:
        pending = [Use(statement.value, None, 0, statement, block)]
        while pending:
            use = pending.pop()
            term = use.term
            key = term.name if type(term) is Attribute else term
            if type(key) is str or type(key) is CallSite or type(key) is Block:
                found.setdefault(key, []).append(use)
            if type(term) is not str:
                for slot, part in enumerate(parts_of(term)):
                    if part:
                        pending.append(Use(part, use, slot, statement, block))
    return found


def of_variable(project: Project, binder: Block, name: str) -> Iterator[Use]:
    """The reads of a variable. Those of a module's are looked for in the whole project."""
    for use in _in_block(project, binder, name):
        if use.term == name and use.block.binder(name) is binder:
            yield use


def of_symbol(
    project: Project, symbols: set[Symbol], name: str, filename: str, skips_tests: bool = False
) -> Iterator[Use]:
    """Where other files use `name`, which stands for `symbols` at the top of `filename`.

    `skips_tests` spares parsing the files whose path alone shows them to be tests.
    """
    names, searched = [name] if imports.may_be_imported(project, filename) else [], set()
    while names:
        if (word := names.pop()) in searched:
            continue
        searched.add(word)
        for file in imports.files_with(project, word, filename, _MOST_FILES):
            if skips_tests and is_test_file(file.filename, ()):
                continue
            items = (item for items in file.outline.imports.values() for item in items)
            renamed = [item.name for item in items if item.member == word != item.name]
            if file.filename.endswith("__init__.py"):
                names += renamed  # A package offers it under that name.
            for spelling in dict.fromkeys([word, *renamed]) if file.filename != filename else ():
                for use in _in_block(project, file.module, spelling):
                    found = set(resolve(project, use.term, use.block))
                    is_of_a_jit = use.call and any(_is_a_trace(project, s) for s in found - symbols)
                    if symbols <= found and not is_of_a_jit:
                        yield use


def _is_a_trace(project: Project, symbol: Symbol) -> bool:
    """After `solve = jit(lib.solve)`, the name stands for more than the function."""
    return isinstance(symbol, Made) and project.stages(symbol.maker)


def of_global(project: Project, module: Block, name: str) -> Iterator[Use]:
    """Where other files read a variable straight from the module that binds it."""
    for file in imports.files_with(project, name, module.filename, _MOST_FILES):
        for use in _in_block(project, file.module, name) if file.module is not module else ():
            sources = (imports.find(project, each) for each in _sources(project, use, name))
            if any(source and source.module is module for source in sources):
                yield use


def _sources(project: Project, use: Use, name: str) -> list[ModuleName]:
    if isinstance(use.term, Attribute):
        owners = resolve(project, use.term.owner, use.block)
        return [each for each in owners if isinstance(each, ModuleName)]
    bindings = use.block.binder(name).body.bindings.get(name, ())
    items = (each for each in bindings if isinstance(each, Import) and each.member == name)
    return [imports.module_name(project, use.block.filename, item) for item in items]


def of_attribute(project: Project, name: str, filename: str) -> Iterator[tuple[Use, Symbols]]:
    """Every `x.name` in the project of `filename`, with what `x` may be."""
    for file in imports.files_with(project, name, filename, _MOST_FILES):
        yield from _attribute_in(project, file.module, name)


def is_named(project: Project, name: str, filename: str) -> bool:
    """Whether any code in the project of `filename` has a variable or an attribute of that name."""
    return any(_of_name(project, name, filename))


def is_library_used(project: Project, dotted: str, filename: str) -> bool:
    """Whether any code in the project of `filename` names a function of a library."""
    found = _of_name(project, dotted.rpartition(".")[2], filename)
    return any(dotted in library_names(resolve(project, use.term, use.block)) for use in found)


def _of_name(project: Project, name: str, filename: str) -> Iterator[Use]:
    for file in imports.files_with(project, name, filename, _MOST_FILES):
        yield from _in_block(project, file.module, name)


def assignments_to(project: Project, name: str, filename: str) -> Iterator[tuple[Block, Statement]]:
    """Every `x.name = ...` in the project of `filename`. Files are parsed as they are reached."""
    files = imports.files_with(project, name, filename, _MOST_FILES)
    return (
        (block, each)
        for file in files
        for block in _blocks_with(project, file.module, name)
        for each in block.body.statements
        if isinstance(each.target, Attribute) and each.target.name == name
    )


@remembered([])
def _attribute_in(project: Project, module: Block, name: str) -> list[tuple[Use, Symbols]]:
    resolver, found = Resolver(project), _in_block(project, module, name)
    return [
        (use, resolver.resolve(use.term.owner, use.block))
        for use in found
        if isinstance(use.term, Attribute)
    ]


@remembered([])
def _in_block(project: Project, top: Block, name: str) -> list[Use]:
    blocks = _blocks_with(project, top, name)
    return [use for block in blocks for use in uses_in(project, block).get(name, ())]


def _blocks_with(project: Project, top: Block, word: str) -> Iterator[Block]:
    """A block, and those nested in it whose text holds a word."""
    rows = _rows_with(project, project.file_of(top).module, word)
    pending = [top] if rows else []
    while pending:
        block = pending.pop()
        yield block
        first, last = bisect_left(rows, block.extent.row), bisect_right(rows, block.extent.end_row)
        inside = rows[first:last] if block.parent else rows
        pending += reversed(dict.fromkeys(c for row in inside for c in block.children_on(row)))


@remembered([])
def _rows_with(project: Project, module: Block, word: str) -> list[int]:
    """So that the bodies of other functions need not be read."""
    text, rows, row, offset = project.file_of(module).text, [], 1, 0
    for start in occurrences(word, text):
        row, offset = row + text.count("\n", offset, start), start
        rows.append(row)
    return rows
