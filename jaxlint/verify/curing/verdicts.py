"""What the runs say of each fix."""

from typing import NamedTuple

from jaxlint.findings import Finding
from jaxlint.source import Document


class Saving(NamedTuple):
    before: int
    after: int
    """Both count compiles."""
    seconds: float
    is_of_run: bool
    """Whether the figures are the whole run's, as no one call shows them."""
    is_exact: bool
    """False if the results differ by rounding."""


class ErrorEnded(NamedTuple):
    error: str


class Dropped(NamedTuple):
    reason: str


class Verdict(NamedTuple):
    finding: Finding
    result: Saving | ErrorEnded | Dropped

    @property
    def is_proven(self) -> bool:
        return not isinstance(self.result, Dropped)


class Cured(NamedTuple):
    verdicts: list[Verdict]
    documents: list[tuple[Document, Document]]
    """Each changed file, before and after."""


class NoProof(Exception):
    """The command can prove nothing, for the reason in the message."""

    def __init__(self, reason: str, last_lines: list[str] | None = None) -> None:
        super().__init__(reason)
        self.last_lines = last_lines or []
