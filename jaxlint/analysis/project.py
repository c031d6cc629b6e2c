"""The source files that an analysis may read, parsed at most once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jaxlint.analysis.syntax.outline import Outline
from jaxlint.analysis.syntax.words import Piece, pieces

if TYPE_CHECKING:
    from jaxlint.analysis.syntax.fragments import ModuleSyntax
    from jaxlint.analysis.triage.survey import Survey

# In characters of source. Text costs about 15 bytes for each, and a tree about 80.
_MOST_TEXT_KEPT = 6_000_000
_MOST_PARSED_KEPT = 700_000


@dataclass(slots=True)
class _File:
    outline: Outline
    pieces: list[Piece] | None = None
    syntax: ModuleSyntax | None = None
    surveys: dict[int, Survey] = field(default_factory=dict)

    def discard_syntax(self) -> None:
        if self.syntax:
            self.syntax.discard()
        self.syntax = None


class Project:
    """Remembers what follows from text alone, so that one file's check cannot sway another's."""

    def __init__(
        self,
        read: Callable[[str], str | None],
        jit_wrappers: Mapping[str, str],
        is_thorough: bool = False,
    ) -> None:
        self.jit_wrappers = jit_wrappers
        self.is_thorough = is_thorough
        """Whether to look into functions that triage would skip. Tests compare the two ways."""
        self._read = read
        self._absent: set[str] = set()
        self._files: dict[str, _File] = {}  # Least recently used first.
        self._outdated: dict[str, ModuleSyntax] = {}
        self._size = 0

    def outline(self, filename: str) -> Outline | None:
        """None if there is no such file, or it cannot be read."""
        if file := self._files.pop(filename, None):
            self._files[filename] = file
            return file.outline
        text = None if filename in self._absent else self._read(filename)
        if text is None:
            self._absent.add(filename)
            return None
        return self._add(filename, text)

    def outline_of(self, filename: str, text: str) -> Outline:
        """Take `text` for the content of a file, whatever is on disk."""
        known = self._files.get(filename)
        if known and known.outline.text == text:
            return known.outline
        if known or filename in self._absent:
            self.forget(filename)
        return self._add(filename, text)

    def pieces(self, outline: Outline) -> list[Piece]:
        file = self._files[outline.filename]
        if file.pieces is None:
            file.pieces = pieces(outline)
        return file.pieces

    def surveys(self, outline: Outline) -> dict[int, Survey]:
        return self._files[outline.filename].surveys

    def syntax(self, outline: Outline) -> ModuleSyntax:
        from jaxlint.analysis.syntax.fragments import ModuleSyntax  # libcst is slow to import.

        file = self._files[outline.filename]
        if file.syntax is None:
            file.syntax = ModuleSyntax(outline, self._outdated.pop(outline.filename, None))
        return file.syntax

    def forget(self, filename: str) -> None:
        """Drop what is remembered of a file that changed, appeared or vanished."""
        self._absent.discard(filename)
        if (edited := self._files.get(filename)) and edited.syntax:
            self._outdated = {filename: edited.syntax}
        self._drop(filename)
        for file in self._files.values():
            file.surveys = {h: s for h, s in file.surveys.items() if filename not in s.dependencies}

    def trim(self) -> None:
        """Bound the memory in use. Call it between files, not during an analysis."""
        while self._size > _MOST_TEXT_KEPT:
            self._drop(next(iter(self._files)))
        parsed = 0
        for file in reversed(self._files.values()):
            parsed += file.syntax.size if file.syntax else 0
            if parsed > _MOST_PARSED_KEPT and file.syntax:
                file.discard_syntax()

    def _add(self, filename: str, text: str) -> Outline:
        file = self._files[filename] = _File(Outline(filename, text))
        self._size += len(text)
        return file.outline

    def _drop(self, filename: str) -> None:
        if file := self._files.pop(filename, None):
            self._size -= len(file.outline.text)
            file.discard_syntax()
