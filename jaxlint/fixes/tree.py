"""A parsed file that knows each node's parent and place. Fixes read it and never print it."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache, cached_property
from typing import TypeVar

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from jaxlint.findings import Edit, Position, Span
from jaxlint.fixes.text import Text

Node = TypeVar("Node", bound=cst.CSTNode)


class NoFix(Exception):
    """The remedy cannot be carried out here. The message says why, for those who debug."""


def children(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Like `node.children`, but many times faster because it leaves out the layout."""
    for name in _code_fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, cst.CSTNode):
            yield value
        elif isinstance(value, list | tuple):
            yield from value


@cache
def _code_fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    layout = ("whitespace", "lines", "header", "footer", "lpar", "rpar", "comma", "bracket")
    return tuple(f.name for f in fields(kind) if not any(word in f.name for word in layout))


def walk(root: cst.CSTNode) -> Iterator[cst.CSTNode]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(list(children(node))))


def root_of(node: cst.BaseExpression) -> cst.BaseExpression:
    """The `a` of `a.b[c].d`."""
    while isinstance(node, cst.Attribute | cst.Subscript):
        node = node.value
    return node


def defined_name(node: cst.CSTNode) -> cst.Name | None:
    """The `f` of `def f` or of `f = ...`."""
    match node:
        case cst.FunctionDef(name=name):
            return name
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            return name
    return None


def expect(node: object, kind: type[Node]) -> Node:
    if not isinstance(node, kind):
        raise NoFix(f"expected {kind.__name__}, found {type(node).__name__}")
    return node


class Tree:
    def __init__(self, filename: str, content: str) -> None:
        self.filename = filename
        self.text = Text(content)
        self.module = cst.parse_module(content)
        self._ranges = MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)
        self.nodes = list(walk(self.module))
        self._parents = {child: node for node in self.nodes for child in children(node)}

    def expression_at(self, span: Span) -> cst.BaseExpression:
        for node in self._covering(span):
            if isinstance(node, cst.BaseExpression):
                return node
        raise NoFix("the target is not an expression")

    def statement_at(self, span: Span) -> cst.BaseSmallStatement:
        for node in self._covering(span):
            if isinstance(node, cst.BaseSmallStatement):
                return node
        raise NoFix("the target is not a simple statement")

    def _covering(self, span: Span) -> Iterator[cst.CSTNode]:
        starters = self._nodes_by_row.get(span.start.row, [])
        return (node for node in starters if self.bounds(node) == (span.start, span.end))

    @cached_property
    def _nodes_by_row(self) -> dict[int, list[cst.CSTNode]]:
        rows: dict[int, list[cst.CSTNode]] = {}
        for node in self.nodes:
            if node in self._ranges:
                rows.setdefault(self._ranges[node].start.line, []).append(node)
        return rows

    def parent(self, node: cst.CSTNode) -> cst.CSTNode:
        return self._parents[node]

    def lineage(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """The node, its parent, and so on up to the module."""
        yield node
        while node in self._parents:
            node = self._parents[node]
            yield node

    def within(self, node: cst.CSTNode, outer: cst.CSTNode) -> bool:
        return outer in self.lineage(node)

    def statement_of(self, node: cst.CSTNode) -> cst.CSTNode:
        """The nearest statement around `node` that begins a line of a block."""
        return next(
            outer
            for outer in self.lineage(node)
            if isinstance(self._parents.get(outer), cst.IndentedBlock | cst.Module)
        )

    def top_statement_of(self, node: cst.CSTNode) -> cst.CSTNode:
        return list(self.lineage(node))[-2]

    def bounds(self, node: cst.CSTNode) -> tuple[Position, Position]:
        """Where a node starts and ends, without its parentheses or decorators."""
        start, end = self._ranges[node].start, self._ranges[node].end
        return Position(start.line, start.column + 1), Position(end.line, end.column + 1)

    def outer_bounds(self, node: cst.CSTNode) -> tuple[Position, Position]:
        """Where a node starts and ends, with its parentheses or decorators."""
        if isinstance(node, cst.BaseExpression) and node.lpar:
            return self.start(node.lpar[0]), self.end(node.rpar[-1])
        if isinstance(node, cst.FunctionDef | cst.ClassDef) and node.decorators:
            return self.start(node.decorators[0]), self.end(node)
        return self.bounds(node)

    def start(self, node: cst.CSTNode) -> Position:
        return self.bounds(node)[0]

    def end(self, node: cst.CSTNode) -> Position:
        return self.bounds(node)[1]

    def first_row(self, statement: cst.CSTNode) -> int:
        """The row on which a statement begins, counting the comments that touch it from above."""
        row = self.outer_bounds(statement)[0].row
        for line in reversed(getattr(statement, "leading_lines", ())):
            if line.comment is None:
                break
            row -= 1
        return row

    def code(self, node: cst.CSTNode) -> str:
        """The node as the user wrote it, with its parentheses."""
        return self.text.between(*self.outer_bounds(node))

    def has_comments(self, node: cst.CSTNode) -> bool:
        return isinstance(node, cst.Comment) or any(map(self.has_comments, node.children))

    def edit(self, start: Position, end: Position, content: str) -> Edit:
        if self._misprinted_rows.intersection(range(start.row, end.row + 1)):
            raise NoFix("libcst's columns are wrong on this line")
        return Edit(Span(self.filename, start, end), content)

    def insert(self, position: Position, content: str) -> Edit:
        return self.edit(position, position, content)

    def replace(self, node: cst.CSTNode, content: str) -> Edit:
        """Replace a node and leave its parentheses."""
        return self.edit(*self.bounds(node), content)

    @cached_property
    def _misprinted_rows(self) -> frozenset[int]:
        """libcst drops a few characters, such as a form feed before a statement."""
        pairs = zip(self.module.code.split("\n"), self.text.content.split("\n"), strict=False)
        return frozenset(
            row for row, (printed, written) in enumerate(pairs, 1) if printed != written
        )
