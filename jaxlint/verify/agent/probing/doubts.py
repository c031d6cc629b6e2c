"""When the evidence of an attempt may be due to what was invented, and so does not count."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import FrameType

from .... import claims
from .. import files
from ..loading import Loader
from ..plan import Target
from ..sources import enclosing
from .conditions import guards
from .usage import Scope, is_a_message, last_name

_LOOPS = (ast.For, ast.While, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp)
_FARTHEST = 3
"""Returns that a result is followed through."""


@dataclass
class Liberties:
    """The ways in which an attempt's inputs may have differed from any real ones."""

    froze_a_key: bool = False
    """An invented key stays the same where the real one may change."""
    froze_a_condition: bool = False
    """A record's attribute leads to the finding, and always will."""
    decided_a_branch: bool = False
    """An invented function was asked what to do, as a cache is."""
    skipped_an_effect: bool = False
    """An invented function did nothing where the real one may change something."""
    chose_the_passes: bool = False
    """A count or a list was invented, so a loop may run on what no real one does."""
    only_initialised: bool = False
    """Every call was part of a Haiku module's `init`."""

    def may_explain(self, target: Target, loader: Loader) -> bool:
        path = enclosing(loader.parse(target.span.filename), target.span)
        if isinstance(target.claim, claims.Recompiles):
            return (
                self.decided_a_branch
                or (self.froze_a_condition and self.skipped_an_effect)
                or (self.only_initialised and _is_guarded(path))
            )
        if target.claim == claims.Raises("deleted"):
            is_member = any(isinstance(each, (ast.Attribute, ast.Subscript)) for each in path[-1:])
            return self.decided_a_branch or (self.skipped_an_effect and is_member)
        if target.claim not in claims.KEY_CLAIMS:
            return False
        in_loop = list(itertools.dropwhile(lambda node: not isinstance(node, _LOOPS), path))
        return (
            self.froze_a_key
            or (self.skipped_an_effect and not target.subject.isidentifier())
            or (self.decided_a_branch and _is_guarded(path))
            or (self.chose_the_passes and _is_guarded(in_loop))
        )


def _is_guarded(path: Sequence[ast.AST]) -> bool:
    """Whether a condition can keep the last node from running once the first one does."""
    filters = (each.ifs for outer in path[:-1] for each in getattr(outer, "generators", ()))
    return any(filters) or any(guards(path, (ast.Continue, ast.Break, ast.Return)))


def decides_a_branch(frame: FrameType, call: ast.Call, returns: int = _FARTHEST) -> bool:
    """Whether the result of the call that `frame` is making reaches a condition."""
    scope = Scope.of_frame(frame)
    nodes, names = list(ast.walk(scope.node)), set[str]()

    def depends(expression: ast.AST | None) -> bool:
        parts = ast.walk(expression) if expression else ()
        return any(each is call or last_name(each) in names for each in parts)

    for node in sorted(nodes, key=lambda each: getattr(each, "lineno", 0)):
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and depends(node.value):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names |= {last_name(n) for each in targets for n in ast.walk(each)} - {"", "self"}
    if any(depends(test) for node in nodes for test in _tests(node)):
        return True
    results = [node.value for node in nodes if isinstance(node, ast.Return)]
    results += [scope.node.body] if isinstance(scope.node, ast.Lambda) else []
    caller = frame.f_back
    if not (returns and caller and files.is_users(caller.f_code.co_filename)):
        return False
    calls = (each for each in Scope.of_frame(caller).running(caller) if isinstance(each, ast.Call))
    return any(map(depends, results)) and any(
        decides_a_branch(caller, each, returns - 1) for each in calls
    )


def _tests(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.If):
        statements = (*node.body, *node.orelse)
        if not all(isinstance(each, ast.Raise) or is_a_message(each) for each in statements):
            yield node.test
    elif isinstance(node, (ast.IfExp, ast.While)):
        yield node.test
    elif isinstance(node, ast.BoolOp):
        yield from node.values[:-1]
    elif isinstance(node, ast.comprehension):
        yield from node.ifs
    elif isinstance(node, ast.Match):
        yield node.subject
