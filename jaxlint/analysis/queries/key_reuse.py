"""Pairs of places that consume one PRNG key."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.analysis.index import draws
from jaxlint.analysis.index.facts import Term
from jaxlint.analysis.model.events import KeyConsumed
from jaxlint.analysis.model.lattice import leaves
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import Function, Value, identity_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_lineage import lineage
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.keys import CHOICE_WEIGHTS, Consumption

_MOST_EARLIER = 6


class Way(NamedTuple):
    """How one of the two consumptions is reached from where their ways part."""

    event: KeyConsumed
    regions: list[Region]
    """From the outside in."""
    place: Place
    """The first call on it that the other way lacks."""

    @property
    def branches(self) -> list[Region]:
        return [region for region in self.regions if region.kind == "branch"]

    @property
    def callee(self) -> Function | None:
        """The first function that it enters."""
        return next((region.function for region in self.regions if region.function), None)

    @property
    def is_direct(self) -> bool:
        return self.place == self.event.place

    def key_at(self, place: Place) -> Place | None:
        """The argument that is the key, in the call at `place`."""
        calls = (r.call for r in self.event.region.outward() if r.call and r.place == place)
        given = (each for call in calls for each in call.arguments)
        key = self.event.key
        return next((a.place for a in given if key in map(identity_of, leaves(a.value))), None)

    @property
    def is_given_the_key(self) -> bool:
        return self.is_direct or self.key_at(self.place) is not None


class Reuse(NamedTuple):
    first: Way
    second: Way
    place: Place
    loop: Loop | None
    """Set where one and the same call consumes it on every pass."""

    @property
    def is_captured(self) -> bool:
        """Whether a jitted function holds the key as a constant."""
        return _capturing(self.second.event) is not None

    @property
    def is_mixed(self) -> bool:
        """Whether the two uses may take different bits from the key, as a draw and a split do."""
        one, other = self.first.event, self.second.event
        is_split_once = (one.how == "split") != (other.how == "split")
        return is_split_once or one.depth != other.depth

    @property
    def is_side_by_side(self) -> bool:
        """Whether one function has both uses written out, as two calls."""
        return self.loop is None and self.first.is_direct and self.second.is_direct

    @property
    def is_handed(self) -> bool:
        return "handed" in (self.first.event.how, self.second.event.how)

    @property
    def is_out_of_sight(self) -> bool:
        return self.first.event.is_out_of_sight or self.second.event.is_out_of_sight

    @property
    def is_over_leaves(self) -> bool:
        return self.loop is not None and self.loop.is_over_leaves


def reuses(analysis: Analysis) -> Iterator[Reuse]:
    earlier: dict[tuple[Region, Value, bool], list[KeyConsumed]] = {}
    for event in analysis.events(KeyConsumed):
        seen, handed = (
            earlier.setdefault((event.region.root, event.key, kind), []) for kind in (False, True)
        )
        for other in (*reversed(seen[-_MOST_EARLIER:]), *handed[-1:]):
            reuse = _pair(analysis, other, event)
            if reuse and (not reuse.is_handed or meant_instead(analysis, reuse)):
                yield reuse
        (handed if event.how == "handed" else seen).append(event)


def meant_instead(analysis: Analysis, reuse: Reuse) -> str | None:
    """A key that nothing gets, of a split in the function that uses another one twice."""
    return unused_part(analysis, reuse) or _unused_later_sibling(analysis, reuse)


def _unused_later_sibling(analysis: Analysis, reuse: Reuse) -> str | None:
    """An earlier one is often the next key, which is split off from habit."""
    key, keys = reuse.second.event.key, lineage(analysis)
    split, index = keys.maker_of(key), keys.index_of(key)
    site = analysis.site_at(split.place) if split and reuse.is_side_by_side else None
    if site is None or index is None or site.block is not analysis.block_at(reuse.second.place):
        return None
    name = draws.idle_part(analysis.project, site, start=index + 1)
    return None if name is None or name.startswith("_") else name


def unused_part(analysis: Analysis, reuse: Reuse) -> str | None:
    """The `b` of `a, b = split(key)`, where a call gets `key` again and nothing gets `b`."""
    is_split_first = reuse.is_side_by_side and reuse.first.event.how == "split"
    site = analysis.site_at(reuse.first.place) if is_split_first else None
    name = draws.unread_part(analysis.project, site) if site else None
    return None if name is None or name.startswith("_") else name


def idle_sibling(analysis: Analysis, reuse: Reuse) -> tuple[str, Place] | None:
    """A key that was split off together with the reused one and is never read, and that split."""
    split = lineage(analysis).maker_of(reuse.second.event.key)
    site = analysis.site_at(split.place) if split else None
    name = draws.idle_part(analysis.project, site) if site else None
    return (name, split.place) if name and split else None


def choice_weights(analysis: Analysis, way: Way) -> Term:
    """The probabilities of a `choice`. Two that are weighted differently keep nothing paired."""
    site = analysis.site_at(way.event.place)
    return site.argument(*CHOICE_WEIGHTS) if site else None


def purposes_of(analysis: Analysis, way: Way) -> set[Consumption]:
    """For a split, what its parts are seen to be used for."""
    drawn = lineage(analysis).draws_from_parts(way.event) if way.event.how == "split" else []
    return {each.how for each in drawn or [way.event]}


def _pair(analysis: Analysis, first: KeyConsumed, second: KeyConsumed) -> Reuse | None:
    ways = [list(event.region.outward())[::-1] for event in (first, second)]
    shared = next((i for i, (a, b) in enumerate(zip(*ways, strict=False)) if a is not b), None)
    shared = min(map(len, ways)) if shared is None else shared
    rests = [way[shared:] for way in ways]
    calls = [_calls(rest, event) for rest, event in zip(rests, (first, second), strict=True)]
    parting = next(((a, b) for a, b in zip(*calls, strict=False) if a != b), None)
    loop = None
    if parting is None:
        loops = (a.loop for a in rests[0] for b in rests[1] if a.loop and a.loop is b.loop)
        if (loop := next(loops, None)) is None:
            return None
        parting = (calls[1][min(loop.is_in_library, len(calls[1]) - 1)],) * 2
    later = Way(second, rests[1], parting[1])
    # Where the key is not to be seen in that call, the place to mend is where it is taken out.
    onward = calls[1][calls[1].index(later.place) :]
    place: Place | None = next((each for each in onward if later.key_at(each)), second.place)
    is_up_to_the_loop = loop is not None and not _capturing(second)
    if loop and is_up_to_the_loop and analysis.owns(loop.place):
        place = analysis.anchor(place, second.region)
    elif loop and is_up_to_the_loop and analysis.is_for_a_client(second.region):
        return None  # The file that has the loop reports it.
    elif not analysis.owns(place):
        scans = (r.loop.place for r in rests[1] if r.loop and r.loop.is_in_library)
        is_scanned_here = any(map(analysis.owns, scans))
        place = analysis.anchor_under_trace(second) if is_scanned_here else None
        place = place or _passing_it_twice(analysis, second)
    return Reuse(Way(first, rests[0], parting[0]), later, place, loop) if place else None


def _calls(regions: list[Region], event: KeyConsumed) -> list[Place]:
    places = (region.place for region in regions if region.kind == "call" and region.place)
    return list(dict.fromkeys([*places, event.place]))


def _passing_it_twice(analysis: Analysis, event: KeyConsumed) -> Place | None:
    """A call here that gives another file one key where that expects two."""
    for region in event.region.outward():
        if region.call and analysis.owns(region.place):
            values = (leaf for each in region.call.arguments for leaf in leaves(each.value))
            is_twice = sum(identity_of(value) is event.key for value in values) > 1
            return region.place if is_twice else None
    return None


def _capturing(event: KeyConsumed) -> Region | None:
    compiled = event.region.compiled
    captures = compiled.trace.captures.values() if compiled and compiled.trace else ()
    return compiled if any(identity_of(each.value) is event.key for each in captures) else None
