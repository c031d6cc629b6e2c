"""`match`: which cases may be taken, and what their patterns bind."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import libcst as cst

from jaxlint.analysis.interpreter import conditions, constants, containers, operators
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import hashable_key, named
from jaxlint.analysis.model.values import UNKNOWN, Dict, Value
from jaxlint.analysis.syntax.names import dotted, walk


def execute_match(frame: Frame, node: cst.Match) -> bool:
    subject = Argument(frame.evaluate(node.subject), frame.at(node.subject))
    if isinstance(first := node.cases[0].pattern, cst.MatchValue):
        operators.need_equality(
            frame, subject, frame.evaluate(first.value), "match", frame.at(first.value)
        )

    def run_case(case: cst.MatchCase, is_first: bool) -> bool:
        for child in walk(case.pattern):
            for field in ("name", "rest"):
                if isinstance(target := getattr(child, field, None), cst.Name):
                    frame.scope.variables[target.value] = UNKNOWN
        if name := dotted(node.subject):  # The pattern may be telling tracers from values.
            frame.scope.variables[name.partition(".")[0]] = UNKNOWN
        if is_first and not case.guard:  # So may a guard, or an earlier case.
            frame.scope.variables.update(_captures(frame, subject.value, case.pattern))
        return frame.execute(case.body)

    arms: list[Callable[[], bool]] = []
    for case in node.cases:
        is_matched = _matches(frame, subject.value, case.pattern)
        if is_matched and not (arms or case.guard):
            return frame.execute(case.body)
        if is_matched is not False:
            arms.append(partial(run_case, case, is_first=not arms))
        if is_matched and not case.guard:
            return conditions.fork(frame, frame.at(node), arms)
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


def _captures(frame: Frame, subject: Value, pattern: cst.MatchPattern) -> dict[str, Value]:
    """For a pattern that only names fields of a record, or entries of a dict."""
    found = {}
    for part, value in _parts(frame, subject, pattern):
        if value is None or not isinstance(part, cst.MatchAs) or part.pattern:
            return {}
        if part.name:
            found[part.name.value] = named(value)
    return found


def _parts(
    frame: Frame, subject: Value, node: cst.MatchPattern
) -> Iterator[tuple[cst.MatchPattern, Value | None]]:
    """Each inner pattern, and what it is matched with, if that is there."""
    if isinstance(node, cst.MatchMapping) and isinstance(subject, Dict):
        entries = containers.entries_of(frame, subject) or {}
        for entry in node.elements:
            yield entry.pattern, entries.get(hashable_key(frame.evaluate(entry.key)))
    elif isinstance(node, cst.MatchClass) and isinstance(subject, Instance) and not node.patterns:
        for field in node.kwds if frame.evaluate(node.cls) in subject.cls.lineage else ():
            yield field.pattern, frame.attribute(subject, field.key.value, frame.at(node))
