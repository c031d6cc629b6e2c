"""Recognise the cells of a notebook as IPython runs them, and rewrite those that are flagged.

A kernel is sent only a cell's text, and gives its code a temporary name.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from . import files
from .importing import when_imported
from .loading import Loader
from .plan import Cell

_TIMED = ("<timed exec>", "<timed eval>")
"""What `%%time` calls the rest of its cell."""


class Notebooks:
    def __init__(self, cells: Sequence[Cell], loader: Loader) -> None:
        self._cells, self._loader = cells, loader
        self._runs: Counter[Cell] = Counter()
        self._current: Cell | None = None
        self._filename = ""
        files.number_cells(cells)

    def install(self) -> None:
        if self._cells:
            when_imported("IPython.core.compilerop", self._patch_compiler)

    def _patch_compiler(self) -> None:
        compiler = sys.modules["IPython.core.compilerop"].CachingCompiler
        cache, parse = compiler.cache, compiler.ast_parse

        @functools.wraps(cache)
        def cache_and_recognise(
            own: Any, transformed_code: str, number: int = 0, raw_code: str | None = None
        ) -> str:
            self._filename = str(cache(own, transformed_code, number, raw_code))
            self._current = self._recognise(raw_code or transformed_code)
            return self._filename

        @functools.wraps(parse)
        def parse_and_rewrite(
            own: Any, source: str, filename: str = "<unknown>", **more: Any
        ) -> Any:
            tree = parse(own, source, filename, **more)
            with contextlib.suppress(Exception):
                return self._rewrite(tree, source, filename)
            return tree

        compiler.cache, compiler.ast_parse = cache_and_recognise, parse_and_rewrite

    def _recognise(self, code: str) -> Cell | None:
        """Of cells with the same text, the first that has yet to run in the notebook under way."""
        code = code.strip()
        if self._current and _body_of_magic(self._current) == code:  # As `%%capture` runs it.
            return self._current
        notebooks = Counter(cell.notebook for cell in self._runs)
        matches = (cell for cell in self._cells if cell.source.strip() == code)
        cell = min(matches, key=lambda c: (-notebooks[c.notebook], self._runs[c]), default=None)
        self._runs.update([cell] if cell else [])
        return cell

    def _rewrite(self, tree: ast.Module, source: str, filename: str) -> ast.Module:
        cell, is_timed = self._current, filename != self._filename
        if cell is None or (is_timed and cell.source.split()[:1] != ["%%time"]):
            return tree
        if source.startswith("get_ipython().run_cell_magic("):
            files.place_cell(filename, cell.notebook, cell.row - 1)
            return tree
        # IPython drops leading blank lines and a cell magic, so the two texts meet at their ends.
        rows_above = cell.row - 1 + _rows(cell.source) - _rows(source)
        for name in _TIMED if is_timed else [filename]:
            files.place_cell(name, cell.notebook, rows_above)
        return self._loader.rewritten_cell(tree, cell.notebook, rows_above)


def _rows(source: str) -> int:
    return source.rstrip().count("\n") + 1


def _body_of_magic(cell: Cell) -> str | None:
    first, _, body = cell.source.strip().partition("\n")
    return body.strip() if first.startswith("%%") else None
