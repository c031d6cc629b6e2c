"""JIT101: a callable that is new each time is part of a cache key."""

from collections.abc import Iterator

from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.identity import new_identity
from jaxlint.analysis.model.values import Bound, Wrapped
from jaxlint.analysis.queries import cache_keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import repetition
from jaxlint.analysis.silence.repeats import about_fresh_key
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding
from jaxlint.rules.evidence import build_once, call_site, finding, key_notes, repeat_notes
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import callee, how_often, kind_of


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event, passed, part in cache_keys.key_parts(analysis):
        # A static `Partial` is compared as an object, not as a pytree.
        fresh = new_identity(part.value, by_equality=isinstance(part.value, Bound | Wrapped))
        if fresh is None or isinstance(fresh, Instance | Class):
            continue
        repeat = repetition(analysis, fresh, event)
        written = cache_keys.origin_of(analysis, event, passed)
        place = written or (repeat and cache_keys.nearest_call(analysis, repeat))
        certainty = repeat and place and weigh(place, about_fresh_key(analysis, event, repeat))
        if not (repeat and place and certainty):
            continue
        holds = "is" if fresh is passed.argument.value else "holds"
        yield finding(
            "JIT101",
            place,
            f"{callee(event)} compiles again {how_often(repeat)}: "
            f"`{passed.name}` {holds} a new {kind_of(fresh)}, which is static",
            label="a new cache key each time",
            notes=[*key_notes(event, passed), *repeat_notes(repeat)],
            help="make it once and reuse it; pass what varies as a traced argument",
            certainty=certainty,
            claim=Recompiles("object"),
            site=call_site(event, passed),
            remedy=build_once(event, fresh, place) if written else None,
            cause=event.wrapped.place,
        )
