"""Two splits of one key give the same parts. This follows those to where they are drawn from."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import islice, product

from jaxlint.analysis.model.events import KeyConsumed
from jaxlint.analysis.model.regions import Turn
from jaxlint.analysis.model.values import Array, Value
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place

_MOST_PAIRS = 100
_MOST_GENERATIONS = 50
_MOST_OF_EACH = 8
"""Of a key's uses, and of a split's parts."""

_Parts = list[tuple[Hashable, Value]]
"""Each with its index. None: it may be any of them, as under `vmap` or in a loop."""


class Lineage:
    def __init__(self, analysis: Analysis) -> None:
        self._parts = analysis.session.parts
        self._owners = {p: owner for owner, parts in self._parts.items() for p in parts.values()}
        self._makers: dict[Value | None, KeyConsumed] = {}
        self._rows: dict[tuple[Place | None, object], dict[Value, None]] = {}
        self.uses: dict[Value, list[KeyConsumed]] = {}
        for event in analysis.events(KeyConsumed):
            if event.how == "handed":
                continue
            self.uses.setdefault(event.key, []).append(event)
            if event.how == "split":
                self._makers[event.result] = event
            if isinstance(event.key, Array) and event.key not in self._owners:
                self._rows.setdefault((event.key.place, event.region.root), {})[event.key] = None

    def maker_of(self, key: Value) -> KeyConsumed | None:
        """The split that it was taken out of."""
        return self._makers.get(self._owners[key]) if key in self._owners else None

    def index_of(self, key: Value) -> int | None:
        """Where it stands in what it was taken out of."""
        parts = self._parts[self._owners[key]].items() if key in self._owners else ()
        return next((i for i, part in parts if part is key and type(i) is int), None)

    def holders(self, key: Value) -> Iterator[Value]:
        """The key, what it was taken out of, and so on."""
        for _ in range(_MOST_GENERATIONS):
            yield key
            if key not in self._owners:
                return
            key = self._owners[key]

    def is_taken_by_a_pass(self, key: Value) -> bool:
        """Whether a loop's counter, or its turn, picks it out or is folded into it."""
        owned = (each for each in self.holders(key) if each in self._owners)
        ways = (
            i for each in owned for i, p in self._parts[self._owners[each]].items() if p is each
        )
        return any(Turn in map(type, (i, *(i if type(i) is tuple else ()))) for i in ways)

    def ancestry(self, key: Value) -> Iterator[Value]:
        """The key, the one that it was split from, and so on."""
        for _ in range(_MOST_GENERATIONS):
            yield key
            if (split := self.maker_of(key)) is None:
                return
            key = split.key

    def draws_from_parts(self, split: KeyConsumed) -> list[KeyConsumed]:
        uses = (each for _, part in self._parts_of(split) for each in self.uses.get(part, ()))
        return [each for each in uses if each.how != "split"]

    def is_drawn_below(self, key: Value) -> bool:
        """Whether anything but a split uses the key, or a part of it at any depth."""
        drawn = (each for each, uses in self.uses.items() if any(u.how != "split" for u in uses))
        return any(key in self.ancestry(each) for each in drawn)

    def collision(self, first: KeyConsumed, second: KeyConsumed) -> list[KeyConsumed]:
        """Two draws, one below each split, that get the same key. Empty if none are seen."""
        pending = deque(self._twins(first, second))
        for _ in range(_MOST_PAIRS):
            if not pending:
                break
            one, other = pending.popleft()
            uses = (self.uses.get(key, [])[:_MOST_OF_EACH] for key in (one, other))
            for pair in product(*uses):
                splits = sum(each.how == "split" for each in pair)
                if splits == 0 and pair[0] is not pair[1] and pair[0].depth == pair[1].depth:
                    return list(pair)
                if splits == 2:
                    pending += self._twins(*pair)
            ours, theirs = self._parts.get(one, {}), self._parts.get(other, {})
            pending += ((ours[k], theirs[k]) for k in islice(ours, _MOST_OF_EACH) if k in theirs)
        return []

    def _twins(self, first: KeyConsumed, second: KeyConsumed) -> Iterator[tuple[Value, Value]]:
        for (i, one), (j, other) in product(self._parts_of(first), self._parts_of(second)):
            if one is not other and (i == j or i is None or j is None):
                yield one, other

    def _parts_of(self, split: KeyConsumed) -> _Parts:
        taken = self._parts.get(split.result, {}).items() if split.result else ()
        rows = self._rows.get((split.place, split.region.root), ())
        return [
            *((i if type(i) is int else None, part) for i, part in islice(taken, _MOST_OF_EACH)),
            *((None, row) for row in islice(rows, _MOST_OF_EACH)),
        ]


@lru_cache(maxsize=1)
def lineage(analysis: Analysis) -> Lineage:
    return Lineage(analysis)
