"""The trees of the files that a fix looks into, tied to the index's blocks and name binding."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeVar

from jaxlint.analysis.index.facts import Block, CallSite, Extent
from jaxlint.analysis.index.project import Project, SourceFile
from jaxlint.analysis.syntax.parsing import parse
from jaxlint.fixes.code.text import Unsuited

Def = ast.FunctionDef | ast.AsyncFunctionDef
Function = Def | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Loop = ast.For | ast.AsyncFor | ast.While

T = TypeVar("T")
Node = TypeVar("Node", bound=ast.AST)

_SHARED_NODES = (ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)


class Variable(NamedTuple):
    name: str
    scope: ast.AST


def expect(node: object, kind: type[Node]) -> Node:
    if not isinstance(node, kind):
        raise Unsuited
    return node


def extent_of(node: Any) -> Extent:
    return Extent(node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)


def name_in(node: ast.AST) -> str | None:
    """The variable that a node reads or binds, if it does either."""
    match node:
        case ast.Name(id=name) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    return getattr(node, "name", None)


def binds(mention: ast.AST) -> bool:
    return not (isinstance(mention, ast.Name) and isinstance(mention.ctx, ast.Load))


def parameters_of(function: Function) -> list[ast.arg]:
    given = function.args
    starred = filter(None, (given.vararg, given.kwarg))
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *starred]


def positional_of(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def defaults_of(function: Function) -> dict[ast.arg, ast.expr]:
    given = function.args
    pairs = [
        *zip(positional_of(function)[::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    return {parameter: default for parameter, default in pairs if default}


class Program:
    """Files come through the project, so that the cache knows what a fix rests on."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._modules: dict[str, ast.Module] = {}
        self._files: dict[ast.AST, SourceFile] = {}
        self._parents: dict[ast.AST, ast.AST] = {}
        self._scopes: dict[ast.AST, ast.AST] = {}
        self._bound: set[Variable] = set()
        self._occurrences: dict[ast.AST, dict[str, list[ast.AST]]] = {}
        self._placed: dict[tuple[str, Extent], ast.AST] = {}
        self._answers: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._answers:
            self._answers[key] = compute()
        answer: T = self._answers[key]
        return answer

    def module(self, file: SourceFile) -> ast.Module:
        if file.filename not in self._modules:
            module = self._modules[file.filename] = parse(file.text).tree
            self._files[module] = file
            self._survey(module, file.filename)
        return self._modules[file.filename]

    def _survey(self, module: ast.Module, filename: str) -> None:
        occurrences = self._occurrences[module] = defaultdict(list)
        pending: list[ast.AST] = [module]
        self._scopes[module] = module
        while pending:
            node = pending.pop()
            if name := name_in(node):
                occurrences[name].append(node)
                if binds(node):
                    self._bound.add(Variable(name, self._scopes[node]))
            if isinstance(node, Function | ast.ClassDef | ast.Call):
                self._placed[filename, extent_of(node)] = node
            children = [c for c in ast.iter_child_nodes(node) if not isinstance(c, _SHARED_NODES)]
            for child in children:
                self._parents[child] = node
            self._scopes.update(self._scopes_within(node, children))
            pending += reversed(children)

    def _scopes_within(self, node: ast.AST, children: list[ast.AST]) -> dict[ast.AST, ast.AST]:
        """Where each child is evaluated. Defaults, decorators and a first iterable lie outside."""
        scope = self._scopes[node]
        found = dict.fromkeys(children, node if isinstance(node, Comprehension) else scope)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found |= dict.fromkeys(node.body, node)
            case ast.Lambda():
                found[node.body] = node
            case ast.arguments():
                found |= {c: self._parents[node] for c in children if isinstance(c, ast.arg)}
            case ast.arg():
                found = dict.fromkeys(children, self._scopes[scope])
            case ast.comprehension() if isinstance(scope, Comprehension):
                if scope.generators[0] is node:
                    found[node.iter] = self._scopes[scope]
            case ast.NamedExpr():
                found[node.target] = self.function_of(node)
        return found

    def parent(self, node: ast.AST) -> ast.AST:
        """A module is its own parent."""
        return self._parents.get(node, node)

    def lineage(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node, its parent, and so on up to the module."""
        yield node
        while node in self._parents:
            node = self._parents[node]
            yield node

    def within(self, node: ast.AST, outer: ast.AST) -> bool:
        return outer in self.lineage(node)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.lineage(node) if isinstance(each, ast.stmt))

    def siblings(self, statement: ast.stmt) -> list[ast.stmt]:
        """The suite that holds a statement."""
        parent = self.parent(statement)
        suites = (getattr(parent, field, ()) for field in ("body", "orelse", "finalbody"))
        return next(suite for suite in suites if isinstance(suite, list) and statement in suite)

    def module_of(self, node: ast.AST) -> ast.Module:
        while not isinstance(node, ast.Module):
            node = self._scopes[node]
        return node

    def file_of(self, node: ast.AST) -> SourceFile:
        return self._files[self.module_of(node)]

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The function, class, comprehension or module in which a node is evaluated."""
        return self._scopes[node]

    def function_of(self, node: ast.AST) -> ast.AST:
        """Like `scope_of`, but looking through comprehensions, which run where they stand."""
        scope = self._scopes[node]
        return self.function_of(scope) if isinstance(scope, Comprehension) else scope

    def loops_around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The loops of its own function that evaluate `node` again and again, innermost first."""
        function, inner = self.function_of(node), node
        for outer in self.lineage(self.parent(node)):
            if outer is function:
                return
            if isinstance(outer, Comprehension):
                if not self.within(node, outer.generators[0].iter):
                    yield outer
            elif isinstance(outer, Loop) and inner not in (
                *outer.orelse,
                getattr(outer, "iter", 0),
            ):
                yield outer
            inner = outer

    def block(self, scope: ast.AST) -> Block | None:
        """What the index has for a scope. It has nothing for a lambda in a default value."""
        if isinstance(scope, ast.Module):
            return self._files[scope].module
        outer = self.block(self.function_of(scope))
        if outer is None:
            return None
        inner = self.remember(outer, lambda: {each.extent: each for each in outer.body.children})
        return inner.get(extent_of(scope))

    def node_of(self, fact: Block | CallSite) -> ast.AST | None:
        """The tree of a block or a call of the index. The use of a decorator has none."""
        block = fact if isinstance(fact, Block) else fact.block
        module = self.module(self.project.file_of(block))
        if isinstance(fact, CallSite):
            return None if fact.decorates else self._placed.get((block.filename, fact.extent))
        return module if fact.parent is None else self._placed.get((block.filename, fact.extent))

    def lookup(self, name: str, scope: ast.AST) -> Variable:
        """The variable that `name` means in a scope."""
        block = self.block(self.function_of(scope) if isinstance(scope, Comprehension) else scope)
        owner = self.node_of(block.binder(name)) if block else None
        while scope is not owner and not isinstance(scope, ast.Module):
            # The index counts a comprehension's variables with those of the function around it.
            is_unindexed = isinstance(scope, Comprehension) or self.block(scope) is None
            if is_unindexed and Variable(name, scope) in self._bound:
                return Variable(name, scope)
            scope = self._scopes[scope]
            if owner is None:
                return self.lookup(name, scope)
        if isinstance(scope, ast.Module) or Variable(name, scope) in self._bound:
            return Variable(name, scope)
        outer = self._scopes[scope]
        while isinstance(outer, ast.ClassDef):
            outer = self._scopes[outer]
        return self.lookup(name, outer)

    def variable(self, mention: ast.AST) -> Variable:
        key = Variable(name_in(mention) or "", self._scopes[mention])
        return self.remember(key, lambda: self.lookup(*key))

    def occurrences(self, name: str, near: ast.AST) -> list[ast.AST]:
        """Where a file binds or reads a variable of this name, in any scope."""
        return self._occurrences[self.module_of(near)].get(name, [])

    def mentions(self, variable: Variable) -> list[ast.AST]:
        module = self.module_of(variable.scope)

        def by_variable() -> dict[Variable, list[ast.AST]]:
            found: dict[Variable, list[ast.AST]] = defaultdict(list)
            for mention in self.occurrences(variable.name, module):
                found[self.variable(mention)].append(mention)
            return found

        return self.remember((module, variable.name), by_variable).get(variable, [])

    def bindings(self, variable: Variable) -> list[ast.AST]:
        mentions = self.mentions(variable)
        return self.remember((binds, variable), lambda: list(filter(binds, mentions)))

    def reads(self, variable: Variable) -> list[ast.Name]:
        return [m for m in self.mentions(variable) if isinstance(m, ast.Name) and not binds(m)]

    def free_names(self, root: ast.AST) -> list[ast.Name]:
        """The reads under `root` of variables that live outside it, in source order."""
        names = (n for n in ast.walk(root) if isinstance(n, ast.Name) and not binds(n))
        free = (n for n in names if not self.within(self.variable(n).scope, root))
        return self.remember((Program.free_names, root), lambda: sorted(free, key=extent_of))

    def runs_at_once(self, node: ast.AST, root: ast.AST) -> bool:
        """Whether evaluating `root` evaluates `node`, as it does a decorator and not a body."""
        return not self.within(self.function_of(node), root)

    def is_conditional(self, node: ast.AST, root: ast.AST) -> bool:
        """Whether something between `root` and `node` guards it, or may skip it."""
        guards = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.TryStar, ast.Match)
        inner = node
        for outer in self.lineage(self.parent(node)):
            if inner is root:
                break
            is_filtered = isinstance(outer, Comprehension) and any(g.ifs for g in outer.generators)
            is_guard = isinstance(outer, guards) and inner is not getattr(outer, "test", None)
            if is_guard or is_filtered:
                return True
            inner = outer
        return False
