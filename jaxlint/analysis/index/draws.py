"""What a function does with the random numbers, and the keys, that its calls give it."""

from __future__ import annotations

from collections.abc import Callable

from jaxlint.analysis.index.dataflow import Derived, computed_from
from jaxlint.analysis.index.facts import (
    Block,
    CallSite,
    Group,
    Item,
    LoopFacts,
    Statement,
    Term,
)
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import library_callees, library_names, resolve
from jaxlint.analysis.index.uses import Use, of_variable, uses_in
from jaxlint.knowledge.arrays import CONCRETE_PARAMETERS
from jaxlint.knowledge.keys import CONDITIONAL, FOLDERS, KEY_CONSUMERS, SELECTORS

_MOST_SELECTIONS = 30
_MOST_PARTS = 100


def parts_read(project: Project, site: CallSite) -> set[int] | None:
    """The items of a call's result that anything reads. None if that may be any of them."""
    taken: dict[int | None, bool] = {}
    for use in uses_in(project, site.block).get(site, ()):
        item, name = use.parent.term if use.parent else None, use.statement.target
        if use.statement.value is site and isinstance(name, str):
            return None if _is_read(project, name, use) else set()
        if not isinstance(item, Item) or (
            item.key is not None and not _is_from_the_front(item.key)
        ):
            return None
        is_unread = (
            isinstance(name, str)
            and use.statement.value == item
            and (name == "_" or not _is_read(project, name, use))
        )
        taken[item.key if isinstance(item.key, int) else None] = not is_unread
    read = {index for index, is_read in taken.items() if index is not None and is_read}
    rest = set(range(_MOST_PARTS)) - taken.keys() if None in taken else set()  # As in `a, *b`.
    return read | rest if taken else None


def _is_from_the_front(index: Term) -> bool:
    return type(index) is int and 0 <= index < _MOST_PARTS


def index_taken(project: Project, site: CallSite) -> Term:
    """The `i` of `f(x)[i]`."""
    outer = (use.parent for use in uses_in(project, site.block).get(site, ()))
    item = next((use.term for use in outer if use and isinstance(use.term, Item)), None)
    is_whole_result = item is not None and len(uses_in(project, site.block)[site]) == 1
    return item.key if item and is_whole_result else None


def meet_in_selection(project: Project, first: CallSite, second: CallSite) -> bool:
    """Whether the results of two calls go into different arms of `where`s with one condition."""
    reached: dict[Term, tuple[set[int], set[int]]] = {}
    for site in _selections(project, first.block):
        is_named = bool(site.arguments) and _is_set_once(project, first.block, site.arguments[0])
        arms = reached.setdefault(site.arguments[0] if is_named else site, (set(), set()))
        for found, call in zip(arms, (first, second), strict=True):
            results = computed_from(project, call)
            found.update(at for at, arm in enumerate(site.arguments[1:]) if results.covers(arm))
    return any(one and other and one != other for one, other in reached.values())


def is_dropped_by(project: Project, draw: CallSite, call: CallSite) -> bool:
    """Whether the draw's function only returns it, in parts of a tuple that `call` never reads."""
    read, results = parts_read(project, call) or (), computed_from(project, draw)

    def loses_it(statement: Statement) -> bool:
        match statement.kind, statement.value:
            case "return", Group("display", parts):
                return not any(results.covers(part) for at, part in enumerate(parts) if at in read)
        return statement.kind == "assign" and isinstance(statement.target, str)

    users = (each for each in draw.block.body.statements if results.covers(each.value))
    return bool(read) and all(map(loses_it, users))


def is_selected_against(project: Project, draw: CallSite, flag: str, value: bool) -> bool:
    """Whether a `where`, or a `cond`, takes the arm without the draw if the flag has this value."""
    results = computed_from(project, draw)
    return any(
        site.argument(0, "pred") == flag
        and _applies(project, site, SELECTORS | {CONDITIONAL})
        and results.covers(site)
        and (site is draw or not _arm_gets(project, site, 1 if value else 2, results))
        for site in draw.block.body.calls
    )


def _arm_gets(project: Project, site: CallSite, position: int, results: Derived) -> bool:
    """The arm of a `cond` may also read an operand."""
    arm, operands = site.argument(position, ""), site.positional[3:]
    return results.covers(arm) or any(
        results.covers(operand) and any(of_variable(project, function, parameter.name))
        for function in resolve(project, arm, site.block)
        if isinstance(function, Block)
        for parameter, operand in zip(function.parameters, operands, strict=False)
    )


def is_overruled(project: Project, draw: CallSite, flag: str, value: bool) -> bool:
    """Whether a later `if` of the flag returns, or assigns, something else in the draw's place."""
    results = computed_from(project, draw)
    later = [each for each in draw.block.body.statements if each.extent[2:] > draw.extent[2:]]
    tests = [each.extent for each in later if each.kind == "test" and each.value == flag]

    def overrules(statement: Statement) -> bool:
        match statement.value:
            case Group("either", (yes, no)) if any(map(statement.extent.covers, tests)):
                return results.covers(statement.value) and not results.covers(yes if value else no)
        is_taken = any(
            each.name == flag and not each.bars(value) for each in statement.setting.flags
        )
        return is_taken and not results.covers(statement.value)

    return any(overrules(s) for s in later if s.kind == "return" or s.target in results.variables)


def _is_set_once(project: Project, block: Block, term: Term) -> bool:
    is_given = any(each.name == term for each in block.parameters)
    return isinstance(term, str) and len(_stores(project, block).get(term, ())) + is_given <= 1


@remembered([])
def _selections(project: Project, block: Block) -> list[CallSite]:
    found = [site for site in block.body.calls if _applies(project, site, SELECTORS)]
    return found[:_MOST_SELECTIONS]


def _applies(project: Project, site: CallSite, names: frozenset[str]) -> bool:
    """Whether it calls one of the functions, or maps it, or maps a lambda that calls it."""
    mapper = site.callee if isinstance(site.callee, CallSite) else site
    function = mapper.positional[0] if mapper.positional else None
    inner = function.body.calls if isinstance(function, Block) else []
    terms = [(each.callee, each.block) for each in (site, *inner)]
    if mapper is not site:  # Any other first argument is data, and costly to follow back.
        terms.append((function, site.block))
    return any(names.intersection(library_names(resolve(project, *each))) for each in terms)


def is_folded_later(project: Project, site: CallSite) -> bool:
    """Whether its function goes on to fold a number into the keys that a call gives."""
    results = computed_from(project, site)
    later = (each for each in site.block.body.calls if each.extent[2:] > site.extent[2:])
    takers = (each for each in later if any(map(results.covers, each.arguments)))
    return any(_applies(project, each, FOLDERS) for each in takers)


def unread_part(project: Project, site: CallSite) -> str | None:
    """The `b` of `a, b = f(x)`, if it is overwritten or forgotten before anything reads it."""
    return _unread_part(project, site, 0)


@remembered(None)
def _unread_part(project: Project, site: CallSite, start: int) -> str | None:
    block = site.block
    for use in uses_in(project, block).get(site, ()):
        name, bound = use.statement.target, use.statement
        part = bound.value
        is_a_part = isinstance(part, Item) and part.owner is site and _is_from(start, part.key)
        is_spare = name == "_" or name in site.positional  # As the `a` of `a, b = f(a)` may be.
        if is_a_part and isinstance(name, str) and not (is_spare or _is_read(project, name, use)):
            return name
    return None


def _is_from(start: int, index: Term) -> bool:
    return not start or (type(index) is int and index >= start)


def idle_part(project: Project, split: CallSite, start: int = 0) -> str | None:
    """The first part from the index `start` on that nothing reads."""
    return _unread_part(project, split, start) or _unread_item(project, split, start)


def _unread_item(project: Project, split: CallSite, start: int) -> str | None:
    """The `keys[2]` of `keys = split(key, 3)`, where each read takes another item by its number."""
    block, count = split.block, split.argument(1, "num")
    bound = [use.statement for use in uses_in(project, block).get(split, ())]
    whole = [each.target for each in bound if each.value in (split, Item(split, None))]
    name = whole[0] if len(whole) == 1 else None
    if not (type(count) is int and isinstance(name, str) and _is_set_once(project, block, name)):
        return None
    items = [use.parent and use.parent.term for use in of_variable(project, block, name)]
    taken = {each.key if isinstance(each, Item) else None for each in items}
    if block.kind != "function" or not all(map(_is_from_the_front, taken)):
        return None
    left = range(start, min(count - len(bound) + 1, _MOST_PARTS))
    return next((f"{name}[{index}]" for index in left if index not in taken), None)


def _is_read(project: Project, name: str, binding: Use) -> bool:
    block, bound = binding.block, binding.statement
    if block.binder(name) is not block or block.kind == "class":
        return True
    after = (each for each in _stores(project, block)[name] if each.extent[:2] > bound.extent[2:])
    again = next((each for each in after if each.setting == bound.setting), None)
    loops = set(bound.setting.loops())
    for read in of_variable(project, block, name):
        at = read.statement.extent
        is_later = at[:2] > bound.extent[2:] and (again is None or at[:2] <= again.extent[:2])
        is_on_the_next_pass = again is None and not loops.isdisjoint(read.statement.setting.loops())
        if read.block is not block or is_later or is_on_the_next_pass:
            return True
    return False


@remembered({})
def _stores(project: Project, block: Block) -> dict[Term, list[Statement]]:
    found: dict[Term, list[Statement]] = {}
    for statement in block.body.statements:
        found.setdefault(statement.target, []).append(statement)
    return found


def shapes_a_draw(project: Project, sites: list[CallSite], is_size: Callable[[Term], bool]) -> bool:
    """Whether one of the calls draws an array whose shape holds two different ones of the sizes."""
    shapes = (shape for site in sites for shape in _shapes_drawn(project, site))
    return any(isinstance(s, Group) and len(set(filter(is_size, s.parts))) > 1 for s in shapes)


def fills_a_table_of_shapes(project: Project, site: CallSite, loop: LoopFacts) -> bool:
    """`for name, shape in shapes.items(): weights[name] = normal(key, shape)`."""
    targets = (use.statement.target for use in uses_in(project, site.block).get(site, ()))
    is_filed = any(isinstance(each, Item) and each.key in loop.targets for each in targets)
    return is_filed and any(each in loop.targets for each in _shapes_drawn(project, site))


def _shapes_drawn(project: Project, site: CallSite) -> list[Term]:
    names = KEY_CONSUMERS.keys() & library_callees(project, site)
    return [site.argument(CONCRETE_PARAMETERS.get(n, {}).get("shape"), "shape") for n in names]
