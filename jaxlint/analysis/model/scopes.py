"""Variables, and the record of which of them a compiled function has captured."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from jaxlint.analysis.model.regions import Region
    from jaxlint.analysis.model.values import Value
    from jaxlint.analysis.syntax.fragments import Place

WEIGHTS = "<weights>"
"""The key under which all the variables of a module are captured."""


@dataclass(eq=False, slots=True)
class Capture:
    """A read, while tracing, of a variable, attribute or entry that outlives the trace."""

    place: Place
    region: Region
    keeper: Region
    """The trace whose program holds the value."""
    holder: Scope | Value
    key: Any
    value: Value
    changed_at: Place | None = None
    changed_to: Value | None = None
    changed_in: Region | None = None
    also_at: tuple[Place, ...] = ()
    """The later reads in the same trace."""

    @property
    def is_changed_in_part(self) -> bool:
        """Whether items of a NumPy array were assigned, or a list got more."""
        return self.changed_at is not None and self.changed_to is self.value


class Snapshot(NamedTuple):
    """A name, or a list of that name, that a loop gives the value of another."""

    source: str
    name: str
    is_an_item: bool = False


class Scope:
    __slots__ = (
        "born",
        "has_paths",
        "is_captured",
        "is_class",
        "outer_names",
        "parent",
        "snapshots",
        "variables",
    )

    def __init__(self, parent: Scope | None, born: Region, is_class: bool = False) -> None:
        self.parent = parent
        self.born = born
        self.is_class = is_class
        self.is_captured = False
        self.has_paths = False
        """Whether attribute chains such as `self.step` are held among the variables."""
        self.snapshots: frozenset[Snapshot] = frozenset()
        """Those that any path has taken. Marks among the variables tell which this one has."""
        self.variables: dict[str, Value] = {}
        self.outer_names: dict[str, Scope] | None = None
        """The scopes that `global` and `nonlocal` names live in."""

    def holder(self, name: str) -> Scope:
        """The scope that binds `name`, or else the module's."""
        scope = self
        while name not in scope.variables and scope.parent:
            scope = scope.parent
        return scope
