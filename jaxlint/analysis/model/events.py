"""What the interpreter saw happen. Events are facts; rules decide which of them are faults."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from jaxlint.analysis.model.calls import Argument, Call, Passed
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Capture
from jaxlint.analysis.model.values import Class, Donated, Option, Traced, Value, Wrapped
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.wrappers import ControlFlow


@dataclass(eq=False, slots=True)
class Event:
    place: Place
    region: Region = field(init=False)
    is_guarded: bool = field(init=False)
    """Whether the code expects an error here, or has checked for tracers first."""


@dataclass(eq=False, slots=True)
class WrapperMade(Event):
    wrapped: Wrapped


@dataclass(eq=False, slots=True)
class WrapperCalled(Event):
    wrapped: Wrapped
    call: Call
    passed: list[Passed]
    options: dict[int | str, Option]


@dataclass(eq=False, slots=True)
class FlowCalled(Event):
    name: str
    flow: ControlFlow
    bodies: list[tuple[Argument, Value]]


@dataclass(eq=False, slots=True)
class Returned(Event):
    """A value leaves a jitted function."""

    value: Value
    wrapped: Wrapped


@dataclass(eq=False, slots=True)
class PropertyRead(Event):
    value: Wrapped
    activation: Region


@dataclass(eq=False, slots=True)
class Concretized(Event):
    """Something needs the value of a tracer."""

    value: Traced
    need: Literal["truth", "number", "host", "shape"]
    consumer: str
    """What needs it, in words: "`if`", "`numpy.sin`", "a slice bound"."""
    subject: Place
    name: str = ""
    """The dotted name of the consumer, if it is a function."""


@dataclass(eq=False, slots=True)
class Unrolled(Event):
    passes: int
    times: int
    """How often the loops around it, under the same trace, are known to run it."""


@dataclass(eq=False, slots=True)
class ItemAssigned(Event):
    array: Place
    value: Value


@dataclass(eq=False, slots=True)
class UpdateDiscarded(Event):
    array: Place


@dataclass(eq=False, slots=True)
class DonatedUsed(Event):
    donated: Donated


@dataclass(eq=False, slots=True)
class Printed(Event):
    name: str
    traced: Traced | None


@dataclass(eq=False, slots=True)
class HostValueRead(Event):
    source: Literal["clock", "random"]


@dataclass(eq=False, slots=True)
class Mutated(Event):
    """State that outlives the trace is changed inside it."""

    target: Place
    traced: Traced | None
    accumulates: bool
    raises: bool = False


@dataclass(eq=False, slots=True)
class Captured(Event):
    capture: Capture
    rebinding: Place | None
    """An assignment elsewhere in the source that changes it, whenever that may run."""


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
