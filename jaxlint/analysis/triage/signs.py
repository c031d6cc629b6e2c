"""The signs, in a piece of source text, of what running it may do. They err towards yes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Set
from functools import cache

from jaxlint.analysis.syntax.outline import Outline
from jaxlint.analysis.syntax.words import Piece
from jaxlint.knowledge.libraries import STRUCTURAL_NAMES
from jaxlint.knowledge.wrappers import CONTROL_FLOW, WRAPPERS

COMPILES = 1
TRACES = 2
"""Uses control flow, or a transformation that compiles nothing."""
FLOWS = 4
"""Uses control flow that compiles when it is called outside a trace."""
MAKES_ARRAYS = 8
STORES_INTO_ARGUMENT = 16
LOOPS = 32
STORES = 64
"""Assigns to an item of anything."""
ONE_STEP = TRACES | STORES | MAKES_ARRAYS | STORES_INTO_ARGUMENT
"""These pass to a function's callers, and no further."""

_DISCARDED_UPDATE = re.compile(r"(?:^|[;:])[ \t]*[\w.\[\]\"']+\.at\[", re.MULTILINE)
_COMPILING_NAMES = {
    name.rpartition(".")[2]
    for name in (*(n for n, row in WRAPPERS.items() if row.cache), *CONTROL_FLOW)
} - {"map"} | {"lax.map"}
_CONTAINERS = frozenset({"{", "[", "dict(", "list(", "defaultdict(", "collections."})
_SHOWS_EAGERNESS = re.compile(r"\bfloat\(|\.item\(|block_until_ready")


def of_known(dotted: str, jit_wrappers: Mapping[str, str]) -> int:
    """The flags of a name in the knowledge tables, or 0."""
    if wrapper := WRAPPERS.get(jit_wrappers.get(dotted, dotted)):
        is_inert = wrapper.traces == "none" and not wrapper.differentiated
        return MAKES_ARRAYS | (COMPILES if wrapper.cache else 0 if is_inert else TRACES)
    if flow := CONTROL_FLOW.get(dotted):
        return MAKES_ARRAYS | TRACES | (0 if flow.recompiles == "never" else FLOWS)
    return 0


@cache
def by_last_name(configured: tuple[tuple[str, str], ...], library: str) -> dict[str, int]:
    """The flags of the configured wrappers and of one library's, for use where they are defined."""
    wrappers = dict(configured)
    flags: defaultdict[str, int] = defaultdict(int)
    for name in (*wrappers, *(n for n in STRUCTURAL_NAMES if n.startswith(f"{library}."))):
        flags[name.rpartition(".")[2]] |= of_known(name, wrappers)
    return dict(flags)


def may_compile(outline: Outline, jit_wrappers: Mapping[str, str]) -> bool:
    """Whether a module's own text names anything that compiles."""
    configured = (name.rpartition(".")[2] for name in jit_wrappers)
    return any(name in outline.text for name in (*_COMPILING_NAMES, *configured))


def of_text(piece: Piece) -> int:
    flags = LOOPS if "for" in piece.words or "while" in piece.words else 0
    flags |= STORES if updates_in_place(piece) else 0
    header = piece.code.partition("):")[0] if piece.item_targets else ""
    if any(re.search(rf"[(,]\s*{re.escape(name)}\b", header) for name in piece.item_targets):
        flags |= STORES_INTO_ARGUMENT
    return flags


def is_relevant(piece: Piece, direct: int, reached: int, functions: Set[str]) -> bool:
    """`direct` has the flags of the known names in the piece, and `reached` all that it may do."""
    name = piece.hole.name.lstrip("_") if piece.hole else ""
    if reached & COMPILES or direct & TRACES or _unflattens(piece):
        return True
    may_be_eager = (
        not name or name.startswith(("main", "test")) or _SHOWS_EAGERNESS.search(piece.code)
    )
    if reached & FLOWS and reached & LOOPS and may_be_eager:
        return True
    if reached & TRACES and (name == "main" or _passes_function(piece, functions)):
        return True
    if reached & STORES_INTO_ARGUMENT and direct & MAKES_ARRAYS:
        return True
    return bool(reached & MAKES_ARRAYS) and updates_in_place(piece)


def updates_in_place(piece: Piece) -> bool:
    """Whether it may assign into an array, or drop the result of `.at[...]`."""
    if ".at" in piece.words and _DISCARDED_UPDATE.search(piece.code):
        return True
    return any(not _is_container(target, piece) for target in piece.item_targets)


def _unflattens(piece: Piece) -> bool:
    is_unflatten = piece.hole is not None and "unflatten" in piece.hole.name
    return is_unflatten or (piece.hole is None and "register_" in piece.code)


def _is_container(name: str, piece: Piece) -> bool:
    """Whether every assignment to `name` is of a dict or a list."""
    starts = re.findall(rf"(?<![\w.]){re.escape(name)}\s*(?::[^\n=]*)?=(?!=)\s*(\w*.?)", piece.code)
    return bool(starts) and all(start in _CONTAINERS for start in starts)


def _passes_function(piece: Piece, functions: Set[str]) -> bool:
    if "lambda" in piece.words or piece.code.count("def ") > 1:
        return True
    mentioned = functions & piece.words
    return any(f"{name}{after}" in piece.code for name in mentioned for after in ",)]")
