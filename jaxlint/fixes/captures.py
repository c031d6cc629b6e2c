"""What a callable takes from its surroundings, and so whether it can be made somewhere else.

A callable that is made on every pass is traced on every pass, and sees the values of the moment.
Made once, it is traced once. So nothing that it can reach may change in between.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from jaxlint.fixes.file import File
from jaxlint.fixes.scopes import Variable
from jaxlint.fixes.tree import NoFix, defined_name, root_of, walk
from jaxlint.knowledge.host import CLOCKS, GENERATOR_DRAWS, HOST_RANDOM
from jaxlint.knowledge.names import within
from jaxlint.knowledge.wrappers import PYTREE_PARTIALS, WRAPPERS

_PURE_PACKAGES = {"jax", "functools", "math", "operator", "typing"}
_PURE_BUILTINS = within(
    "builtins",
    """abs all any bool complex dict enumerate float int isinstance len list max min range reversed
    round slice sorted str sum tuple zip""",
)
_WRAPPERS = {*WRAPPERS, *PYTREE_PARTIALS, "functools.partial"}


class Place(NamedTuple):
    """Where hoisted code goes: just above `anchor`, a loop or a statement of the module."""

    anchor: cst.CSTNode
    leaves_function: bool


class Captures:
    """Everything that `roots` reach. Raises NoFix unless they can all move to `place`."""

    def __init__(self, file: File, roots: Sequence[cst.CSTNode], place: Place) -> None:
        self._file = file
        self._place = place
        self.moving: list[cst.CSTNode] = list(roots)
        """The roots, and the definitions that have to go with them."""
        self.needed_at_once: set[Variable] = set()
        """The variables that stay, and that may be read as soon as the moved code is evaluated."""
        self._followed: set[cst.CSTNode] = set()
        for node in self.moving:  # The list grows on the way.
            self._check_relocatable(node)
            for name in file.scopes.free_names(node):
                self._take(name, at_once=_runs_at_once(file, name, node))

    def _take(self, name: cst.Name, at_once: bool) -> None:
        variable = self._file.scopes.variable(name)
        if not self._is_left_behind(variable):
            self._leave(variable, at_once)
            return
        definition = self._file.scopes.definition(variable)
        if definition in self.moving:
            return
        if definition is None or not _defines_callable(self._file, definition):
            raise NoFix(f"it captures `{name.value}`")
        self.moving.append(definition)

    def _is_left_behind(self, variable: Variable) -> bool:
        if self._place.leaves_function and variable.scope is self._file.module:
            return False
        return any(self._file.within(name, self._place.anchor) for name in variable.bindings)

    def _leave(self, variable: Variable, at_once: bool) -> None:
        """Check a variable that stays where it is, and those that its definition reaches."""
        if self._may_change(variable):
            raise NoFix(f"`{variable.name}` would be compiled in, and it changes")
        newly_needed = at_once and variable not in self.needed_at_once
        if at_once:
            self.needed_at_once.add(variable)
        definition = self._file.scopes.definition(variable)
        if definition is None or not _defines_callable(self._file, definition):
            return
        if newly_needed or definition not in self._followed:
            self._followed.add(definition)
            _check_repeatable(self._file, definition)
            for name in self._file.scopes.free_names(definition):
                self._leave(self._file.scopes.variable(name), at_once)

    def _may_change(self, variable: Variable) -> bool:
        file, (anchor, leaves_function) = self._file, self._place
        if not variable.bindings:
            return False
        is_import = file.scopes.imported(variable) is not None
        if self._is_left_behind(variable):
            return True
        if leaves_function and len(variable.bindings) > 1 and not is_import:
            return True
        for mention in file.scopes.mentions(variable):
            elsewhere = file.scopes.function_of(mention) is not variable.scope
            if file.scopes.binds(mention):
                if elsewhere:
                    return True
            elif (
                elsewhere
                or file.within(mention, anchor)
                or (leaves_function and file.start(mention) > file.start(anchor))
            ) and _is_mutated(file, mention, by_calls=not is_import):
                return True
        return False

    def _check_relocatable(self, root: cst.CSTNode) -> None:
        file = self._file
        _check_repeatable(file, root)
        if name := defined_name(root):
            mentions = file.scopes.mentions(file.scopes.variable(name))
            if any(_is_mutated(file, mention, by_calls=True) for mention in mentions):
                raise NoFix(f"`{name.value}` is set up further, as by `defvjp`")
        for node in walk(root):
            match node:
                case cst.Yield() | cst.Await() | cst.NamedExpr() if _runs_at_once(file, node, root):
                    raise NoFix("it acts on the function around it")
                case cst.Nonlocal() | cst.Name("super" | "__class__" | "locals" | "eval" | "exec"):
                    raise NoFix("it depends on the function around it")
                case cst.Name(value=word) if word.startswith("__") and not word.endswith("__"):
                    raise NoFix("a private name means something else outside its class")


def is_self_contained(file: File, roots: Sequence[cst.CSTNode]) -> bool:
    """Whether `roots` reach only JAX, literals and functions of which the same holds."""
    reached = list(roots)
    for root in reached:  # The list grows on the way.
        if not all(_is_inert(file, node, root) for node in walk(root)):
            return False
        for name in file.scopes.free_names(root):
            if origin := file.scopes.dotted(name):
                if origin not in _PURE_BUILTINS and origin.split(".")[0] not in _PURE_PACKAGES:
                    return False
                continue
            definition = file.scopes.definition(file.scopes.variable(name))
            if definition is None or not (
                _defines_callable(file, definition) or _defines_constant(definition)
            ):
                return False
            if definition not in reached:
                reached.append(definition)
    return True


def _is_inert(file: File, node: cst.CSTNode, root: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=callee) | cst.Decorator(decorator=callee):
            return not _runs_at_once(file, node, root) or _is_wrapper(file, callee)
        case cst.Attribute() | cst.Subscript():
            return not _is_assigned(file, node)
        case cst.List() | cst.Dict() | cst.Set():  # It would be shared from now on.
            return not isinstance(file.parent(node), cst.Param)
    return not isinstance(node, cst.Global | cst.Nonlocal | cst.Import | cst.ImportFrom)


def _check_repeatable(file: File, root: cst.CSTNode) -> None:
    for node in walk(root):
        if isinstance(node, cst.Call):
            callee = file.scopes.dotted(node.func)
            method = node.func.attr.value if isinstance(node.func, cst.Attribute) else None
            draws = method in GENERATOR_DRAWS if callee is None else callee in HOST_RANDOM
            if draws or callee in CLOCKS or callee == "builtins.next":
                raise NoFix("it takes a new value from the host each time")


def _runs_at_once(file: File, node: cst.CSTNode, root: cst.CSTNode) -> bool:
    """Whether evaluating `root` evaluates `node`, as it does a decorator and not a body."""
    return not file.within(file.scopes.function_of(node), root)


def _defines_callable(file: File, definition: cst.FunctionDef | cst.Assign) -> bool:
    if isinstance(definition, cst.FunctionDef) or isinstance(definition.value, cst.Lambda):
        return True
    return isinstance(definition.value, cst.Call) and _is_wrapper(file, definition.value)


def _defines_constant(definition: cst.FunctionDef | cst.Assign) -> bool:
    literal = cst.BaseNumber | cst.SimpleString | cst.Tuple | cst.Element | cst.UnaryOperation
    return isinstance(definition, cst.Assign) and all(
        isinstance(node, literal | cst.Minus | cst.Name) for node in walk(definition.value)
    )


def _is_wrapper(file: File, callee: cst.BaseExpression) -> bool:
    while isinstance(callee, cst.Call):
        callee = callee.func
    return file.scopes.dotted(callee) in _WRAPPERS


def _is_mutated(file: File, mention: cst.Name, by_calls: bool) -> bool:
    """Whether this is the `a` of `a.b[c] = v`, or of a method call that is made for its effect."""
    *_, use = _accesses(file, mention)
    if use is mention:
        return False
    call = file.parent(use)
    if by_calls and isinstance(call, cst.Decorator):
        return True
    if by_calls and isinstance(call, cst.Call) and isinstance(use, cst.Attribute):
        return isinstance(file.parent(call), cst.Expr) or _is_mutator(file, use.attr.value)
    return _is_assigned(file, use)


def _accesses(file: File, name: cst.Name) -> Iterator[cst.CSTNode]:
    for node in file.lineage(name):
        if not isinstance(node, cst.BaseExpression) or root_of(node) is not name:
            return
        yield node


def _is_mutator(file: File, method: str) -> bool:
    """Whether the file has a function of this name that assigns to an attribute or an item."""
    return method in ("pop", "setdefault") or any(
        isinstance(node, cst.Attribute | cst.Subscript) and _is_assigned(file, node)
        for function in map(file.parent, file.scopes.occurrences(method))
        if isinstance(function, cst.FunctionDef)
        for node in walk(function)
    )


def _is_assigned(file: File, node: cst.CSTNode) -> bool:
    while isinstance(parent := file.parent(node), cst.BaseElement | cst.Tuple | cst.List):
        node = parent
    return getattr(parent, "target", None) is node
