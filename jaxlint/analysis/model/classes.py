"""The values that stand for the user's classes and their instances."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import UNSET, Function, Object, Step, Value
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.classes import Base, Flattening, Hashing


@dataclass(eq=False, slots=True)
class Field:
    place: Place
    annotation: Place | None
    scope: Scope
    default: Value | None = None
    factory: Value | None = None
    """What gives each instance a default of its own."""
    static_at: Place | None = None
    is_compared: bool = True
    is_plain: bool = True
    """Whether the constructor stores what it is given, with no converter."""
    is_parameter: bool = True


class Split(NamedTuple):
    """How a pytree class takes its instances apart."""

    children: list[str]
    static: dict[str, Place | None]
    """The attributes that are part of the structure, each with the code that makes it so."""


@dataclass(eq=False, slots=True)
class Class(Object):
    place: Place
    name: str
    lineage: list[Class]
    """The class itself, then its ancestors whose source is known, in lookup order."""
    members: dict[str, Value]
    methods: list[Function]
    annotated: dict[str, Field]
    library_bases: list[Base]
    is_opaque: bool = False
    """Whether a base, metaclass or decorator is unknown."""
    may_reuse_instances: bool = False
    """Whether its metaclass may give an old one, as for a singleton."""
    fields: dict[str, Field] | None = None
    own_hashing: Hashing | None = None
    own_flattening: Flattening | None = None
    flatten: Value | None = None
    unflatten: Value | None = None
    split: Split | None = None
    subclasses: list[Class] = field(default_factory=list)
    stored_jits: dict[str, Value] = field(default_factory=dict)
    """What a method other than the constructor puts into an attribute, where that was asked."""
    stand_in: Instance | None = None
    assigned: tuple[frozenset[str], frozenset[str]] | None = None
    overridden: tuple[int, frozenset[str]] = (0, frozenset())
    """How many of its subclasses have been read, and the attributes that those set."""
    looked_up: set[str] = field(default_factory=set)
    """The names that have been read from it, or from an instance of it."""


@dataclass(eq=False, slots=True)
class Instance(Object):
    cls: Class
    attributes: dict[str, Value] = field(default_factory=dict)
    state: Literal["built", "building", "unbuilt", "probe"] = "built"
    is_stand_in: bool = False
    """Whether it stands for any instance, as `self` does in a method with no visible caller."""
    is_declared: bool = False
    """Whether only an annotation gives its class, so that it may well be of a subclass."""
    has_unseen_attributes: bool = False
    """Whether it has gone to code that may have given it any."""
    last_stores: dict[str, Region] = field(default_factory=dict)
    latest_callables: dict[str, tuple[Value, Region]] = field(default_factory=dict, init=False)
    """The function or the jit that the last store put there, and the region that surely ran it."""
    cached: dict[Value, Value] = field(default_factory=dict, init=False)
    """What each of its cached properties has given."""
    traced: Step | None = None
    traces_arrays_only: bool = False
    untraced: frozenset[str] = frozenset()
    """The fields that were given a Python value after it became traced."""
    enum_key: object = UNSET
    """For a member of an enum: what tells it from the others."""


@dataclass(eq=False, slots=True)
class Super(Value):
    receiver: Value
    after: Class
