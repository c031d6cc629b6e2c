"""What a test says of the options that it reads: `if fast`, `if self.fast`, `if mesh is None`."""

from __future__ import annotations

import ast

from jaxlint.analysis.index.facts import Flag, Switch

_ALL: frozenset[Switch] = frozenset({True, False, None})


def needed_for(test: ast.expr, outcome: bool) -> tuple[Flag, ...]:
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return needed_for(operand, not outcome)
        case ast.BoolOp(op=operator, values=parts) if isinstance(operator, ast.And) is outcome:
            return tuple(flag for part in parts for flag in needed_for(part, outcome))
        case ast.Compare(
            left=left, ops=[ast.Is() | ast.IsNot() as operator], comparators=[other]
        ) if (value := switch(other)) is not ...:
            found = _flags(left, frozenset({value}), outcome is isinstance(operator, ast.Is))
            return tuple(each._replace(is_about_a_bool=value is not None) for each in found)
    return _flags(test, frozenset({True}), outcome)


def _flags(tested: ast.expr, passing: frozenset[Switch], outcome: bool) -> tuple[Flag, ...]:
    barred = _ALL - passing if outcome else passing
    match tested:
        case ast.Name(id=name):
            return (Flag(name, barred),)
        case ast.Attribute(value=ast.Name(id=name), attr=attribute):
            return (Flag(name, barred, attribute),)
    return ()


def switch(node: ast.expr | None) -> Switch:
    match node:
        case ast.Constant(value=int() | None as value):
            return value
    return ...
