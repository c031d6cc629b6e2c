"""Turning what the moving functions capture into their parameters."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.lists import add_positional
from jaxlint.fixes.code.program import Def, Function
from jaxlint.fixes.code.text import NoFix
from jaxlint.fixes.code.wrappers import PARTIAL, unwrap
from jaxlint.fixes.once import relocation
from jaxlint.fixes.once.captures import Captures
from jaxlint.fixes.once.parameters import Lifted
from jaxlint.fixes.once.passing import Passing, Takes


def extras_by_node(captures: Captures) -> dict[ast.AST, list[Lifted]]:
    """What each moving node needs: its own captures, and those of the others that it reads."""
    found = {node: set(captures.lifted_in(node)) for node in captures.moving}
    readers = {n: {*map(captures.owner_of, captures.reads_of(n))} for n in captures.moving}
    for _ in captures.moving:
        for node, some in readers.items():
            for reader in filter(None, some):
                found[reader] |= found[node]
    return {node: [e for e in captures.lifted if e in some] for node, some in found.items() if some}


def check_values(captures: Captures, uses: Sequence[ast.AST]) -> None:
    """`uses` are where the calls are made from now on."""
    for lifted in (each for each in captures.lifted):
        for read in lifted.reads[lifted.is_given :]:
            owner = captures.owner_of(read)
            assert owner is not None
            relocation.check_same_value(captures.program, read, owner, uses)


def outside_uses(captures: Captures, nodes: Sequence[ast.AST]) -> list[ast.AST]:
    reads = (read for node in nodes for read in captures.reads_of(node))
    roots = (each for each in nodes if isinstance(each, ast.expr))
    return [*(each for each in reads if not captures.owner_of(each)), *roots]


def lift_into_functions(captures: Captures) -> Passing:
    program, passing = captures.program, Passing(captures)
    extras = extras_by_node(captures)
    check_values(captures, outside_uses(captures, list(extras)))
    cores = {node: unwrap(program, meanings.assigned_value(node) or node) for node in extras}
    passing.copied = {node for node in extras if _is_copied(captures, node, cores[node].core)}
    for node in extras.keys() - passing.copied:
        layers, core, is_whole = cores[node]
        early = [r for e in extras[node] for r in e.reads if captures.owner_of(r) is node]
        if not is_whole or any(not _lies_in(captures, each, core) for each in early):
            raise NoFix("a decorator or an option captures it")
    for node in (each for each in extras if each not in passing.copied):
        layers, core, _ = cores[node]
        if isinstance(core, Def):
            passing.thread(core, extras[node], layers)
        elif isinstance(core, ast.Lambda):
            passing.follow(core, passing.declare(core, extras[node]))
        elif _is_partial(captures, core) and not _is_threaded(captures, core, extras):
            passing.follow(vars(core)["args"][0], Takes((), None))
        elif captures.lifted_in(core) and not _is_partial(captures, core):
            raise NoFix("what it wraps is captured")
    return passing


def _lies_in(captures: Captures, read: ast.expr, core: ast.AST) -> bool:
    program = captures.program
    if isinstance(core, Function):
        is_default = isinstance(program.parent(read), ast.arguments)
        return program.within(read, core) and (is_default or not program.runs_at_once(read, core))
    is_keyword = isinstance(program.parent(read), ast.keyword)
    return is_keyword and meanings.call_taking(program, read) is core


def _is_partial(captures: Captures, node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Call) and bool(node.args)
    return is_call and meanings.library_name(captures.program, vars(node)["func"]) == PARTIAL


def _is_threaded(captures: Captures, partial: ast.AST, extras: dict[ast.AST, list[Lifted]]) -> bool:
    """Whether the partial's function gets new parameters too, and is followed from there."""
    function = unwrap(captures.program, vars(partial)["args"][0]).core
    return any(function in captures.reads_of(node) for node in extras)


def _is_copied(captures: Captures, node: ast.AST, core: ast.AST) -> bool:
    """`optimizer = optax.adam(rate)` can only be built inside the function that takes `rate`."""
    if node in captures.roots or not isinstance(core, ast.Call):
        return False
    inner = [each for each in captures.reads_of(node) if captures.owner_of(each)]
    owners = [captures.owner_of(each) for each in inner]
    return all(
        isinstance(owner, Def) and not captures.program.runs_at_once(read, owner)
        for read, owner in zip(inner, owners, strict=True)
    )


def lift_into_operands(captures: Captures, call: ast.Call, branches: Sequence[ast.expr]) -> Passing:
    """`cond` and `switch` give every branch the same operands."""
    program, passing, extras = captures.program, Passing(captures), captures.lifted
    if any(each.role != "traced" for each in extras):
        raise NoFix("an operand cannot be static")
    check_values(captures, [call])
    functions = [meanings.referent(program, each) or each for each in branches]
    holders = {captures.owner_of(each) for each in functions}
    if None in holders or not holders.issuperset(extras_by_node(captures)):
        raise NoFix("a branch is out of reach, or has a helper that captures too")
    for branch, function in zip(branches, functions, strict=True):
        is_shared = captures.reads_of(captures.owner_of(function) or function) not in ([], [branch])
        if (
            is_shared
            or not isinstance(function, Function)
            or getattr(function, "decorator_list", None)
        ):
            raise NoFix("a branch is more than a plain function")
        takes = passing.declare(function, extras)
        if takes.position is None or list(takes.extras) != extras:
            raise NoFix("a branch has defaults")
    passing.after.append(add_positional(captures.file, call, passing.arguments(extras, call)))
    return passing
