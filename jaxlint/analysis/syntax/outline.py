"""A table of contents for a module, so that libcst need only parse the parts that are used."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from jaxlint.analysis.syntax.parsing import Parsed

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Import(NamedTuple):
    """`from <level dots><module> import <member> as <name>`, or with no member, `import module`."""

    name: str
    module: str
    member: str | None = None
    level: int = 0
    loads: str = ""
    """For `import a.b`, which binds only `a`: the whole path."""


class FunctionRange(NamedTuple):
    """The rows of an outermost `def`, without its decorators."""

    name: str
    first: int
    last: int
    is_indented: bool


class Section(NamedTuple):
    """One top-level statement, or several that share a line."""

    first: int
    last: int
    functions: tuple[FunctionRange, ...] = ()
    imports: tuple[Import, ...] = ()
    defines: str | None = None
    """The name of the `def` or the class that it is, if it does nothing else."""
    is_plain: bool = False
    """Whether `functions` and `imports` say all there is to say, so that it needs no parsing."""


class Outline:
    def __init__(self, filename: str, text: str, parsed: Parsed) -> None:
        self.filename = filename
        self.text = text
        self.invalid = parsed.invalid
        self.is_one_piece = parsed.is_beyond_cpython
        self.sections = [Section(1, len(self.lines))] if self.is_one_piece else []
        self.binders: dict[str, list[int]] = {}
        """For each top-level name, the sections that bind it or may change its value."""
        self.imports: dict[str, list[Import]] = {}
        """The imports outside functions, by the name that they bind, or `*`."""
        self.registered: dict[str, list[str]] = {}
        """For each table, the definitions that a decorator may put into it."""
        self._classes: set[str] = set()
        self._functions: dict[str, ast.stmt] = {}
        for statement in parsed.tree.body:
            self._add(statement)
        self._functions.clear()  # They would keep CPython's tree alive.

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def source(self, first: int, last: int) -> str:
        return "\n".join(self.lines[first - 1 : last])

    def _top(self, statement: ast.stmt) -> int:
        decorators = getattr(statement, "decorator_list", None)
        row: int = decorators[0].lineno if decorators else statement.lineno
        while decorators and row > 1 and not self.lines[row - 1].lstrip().startswith("@"):
            row -= 1
        return row

    def _add(self, statement: ast.stmt) -> None:
        nested, sections = list(_nested_statements(statement)), self.sections
        section, registries = self._section(statement, nested), self._registries(statement)
        if section.defines and registries:
            for table in registries:
                self.registered.setdefault(table, []).append(section.defines)
            section = section._replace(defines=None)
        if isinstance(statement, _FUNCTIONS):
            self._functions[statement.name] = statement
        if sections and sections[-1].last >= section.first:
            sections[-1] = Section(sections[-1].first, section.last)
        else:
            sections.append(section)
        names = {name for node, is_top in nested if is_top for name in self._touched(node)}
        for item in section.imports:
            self.imports.setdefault(item.name, []).append(item)
            names.add(item.name)
        for name in names | registries:
            self.binders.setdefault(name, []).append(len(sections) - 1)

    def _registries(self, statement: ast.stmt) -> set[str]:
        """The tables of the file into which a decorator from the file may put a definition."""
        written = getattr(statement, "decorator_list", ())
        names = _roots(each.func if isinstance(each, ast.Call) else each for each in written)
        decorators = (self._functions[name] for name in names if name in self._functions)
        stores = (n for each in decorators for n in ast.walk(each) if isinstance(n, ast.Assign))
        entries = (t for each in stores for t in each.targets if isinstance(t, ast.Subscript))
        return self.binders.keys() & _roots(entries)

    def _touched(self, node: ast.AST) -> Iterable[str]:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                # As in `@f.defjvp`, a decorator that is a method may change its owner.
                methods = (each for each in node.decorator_list if isinstance(each, ast.Attribute))
                owners = _roots(each.value for each in methods)
                return [node.name, *(name for name in owners if name not in self.imports)]
            case ast.ClassDef():
                self._classes.add(node.name)
                return [node.name]
            case ast.Assign() | ast.Delete():
                return _roots(node.targets)
            case ast.AugAssign() | ast.AnnAssign() | ast.For():
                return _roots([node.target])
            case ast.With():
                return _roots(item.optional_vars for item in node.items)
            case ast.Expr(value=ast.Call(func=callee, args=arguments)):
                # A method may change its owner, and a function may register a class.
                owners = _roots([callee.value] if isinstance(callee, ast.Attribute) else [])
                classes = self._classes.intersection(_roots(arguments[:1]))
                return [*(name for name in owners if name not in self.imports), *classes]
        return ()

    def _section(self, statement: ast.stmt, nested: list[tuple[ast.AST, bool]]) -> Section:
        last = statement.end_lineno or statement.lineno
        functions = tuple(
            FunctionRange(node.name, node.lineno, node.end_lineno or last, node is not statement)
            for node, _ in nested
            if isinstance(node, _FUNCTIONS)
        )
        imports = tuple(item for node, is_top in nested if is_top for item in imports_in(node))
        defines = statement.name if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)) else None
        is_plain = (
            isinstance(statement, ast.Import | ast.ImportFrom)
            or (isinstance(statement, _FUNCTIONS) and not statement.decorator_list)
            or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        )
        return Section(self._top(statement), last, functions, imports, defines, is_plain)


def _nested_statements(node: ast.AST, is_top: bool = True) -> Iterator[tuple[ast.AST, bool]]:
    """Yield statements outside function bodies, each with whether it runs in the module's scope."""
    yield node, is_top
    if hasattr(node, "cases") or (hasattr(node, "body") and not isinstance(node, _FUNCTIONS)):
        is_top = is_top and not isinstance(node, ast.ClassDef)
        for block in ("body", "handlers", "cases", "orelse", "finalbody"):
            for child in getattr(node, block, ()):
                yield from _nested_statements(child, is_top)


def imports_in(node: ast.AST) -> list[Import]:
    if isinstance(node, ast.Import):
        return [module_import(alias.name, alias.asname) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        module = node.module or ""
        return [Import(a.asname or a.name, module, a.name, node.level) for a in node.names]
    return []


def module_import(module: str, alias: str | None) -> Import:
    """`import a.b` binds `a`, and `import a.b as c` binds the whole path."""
    top = module.partition(".")[0]
    return Import(alias, module) if alias else Import(top, top, loads=module)


def _roots(targets: Iterable[ast.expr | None]) -> Iterator[str]:
    for target in targets:
        if isinstance(target, ast.Name):
            yield target.id
        elif isinstance(target, ast.Attribute | ast.Subscript | ast.Starred):
            yield from _roots([target.value])
        elif isinstance(target, ast.Tuple | ast.List):
            yield from _roots(target.elts)
