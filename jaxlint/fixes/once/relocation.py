"""Whether code means the same, and still runs, when it is evaluated earlier and elsewhere."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Sequence

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.program import Def, Function, Program, Variable, defaults_of, extent_of
from jaxlint.fixes.code.text import NoFix
from jaxlint.fixes.code.wrappers import PARTIAL, as_call, as_decorator
from jaxlint.fixes.evidence import stores
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.origins import origin_of
from jaxlint.fixes.once import objects
from jaxlint.fixes.once.destinations import Destination
from jaxlint.knowledge.names import words

_BUILD_NO_STATE = words(
    "blackjax chex diffrax distrax equinox flax functools haiku jax jaxopt optax optimistix"
)
_LOOK_AT_THE_FRAME = words("eval exec locals")


def check_movable(
    file: File, root: ast.AST, destination: Destination, passed: Collection[ast.AST]
) -> None:
    program = file.program
    file.check_legible(
        destination.anchor if destination.kind == "loop" else program.function_of(root)
    )
    leaves_class = destination.kind == "definition" and any(
        isinstance(each, ast.ClassDef) and program.within(each, destination.anchor)
        for each in program.lineage(root)
    )
    for node in (each for each in ast.walk(root) if each not in passed):
        word = meanings.last_name(node) or ""
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Await | ast.NamedExpr):
            if program.runs_at_once(node, root):
                raise NoFix("it acts on the function around it")
        elif isinstance(node, ast.Nonlocal):
            scopes = (program.lookup(name, program.scope_of(node)).scope for name in node.names)
            if not all(program.within(scope, root) for scope in scopes):
                raise NoFix("it assigns a variable of the function around it")
        elif isinstance(node, ast.Name) and word in _LOOK_AT_THE_FRAME:
            raise NoFix("it depends on the function around it")
        elif leaves_class and (word in ("super", "__class__") or _is_mangled(word)):
            raise NoFix("it means something else outside its class")
    if name := meanings.defined_name(root):
        for read in program.reads(program.variable(name)):
            if _is_set_up_further(program, read):
                raise NoFix(f"`{read.id}` is set up further, as by `defvjp`")


def _is_mangled(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


def _is_set_up_further(program: Program, read: ast.Name) -> bool:
    use: ast.AST = read
    while isinstance(program.parent(use), ast.Attribute):
        use = program.parent(use)
    is_decorator = use is not read and use in getattr(program.parent(use), "decorator_list", ())
    return stores.is_stored(use) or is_decorator or stores.changes_in_place(program, read)


def check_made_early(
    file: File, moving: Sequence[ast.AST], destination: Destination, passed: Collection[ast.AST]
) -> None:
    """Check what the moving code evaluates at once: it is shared from now on, and made sooner."""
    program = file.program
    for root in moving:
        is_tried = _is_in_a_try(program, root, destination)
        for node in ast.walk(root):
            if not isinstance(node, ast.Call) or node in passed:
                continue
            if not program.runs_at_once(node, root):
                continue
            applied = as_call(program, node) or as_decorator(program, node, None)
            is_partial = meanings.library_name(program, node.func) == PARTIAL
            if is_tried and (applied.options if applied else not is_partial):
                raise NoFix("making it may raise, and the code around it expects that")
            if not (applied or is_partial):
                _check_shared(file, node, destination)


def _is_in_a_try(program: Program, node: ast.AST, destination: Destination) -> bool:
    if destination.kind == "object":  # A cached property is computed where it is first read.
        return False
    for outer in program.lineage(node):
        managers = (item.context_expr for item in getattr(outer, "items", ()))
        names = [meanings.last_name(getattr(each, "func", each)) or "" for each in managers]
        if getattr(outer, "handlers", None) or any("aises" in n or n == "suppress" for n in names):
            return True
        if outer is destination.anchor:
            break
    return False


def _check_shared(file: File, call: ast.Call, destination: Destination) -> None:
    program = file.program
    origin, name = origin_of(program, call), meanings.library_name(program, call.func)
    if name == "builtins.super":  # It makes nothing.
        return
    if origin.kind & (Kind.NNX | Kind.REF | Kind.UNHASHABLE) or any(
        objects.has_state(program, cls) for cls in origin.classes
    ):
        raise NoFix("it makes an object that has state")
    if origin.kind & (Kind.ARRAY | Kind.EQUINOX) and destination.is_module_level:
        raise NoFix("importing the module would start JAX's backend")
    is_known = origin_of(program, call.func).makers or (name or "").split(".")[0] in _BUILD_NO_STATE
    if Kind.UNKNOWN in origin.kind and not (is_known or file.may_guess):
        raise NoFix("it calls code that is out of sight")


def anchor_below(
    program: Program, needed: Iterable[ast.Name], root: ast.AST, destination: Destination
) -> ast.stmt:
    """The anchor, or a later one if what is read at once is defined further down."""
    kind, anchor, scope = destination
    if kind == "object":
        return anchor
    late: list[ast.stmt] = []
    for read in needed:
        variable = program.variable(read)
        bindings = program.bindings(variable)
        if bindings and not meanings.import_of(program, variable):
            _check_unguarded(program, variable, root, anchor)
        if variable.scope is not scope or not bindings:
            continue
        earlier = [each for each in bindings if extent_of(each) < extent_of(anchor)]
        if not earlier and destination.is_module_level and len(bindings) == 1:
            late.append(program.statement_of(bindings[0]))
        elif not _is_surely_bound(program, earlier, anchor) and (
            kind != "loop" or not earlier or program.is_conditional(root, anchor)
        ):
            raise NoFix(f"`{variable.name}` may not be bound yet")
    if not late:
        return anchor
    suite = program.siblings(anchor)
    below = max(suite.index(each) if each in suite else len(suite) for each in late) + 1
    skipped = suite[suite.index(anchor) : below]
    if below >= len(suite) or not all(isinstance(each, Def | ast.ClassDef) for each in skipped):
        raise NoFix("the function may run before the names that it needs are bound")
    return suite[below]


def _is_surely_bound(program: Program, bindings: list[ast.AST], anchor: ast.stmt) -> bool:
    arms: dict[ast.AST, int] = {}
    for binding in bindings:
        if isinstance(binding, ast.arg):
            return True
        statement = program.statement_of(binding)
        fork = program.parent(statement)
        if any(each in program.siblings(statement) for each in program.lineage(anchor)):
            return True
        arms[fork] = arms.get(fork, 0) + 1
    return any(count > 1 for count in arms.values())


def _check_unguarded(program: Program, variable: Variable, root: ast.AST, anchor: ast.stmt) -> None:
    """`jit(model.step)` may rely on `if model is not None` around it."""
    tests = [
        node.test for node in ast.walk(anchor) if isinstance(node, ast.If | ast.IfExp | ast.While)
    ]
    is_tested = any(
        isinstance(
            program.parent(read), ast.If | ast.IfExp | ast.Compare | ast.BoolOp | ast.UnaryOp
        )
        or meanings.last_name(getattr(program.parent(read), "func", read))
        in ("hasattr", "isinstance", "callable")
        for read in program.reads(variable)
        if any(program.within(read, test) for test in tests)
    )
    if is_tested or (program.is_conditional(root, anchor) and _may_be_none(program, variable)):
        raise NoFix(f"a guard on `{variable.name}` would be left behind")


def _may_be_none(program: Program, variable: Variable) -> bool:
    defaults = defaults_of(variable.scope) if isinstance(variable.scope, Function) else {}
    for binding in program.bindings(variable):
        values = [meanings.assigned_value(program.parent(binding))]
        if isinstance(binding, ast.arg):
            assert isinstance(variable.scope, Function)
            calls = meanings.calls_to(program, variable.scope)
            bound = (meanings.bind(program, call, variable.scope) or {} for call in calls)
            values = [each.get(binding) for each in (defaults, *bound)]
        nodes = (node for value in values if value for node in (value, *_arms(value)))
        if any(isinstance(node, ast.Constant) and node.value is None for node in nodes):
            return True
    return False


def _arms(value: ast.expr) -> tuple[ast.expr, ...]:
    return (value.body, value.orelse) if isinstance(value, ast.IfExp) else ()


def check_same_value(
    program: Program, read: ast.expr, made: ast.AST, uses: Sequence[ast.AST]
) -> None:
    """A call now passes the value of the moment. That has to be the one that was captured."""
    first_use = min(map(extent_of, uses), default=extent_of(made))
    since = extent_of(made) if program.runs_at_once(read, made) else first_use
    for name in program.free_names(read):
        for binding in program.bindings(program.variable(name)):
            if isinstance(binding, ast.arg) or program.function_of(
                binding
            ) is not program.function_of(made):
                continue
            statement = program.statement_of(binding)
            is_simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
            bound_at = extent_of(statement if is_simple else binding)[2:]
            inner = [
                each for each in program.loops_around(binding) if not program.within(made, each)
            ]
            for use in uses:
                is_between = since[:2] < bound_at < extent_of(use)[:2]
                if is_between or any(program.within(use, loop) for loop in inner):
                    raise NoFix(f"`{name.id}` is assigned again while the callable is in use")
