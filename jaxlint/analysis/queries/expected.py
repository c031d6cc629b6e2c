"""Parameters of a jit that are meant for what it cannot take, where no call shows what they get."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from jaxlint.analysis.index import hierarchy
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import KindExpected
from jaxlint.analysis.model.values import Value, is_unknown
from jaxlint.analysis.queries import cache_keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place


def untraceable(analysis: Analysis) -> Iterator[tuple[KindExpected, str]]:
    """Each with what it is meant for, in words."""
    for event in _unshown(analysis, "traced"):
        found = cache_keys.untraceable_leaf(analysis, event.example)
        if found and found[0].value is event.example and _exists(analysis, event.example):
            yield event, found[1]


def static_arrays(analysis: Analysis) -> Iterator[KindExpected]:
    return (each for each in _unshown(analysis, "static") if cache_keys.is_array(each.example))


def place_of(analysis: Analysis, event: KindExpected) -> Place | None:
    """The parameter, or where that is in another file, the argument."""
    passed = event.passed
    own = passed.parameter.place if passed.parameter else None
    return next(filter(analysis.owns, (own, passed.argument.place)), None)


def _unshown(analysis: Analysis, role: Literal["static", "traced"]) -> Iterator[KindExpected]:
    for event in analysis.events(KindExpected):
        calls = analysis.calls_of(event.jitted)
        given = (p for call in calls for p in call.passed if p.parameter == event.passed.parameter)
        if event.passed.role == role and all(is_unknown(p.argument.value) for p in given):
            yield event


def _exists(analysis: Analysis, example: Value) -> bool:
    """A class that the project never builds may only name what its users' pytrees look like."""
    cls = analysis.session.block_of_class(example.cls) if isinstance(example, Instance) else None
    return cls is None or hierarchy.is_constructed(analysis.project, cls)
