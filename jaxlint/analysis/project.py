"""The source files that an analysis may read, parsed at most once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from jaxlint.analysis.syntax.outline import Outline
from jaxlint.analysis.syntax.words import Piece, pieces

if TYPE_CHECKING:
    from jaxlint.analysis.syntax.fragments import ModuleSyntax
    from jaxlint.analysis.triage.survey import Survey

# Trees take a few kilobytes a line at worst, and most lines are never parsed.
_MOST_LINES_KEPT = 100_000


class Project:
    """Remembers text and syntax, never conclusions, so one file's check cannot sway another's."""

    def __init__(
        self,
        read: Callable[[str], str | None],
        jit_wrappers: Mapping[str, str],
        is_thorough: bool = False,
    ) -> None:
        self.jit_wrappers = jit_wrappers
        self.is_thorough = is_thorough
        """Whether to look into functions that triage would skip. Tests compare the two ways."""
        self.surveys: dict[tuple[Outline, int], Survey] = {}
        self._pieces: dict[Outline, list[Piece]] = {}
        self._read = read
        self._exists: dict[str, bool] = {}
        self._outlines: dict[str, Outline] = {}  # Least recently used first.
        self._syntax: dict[Outline, ModuleSyntax] = {}
        self._lines_kept = 0

    def exists(self, filename: str) -> bool:
        if filename not in self._exists:
            self._exists[filename] = self._read(filename) is not None
        return self._exists[filename]

    def outline(self, filename: str, text: str | None = None) -> Outline:
        """The outline of a file, or of `text` where that is given as its content."""
        outline = self._outlines.get(filename)
        if outline is None or (text is not None and text != outline.text):
            if outline is not None:
                self.forget(filename)
            outline = Outline(filename, (self._read(filename) or "") if text is None else text)
            self._lines_kept += len(outline.lines)
        self._outlines.pop(filename, None)
        self._outlines[filename] = outline
        return outline

    def pieces(self, outline: Outline) -> list[Piece]:
        if outline not in self._pieces:
            self._pieces[outline] = pieces(outline)
        return self._pieces[outline]

    def syntax(self, outline: Outline) -> ModuleSyntax:
        from jaxlint.analysis.syntax.fragments import ModuleSyntax  # libcst is slow to import.

        if outline not in self._syntax:
            self._syntax[outline] = ModuleSyntax(outline)
        return self._syntax[outline]

    def forget(self, filename: str) -> None:
        """Drop what is remembered of a file that changed, appeared or vanished."""
        self._exists.pop(filename, None)
        self.surveys = {k: s for k, s in self.surveys.items() if filename not in s.dependencies}
        self._drop(filename)

    def trim(self) -> None:
        """Bound the memory in use. Call it between files, not during an analysis."""
        while self._lines_kept > _MOST_LINES_KEPT:
            self._drop(next(iter(self._outlines)))

    def _drop(self, filename: str) -> None:
        if (outline := self._outlines.pop(filename, None)) is not None:
            self._syntax.pop(outline, None)
            self._pieces.pop(outline, None)
            self.surveys = {key: s for key, s in self.surveys.items() if key[0] is not outline}
            self._lines_kept -= len(outline.lines)
