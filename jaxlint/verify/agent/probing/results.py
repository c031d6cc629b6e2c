"""What a probe reports, in words that give its method."""

from __future__ import annotations

from typing import Literal, NamedTuple

from .... import claims
from ..witnesses.base import Witness


class Result(NamedTuple):
    verdict: Literal["reproduced", "unverified"]
    reason: str
    calls: int | None = None
    compiles: int | None = None
    compile_seconds: float | None = None
    error: str = ""
    """What kept the probe from getting there, if an exception did."""


def reproduced(witness: Witness, method: str, control: str, was_repeated: bool) -> Result:
    is_assumed = was_repeated and isinstance(witness.target.claim, claims.Recompiles)
    condition = "if this is called repeatedly: " * is_assumed
    notes = "; ".join(filter(None, (f"probed by {method}", control)))
    return _counted(Result("reproduced", f"{condition}{witness.judge().reason}; {notes}"), witness)


def not_reproduced(witness: Witness, method: str) -> Result:
    reason = f"not reproduced: {witness.judge().evidence}; probed by {method}"
    return _counted(Result("unverified", reason), witness)


def _counted(result: Result, witness: Witness) -> Result:
    if not (calls := witness.counts["calls"]):
        return result
    compiles = witness.counts["compiles"]
    return result._replace(calls=calls, compiles=compiles, compile_seconds=witness.seconds)
