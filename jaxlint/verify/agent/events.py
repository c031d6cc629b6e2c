"""What the agent says of each trace, lowering and compile: plain data, which JSON can carry."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from .plan import Place

Phase = Literal["trace", "lower", "compile", "cache-hit"]
"""A `cache-hit` loads a program from JAX's persistent cache, in place of a compile."""

ChangeKind = Literal[
    "shape",
    "dtype",
    "weak-type",
    "sharding",
    "structure",  # Of a pytree.
    "static-value",
    "new-object",  # A static value like the last one, but not equal to it.
    "new-library-function",  # The same, where the value is a function of some library.
    "new-function",  # The function that is compiled, or the jit round it.
    "made-by-library",  # A library makes a new function on each call, out of the user's sight.
    "made-by-jax",  # So does JAX itself, as in `lax.map` outside jit.
    "call-style",
    "setting",
    "mesh",
    "jit-option",
    "cleared",
    "unknown",
]


class Change(NamedTuple):
    """One way in which a call differs from an earlier call that compiled the same function."""

    kind: ChangeKind
    subject: str
    """The path of the value, such as `state.params['w']`."""
    text: str
    is_fed_back: bool = False
    """Whether the new value came out of an earlier call of the same function."""
    first_made: Place | None = None
    """For a value that was fed back, where the one that it replaced was made."""

    def __str__(self) -> str:
        return f"`{self.subject}`: {self.text}" if self.subject else self.text


class Origin(NamedTuple):
    """Who asked for a program."""

    site: Place | None
    """The user's call, or failing that a library's."""
    is_users: bool
    library: str
    """Where a library made the call on the user's behalf, if one did."""
    entered_from: str
    """The user's nearest call in another file, which is where a missing jit often belongs."""
    function: str
    definition: Place | None
    """The rows from the function's first decorator to the start of its body."""
    is_operation: bool
    """Whether this is one array operation outside jit, and no function of the caller's."""
    execution: int
    """A number shared by the programs that one execution of the call needed."""
    test: str


class Constant(NamedTuple):
    name: str
    """Empty if the function cannot reach the array by name, as when it is made while tracing."""
    array_type: str
    size: int
    """In bytes."""
    used_at: Place | None
    where: str
    """The same, in words."""


class Program(NamedTuple):
    """What can make a program slow to compile."""

    equations: int
    loop: str
    """Where the Python loop is that most equations were unrolled from, if many were."""
    loop_equations: int
    constant_bytes: int
    constants: tuple[Constant, ...]
    """The largest."""


class Event(NamedTuple):
    phase: Phase
    build: int
    """A number shared by the phases that make one program."""
    start: float
    end: float
    """Both by `time.monotonic`, which the processes of one machine share."""
    seconds: float
    """The time from start to end, without that of the events and the agent's work in between."""
    origin: Origin
    causes: tuple[Change, ...]
    """Empty for a function's first program."""
    is_again: bool
    """Whether it has causes, and follows another program of its function in the same test."""
    program: Program | None
    """Given with a function's lowering."""


def event_from_json(fields: list[Any]) -> Event:
    event = Event(*fields)
    origin, program = Origin(*event.origin), event.program and Program(*event.program)
    if program:
        constants = (Constant(*each) for each in program.constants)
        program = program._replace(
            constants=tuple(each._replace(used_at=_place(each.used_at)) for each in constants),
        )
    causes = (Change(*each) for each in event.causes)
    return event._replace(
        origin=origin._replace(site=_place(origin.site), definition=_place(origin.definition)),
        causes=tuple(each._replace(first_made=_place(each.first_made)) for each in causes),
        program=program,
    )


def _place(fields: Any) -> Place | None:
    return Place(*fields) if fields else None
