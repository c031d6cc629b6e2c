"""What the interpreter saw happen. Events are facts; rules decide which of them are faults."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jaxlint.analysis.model.calls import Argument, Call, Passed
from jaxlint.analysis.model.classes import Class
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Capture
from jaxlint.analysis.model.values import Array, Donated, Function, Option, Value, Wrapped
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.higher_order import HigherOrder
from jaxlint.knowledge.keys import OUT_OF_SIGHT, Consumption

Guard = Literal["expects-error", "checks-for-tracers", "jit-off", "compile-time"]


@dataclass(eq=False, slots=True)
class Event:
    place: Place
    region: Region = field(init=False)
    guard: Guard | None = field(init=False)
    """What the code around it has done about tracing."""


@dataclass(eq=False, slots=True)
class WrapperMade(Event):
    wrapped: Wrapped


@dataclass(eq=False, slots=True)
class WrapperCalled(Event):
    wrapped: Wrapped
    call: Call
    passed: list[Passed]
    options: dict[int | str, Option]
    stage: Literal["lowered", "compiled", "run"] = "run"
    """How far it is taken. The first two are ahead of time."""
    is_an_operation: bool = False
    """Whether it is one of JAX's own, outside jit."""
    barrier: Place | None = None
    """A call that may be meant to wait for it, and does not."""


@dataclass(eq=False, slots=True)
class FlowCalled(Event):
    name: str
    flow: HigherOrder
    bodies: list[tuple[Argument, Value]]
    condition: Value | None = None
    """What picks one of the bodies, where only one runs."""


@dataclass(eq=False, slots=True)
class Returned(Event):
    """A value leaves a jitted function."""

    value: Value
    wrapped: Wrapped
    is_explicit: bool
    """False where the function only runs off its end."""


@dataclass(eq=False, slots=True)
class PropertyRead(Event):
    value: Wrapped
    activation: Region


Need = Literal["truth", "number", "host", "shape"]
Syntax = Literal[
    "if",
    "while",
    "assert",
    "and",
    "or",
    "not",
    "in",
    "match",
    "repetition",
    "chained-comparison",
    "comparison",
    "format",
    "slice",
    "dict-key",
    "sequence-index",
    "numpy-index",
    "numpy-store",
    "mask",
    "static-argument",
]


class Consumer(NamedTuple):
    """What needs a value."""

    kind: Syntax | Literal["function", "method"]
    name: str = ""
    """The dotted name of a function, or the name of a method."""
    parameter: str = ""


@dataclass(eq=False, slots=True)
class ValueNeeded(Event):
    """Something needs the value of a tracer, of an array, or of a number that a loop changes."""

    value: Value
    need: Need
    consumer: Consumer
    subject: Place


@dataclass(eq=False, slots=True)
class KindExpected(Event):
    """A default, an annotation or a comparison shows what a jit's parameter is to get."""

    jitted: Wrapped
    passed: Passed
    example: Value
    option: Option | None = None


@dataclass(eq=False, slots=True)
class Escaped(Event):
    """A jit goes where it may be used again out of sight."""

    jitted: Wrapped
    way: Literal["attribute", "item", "outer-variable", "returned", "handed"]
    holder: Region | None = None
    """Where the object or the variable that now holds it was made, if that is known."""


@dataclass(eq=False, slots=True)
class Unrolled(Event):
    passes: int
    times: int
    """How often the loops around it, under the same trace, are known to run it."""
    is_by_default: bool
    """Whether a user may well set another number of passes."""


@dataclass(eq=False, slots=True)
class ItemAssigned(Event):
    array: Place
    value: Array


@dataclass(eq=False, slots=True)
class UpdateDiscarded(Event):
    array: Place
    is_known: bool
    """Whether it is known to be an array, and not only used as one."""


@dataclass(eq=False, slots=True)
class Tried(Event):
    """The expression that a `try` starts with, which may only be there to see whether it raises."""


@dataclass(eq=False, slots=True)
class RefUpdated(Event):
    """`ref.at[i].set(v)`, which writes in place."""


@dataclass(eq=False, slots=True)
class DonatedUsed(Event):
    donated: Donated
    is_holder: bool = False
    """Whether what is read is a container of the array."""


@dataclass(eq=False, slots=True)
class DonatedTwice(Event):
    """A call is given one buffer in two places, and donates it in at least one."""

    call: WrapperCalled
    first: Passed
    second: Passed
    is_only_read: bool = False
    """Whether the second argument is not donated."""


@dataclass(eq=False, slots=True)
class KeyConsumed(Event):
    key: Value
    """Its identity."""
    subject: Place
    how: Consumption
    result: Value | None = None
    depth: int = 0
    """How often a sampler, or a layer, splits it on the way to a draw."""
    is_assumed: bool = False
    """Whether `how` is only what such a call usually does."""

    @property
    def is_out_of_sight(self) -> bool:
        """Whether it may draw nothing at all."""
        return self.is_assumed or self.how in OUT_OF_SIGHT


@dataclass(eq=False, slots=True)
class KeyStoredBack(Event):
    """An attribute of `self` is assigned the very key that it held, which has been used up."""

    key: Value
    attribute: str


@dataclass(eq=False, slots=True)
class Waited(Event):
    """The host waits for an array, which it cannot do under a trace."""


@dataclass(eq=False, slots=True)
class ClockRead(Event):
    pending: WrapperCalled | None
    """The last jitted call, if nothing can have waited for it."""
    dispatches: int
    """How many jitted calls there have been."""
    waits: int
    """How many of them something may have waited for."""


@dataclass(eq=False, slots=True)
class Timed(Event):
    """One reading of the clock is subtracted from another."""

    start: ClockRead
    end: ClockRead


@dataclass(eq=False, slots=True)
class Printed(Event):
    name: str
    traced: Array | None
    is_staged: bool = False
    """Whether it does print on every call, but a text that was made while tracing."""


@dataclass(eq=False, slots=True)
class HostValueRead(Event):
    source: Literal["clock", "random"]


@dataclass(eq=False, slots=True)
class Restored(Event):
    """On every path, a trace gives an attribute back the value that it first had."""


@dataclass(eq=False, slots=True)
class Mutated(Event):
    """State that outlives the trace is changed inside it."""

    target: Place
    traced: Array | None
    accumulates: bool
    effect: Literal["once", "raises", "lost", "in vain", "recompiles"] = "once"
    """`lost`: it changes the trace's own copy of a module, and `recompiles` its structure.

    `in vain`: it changes its copy of any other argument, and returns nothing."""
    is_warm: bool = False
    """Whether the statement has run outside a trace before."""
    cached: Function | None = None
    """The memoised function whose cache it fills."""
    born: Region | None = None
    """Where the state was made."""


@dataclass(eq=False, slots=True)
class Captured(Event):
    capture: Capture


@dataclass(eq=False, slots=True)
class StaleCall(Event):
    """A jitted function is called again after something that it captured has changed."""

    capture: Capture
    call: Call


@dataclass(eq=False, slots=True)
class Reconverted(Event):
    """Unflattening changes an attribute, at `place`, that flattening gave out as it was."""

    cls: Class
    attribute: str
    construction: Place
