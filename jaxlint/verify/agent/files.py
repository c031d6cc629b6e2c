"""Whose code a file holds, and where a piece of running code was written."""

from __future__ import annotations

import functools
import itertools
import linecache
import os
import sys
from collections.abc import Iterable
from types import CodeType
from typing import Any

from .internals import MACHINERY
from .plan import Cell, Place

Instruction = tuple[CodeType, int]
"""A code object, and an offset into its bytecode."""

_AGENTS = tuple(os.path.join(name, "verify", "agent", "") for name in ("jaxlint", "_jaxlint_agent"))
"""A program that uses `jaxlint.watch` under `jaxlint verify` has two copies."""
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
_SCRIPTS = os.path.join(os.path.realpath(sys.prefix), "bin") + os.sep
_GENERATED = ("<frozen", "<timeit-src>")
_INSTALLED = ("site-packages", "dist-packages")

_checked: set[str] = set()
_cells: dict[str, tuple[str, int]] = {}
"""For IPython's name of a cell, the name that the user knows it by and the rows above it."""
_numbers: dict[str, dict[int, int]] = {}
"""For each notebook, the numbers of its cells by their first rows."""
texts: dict[str, str] = {}
"""The Python text of notebooks, cells and buffers, which is not on disk."""


def count_as_users(filenames: Iterable[str]) -> None:
    _checked.update(filenames)
    is_users.cache_clear()


def place_cell(filename: str, notebook: str, rows_above: int) -> None:
    """Note that the code which IPython calls `filename` is a cell of a notebook."""
    _cells[filename] = notebook, rows_above
    count_as_users([notebook])


def locate(filename: str) -> tuple[str, int]:
    """The name that the user knows a code object's file by, and the rows to add to its own."""
    if filename in _cells:
        return _cells[filename]
    shell = getattr(sys.modules.get("IPython"), "get_ipython", bool)()
    format_name = getattr(getattr(shell, "compile", None), "format_code_name", None)
    if format_name is not None and (label := format_name(filename)):
        texts[label[1]] = "".join(linecache.getlines(filename))
        _checked.add(label[1])
        return label[1], 0
    return real(filename), 0


@functools.cache
def real(filename: str) -> str:
    return filename if filename.startswith("<") else os.path.realpath(filename)


def _is_installed(path: str) -> bool:
    return any(part in _INSTALLED for part in path.split(os.sep))


@functools.cache
def is_pythons(filename: str) -> bool:
    """Whether the file is the agent's, or of the standard library."""
    path = real(filename)
    is_standard = path.startswith(_STANDARD_LIBRARY) and not _is_installed(path)
    return is_standard or path.startswith(_GENERATED) or any(each in path for each in _AGENTS)


@functools.cache
def is_machinery(filename: str) -> bool:
    """Whether the file is JAX's, the agent's or Python's own."""
    path = real(filename).replace(os.sep, "/")
    return is_pythons(filename) or any(part in path for part in MACHINERY)


@functools.cache
def is_users(filename: str) -> bool:
    path = locate(filename)[0]
    if path in _checked or filename in _checked:
        return True
    return not (path.startswith(("<", _SCRIPTS)) or _is_installed(path) or is_machinery(filename))


def row_of(code: CodeType, row: int) -> Place:
    filename, rows_above = locate(code.co_filename)
    return Place(filename, row + rows_above, -1, row + rows_above, -1)


def place_of(instruction: Instruction) -> Place:
    filename, rows_above = locate(instruction[0].co_filename)
    row, end_row, column, end_column = _position(*instruction)
    return Place(filename, row + rows_above, column, end_row + rows_above, end_column)


@functools.lru_cache(4096)
def _position(code: CodeType, offset: int) -> tuple[int, int, int, int]:
    positions: Iterable[Any] = getattr(code, "co_positions", tuple)()
    found = next(itertools.islice(positions, max(offset, 0) // 2, None), None)
    if found is not None and None not in found:
        return found[0], found[1], found[2], found[3]
    rows = (row for start, end, row in code.co_lines() if start <= offset < end and row)
    row = next(rows, code.co_firstlineno)
    return row, row, -1, -1


def header_of(code: CodeType) -> Place:
    """The rows where a function's name can be: from its first decorator to its body."""
    first = row_of(code, code.co_firstlineno)
    body = [row for *_, row in code.co_lines() if row and row > code.co_firstlineno]
    return first._replace(end_row=row_of(code, min(body, default=code.co_firstlineno)).row)


def rows_of(code: CodeType) -> Place:
    last = max((row for *_, row in code.co_lines() if row), default=code.co_firstlineno)
    return row_of(code, code.co_firstlineno)._replace(end_row=row_of(code, last).row)


def number_cells(cells: Iterable[Cell]) -> None:
    for cell in cells:
        _numbers.setdefault(cell.notebook, {})[cell.row] = cell.number


def short(place: Place) -> str:
    """`file:row`, with a library's file by its path in the package and any other by its name."""
    parts = place.filename.split(os.sep)
    installed = [index for index, part in enumerate(parts) if part in _INSTALLED]
    name = "/".join(parts[installed[-1] + 1 :]) if installed else parts[-1]
    numbers = _numbers.get(place.filename, {})
    if start := max((row for row in numbers if row <= place.row), default=0):
        return f"{name}:cell {numbers[start]}:{place.row - start + 1}"
    return f"{name}:{place.row}"
