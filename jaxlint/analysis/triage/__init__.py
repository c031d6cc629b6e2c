"""Which functions can lead to a finding, judged from the names that they mention.

Parsing with libcst and interpreting cost ten times what this does, and most functions, even in a
JAX library, never come near a jit. `Project(is_thorough=True)` looks at all of them.
"""

from __future__ import annotations

from functools import cached_property

from jaxlint.analysis.imports import Importer
from jaxlint.analysis.syntax.outline import Hole, Outline
from jaxlint.analysis.triage.signs import COMPILES, is_relevant
from jaxlint.analysis.triage.survey import Flags, survey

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
        return not self._skips or hole in self._relevant

    def flags(self, outline: Outline, hole: Hole) -> Flags:
        """What calling an outermost function, of any file, may do."""
        if outline not in self._flags:
            hops = _MAX_HOPS if outline is self._importer.target else _MAX_HOPS - 1
            self._flags[outline] = {
                p.hole: f for p, f in survey(self._importer, outline, hops).pieces
            }
        return self._flags[outline][hole]

    @cached_property
    def _relevant(self) -> set[Hole | None]:
        """The functions to look into. None stands for the code outside functions."""
        found = survey(self._importer, self._importer.target, _MAX_HOPS)
        holes = [piece.hole for piece, _ in found.pieces if piece.hole]
        functions = {f".{hole.name}" if hole.is_method else hole.name for hole in holes}
        relevant = {
            piece.hole
            for piece, flags in found.pieces
            if (flags.reached or "unflatten" in piece.code)
            and is_relevant(piece, flags.direct, flags.reached, functions)
        }
        # An inherited jitted method may call any method that is defined here.
        inherits_jit = any(flags & COMPILES for flags in found.members.values())
        return relevant | {None} if inherits_jit and any(h.is_method for h in holes) else relevant
