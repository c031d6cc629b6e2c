"""Findings as plain JSON values, and back, checked against their declared types."""

from dataclasses import fields
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from jaxlint.catalog import RULES
from jaxlint.findings import Finding


def to_plain(finding: Finding) -> list[object]:
    """`json` writes the named tuples inside as lists."""
    return [getattr(finding, each.name) for each in fields(finding)]


def from_plain(value: object) -> Finding:
    """Raise `ValueError` unless `value` has exactly the shape of a finding."""
    finding: Finding = _build(Finding, value)
    if finding.code not in RULES:
        raise ValueError(finding.code)
    return finding


@cache
def _field_types(record: type) -> tuple[Any, ...]:
    return tuple(get_type_hints(record).values())


def _build(kind: Any, value: Any) -> Any:
    origin, members = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        for member in members:
            try:
                return _build(member, value)
            except ValueError:
                continue
    elif value in members if origin is Literal else type(value) is kind:
        return value
    elif origin is tuple and isinstance(value, list):
        kinds = members[:1] * len(value) if members[-1] is ... else members
        return tuple(_build(*pair) for pair in zip(kinds, value, strict=True))
    elif origin is None and isinstance(value, list) and _field_types(kind):
        return kind(*(_build(*pair) for pair in zip(_field_types(kind), value, strict=True)))
    raise ValueError(value)
