"""The interpreter's state: one session for each checked file, and one frame for each activation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import libcst as cst

from jaxlint.analysis.index import hierarchy
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, SourceFile
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Class
from jaxlint.analysis.model.drift import Test
from jaxlint.analysis.model.events import Escaped, Event, Guard, WrapperCalled
from jaxlint.analysis.model.lattice import Variables, part_of
from jaxlint.analysis.model.regions import Region, Slot, Trace
from jaxlint.analysis.model.scopes import Capture, Scope
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Function,
    Value,
    Wrapped,
    identity_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Definition, Fragment, ModuleSyntax, Place

_new_tuple = tuple.__new__


class Semantics(NamedTuple):
    """The interpreter's mutually recursive parts. Passing them in keeps imports one-way."""

    expressions: Mapping[type, Callable[[Frame, Any], Value]]
    statements: Mapping[type, Callable[[Frame, Any], bool]]
    call: Callable[[Frame, Value, Call], Value]
    attribute: Callable[[Frame, Value, str, Place], Value]
    run_section: Callable[[Session, Module, int], None]


@dataclass(eq=False, slots=True)
class Module:
    file: SourceFile
    syntax: ModuleSyntax
    scope: Scope
    waiting: dict[str, int] = field(default_factory=dict)
    """Definitions in the checked file, by name, that run only if they are used."""
    started: set[int] = field(default_factory=set)
    running: set[int] = field(default_factory=set)


@dataclass(eq=False, slots=True)
class Tally:
    """Counts whose change, across some code, tells what that code did."""

    steps: int = 0
    traced_operations: int = 0
    decided_tests: int = 0
    tracer_checks: int = 0
    tracers_needed: int = 0
    tracers_cached: int = 0
    cache_clearings: int = 0
    key_uses: int = 0
    dispatches: int = 0
    waits: int = 0
    callbacks: int = 0
    effects: int = 0
    """Whatever a second run of the same code would have to do again."""
    refusals: int = 0
    """Calls that were not followed for want of fuel or depth."""


class Applied(NamedTuple):
    """A running `apply` of a network."""

    kept_back: list[Argument]
    """The variables, and then the key."""
    keys: list[Value]
    """Those that the network has asked for."""
    is_init: bool = False


@dataclass(eq=False, slots=True)
class Session:
    semantics: Semantics
    project: Project
    filename: str
    aliases: Mapping[tuple[str, str], str]
    """Top-level names, by file, that the knowledge tables know under another name."""
    is_in_tests: bool
    is_whole_program: bool = False
    """Whether a script is run through all its files, and findings may lie in any of them."""
    is_jit_off: bool = False
    modules: dict[str, Module] = field(default_factory=dict)
    members: dict[tuple[ModuleName, str], Value] = field(default_factory=dict)
    """The names in libraries that have been looked up."""
    events: list[Event] = field(default_factory=list)
    escapes: dict[Wrapped, list[Escaped]] = field(default_factory=dict)
    filed: set[Function] = field(default_factory=set)
    """Closures that were put into a table which outlives their maker, as a cache does."""
    calls: dict[Wrapped, list[WrapperCalled]] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)
    """Functions of the checked file that have been defined, and not yet looked into."""
    jits: list[Wrapped] = field(default_factory=list)
    classes: list[Class] = field(default_factory=list)
    clients: set[Region] = field(default_factory=set)
    """The entries into functions of other files, which are run for the arguments that they give."""
    called: set[Definition] = field(default_factory=set)
    traced: set[Definition] = field(default_factory=set)
    """The functions, of any file, that have been run under a trace."""
    active: list[Function] = field(default_factory=list)
    applied: list[Applied] = field(default_factory=list)
    stores: Counter[str] = field(default_factory=Counter)
    """How often each attribute or outer variable was assigned, unseen by a donating function."""
    untraced: set[tuple[Value | None, object]] = field(default_factory=set)
    """The parts of traced trees of unknown structure that were given a Python value."""
    used_keys: set[Value | None] = field(default_factory=set)
    key_holders: set[Value | None] = field(default_factory=set)
    """The copies of trees of unknown structure that still hold one of those."""
    splitters: set[Scope] = field(default_factory=set)
    """The variables of each call that has split a key."""
    reseeded: set[Value] = field(default_factory=set)
    """The keys that each pass of a loop makes anew from one number."""
    seeded_by_helpers: set[Value] = field(default_factory=set)
    """Of those, the ones whose number the loop does not supply."""
    warm: set[Value | cst.CSTNode] = field(default_factory=set)
    """The memoised functions and the stores that a real call has run outside a trace."""
    visits: Counter[Hashable] = field(default_factory=Counter)
    results: dict[Hashable, Any] = field(default_factory=dict)
    programs: dict[Hashable, Trace] = field(default_factory=dict)
    """The first trace of each body that control flow has run outside jit."""
    parts: dict[Value, dict[Hashable, Value]] = field(default_factory=dict)
    """The identity of an item or a field, by that of its owner and by its key."""
    watchers: dict[Slot, list[Capture]] = field(default_factory=dict)
    """What jits have compiled in of each variable, attribute or entry."""
    drifting: dict[Slot, Value] = field(default_factory=dict)
    """The attributes, entries and outer variables that running loops change, by holder and key."""
    resized: set[Value] = field(default_factory=set)
    """What has been made longer or shorter than its source."""
    masks: dict[Value | None, tuple[Test, ...]] = field(default_factory=dict)
    """By their identities: those that a running loop has made outside any trace."""
    seeded_in: Region | None = None
    """Where the host's shared generators last got a seed."""
    tally: Tally = field(default_factory=Tally)
    step_limit: int = 0
    """The count of steps at which calls are no longer followed."""
    pending: WrapperCalled | None = None
    """The last jitted call, if nothing can have waited for it."""
    timed: Region | None = None
    """The root under which a clock was last read."""
    has_donated: bool = False
    has_local_jits: bool = False

    def frame_at(self, place: Place, region: Region | None = None) -> Frame:
        """A frame at the top level of the module that `place` is in."""
        module = self.modules[place.filename]
        return Frame(self, module, place.fragment, module.scope, region or module.scope.born)

    def part(self, owner: Value, key: Hashable, first: Value) -> Value:
        """What was taken out under this key before, or else `first` from now on."""
        return self.parts.setdefault(owner, {}).setdefault(key, first)

    def forget_parts(self, owner: Value, has_grown: bool = False) -> None:
        """It may be a container, and may have changed in place."""
        if is_unknown(owner) and owner is not UNKNOWN and not has_grown:
            owner.length, owner.may_have_shrunk = None, True
        is_fixed = type(owner) is Array and owner.is_single and owner.library == "jax"
        if not is_fixed and (identity := identity_of(owner)):
            self.parts.pop(identity, None)

    def unpacked_tracer(self, call: Call) -> Array | None:
        """Any one of the arguments that `*` or `**` gives, if they are all traced."""
        tree = call.unpacked
        if not is_traced(tree) or call.unplaced:
            return None
        is_mixed = any(owner is identity_of(tree) for owner, _ in self.untraced)
        return None if is_mixed else part_of(tree, tree.is_single)

    def block_of_class(self, cls: Class) -> Block:
        file, span = self.modules[cls.place.filename].file, cls.place.span
        is_written_out = not isinstance(cls.place.node, cst.Call)
        return file.block_at(span) if is_written_out else file.class_made_at(span, cls.name)

    def block_of(self, definition: Definition) -> Block | None:
        """What the index knows of a function."""
        file = self.modules[definition.filename].file
        if definition.rows:
            return file.functions.get(definition.rows.first)
        return file.block_at(Place(definition.fragment, definition.node).span)

    def is_overridden(self, method: Function | None) -> bool:
        block = self.block_of(method.definition) if method else None
        return block is not None and hierarchy.is_overridden(self.project, block)


class Frame:
    __slots__ = (
        *(
            "breaks",
            "continues",
            "depth",
            "distance",
            "exits",
            "fragment",
            "function",
            "guard",
            "is_muted",
        ),
        *("is_peeking", "methods", "module", "on_yield", "region", "returns", "scope", "session"),
        "yields",
    )

    def __init__(
        self, session: Session, module: Module, fragment: Fragment, scope: Scope, region: Region
    ) -> None:
        self.session = session
        self.module = module
        self.fragment = fragment
        self.scope = scope
        self.region = region
        self.function: Function | None = None
        self.depth = 0
        self.distance = 0
        """How many outermost functions of other files are running."""
        self.guard: Guard | None = None
        self.is_peeking = False
        """Whether only the structure of the next value is wanted, not its contents."""
        self.is_muted = False
        self.on_yield: Callable[[Frame, Value], None] | None = None
        """For a generator that is a context manager: the body of the `with`."""
        self.yields: list[Value] = []
        self.returns: list[tuple[Value, Place, Region]] = []
        self.methods: list[Function] = []
        self.exits: list[Variables] = []
        self.breaks: list[Variables] = []
        self.continues: list[Variables] = []

    def child(self, fragment: Fragment, scope: Scope, region: Region) -> Frame:
        module = self.session.modules[fragment.filename]
        frame = Frame(self.session, module, fragment, scope, region)
        frame.function, frame.depth, frame.distance = self.function, self.depth, self.distance
        frame.guard, frame.is_muted = self.guard, self.is_muted
        return frame

    def aside(self, fragment: Fragment, scope: Scope) -> Frame:
        """A frame for something that the program is not doing now, whose events do not count."""
        frame = self.child(fragment, scope, Region("once", None))
        frame.is_muted = True
        return frame

    @contextmanager
    def inside(self, region: Region) -> Iterator[None]:
        outer, self.region = self.region, region
        yield
        self.region = outer

    def at(self, node: cst.CSTNode) -> Place:
        return _new_tuple(Place, (self.fragment, node))  # Twice as fast as `Place(...)`.

    def evaluate(self, node: cst.CSTNode) -> Value:
        evaluator = self.session.semantics.expressions.get(type(node))
        return evaluator(self, node) if evaluator else UNKNOWN

    def execute(self, block: cst.BaseSuite | cst.SimpleStatementLine | cst.Module) -> bool:
        """Run the statements, and say whether control can reach their end."""
        tally, executors = self.session.tally, self.session.semantics.statements
        for statement in block.body:
            tally.steps += 1
            executor = executors.get(type(statement))
            if executor and not executor(self, statement):
                return False
        return True

    def call(self, callee: Value, call: Call) -> Value:
        return self.session.semantics.call(self, callee, call)

    def attribute(self, owner: Value, name: str, place: Place) -> Value:
        return self.session.semantics.attribute(self, owner, name, place)

    @property
    def is_jit_off(self) -> bool:
        return self.guard == "jit-off" or self.session.is_jit_off

    def may_wait(self) -> None:
        """What happens now may wait for the jitted work that is under way."""
        if self.session.pending and not self.is_muted:
            self.session.pending = None
            self.session.tally.waits += 1

    def record(self, event: Event, is_routine: bool = False) -> None:
        """`is_routine`: a second event like it, from a like call, would tell nothing new."""
        event.region, event.guard = self.region, self.guard
        if not self.is_muted:
            self.session.tally.effects += not is_routine
            self.session.events.append(event)
