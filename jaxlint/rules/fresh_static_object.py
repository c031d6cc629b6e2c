"""JIT103: an object that is new each time, and compares by identity, is part of a cache key."""

from collections.abc import Iterator

from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.identity import new_identity
from jaxlint.analysis.model.values import Sequence
from jaxlint.analysis.queries import cache_keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import repetition
from jaxlint.analysis.silence.repeats import about_fresh_key
from jaxlint.claims import Recompiles
from jaxlint.findings import Finding
from jaxlint.rules.evidence import build_once, call_site, finding, key_notes, repeat_notes
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import callee, how_often, kind_of

_CURES: dict[type, str] = {
    Instance: "make one and reuse it, or make the class a frozen dataclass",
    Sequence: "pass a tuple",
    Class: "define the class once, at the top of the module",
}


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for event, passed, part in cache_keys.key_parts(analysis):
        fresh = new_identity(part.value, by_equality=True)
        if not isinstance(fresh, Instance | Sequence | Class):
            continue
        repeat = repetition(analysis, fresh, event)
        written = cache_keys.origin_of(analysis, event, passed)
        place = written or (repeat and cache_keys.nearest_call(analysis, repeat))
        certainty = repeat and place and weigh(place, about_fresh_key(analysis, event, repeat))
        if not (repeat and place and certainty):
            continue
        holds = "is" if fresh is passed.argument.value else "holds"
        yield finding(
            "JIT103",
            place,
            f"{callee(event)} compiles again {how_often(repeat)}: "
            f"`{passed.name}` {holds} a new {kind_of(fresh)}, which compares by identity",
            label="a new cache key each time",
            notes=[*key_notes(event, passed), *repeat_notes(repeat)],
            help=_CURES[type(fresh)],
            certainty=certainty,
            claim=Recompiles("object"),
            site=call_site(event, passed),
            remedy=build_once(event, fresh, place)
            if written and isinstance(fresh, Instance)
            else None,
            cause=event.wrapped.place,
        )
