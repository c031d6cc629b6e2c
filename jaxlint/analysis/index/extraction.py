"""From CPython's tree of a file to its facts."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import partial
from operator import attrgetter

from jaxlint.analysis.index import flags, once
from jaxlint.analysis.index.facts import (
    Attribute,
    Block,
    Body,
    CallSite,
    Extent,
    Flag,
    Group,
    Item,
    LoopFacts,
    Parameter,
    Setting,
    Statement,
    Term,
)
from jaxlint.analysis.syntax.outline import imports_in
from jaxlint.analysis.syntax.parsing import function_body

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_FLOAT_FORMATS = tuple("eEfFgG%")
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_LEAVES = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_MOST_FLAGS = 8
_new = tuple.__new__  # Twice as fast as calling a named tuple's class.


def extract(filename: str, tree: ast.Module) -> Block:
    module = Block("module", "", filename, None, Extent(1, 0, 1, 0))
    module.known_body = _read(tree.body, module)
    return module


def let_go_of_the_tree(block: Block, lines: Sequence[str]) -> None:
    """From now on, a `def` whose body has not been read is parsed again if it is asked for."""
    for child in block.body.children:
        if child.known_body is None and child.name:
            child.read_body = partial(_read_again, lines)
        else:
            let_go_of_the_tree(child, lines)


def _read_again(lines: Sequence[str], function: Block) -> Body:
    statements = function_body(lines, function.extent.row, function.extent.end_row)
    body = function.known_body = _read(statements, function)
    for _ in function.inward():  # Or the functions in it would hold on to the new tree.
        pass
    return body


def _read(statements: Sequence[ast.stmt], block: Block) -> Body:
    reader = _Reader(block)
    reader.run(statements)
    reader.body.children.sort(key=attrgetter("extent"))
    return reader.body


def _extent(node: ast.expr | ast.stmt) -> Extent:
    return _new(Extent, (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset))


class _Reader:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.body = Body({parameter.name: [parameter] for parameter in block.parameters})
        self.setting = Setting()
        self.tests: dict[str, ast.expr] = {}
        """The comparisons that names were last given."""

    def run(self, statements: Sequence[ast.stmt], setting: Setting | None = None) -> None:
        saved, self.setting = self.setting, setting or self.setting
        for index, node in enumerate(statements):
            if type(node) is ast.If:
                self._if(node, statements[index + 1 :])
            else:
                self._statement(node)
        self.setting = saved

    def _if(self, node: ast.If, rest: Sequence[ast.stmt]) -> None:
        self._add("test", self.term(node.test), node.test)
        leaves = isinstance(node.body[-1], _LEAVES)
        test = self.tests.get(getattr(node.test, "id", ""), node.test)
        picked = once.picked_loop(test, self.setting) or self._left_loop(node.body)
        passed = self._left_loop(rest) if isinstance(node.body[-1], ast.Continue) else None
        arms = (
            once.fills_cache(node, node.body),
            once.returns_cached(node, rest) if leaves else once.fills_cache(node, node.orelse),
        )
        if picked or passed or any(arms):
            self.body.once[node.lineno] = arms[0] or picked, arms[1] or passed
        for name in once.picked_by(test, (each.name for each in self.block.parameters)):
            self.body.picks.append((name, range(node.lineno, _extent(node.body[-1]).end_row + 1)))
        setting = self._branch(arms[0], flags.needed_for(node.test, True))
        self.run(node.body, setting._replace(loop=picked.outer) if picked else setting)
        otherwise = self._branch(arms[1], flags.needed_for(node.test, False))
        self.run(node.orelse, otherwise)
        if leaves and not isinstance(node.body[-1], ast.Raise):
            # What follows is as conditional as an `else`.
            self.setting = otherwise._replace(loop=passed.outer) if passed else otherwise

    def _left_loop(self, statements: Sequence[ast.stmt]) -> LoopFacts | None:
        """The outermost of the loops around them that the statements always end."""
        loops = list(self.setting.loops())
        if not (loops and once.leaves_at_once(statements)):
            return None
        return loops[-1] if isinstance(statements[-1], ast.Return | ast.Raise) else loops[0]

    def _branch(self, is_memoised: bool = False, tested: tuple[Flag, ...] = ()) -> Setting:
        around = self.setting
        tested = (*around.flags, *tested)[-_MOST_FLAGS:]
        if is_memoised:
            return Setting(None, True, True, tested)
        return Setting(around.loop, True, around.is_memoised, tested)

    def _add(self, kind: str, value: Term, node: ast.expr | ast.stmt, target: Term = None) -> None:
        if value is not None or target is not None:
            row = (kind, value, target, _extent(node), self.setting)
            self.body.statements.append(_new(Statement, row))

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                value = self.term(node.value)
                for target in node.targets:
                    self._assign(target, value, node)
                    if type(target) is ast.Name and type(node.value) is ast.Compare:
                        self.tests[target.id] = node.value
            case ast.Expr():
                self._add("evaluate", self.term(node.value), node)
            case ast.Return():
                self._add("return", self.term(node.value), node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._define(node)
            case ast.AnnAssign():
                if isinstance(declared := self.term(node.target), str | Attribute):
                    self.body.annotations[declared] = self._annotation(node.annotation)
                if node.value:
                    self._assign(node.target, self.term(node.value), node)
            case ast.AugAssign():
                parts = self.term(node.target), self.term(node.value)
                self._assign(node.target, Group("computed", parts), node)
                loop = self.setting.loop
                if loop and loop.iterable is None and isinstance(parts[0], str):
                    loop.targets.append(parts[0])
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Import() | ast.ImportFrom():
                for item in imports_in(node):
                    self.body.bindings.setdefault(item.name, []).append(item)
            case ast.Global() | ast.Nonlocal():
                for name in node.names:
                    is_global = isinstance(node, ast.Global)
                    self.body.outer_names[name] = "global" if is_global else "nonlocal"
            case _:
                self._other_statement(node)

    def _other_statement(self, node: ast.stmt) -> None:
        match node:
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    manager = self.term(item.context_expr)
                    if item.optional_vars:
                        self._assign(item.optional_vars, manager, node)
                    else:
                        self._add("evaluate", manager, node)
                self.run(node.body)
            case ast.Try() | ast.TryStar():
                self.run([*node.body, *node.orelse, *node.finalbody])
                for handler in node.handlers:  # It runs after a failure, as when a cache misses.
                    if handler.name:
                        self.body.bindings.setdefault(handler.name, []).append(None)
                    self.run(handler.body, self._branch(is_memoised=True))
            case ast.Match():
                self._add("evaluate", self.term(node.subject), node.subject)
                for case in node.cases:
                    for pattern in ast.walk(case.pattern):
                        if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                            self.body.bindings.setdefault(name, []).append(None)
                    self.run(case.body, self._branch())
            case ast.Delete():
                self._add("evaluate", self._group("computed", node.targets), node)
            case ast.Assert():
                self._add("test", self.term(node.test), node.test)

    def _assign(self, target: ast.expr, value: Term, node: ast.expr | ast.stmt) -> None:
        if type(target) is ast.Name:
            self._bind(target.id, value, node)
        elif isinstance(target, ast.Tuple | ast.List):
            is_display = isinstance(value, Group) and value.kind == "display"
            parts = value.parts if isinstance(value, Group) and is_display else ()
            is_paired, is_placed = len(parts) == len(target.elts), True
            for index, element in enumerate(target.elts):
                is_placed &= type(element) is not ast.Starred
                part = parts[index] if is_paired else Item(value, index if is_placed else None)
                self._assign(element, part, node)
        elif isinstance(target, ast.Starred):
            self._assign(target.value, value, node)
        else:
            self._add("assign", value, node, self.term(target))

    def _bind(self, name: str, value: Term, node: ast.expr | ast.stmt) -> None:
        self.body.bindings.setdefault(name, []).append(value)
        self.tests.pop(name, None)
        self._add("assign", value, node, name)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        saved = self.setting
        if isinstance(node, ast.While):
            loop = LoopFacts(_extent(node.test), None, saved.loop)
            self.setting = saved._replace(loop=loop)
            self._add("test", self.term(node.test), node.test)
        else:
            loop = self._iterate(node.target, node.iter)
        loop.repeats = not once.leaves_at_once(node.body)
        self.run(node.body)
        self.setting = saved
        self.run(node.orelse, self._branch())

    def _iterate(self, target: ast.expr, source: ast.expr) -> LoopFacts:
        iterable = self.term(source) or Group("computed", ())
        loop = LoopFacts(_extent(source), iterable, self.setting.loop)
        loop.targets = [name.id for name in ast.walk(target) if type(name) is ast.Name]
        self.setting = self.setting._replace(loop=loop)
        self._assign(target, Item(iterable), source)
        return loop

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        if isinstance(node, ast.ClassDef):
            block = Block("class", node.name, self.block.filename, self.block, _extent(node))
            block.bases = self._terms(node.bases)
            block.known_body = _read(node.body, block)
            self.body.children.append(block)
        else:
            block = self._function(node, node.name, node.body)
            block.returns = self._annotation(node.returns)
        block.decorators = self._terms(node.decorator_list)
        value: Term = block
        for decorator, written in zip(
            block.decorators[::-1], node.decorator_list[::-1], strict=True
        ):
            value = CallSite(decorator, (value,), {}, _extent(written), self.block, self.setting)
            value.decorates = True
            self.body.calls.append(value)
        self._bind(node.name, value, node)

    def _function(self, node: _Function, name: str, statements: Sequence[ast.stmt]) -> Block:
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        others = [*given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]
        defaults = dict(zip(positional[::-1], given.defaults[::-1], strict=False))
        defaults |= {k: v for k, v in zip(given.kwonlyargs, given.kw_defaults, strict=True) if v}
        parameters = tuple(
            Parameter(
                each.arg,
                index if index < len(positional) else None,
                self._annotation(each.annotation),
                flags.switch(defaults.get(each)),
            )
            for index, each in enumerate([*positional, *others])
        )
        block = Block("function", name, self.block.filename, self.block, _extent(node), parameters)
        block.read_body = partial(_read, statements)
        self.body.children.append(block)
        return block

    def _annotation(self, node: ast.expr | None) -> Term:
        """The classes that it names. A container's items stand for the container."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            head, *tail = node.value.partition("[")[0].partition("|")[0].strip().split(".")
            term: Term = head
            for name in tail:
                term = Attribute(term, name)
            return term
        if isinstance(node, ast.Subscript):
            return Item(self._annotation(node.value), self._annotation(node.slice))
        if isinstance(node, ast.BinOp | ast.Tuple):
            parts = node.elts if isinstance(node, ast.Tuple) else (node.left, node.right)
            return Group("either", tuple(map(self._annotation, parts)))
        return self.term(node) if isinstance(node, ast.Name | ast.Attribute) else None

    def _terms(self, nodes: Iterable[ast.expr | None]) -> tuple[Term, ...]:
        return tuple([self.term(node) for node in nodes])

    def term(self, node: ast.expr | None) -> Term:
        if type(node) is ast.Name:
            return node.id
        if type(node) is ast.Attribute:
            return _new(Attribute, (self.term(node.value), node.attr))
        if type(node) is ast.Constant:
            return node.value if isinstance(node.value, int) else None
        if type(node) is ast.Call:
            return self._call(node)
        if type(node) is ast.BinOp:
            return self._group("computed", (node.left, node.right))
        if type(node) is ast.Subscript:
            return _new(Item, (self.term(node.value), self.term(node.slice)))
        return self._other_term(node) if node else None

    def _group(self, kind: str, nodes: Iterable[ast.expr | None]) -> Term:
        return _new(Group, (kind, self._terms(nodes)))

    def _other_term(self, node: ast.expr) -> Term:
        match node:
            case ast.Tuple() | ast.List() | ast.Set():
                return self._group("display", node.elts)
            case ast.Dict():
                return self._group("display", node.values)
            case ast.Compare():
                if isinstance(node.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn):
                    self._add("evaluate", self._group("computed", node.comparators), node)
                    self._add("evaluate", self.term(node.left), node)
                    return None
                return self._group("computed", (node.left, *node.comparators))
            case ast.BoolOp():
                return self._group("either", node.values)
            case ast.IfExp():
                self._add("test", self.term(node.test), node.test)
                return Group("either", (self._arm(node, True), self._arm(node, False)))
            case ast.Lambda():
                result = ast.copy_location(ast.Return(node.body), node.body)
                return self._function(node, "", [result])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.NamedExpr():
                self._bind(node.target.id, self.term(node.value), node)
                return node.target.id
            case ast.FormattedValue(
                conversion=-1, format_spec=ast.JoinedStr(values=[ast.Constant(value=str(spec))])
            ) if spec.endswith(_FLOAT_FORMATS):
                shown = self._group("computed", (node.value,))
                self.body.fractions.append((shown, _extent(node.value)))
                return shown
            case ast.Yield() | ast.YieldFrom():
                self.body.is_generator = True
                self._add("return", self.term(node.value), node)
                return None
        inner = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        return self._group("computed", inner)

    def _arm(self, node: ast.IfExp, outcome: bool) -> Term:
        saved = self.setting
        self.setting = self._branch(tested=flags.needed_for(node.test, outcome))
        term = self.term(node.body if outcome else node.orelse)
        self.setting = saved
        return term

    def _call(self, node: ast.Call) -> CallSite:
        callee, positional = self.term(node.func), self._terms(node.args)
        keywords = {each.arg or "**": self.term(each.value) for each in node.keywords}
        site = CallSite(callee, positional, keywords, _extent(node), self.block, self.setting)
        site.is_open = "**" in keywords or ast.Starred in map(type, node.args)
        if None in positional or None in keywords.values():
            given = (*enumerate(node.args), *((each.arg, each.value) for each in node.keywords))
            site.nones = tuple(slot for slot, value in given if flags.switch(value) is None)
        self.body.calls.append(site)
        match node:
            case ast.Call(args=[ast.Constant(value=str(text)), *_]):
                site.text = text
            case ast.Call(
                func=ast.Name(id="setattr") | ast.Attribute(attr="__setattr__"),
                args=[_, ast.Constant(value=str(name)), _],
            ):
                self._add("assign", positional[2], node, Attribute(positional[0], name))
        return site

    def _comprehension(self, node: _Comprehension) -> Term:
        saved = self.setting
        for clause in node.generators:
            self._iterate(clause.target, clause.iter).is_comprehension = True
            for condition in clause.ifs:
                self._add("test", self.term(condition), condition)
        element = self.term(node.value if isinstance(node, ast.DictComp) else node.elt)
        self.setting = saved
        return Group("collection", (element,))
