"""The cures that take one decorator: jit the whole function, or remember what it returns."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.lists import as_tuple
from jaxlint.fixes.code.program import Def, expect, parameters_of
from jaxlint.fixes.code.statics import quoted, with_options
from jaxlint.fixes.code.text import Change, NoFix, Proposal, Unsuited, insert
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.needs import need_of_parameter
from jaxlint.fixes.evidence.origins import origin_of
from jaxlint.fixes.evidence.reach import Reach
from jaxlint.fixes.evidence.roles import role_for
from jaxlint.fixes.evidence.staleness import Staleness
from jaxlint.fixes.once import objects
from jaxlint.knowledge.arrays import ARRAY_MODULES
from jaxlint.knowledge.higher_order import TREE_MAPS
from jaxlint.knowledge.names import within
from jaxlint.knowledge.wrappers import WRAPPERS

_TRACEABLE = TREE_MAPS | within("builtins", "len") | within("functools", "partial")
_NO_KEY = (
    Kind.ARRAY
    | Kind.VARYING
    | Kind.UNKNOWN
    | Kind.IN_LIST
    | Kind.KNOWN & ~(Kind.NUMBER | Kind.HASHABLE)
)


def _plain_function(file: File, node: ast.AST | None) -> ast.FunctionDef:
    function = expect(node, ast.FunctionDef)
    given = function.args
    is_ours = file.program.parent(function) is file.module
    if function.decorator_list or not is_ours or given.vararg or given.kwarg:
        raise Unsuited
    return function


def _check_unchanging(file: File, function: Def, static: Sequence[ast.AST]) -> None:
    program = file.program
    for maker in (each for value in static for each in origin_of(program, value).makers):
        if any(program.loops_around(maker)):
            raise NoFix("it is given another object each time")
    Staleness(program, function, is_loop=False).check(Reach(program, [function], (), static))


def _decorated(file: File, function: Def, decorator: str) -> Change:
    return insert(file.text.start_of_row(function.lineno), f"@{decorator}\n")


def jit_enclosing(file: File, call: ast.Call) -> Proposal:
    """For a function that does nothing but set up its control flow, and run it."""
    program = file.program
    function = _plain_function(file, program.function_of(call))
    *steps, last = function.body[ast.get_docstring(function) is not None :]
    result = last.value if isinstance(last, ast.Return) else None
    if result is None or not all(isinstance(each, ast.Assign | ast.FunctionDef) for each in steps):
        raise Unsuited
    if origin_of(program, result).kind & ~(Kind.CONTAINER | Kind.MASK) is not Kind.ARRAY:
        raise NoFix("it may return something other than arrays")
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and program.function_of(node) is function:
            name = meanings.library_name(program, node.func) or ""
            is_method = (
                not name
                and Kind.ARRAY in origin_of(program, node).kind
                and isinstance(node.func, ast.Attribute)
            )
            if not (
                name.startswith(ARRAY_MODULES)
                or name in _TRACEABLE
                or name in WRAPPERS
                or is_method
            ):
                raise NoFix("it calls code that may need concrete values")

    static = [
        each
        for each in parameters_of(function)
        if role_for(
            origin_of(program, each).kind,
            need_of_parameter(program, each),
            WRAPPERS["jax.jit"],
            file.may_guess,
        )
        == "static"
    ]
    _check_unchanging(file, function, static)
    names = quoted(file, [each.arg for each in static])
    jit, imports = file.spell("jax.jit", function)
    options = [f"static_argnames={as_tuple(names)}"] if names else []
    decorator, more = with_options(file, jit, options, function)
    return Proposal(
        f"Jit `{function.name}`", (*imports, *more, _decorated(file, function, decorator))
    )


def remember_factory(file: File, call: ast.Call) -> Proposal:
    """For a factory that is given the same few settings again and again."""
    program = file.program
    factory = _plain_function(file, meanings.referent(program, call.func))
    parameters = parameters_of(factory)
    if any(origin_of(program, each).kind & _NO_KEY for each in parameters):
        raise NoFix("its arguments may not be hashable, or may keep changing")
    if origin_of(program, call).kind & (Kind.KNOWN | Kind.UNKNOWN) is not Kind.FUNCTION:
        raise NoFix("it returns more than functions")
    if any(isinstance(each, ast.Nonlocal) for each in ast.walk(factory)):
        raise NoFix("what it returns has state")
    _check_unchanging(file, factory, parameters)
    cache, imports = file.spell("functools.cache", factory)
    return Proposal(
        f"Remember what `{factory.name}` returns", (*imports, _decorated(file, factory, cache))
    )


def cache_property(file: File, node: ast.AST) -> Proposal:
    program = file.program
    method = expect(program.function_of(node), ast.FunctionDef)
    cls, receiver = (
        expect(program.scope_of(method), ast.ClassDef),
        meanings.receiver_of(program, method),
    )
    is_alone = len(meanings.methods(program, cls, method.name)) == 1
    if meanings.decorators_of(program, method) != ["builtins.property"] or not is_alone:
        raise Unsuited
    if receiver is None or not objects.can_keep_a_jit(program, method):
        raise NoFix("the object cannot keep it")
    if len(program.reads(program.variable(receiver))) == 0:
        raise NoFix("all objects can share one")
    _check_unchanging(file, method, [receiver])
    decorator, imports = file.spell("functools.cached_property", cls)
    change = file.replace(method.decorator_list[0], decorator)
    return Proposal(f"Make `{method.name}` a cached property", (*imports, change))
