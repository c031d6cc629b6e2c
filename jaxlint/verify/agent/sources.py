"""Look at the user's source: the node at a place, a call's arguments, the loops round it."""

from __future__ import annotations

import ast
import functools
import linecache
from collections.abc import Iterator

from . import files
from .plan import Place

Located = ast.expr | ast.stmt

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def enclosing(tree: ast.AST, place: Place) -> list[Located]:
    """The statements and expressions that cover `place`, outermost first."""
    start, end = (place.row, place.column), (place.end_row, place.end_column)
    if isinstance(tree, ast.JoinedStr):  # Before Python 3.12, each part spans the whole string.
        fields = (each.value for each in tree.values if isinstance(each, ast.FormattedValue))
        tree = ast.Tuple(list(fields))
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, ast.pattern):
            continue  # It can take no hook, so its `match` stands for it.
        if not isinstance(child, (ast.expr, ast.stmt)):
            if path := enclosing(child, place):
                return path
            continue
        first = next(iter(getattr(child, "decorator_list", ())), None)
        begins = (first.lineno, 0) if first else (child.lineno, child.col_offset)
        if begins <= start and end <= (child.end_lineno or 0, child.end_col_offset or 0):
            return [child, *enclosing(child, place)]
    return []


@functools.lru_cache(32)
def _parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def nodes_at(place: Place) -> list[Located]:
    """The path to the node at `place`. With no columns, to the row's only call or its statement."""
    text = files.texts.get(place.filename) or "".join(linecache.getlines(place.filename))
    return _nodes_at(_parse(text), place)


@functools.lru_cache(1024)
def _nodes_at(tree: ast.Module, place: Place) -> list[Located]:
    if place.column >= 0:
        return enclosing(tree, place)
    nodes = [n for n in ast.walk(tree) if isinstance(n, Located) and n.lineno == place.row]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    chosen = calls if len(calls) == 1 else nodes
    return enclosing(tree, _extent(chosen[0], place.filename)) if chosen else []


def _extent(node: Located, filename: str) -> Place:
    end = node.end_lineno or 0, node.end_col_offset or 0
    return Place(filename, node.lineno, node.col_offset, *end)


def node_at(place: Place | None) -> Located | None:
    return next(reversed(nodes_at(place)), None) if place else None


def _within_function(place: Place) -> tuple[ast.AST | None, list[Located]]:
    """The innermost function round `place`, and the path from there."""
    path = nodes_at(place)
    depth = max((n for n, node in enumerate(path) if isinstance(node, _FUNCTIONS)), default=-1)
    return path[depth] if depth >= 0 else None, path[depth + 1 :]


def loops_at(place: Place) -> list[Place]:
    """The loops and comprehensions round `place` in its own function, outermost first."""
    path = _within_function(place)[1]
    return [_extent(n, place.filename) for n in path if isinstance(n, _LOOPS + _COMPREHENSIONS)]


def is_loop_header(place: Place) -> bool:
    """Whether `place` is what a loop runs over, or the test of a `while`."""
    *_, parent, node = None, None, *nodes_at(place)
    loops = getattr(parent, "generators", [parent] if isinstance(parent, _LOOPS) else [])
    return any(node is getattr(loop, "iter", getattr(loop, "test", None)) for loop in loops)


def argument_of(call: ast.AST | None, slot: int | str | None) -> ast.expr | None:
    """What a call passes at a position or keyword. The slot None is the callee."""
    if not isinstance(call, ast.Call):
        return None
    if isinstance(slot, int):
        return call.args[slot] if slot < len(call.args) else None
    if slot is None:
        return call.func
    return next((each.value for each in call.keywords if each.arg == slot), None)


def is_fed_back(site: Place, argument: ast.expr) -> bool:
    """Whether the loop round the call at `site` computes `argument` from that call's result.

    Attributes outlive a method, so for them its whole body counts as the loop.
    """
    function, path = _within_function(site)
    loop = next((node for node in reversed(path) if isinstance(node, _LOOPS)), None)
    scope = loop or function
    if scope is None:
        return False
    assignments = list(_assignments(scope))
    results: set[str] = set()

    def depends(value: ast.AST) -> bool:
        return any(each is path[-1] or _variable(each) in results for each in ast.walk(value))

    while more := {name for name, value in assignments if depends(value)} - results:
        results |= more
    results -= {name for name, value in assignments if not depends(value)}
    return _variable(argument) in results and (loop is not None or "." in _variable(argument))


def _variable(node: ast.AST) -> str:
    is_variable = isinstance(node, (ast.Name, ast.Attribute, ast.Subscript))
    return ast.unparse(node) if is_variable else ""


def _assignments(scope: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.walk(scope):
        value = getattr(node, "value", None) or getattr(node, "iter", None)
        targets = filter(None, getattr(node, "targets", [getattr(node, "target", None)]))
        for target in (each for root in targets for each in ast.walk(root)):
            if value and _variable(target) and isinstance(getattr(target, "ctx", 0), ast.Store):
                yield _variable(target), value
