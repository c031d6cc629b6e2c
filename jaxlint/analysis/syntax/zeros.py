"""Whether a factor, or a limit, of zero keeps a random draw out of a function's result."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.syntax.names import dotted, mentioned

_HAVE_ONE_VALUE = (cst.Arg, cst.Assign, cst.Attribute)


def is_cancelled(function: cst.CSTNode, draw: cst.CSTNode, zero: str) -> bool:
    """Whether the draw is multiplied by `zero` on every way out, or is compared with it.

    The comparison is taken to choose between the rest of the draw and something else.
    """
    flow = _Flow(draw, zero)
    is_its_value = flow.reaches(function) and isinstance(function, cst.Lambda)
    is_compared = any(isinstance(each, cst.Comparison) for each in flow.stops)
    return is_compared or (bool(flow.stops) and not (is_its_value or flow.is_returned))


class _Flow:
    """Follows the draw through the code in the order in which that is written."""

    def __init__(self, draw: cst.CSTNode, zero: str) -> None:
        self._draw, self._zero, self._holders = draw, zero, set[str]()
        self.stops, self.is_returned = list[cst.CSTNode](), False

    def reaches(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Name):
            return node.value in self._holders
        parts = [node.value] if isinstance(node, _HAVE_ONE_VALUE) else node.children
        is_reached = any([node is self._draw, *map(self.reaches, parts)])
        if is_reached and self._zero in map(dotted, _deciding(node)):
            self.stops.append(node)
            is_reached = False
        match node:
            case cst.Return():
                self.is_returned |= is_reached
            case cst.Assign(targets):
                self._bind({name for each in targets for name in mentioned(each)}, is_reached)
            case cst.AugAssign(target) | cst.AnnAssign(target):
                self._bind(set(mentioned(target)), is_reached)
        return is_reached

    def _bind(self, names: set[str], is_reached: bool) -> None:
        self._holders = self._holders | names if is_reached else self._holders - names


def _deciding(node: cst.CSTNode) -> list[cst.BaseExpression]:
    """The operands that, at zero, fix the result for any draw between 0 and 1."""
    match node:
        case cst.BinaryOperation(left, cst.Multiply(), right):
            return [left, right]
        case cst.AugAssign(_, cst.MultiplyAssign(), factor):
            return [factor]
        case cst.Comparison(left, [cst.ComparisonTarget(operator, right)]):
            is_limit_first = isinstance(operator, cst.GreaterThan | cst.LessThanEqual)
            is_limit_last = isinstance(operator, cst.LessThan | cst.GreaterThanEqual)
            return [left] if is_limit_first else [right] if is_limit_last else []
    return []
