"""Choose among the items that pytest has collected."""

from __future__ import annotations

import inspect
import itertools
import re
from typing import Any

from .batch import Errand, Test

_MOST_VARIANTS = 4


def choose(items: list[Any], errands: list[Errand]) -> dict[Any, list[int]]:
    """The items to run, in order, each with the findings that it is run for."""
    chosen: dict[Any, list[int]] = {}
    for errand in errands:
        variants = [_varied(_items_of(test, items), errand.clues) for test in errand.tests]
        # A test's second variant goes with the next test's first: either may be what is missing.
        ranked = [(n + m, m, item) for n, row in enumerate(variants) for m, item in enumerate(row)]
        for *_, item in sorted(ranked, key=lambda each: each[:2]):
            chosen.setdefault(item, []).append(errand.target)
    return chosen


def _items_of(test: Test, items: list[Any]) -> list[Any]:
    if test.is_doctest:
        examples = {item: item.dtest for item in items if hasattr(item, "dtest")}
        return [
            item
            for item, each in examples.items()
            if each.name.removeprefix(each.globs.get("__name__", "")).lstrip(".") == test.name
        ]
    functions = [item for item in items if hasattr(item, "function") and _is_of(item, test.owner)]
    exact = [item for item in functions if test.name in _names(item)]
    # Decorators that multiply a test give each copy a longer name.
    return exact or [item for item in functions if item.name.startswith(test.name)]


def _is_of(item: Any, owner: str) -> bool:
    lineage = [each.__name__ for each in getattr(item.cls, "__mro__", ())]
    return owner in lineage if owner else not lineage


def _names(item: Any) -> tuple[str, str]:
    code = getattr(inspect.unwrap(item.function), "__code__", None)
    return item.originalname, code.co_name if code else ""


def _varied(items: list[Any], clues: list[str]) -> list[Any]:
    """A few variants that differ as much as they can, starting with any that a clue points to."""
    runnable = [item for item in items if not _is_skipped(item)] or items[:1]
    left = {item: _settings(item) for item in runnable}
    chosen: list[Any] = []
    seen: set[object] = set()
    while left and len(chosen) < _MOST_VARIANTS:
        item = max(
            left,
            key=lambda each: (
                any(word in clues for _, word in left[each]),
                len(left[each] - seen) if chosen else 0,
            ),
        )
        seen |= left.pop(item)
        chosen.append(item)
    return chosen


def _is_skipped(item: Any) -> bool:
    conditions = (mark.args[:1] for mark in item.iter_markers("skipif"))
    return bool(item.get_closest_marker("skip")) or any(
        each is True for each in itertools.chain(*conditions)
    )


def _settings(item: Any) -> set[tuple[int, str]]:
    return set(enumerate(re.split(r"[-\[\]]|__", item.name)))
