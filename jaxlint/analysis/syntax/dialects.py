"""Respelling what one parser lacks, so that every other token keeps its row and column."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, chain

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from jaxlint.analysis.syntax.names import walk
from jaxlint.source.lexing import masked, open_brackets

_Replacement = tuple[int, int, str]

_TEMPLATE_PREFIX = re.compile(r"(?<!\w)[rR]?([tT])[rR]?\$")
_BRACKETED_TARGET = re.compile(r"^[ \t]*(\(\s*([\w.]+)\s*\))[ \t]*:", re.MULTILINE)
_LONE_BACKSLASH = re.compile(r"^[ \t]*(\\)$", re.MULTILINE)
_GENERIC = re.compile(r"^[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+\w+[ \t]*(?=\[)", re.MULTILINE)
_ALIAS = re.compile(r"^[ \t]*(?=type[ \t]+\w+[ \t]*[\[=])", re.MULTILINE)
_BOUNDARY = re.compile(r"[()\[\]{};#\n]")
_STRINGS = (cst.ConcatenatedString, cst.FormattedString, cst.TemplatedString)


def for_libcst(text: str) -> str:
    """Joined t-strings, `(a): int = 1` and a line of one backslash are valid, yet it refuses."""
    code = masked(text)
    found = [(*m.span(1), "f") for m in _TEMPLATE_PREFIX.finditer(code)]
    found += [(*m.span(1), m[2].ljust(len(m[1]))) for m in _BRACKETED_TARGET.finditer(code)]
    found += [(*m.span(1), " ") for m in _LONE_BACKSLASH.finditer(code)]
    return _replaced(text, found)


def without_generics(text: str) -> str | None:
    """The commonest new syntax, blanked out with no parse of the rest. None if it has no such."""
    code = masked(text)
    parameters = [(m.end(), _end_of(code, m.end(), "]")) for m in _GENERIC.finditer(code)]
    aliases = [(m.end(), _end_of(code, m.end(), ";#\n")) for m in _ALIAS.finditer(code)]
    if any(open_brackets(code[:at]) or code[:at].rstrip().endswith("\\") for at, _ in aliases):
        return None  # It starts no statement.
    found = [(start, end + 1, _blank(text[start : end + 1], "", "")) for start, end in parameters]
    found += [(start, end, _blank(text[start:end], "(", ")")) for start, end in aliases]
    blanked = [f"class C{text[start : end + 1]}: pass" for start, end in parameters]
    blanked += [text[start:end] for start, end in aliases]
    try:
        cst.parse_module("\n".join(blanked) + "\n")
    except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, RecursionError):
        return None
    return _replaced(text, found) if found else None


def _end_of(code: str, start: int, ends: str) -> int:
    """Where one of `ends` next leaves no bracket open."""
    depth = 0
    for boundary in _BOUNDARY.finditer(code, start):
        depth += (boundary[0] in "([{") - (boundary[0] in ")]}")
        if depth <= 0 and boundary[0] in ends:
            return boundary.start()
    return len(code)


def for_cpython(text: str, module: cst.Module) -> str:
    """Blank out the syntax of Python 3.12 and later. None of it bears on calls."""
    ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    starts = [0, 0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found: list[_Replacement] = []
    for node, stand_in in chain.from_iterable(map(_new_syntax, walk(module))):
        start, end = (starts[p.line] + p.column for p in (ranges[node].start, ranges[node].end))
        if stand_in == "pass;":
            found.append((start, start + len("lazy "), stand_in))
        else:
            found.append((start, end, _blank(text[start:end], stand_in[:1], stand_in[1:])))
    return _replaced(text, found)


def _new_syntax(node: cst.CSTNode) -> Iterator[tuple[cst.CSTNode, str]]:
    """Each node to blank out, and what stands in for it."""
    is_unpacking = isinstance(getattr(node, "elt", None), cst.StarredElement)
    if is_unpacking or isinstance(node, (*_STRINGS, cst.TypeAlias, cst.StarredDictComp)):
        yield node, "()"
    elif isinstance(node, cst.TypeParameters):
        yield node, ""
    elif isinstance(node, cst.LazyImport | cst.LazyImportFrom):
        yield node, "pass;"
    elif isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler) and (
        isinstance(node.type, cst.Tuple) and not node.type.lpar
    ):
        yield node.type, "()"


def _blank(code: str, opening: str, closing: str) -> str:
    lines = [" " * len(line.encode(errors="replace")) for line in code.split("\n")]
    blank = ("\n" if opening else "\\\n").join(lines)
    return opening + blank[len(opening) : len(blank) - len(closing)] + closing


def _replaced(text: str, replacements: list[_Replacement]) -> str:
    pieces, done = list[str](), 0
    for start, end, new in sorted(replacements, key=lambda each: (each[0], -each[1])):
        if start >= done:
            pieces += text[done:start], new
            done = end
    return "".join(pieces) + text[done:]
