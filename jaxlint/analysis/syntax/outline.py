"""A table of contents for a module, so that libcst need only parse the parts that are used.

CPython's parser is eight times as fast as libcst's. It clears the file of syntax errors and gives
line ranges and imports; it decides nothing about what the code means.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

_GLOBAL = re.compile(r"^[ \t]+global[ \t]+(\w+(?:[ \t]*,[ \t]*\w+)*)", re.MULTILINE)
_ALIAS = re.compile(r"\n(\w++) *= *([^\W\d][\w.]*+) *(?=[\n#])")
_MUTATORS = frozenset({"add", "append", "extend", "insert", "pop", "setdefault", "update"})
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Import(NamedTuple):
    """`from <level dots><module> import <member> as <name>`, or with no member, `import module`."""

    name: str
    module: str
    member: str | None = None
    level: int = 0
    loads: str = ""
    """For `import a.b`, which binds only `a`: the whole path."""


class Hole(NamedTuple):
    """The rows of an outermost `def`."""

    name: str
    top: int
    """The row of its first decorator, or else of the `def`."""
    first: int
    last: int
    is_method: bool
    is_indented: bool


class Section(NamedTuple):
    """One top-level statement, or several that share a line."""

    first: int
    last: int
    holes: tuple[Hole, ...] = ()
    imports: tuple[Import, ...] = ()
    defines: str | None = None
    """The name of the `def` or the class that it is."""
    is_plain: bool = False
    """Whether `holes` and `imports` say all there is to say, so that it needs no parsing."""


class Contents(NamedTuple):
    sections: list[Section]
    binders: dict[str, list[int]]
    """For each top-level name, the sections that bind it or may change its value."""
    imports: dict[str, list[Import]]
    """The imports outside functions, by the name that they bind, or `*`."""
    refusal: SyntaxError | None = None
    """Why CPython refused the file. It may only be too new, so libcst gets it in one piece."""


class Outline:
    def __init__(self, filename: str, text: str) -> None:
        self.filename = filename
        self.text = text
        self._has_any: dict[tuple[str, ...], bool] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def contents(self) -> Contents:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._index(ast.parse(self.text).body)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            refusal = error if isinstance(error, SyntaxError) else SyntaxError(str(error))
            return Contents([Section(1, len(self.lines))], {}, {}, refusal.with_traceback(None))

    @cached_property
    def declared_global(self) -> frozenset[str]:
        """The names that some function may rebind."""
        found = _GLOBAL.findall(self.text) if "global" in self.text else []
        return frozenset(name.strip() for names in found for name in names.split(","))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Top-level assignments that only give a dotted name another name."""
        return dict(_ALIAS.findall(self.text))

    def has_any(self, words: tuple[str, ...]) -> bool:
        if words not in self._has_any:
            self._has_any[words] = any(word in self.text for word in words)
        return self._has_any[words]

    def source(self, first: int, last: int) -> str:
        return "\n".join(self.lines[first - 1 : last])

    def _top(self, statement: ast.stmt) -> int:
        decorators = getattr(statement, "decorator_list", None)
        row: int = decorators[0].lineno if decorators else statement.lineno
        while decorators and row > 1 and not self.lines[row - 1].lstrip().startswith("@"):
            row -= 1
        return row

    def _index(self, body: list[ast.stmt]) -> Contents:
        contents = Contents([], {}, {})
        sections = contents.sections
        for statement in body:
            nested = list(_nested_statements(statement))
            section = self._section(statement, nested)
            if sections and sections[-1].last >= section.first:
                sections[-1] = Section(sections[-1].first, section.last)
            else:
                sections.append(section)
            names = {name for node, is_top in nested if is_top for name in _touched(node)}
            for item in section.imports:
                contents.imports.setdefault(item.name, []).append(item)
                names.add(item.name)
            for name in names:
                contents.binders.setdefault(name, []).append(len(sections) - 1)
        return contents

    def _section(self, statement: ast.stmt, nested: list[tuple[ast.AST, bool]]) -> Section:
        last = statement.end_lineno or statement.lineno
        holes = tuple(
            Hole(
                node.name,
                self._top(node),
                node.lineno,
                node.end_lineno or last,
                not is_top,
                node is not statement,
            )
            for node, is_top in nested
            if isinstance(node, _FUNCTIONS)
        )
        imports = tuple(item for node, is_top in nested if is_top for item in imports_in(node))
        defines = statement.name if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)) else None
        is_plain = (
            isinstance(statement, ast.Import | ast.ImportFrom)
            or (isinstance(statement, _FUNCTIONS) and not statement.decorator_list)
            or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        )
        return Section(self._top(statement), last, holes, imports, defines, is_plain)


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


def _touched(node: ast.AST) -> Iterable[str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.Assign() | ast.Delete():
            return _roots(node.targets)
        case ast.AugAssign() | ast.AnnAssign() | ast.For():
            return _roots([node.target])
        case ast.With():
            return _roots(item.optional_vars for item in node.items)
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) as call):
            if "regist" in name:
                return _roots(call.args[:1])
            return _roots([call.func]) if name in _MUTATORS else ()
    return ()


def _roots(targets: Iterable[ast.expr | None]) -> Iterator[str]:
    for target in targets:
        if isinstance(target, ast.Name):
            yield target.id
        elif isinstance(target, ast.Attribute | ast.Subscript | ast.Starred):
            yield from _roots([target.value])
        elif isinstance(target, ast.Tuple | ast.List):
            yield from _roots(target.elts)
