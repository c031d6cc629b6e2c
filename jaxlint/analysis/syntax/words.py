"""The dotted names in each piece of a module, found by pattern and so without libcst."""

from __future__ import annotations

import ast
import re
import warnings
from typing import NamedTuple

from jaxlint.analysis.syntax.outline import Hole, Import, Outline, Section, imports_in

# Comments and docstrings. A plain string is matched, and kept, so that a `#` in it is no comment.
_PROSE = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"""|\'\'\'(?:[^'\\]++|\\.|'(?!\'\'))*+\'\'\'|#[^\n]*+'''
    r"""|("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')""",
    re.DOTALL,
)
_CHAIN = re.compile(r"[\w.]+")
_WORD = re.compile(r"\.?\w+")


class Piece(NamedTuple):
    """An outermost `def` with its decorators, or the rest of a top-level statement."""

    section: int
    hole: Hole | None
    code: str
    chains: frozenset[str]
    words: frozenset[str]
    """Each name, and each attribute with its dot."""
    imports: list[Import]
    """Those inside a function."""


def pieces(outline: Outline) -> list[Piece]:
    found = []
    for index, section in enumerate(outline.sections):
        found += [
            _piece(index, hole, outline.source(hole.top, hole.last)) for hole in section.holes
        ]
        if not section.is_plain and (rest := _outside_holes(outline, section)):
            found.append(_piece(index, None, rest))
    return found


def _outside_holes(outline: Outline, section: Section) -> str:
    starts = [section.first, *(hole.last + 1 for hole in section.holes)]
    ends = [*(hole.top - 1 for hole in section.holes), section.last]
    return "\n".join(outline.source(a, b) for a, b in zip(starts, ends, strict=True) if a <= b)


def without_prose(text: str) -> str:
    has_prose = "#" in text or '"""' in text or "'''" in text
    return "".join(filter(None, _PROSE.split(text))) if has_prose else text


def _piece(section: int, hole: Hole | None, text: str) -> Piece:
    code = without_prose(text)
    chains = frozenset(_CHAIN.findall(code))
    words = frozenset(_WORD.findall(" ".join(chains)))
    imports = _local_imports(text) if hole and "import" in chains else []
    return Piece(section, hole, code, chains, words, imports)


def _local_imports(text: str) -> list[Import]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"if 1:\n{text}" if text.lstrip("\f")[:1].isspace() else text)
    except SyntaxError:
        return []
    return [item for node in ast.walk(tree) for item in imports_in(node)]
