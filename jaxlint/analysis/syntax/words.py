"""The dotted names in each piece of a module, found by pattern and so without libcst."""

from __future__ import annotations

import ast
import re
import warnings
from functools import cached_property

from jaxlint.analysis.syntax.outline import Hole, Import, Outline, Section, imports_in

# Comments and docstrings. A plain string is matched, and kept, so that a `#` in it is no comment.
_PROSE = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"""|\'\'\'(?:[^'\\]++|\\.|'(?!\'\'))*+\'\'\'|#[^\n]*+'''
    r"""|("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')""",
    re.DOTALL,
)
_CHAIN = re.compile(r"[\w.]+")
_OWN_ATTRIBUTE = re.compile(r"(?:self|cls|super\([^()]*\))(\.\w+)")
_STORED_ATTRIBUTE = re.compile(
    r"self(\.\w++)[ \t]*+(?::[^\n=]*+)?=(?!=)(?: *(\w+)$)?", re.MULTILINE
)
_ASSIGNS = r"\][ \t]*+(?:,[^\n=()]*+)?[-+*/@%&|^]{0,2}=(?!=)"
_ITEM_ASSIGNMENT = re.compile(_ASSIGNS)
_ITEM_TARGET = re.compile(
    rf"(?:^|;|^[ \t]*+(?:if|for|else)\b[^\n]*: )[ \t]*+(\w[\w.]*+)\[(?![\"'])[^\n]*{_ASSIGNS}",
    re.MULTILINE,
)
_WORD = re.compile(r"\.?\w+")


class Piece:
    """An outermost `def` with its decorators, or the rest of a top-level statement."""

    def __init__(self, section: int, hole: Hole | None, text: str) -> None:
        self.section, self.hole = section, hole
        self.code = without_prose(text)
        chains = set(_CHAIN.findall(self.code))
        self.words = frozenset(_WORD.findall(" ".join(chains)))
        """Each name, and each attribute with its dot."""
        self.chains: dict[str, list[str]] = {}
        """The dotted names, by their first part."""
        for chain in chains:
            self.chains.setdefault(chain.partition(".")[0], []).append(chain)
        self.imports = _local_imports(text, hole) if hole and "import" in chains else {}

    @cached_property
    def own_attributes(self) -> set[str]:
        """The `.name` of each `self.name`, `cls.name` and `super().name`."""
        return set(_OWN_ATTRIBUTE.findall(self.code))

    @cached_property
    def stored_attributes(self) -> list[str]:
        """The `.name` of each `self.name = ...`, unless it only keeps a parameter."""
        return [
            attribute
            for attribute, name in _STORED_ATTRIBUTE.findall(self.code)
            if not name or f"def {name}(" in self.code or f" {name} =" in self.code
        ]

    @cached_property
    def item_targets(self) -> list[str]:
        """The `x` of each `x[i] = ...`, unless `i` is a string."""
        return _ITEM_TARGET.findall(self.code) if _ITEM_ASSIGNMENT.search(self.code) else []


def pieces(outline: Outline) -> list[Piece]:
    found = []
    for index, section in enumerate(outline.contents.sections):
        found += [Piece(index, hole, outline.source(hole.top, hole.last)) for hole in section.holes]
        if not section.is_plain and (rest := _outside_holes(outline, section)):
            found.append(Piece(index, None, rest))
    return found


def _outside_holes(outline: Outline, section: Section) -> str:
    starts = [section.first, *(hole.last + 1 for hole in section.holes)]
    ends = [*(hole.top - 1 for hole in section.holes), section.last]
    return "\n".join(outline.source(a, b) for a, b in zip(starts, ends, strict=True) if a <= b)


def without_prose(text: str) -> str:
    has_prose = "#" in text or '"""' in text or "'''" in text
    return "".join(filter(None, _PROSE.split(text))) if has_prose else text


def _local_imports(text: str, hole: Hole) -> dict[str, list[Import]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"if 1:\n{text}" if hole.is_indented else text)
    except SyntaxError:
        return {}
    return {item.name: [item] for node in ast.walk(tree) for item in imports_in(node)}
