"""What a test says of the options that it reads: `if fast`, `if not fast`, `if mesh is None`."""

from __future__ import annotations

import ast

from jaxlint.analysis.index.facts import Flag, Switch

_ALL: frozenset[Switch] = frozenset({True, False, None})


def needed_for(test: ast.expr, outcome: bool) -> tuple[Flag, ...]:
    match test:
        case ast.Name(id=name):
            return (_flag(name, frozenset({True}), outcome),)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return needed_for(operand, not outcome)
        case ast.BoolOp(op=operator, values=parts) if isinstance(operator, ast.And) is outcome:
            return tuple(flag for part in parts for flag in needed_for(part, outcome))
        case ast.Compare(
            left=ast.Name(id=name),
            ops=[ast.Is() | ast.IsNot() as operator],
            comparators=[other],
        ) if (value := switch(other)) is not ...:
            return (_flag(name, frozenset({value}), outcome is isinstance(operator, ast.Is)),)
    return ()


def _flag(name: str, passing: frozenset[Switch], outcome: bool) -> Flag:
    return Flag(name, _ALL - passing if outcome else passing)


def switch(node: ast.expr | None) -> Switch:
    match node:
        case ast.Constant(value=bool() | None as value):
            return value
    return ...
