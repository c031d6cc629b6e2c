"""What the analysis knows of a value. Whatever it cannot prove is `UNKNOWN`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from jaxlint.analysis.imports import ModuleName
    from jaxlint.analysis.model.calls import Argument, Call, Layout
    from jaxlint.analysis.model.regions import Loop, Region
    from jaxlint.analysis.model.scopes import Capture, Scope
    from jaxlint.analysis.syntax.fragments import Definition, Parameter, Place
    from jaxlint.knowledge.classes import Base, Flattening, Hashing
    from jaxlint.knowledge.objects import ForeignKind
    from jaxlint.knowledge.wrappers import Wrapper

SequenceKind = Literal["tuple", "list", "set", "generator"]


class Value:
    __slots__ = ()


UNKNOWN = Value()
UNSET: Any = object()


def is_unknown(value: Value) -> bool:
    """Besides `UNKNOWN`, a bare `Value` is an unknown that two names are known to share."""
    return type(value) is Value


@dataclass(eq=False, slots=True)
class Scalar(Value):
    """A Python number, string, bool or None."""

    kind: type | None
    """None: all that is known is `drift`, and it may even be an array."""
    constant: Any = UNSET
    drift: Loop | None = None
    """The loop in which it has a new value on every pass."""
    shows: Traced | None = None
    """For a string: a tracer that was formatted into it."""


NONE = Scalar(type(None), None)
TRUE, FALSE, SOME_BOOL = Scalar(bool, True), Scalar(bool, False), Scalar(bool)


def constant(value: object) -> Scalar:
    return Scalar(type(value), value)


def constant_of(value: Value | None) -> Any:
    """The Python value, or `UNSET`."""
    return value.constant if isinstance(value, Scalar) else UNSET


@dataclass(eq=False, slots=True)
class Array(Value):
    """An array that is not known to be traced."""

    library: Literal["jax", "numpy"] | None
    """None: it is some sliceable thing, of which only `drift` is known."""
    place: Place | None = None
    drift: Loop | None = None
    """The loop in which it has a new shape on every pass."""
    is_boolean: bool = field(default=False, kw_only=True)
    counts: Counting | None = None
    """Set if iterating over it gives a new number each time."""


class Step(NamedTuple):
    """One link in the path by which a value came to be traced."""

    place: Place
    note: str
    previous: Step | None = None

    @property
    def path(self) -> list[Step]:
        steps = [self]
        while previous := steps[-1].previous:
            steps.append(previous)
        return steps[::-1]


@dataclass(eq=False, slots=True)
class Option:
    """A parameter of a jitted function that is traced only because of how it is passed."""

    parameter: Parameter
    jitted: Wrapped
    argument: Argument | None
    """None where no caller is in sight, and the analysis only supposes one."""
    misses_spec: bool = False
    """Whether it would have been static in the other style of call."""


@dataclass(eq=False, slots=True)
class Traced(Value):
    """A tracer, or unless `is_array`, a pytree of unknown structure whose leaves are tracers."""

    origin: Step
    is_array: bool = True
    is_boolean: bool = False
    option: Option | None = None

    def via(self, place: Place, note: str) -> Traced:
        """The same value, one step further along its path."""
        return Traced(Step(place, note, self.origin), self.is_array, self.is_boolean, self.option)


@dataclass(eq=False, slots=True)
class Indexer(Value):
    """`x.at`, or once `is_indexed`, `x.at[i]`."""

    array: Value
    is_indexed: bool = False


@dataclass(eq=False, slots=True)
class Donated(Value):
    """What a name holds after its buffer was given away."""

    value: Value
    argument: Place
    call: Call
    jitted: Wrapped
    region: Region


@dataclass(eq=False, slots=True)
class Leaf(Value):
    """A marker for an attribute, sent through a class's flatten and unflatten functions."""

    name: str
    changed_at: Place | None = None


@dataclass(eq=False, slots=True)
class Imported(Value):
    """A module, or anything in a module whose source is out of reach."""

    name: ModuleName


@dataclass(eq=False, slots=True)
class Deferred(Value):
    """`from module import name`, not looked up until the name is used."""

    module: ModuleName
    name: str


@dataclass(eq=False, slots=True)
class Counting(Value):
    """An iterable that gives a new number each time, such as a `range`."""

    count: int | None
    kind: type | None = int
    is_bounded: bool = False
    """Whether it is known to be short although `count` is not known."""


@dataclass(eq=False, slots=True)
class Zipped(Value):
    """`zip`, `enumerate` or `dict.items`."""

    sources: list[Value]


GRID = Value()
"""An unknown iterable that runs over combinations of settings, such as `itertools.product`."""


@dataclass(eq=False, slots=True)
class Object(Value):
    """A value with an identity, made at `place` while `born` was running."""

    place: Place | None
    born: Region
    is_kept: bool = field(default=False, kw_only=True)
    """Whether it was stored, or handed to code that the analysis cannot see."""


@dataclass(eq=False, slots=True)
class Sequence(Object):
    kind: SequenceKind
    items: list[Value] | None
    element: Value = UNKNOWN
    """What any item is like, when `items` is None."""
    drift: Loop | None = None
    """The loop in which it grows on every pass."""
    has_shrunk: bool = False
    arguments: list[Argument] | None = None
    """For `*args`: where each item was written."""


@dataclass(eq=False, slots=True)
class Dict(Object):
    items: dict[Any, Value] | None
    element: Value = UNKNOWN
    arguments: list[Argument] | None = None
    watchers: dict[Any, list[Capture]] | None = None


@dataclass(eq=False, slots=True)
class Function(Object):
    definition: Definition
    closure: Scope
    owner: Class | None = None
    advertises: Value | None = None
    """The callable whose signature `functools.wraps` put on it."""
    forwards_to: Value | None = None
    """The callable that it decorates, if it passes its arguments on as they came."""
    decorated: Value | None = None
    """What its decorators made of it."""


@dataclass(eq=False, slots=True)
class Bound(Object):
    function: Value
    receiver: Value


@dataclass(eq=False, slots=True)
class Partial(Object):
    function: Value
    call: Call
    is_pytree: bool = False


@dataclass(eq=False, slots=True)
class Descriptor(Object):
    """A function under one of Python's own decorators."""

    kind: str
    """`staticmethod`, `classmethod`, `property`, `cached_property` or `cache`."""
    function: Value


@dataclass(eq=False, slots=True)
class Wrapped(Object):
    """The result of `jit`, `vmap`, `grad` or the like."""

    place: Place
    name: str
    wrapper: Wrapper
    function: Value
    options: dict[str, Argument] | None
    """None: they were unpacked from something unknown."""
    layout: Layout | None = None
    is_meant_to_fail: bool = False
    """Whether it was called where an error is expected."""
    is_fully_called: bool = False
    """Whether some call showed all of its arguments."""
    call_sites: set[object] = field(default_factory=set)
    traces: dict[object, tuple[Value, list[Capture]]] = field(default_factory=dict)
    """For each kind of call so far, its result and what it captured: a model of JAX's cache."""


@dataclass(eq=False, slots=True)
class Foreign(Object):
    """An object made by a library, whose nature the knowledge tables give."""

    kind: ForeignKind
    name: str
    parts: dict[str, Value] = field(default_factory=dict)
    """A holder's static parts, or a field's options."""
    traced: Step | None = None


@dataclass(eq=False, slots=True)
class Field:
    place: Place
    annotation: Place | None
    scope: Scope
    default: Value | None = None
    static_at: Place | None = None
    is_compared: bool = True
    is_plain: bool = True
    """Whether the constructor stores what it is given, with no converter."""
    is_parameter: bool = True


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
    fields: dict[str, Field] | None = None
    own_hashing: Hashing | None = None
    own_flattening: Flattening | None = None
    flatten: Value | None = None
    unflatten: Value | None = None
    split: tuple[list[str], list[str]] | None = None
    """The attributes that `flatten` gives as children, and those that it gives as static data."""
    subclasses: list[Class] = field(default_factory=list)
    specimen: Instance | None = None
    rebindings: dict[str, Place | None] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Instance(Object):
    cls: Class
    attributes: dict[str, Value] = field(default_factory=dict)
    state: Literal["built", "building", "unbuilt", "probe"] = "built"
    is_specimen: bool = False
    """Whether it stands for any instance, as `self` does in a method with no visible caller."""
    traced: Step | None = None
    traces_arrays_only: bool = False
    watchers: dict[Any, list[Capture]] | None = None


@dataclass(eq=False, slots=True)
class Super(Value):
    receiver: Value
    after: Class
