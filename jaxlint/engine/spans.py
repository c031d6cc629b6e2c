"""Moving every span that a result holds, wherever it is nested."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar, cast

from jaxlint.findings import Finding, Span

T = TypeVar("T")


def map_spans(value: T, move: Callable[[Span], Span]) -> T:
    result: Any = value
    if isinstance(value, Span):
        result = move(value)
    elif isinstance(value, Finding):
        result = Finding(*(map_spans(getattr(value, each.name), move) for each in fields(value)))
    elif isinstance(value, tuple | list):
        rebuild = getattr(value, "_make", type(value))
        result = rebuild(map_spans(item, move) for item in value)
    return cast(T, result)


def in_order(finding: Finding) -> tuple[object, ...]:
    """The sort key of a report: by file, then by place."""
    span = finding.span
    return span.filename, span.cell or 0, span.start, finding.code, span.end, finding.message
