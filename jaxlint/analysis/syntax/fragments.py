"""Pieces of a module as libcst trees. Parsing and positions are paid for only when asked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import libcst as cst

from jaxlint.analysis.syntax.names import mentioned
from jaxlint.analysis.syntax.outline import FunctionRange, Outline, Section
from jaxlint.analysis.syntax.trees import Tree
from jaxlint.findings import Position, Span

_LONGEST_QUOTE = 40
_HEADER = "if 1:\n"
_UNPARSED = cst.parse_module("def unparsed(*args, **kwargs): return unparsed.result\n")


class Fragment:
    """Some rows of a file, parsed as a module of their own."""

    def __init__(self, module: ModuleSyntax, code: str, rows: Sequence[int]) -> None:
        self.module = module
        self.filename = module.outline.filename
        self.functions: tuple[FunctionRange, ...] = ()
        self.rows = rows
        self._parsed = module.parse(code)
        self.tree, self.error = self._parsed.module, self._parsed.error
        self.code_of = self._parsed.code_of
        self.definitions: dict[cst.CSTNode, Definition] = {}
        module.fragments.append(self)

    @property
    def opening(self) -> Span:
        """The first row of the file that it holds."""
        row = self.rows[self._parsed.code.startswith(_HEADER)]
        end = len(self.module.outline.lines[row - 1]) + 1
        return Span(self.filename, Position(row, 1), Position(row, end))

    def span(self, node: cst.CSTNode) -> Span:
        # The stand-in for a function that libcst refused is nowhere in the tree.
        points = self._parsed.locate(node) or [(len(self.rows), 0)] * 2
        last = len(self.rows) - 1
        start, end = (Position(self.rows[min(line, last)], column + 1) for line, column in points)
        return Span(self.filename, start, end)

    def definition(self, node: cst.FunctionDef | cst.Lambda) -> Definition:
        if self.functions and isinstance(node, cst.FunctionDef):
            stub = cst.ensure_type(node.body.body[0], cst.Expr).value
            return self.module.definition(
                self.functions[int(cst.ensure_type(stub, cst.Integer).value)]
            )
        if node not in self.definitions:
            self.definitions[node] = Definition(self.module, Place(self, node))
        return self.definitions[node]


class Place(NamedTuple):
    """A node, and the fragment that knows where it is."""

    fragment: Fragment
    node: cst.CSTNode

    @property
    def filename(self) -> str:
        return self.fragment.filename

    @property
    def span(self) -> Span:
        return self.fragment.span(self.node)

    @property
    def code(self) -> str:
        return self.fragment.code_of(self.node)

    @property
    def quote(self) -> str:
        """The source on one short line, for a message."""
        text = " ".join(self.code.split())
        return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."

    def at(self, node: cst.CSTNode) -> Place:
        return Place(self.fragment, node)


class Parameter(NamedTuple):
    name: str
    place: Place
    default: cst.BaseExpression | None
    annotation: cst.BaseExpression | None
    is_positional_only: bool


class Signature(NamedTuple):
    positional: tuple[Parameter, ...] = ()
    keyword_only: tuple[Parameter, ...] = ()
    rest: str | None = None
    keywords: str | None = None

    @property
    def named(self) -> tuple[Parameter, ...]:
        return self.positional + self.keyword_only

    def parameter(self, slot: int | str) -> Parameter | None:
        if isinstance(slot, int):
            return self.positional[slot] if 0 <= slot < len(self.positional) else None
        return next((p for p in self.named if p.name == slot), None)

    def position(self, name: str) -> int | None:
        return next((i for i, p in enumerate(self.positional) if p.name == name), None)


class Definition:
    """A `def` or a lambda. An outermost `def` is not parsed until something looks inside."""

    def __init__(self, module: ModuleSyntax, origin: Place | FunctionRange) -> None:
        self.module = module
        self.filename = module.outline.filename
        self._origin = origin
        if isinstance(origin, FunctionRange):
            self.name = origin.name
        else:
            is_def = isinstance(origin.node, cst.FunctionDef)
            self.name = cst.ensure_type(origin.node, cst.FunctionDef).name.value if is_def else ""

    @property
    def rows(self) -> FunctionRange | None:
        """Set for an outermost `def`."""
        return self._origin if isinstance(self._origin, FunctionRange) else None

    @cached_property
    def _parsed(self) -> tuple[Fragment, cst.FunctionDef | cst.Lambda]:
        node: cst.CSTNode
        if isinstance(self._origin, Place):
            fragment, node = self._origin
        else:
            first, last = self._origin.first, self._origin.last
            is_indented = self._origin.is_indented
            header = _HEADER if is_indented else ""
            code = header + self.module.outline.source(first, last)
            fragment = Fragment(self.module, code, range(first - is_indented, last + 1))
            node = (_UNPARSED if fragment.error else fragment.tree).body[0]
            if isinstance(node, cst.If):
                node = node.body.body[0]
        assert isinstance(node, cst.FunctionDef | cst.Lambda)
        return fragment, node

    @property
    def fragment(self) -> Fragment:
        return self._parsed[0]

    @property
    def node(self) -> cst.FunctionDef | cst.Lambda:
        return self._parsed[1]

    @property
    def place(self) -> Place:
        """The name in a `def`, or a whole lambda."""
        node = self.node
        return Place(self.fragment, node.name if isinstance(node, cst.FunctionDef) else node)

    @cached_property
    def mentioned(self) -> list[str]:
        """Every name in it."""
        return sorted(mentioned(self.node))

    @cached_property
    def signature(self) -> Signature:
        def convert(params: Sequence[cst.Param], only: bool = False) -> tuple[Parameter, ...]:
            return tuple(
                Parameter(
                    p.name.value,
                    Place(self.fragment, p.name),
                    p.default,
                    p.annotation.annotation if p.annotation else None,
                    only,
                )
                for p in params
            )

        params = self.node.params
        return Signature(
            convert(params.posonly_params, only=True) + convert(params.params),
            convert(params.kwonly_params),
            params.star_arg.name.value if isinstance(params.star_arg, cst.Param) else None,
            params.star_kwarg.name.value if params.star_kwarg else None,
        )


class ModuleSyntax:
    """The fragments of one file that have been parsed so far."""

    def __init__(self, outline: Outline, outdated: ModuleSyntax | None = None) -> None:
        """`outdated`: an earlier version of the file, most of whose trees will do again."""
        self.outline = outline
        self.fragments: list[Fragment] = []
        self.size = 0
        """How many characters have been parsed."""
        self._trees: dict[str, Tree] = {}
        self._spare: dict[str, Tree] = outdated._trees or outdated._spare if outdated else {}
        self._sections: dict[int, Fragment] = {}
        self._definitions: dict[FunctionRange, Definition] = {}

    def parse(self, code: str) -> Tree:
        # A tree is handed out once: nodes are told apart by identity, even in twin functions.
        tree = self._trees[code] = self._spare.pop(code) if code in self._spare else Tree(code)
        self.size += len(code)
        return tree

    def discard(self) -> None:
        """Break the reference cycles, so that the trees are freed without a full collection."""
        for fragment in self.fragments:
            fragment.definitions.clear()
        for held in (self.fragments, self._sections, self._definitions):
            held.clear()

    def definition(self, function: FunctionRange) -> Definition:
        if function not in self._definitions:
            self._definitions[function] = Definition(self, function)
        return self._definitions[function]

    def section(self, section: Section) -> Fragment:
        """Parse a top-level statement, with a numbered one-line stub in place of each `def`."""
        if section.first not in self._sections:
            source = self.outline.lines
            lines: list[str] = []
            rows: list[int] = []
            row = section.first
            for number, function in enumerate(section.functions):
                header = source[function.first - 1]
                indent = header[: len(header) - len(header.lstrip())]
                lines += [
                    *source[row - 1 : function.first - 1],
                    f"{indent}def {function.name}():{number}",
                ]
                rows += range(row, function.first + 1)
                row = function.last + 1
            lines += source[row - 1 : section.last]
            rows += range(row, section.last + 1)
            fragment = self._sections[section.first] = Fragment(self, "\n".join(lines), rows)
            fragment.functions = section.functions
        return self._sections[section.first]
