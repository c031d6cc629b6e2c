"""How values become traced on the way into a trace, and arrays on the way out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import libcst as cst

from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.events import Concretized
from jaxlint.analysis.model.lattice import MAX_NESTING, is_number
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Class,
    Dict,
    Foreign,
    Imported,
    Instance,
    Partial,
    Scalar,
    Sequence,
    Step,
    Traced,
    Value,
    constant_of,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.classes import ARRAY_TYPES, STATIC_HOLDERS

_NUMBER_TYPES = frozenset({"builtins.bool", "builtins.int", "builtins.float"})


def concretize(
    frame: Frame,
    value: Traced,
    need: Literal["truth", "number", "host", "shape"],
    consumer: str,
    subject: Place,
    place: Place | None = None,
    name: str = "",
) -> None:
    if frame.region.traced is None or frame.is_guarded:
        return
    frame.record(Concretized(place or subject, value, need, consumer, subject, name))


def computed(frame: Frame, source: Traced | None, place: Place, is_boolean: bool = False) -> Value:
    """The result of a JAX operation: a tracer if `source` is one, or if everything here is."""
    if frame.region.staged and not frame.is_guarded and (source is None or source.option):
        origin = Step(place, "while tracing, every JAX operation gives a tracer")
    elif source:
        origin = source.origin
    else:
        return Array("jax", place, is_boolean=is_boolean)
    frame.session.traced_operations += 1
    return Traced(origin, True, is_boolean)


def derived(
    frame: Frame, source: Traced, is_array: bool = True, is_boolean: bool = False
) -> Traced:
    frame.session.traced_operations += 1
    return Traced(source.origin, is_array, is_boolean, source.option)


def map_leaves(
    frame: Frame, value: Value, convert: Callable[[Value], Value], depth: int = MAX_NESTING
) -> Value:
    """Rebuild the built-in containers in `value`, as a trip through JAX does."""
    if not isinstance(value, Sequence | Dict):
        return convert(value)
    if not depth or (isinstance(value, Sequence) and value.kind in ("set", "generator")):
        return UNKNOWN

    def inner(child: Value) -> Value:
        return map_leaves(frame, child, convert, depth - 1)

    element = inner(value.element) if value.items is None else UNKNOWN
    if isinstance(value, Dict):
        entries = None if value.items is None else {k: inner(v) for k, v in value.items.items()}
        return Dict(value.place, frame.region, entries, element)
    items = None if value.items is None else [inner(item) for item in value.items]
    return Sequence(value.place, frame.region, value.kind, items, element)


def as_traced(frame: Frame, value: Value, origin: Step, arrays_only: bool = False) -> Value:
    def convert(leaf: Value) -> Value:
        if isinstance(leaf, Traced):
            return leaf
        if isinstance(leaf, Array) and leaf.library:
            return Traced(origin, is_boolean=leaf.is_boolean)
        if isinstance(leaf, Foreign) and leaf.kind == "holder":
            return leaf if arrays_only else replace(leaf, traced=origin)
        if isinstance(leaf, Instance):
            if traits.flattening(leaf.cls) == "leaf":
                return leaf if arrays_only else UNKNOWN
            return replace(
                leaf,
                born=frame.region,
                attributes=dict(leaf.attributes),
                traced=origin,
                traces_arrays_only=arrays_only,
                watchers=None,
            )
        if isinstance(leaf, Partial) and leaf.is_pytree:
            bound = [argument.holding(UNKNOWN) for argument in leaf.call.positional]
            keywords = {k: argument.holding(UNKNOWN) for k, argument in leaf.call.keywords.items()}
            return replace(leaf, call=leaf.call.having(bound, keywords))
        if arrays_only or constant_of(leaf) is None or isinstance(leaf, Foreign):
            return leaf
        if is_number(leaf):
            return Traced(origin)
        is_vague = isinstance(leaf, Array) or (isinstance(leaf, Scalar) and leaf.kind is None)
        return Traced(origin, is_array=False) if is_unknown(leaf) or is_vague else UNKNOWN

    return map_leaves(frame, value, convert)


def as_result(frame: Frame, value: Value, place: Place, arrays_only: bool = False) -> Value:
    """What the caller of a trace gets, in a frame that is back outside it."""
    outer = frame.region

    def convert(leaf: Value, depth: int = 2) -> Value:
        if isinstance(leaf, Traced) or (isinstance(leaf, Array) and leaf.library):
            is_array = not isinstance(leaf, Traced) or leaf.is_array
            if outer.staged and isinstance(leaf, Traced):
                return Traced(leaf.origin, is_array, leaf.is_boolean)
            return Array("jax", place) if is_array and not outer.traced else UNKNOWN
        if isinstance(leaf, Instance) and depth and traits.flattening(leaf.cls) == "fields":
            attributes = {
                name: held
                if traits.is_static_field(leaf.cls, name)
                else map_leaves(frame, held, lambda child: convert(child, depth - 1))
                for name, held in leaf.attributes.items()
            }
            traced = leaf.traced if outer.staged else None
            return replace(leaf, born=outer, attributes=attributes, traced=traced, watchers=None)
        if isinstance(leaf, Foreign) and leaf.traced and not outer.staged:
            return replace(leaf, traced=None)
        is_kept = constant_of(leaf) is None or isinstance(leaf, Foreign)
        return leaf if is_kept or (arrays_only and isinstance(leaf, Scalar)) else UNKNOWN

    return map_leaves(frame, value, convert)


def as_annotated(
    frame: Frame, annotation: Place | None, scope: Scope, origin: Step, arrays_only: bool
) -> Value:
    """A traced argument or field of which only the annotation is known."""
    declared = _declared_type(frame, annotation, scope) if annotation else UNKNOWN
    if isinstance(declared, Imported):
        name = declared.name.dotted
        if name in ARRAY_TYPES and not (
            arrays_only and name.endswith(("Like", "Numeric", "Scalar"))
        ):
            return Traced(origin)
        if name in _NUMBER_TYPES and not arrays_only:
            return Traced(origin)
        if f"{name}.create" in STATIC_HOLDERS and not arrays_only:
            return Foreign(None, frame.region, "holder", name, traced=origin)
        if name == "builtins.str":
            return UNKNOWN
    if isinstance(declared, Class) and traits.flattening(declared) != "leaf":
        specimen = Instance(None, frame.region, declared, state="unbuilt", is_specimen=True)
        return as_traced(frame, specimen, origin, arrays_only)
    return UNKNOWN if arrays_only else Traced(origin, is_array=False)


def _declared_type(frame: Frame, annotation: Place, scope: Scope) -> Value:
    node = annotation.node
    if isinstance(node, cst.SimpleString) and node.raw_value.isidentifier():
        node = cst.Name(node.raw_value)
    if isinstance(node, cst.Subscript):
        node = node.value
    is_plain = isinstance(node, cst.Name | cst.Attribute)
    return frame.aside(annotation.fragment, scope).evaluate(node) if is_plain else UNKNOWN
