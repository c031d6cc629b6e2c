"""Strings and enum members that are known, and so decide a branch or name an entry."""

from __future__ import annotations

from collections.abc import Iterable

from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.lattice import hashable_key
from jaxlint.analysis.model.values import (
    UNSET,
    LibraryObject,
    Scalar,
    Sequence,
    Value,
    constant,
    constant_of,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.python import ENUM_AUTO, PURE_TEXT_METHODS


def enum_member(cls: Class, defined: Value | None, place: Place) -> Instance | None:
    is_numbered = isinstance(defined, LibraryObject) and defined.name == ENUM_AUTO
    if not (traits.is_enum(cls) and (is_numbered or isinstance(defined, Scalar))):
        return None
    member = Instance(place, cls.born, cls)
    if isinstance(defined, Scalar):
        if not (traits.member(cls, "__new__") or traits.member(cls, "__init__")):
            member.attributes["value"] = defined
        member.enum_key = constant_of(defined)  # A second name for a value is the same member.
    else:
        member.enum_key = defined
    return member


def are_equal(left: Value, right: Value) -> bool | None:
    """None unless both are constants, or members of one enum."""
    if isinstance(left, Instance) and isinstance(right, Instance):
        one, other = left.enum_key, right.enum_key
        is_plain = left.cls is right.cls and not traits.member(left.cls, "__eq__")
        if type(one) is not type(other) or not is_plain:
            return None
    else:
        one, other = _compared_as(left), _compared_as(right)
    return None if one is UNSET or other is UNSET else bool(one == other)


def _compared_as(value: Value) -> object:
    if not isinstance(value, Instance):
        return constant_of(value)
    is_its_text = traits.is_text(value.cls) and not traits.member(value.cls, "__eq__")
    return value.enum_key if is_its_text and "value" in value.attributes else UNSET


def is_among(value: Value, container: Value) -> bool | None:
    part, text = constant_of(value), constant_of(container)
    if isinstance(part, str) and isinstance(text, str):
        return part in text
    if not (isinstance(container, Sequence) and container.items):
        return None
    return any_of(are_equal(value, each) for each in container.items)


def any_of(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return True if True in found else None if None in found else False


def each_key(frame: Frame, key: Value) -> tuple[str, ...]:
    """All the strings that a loop over a dict makes it, unless a test picks among them."""
    if not (isinstance(key, Scalar) and key.each_of):
        return ()
    current = next((each for each in frame.region.outward() if each.loop), None)
    return key.each_of if current and not frame.region.may_be_skipped(current) else ()


def call_text_method(text: Scalar, name: str, call: Call) -> Value | None:
    given = [hashable_key(each.value) for each in call.positional]
    is_known = isinstance(text.constant, str) and UNSET not in given
    if name not in PURE_TEXT_METHODS or not is_known or call.keywords or call.is_open:
        return None
    try:
        return constant(getattr(text.constant, name)(*given))
    except TypeError:
        return None
