"""The comments that silence findings: `noqa`, `jaxlint: ignore` and `jaxlint: file-ignore`."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from jaxlint.catalog import RULES
from jaxlint.findings import Edit, Position, Span
from jaxlint.source.document import Document
from jaxlint.source.lexing import masked, open_brackets
from jaxlint.source.magics import cell_indent
from jaxlint.source.positions import line_starts

_MENTION = re.compile(r"#[ \t]*(?:[nN][oO][qQ][aA]|jaxlint)")
_NOQA = (
    r"(?i:noqa)(?:[ \t]*:[ \t]*(?P<codes>[A-Z]+[0-9]+(?:[, \t]+[A-Z]+[0-9]+)*)"
    r"|(?![ \t]*:|[\w-]))"
)
_IGNORE = r"(?P<file>file-)?ignore(?:[ \t]*\[(?P<names>[^\]#]*)\]|(?![ \t]*[\[:]|[\w-]))"
_DIRECTIVE = re.compile(
    rf"#[ \t]*(?P<ours>jaxlint[ \t]*:[ \t]*)?(?:{_NOQA}|(?(ours){_IGNORE}|(?!)))"
)
_WORD = re.compile(r"[^,\s]+")


class Directive(NamedTuple):
    """One suppression. Its spans and rows are flat."""

    span: Span
    listing: Span | None
    """Where the codes stand, or None if it silences every rule."""
    words: tuple[str, ...]
    rows: range
    ours: bool
    """Whether it is addressed to jaxlint alone, and so may use the rules' names."""

    def covers(self, code: str, row: int) -> bool:
        named = code in self.words or (self.ours and RULES[code].name in self.words)
        return row in self.rows and (named or self.listing is None)


class Suppressions:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.directives = list(self._find())

    def covering(self, code: str, row: int) -> list[Directive]:
        """The directives that silence a finding that starts on a flat `row`."""
        return [each for each in self.directives if each.covers(code, self.comment_row(row))]

    def comment_row(self, row: int) -> int:
        """The first row from `row` on that can end in a comment: past strings and backslashes."""
        while row < len(self._starts):
            end = self._starts[row] - 1
            if self._code[end] == "\n" and self._code[end - 1] != "\\":
                break
            row += 1
        return row

    def ignore_edit(self, row: int, codes: Iterable[str]) -> Edit | None:
        """The flat edit that silences `codes` on a flat `row`, if that row can be edited."""
        row = self.comment_row(row)
        line = self._document.flat_lines[row - 1]
        end = self._span(row, len(line.rstrip()), len(line))
        seen = self._document.locate(end)
        is_indented = seen.cell and cell_indent(self._document.sources[seen.cell])
        if is_indented or self._document.lines(seen.cell)[seen.start.row - 1] != line:
            return None
        for each in self.directives:
            if each.span.start.row == row and each.ours and each.listing:
                return Edit(each.listing, ", ".join(sorted({*each.words, *codes})))
        return Edit(end, f"  # jaxlint: ignore[{', '.join(sorted(set(codes)))}]")

    def removal_edit(self, directive: Directive, words: Iterable[str]) -> Edit:
        """The flat edit that takes `words` out, and the whole directive if none would be left."""
        if directive.listing and (kept := [w for w in directive.words if w not in set(words)]):
            return Edit(directive.listing, ", ".join(kept))
        row, start = directive.span.start.row, directive.span.start.column - 1
        line = self._document.flat_lines[row - 1]
        if (next_comment := line.find("#", start + 1)) > 0:
            return Edit(self._span(row, start, next_comment), "")
        if before := line[:start].rstrip():
            return Edit(self._span(row, len(before), len(line)), "")
        return Edit(Span(self._document.filename, Position(row, 1), Position(row + 1, 1)), "")

    @cached_property
    def _code(self) -> str:
        return masked(self._document.text)

    @cached_property
    def _starts(self) -> list[int]:
        return line_starts(self._document.text)

    @cached_property
    def _code_lines(self) -> list[str]:
        ends = [*self._starts[1:], None]
        return [self._code[start:end] for start, end in zip(self._starts, ends, strict=True)]

    @cached_property
    def _brackets_after(self) -> list[int]:
        return list(accumulate(map(open_brackets, self._code_lines), initial=0))

    def _span(self, row: int, start: int, end: int) -> Span:
        return Span(self._document.filename, Position(row, start + 1), Position(row, end + 1))

    def _find(self) -> Iterator[Directive]:
        mentions = _MENTION.finditer(self._document.text)
        for row in sorted({bisect_right(self._starts, each.start()) for each in mentions}):
            code, comment, _ = self._code_lines[row - 1].partition("#")
            if not comment:
                continue
            for match in _DIRECTIVE.finditer(self._document.flat_lines[row - 1], len(code)):
                group = "names" if match["names"] is not None else "codes"
                yield Directive(
                    self._span(row, *match.span()),
                    None if match[group] is None else self._span(row, *match.span(group)),
                    tuple(_WORD.findall(match[group] or "")),
                    self._reach(match, row, own_line=not code.strip()),
                    ours=bool(match["ours"]),
                )

    def _reach(self, match: re.Match[str], row: int, *, own_line: bool) -> range:
        if not (own_line and match["ours"]):
            return range(row, row + 1)
        last = len(self._starts)
        if match["file"] or match[0][match.end("ours") - match.start()] in "nN":
            return range(1, last + 1)
        first = row
        while first < last and self._code_lines[first - 1].strip() in ("", "#"):
            first += 1
        end = self.comment_row(first)
        while end < last and self._brackets_after[end] > self._brackets_after[row]:
            end = self.comment_row(end + 1)
        return range(first, end + 1)
