"""JIT601: a PRNG key is consumed twice."""

from collections.abc import Iterator

from jaxlint.analysis.queries import key_reuse, stored_keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_lineage import lineage
from jaxlint.analysis.silence.keys import about_key_reuse, about_stored_key
from jaxlint.claims import Misbehaves
from jaxlint.findings import Finding
from jaxlint.rules.evidence import Note, finding, loop_note, path_notes, trace_site
from jaxlint.rules.judging import Weigh
from jaxlint.rules.wording import name_of

_RELATED = "the random numbers are related"
_IF_ANY = ", and so is whatever is drawn from it"
_NO_PROMISE = "JAX promises no independence"


def check(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    yield from _used_twice(analysis, weigh)
    yield from _never_advanced(analysis, weigh)
    yield from _stored_back(analysis, weigh)


def _never_advanced(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for stored in stored_keys.never_advanced(analysis):
        event, method = stored.event, stored.event.region.root.function
        if not (method and (certainty := weigh(event.place, about_stored_key(analysis, stored)))):
            continue
        notes = path_notes(analysis, stored.path, name_of(method)) if stored.path else []
        site = trace_site(event.region, event.place, event.subject.code)
        stays = "is not advanced here" if stored.is_set_elsewhere else "never changes"
        yield finding(
            "JIT601",
            event.place,
            f"`self.{stored.attribute}` {stays}, "
            f"so {name_of(method)} gives the same random numbers on every call",
            label=f"`{stored.dropped}` is dropped" if stored.dropped else "reuses the key",
            notes=notes,
            help=f"split it, and store one part as the next `self.{stored.attribute}`",
            certainty=certainty,
            claim=Misbehaves("reuses-key"),
            site=site._replace(other_calls=(event.place.span,)),
        )


def _stored_back(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for stored in stored_keys.stored_back(analysis):
        event, store = stored.event, stored.store
        if not (store and (certainty := weigh(store.place, about_stored_key(analysis, stored)))):
            continue
        site = trace_site(event.region, event.place, event.subject.code)
        yield finding(
            "JIT601",
            store.place,
            f"`{store.place.quote}` gets back the key that it held, which has been consumed, "
            "so the next call draws the same random numbers",
            label="does not advance",
            notes=[
                (event.place, "consumed here"),
                (stored_keys.returned_at(analysis, store), "returned here as it came"),
            ],
            help="return an unused part of its split as the next key",
            certainty=certainty,
            claim=Misbehaves("reuses-key"),
            site=site._replace(other_calls=(event.place.span,)),
        )


def _used_twice(analysis: Analysis, weigh: Weigh) -> Iterator[Finding]:
    for reuse in key_reuse.reuses(analysis):
        first, second, place, loop = reuse
        if not (certainty := weigh(place, about_key_reuse(analysis, reuse))):
            continue
        key = (second.key_at(place) or second.event.subject).quote
        notes: list[Note] = [(second.event.place, "consumed again here")]
        are_related = not reuse.is_mixed if loop else _are_draws_seen_to_meet(analysis, reuse)
        if loop is None:
            effect = _RELATED if are_related else _NO_PROMISE
            message = f"`{key}` has been consumed already, so {effect}"
            if first.event.is_out_of_sight:
                message = f"`{key}` has been used already, and if both calls draw, {_RELATED}"
            notes = [
                (first.place, "it is first used here"),
                (first.event.place, "consumed here"),
                *notes,
            ]
            advice = "split it, and give each use a key of its own"
        else:
            each = "call" if reuse.is_captured else "leaf" if reuse.is_over_leaves else "pass"
            message = f"`{key}` is the same for every {each}, and so are the random numbers"
            notes = [(second.event.place, "consumed here"), loop_note(loop)]
            if reuse.is_out_of_sight:
                message, are_related = f"`{key}` is the same for every {each}{_IF_ANY}", False
            advice = "split it each time, or `jax.random.fold_in` a counter"
            advice = "pass a new key as an argument" if reuse.is_captured else advice
        notes += _draw_notes(analysis, reuse)
        if sibling := key_reuse.idle_sibling(analysis, reuse):
            notes.append((sibling[1], f"`{sibling[0]}` is split off here, and never used"))
        if reuse.is_handed and (meant := key_reuse.meant_instead(analysis, reuse)):
            advice = f"pass `{meant}`, which is split off and never used"
        site = trace_site(second.event.region, second.event.place, second.event.subject.code)
        yield finding(
            "JIT601",
            place,
            message,
            label="reuses the key",
            notes=notes,
            help=advice,
            certainty=certainty,
            severity=None if are_related else "warning",
            claim=Misbehaves("hands-key-on" if reuse.is_out_of_sight else "reuses-key"),
            site=site._replace(other_calls=(first.event.place.span,)),
        )


def _are_draws_seen_to_meet(analysis: Analysis, reuse: key_reuse.Reuse) -> bool:
    first, second = reuse.first.event, reuse.second.event
    if first.how == second.how == "split":
        return bool(lineage(analysis).collision(first, second))
    return not (reuse.is_mixed or reuse.is_out_of_sight)


def _draw_notes(analysis: Analysis, reuse: key_reuse.Reuse) -> list[Note]:
    """Where the parts of a split end up."""
    first, second, keys = reuse.first.event, reuse.second.event, lineage(analysis)
    if second.how != "split":
        return []
    met = keys.collision(first, second) if first.how == "split" else []
    if met and met[0].place != met[1].place:
        return [
            (met[0].place, "a part is drawn from here"),
            (met[1].place, "and the same one here"),
        ]
    drawn = met or keys.draws_from_parts(second)
    return [(each.place, "a part of it is drawn from here") for each in drawn[:1]]
