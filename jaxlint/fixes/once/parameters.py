"""Choosing the parameters that take the place of captured values."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.program import Function, defaults_of, extent_of, name_in
from jaxlint.fixes.code.text import Change, NoFix
from jaxlint.fixes.code.wrappers import PARTIAL
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.needs import Need, need_of
from jaxlint.fixes.evidence.origins import origin_of
from jaxlint.fixes.evidence.roles import Role, role_for
from jaxlint.fixes.evidence.stores import is_stored
from jaxlint.fixes.once.destinations import Destination
from jaxlint.knowledge import arrays
from jaxlint.knowledge.higher_order import HIGHER_ORDER
from jaxlint.knowledge.host import HOST_READERS
from jaxlint.knowledge.names import within
from jaxlint.knowledge.python import BUILTINS
from jaxlint.knowledge.wrappers import Wrapper

_OF_ARRAYS = arrays.ARRAY_METADATA | arrays.ARRAY_VIEWS | arrays.ARRAY_METHODS | {"at"}
_ON_THE_HOST = HOST_READERS | within("builtins", "float int max min round")
_ON_THE_HOST |= within("numpy", "max mean min prod std sum var")
_PYTREES = Kind.ARRAY | Kind.EQUINOX | Kind.NNX
_MOST_PARAMETERS = 10
_MOST_WORDS = 3


@dataclass(eq=False)
class Lifted:
    """A value that becomes an argument."""

    reads: list[ast.expr]
    """The equal expressions for which the parameter stands."""
    role: Role
    name: str
    """Until the parameters are settled, only the name that it would like."""
    is_given: bool = False

    def renames(self, file: File) -> list[Change]:
        reads = (each for each in self.reads if file.code(each) != self.name)
        return [file.replace(each, self.name) for each in reads]

    def argument(self, file: File, place: ast.AST) -> tuple[str, list[Change]]:
        """How a call at `place` passes it, and the import that this needs."""
        program, value = file.program, self.reads[0]
        for name in program.free_names(value):
            if program.lookup(name.id, program.scope_of(place)) != program.variable(name):
                raise NoFix(f"`{name.id}` means something else at the call")
        code = f"({file.code(value)})" if file.is_bare(value) else file.code(value)
        if self.role != "as-array":
            return code, []
        asarray, imports = file.spell("jax.numpy.asarray", place)
        return f"{asarray}({code})", imports


class Lifter:
    def __init__(
        self, file: File, moving: Sequence[ast.AST], destination: Destination, wrapper: Wrapper
    ) -> None:
        self._file, self._program = file, file.program
        self._moving = moving
        self._destination = destination
        self._wrapper = wrapper
        self._given: list[Lifted] = []

    def take_given(self, value: ast.expr, name: str, need: Need, is_traced_already: bool) -> bool:
        """Pass an argument of the moving call on, if the source shows how."""
        try:
            role = "traced" if is_traced_already else self._role([value], need)
        except NoFix:
            return False
        is_plain = isinstance(value, ast.Name | ast.Attribute)
        self._given.append(Lifted([value], role, _wish(value) if is_plain else name, True))
        return True

    def lift(self, wanted: Sequence[ast.expr]) -> list[Lifted]:
        reads = [self._preferred(each) for each in wanted]
        while True:
            groups = self._grouped(reads)
            roles = [self._try_role(group) for group in groups]
            if all(roles):
                break
            failed = [
                r for group, role in zip(groups, roles, strict=True) if not role for r in group
            ]
            blamed = [each for each in failed if not self._try_role([each])] or failed
            reads = [self._wider(r) if r in blamed else r for group in groups for r in group]

        given = [Lifted([*each.reads], each.role, each.name, True) for each in self._given]
        captured = [
            Lifted(group, role, self._wish_for(group[0]))
            for group, role in zip(groups, roles, strict=True)
            if role
        ]
        found = _merged([*given, *captured])
        if len(found) > _MOST_PARAMETERS:
            raise NoFix("it would take too many parameters")
        self._settle_names(found)
        return found

    def _grouped(self, reads: list[ast.expr]) -> list[list[ast.expr]]:
        groups: dict[str, list[ast.expr]] = {}
        for read in sorted(set(reads), key=extent_of):
            if not any(each in reads for each in list(self._program.lineage(read))[1:]):
                if is_stored(read):
                    raise NoFix("it assigns what it captures")
                groups.setdefault(ast.dump(read), []).append(read)
        return list(groups.values())

    def _preferred(self, read: ast.expr) -> ast.expr:
        """`config.rate` says more than `config`. So does the whole of what a partial is given."""
        program = self._program
        for node in program.lineage(read):
            if isinstance(node, ast.expr) and self._is_bound_early(node) and self._is_closed(node):
                return node
        while isinstance(outer := program.parent(read), ast.Attribute):
            owner = origin_of(program, read)
            is_method = any(meanings.methods(program, cls, outer.attr) for cls in owner.classes)
            is_called = meanings.call_of(program, outer) and not owner.classes
            is_whole = owner.kind & _PYTREES or (outer.attr in _OF_ARRAYS and not owner.classes)
            if is_whole or is_method or is_called or not self._is_always_there(outer):
                break
            read = outer
        return read

    def _is_bound_early(self, value: ast.expr) -> bool:
        """Whether it is a keyword of a partial that the moving code makes at once."""
        program, owner = self._program, self._owner(value)
        call = meanings.call_taking(program, value)
        if not (call and owner and isinstance(program.parent(value), ast.keyword)):
            return False
        is_partial = meanings.library_name(program, call.func) == PARTIAL
        return is_partial and program.runs_at_once(call, owner)

    def _wider(self, read: ast.expr) -> ast.expr:
        """The next expression around it that can be computed before the call."""
        program = self._program
        outer = program.parent(read)
        while isinstance(outer, ast.Slice | ast.keyword) or _is_index(program.parent(outer), outer):
            outer = program.parent(outer)
        if isinstance(outer, ast.Call):
            can_be = meanings.library_name(program, outer.func) in _ON_THE_HOST
        elif isinstance(outer, ast.Attribute) and meanings.call_of(program, outer):
            can_be = False
        else:
            can_be = isinstance(outer, ast.Attribute | ast.Subscript | ast.BinOp | ast.Compare)
        if not (can_be and self._is_closed(outer) and self._is_always_there(outer)):
            raise NoFix(f"`{self._file.code(read)}` can be neither traced nor static")
        assert isinstance(outer, ast.expr)
        return outer

    def _owner(self, node: ast.AST) -> ast.AST | None:
        return next((each for each in self._program.lineage(node) if each in self._moving), None)

    def _is_closed(self, node: ast.AST) -> bool:
        """Whether it needs nothing that only the moving code has."""
        program, owner = self._program, self._owner(node)
        variables = [program.variable(each) for each in ast.walk(node) if name_in(each)]
        return (
            owner not in (None, node)
            and ast.Lambda not in map(type, ast.walk(node))
            and not any(
                self._owner(each.scope) or meanings.definition(program, each) in self._moving
                for each in variables
            )
        )

    def _is_always_there(self, node: ast.AST) -> bool:
        """Whether computing it early cannot raise where a guard used to prevent that."""
        owner = self._owner(node)
        is_shallow = isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
        is_field = is_shallow and Kind.UNKNOWN not in origin_of(self._program, node).kind
        return is_field or not (owner and self._program.is_conditional(node, owner))

    def _try_role(self, reads: list[ast.expr]) -> Role | None:
        need = need_of(self._program, reads)
        try:
            return self._role(
                reads, need | Need.HOST if any(map(self._runs_later, reads)) else need
            )
        except NoFix:
            return None

    def _role(self, reads: list[ast.expr], need: Need) -> Role:
        program, (kind, anchor, _) = self._program, self._destination
        origin = origin_of(program, reads[0])
        role = role_for(origin.kind, need, self._wrapper, self._file.may_guess)
        if role == "static" and origin.kind & (Kind.FUNCTION | Kind.OBJECT | Kind.UNKNOWN):
            made = (each for each in origin.makers if not isinstance(each, ast.ClassDef))
            is_new = any(
                (each is not anchor and program.within(each, anchor) and not self._is_method(each))
                or any(program.loops_around(each))
                for each in made
            )
            if is_new or kind == "loop":
                raise NoFix("it would be static, and it is another one each time")
        return role

    def _is_method(self, node: ast.AST) -> bool:
        """Whether it is a method, or is made by a constructor, and so lasts as its object does."""
        function = node if isinstance(node, Function) else self._program.function_of(node)
        name = getattr(function, "name", "")
        is_member = isinstance(self._program.scope_of(function), ast.ClassDef)
        outer = getattr(self._program.function_of(node), "name", "")
        return (is_member and function is node) or "__init__" in (name, outer)

    def _runs_later(self, read: ast.expr) -> bool:
        """A callback, or a custom derivative, runs when the tracers around it are gone."""
        program = self._program
        for function in (each for each in program.lineage(read) if isinstance(each, Function)):
            uses: Sequence[ast.AST] = [function]
            if not isinstance(function, ast.Lambda):
                uses = program.reads(program.variable(function))
            calls = filter(None, (meanings.call_taking(program, each) for each in uses))
            names = [meanings.library_name(program, call.func) or "" for call in calls]
            names += [name or "" for name in meanings.decorators_of(program, function)]
            if any(
                "callback" in name or "custom_" in name
                for name in names
                if name in HIGHER_ORDER or name.startswith("jax.")
            ):
                return True
        return False

    def _wish_for(self, read: ast.expr) -> str:
        parent = self._program.parent(read)
        if isinstance(parent, ast.keyword) and parent.arg and self._is_bound_early(read):
            return parent.arg
        if isinstance(parent, ast.arguments):
            function = self._program.parent(parent)
            assert isinstance(function, Function)
            return next(p.arg for p, value in defaults_of(function).items() if value is read)
        return _wish(read)

    def _settle_names(self, found: list[Lifted]) -> None:
        program = self._program
        replaced = {node for each in found for read in each.reads for node in ast.walk(read)}
        mentions = [n for root in self._moving for n in ast.walk(root) if n not in replaced]
        taken: set[str | None] = set()
        for each in found:
            # A parameter with the value as its default is the very one that is to take it.
            holders = {
                program.parent(program.parent(read))
                for read in each.reads
                if isinstance(program.parent(read), ast.arguments)
            }
            used = {
                name_in(n)
                for n in mentions
                if name_in(n) and program.variable(n).scope not in holders
            }
            wish = each.name
            names = (wish, f"{wish}_value", *(f"{wish}_{n}" for n in range(2, len(used) + 12)))
            is_own = isinstance(each.reads[0], ast.Name)
            each.name = next(
                name
                for name in names
                if name not in used | taken
                and not keyword.iskeyword(name)
                and (is_own or name not in BUILTINS)
            )
            taken.add(each.name)


def _is_index(parent: ast.AST, node: ast.AST) -> bool:
    return isinstance(node, ast.Tuple) and getattr(parent, "slice", None) is node


def _merged(found: list[Lifted]) -> list[Lifted]:
    """One parameter for a variable that is both an argument and captured."""
    kept: dict[object, Lifted] = {}
    for each in found:
        value = each.reads[0]
        is_plain = isinstance(value, ast.Name | ast.Attribute)
        key = (ast.dump(value), each.role) if is_plain else value
        if kept.setdefault(key, each) is not each:
            kept[key].reads += each.reads
    return list(kept.values())


def _wish(value: ast.expr) -> str:
    """A name for an expression, from its own words."""
    match value:
        case ast.Name(id=name):
            return name
        case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
            if name.strip("_").isidentifier():
                return name.strip("_").lower()
        case ast.Subscript(value=whole):
            plural = _wish(whole)
            part = "part" if isinstance(value.slice, ast.Slice) else "item"
            return f"{plural}_{part}"
    words = re.findall(r"[A-Za-z]\w*(?![\w.])", ast.unparse(value))
    return "_".join(list(dict.fromkeys(words))[:_MOST_WORDS]).lower() or "value"
