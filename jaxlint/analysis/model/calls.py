"""Calls, and how a wrapper divides their arguments."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import libcst as cst

from jaxlint.analysis.model.values import UNKNOWN, Value
from jaxlint.analysis.syntax.fragments import Parameter, Place, Signature


class Argument(NamedTuple):
    value: Value
    place: Place | None = None
    """The expression, unless the argument is implicit, as `self` is."""
    keyword: str | None = None
    written: int | str | None = None
    """Its position or keyword in the call where it was written."""

    def holding(self, value: Value) -> Argument:
        return Argument(value, self.place, self.keyword, self.written)


@dataclass(eq=False, slots=True)
class Call:
    place: Place
    positional: list[Argument]
    keywords: dict[str, Argument]
    more_positional: bool = False
    """Whether an unknown number of arguments follows those in `positional`."""
    more_keywords: bool = False
    is_supposed: bool = False
    """Whether the analysis made it up, to look inside a function with no visible caller."""
    unplaced: tuple[Argument, ...] = ()
    """Positional arguments that follow an unknown number of others."""
    unpacked: Value = UNKNOWN
    """What all the unknown arguments come from, if a single `*` or `**` gives them."""

    @property
    def arguments(self) -> list[Argument]:
        return [*self.positional, *self.keywords.values()]

    @property
    def callee(self) -> Place:
        return self.place.at(getattr(self.place.node, "func", self.place.node))

    @property
    def receiver(self) -> Place:
        """The `x` of `x.method(...)`."""
        callee = getattr(self.place.node, "func", None)
        return self.place.at(callee.value) if isinstance(callee, cst.Attribute) else self.place

    @property
    def is_open(self) -> bool:
        return self.more_positional or self.more_keywords

    def has_callee_at(self, place: Place) -> bool:
        """`jit(f)(x)` has its callee at `jit(f)`."""
        return getattr(self.place.node, "func", None) is place.node

    def argument(self, position: int | None, keyword: str | None = None) -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword) if keyword else None

    def value(self, position: int | None, keyword: str | None = None) -> Value:
        argument = self.argument(position, keyword)
        return argument.value if argument else UNKNOWN

    def having(self, positional: list[Argument], keywords: dict[str, Argument]) -> Call:
        return Call(
            self.place,
            positional,
            keywords,
            self.more_positional,
            self.more_keywords,
            self.is_supposed,
            unpacked=UNKNOWN if self.unplaced else self.unpacked,
        )

    def after(self, *leading: Argument) -> Call:
        return self.having([*leading, *self.positional], self.keywords)


def call_with(place: Place, *values: Value) -> Call:
    return Call(place, [Argument(value) for value in values], {})


class Selection(NamedTuple):
    """The parameters that a pair of options such as `static_argnums`/`static_argnames` picks."""

    positions: frozenset[int] = frozenset()
    names: frozenset[str] = frozenset()
    is_complete: bool = True
    """False where JAX infers more from a signature that the analysis cannot see."""

    def covers(self, slot: int | str, count: int) -> bool:
        """`count` is the number of positional arguments, from which negative positions count."""
        if isinstance(slot, str):
            return slot in self.names
        return slot in self.positions or slot - count in self.positions


class Layout(NamedTuple):
    """What a wrapper makes of its options. A selection is None where it cannot be read."""

    signature: Signature | None
    """The parameters that the arguments end up in."""
    visible: Signature | None
    """The parameters that JAX sees, which a decorator may hide."""
    static: Selection | None
    donated: Selection | None


Role = Literal["static", "traced", "filtered", "untouched", "unknown"]
"""`filtered`: its array leaves are traced and the other leaves are static."""


class Passed(NamedTuple):
    """An argument as it reaches a wrapper."""

    argument: Argument
    slot: int | str
    parameter: Parameter | None
    role: Role
    misses_spec: bool = False

    @property
    def name(self) -> str:
        if self.parameter:
            return self.parameter.name
        return self.slot if isinstance(self.slot, str) else f"args[{self.slot}]"
