"""Where a callable can go, so that it is made only once."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from jaxlint.analysis.index.contexts import contexts
from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.program import Def, Function, Program
from jaxlint.fixes.once import objects


class Destination(NamedTuple):
    kind: Literal["loop", "definition", "object"]
    anchor: ast.stmt
    """The new code goes just above it: a loop, a function or a class, or for `object` a method."""
    scope: ast.AST
    """Where its name is bound."""

    @property
    def is_module_level(self) -> bool:
        return self.kind == "definition" and isinstance(self.scope, ast.Module)

    @property
    def described(self) -> str:
        if self.kind == "definition" and not self.is_module_level:
            return "outside the function"
        places = {"loop": "before the loop", "object": "on the object"}
        return places.get(self.kind, "at module level")


def destinations(program: Program, node: ast.AST, must_leave: bool) -> list[Destination]:
    """Best first. `must_leave`: its function is known to be called again and again."""
    function = program.function_of(node)
    if isinstance(function, ast.ClassDef):
        return []
    anchors = dict.fromkeys(map(program.statement_of, program.loops_around(node)))
    loops = [
        Destination("loop", anchor, function)
        for anchor in reversed(anchors)
        if program.function_of(anchor) is function
    ]
    outside = _outside(program, function) if isinstance(function, Function) else []
    if must_leave:
        return outside
    return [*outside, *loops] if _is_repeated(program, function) else [*loops, *outside]


def _outside(program: Program, function: ast.AST) -> list[Destination]:
    """Outermost first, but an object that lasts comes before the module."""
    found: list[Destination] = []
    for inner in (each for each in program.lineage(function) if isinstance(each, Function)):
        holder: ast.AST = inner
        while isinstance(scope := program.function_of(holder), ast.ClassDef):
            holder = scope
        outermost = [holder, *program.loops_around(holder)][-1]
        found.insert(0, Destination("definition", program.statement_of(outermost), scope))
        owner = program.scope_of(inner)
        if isinstance(inner, Def) and objects.can_keep_a_jit(program, inner):
            found.insert(_is_made_repeatedly(program, owner), Destination("object", inner, owner))
    return [each for each in found if program.function_of(each.anchor) is each.scope]


def _is_repeated(program: Program, function: ast.AST) -> bool:
    block = program.block(function)
    if block is None or isinstance(function, ast.Module):
        return False
    paths = contexts(program.project, block)
    is_looped = any(path.frequency == "repeated" for path in paths)
    here = program.module_of(function)
    calls = [c for c in meanings.calls_to(program, function) if program.module_of(c) is here]
    return is_looped or len(calls) > 1


def _is_made_repeatedly(program: Program, cls: ast.AST) -> bool:
    calls = meanings.calls_to(program, cls)
    return any(any(program.loops_around(call)) for call in calls)
