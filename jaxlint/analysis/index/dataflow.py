"""Which variables of a function are computed from which, whatever the order of its statements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import eq, is_

from jaxlint.analysis.index.facts import (
    Attribute,
    Block,
    CallSite,
    Group,
    Item,
    LoopFacts,
    Statement,
    Term,
    parts_of,
    root_name,
    subterms,
)
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import calls_any, library_callees
from jaxlint.knowledge import python
from jaxlint.knowledge.arrays import ARRAY_METADATA
from jaxlint.knowledge.libraries import PROGRESS_BARS, RANGES

FEW_PASSES = 3
_FILLING = frozenset({"add", "append", "extend", "insert", "update"})


class Derived:
    """All that the statements compute from some terms. Shapes count only `with_sizes`."""

    def __init__(
        self,
        statements: Iterable[Statement],
        is_source: Callable[[Term], bool],
        with_sizes: bool = False,
    ) -> None:
        self._is_source, self.with_sizes = is_source, with_sizes
        self.variables: set[Term] = set()
        """Names and attribute chains."""
        pending, readers = [], dict[Term, list[Term]]()
        for target, value in (flow for statement in statements for flow in flows(statement)):
            for term in self._ingredients(value):
                if is_source(term):
                    pending.append(target)
                    break
                if _is_path(term):
                    readers.setdefault(term, []).append(target)
        while pending:
            self.variables.add(variable := pending.pop())
            pending += readers.pop(variable, ())

    def covers(self, term: Term) -> bool:
        return any(
            self._is_source(each) or (_is_path(each) and each in self.variables)
            for each in self._ingredients(term)
        )

    def _ingredients(self, term: Term) -> Iterator[Term]:
        pending = [term]
        while pending:
            yield (term := pending.pop())
            if isinstance(term, Block):
                pending += term.free_names
            elif self.with_sizes or not is_about_structure(term):
                pending += parts_of(term)


def _is_path(term: Term) -> bool:
    return type(term) is str or (type(term) is Attribute and _is_path(term.owner))


def is_about_structure(term: Term) -> bool:
    if isinstance(term, CallSite):
        return term.callee in ("len", "isinstance", "hasattr", "type")
    return isinstance(term, Attribute) and term.name in ARRAY_METADATA


def flows(statement: Statement) -> Iterator[tuple[Term, Term]]:
    """Each variable that it assigns or fills, and with what."""
    target, value = statement.target, statement.value
    if target is not None:
        yield (target if _is_path(target) else root_name(target)), value
    match value:
        case CallSite(callee=Attribute(owner, method)) if method in _FILLING and _is_path(owner):
            yield owner, Group("computed", value.arguments)


def sources(term: Term, block: Block) -> set[str]:
    """The names in a term, and those from which the block computes them."""
    found, pending = set[str](), [term]
    while pending:
        names = {each for each in subterms(pending.pop()) if isinstance(each, str)} - found
        found |= names
        pending += [each.value for each in block.body.statements if each.target in names]
    return found


def statements_in(block: Block, loop: LoopFacts) -> list[Statement]:
    """Those that a loop repeats."""
    return [each for each in block.body.statements if loop in each.setting.loops()]


def varying_with(block: Block, loop: LoopFacts) -> Derived:
    """What each pass computes from its own item or number."""
    return Derived(statements_in(block, loop), lambda term: term in loop.targets)


def carried_by(statements: list[Statement]) -> set[Term]:
    """The variables that a pass reads before it assigns them."""
    read, assigned, carried = set[Term](), set[Term](), set[Term]()
    for each in statements:
        read.update(term for term in subterms(each.value) if isinstance(term, str))
        if isinstance(each.target, str) and not each.setting.is_memoised:
            if each.target in read and each.target not in assigned:
                carried.add(each.target)
            assigned.add(each.target)
    return carried


def built_from_item(block: Block, loop: LoopFacts) -> Derived:
    """The same as `varying_with`, but for state that the items only update, such as weights."""
    statements = statements_in(block, loop)
    state = carried_by(statements)
    others = (each for each in statements if each.target not in state)
    is_numbered = isinstance(loop.iterable, CallSite) and loop.iterable.callee == "enumerate"
    items = loop.targets[1:] if is_numbered and loop.targets[1:] else loop.targets
    return Derived(others, lambda term: term in items)


def is_fed_back(site: CallSite, loop: LoopFacts) -> bool:
    """Whether the result of a call in a loop is an argument, or the receiver, on the next pass."""
    results = Derived(statements_in(site.block, loop), lambda term: term is site)
    receiver = site.callee.owner if isinstance(site.callee, Attribute) else None
    is_replaced = _is_path(receiver) and receiver in results.variables
    return is_replaced or any(map(results.covers, site.arguments))


def takes_only_the_result(later: CallSite, earlier: CallSite) -> bool:
    """Whether an argument of one call comes from the other's result, and not also from its input.

    A chain of layers is like that. A second look at a point nearby, as Heun's method takes, is not.
    """
    results: set[Term] = set()
    scaled = (each.parts for each in earlier.arguments if isinstance(each, Group))
    alone = (paths[0] for parts in scaled if len(paths := [*filter(_is_path, parts)]) == 1)
    inputs = {*filter(_is_path, earlier.arguments), *alone}

    def draws_on(term: Term, variables: set[Term]) -> bool:
        if term is earlier:
            return variables is results
        if _is_path(term) and term in variables:
            return True
        parts = term.free_names if isinstance(term, Block) else parts_of(term)
        return not is_about_structure(term) and any(draws_on(each, variables) for each in parts)

    statements = later.block.body.statements
    between = (s for s in statements if earlier.extent[:2] < s.extent[2:] <= later.extent[:2])
    for target, value in (flow for each in between for flow in flows(each)):
        for variables in (results, inputs):
            (variables.add if draws_on(value, variables) else variables.discard)(target)
    pairs = zip(earlier.arguments, later.arguments, strict=False)
    replaced = (new for old, new in pairs if any(map(_is_path, subterms(old))))
    return any(draws_on(each, results) and not draws_on(each, inputs) for each in replaced)


def is_carried_through(site: CallSite, loop: LoopFacts) -> bool:
    """Whether an inner loop builds a call's results into something that `loop` never resets."""
    statements = statements_in(site.block, loop)
    results = Derived(statements, partial(is_, site))
    inner = [each for each in statements if each.setting.loop is site.setting.loop]
    others = (each for each in statements if each.setting.loop is not site.setting.loop)
    reset = {each.target for each in others if each.target not in subterms(each.value)}
    kept = (s for s in inner if _is_path(s.target) and s.target not in reset)
    return any(
        results.covers(each.value) and Derived(inner, partial(eq, each.target)).covers(each.value)
        for each in kept
    )


def runs_over_settings(project: Project, iterable: Term, block: Block, depth: int = 3) -> bool:
    """Whether a loop runs over a few things that are written out, or over named settings."""
    if isinstance(iterable, str) and depth:
        binder = block.binder(iterable)
        bindings = binder.body.bindings.get(iterable, [])
        first = bindings[0] if len(bindings) == 1 else None
        return isinstance(first, Group | CallSite) and runs_over_settings(
            project, first, binder, depth - 1
        )
    if isinstance(iterable, Group):
        return iterable.kind == "display" and bool(iterable.parts)
    if not isinstance(iterable, CallSite):
        return False
    if isinstance(iterable.callee, Attribute) and iterable.callee.name in ("items", "values"):
        return True
    names = set(library_callees(project, iterable))
    if names & RANGES:
        count = iterable.positional[0] if len(iterable.positional) == 1 else None
        return isinstance(count, int) and count <= FEW_PASSES
    if names & (python.KEEPS_ITS_ARGUMENT | PROGRESS_BARS):
        return any(runs_over_settings(project, each, block, depth) for each in iterable.positional)
    return python.GRID_MAKER in names


def counts_passes(project: Project, iterable: Term, block: Block) -> bool:
    """Whether a loop is a `while`, or runs over a range that is not a list's indices."""
    if not isinstance(iterable, CallSite):
        return iterable is None
    names = set(library_callees(project, iterable))
    if names & PROGRESS_BARS and not names & RANGES:
        return any(counts_passes(project, each, block) for each in iterable.positional if each)
    bounds = (each for each in iterable.positional if isinstance(each, CallSite))
    return bool(names & RANGES) and not any(each.callee == "len" for each in bounds)


def is_discarded(site: CallSite) -> bool:
    """`f(x)` or `f(x).g()`, as a whole statement."""
    for statement in site.block.body.statements:
        term = statement.value if statement.kind == "evaluate" else None
        while isinstance(term, CallSite) and term is not site:
            term = term.callee.owner if isinstance(term.callee, Attribute) else None
        if term is site:
            return True
    return False


@remembered(None)
def computed_from(project: Project, site: CallSite) -> Derived:
    return Derived(site.block.body.statements, partial(is_, site))


def is_only_an_output(project: Project, site: CallSite) -> bool:
    """Whether its function returns pairs, and the result reaches the first part of none."""
    results = computed_from(project, site)
    returned = [each.value for each in site.block.body.statements if each.kind == "return"]
    return bool(returned) and all(
        isinstance(pair, Group) and len(pair.parts) == 2 and not results.covers(pair.parts[0])
        for pair in returned
    )


def is_returned(project: Project, site: CallSite) -> bool:
    returned = (each.value for each in site.block.body.statements if each.kind == "return")
    return any(map(computed_from(project, site).covers, returned))


def is_printed(project: Project, site: CallSite) -> bool:
    prints = (each for each in site.block.body.calls if each.callee == "print")
    return any(map(computed_from(project, site).covers, prints))


def collects_one_result(site: CallSite, loop: LoopFacts) -> bool:
    """Whether a loop gathers the results of a call whose inputs it never changes."""
    statements = statements_in(site.block, loop)
    changed = {*loop.targets, *(root_name(t) for each in statements for t, _ in flows(each))}
    others = (each for each in site.block.body.calls if loop in each.setting.loops())
    receiver = root_name(site.callee) if isinstance(site.callee, Attribute) else None
    if Derived((), lambda term: type(term) is str and term in changed).covers(site) or any(
        each is not site and receiver and receiver in subterms(each) and site not in subterms(each)
        for each in others
    ):
        return False
    results = Derived(statements, partial(is_, site))
    reset = {each.target for each in statements if each.target not in subterms(each.value)}
    gathered = (
        value
        for each in statements
        for target, value in flows(each)
        if each.target is None or isinstance(each.target, Item) or each.target not in reset
    )
    return loop.is_comprehension or any(map(results.covers, gathered))


def is_added_on(site: CallSite) -> bool:
    """`a = a + b * f(x)`: plain arithmetic builds the result into a variable's next value."""
    for each in site.block.body.statements:
        if isinstance(each.target, str) and each.extent.covers(site.extent):
            operands = _operands(each.value)
            if site in operands and each.target in operands:
                return True
    return False


def _operands(term: Term) -> list[Term]:
    if isinstance(term, Group) and term.kind == "computed":
        return [operand for part in term.parts for operand in _operands(part)]
    return [term]


def replaces_its_argument(site: CallSite) -> bool:
    """`a = f(a)` or `a, b = f(a)`."""
    return bool(site.positional) and any(
        each.target == site.positional[0] and site in subterms(each.value)
        for each in site.block.body.statements
        if each.extent.covers(site.extent)
    )


def goes_into(project: Project, site: CallSite, functions: frozenset[str]) -> bool:
    """Whether a library's function of those gets what the call gives, or something made of it."""
    results = computed_from(project, site)
    takers = (each for each in site.block.body.calls if any(map(results.covers, each.arguments)))
    return any(calls_any(project, each, functions) for each in takers)
