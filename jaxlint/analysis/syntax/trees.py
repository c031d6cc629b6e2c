"""Parsing with libcst, and finding where a node is.

`PositionProvider` gives the same positions, as a test checks, but takes four times as long and
cannot cope with very deep code on Python 3.12 and later.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import Any

import libcst as cst
from libcst._nodes.internal import CodegenState

from jaxlint.analysis.syntax.dialects import for_libcst

_REFUSALS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, RecursionError)
_FORM_FEED_INDENT = re.compile(r"^[ \t\f]*\f", re.MULTILINE)


class Tree:
    def __init__(self, code: str) -> None:
        self.code = code
        self.error: Exception | None = None
        # A form feed restarts a line's indentation, and libcst loses it or trips over it.
        plain = (_FORM_FEED_INDENT.sub("", code) if "\f" in code else code) + "\n"
        try:
            self.module = cst.parse_module(plain)
        except _REFUSALS:
            try:
                self.module = cst.parse_module(for_libcst(plain))
            except _REFUSALS as error:
                self.module, self.error = cst.Module([]), error

    def locate(self, node: cst.CSTNode) -> list[tuple[int, int]]:
        """The line and column, from 0, of a node's start and end. Empty for a stranger."""
        ranges, offsets, line_starts = self._layout
        points = []
        for token in ranges.get(node, ()):
            line = bisect_right(line_starts, offsets[token]) - 1
            points.append((line, offsets[token] - line_starts[line] + self._lost_columns(line)))
        return points

    @cached_property
    def _layout(self) -> tuple[dict[cst.CSTNode, tuple[int, int]], list[int], list[int]]:
        try:
            state = self._record()
        except RecursionError:
            with _recursing_in_python():
                state = self._record()
        lines = "".join(state.tokens).split("\n")
        return (
            state.ranges,
            list(accumulate(map(len, state.tokens), initial=0)),
            list(accumulate((len(line) + 1 for line in lines), initial=0)),
        )

    def _record(self) -> _Recorder:
        state = _Recorder(self.module.default_indent, self.module.default_newline)
        state.ranges, state.starts = {}, []
        self.module._codegen(state)
        return state

    def code_of(self, node: cst.CSTNode) -> str:
        try:
            return self.module.code_for_node(node)
        except RecursionError:
            with _recursing_in_python():
                return self.module.code_for_node(node)

    def _lost_columns(self, line: int) -> int:
        lines = self.code.split("\n") if "\f" in self.code else []
        indent = _FORM_FEED_INDENT.match(lines[line]) if line < len(lines) else None
        return indent.end() if indent else 0


class _Recorder(CodegenState):
    """Notes each node's range of tokens while libcst writes the code out."""

    ranges: dict[cst.CSTNode, tuple[int, int]]
    starts: list[int]

    def before_codegen(self, node: cst.CSTNode) -> None:
        self.starts.append(len(self.tokens))

    def after_codegen(self, node: cst.CSTNode) -> None:
        self.ranges.setdefault(node, (self.starts.pop(), len(self.tokens)))

    def pop_trailing_newline(self) -> None:
        """Keep it, so that every range stays within the tokens."""

    @contextmanager
    def record_syntactic_position(
        self,
        node: cst.CSTNode,
        *,
        start_node: cst.CSTNode | None = None,
        end_node: cst.CSTNode | None = None,
    ) -> Iterator[None]:
        start = len(self.tokens)
        yield
        self.ranges[node] = (
            self.ranges[start_node][0] if start_node else start,
            self.ranges[end_node][1] if end_node else len(self.tokens),
        )


def _codegen(self: cst.CSTNode, state: CodegenState, **options: Any) -> None:
    state.before_codegen(self)
    if options:
        self._codegen_impl(state, **options)
    else:
        self._codegen_impl(state)
    state.after_codegen(self)


@contextmanager
def _recursing_in_python() -> Iterator[None]:
    """For a tree so deep that libcst's own method fails: it calls with `**`, which recurses in C,
    where from Python 3.12 no setting lifts the limit. Ours does the same, and is put back."""
    usual = cst.CSTNode._codegen
    cst.CSTNode._codegen = _codegen  # type: ignore[method-assign]
    try:
        yield
    finally:
        cst.CSTNode._codegen = usual  # type: ignore[method-assign]
