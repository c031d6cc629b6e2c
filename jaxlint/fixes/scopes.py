"""Python's scoping rules: which statements bind the name that an expression reads.

libcst's ScopeProvider costs six parses of the whole file. This looks only at the names asked for.
"""

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst
from libcst.helpers import get_full_name_for_node

from jaxlint.fixes.tree import Tree, walk

COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
FUNCTIONS = (cst.FunctionDef, cst.Lambda)


class Variable(NamedTuple):
    name: str
    scope: cst.CSTNode
    bindings: tuple[cst.Name, ...]
    """Empty for a builtin, or a name that the file never binds."""


class Scopes:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._names: dict[str, list[cst.Name]] = {}
        for node in tree.nodes:
            if isinstance(node, cst.Name) and self._is_variable(node):
                self._names.setdefault(node.value, []).append(node)
        self._variables: dict[tuple[str, cst.CSTNode], Variable] = {}

    def occurrences(self, name: str) -> list[cst.Name]:
        """Every place, in any scope, where the file binds or reads a variable of this name."""
        return self._names.get(name, [])

    def mentions(self, variable: Variable) -> list[cst.Name]:
        return [n for n in self.occurrences(variable.name) if self.variable(n) == variable]

    def variable(self, name: cst.Name) -> Variable:
        return self.lookup(name.value, name)

    def lookup(self, name: str, place: cst.CSTNode) -> Variable:
        """The variable that `name` would mean if it were written at `place`."""
        key = name, self.scope_of(place)
        if key not in self._variables:
            owner = self._owner(*key)
            bindings = tuple(
                other
                for other in self.occurrences(name)
                if self.binds(other) and self._owner(name, self.scope_of(other)) is owner
            )
            self._variables[key] = Variable(name, owner, bindings)
        return self._variables[key]

    def free_names(self, root: cst.CSTNode) -> Iterator[cst.Name]:
        """The names under `root` whose variables live outside it, but for a def's own name."""
        own_name = root.name if isinstance(root, cst.FunctionDef) else None
        for node in walk(root):
            if (
                isinstance(node, cst.Name)
                and node is not own_name
                and self._is_variable(node)
                and not self.tree.within(self.variable(node).scope, root)
            ):
                yield node

    def scope_of(self, node: cst.CSTNode) -> cst.CSTNode:
        """The function, class, comprehension or module whose namespace `node` is evaluated in."""
        path = list(self.tree.lineage(node))
        binder = path[1] if len(path) > 1 else None
        is_parameter = isinstance(binder, cst.Param) and binder.name is node
        is_walrus = isinstance(binder, cst.NamedExpr) and binder.target is node
        for depth, outer in enumerate(path[1:], 1):
            child = path[depth - 1]
            if isinstance(outer, cst.FunctionDef | cst.Lambda | cst.ClassDef):
                if is_parameter or child is outer.body or isinstance(child, cst.TypeParameters):
                    return outer
            elif (
                isinstance(outer, COMPREHENSIONS)
                and not is_walrus
                and outer.for_in.iter not in path[:depth]
            ):
                return outer
        return self.tree.module

    def function_of(self, node: cst.CSTNode) -> cst.CSTNode:
        """Like `scope_of`, but looking through comprehensions, which run where they stand."""
        scope = self.scope_of(node)
        return self.function_of(scope) if isinstance(scope, COMPREHENSIONS) else scope

    def binds(self, name: cst.Name) -> bool:
        node: cst.CSTNode = name
        parent = self.tree.parent(node)
        while isinstance(parent, cst.Element | cst.StarredElement | cst.Tuple | cst.List):
            node, parent = parent, self.tree.parent(parent)
        match parent:
            case cst.FunctionDef() | cst.ClassDef() | cst.Param() | cst.AsName() | cst.TypeAlias():
                return parent.name is node
            case cst.MatchAs() | cst.MatchStar() | cst.TypeVar():
                return parent.name is node
            case cst.MatchMapping() | cst.TypeVarTuple() | cst.ParamSpec():
                return True
        return getattr(parent, "target", None) is node or self._import_alias(name) is not None

    def definition(self, variable: Variable) -> cst.FunctionDef | cst.Assign | None:
        """The `def` or the plain `name = value` that is the variable's only binding."""
        if len(variable.bindings) != 1:
            return None
        binder = self.tree.parent(variable.bindings[0])
        if isinstance(binder, cst.AssignTarget):
            assignment = self.tree.parent(binder)
            if isinstance(assignment, cst.Assign) and len(assignment.targets) == 1:
                return assignment
        return binder if isinstance(binder, cst.FunctionDef) else None

    def imported(self, variable: Variable) -> str | None:
        """The dotted name that the variable stands for, if imports of it are its only bindings."""
        origins = {self._origin(binding) for binding in variable.bindings}
        return origins.pop() if len(origins) == 1 else None

    def dotted(self, node: cst.CSTNode) -> str | None:
        """`jax.numpy.sin` for `jnp.sin`, and `builtins.len` for `len`."""
        if isinstance(node, cst.Attribute):
            base = self.dotted(node.value)
            return base and f"{base}.{node.attr.value}"
        if not isinstance(node, cst.Name):
            return None
        variable = self.variable(node)
        return self.imported(variable) if variable.bindings else f"builtins.{node.value}"

    def _owner(self, name: str, scope: cst.CSTNode) -> cst.CSTNode:
        if scope is self.tree.module:
            return scope
        here = [other for other in self.occurrences(name) if self.scope_of(other) is scope]
        declarations = {
            type(self.tree.parent(item))
            for item in map(self.tree.parent, here)
            if isinstance(item, cst.NameItem)
        }
        if cst.Global in declarations:
            return self.tree.module
        if not declarations and any(map(self.binds, here)):
            return scope
        outer = self.scope_of(scope)
        while isinstance(outer, cst.ClassDef):  # A class body is hidden from the scopes in it.
            outer = self.scope_of(outer)
        return self._owner(name, outer)

    def _is_variable(self, name: cst.Name) -> bool:
        match self.tree.parent(name):
            case cst.Attribute(attr=label) | cst.Arg(keyword=label) if label is name:
                return False
            case cst.MatchKeywordElement():
                return False
        if alias := self._import_alias(name):
            return alias.asname is None or self.tree.parent(name) is alias.asname
        in_import = any(isinstance(outer, cst.ImportFrom) for outer in self.tree.lineage(name))
        return not in_import and name.value not in ("None", "True", "False")

    def _import_alias(self, name: cst.Name) -> cst.ImportAlias | None:
        node = self.tree.parent(name)
        while isinstance(node, cst.Attribute | cst.AsName):
            node = self.tree.parent(node)
        return node if isinstance(node, cst.ImportAlias) else None

    def _origin(self, binding: cst.Name) -> str | None:
        alias = self._import_alias(binding)
        if alias is None:
            return None
        statement = self.tree.parent(alias)
        if isinstance(statement, cst.ImportFrom):
            module = get_full_name_for_node(statement.module) if statement.module else ""
            return f"{'.' * len(statement.relative)}{module}.{alias.evaluated_name}"
        return alias.evaluated_name if alias.asname else binding.value
