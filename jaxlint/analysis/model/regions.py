"""The dynamic context of a point in the program: the calls, loops and traces around it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import libcst as cst

from jaxlint.analysis.syntax.names import always_renews, assignments, dotted

if TYPE_CHECKING:
    from jaxlint.analysis.model.calls import Call, Passed
    from jaxlint.analysis.model.events import ValueNeeded
    from jaxlint.analysis.model.scopes import Capture
    from jaxlint.analysis.model.values import Function, Value, Wrapped
    from jaxlint.analysis.syntax.fragments import Place

Slot = tuple[object, Hashable]
"""An attribute, an entry or an outer variable: what holds it, and under which key."""

Kind = Literal[
    "module",
    "entry",  # A function is supposed to be called, by callers unknown.
    "call",
    "property",
    "loop",
    "branch",
    "once",  # Whatever runs here is not repeated by the loops around it: a cache, a handler.
    "grad",
    "trace",
]


@dataclass(eq=False)
class Loop:
    place: Place
    """The whole statement or comprehension."""
    header: Place
    """What it iterates over, or its condition."""
    count: int | None = None
    usual_count: int | None = None
    """What `count` is unless a user sets it."""
    is_sweep: bool = False
    """Whether it runs over a few values that are written out."""
    is_counted: bool = False
    """Whether each pass does the same work, and not that of another item."""
    is_short: bool = False
    """Whether it is known to make only a few passes."""
    is_over_leaves: bool = False
    is_timer: bool = False
    """Whether it is only there to measure how long a pass takes."""
    may_end_early: bool = False
    """Whether something other than a count decides when it ends."""
    repeats: bool = True
    passes: int = 0
    """How many the analysis has begun."""
    renews: set[Place | None] = field(default_factory=set)
    """Where every later pass makes a static part of a pytree, which it leaves for the next."""
    stores: dict[Slot, tuple[Value, Value]] = field(default_factory=dict)
    """The slots that its first pass has stored to, with what each held before and holds now."""

    @property
    def is_in_library(self) -> bool:
        return self.header is self.place

    @property
    def is_a_statement(self) -> bool:
        return isinstance(self.place.node, cst.For | cst.While)

    @property
    def counts_steps(self) -> bool:
        """Whether it is written to count steps, as training is, and not to go through its input."""
        is_while = isinstance(self.place.node, cst.While)
        return is_while or (self.is_counted and not self.is_in_library)

    @cached_property
    def assigned(self) -> Counter[str | None]:
        """How many statements in it assign each name or attribute chain."""
        return Counter(dotted(target) for _, target, _ in assignments(self.place.node))


class Turn(NamedTuple):
    """Equal for the same pass of a loop, on each of the steps that the loops around it count."""

    loop: cst.CSTNode
    number: int
    within: Region


@dataclass(eq=False, slots=True)
class Trace:
    name: str
    """The wrapper or primitive, such as `jax.jit`."""
    place: Place
    function: Value
    call: Call
    stages: bool
    jitted: Wrapped | None = None
    """Set for a wrapper that compiles."""
    passed: list[Passed] = field(default_factory=list)
    is_supposed: bool = False
    """Whether no trace is in sight, and only the index or a library's contract tells of one."""
    is_kept: bool = False
    """For control flow: whether the next call with the same function finds this program."""
    is_run: bool = True
    """False where only a program, or its shapes, are asked for."""
    is_seeded: bool = False
    """Whether the body seeds the host's random numbers, and so means them to be fixed."""
    reseeds: bool = False
    """Whether it starts a module's streams of keys again, so that their old count is not missed."""
    captures: dict[object, Capture] = field(default_factory=dict)
    originals: dict[object, Value | None] = field(default_factory=dict)
    """What each attribute that it assigns held before."""
    updated: set[Value] = field(default_factory=set)
    """The modules whose weights it replaces."""
    updated_arguments: list[Value] = field(default_factory=list)
    """Of those, the ones that it was given, as its caller knows them."""
    drops: list[ValueNeeded] | None = None
    """Set where it only follows a derivative: the reads that would drop that."""


class Region:
    """One activation of a function, pass of a loop, or trace. Regions form a tree."""

    __slots__ = (
        *("arm", "call", "compiled", "enclosing", "function", "is_rehearsal", "is_speculative"),
        *("has_left", "keepers"),
        *("kind", "loop", "parent", "place", "root", "staged", "trace", "traced"),
    )

    def __init__(self, kind: Kind, parent: Region | None, place: Place | None = None) -> None:
        self.kind = kind
        self.parent = parent
        self.place = place
        self.function: Function | None = None
        self.call: Call | None = None
        self.loop: Loop | None = None
        self.trace: Trace | None = None
        self.enclosing: Region | None = None
        """For an entry: where its function was made."""
        self.arm = 0
        """For a branch: which way it went. What follows an early exit is the last arm."""
        self.has_left = False
        """For a branch: whether it ends in `return`, `raise`, `break` or `continue`."""
        self.is_speculative = False
        """For a branch, or a supposed trace: whether nothing shows that any caller takes it."""
        self.root: Region = parent.root if parent else self
        self.traced: Region | None = parent.traced if parent else None
        """The innermost trace."""
        self.staged: Region | None = parent.staged if parent else None
        """The innermost trace in which every JAX operation gives a tracer."""
        self.compiled: Region | None = parent.compiled if parent else None
        """The outermost jit."""
        self.keepers: tuple[Region, ...] = parent.keepers if parent else ()
        """The traces whose programs JAX uses again: that jit, and control flow outside jit."""
        self.is_rehearsal: bool = parent.is_rehearsal if parent else False
        """Whether a loop around it is on the pass that only learns what the loop changes."""

    def begin(self, trace: Trace) -> Region:
        region = Region("trace", self, trace.call.place)
        region.trace, region.traced = trace, region
        if trace.stages:
            region.staged = region
        if trace.jitted and not region.compiled:
            region.compiled = region
        if region.compiled is region or trace.is_kept:
            region.keepers += (region,)
        return region

    def branch(self, place: Place, arm: int, is_speculative: bool = False) -> Region:
        region = Region("branch", self, place)
        region.arm, region.is_speculative = arm, is_speculative
        return region

    def pass_through(self, loop: Loop, is_rehearsal: bool = False) -> Region:
        region, loop.passes = Region("loop", self, loop.place), loop.passes + 1
        region.loop, region.is_rehearsal = loop, is_rehearsal or self.is_rehearsal
        return region

    @property
    def jit_trace(self) -> Trace | None:
        """That of the outermost jit."""
        return self.compiled.trace if self.compiled else None

    @property
    def follows_a_derivative(self) -> bool:
        return self.traced is not None and getattr(self.traced.trace, "drops", None) is not None

    @property
    def activation(self) -> Region:
        """The call of the function whose code this is, or else the root."""
        return next((region for region in self.outward() if region.kind == "call"), self.root)

    @property
    def is_a_traced_arm(self) -> bool:
        """For a branch: whether a call makes it, as one of `lax.cond` does."""
        return self.place is not None and isinstance(self.place.node, cst.Call)

    @property
    def is_undecided(self) -> bool:
        """Whether it is a branch that Python may pass by."""
        return self.kind in ("branch", "once") and bool(self.place) and not self.is_a_traced_arm

    def outward(self, stop: Region | None = None) -> Iterator[Region]:
        """Yield this region and those around it, up to but without `stop`."""
        region: Region | None = self
        while region is not None and region is not stop:
            yield region
            region = region.parent

    def may_be_skipped(self, since: Region, value: Value | None = None) -> bool:
        """Whether a branch or a loop lies between. The loop that changes `value` does not count."""
        drift = getattr(value, "drift", None)
        own = drift.loop if drift else None
        around = (
            r for r in self.outward(stop=since) if r.place and (r.loop is None or r.loop is not own)
        )
        return any(region.kind in ("branch", "loop", "once") for region in around)

    def around_store(self, target: cst.CSTNode) -> Region:
        """The region around those branches whose every arm gives `target` a new value."""
        region = self
        while region.kind == "branch" and region.parent and region.place:
            if not always_renews(region.place.node, dotted(target)):
                break
            region = region.parent
        return region

    def is_within(self, other: Region) -> bool:
        return self.root is other.root and any(region is other for region in self.outward())

    def pass_of(self, loop: Loop | None) -> Region | None:
        """The current pass of `loop`, if that is still running here."""
        return next((r for r in self.outward() if r.loop is loop), None) if loop else None
