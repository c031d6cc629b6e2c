"""Which values set the shapes of which arrays."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.analysis.index.dataflow import (
    Derived,
    carried_by,
    counts_passes,
    is_about_structure,
    statements_in,
)
from jaxlint.analysis.index.facts import (
    Block,
    CallSite,
    Group,
    Item,
    Statement,
    Term,
    subterms,
)
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import argument_for, library_callees, library_names, resolve
from jaxlint.knowledge import arrays, sizes


def follows_the_shapes(
    project: Project, variable: str, site: CallSite, whole: tuple[Term, ...]
) -> bool:
    """Whether what a loop changes in a variable also shows in the types of a call's arguments.

    Either the loop's item sets both, or the variable is worked out from an argument's shape. The
    first axis counts only for those in `whole`.
    """
    for loop in site.setting.loops():
        statements = statements_in(site.block, loop)
        state = carried_by(statements)
        fresh = [each for each in statements if each.target not in state]
        terms = [term for each in statements for term in subterms(each.value) if term is not site]
        if counts_passes(project, loop.iterable, site.block):  # Its slices are worked out.
            terms = [each for each in terms if not isinstance(each, Item)]
        for target in loop.targets:
            item = Derived(fresh, {target}.__contains__, with_sizes=True)
            if not item.covers(variable):
                continue
            sized = {term for term in terms if any(map(item.covers, _sizes_of(project, term)))}
            asked = (t for t in terms if is_about_structure(t) and _goes_into(t, variable, fresh))
            sized |= {part for each in asked for part in subterms(each) if item.covers(part)}
            wide = {t for t in terms if any(map(item.covers, _row_types_of(project, t)))}
            for arrays_made, arguments in (sized, whole), (wide, site.arguments):
                if any(map(Derived(statements, arrays_made.__contains__).covers, arguments)):
                    return True
    return False


def _goes_into(term: Term, variable: str, statements: list[Statement]) -> bool:
    return Derived(statements, lambda each: each is term, with_sizes=True).covers(variable)


def _row_types_of(project: Project, term: Term) -> Iterator[Term]:
    """The parts of a call that may set its result's dtype, or the axes after the first."""
    if not isinstance(term, CallSite):
        return
    yield term.argument(None, "dtype")
    for name in library_callees(project, term):
        position = arrays.CONCRETE_PARAMETERS.get(name, {}).get("shape")
        if isinstance(shape := term.argument(position, "shape"), Group):
            yield from shape.parts[1:] if shape.kind == "display" else ()


def _sizes_of(project: Project, term: Term) -> Iterator[Term]:
    """The parts of an expression that may set the shape of its result."""
    if isinstance(term, Item) and isinstance(term.key, Group):  # A slice is one of these.
        yield term.key
    if not isinstance(term, CallSite):
        return
    callees = resolve(project, term.callee, term.block)
    for function in (each for each in callees if isinstance(each, Block)):
        yield from (argument_for(function, n, term) for n in _sizing_parameters(project, function))
    for name in library_names(callees):
        if name in sizes.EXTENT_FUNCTIONS:
            yield from term.positional
        elif name in sizes.SIZING_PARAMETERS:
            yield term.argument(*sizes.SIZING_PARAMETERS[name])
        yield term.argument(arrays.CONCRETE_PARAMETERS.get(name, {}).get("shape"), "shape")
        yield term.argument(None, "size")


@remembered(())
def _sizing_parameters(project: Project, function: Block) -> tuple[str, ...]:
    statements = function.body.statements
    terms = (term for each in statements for term in subterms(each.value))
    given = [size for term in terms for size in _sizes_of(project, term) if size is not None]
    return tuple(
        each.name
        for each in function.parameters
        if any(map(Derived(statements, {each.name}.__contains__).covers, given))
    )
