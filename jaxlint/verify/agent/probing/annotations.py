"""What an annotation says of a value that would fit it."""

from __future__ import annotations

import collections
import contextlib
import enum
import inspect
import re
import types
import typing
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "array", "count", "size", "number", "flag", "text", "function", "key", "shape", "items",
    "mapping", "record", "tuple", "instance", "optimizer", "reducer", "shaped", "constant",
]  # fmt: skip

SIZE = 4
_BY_TEXT: dict[str, Kind] = {
    r"(typing\.|collections\.abc\.)?Callable": "function",
    r"[\w.]*(PRNGKey|KeyArray)|(jaxtyping\.)?Key\[": "key",
    r"GradientTransformation": "optimizer",
    r"(typing\.|collections\.abc\.)?([Tt]uple|[Ll]ist|Sequence)\[int(, \.\.\.)?\]$": "shape",
    r"int$": "size",
    r"float$": "number",
    r"bool$": "flag",
    r"str$": "text",
}
_OPAQUE = ("builtins", "typing", "collections", "numpy", "jax", "jaxlib", "jaxtyping")


class Hint(NamedTuple):
    kind: Kind
    members: tuple[str, ...] = ()
    """A mapping's keys, a record's attributes, or a name for each item of a tuple."""
    detail: Any = None
    """An instance's class, a constant, or an array's shape and dtype."""
    methods: frozenset[str] = frozenset()
    """The members that are called."""


def from_annotation(annotation: Any, namespace: dict[str, Any]) -> Hint | None:
    if annotation is inspect.Parameter.empty:
        return None
    annotation = getattr(annotation, "__forward_arg__", annotation)
    if isinstance(annotation, str) and first_match(_BY_TEXT, annotation) != "key":
        with contextlib.suppress(Exception):
            annotation = eval(annotation, dict(namespace))
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, typing.Annotated):
        return from_annotation(next(a for a in arguments if a is not type(None)), namespace)
    if origin is Literal:
        return Hint("constant", detail=arguments[0])
    is_class = isinstance(annotation, type) and origin is None
    if kind := first_match(_BY_TEXT, annotation.__name__ if is_class else str(annotation)):
        return Hint(kind)
    if isinstance(getattr(annotation, "dim_str", None), str):
        return Hint("shaped", detail=(_shape(annotation.dim_str), _dtype(annotation.dtypes)))
    cls = origin or annotation
    if not isinstance(cls, type) or getattr(cls, "_is_protocol", False):
        return None
    if issubclass(cls, enum.Enum):
        return Hint("constant", detail=next(iter(cls), None))
    return None if cls.__module__.partition(".")[0] in _OPAQUE else Hint("instance", detail=cls)


def first_match(patterns: dict[str, Kind], text: str) -> Kind | None:
    return next((kind for pattern, kind in patterns.items() if re.match(pattern, text)), None)


def _shape(axes: str) -> tuple[int, ...]:
    """For jaxtyping's axes. Every named one gets the same length, so that any two agree."""
    shape = []
    for axis in axes.split():
        axis = axis.rpartition("=")[2].lstrip("#?")
        if axis.startswith("*") or axis == "...":
            continue
        try:
            shape.append(int(eval(axis, {}, collections.defaultdict(lambda: SIZE))))
        except Exception:
            shape.append(SIZE)
    return tuple(shape)


def _dtype(allowed: Any) -> str:
    names = [str(each) for each in allowed] if isinstance(allowed, (tuple, list)) else []
    usual = ("float32", "int32", "uint32", "complex64", "bool")
    return next((each for each in usual if each in names), names[0] if names else "float32")
