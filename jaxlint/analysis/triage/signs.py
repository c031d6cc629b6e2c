"""The signs, in a piece of source text, of what running it may do. They err towards yes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Set
from functools import cache

from jaxlint.analysis.syntax.words import Piece
from jaxlint.knowledge import conventions
from jaxlint.knowledge.libraries import STRUCTURAL_NAMES
from jaxlint.knowledge.wrappers import CONTROL_FLOW, WRAPPERS

COMPILES = 1 << 0
"""Reaches a jit, through any number of calls."""
JITS = 1 << 1
TRACES = 1 << 2
"""Uses control flow, or a transformation that traces but compiles nothing."""
DIFFERENTIATES = 1 << 3
FLOWS = 1 << 4
"""Reaches control flow that compiles when it is called outside a trace."""
LOOPS = 1 << 5
MAKES_ARRAYS = 1 << 6
STORES = 1 << 7
"""May assign into an array, or drop the result of `.at[...]`."""
STORES_INTO_ARGUMENT = 1 << 8
HOLDS_OBJECT = 1 << 9
"""Reaches a class with methods of interest, so that any `.method` that it names may be one."""
ONE_STEP = JITS | TRACES | DIFFERENTIATES | MAKES_ARRAYS | STORES | STORES_INTO_ARGUMENT
"""These pass to a function's callers, and no further."""

_DISCARDED_UPDATE = re.compile(r"(?:^|[;:])[ \t]*[\w.\[\]\"']+\.at\[", re.MULTILINE)
_CONTAINERS = frozenset({"{", "[", "dict(", "list(", "defaultdict(", "collections."})
_SHOWS_EAGERNESS = re.compile(r"\bfloat\(|\.item\(|block_until_ready")
_PASSES_KEYWORD = re.compile(r"argnums|\(\s*\w+=(?!=)")


def of_known(dotted: str, jit_wrappers: Mapping[str, str]) -> int:
    """The flags of a name in the knowledge tables, or 0."""
    if wrapper := WRAPPERS.get(jit_wrappers.get(dotted, dotted)):
        if wrapper.cache:
            return MAKES_ARRAYS | COMPILES | JITS
        if wrapper.traces == "none":
            return MAKES_ARRAYS | (DIFFERENTIATES if wrapper.differentiated else 0)
        return MAKES_ARRAYS | TRACES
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


@cache
def compiling_words(configured: tuple[str, ...]) -> tuple[str, ...]:
    """A module that compiles anything by itself has one of these in its text."""
    jits = (name for name, row in WRAPPERS.items() if row.cache)
    words = {name.rpartition(".")[2] for name in (*jits, *configured)}
    words |= {f"{name.rpartition('.')[2]}(" for name in CONTROL_FLOW} - {"map("} | {"lax.map("}
    return tuple(word for word in words if not any(o != word and o in word for o in words))


def of_text(piece: Piece) -> int:
    flags = LOOPS if "for" in piece.words or "while" in piece.words else 0
    flags |= STORES if _updates_in_place(piece) else 0
    header = piece.code.partition("):")[0] if piece.item_targets else ""
    if any(re.search(rf"[(,]\s*{re.escape(name)}\b", header) for name in piece.item_targets):
        flags |= STORES_INTO_ARGUMENT
    return flags


def is_relevant(piece: Piece, direct: int, reached: int, functions: Set[str]) -> bool:
    """`direct` has the flags of the known names in the piece, and `reached` all that it may do."""
    if not reached:
        return _unflattens(piece)
    name = piece.hole.name if piece.hole else ""
    if reached & JITS or _unflattens(piece) or (reached & COMPILES and reached & LOOPS):
        return True
    if reached & HOLDS_OBJECT and piece.hole is None and "class" in piece.words:
        return True  # An inherited jitted method may call any method that is defined here.
    is_entry_point = not name or conventions.is_entry_point(name)
    repeats_flow = reached & FLOWS and reached & LOOPS
    if repeats_flow and (is_entry_point or _SHOWS_EAGERNESS.search(piece.code)):
        return True
    if conventions.is_test(name):
        return False  # What is left would raise, and so fail the test itself.
    return bool(
        reached & COMPILES
        or direct & TRACES
        or (reached & TRACES and (is_entry_point or _passes_function(piece, functions)))
        or (reached & DIFFERENTIATES and _PASSES_KEYWORD.search(piece.code))
        or (reached & STORES_INTO_ARGUMENT and direct & MAKES_ARRAYS)
        or (reached & STORES and reached & MAKES_ARRAYS and _updates_in_place(piece))
    )


def _updates_in_place(piece: Piece) -> bool:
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
