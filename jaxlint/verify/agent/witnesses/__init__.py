"""One witness for each kind of claim: what to hook, what to count, and what that proves."""

from __future__ import annotations

from .... import claims
from ..journal import Journal
from ..plan import Target
from .base import Witness
from .clocks import EarlyClock
from .donation import DonatedBuffer
from .effects import HostEffect
from .errors import DiscardedUpdate, Raises, UnpassableOption
from .lost_state import LostState
from .mutations import LeakedTracer, Mutation
from .random_keys import HandedKey, ReusedKey
from .recompiles import Recompiles
from .stale import StaleValue
from .styles import CallStyles
from .unflatten import RoundTrip
from .unrolled import UnrolledLoop

_BY_KIND: dict[type, type[Witness]] = {
    claims.Raises: Raises,
    claims.Recompiles: Recompiles,
    claims.RunsOnce: HostEffect,
}
_BY_CLAIM: dict[claims.Claim, type[Witness]] = {
    claims.Raises("traced-option"): UnpassableOption,
    claims.Raises("deleted"): DonatedBuffer,
    claims.Raises("trace-level"): Mutation,
    claims.RunsOnce("mutation"): Mutation,
    claims.Misbehaves("leaks-tracer"): LeakedTracer,
    claims.Misbehaves("splits-cache"): CallStyles,
    claims.Misbehaves("goes-stale"): StaleValue,
    claims.Misbehaves("drops-update"): DiscardedUpdate,
    claims.Misbehaves("loses-state"): LostState,
    claims.Misbehaves("unrolls"): UnrolledLoop,
    claims.Misbehaves("reconverts"): RoundTrip,
    claims.Misbehaves("reuses-key"): ReusedKey,
    claims.Misbehaves("hands-key-on"): HandedKey,
    claims.Misbehaves("stops-clock-early"): EarlyClock,
}


def witness_for(target: Target, journal: Journal | None = None, probing: bool = False) -> Witness:
    witness = _BY_CLAIM.get(target.claim) or _BY_KIND[type(target.claim)]
    return witness(target, journal, probing)
