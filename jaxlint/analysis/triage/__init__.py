"""Which functions can lead to a finding, judged from the names that they mention.

Parsing with libcst and interpreting cost ten times what this does, and most functions, even in a
JAX library, never come near a jit. `Project(is_thorough=True)` looks at all of them.
"""

from __future__ import annotations

from functools import cached_property

from jaxlint.analysis.imports import Importer
from jaxlint.analysis.syntax.outline import Hole, Outline
from jaxlint.analysis.syntax.words import Piece
from jaxlint.analysis.triage.signs import is_relevant
from jaxlint.analysis.triage.survey import Flags, Survey, survey

_MAX_HOPS = 2
"""How many imports away a jit may be. A re-export does not count."""


class Triage:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        self._skips = not (importer.project.is_thorough or importer.target.contents.refusal)
        self._flags: dict[Outline, dict[Hole | None, Flags]] = {}

    def has_work(self) -> bool:
        return not self._skips or bool(self._relevant)

    def is_relevant(self, hole: Hole) -> bool:
        """Whether a function of the checked file is worth running with supposed arguments."""
        return not self._skips or hole in self._holes

    def can_wait(self, section: int) -> bool:
        """Whether a top-level `def` or class of the checked file may wait until it is used."""
        return self._skips and section not in self._sections

    def flags(self, outline: Outline, hole: Hole) -> Flags:
        """What calling an outermost function, of any file, may do."""
        if outline not in self._flags:
            hops = _MAX_HOPS if outline is self._importer.target else _MAX_HOPS - 1
            found = survey(self._importer, outline, hops)
            self._flags[outline] = {piece.hole: flags for piece, flags in found.pieces}
        return self._flags[outline][hole]

    @cached_property
    def _survey(self) -> Survey:
        return survey(self._importer, self._importer.target, _MAX_HOPS)

    @cached_property
    def _relevant(self) -> list[Piece]:
        holes = [piece.hole for piece, _ in self._survey.pieces if piece.hole]
        functions = {f".{hole.name}" if hole.is_method else hole.name for hole in holes}
        return [p for p, flags in self._survey.pieces if is_relevant(p, *flags, functions)]

    @cached_property
    def _holes(self) -> set[Hole | None]:
        return {piece.hole for piece in self._relevant}

    @cached_property
    def _sections(self) -> set[int]:
        return {piece.section for piece in self._relevant}
