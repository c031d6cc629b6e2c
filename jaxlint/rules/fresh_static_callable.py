"""JIT101: a callable that is new each time is part of a cache key."""

from collections.abc import Iterator

from jaxlint.analysis.model.values import Bound, Instance, Wrapped
from jaxlint.analysis.queries import keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.identity import new_identity
from jaxlint.analysis.queries.repetition import repetition
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding
from jaxlint.rules.evidence import (
    call_site,
    callee,
    finding,
    how_often,
    kind_of,
    made_at,
    remedy,
    repeat_notes,
    static_note,
)


def check(analysis: Analysis) -> Iterator[Finding]:
    for event, passed, part in keys.key_parts(analysis):
        # A static `Partial` is compared as an object, not as a pytree.
        fresh = new_identity(part.value, by_equality=isinstance(part.value, Bound | Wrapped))
        place = keys.origin_of(analysis, event, passed)
        if fresh is None or isinstance(fresh, Instance) or place is None:
            continue
        repeat = repetition(analysis, fresh, event.region)
        if repeat and (repeat.owner.loop or not repeat.is_reused):
            when, notes = how_often(repeat), repeat_notes(repeat)
        elif keys.is_written_lambda(analysis, event, passed, fresh):
            when, notes = "each time this runs", []
        else:
            continue
        holds = "is" if fresh is passed.argument.value else "holds"
        yield finding(
            "JIT101",
            place,
            f"{callee(event)} compiles again {when}: "
            f"`{passed.name}` {holds} a new {kind_of(fresh)}, which is static",
            label="a new cache key each time",
            notes=[static_note(event, passed), *notes],
            help="make it once and reuse it; pass what varies as a traced argument",
            claim=Recompiles("object"),
            site=call_site(event, passed),
            remedy=remedy("hoist", made_at(fresh) if keys.is_made_nearby(fresh, event) else place),
        )
