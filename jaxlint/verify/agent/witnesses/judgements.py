"""A witness's conclusion, and the words that conclusions share."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Judgement(NamedTuple):
    verdict: Literal["confirmed", "refuted", "unverified"]
    evidence: str
    advice: str = ""
    """What would settle an unverified finding."""

    @property
    def reason(self) -> str:
        return f"{self.evidence}; {self.advice}" if self.advice else self.evidence


def confirmed(evidence: str) -> Judgement:
    return Judgement("confirmed", evidence)


def refuted(evidence: str) -> Judgement:
    """Only for proof that this very fault had its chance, and did not happen."""
    return Judgement("refuted", evidence)


def unverified(evidence: str, advice: str = "") -> Judgement:
    return Judgement("unverified", evidence, advice)


NOT_REACHED = unverified(
    "not reached", "run a command that executes this line, or none to probe it"
)
NOT_TRACED = unverified("only outside a trace", "run a command that calls it under jit")
ANOTHER_PATH = unverified(
    "another path: this line ran, but not by way of the call that the finding names",
    "run a command that makes that call, or none to probe it",
)
WATCH_INSTEAD = "watch a real run with `jaxlint verify -- COMMAND`"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds:.2f} s"


def summary(error: BaseException) -> str:
    """An exception's type and the first sentence of its message."""
    try:
        lines = str(error).strip().splitlines()
    except Exception:
        lines = []
    text = lines[0].split(". ")[0].rstrip(".:") if lines else ""
    text = text if len(text) <= 140 else text[:137] + "..."
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
