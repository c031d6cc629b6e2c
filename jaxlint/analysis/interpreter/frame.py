"""The interpreter's state: one session for each checked file, and one frame for each activation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import libcst as cst

from jaxlint.analysis.imports import Importer, ModuleName
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.events import Event
from jaxlint.analysis.model.lattice import Variables
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import UNKNOWN, Class, Function, Value, Wrapped
from jaxlint.analysis.syntax.fragments import Definition, Fragment, ModuleSyntax, Place
from jaxlint.analysis.triage import Triage
from jaxlint.knowledge.wrappers import Wrapper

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
    syntax: ModuleSyntax
    scope: Scope
    stars: list[ModuleName] = field(default_factory=list)
    waiting: dict[str, int] = field(default_factory=dict)
    """Definitions in the checked file, by name, that run only if they are used."""
    started: set[int] = field(default_factory=set)
    running: set[int] = field(default_factory=set)
    searching: set[str] = field(default_factory=set)


@dataclass(eq=False, slots=True)
class Session:
    semantics: Semantics
    importer: Importer
    triage: Triage
    wrappers: Mapping[str, Wrapper]
    filename: str
    aliases: dict[tuple[str, str], str] = field(default_factory=dict)
    """Top-level names, by file, that the knowledge tables know under another name."""
    modules: dict[str, Module] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    """Functions of the checked file that have been defined, and not yet looked into."""
    jits: list[Wrapped] = field(default_factory=list)
    classes: list[Class] = field(default_factory=list)
    activations: dict[Definition, list[Region]] = field(default_factory=dict)
    """Where each function of the checked file was seen to be called."""
    active: list[Function] = field(default_factory=list)
    fuel: int = 0
    """Statements left to run before calls are no longer followed."""
    traced_operations: int = 0
    decided_tests: int = 0
    cache_clearings: int = 0
    has_donated: bool = False

    def frame_at(self, place: Place, region: Region | None = None) -> Frame:
        """A frame at the top level of the module that `place` is in."""
        module = self.modules[place.filename]
        return Frame(self, module, place.fragment, module.scope, region or module.scope.born)


class Frame:
    __slots__ = (
        *("breaks", "continues", "depth", "foreign_depth", "fragment", "function", "has_yielded"),
        *("is_guarded", "is_muted", "module", "region", "returns", "scope", "session"),
        *("exits", "is_peeking", "methods", "is_jit_off"),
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
        self.foreign_depth = 0
        """How many of the calls on the stack went to other files."""
        self.is_guarded = False
        self.is_peeking = False
        """Whether only the structure of the next value is wanted, not its contents."""
        self.is_jit_off = False
        self.is_muted = False
        self.has_yielded = False
        self.returns: list[tuple[Value, Place]] = []
        self.methods: list[Function] = []
        self.exits: list[Variables] = []
        self.breaks: list[Variables] = []
        self.continues: list[Variables] = []

    def child(self, fragment: Fragment, scope: Scope, region: Region) -> Frame:
        module = self.session.modules[fragment.filename]
        frame = Frame(self.session, module, fragment, scope, region)
        frame.function = self.function
        frame.depth, frame.foreign_depth = self.depth, self.foreign_depth
        frame.is_guarded, frame.is_muted = self.is_guarded, self.is_muted
        frame.is_jit_off = self.is_jit_off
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
        session = self.session
        executors = session.semantics.statements
        for statement in block.body:
            session.fuel -= 1
            executor = executors.get(type(statement))
            if executor and not executor(self, statement):
                return False
        return True

    def call(self, callee: Value, call: Call) -> Value:
        return self.session.semantics.call(self, callee, call)

    def attribute(self, owner: Value, name: str, place: Place) -> Value:
        return self.session.semantics.attribute(self, owner, name, place)

    def note_eager(self) -> None:
        """The running function reads an array's value, so it cannot be under a trace."""
        self.scope.born.is_eager = True

    def record(self, event: Event) -> None:
        if not self.is_muted:
            event.region, event.is_guarded = self.region, self.is_guarded
            self.session.events.append(event)
