"""Where a callable has to go so that it is made only once."""

from collections.abc import Iterator, Sequence

import libcst as cst

from jaxlint.findings import Finding
from jaxlint.fixes.captures import Captures, Place
from jaxlint.fixes.file import File
from jaxlint.fixes.scopes import COMPREHENSIONS, Variable
from jaxlint.fixes.tree import NoFix


def find_place(
    file: File, roots: Sequence[cst.CSTNode], finding: Finding
) -> tuple[Place, list[cst.CSTNode]]:
    """The nearest place that cures the finding, and all that moves there, in source order."""
    for place in _candidates(file, roots[0], finding):
        try:
            captures = Captures(file, roots, place)
            anchor = _anchor_below(file, captures.needed_at_once, place)
        except NoFix:
            continue
        return place._replace(anchor=anchor), sorted(captures.moving, key=file.start)
    raise NoFix("it depends on the loop or the function that it would leave")


def _candidates(file: File, node: cst.CSTNode, finding: Finding) -> list[Place]:
    function = file.scopes.function_of(node)
    if isinstance(function, cst.ClassDef):
        return []
    anchors = map(file.statement_of, reversed(list(_loops_around(file, node))))
    above_loops = [
        Place(anchor, leaves_function=False)
        for anchor in anchors
        if file.scopes.function_of(anchor) is function
    ]
    if function is file.module:
        return above_loops

    in_module = Place(file.top_statement_of(node), leaves_function=True)
    if finding.code == "JIT302" or not above_loops:
        return [in_module]
    return [in_module, *above_loops] if _is_called_often(file, function) else above_loops


def _loops_around(file: File, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """The loops of its own function that evaluate `node` again and again, innermost first."""
    function = file.scopes.function_of(node)
    for outer in file.lineage(node):
        if outer is function:
            return
        if isinstance(outer, cst.For):
            repeats = file.within(node, outer.body)
        elif isinstance(outer, cst.While):
            repeats = file.within(node, outer.body) or file.within(node, outer.test)
        elif isinstance(outer, COMPREHENSIONS):
            repeats = outer is not node and not file.within(node, outer.for_in.iter)
        else:
            repeats = False
        if repeats:
            yield outer


def _is_called_often(file: File, function: cst.CSTNode) -> bool:
    """Whether the file calls a function of this name in a loop, or in two places."""
    if not isinstance(function, cst.FunctionDef):
        return True
    calls = [
        node
        for node in file.nodes
        if isinstance(node, cst.Call) and last_name(node.func) == function.name.value
    ]
    return len(calls) > 1 or any(any(_loops_around(file, call)) for call in calls)


def last_name(node: cst.CSTNode) -> str | None:
    """The `c` of `a.b.c`."""
    node = node.attr if isinstance(node, cst.Attribute) else node
    return node.value if isinstance(node, cst.Name) else None


def _anchor_below(file: File, needed: set[Variable], place: Place) -> cst.CSTNode:
    """The place's anchor, or a later one if the moved code needs functions defined further down."""
    scope = file.scopes.function_of(place.anchor)
    bindings = [v.bindings[0] for v in needed if v.bindings and v.scope is scope]
    late = [name for name in bindings if file.start(name) > file.outer_bounds(place.anchor)[0]]
    if not place.leaves_function:
        if late:
            raise NoFix("it needs a name that is bound later")
        return place.anchor

    if any(file.statement_of(name) is not file.top_statement_of(name) for name in bindings):
        raise NoFix("it needs a name that may not be bound when the module is imported")
    if not late:
        return place.anchor
    body: list[cst.CSTNode] = list(file.module.body)
    below = max(body.index(file.top_statement_of(name)) for name in late) + 1
    passed = body[body.index(place.anchor) : below]
    if below == len(body) or not all(isinstance(s, cst.FunctionDef | cst.ClassDef) for s in passed):
        raise NoFix("the function may run before the names that it needs are bound")
    return body[below]
