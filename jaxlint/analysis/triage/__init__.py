"""Which functions can lead to a finding, judged from the names that they mention.

Parsing with libcst and interpreting cost ten times what this does, and most functions, even in a
JAX library, never come near a jit. `Project(is_thorough=True)` looks at all of them.
"""

from __future__ import annotations

from jaxlint.analysis.imports import Importer
from jaxlint.analysis.syntax.outline import Hole, Outline
from jaxlint.analysis.triage.signs import COMPILES, FLOWS
from jaxlint.analysis.triage.survey import survey

_MAX_HOPS = 2
"""How many imports away a jit may be. A re-export does not count."""


class Triage:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        self._skips = not (importer.project.is_thorough or importer.target.refusal)

    def has_work(self) -> bool:
        return not self._skips or bool(self._relevant())

    def is_relevant(self, hole: Hole) -> bool:
        """Whether a function of the checked file is worth running with supposed arguments."""
        return not self._skips or hole in self._relevant()

    def may_compile(self, outline: Outline, hole: Hole) -> bool:
        """Whether calling a function of another file may make JAX compile something."""
        return bool(survey(self._importer, outline, _MAX_HOPS - 1).flags[hole] & (COMPILES | FLOWS))

    def _relevant(self) -> set[Hole | None]:
        return survey(self._importer, self._importer.target, _MAX_HOPS).relevant
