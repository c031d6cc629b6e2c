"""What the analysis knows of a value. Whatever it cannot prove is `UNKNOWN`."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeGuard

if TYPE_CHECKING:
    from jaxlint.analysis.index.imports import ModuleName
    from jaxlint.analysis.model.calls import Argument, Call, Layout
    from jaxlint.analysis.model.classes import Class
    from jaxlint.analysis.model.drift import Drift
    from jaxlint.analysis.model.events import ClockRead, WrapperCalled
    from jaxlint.analysis.model.regions import Region
    from jaxlint.analysis.model.scopes import Capture, Scope
    from jaxlint.analysis.syntax.fragments import Definition, Parameter, Place
    from jaxlint.knowledge.higher_order import HigherOrder
    from jaxlint.knowledge.objects import Maker, ObjectKind
    from jaxlint.knowledge.wrappers import Wrapper

SequenceKind = Literal["tuple", "list", "set", "generator"]


class Value:
    __slots__ = ()


@dataclass(eq=False, slots=True)
class Unknown(Value):
    """A value of which little but its identity is known. `UNKNOWN` lacks even that."""

    annotation: tuple[Place, Scope] | None = None
    parameter: tuple[Definition, str] | None = None
    """The parameter that it is supposed to have been passed for, by callers out of sight."""
    typed: Value | None = None
    """What those two show it to be, once something has asked."""
    same_as: Value | None = None
    wraps: Value | None = None
    """The callable that an unknown library function made it from, as a decorator would."""
    first_seen: Region | None = None
    """Set if it turned up inside a trace, which may well have made it."""
    default: Value | None = None
    """What it is unless the command line, or a `*` or `**` of unknown content, says otherwise."""
    read_as: str = ""
    """The attribute of an unknown object that gave it, and is taken to give it again."""
    comes_from: Array | None = None
    """A tracer that holds it, or that unknown code made it from. If an array, it is traced."""
    is_numeric: bool = False
    """Whether it is a number or an array, whichever that may be."""
    length: Drift | None = None
    """How a loop that appends to it makes it longer. That holds only if it is used as a list."""
    may_have_shrunk: bool = False


UNKNOWN = Unknown()
UNSET: Any = object()


def is_unknown(value: Value) -> TypeGuard[Unknown]:
    return type(value) is Unknown


@dataclass(eq=False, slots=True)
class Scalar(Value):
    """A Python number, string, bool or None."""

    kind: type | None
    """None: all that is known is `drift`, and it may even be an array."""
    constant: Any = UNSET
    drift: Drift | None = None
    """How a loop changes it from pass to pass."""
    shows: Array | None = None
    """For a string: a tracer that was formatted into it."""
    is_rank: bool = False
    """For an integer: whether it is an array's number of axes, and so is small."""
    is_a_length: bool = False
    """For an integer: whether `len` or a shape gave it, or it is such a one plus another number."""
    each_of: tuple[str, ...] = ()
    """For a string: the keys of a dict, of which a loop makes it each in turn."""
    clock: ClockRead | None = None
    """For a time: the reading that gave it."""


NONE = Scalar(type(None), None)
TRUE, FALSE, SOME_BOOL = Scalar(bool, True), Scalar(bool, False), Scalar(bool)


def constant(value: object) -> Scalar:
    return Scalar(type(value), value)


def constant_of(value: Value | None) -> Any:
    """The Python value, or `UNSET`."""
    return value.constant if isinstance(value, Scalar) else UNSET


class Step(NamedTuple):
    """One link in the path by which a value came to be traced."""

    place: Place
    note: str
    previous: Step | None = None
    is_argument: bool = False
    is_partly: bool = False
    """Whether axes that are not known decide which of its leaves are traced."""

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


Shape = tuple[int | None, ...]


@dataclass(eq=False, slots=True)
class Array(Value):
    """An array or a tracer; or unless `is_single`, a pytree of them whose structure is unknown."""

    library: Literal["jax", "numpy"] | None
    """None: it is some sliceable thing, of which only `drift` is known."""
    place: Place | None = None
    origin: Step | None = None
    """How it came to be traced, if it is."""
    is_single: bool = True
    dtype: Literal["bool", "int", "float", "key"] | None = None
    shape: Shape | None = None
    option: Option | None = None
    same_as: Value | None = None
    """The value of which it is another view: before a trace, or at an earlier step of its path."""
    drift: Drift | None = None
    """How a loop changes its size from pass to pass."""
    counts: Counting | None = None
    """Set if iterating over it gives a new number each time."""

    def view(self, origin: Step | None, option: Option | None) -> Array:
        """The same data, traced in another way."""
        same = self.same_as or self
        return Array(
            "jax",
            self.place,
            origin,
            self.is_single,
            self.dtype,
            self.shape,
            option,
            same,
            self.drift,
        )

    def via(self, place: Place, note: str, is_argument: bool = False) -> Array:
        """The same tracer, one step further along its path."""
        return self.view(Step(place, note, self.origin, is_argument), self.option)


def is_traced(value: Value | None) -> TypeGuard[Array]:
    return type(value) is Array and value.origin is not None


def is_concrete_array(value: Value | None) -> TypeGuard[Array]:
    return type(value) is Array and value.origin is None and value.library is not None


def drift_of(value: Value | None) -> Drift | None:
    return value.drift if isinstance(value, Scalar | Array | Sequence) else None


def identity_of(value: Value) -> Value | None:
    """What all the names and views of one piece of data share."""
    if isinstance(value, Array | Unknown) and value is not UNKNOWN:
        return value.same_as or value
    return None


@dataclass(eq=False, slots=True)
class Choice(Value):
    """One of a few callables or objects, or else None or something unknown."""

    options: tuple[Value, ...]
    is_each: bool = False
    """Whether a loop takes every one of them in turn."""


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
    stores: Counter[str]
    """How often each attribute or outer variable had been assigned by then."""
    handed_at: Place | None = None
    """The argument by which it came to the helper that donated it."""
    may_hold_no_buffer: bool = False
    """Whether a helper has donated a value of unknown content, and then used the name again."""
    kept_in: Region | None = None
    """For a name that shares the buffer only on some paths: the branch that made it so."""


@dataclass(eq=False, slots=True)
class Marker(Value):
    """A marker for an attribute, sent through a class's flatten and unflatten functions."""

    name: str
    changed_at: Place | None = None
    read_at: Place | None = None
    changed_in: Region | None = None

    def changed(self, place: Place, region: Region) -> Value:
        """A second function may well undo what the first has done."""
        is_first = self.changed_in in (None, region.activation)
        return Marker(self.name, place, changed_in=region.activation) if is_first else UNKNOWN


@dataclass(eq=False, slots=True)
class Imported(Value):
    """A module, or anything in a module whose source is out of reach."""

    name: ModuleName


@dataclass(eq=False, slots=True)
class Deferred(Value):
    """`from module import name`, not looked up until the name is used."""

    module: ModuleName
    name: str
    value: Value | None = None


@dataclass(eq=False, slots=True)
class Counting(Value):
    """An iterable that gives a new number each time, such as a `range`."""

    count: int | None
    kind: type | None = int
    is_bounded: bool = False
    """Whether it is known to be short although `count` is not known."""
    usual_count: int | None = None
    """What `count` is by default."""
    numbers: range | None = None
    """The first that it gives, if they are known."""
    drift: Drift | None = None
    """How a loop changes its length from pass to pass."""

    def is_like(self, other: Counting) -> bool:
        return all(getattr(self, each.name) == getattr(other, each.name) for each in fields(self))

    def backwards(self) -> Counting:
        numbers = self.numbers if self.count else None  # Else only the first few are known.
        return replace(self, numbers=numbers and numbers[::-1])


@dataclass(eq=False, slots=True)
class Zipped(Value):
    """`zip`, `enumerate` or `dict.items`."""

    sources: list[Value]


TRACER_CLASS = Value()
"""What `type` gives for a tracer, or for a pytree of them."""

GRID = Value()
"""An unknown iterable that runs over combinations of settings, such as `itertools.product`."""


@dataclass(eq=False, slots=True)
class Object(Value):
    """A value with an identity, made at `place` while `born` was running."""

    place: Place | None
    born: Region


@dataclass(eq=False, slots=True)
class Sequence(Object):
    kind: SequenceKind
    items: list[Value] | None
    element: Value = UNKNOWN
    """What any item is like, when `items` is None."""
    drift: Drift | None = None
    """How a loop changes its length from pass to pass."""
    counts: Counting | None = None
    """Set if it holds a range of numbers."""
    newest: Value | None = None
    """The identity of what a loop appends on every pass."""
    has_shrunk: bool = False
    is_shape: bool = False
    first: Value | None = None
    """For a shape: its first item, if that is known."""
    arguments: list[Argument] | None = None
    """For `*args`: where each item was written."""
    among: tuple[Value, ...] = ()
    """Tracers that it holds at unknown places, when `items` is None."""


@dataclass(eq=False, slots=True)
class Dict(Object):
    items: dict[Any, Value] | None
    element: Value = UNKNOWN
    arguments: list[Argument] | None = None
    newest_jit: tuple[Value, Wrapped] | None = None
    """The last key and entry stored, if that is a jit. A cache reads it back by the same key."""
    stands_for: tuple[Dict, ...] = ()
    """Those of which it is one, and which a change to it may therefore reach."""
    is_open: bool = False
    """Whether a function fills it, which other files may call too, as for a registry."""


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
class Obtained(Object):
    """A callable that is out of sight, and that an attribute or a call gives anew each time."""

    is_a_method: bool
    is_sure: bool


@dataclass(eq=False, slots=True)
class Partial(Object):
    function: Value
    call: Call
    is_pytree: bool = False


@dataclass(eq=False, slots=True)
class Descriptor(Object):
    """A function under one of Python's own decorators."""

    kind: str
    """`staticmethod`, `classmethod`, `property`, `cached_property`, `cache` or `contextmanager`."""
    function: Value
    setter: Value | None = None


@dataclass(eq=False, slots=True)
class Context(Value):
    """A call of a generator under `contextmanager`, which runs once a `with` enters it."""

    function: Value
    call: Call


@dataclass(eq=False, slots=True)
class Wrapped(Object):
    """The result of `jit`, `vmap`, `grad` or the like."""

    place: Place
    name: str
    wrapper: Wrapper
    function: Value
    options: dict[str, Argument] | None
    """None: they were unpacked from something unknown."""
    subject: Place | None = None
    """Where `function` was written."""
    layout: Layout | None = None
    rules: list[tuple[Literal["paired", "plain", "backward"], Value]] = field(default_factory=list)
    """The derivative rules that were registered on it."""
    traces: dict[object, CachedTrace] = field(default_factory=dict)
    """For each kind of call so far, what came of it: a model of JAX's cache."""
    calls_back: Literal["always", "optionally"] | None = None
    """Whether its program has been seen to call the host."""

    @property
    def makes_weights(self) -> bool:
        """Whether it wraps a network's `init`."""
        hook = self.function.function if isinstance(self.function, Bound) else None
        return isinstance(hook, LibraryObject) and hook.name == "init"


class CachedTrace(NamedTuple):
    result: Value
    captures: list[Capture]
    consumes_keys: bool
    updates: list[int | str]
    """The slots of the modules whose weights it replaces."""


@dataclass(eq=False, slots=True)
class Lowered(Object):
    """What `lower`, `trace` or `compile` made of a jit. Before that, the method itself."""

    jitted: Wrapped
    call: WrapperCalled | None = None


@dataclass(eq=False, slots=True)
class Routine(Object):
    """A library's function, or a method of `receiver`, that runs the callables given to it."""

    name: str
    row: HigherOrder
    receiver: Value | None = None


@dataclass(eq=False, slots=True)
class LibraryObject(Object):
    """An object made by a library, whose nature the knowledge tables give."""

    maker: Maker
    name: str
    parts: dict[str, Value] = field(default_factory=dict)
    """The arguments that it was made with."""
    traced: Step | None = None

    @property
    def kind(self) -> ObjectKind:
        return self.maker.kind

    @property
    def data(self) -> dict[str, Value]:
        """Of a record: the parts that are known to hold arrays, and so are not static."""
        held = self.parts.items() if self.maker.copies else ()
        return {name: part for name, part in held if _is_data(part)}


def _is_data(value: Value) -> bool:
    parts = list((value.items or {}).values()) if isinstance(value, Dict) else [value]
    return any(isinstance(each, Array) and each.library == "jax" for each in parts)
