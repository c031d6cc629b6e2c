"""`match`: which cases may be taken, and what their patterns bind."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import libcst as cst

from jaxlint.analysis.interpreter import conditions, constants, operators, subscripts
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import named
from jaxlint.analysis.model.values import UNKNOWN, Dict, Value
from jaxlint.analysis.syntax.names import dotted, walk


def execute_match(frame: Frame, node: cst.Match) -> bool:
    subject = Argument(frame.evaluate(node.subject), frame.at(node.subject))
    if isinstance(first := node.cases[0].pattern, cst.MatchValue):
        operators.need_equality(
            frame, subject, frame.evaluate(first.value), "match", frame.at(first.value)
        )

    def run_case(case: cst.MatchCase) -> bool:
        for child in walk(case.pattern):
            for field in ("name", "rest"):
                if isinstance(target := getattr(child, field, None), cst.Name):
                    frame.scope.variables[target.value] = UNKNOWN
        if name := dotted(node.subject):  # The pattern may be telling tracers from values.
            frame.scope.variables[name.partition(".")[0]] = UNKNOWN
        if not case.guard:  # So may that.
            frame.scope.variables.update(_captures(frame, subject.value, case.pattern))
        return frame.execute(case.body)

    arms: list[Callable[[], bool]] = []
    for case in node.cases:
        is_matched = _matches(frame, subject.value, case.pattern)
        if is_matched and not (arms or case.guard):
            return frame.execute(case.body)
        if is_matched is not False:
            arms.append(partial(run_case, case))
    return not arms or conditions.fork(frame, frame.at(node), [*arms, lambda: True])


def _matches(frame: Frame, subject: Value, pattern: cst.MatchPattern) -> bool | None:
    match pattern:
        case cst.MatchAs(pattern=None, name=None):
            return True
        case cst.MatchValue(value):
            return constants.are_equal(subject, frame.evaluate(value))
        case cst.MatchOr(patterns):
            return constants.any_of(_matches(frame, subject, each.pattern) for each in patterns)
    return None


def _captures(frame: Frame, subject: Value, pattern: cst.CSTNode) -> Iterator[tuple[str, Value]]:
    """The bare names that take a field of a record, or an entry of a dict."""
    for part, value in _parts(frame, subject, pattern):
        if isinstance(part, cst.MatchAs) and part.name and not part.pattern:
            yield part.name.value, named(value)


def _parts(frame: Frame, subject: Value, node: cst.CSTNode) -> Iterator[tuple[cst.CSTNode, Value]]:
    place = frame.at(node)
    if isinstance(node, cst.MatchMapping) and isinstance(subject, Dict):
        for entry in node.elements:
            key = frame.evaluate(entry.key)
            yield entry.pattern, subscripts.entry_of(frame, subject, key, place)
    elif isinstance(node, cst.MatchClass) and isinstance(subject, Instance):
        for field in node.kwds if frame.evaluate(node.cls) in subject.cls.lineage else ():
            yield field.pattern, frame.attribute(subject, field.key.value, place)
