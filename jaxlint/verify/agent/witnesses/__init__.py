"""One witness for each kind of evidence: what to hook, what to count, and what it proves."""

from __future__ import annotations

from ..journal import Journal
from ..plan import Target
from .base import Witness
from .effects import HostEffect, Mutation
from .errors import ERRORS, DiscardedUpdate, DonatedBuffer, Raises, UnpassableOption
from .recompiles import Recompiles
from .stale import StaleValue
from .styles import CallStyles
from .unflatten import RoundTrip
from .unrolled import UnrolledLoop

RECOMPILE_CODES = ("JIT101", "JIT103", "JIT104", "JIT301", "JIT302", "JIT303", "JIT304")

WITNESSES: dict[str, type[Witness]] = {
    **dict.fromkeys(ERRORS, Raises),
    **dict.fromkeys(RECOMPILE_CODES, Recompiles),
    "JIT107": StaleValue,
    "JIT201": CallStyles,
    "JIT202": UnpassableOption,
    "JIT305": UnrolledLoop,
    "JIT405": DiscardedUpdate,
    "JIT406": DonatedBuffer,
    "JIT501": HostEffect,
    "JIT502": HostEffect,
    "JIT503": Mutation,
    "JIT504": StaleValue,
    "JIT505": RoundTrip,
}


def witness_for(target: Target, journal: Journal | None = None, probing: bool = False) -> Witness:
    return WITNESSES[target.code](target, journal, probing)
