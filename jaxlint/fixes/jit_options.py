"""Fixes to the jit itself: what it holds static, and its place among the decorators."""

import ast
from collections.abc import Mapping
from contextlib import suppress

from jaxlint.findings import Finding, Remedy
from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.file import File
from jaxlint.fixes.code.lists import remove_items, written_arguments
from jaxlint.fixes.code.program import Def, Function, expect, parameters_of, positional_of
from jaxlint.fixes.code.statics import add_statics
from jaxlint.fixes.code.text import Change, NoFix, Proposal, insert
from jaxlint.fixes.code.wrappers import Applied, as_call, as_decorator, unwrap
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.needs import Need, need_of_parameter
from jaxlint.fixes.evidence.origins import origin_of


def _read_jit(file: File, node: ast.AST) -> Applied:
    program, parent = file.program, file.program.parent(node)
    if node in getattr(parent, "decorator_list", ()):
        jit = as_decorator(program, expect(node, ast.expr), parent)
    else:
        jit = as_call(program, node)
    if jit is None:
        raise NoFix("options that are given elsewhere could be overridden")
    return jit


def _parameter(file: File, jit: Applied, name: str) -> ast.arg | None:
    core = unwrap(file.program, jit.function, follow_names=True).core if jit.function else None
    parameters = parameters_of(core) if isinstance(core, Function) else []
    return next((each for each in parameters if each.arg == name), None)


def make_static(file: File, remedy: Remedy, _: Finding) -> Proposal:
    """Unsafe, because another caller may pass an array, and each new value compiles again."""
    jit, (name,) = _read_jit(file, file.node_at(remedy.target)), remedy.names
    parameter = _parameter(file, jit, name)
    if parameter and not meanings.owner_of(file.program, parameter):
        given = origin_of(file.program, parameter).kind
        if given & (Kind.ARRAY | Kind.IN_LIST) and not parameter.annotation:
            raise NoFix("a caller passes what cannot be hashed")
    changes = add_statics(file, jit, {name: remedy.position})
    return Proposal(f"Make `{name}` static", tuple(changes))


def make_traced(file: File, remedy: Remedy, _: Finding) -> Proposal:
    """Unsafe, because JAX computes with the number in 32 bits, and a caller may pass no number."""
    program, (name,) = file.program, remedy.names
    jit = _read_jit(file, file.node_at(remedy.target))
    if jit.row.axes:
        raise NoFix("an argument that is not static would be mapped")
    parameter = _parameter(file, jit, name)
    if parameter is None:
        raise NoFix("the function is out of sight")
    kind, need = origin_of(program, parameter).kind, need_of_parameter(program, parameter)
    is_doubtful = Need.UNSEEN in need and Need.NUMERIC not in need and not file.may_guess
    if need & (Need.CONCRETE | Need.HOST | Need.MEMBER) or is_doubtful:
        raise NoFix("the function may need its value")
    if kind & Kind.KNOWN & ~Kind.NUMBER:
        raise NoFix("a caller passes something other than a number")

    function = program.scope_of(parameter)
    assert isinstance(function, Function)
    positions = {each: index for index, each in enumerate(positional_of(function))}
    listed = {jit.row.static_names: name, jit.row.static_positions: positions.get(parameter)}
    return Proposal(f"Let `{name}` be traced", tuple(_unlist(file, jit, listed)))


def _unlist(file: File, jit: Applied, items: Mapping[str | None, object]) -> list[Change]:
    """Take an item out of each option, and drop the options that this leaves empty."""
    call = expect(jit.written, ast.Call)
    changes, emptied = list[Change](), list[ast.AST]()
    for keyword in (each for each in call.keywords if each.arg in items):
        listed = jit.listed(keyword.arg)
        if listed is None:
            raise NoFix("the option is not written out here")
        elements = getattr(keyword.value, "elts", [keyword.value])
        doomed = [e for e, item in zip(elements, listed, strict=True) if item == items[keyword.arg]]
        kept = [each for each in elements if each not in doomed]
        if doomed and not kept:
            emptied.append(keyword)
        elif doomed and len(kept) == 1 and isinstance(keyword.value, ast.Tuple):
            changes.append(file.replace(keyword.value, f"({file.code(kept[0])},)"))
        elif doomed:
            changes += remove_items(file, elements, doomed)
    if not (changes or emptied) or file.has_comments(call):
        raise NoFix("the option cannot be rewritten")
    if len(emptied) == len(call.keywords) and jit.function not in call.args:
        return [file.replace(call, file.code(jit.callee))]
    return [*changes, *remove_items(file, written_arguments(call), emptied)]


def pass_as_array(file: File, remedy: Remedy, finding: Finding) -> Proposal:
    """For a wrapper that traces only arrays. Unsafe, because the number gets 32 bits."""
    program, value = file.program, expect(file.node_at(remedy.target), ast.expr)
    call = meanings.call_taking(program, value)
    core = unwrap(program, call.func, follow_names=True).core if call else None
    bound = meanings.bind(program, call, core) if call and isinstance(core, Function) else None
    parameter = next((each for each, given in (bound or {}).items() if given is value), None)
    if parameter is None or origin_of(program, value).kind & (Kind.CONTAINER | Kind.HASHABLE):
        raise NoFix("it is not plainly one number")
    if need_of_parameter(program, parameter) & (Need.CONCRETE | Need.HOST | Need.MEMBER):
        raise NoFix("the function may need its value")
    asarray, imports = file.spell("jax.numpy.asarray", value)
    start, end = file.bounds(value)
    changes = *imports, insert(start, f"{asarray}("), insert(end, ")")
    return Proposal(f"Pass `{parameter.arg}` as an array", changes)


def rename(file: File, remedy: Remedy, _: Finding) -> Proposal:
    """Unsafe, because the nearest name is a guess."""
    string, (name,) = expect(file.node_at(remedy.target), ast.Constant), remedy.names
    old, written = str(string.value), file.code(string)
    opening, found, closing = written.rpartition(old) if old else ("", "", "")
    if not found:
        raise NoFix("the name is not written plainly")
    change = file.replace(string, f"{opening}{name}{closing}")
    return Proposal(f"Replace `{old}` with `{name}`", (change,))


def swap_decorators(file: File, remedy: Remedy, _: Finding) -> Proposal:
    program, text, upper = file.program, file.text, file.node_at(remedy.target)
    function = program.parent(upper)
    decorators = function.decorator_list if isinstance(function, Def) else []
    if upper not in decorators[:-1]:
        raise NoFix("no decorator lies below")
    lower = decorators[decorators.index(upper) + 1]

    descriptor = meanings.library_name(program, lower)
    extra: list[Change] = []
    if descriptor == "builtins.classmethod":  # From now on the jit is handed the class.
        with suppress(NoFix):
            extra = add_statics(file, _read_jit(file, upper), {"cls": 0})

    # Whole lines change places, so that each keeps its comment.
    first, second = (
        (start, text.end_of_row(text.row_at(end)))
        for start, end in map(file.outer_bounds, (upper, lower))
    )
    changes = (
        *(each for each in extra if each.start < first[0]),
        Change(*first, text.part(*second)),
        Change(*second, text.part(*first, extra)),
    )
    jit = as_decorator(program, expect(upper, ast.expr), function)
    is_plain = jit is not None and jit.name == "jax.jit" and len(decorators) == 2
    safe = is_plain and descriptor == "builtins.staticmethod"
    return Proposal(f"Put `@{file.code(lower)}` above the jit", changes, safe)
