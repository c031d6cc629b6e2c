"""What a callable takes from its surroundings: what goes with it, stays, or has to be passed."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.program import Def, Variable, extent_of
from jaxlint.fixes.code.text import NoFix
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.needs import Need
from jaxlint.fixes.evidence.origins import origin_of
from jaxlint.fixes.evidence.purity import is_literal
from jaxlint.fixes.evidence.reach import Reach, outermost_name
from jaxlint.fixes.evidence.staleness import Staleness
from jaxlint.fixes.once import relocation
from jaxlint.fixes.once.destinations import Destination
from jaxlint.fixes.once.parameters import Lifted, Lifter
from jaxlint.knowledge.wrappers import Wrapper

_MOST_MOVED = 12


class Given(NamedTuple):
    """An argument of the call that moves. It is still computed where the call was."""

    name: str
    need: Need
    is_traced_already: bool = False


class Captures:
    """Raises `NoFix` unless `roots` can be made once, at `destination`.

    `wrapper` is the jit that is to take what has to be passed. With none, nothing can be.
    """

    def __init__(
        self,
        file: File,
        roots: Sequence[ast.AST],
        destination: Destination,
        wrapper: Wrapper | None,
        given: Mapping[ast.expr, Given] | None = None,
    ) -> None:
        self.file, self.program = file, file.program
        self.roots, self.destination = roots, destination
        self.staleness = Staleness(self.program, destination.anchor, destination.kind == "loop")
        self.moving: list[ast.AST] = list(roots)
        """The roots, and the definitions that go with them."""
        self.staying: list[ast.Name] = []
        """The reads of variables that mean the same at the destination."""
        self.lifted: list[Lifted] = []
        self._wanted: list[ast.expr] = []
        self._lifter = wrapper and Lifter(file, self.moving, destination, wrapper)

        passed = {
            value: each
            for value, each in (given or {}).items()
            if self._lifter and self._lifter.take_given(value, *each)
        }
        self._gather({node for value in passed for node in ast.walk(value)})
        self.reach = self._lift()
        if self._want_changing_attributes():
            self.reach = self._lift()
        self.staleness.check(self.reach, file.may_guess)
        self.staleness.check_settings(roots[0])
        self.moving.sort(key=extent_of)

    def owner_of(self, node: ast.AST) -> ast.AST | None:
        """The moving node that holds a node."""
        return next((each for each in self.program.lineage(node) if each in self.moving), None)

    def lifted_in(self, owner: ast.AST) -> list[Lifted]:
        return [e for e in self.lifted if any(self.program.within(r, owner) for r in e.reads)]

    def variable_of(self, node: ast.AST) -> Variable | None:
        name = meanings.defined_name(node)
        return self.program.variable(name) if name else None

    def reads_of(self, node: ast.AST) -> list[ast.Name]:
        """Where the name that a moving statement defines is read."""
        variable = self.variable_of(node)
        return self.program.reads(variable) if variable else []

    def check_compiled_in(self, values: Sequence[ast.expr], callee: ast.expr | None = None) -> None:
        """Check other arguments that may be static, and the jitted function that takes them."""
        program = self.program
        objects = [each for each in values if origin_of(program, each).kind & Kind.HASHABLE]
        makers = origin_of(program, callee).makers if callee else frozenset()
        functions = sorted((each for each in makers if isinstance(each, Def)), key=extent_of)
        receiver = [callee.value] if isinstance(callee, ast.Attribute) else []
        if objects or functions:
            passed = [read for each in self.lifted for read in each.reads]
            others = [*objects, *receiver, *functions]
            self.staleness.check(
                Reach(program, self.moving, passed, others, trusts_arguments=False)
            )

    def _gather(self, passed: set[ast.AST]) -> None:
        program = self.program
        for node in self.moving:  # The list grows on the way.
            relocation.check_movable(self.file, node, self.destination, passed)
            for name in (each for each in program.free_names(node) if each not in passed):
                variable = program.variable(name)
                if not self.is_left_behind(variable):
                    self._leave(name)
                elif (definition := meanings.definition(program, variable)) in self.moving:
                    continue
                elif meanings.import_of(program, variable):
                    raise NoFix(f"`{name.id}` is imported only there")
                elif definition and self._goes_along(definition):
                    if extent_of(definition) > extent_of(name) and program.runs_at_once(name, node):
                        raise NoFix(f"`{name.id}` is defined only later")
                    self.moving.append(definition)
                else:
                    self._wanted.append(name)
            if len(self.moving) > _MOST_MOVED:
                raise NoFix("too much would have to move")
        if any(a is not b and program.within(a, b) for a in self.moving for b in self.moving):
            raise NoFix("it refers to the function that holds it")

    def _leave(self, name: ast.Name) -> None:
        read = outermost_name(self.program, name)
        variable = meanings.meaning(self.program, read)
        if isinstance(variable, Variable) and self.staleness.variable_changes(variable):
            self._wanted.append(read)
        else:
            self.staying.append(name)

    def is_left_behind(self, variable: Variable) -> bool:
        program, (kind, anchor, _) = self.program, self.destination
        if program.within(variable.scope, anchor):
            receiver = meanings.receiver_of(program, anchor) if kind == "object" else None
            return not (receiver and variable == program.variable(receiver))
        if meanings.import_of(program, variable) and kind != "loop":
            return False
        return any(
            b is not anchor and program.within(b, anchor) for b in program.bindings(variable)
        )

    def _goes_along(self, definition: ast.stmt) -> bool:
        """Callables do, and so do plain constants and objects that are built from nothing."""
        value = meanings.assigned_value(definition)
        if value is None:
            return isinstance(definition, Def)
        if not self.file.has_own_rows(definition):
            return False
        kind = origin_of(self.program, value).kind & (Kind.KNOWN | Kind.UNKNOWN)
        holds_lambda = kind is Kind.EQUINOX and ast.Lambda in map(type, ast.walk(value))
        if isinstance(value, ast.Call | ast.Lambda | ast.List) and kind is Kind.FUNCTION:
            return True
        names = self.program.free_names(value)
        if any(self.is_left_behind(self.program.variable(name)) for name in names):
            return holds_lambda or (kind is Kind.EQUINOX and any(map(self._is_local_code, names)))
        if self.destination.kind == "loop":
            return kind is Kind.VALUE or kind is Kind.OBJECT or is_literal(value)
        return kind is Kind.OBJECT and isinstance(value, ast.Call)

    def _is_local_code(self, name: ast.Name) -> bool:
        makers = origin_of(self.program, name).makers
        return any(self.program.within(each, self.destination.anchor) for each in makers)

    def _lift(self) -> Reach:
        if self._lifter:
            self.lifted = self._lifter.lift(self._wanted)
        elif self._wanted:
            raise NoFix(f"it captures `{self.file.code(self._wanted[0])}`")
        passed = [read for each in self.lifted for read in each.reads]
        static: list[ast.AST] = [each.reads[0] for each in self.lifted if each.role == "static"]
        if self.destination.kind == "object":
            static += filter(None, [meanings.receiver_of(self.program, self.destination.anchor)])
        return Reach(self.program, self.moving, passed, static, may_guess=self.file.may_guess)

    def _want_changing_attributes(self) -> bool:
        """`self.params` can be passed where the moving code itself reads it."""
        staying, before = set(self.staying), len(self._wanted)
        for name, reads in self.reach.attributes.items():
            own = [each for each in reads if meanings.root_of(each) in staying]
            if own and self.staleness.attribute_changes(name, self.reach):
                self._wanted += own
        return len(self._wanted) > before
