"""The comments that silence findings: `noqa`, and our `ignore`, `file-ignore` and `disable`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from jaxlint.catalog import RULES
from jaxlint.findings import Edit, Position, Span
from jaxlint.source.document import Document
from jaxlint.source.lexing import masked, open_brackets
from jaxlint.source.positions import line_starts

_MENTION = re.compile(r"#[ \t]*(?:[nN][oO][qQ][aA]|jaxlint)")
_NOQA = (
    r"(?i:noqa)(?:[ \t]*:[ \t]*(?P<codes>[A-Z]+[0-9]+(?:[, \t]+[A-Z]+[0-9]+)*)"
    r"|(?![ \t]*:|[\w-]))"
)
_IGNORE = (
    r"(?P<verb>file-ignore|ignore|disable|enable)"
    r"(?:[ \t]*\[(?P<names>[^\]#]*)\]|(?![ \t]*[\[:]|[\w-]))"
)
_DIRECTIVE = re.compile(
    rf"#[ \t]*(?P<ours>jaxlint[ \t]*:[ \t]*)?(?:{_NOQA}|(?(ours){_IGNORE}|(?!)))"
)
_WORD = re.compile(r"[^,\s]+")

Mistake = Literal["after code", "no rules", "never disabled"]


class Directive(NamedTuple):
    """One suppression. Its spans and rows are flat."""

    span: Span
    listing: Span | None
    """Where the codes stand, or None if it silences every rule."""
    words: tuple[str, ...]
    rows: range
    ours: bool
    """Whether it is addressed to jaxlint alone, and so may use the rules' names."""
    enable: Directive | None = None
    """The comment that ends the range of a `disable`."""
    mistake: Mistake | None = None
    """Why a `disable` or an `enable` has no effect."""

    def names(self, word: str, code: str, prefixes: bool = False) -> bool:
        if self.ours:
            return word in (code, RULES[code].name)
        return code.startswith(word) if prefixes else code == word

    def covers(self, code: str, row: int, prefixes: bool) -> bool:
        return row in self.rows and (
            self.listing is None or any(self.names(word, code, prefixes) for word in self.words)
        )


class Suppressions:
    def __init__(self, document: Document, prefixes: bool = False) -> None:
        """With `prefixes`, a `noqa` comment may give a prefix of codes, as under flake8."""
        self._document = document
        self.prefixes = prefixes
        self.directives = self._with_ranges(list(self._find()))

    def covering(self, code: str, row: int) -> list[Directive]:
        """The directives that silence a finding that starts on a flat `row`."""
        row = self.comment_row(row)
        return [each for each in self.directives if each.covers(code, row, self.prefixes)]

    def comment_row(self, row: int) -> int:
        """The first row from `row` on that can end in a comment: past strings and backslashes."""
        while row < len(self._starts):
            end = self._starts[row] - 1
            if self._code[end] == "\n" and self._code[end - 1] != "\\":
                break
            row += 1
        return row

    def ignore_edit(self, row: int, codes: Collection[str]) -> Edit | None:
        """The flat edit that silences `codes` on a flat `row`, if that row can be edited."""
        row = self.comment_row(row)
        line = self._document.flat_lines[row - 1]
        comment = f"  # jaxlint: ignore[{', '.join(sorted(set(codes)))}]"
        edit = Edit(self._span(row, len(line.rstrip()), len(line)), comment)
        for each in self.directives:
            if each.span.start.row == row and each.ours and each.listing and not each.mistake:
                edit = Edit(each.listing, ", ".join(sorted({*each.words, *codes})))
                break
        return edit if self._document.allows(edit) else None

    def removal_edits(self, directive: Directive, words: Collection[str]) -> tuple[Edit, ...]:
        """The flat edits that take `words` out, and the whole directive if none would be left."""
        return tuple(self._removal(each, words) for each in (directive, directive.enable) if each)

    def _removal(self, directive: Directive, words: Collection[str]) -> Edit:
        if directive.listing and (kept := [w for w in directive.words if w not in words]):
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

    def _find(self) -> Iterator[tuple[str | None, Directive]]:
        mentions = _MENTION.finditer(self._document.text)
        for row in sorted({bisect_right(self._starts, each.start()) for each in mentions}):
            code, comment, _ = self._code_lines[row - 1].partition("#")
            if not comment:
                continue
            for match in _DIRECTIVE.finditer(self._document.flat_lines[row - 1], len(code)):
                group = "names" if match["names"] is not None else "codes"
                directive = Directive(
                    self._span(row, *match.span()),
                    None if match[group] is None else self._span(row, *match.span(group)),
                    tuple(_WORD.findall(match[group] or "")),
                    self._reach(match, row, own_line=not code.strip()),
                    ours=bool(match["ours"]),
                )
                if match["verb"] in ("disable", "enable"):
                    directive = directive._replace(rows=range(0))
                    if code.strip() or not directive.words:
                        mistake: Mistake = "after code" if code.strip() else "no rules"
                        directive = directive._replace(mistake=mistake)
                yield match["verb"], directive

    def _with_ranges(self, found: list[tuple[str | None, Directive]]) -> list[Directive]:
        """A `disable` holds until an `enable` with its rules and its indent, or its block's end."""
        enables = [each for verb, each in found if verb == "enable" and not each.mistake]
        directives = []
        for verb, each in found:
            if verb == "disable" and not each.mistake:
                row = each.span.start.row
                block, indent = range(row, self._block_end(row)), self._indent(row)
                like = (e for e in enables if e.words == each.words and e.span.start.row in block)
                if end := next((e for e in like if self._indent(e.span.start.row) == indent), None):
                    enables.remove(end)
                    block = range(row, end.span.start.row + 1)
                directives.append(each._replace(rows=block, enable=end))
            elif verb != "enable" or each.mistake:
                directives.append(each)
        return directives + [each._replace(mistake="never disabled") for each in enables]

    def _indent(self, row: int) -> int:
        code = self._code_lines[row - 1]
        return len(code) - len(code.lstrip(" \t"))

    def _block_end(self, row: int) -> int:
        """The first row below that starts a statement with a smaller indent."""
        indent, last = self._indent(row), len(self._starts)
        while (row := self.comment_row(row) + 1) <= last:
            is_code = self._code_lines[row - 1].strip() not in ("", "#")
            if is_code and self._brackets_after[row - 1] <= 0 and self._indent(row) < indent:
                break
        return row

    def _reach(self, match: re.Match[str], row: int, *, own_line: bool) -> range:
        if not (own_line and match["ours"]):
            return range(row, row + 1)
        last = len(self._starts)
        if match["verb"] in ("file-ignore", None):
            return range(1, last + 1)
        first = row
        while first < last and self._code_lines[first - 1].strip() in ("", "#"):
            first += 1
        end = self.comment_row(first)
        while end < last and self._brackets_after[end] > self._brackets_after[row]:
            end = self.comment_row(end + 1)
        return range(first, end + 1)
