"""Numbers and sizes that a loop keeps changing.

Each is a function of some source, such as the loop's counter. Working it out for the first passes
tells `step / 1000` from `step % 2`, and `min(step, 500)` from `min(step, 3)`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from jaxlint.analysis.model.regions import Loop, Region, Turn
    from jaxlint.analysis.syntax.fragments import Place

PASSES = 48
"""How many passes are worked out. Over two thirds of them have to give a new value."""
ANY_NUMBER = 7
"""Stands for each unknown operand. As it stands for all, what might cancel does."""
_LARGEST = 1e100
_MOST_FORMS = 4

Form = Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


@dataclass(eq=False, slots=True)
class Source:
    loop: Loop
    values: list[Any]
    """On the first passes. None are known until a pass has shown how it gets to the next."""
    start: Any
    is_sure: bool = True
    is_limited: bool = False
    additions: frozenset[object] = frozenset()
    """For the size of an array: the joins by which each pass makes it longer."""
    is_python: bool = True
    """Whether each pass gets to the next with Python's own numbers alone."""
    turn: Turn | None = None
    """For the counter of a loop: the pass on which it has this value."""
    afterwards: Drift | None = None
    """How a loop around this one changes what it has come to in the end."""
    gives_items: bool | None = None
    """Whether each of its values goes into an item of a generator or a list. None: none has."""
    decided_at: Place | None = None
    """Set if each pass works it out from its own data, so that a value may come again."""


class Test(NamedTuple):
    """A comparison that has gone into a mask."""

    place: Place
    region: Region
    has_a_level: bool
    """Whether it asks what lies above or below zero, or a fraction."""
    has_a_moving_limit: bool
    """Whether it asks the same of a number that a loop changes."""


class Drift(NamedTuple):
    source: Source
    is_exact: bool
    """Whether no unknown number has gone into it."""
    forms: tuple[Form, ...] = (_same,)
    """How it follows from the source, on each path that leads here."""
    is_sure: bool = True
    """False if it may stop changing soon, or changes only if the data does."""
    additions: frozenset[object] = frozenset()
    """For a size: the joins with something of unknown length, which may be padding."""
    is_cut: bool = False
    """For a size: whether a fixed number of items has been taken off."""
    is_limited: bool = False
    """Whether it stops changing at some limit."""
    is_numpy: bool = False
    """Whether NumPy has worked on it."""
    is_remainder: bool = False
    """Whether it is what an item lacks of the longest, so that the two add up to that."""

    @property
    def loop(self) -> Loop:
        return self.source.loop

    @property
    def keeps_changing(self) -> bool:
        values = self.source.values[: self.loop.count]
        counts = (len({_apply(form, value) for value in values}) for form in self.forms)
        is_unpadded = self.additions <= self.source.additions
        return is_unpadded and all(3 * count > 2 * len(values) for count in counts)

    @property
    def stands_still(self) -> bool:
        return len({_apply(form, v) for form in self.forms for v in self.source.values}) == 1

    @property
    def is_python(self) -> bool:
        """Whether it is surely a number of Python's own, and no array."""
        return self.is_exact and self.source.is_python and not self.is_numpy

    @property
    def is_bare(self) -> bool:
        return self.forms == (_same,)

    @property
    def is_fractional(self) -> bool:
        return all(isinstance(_apply(form, self.source.start + 1), float) for form in self.forms)

    @property
    def falls(self) -> bool:
        """Whether it gets smaller as its source gets larger."""
        start = self.source.start
        pairs = ((_apply(form, start + 1), _apply(form, start + 2)) for form in self.forms)
        return any(None not in pair and pair[0] > pair[1] for pair in pairs)

    def through(self, function: Form, is_exact: bool = True) -> Drift:
        forms = tuple(_after(function, form) for form in self.forms)
        return self._replace(forms=forms, is_exact=self.is_exact and is_exact)

    def along_with(self, other: Drift, function: Callable[[Any, Any], Any]) -> Drift | None:
        """A function of two values with one source."""
        forms = (_of_both(function, *pair) for pair in product(self.forms, other.forms))
        return _merged(self, other, forms)


def counting(loop: Loop, values: Iterable[Any] | None = None, is_sure: bool = True) -> Drift:
    """A new source. Without `values`, all that is known is that they differ."""
    first = list(islice(range(1, PASSES + 1) if values is None else values, PASSES))
    source = Source(loop, first, first[0] if first else 0, is_sure)
    return Drift(source, is_exact=values is not None)


def either(one: Drift | None, other: Drift | None) -> Drift | None:
    """For a value that is one on one path, and the other on another."""
    if one is None or other is None or one.source is not other.source:
        return None
    return _merged(one, other, dict.fromkeys((*one.forms, *other.forms)))


def follow(step: Drift) -> None:
    """Give a source the values that `step` takes it through, from each pass to the next."""
    source, runs = step.source, []
    for form in step.forms:
        values = [source.start]
        while len(values) < PASSES:
            values.append(_apply(form, values[-1]))
        runs.append(values)
    moving = [values for form, values in zip(step.forms, runs, strict=True) if form is not _same]
    source.values = min(moving or runs, key=lambda values: len(set(values)))
    source.is_sure = step.is_sure and len(moving) == len(runs)  # Not if a pass may skip the step.
    source.additions, source.is_limited = step.additions, step.is_limited
    source.is_python = step.is_python


def _merged(one: Drift, other: Drift, forms: Iterable[Form]) -> Drift | None:
    merged = Drift(
        one.source,
        one.is_exact and other.is_exact,
        tuple(forms),
        one.is_sure and other.is_sure,
        one.additions | other.additions,
        one.is_cut or other.is_cut,
        one.is_limited or other.is_limited,
        one.is_numpy or other.is_numpy,
        one.is_remainder and other.is_remainder,
    )
    return merged if len(merged.forms) <= _MOST_FORMS else None


def _after(outer: Form, inner: Form) -> Form:
    return lambda value: outer(inner(value))


def _of_both(function: Callable[[Any, Any], Any], left: Form, right: Form) -> Form:
    @lru_cache(maxsize=1, typed=True)  # Both may share a part, and so on many levels down.
    def form(value: Any) -> Any:
        return _bounded(function(left(value), right(value)))

    return form


def _bounded(number: Any) -> Any:
    if not -_LARGEST < number < _LARGEST:
        raise OverflowError
    return number


def _apply(form: Form, value: Any) -> Any:
    """None where the program would raise, or the number is too large to be worth having."""
    try:
        return _bounded(form(value))
    except (ArithmeticError, RecursionError, TypeError, ValueError):
        return None
