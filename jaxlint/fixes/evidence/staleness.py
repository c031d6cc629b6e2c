"""What may change between two calls of a callable that is made only once.

A callable that is made on every pass is traced on every pass, and sees the values of the moment.
Made once, it is traced once, and keeps the first of all that is not passed to it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property

from jaxlint.analysis.index import imports, mutability
from jaxlint.analysis.index.facts import Attribute
from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.program import Def, Program, Variable, extent_of
from jaxlint.fixes.code.text import NoFix
from jaxlint.fixes.evidence import stores
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.origins import origin_of
from jaxlint.fixes.evidence.reach import Reach, is_special
from jaxlint.knowledge.contracts import PER_REQUEST
from jaxlint.knowledge.host import CLOCKS, GENERATOR_DRAWS, HOST_RANDOM
from jaxlint.knowledge.names import within, words
from jaxlint.knowledge.python import CONSTRUCTORS

_READS_THE_HOST = (
    CLOCKS | HOST_RANDOM | within("builtins", "input open") | within("numpy", "load loadtxt")
) | words("os.getenv os.environ.get numpyro.prng_key haiku.next_rng_key")
_STATE_OF_THE_HOST = PER_REQUEST | {"os.environ"}
_HARMLESS_CONTEXTS = ("jax.named_scope", "jax.profiler.")
_MOST_FILES = 20


class Staleness:
    """`anchor` is the loop, or the definition, above which the callable is made from now on."""

    def __init__(self, program: Program, anchor: ast.stmt, is_loop: bool) -> None:
        self._program = program
        self._anchor = anchor
        self._scope = program.function_of(anchor)
        waits = any(isinstance(node, ast.Yield | ast.Await) for node in ast.walk(anchor))
        self._is_closed = is_loop and not waits
        """Whether only what the loop itself runs can come between two calls."""

    def check(self, reach: Reach, may_guess: bool = False) -> None:
        """Raise `NoFix` if the source shows that tracing once would change a result.

        `may_guess` leaves it to a run whether what only other files read does change.
        """
        program = self._program
        home = program.module_of(self._anchor)

        def counts(reads: Sequence[ast.AST]) -> bool:
            return not may_guess or any(program.module_of(each) is home for each in reads)

        for variable, reads in reach.variables.items():
            if not counts(reads):
                continue
            if self.variable_changes(variable) or self._changes_unseen_object(variable, reads):
                raise NoFix(f"`{variable.name}` would be compiled in, and it changes")
        for name, members in reach.attributes.items():
            if counts(members) and self.attribute_changes(name, reach):
                raise NoFix(f"`.{name}` would be compiled in, and it changes")
        for node in reach.nodes():
            if self._takes_from_host(node) and counts([node]):
                raise NoFix("it takes a new value from the host each time")
        if any(self._has_effect(node, reach) for node in reach.nodes(most_hops=0)):
            raise NoFix("it has an effect, which would happen only once")

    def check_settings(self, use: ast.AST) -> None:
        """Some of JAX's settings shape a trace, and are no part of its cache key."""
        program = self._program
        for node in ast.walk(self._anchor):
            name = meanings.library_name(program, node.func) if isinstance(node, ast.Call) else ""
            if not name or not name.startswith("jax.") or name.startswith(_HARMLESS_CONTEXTS):
                continue
            assert isinstance(node, ast.Call)
            is_fixed = all(isinstance(each, ast.Constant) for each in node.args)
            context = program.parent(node)
            is_context = isinstance(context, ast.withitem) and "mesh" not in name.lower()
            is_always = is_fixed and program.within(use, program.parent(context))
            if name == "jax.config.update" or (is_context and not is_always):
                raise NoFix("JAX's settings change between the calls")

    def check_arguments(self, call: ast.Call) -> None:
        """An object's static part is compared by identity, so a change in it goes unnoticed."""
        program = self._program
        for argument in meanings.arguments_of(call).values():
            origin = origin_of(program, argument)
            if not isinstance(argument, ast.Name) or not origin.classes or Kind.NNX in origin.kind:
                continue
            for read in program.reads(program.variable(argument)):
                path: ast.AST = read
                while isinstance(program.parent(path), ast.Attribute):
                    path = program.parent(path)
                if isinstance(path, ast.Attribute) and stores.is_stored(path):
                    is_leaf = path.value is read and Kind.ARRAY in origin.kind
                    if not is_leaf and self._may_come_between(path):
                        raise NoFix(f"`{argument.id}` is changed between the calls")

    def variable_changes(self, variable: Variable) -> bool:
        key = Staleness, self._anchor, self._is_closed, variable
        return self._program.remember(key, lambda: self._variable_changes(variable))

    def _variable_changes(self, variable: Variable) -> bool:
        program = self._program
        bindings = program.bindings(variable)
        if not bindings or meanings.import_of(program, variable):
            return False
        if program.within(variable.scope, self._anchor):
            return False  # It moves along, is passed, or is the object that keeps the jit.
        is_repeated = len(bindings) > 1 and not self._are_alternatives(bindings)
        for binding in bindings:
            is_elsewhere = program.function_of(binding) is not variable.scope
            is_again = is_repeated or is_elsewhere or any(program.loops_around(binding))
            if is_again and self._may_come_between(binding):
                return True
        if isinstance(bindings[0], Def | ast.ClassDef):
            return False
        reads = program.reads(variable)
        kind = origin_of(program, reads[0]).kind if reads else Kind.NOTHING
        if Kind.NNX in kind or any(
            self._may_come_between(each) and stores.changes_in_place(program, each)
            for each in (*reads, *self._reads_of_aliases(reads))
        ):
            return True
        return isinstance(variable.scope, ast.Module) and (
            (Kind.FUNCTION not in kind and stores.writes_its_globals(program, variable.scope))
            or stores.set_from_outside(program, variable)
        )

    def _reads_of_aliases(self, reads: list[ast.Name]) -> Iterator[ast.Name]:
        program = self._program
        for read in reads:
            statement = program.parent(read)
            alias = meanings.defined_name(statement)
            if alias and meanings.assigned_value(statement) is read:
                yield from program.reads(program.variable(alias))

    def _changes_unseen_object(self, variable: Variable, reads: list[ast.expr]) -> bool:
        """Code that is out of sight may read any attribute of an object that it is given."""
        program = self._program
        if origin_of(program, reads[0]).classes or meanings.import_of(program, variable):
            return False
        uses = (program.parent(each) for each in reads)
        if all(
            isinstance(use, ast.Attribute)
            and not (meanings.call_of(program, use) or meanings.call_taking(program, use))
            for use in uses
        ):
            return False
        members = (program.parent(each) for each in program.reads(variable))
        return any(
            isinstance(each, ast.Attribute)
            and stores.is_stored(each)
            and self._may_come_between(each)
            for each in members
        )

    def _are_alternatives(self, bindings: list[ast.AST]) -> bool:
        """Whether each stands in another arm of one `if` or `try`."""
        program = self._program
        statements = [program.statement_of(each) for each in bindings if type(each) is not ast.arg]
        suites = {id(program.siblings(each)) for each in statements}
        forks = (n for n in program.lineage(bindings[0]) if isinstance(n, ast.If | ast.Try))
        is_one_fork = any(all(program.within(each, fork) for each in bindings) for fork in forks)
        return is_one_fork and len(suites) == len(bindings)

    def attribute_changes(self, name: str, reach: Reach) -> bool:
        """Whether an attribute of this name is set or filled, on an object that may be in reach."""
        program = self._program
        home = program.file_of(self._anchor)
        files = dict.fromkeys([home, *map(program.file_of, [*reach.code, *reach.classes])])
        for cls in (each for each, hops in reach.classes.items() if not hops):
            others = imports.files_with(program.project, cls.name, home.filename)
            files |= dict.fromkeys(others[:_MOST_FILES])
        for node in stores.attributes_named(program, name, files):
            if not self._may_come_between(node):
                continue  # Before the costly search for what it holds.
            is_changed = stores.is_stored(node) or stores.changes_in_place(program, node)
            if is_changed and self._counts(node, node.value, reach):
                return True
        return any(
            stored in (None, name) and self._counts(owner, owner, reach)
            for owner, stored in stores.dynamic_stores(program, program.module(home))
        ) or any(self._is_module_state(each) for each in reach.attributes.get(name, ()))

    def _is_module_state(self, read: ast.Attribute) -> bool:
        return Kind.NNX in origin_of(self._program, read).kind

    def _counts(self, change: ast.AST, owner: ast.AST, reach: Reach) -> bool:
        program = self._program
        if not self._may_come_between(change):
            return False
        if cls := meanings.owner_of(program, owner):
            is_in_reach = cls in reach.classes or self._has_strangers(reach)
            return is_in_reach and not self._sets_up(cls, change)
        origin = origin_of(program, owner)
        return not origin.classes or not origin.classes.isdisjoint(reach.classes)

    def _has_strangers(self, reach: Reach) -> bool:
        """Whether it reads an object that may be of any class."""
        reads = (each[0] for each in reach.variables.values())
        return any(Kind.UNKNOWN in origin_of(self._program, each).kind for each in reads)

    def _sets_up(self, cls: ast.ClassDef, change: ast.AST) -> bool:
        """Whether a method's change of `self` is part of making the object, or fills a cache."""
        program = self._program
        method = next(each for each in program.lineage(change) if isinstance(each, Def))
        if method.name in CONSTRUCTORS or method.name in self._called_only_at_first:
            return True
        block = program.block(cls)
        if not (block and isinstance(change, ast.Attribute) and stores.is_stored(change)):
            return False
        again = mutability.rebindings(program.project, block, change.attr)
        return not any(each.statement.extent.covers(extent_of(change)) for each in again)

    @cached_property
    def _called_only_at_first(self) -> set[str]:
        """The methods that the anchor calls only behind a guard such as `if self.x is None`."""
        block = self._program.block(self._anchor) if isinstance(self._anchor, Def) else None
        sites = block.body.calls if block else []
        names = [
            (s.callee.name, s.setting.is_memoised) for s in sites if type(s.callee) is Attribute
        ]
        return {name for name, is_once in names if is_once and (name, False) not in names}

    def _may_come_between(self, node: ast.AST) -> bool:
        program, anchor = self._program, self._anchor
        function = program.function_of(node)
        while isinstance(function, ast.ClassDef):
            function = program.function_of(function)
        if program.within(node, anchor):
            return True
        if isinstance(function, ast.Module) and function is not program.module_of(anchor):
            return program.file_of(function).filename not in self._imported
        if program.within(anchor, function):
            return not self._is_closed and extent_of(node) > extent_of(anchor)
        name = getattr(function, "name", "")
        is_ours = program.module_of(node) is program.module_of(anchor)
        return (
            not (self._is_closed and is_ours and name)
            or name in self._names_in_use
            or is_special(name)
        )

    @cached_property
    def _imported(self) -> frozenset[str]:
        """The files whose top level has run before this one's."""
        program = self._program
        return imports.imported_files(program.project, program.file_of(self._anchor).filename)

    @cached_property
    def _names_in_use(self) -> set[str]:
        """Of all that the loop may call: what it names, and what functions of those names name."""
        functions: dict[str, list[ast.AST]] = {}
        for node in ast.walk(self._program.module_of(self._anchor)):
            if isinstance(node, Def):
                functions.setdefault(node.name, []).append(node)
        found: set[str] = set()
        pending: list[ast.AST] = [self._anchor]
        while pending:
            nodes = list(ast.walk(pending.pop()))
            names = {name for node in nodes if (name := meanings.last_name(node))}
            for call in (node for node in nodes if isinstance(node, ast.Call)):
                makers = origin_of(self._program, call.func).makers
                names |= {each.name for each in makers if isinstance(each, Def)}
            pending += [each for name in names - found for each in functions.get(name, ())]
            found |= names
        return found

    def _takes_from_host(self, node: ast.AST) -> bool:
        program = self._program
        if isinstance(node, ast.Name | ast.Attribute):
            return meanings.library_name(program, node) in _STATE_OF_THE_HOST
        if not isinstance(node, ast.Call):
            return False
        name = meanings.library_name(program, node.func)
        if name == "builtins.next":
            return bool(node.args) and self._outlives_the_call(node.args[0])
        if (
            name is None
            and isinstance(node.func, ast.Attribute)
            and node.func.attr in GENERATOR_DRAWS
        ):
            receiver = origin_of(program, node.func.value)
            takes_key = any(
                Kind.ARRAY in origin_of(program, each).kind
                or "key" in (meanings.last_name(each) or "")
                for each in node.args[:1]
            )
            return Kind.UNHASHABLE in receiver.kind or not (receiver.classes or takes_key)
        return name in _READS_THE_HOST

    def _outlives_the_call(self, node: ast.expr) -> bool:
        program, base = self._program, meanings.root_of(node)
        if not isinstance(base, ast.Name):
            return False
        function = program.function_of(node)
        if meanings.owner_of(program, base):
            return getattr(function, "name", "") not in CONSTRUCTORS
        scope = program.variable(base).scope
        return (
            not program.within(scope, function)
            or function is self._scope
            or function is self._anchor
        )

    def _has_effect(self, node: ast.AST, reach: Reach) -> bool:
        if isinstance(node, ast.Global | ast.Nonlocal):
            scopes = (
                self._program.lookup(name, self._program.scope_of(node)).scope
                for name in node.names
            )
            return not all(
                any(each in reach.code for each in self._program.lineage(s)) for s in scopes
            )
        if not isinstance(node, ast.Name | ast.Attribute) or meanings.library_name(
            self._program, node
        ):
            return False
        is_set = isinstance(node, ast.Attribute) and stores.is_stored(node)
        if not (is_set or stores.changes_in_place(self._program, node, depth=0)):
            return False
        base = meanings.root_of(node)
        if not isinstance(base, ast.Name) or Kind.REF in origin_of(self._program, node).kind:
            return False
        if meanings.owner_of(self._program, base):
            return self._outlives_the_call(node)
        scope = self._program.variable(base).scope
        return not any(each in reach.code for each in self._program.lineage(scope))
