"""Put calls of the agent into a module's syntax tree, in memory and with every position kept."""

from __future__ import annotations

import ast
import copy
import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from .plan import Place
from .sources import Located, enclosing

HOOKS = "__jaxlint__"
"""The builtin name by which rewritten code reaches `hooks.Hooks`."""

Kind = Literal[
    "call",  # f(a) -> call(indices, f)(a), so that `a` is evaluated before the window opens
    "jit",  # jit(f) -> jitted(indices)(jit(f)), or one more decorator
    "guard",  # the statement reports what it raises
    "reach",  # x -> reach(index) or x
    "value",  # x -> see(index, "value", x)
    "discard",  # the same, if x is a statement of its own
    "pass",  # the loop that x is the header of calls next_pass(index) on each pass
    "observe",  # f(a) -> observe(index, role, f)(a), which shows the arguments and the result
    "operands",  # f(a) -> see(index, "callee", f)(see(index, "argument", a))
    "receiver",  # o.a = v -> see(index, "receiver", o).a = v, and alike for o.append(v)
    "read",  # o.a -> read(index, o.a, lambda: o, lambda o: o.a)
    "entry",  # each function round x gets the decorator entry(innermost for, further out for)
]
_DESCRIPTORS = ("staticmethod", "classmethod", "property", "abstractmethod")


class Hook(NamedTuple):
    kind: Kind
    place: Place
    target: int
    role: str = ""


def instrument(tree: ast.Module, hooks: Iterable[Hook]) -> ast.Module:
    rewriter = _Rewriter(tree)
    for hook in hooks:
        if path := enclosing(tree, hook.place):
            rewriter.aim(hook, path)
    rewriter.visit(tree)
    return ast.fix_missing_locations(tree)


def _hook(name: str, *args: ast.expr | int | str | tuple[int, ...] | None) -> ast.Call:
    function = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    return ast.Call(function, [_expression(arg) for arg in args], [])


def _expression(value: ast.expr | int | str | tuple[int, ...] | None) -> ast.expr:
    if isinstance(value, tuple):
        return ast.Tuple([ast.Constant(each) for each in value], ast.Load())
    return value if isinstance(value, ast.expr) else ast.Constant(value)


def _thunk(body: ast.expr, *parameters: str) -> ast.Lambda:
    arguments = ast.arguments([], [ast.arg(name) for name in parameters], None, [], [], None, [])
    return ast.Lambda(arguments, body)


def _is_loaded(node: ast.AST) -> bool:
    is_stored = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))
    is_partial = isinstance(node, (ast.Slice, ast.Starred, ast.FormattedValue))
    has_slice = isinstance(node, ast.Tuple) and any(isinstance(e, ast.Slice) for e in node.elts)
    return isinstance(node, ast.expr) and not (is_stored or is_partial or has_slice)


def _can_move_into_lambda(node: ast.expr) -> bool:
    bound = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
    return not any(
        isinstance(each, bound) or (isinstance(each, ast.Name) and each.id in ("super", "locals"))
        for each in ast.walk(node)
    )


class _Rewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.Module) -> None:
        self._last = tree.body[-1] if tree.body else None
        self._aims: dict[ast.AST, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._decorators: set[ast.AST] = set()

    def aim(self, hook: Hook, path: list[Located]) -> None:
        """Decide which node takes the hook."""
        node = path[-1]
        statement = next(each for each in reversed(path) if isinstance(each, ast.stmt))
        aims: list[tuple[ast.AST, str]] = []
        if hook.kind == "guard":
            inside = path[path.index(statement) :]
            lambdas = [each for each in inside[:-1] if isinstance(each, ast.Lambda)]
            aims = [(lambdas[-1] if lambdas else statement, "guard")]
            if statement is self._last and isinstance(statement, ast.Expr) and not lambdas:
                # IPython shows the value of a cell's last expression, so it has to stay one.
                aims = [(statement.value, "guard value")] * _can_move_into_lambda(
                    statement.value
                ) or aims
        elif hook.kind == "reach":
            aims = [(next(n for n in reversed(path) if _is_loaded(n) or n is statement), "reach")]
        elif hook.kind == "receiver":
            aims = _receivers(statement if node is not statement and not _is_loaded(node) else node)
        elif hook.kind == "discard" and isinstance(statement, ast.Expr):
            aims = [(statement.value, "value")] if node in (statement, statement.value) else []
        elif hook.kind == "pass" and len(path) > 1:
            loops = getattr(path[-2], "generators", [path[-2]])
            aims = [(loop, "pass") for loop in loops if _is_header(node, loop)]
        elif hook.kind == "observe" and isinstance(node, ast.Call):
            aims = [(node, f"observe {hook.role}")]
        elif hook.kind == "operands" and isinstance(node, ast.Call):
            arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
            aims = [(node.func, "callee"), *((n, "argument") for n in arguments if _is_loaded(n))]
        elif hook.kind == "call" and isinstance(node, ast.Call):
            aims = [(node, "call")]
        elif hook.kind in ("jit", "value", "read") and _is_loaded(node):
            aims = [(node, hook.kind)]
            if node in getattr(statement, "decorator_list", ()):
                self._decorators.add(node)
        elif hook.kind == "entry":
            functions = [
                outer
                for outer, inner in itertools.pairwise(path)
                if isinstance(outer, ast.FunctionDef) and inner in outer.body
            ]
            aims = [(each, "entry" if each is functions[-1] else "outer") for each in functions]
        for aimed, role in aims:
            if hook.target not in self._aims[aimed][role]:
                self._aims[aimed][role].append(hook.target)

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        aims = self._aims.get(node)
        original = copy.deepcopy(node) if aims and "read" in aims else node
        self.generic_visit(node)
        for target in aims.get("pass", ()) if aims else ():
            _count_passes(node, target)
        if aims and isinstance(node, ast.FunctionDef) and {"entry", "outer"} & aims.keys():
            _mark_entry(node, aims)
        if aims and isinstance(node, ast.stmt):
            return _around_statement(node, aims)
        if aims and isinstance(node, ast.expr):
            return self._around_expression(node, aims, original)
        return node

    def _around_expression(
        self, node: ast.expr, aims: dict[str, list[int]], original: ast.AST
    ) -> ast.expr:
        result = node

        def become(new: ast.expr) -> None:
            nonlocal result
            result = ast.copy_location(new, node)

        if isinstance(node, ast.Call) and "call" in aims:
            node.func = ast.copy_location(_hook("call", tuple(aims["call"]), node.func), node.func)
        for role in (each for each in aims if each.startswith("observe ")):
            assert isinstance(node, ast.Call)
            for target in aims[role]:
                observed = _hook("observe", target, role.removeprefix("observe "), node.func)
                node.func = ast.copy_location(observed, node.func)
        if isinstance(node, ast.Lambda) and "guard" in aims and _can_move_into_lambda(node.body):
            guarded = _hook("guard", tuple(aims["guard"]), _thunk(node.body))
            node.body = ast.copy_location(guarded, node.body)
        name = root_name(original)
        if (
            "read" in aims
            and name
            and isinstance(original, ast.expr)
            and _can_move_into_lambda(original)
        ):
            root = ast.Name(name, ast.Load())
            for target in aims["read"]:
                become(_hook("read", target, result, _thunk(root), _thunk(original, name)))
        if "jit" in aims and node in self._decorators:
            become(_hook("decorator", tuple(aims["jit"]), result))
        elif "jit" in aims:
            become(_hook("jitted", tuple(aims["jit"]), result))
        for role in ("value", "callee", "argument", "receiver"):
            for target in aims.get(role, ()):
                become(_hook("see", target, role, result))
        for target in aims.get("reach", ()):
            become(ast.BoolOp(ast.Or(), [_hook("reach", target), result]))
        if "guard value" in aims:
            become(_hook("guard", tuple(aims["guard value"]), _thunk(result)))
        return result


def _mark_entry(function: ast.FunctionDef, aims: dict[str, list[int]]) -> None:
    """Above its other decorators, since a repeat must not go round one that memoises it."""
    decorators = function.decorator_list
    names = (ast.unparse(each).rpartition(".")[2] for each in decorators)
    position = len(list(itertools.takewhile(_DESCRIPTORS.__contains__, names)))
    hook = _hook("entry", tuple(aims.get("entry", ())), tuple(aims.get("outer", ())))
    decorators.insert(position, ast.copy_location(hook, next(iter(decorators), function)))


def _is_header(node: ast.AST, loop: ast.AST) -> bool:
    return node is (loop.test if isinstance(loop, ast.While) else getattr(loop, "iter", None))


def _count_passes(loop: ast.AST, target: int) -> None:
    call = _hook("next_pass", target)
    if isinstance(loop, ast.comprehension):
        loop.ifs.insert(0, ast.copy_location(ast.UnaryOp(ast.Not(), call), loop.iter))
    elif isinstance(loop, (ast.For, ast.AsyncFor, ast.While)):
        loop.body.insert(0, ast.copy_location(ast.Expr(call), loop.body[0]))


def root_name(node: ast.AST) -> str:
    """The name that a chain of attributes and subscripts starts from."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _receivers(node: ast.AST) -> list[tuple[ast.AST, str]]:
    """The objects that a statement or a method call changes."""
    if isinstance(node, ast.Expr):
        node = node.value
    if isinstance(node, ast.Call):
        changed = [node.func.value] if isinstance(node.func, ast.Attribute) else node.args[:1]
        return [(each, "receiver") for each in changed if _is_loaded(each)]
    aims: list[tuple[ast.AST, str]] = []
    for each in ast.walk(node):
        if isinstance(getattr(each, "ctx", None), (ast.Store, ast.Del)):
            if isinstance(each, (ast.Attribute, ast.Subscript)):
                aims.append((each.value, "receiver"))
            elif isinstance(each, ast.Name) and isinstance(node, (ast.Assign, ast.AugAssign)):
                aims.append((node, f"assigned {each.id}"))
    return aims


def _around_statement(node: ast.stmt, aims: dict[str, list[int]]) -> list[ast.stmt]:
    def statement(call: ast.expr) -> ast.stmt:
        return ast.copy_location(ast.Expr(call), node)

    result = [statement(_hook("reach", target)) for target in aims.get("reach", ())]
    for role, targets in aims.items():
        if role.startswith("assigned "):
            name = role.removeprefix("assigned ")
            reader = _thunk(ast.Name(name, ast.Load()))
            result += [statement(_hook("assigning", target, name, reader)) for target in targets]
    result.append(node)
    if "guard" in aims:
        report = [statement(_hook("raised", tuple(aims["guard"]))), ast.Raise()]
        handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, report)
        result = [ast.copy_location(ast.Try(result, [handler], [], []), node)]
    return result
