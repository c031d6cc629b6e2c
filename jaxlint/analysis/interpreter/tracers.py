"""How values become traced on the way into a trace, and arrays on the way out."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace

from jaxlint.analysis.interpreter import counters, declared
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.events import Consumer, Need, ValueNeeded
from jaxlint.analysis.model.lattice import MAX_NESTING, is_number, leaves, traced_among
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Dict,
    Imported,
    LibraryObject,
    Partial,
    Scalar,
    Sequence,
    Step,
    Unknown,
    Value,
    constant_of,
    identity_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.classes import ARRAY_TYPES, MAYBE_NUMBER_TYPES
from jaxlint.knowledge.derivatives import DROP_THE_DERIVATIVE, TAKE_THE_VALUE
from jaxlint.knowledge.objects import DECLARED_OBJECTS
from jaxlint.knowledge.python import NUMBER_TYPES

_TRACED_AS_A_WHOLE = ("pytree", "variable")


def need_value(
    frame: Frame,
    value: Value,
    need: Need,
    consumer: Consumer,
    subject: Place,
    place: Place | None = None,
) -> bool:
    """Python has to know `value` here. Say whether it cannot, as it is traced."""
    region = frame.region
    if region.follows_a_derivative:
        return _drops_the_derivative(
            frame, ValueNeeded(place or subject, value, need, consumer, subject)
        )
    if isinstance(value, Scalar):
        is_notable = value.drift is not None and region.compiled is not None
    else:
        is_notable = isinstance(value, Array) and value.library == "jax"
        frame.may_wait()
    if is_notable and (region.traced or not is_traced(value)):
        frame.record(ValueNeeded(place or subject, value, need, consumer, subject))
        frame.session.tally.tracers_needed += is_traced(value)
    return is_traced(value)


def _drops_the_derivative(frame: Frame, event: ValueNeeded) -> bool:
    kind, name, _ = event.consumer
    is_converted = event.need == "host" and kind != "numpy-index" and name not in TAKE_THE_VALUE
    if not is_traced(event.value) or not (
        is_converted or kind == "format" or name in DROP_THE_DERIVATIVE
    ):
        return False
    trace = frame.region.traced.trace if frame.region.traced else None
    assert trace is not None and trace.drops is not None
    event.region, event.guard = frame.region, frame.guard
    trace.drops.append(event)
    frame.session.tally.tracers_needed += 1
    return True


def if_differentiable(frame: Frame, result: Value, is_differentiable: bool) -> Value:
    """Under plain `grad`, any other operation may give a plain array."""
    is_lost = not is_differentiable and frame.region.follows_a_derivative
    return UNKNOWN if is_lost and traced_among([result]) else result


def tracer(origin: Step, is_single: bool = True, same_as: Value | None = None) -> Array:
    return Array("jax", None, origin, is_single, same_as=same_as)


def computed(frame: Frame, source: Array | None, place: Place) -> Array:
    """The result of a JAX operation: a tracer if `source` is one, or if everything here is."""
    is_staged = frame.region.staged and not frame.guard
    if is_staged and (source is None or source.option):
        origin: Step | None = Step(place, "while tracing, every JAX operation gives a tracer")
    else:
        origin = source.origin if source else None
    frame.session.tally.traced_operations += origin is not None
    return Array("jax", place, origin)


def derived(frame: Frame, source: Array, is_single: bool = True, is_boolean: bool = False) -> Array:
    frame.session.tally.traced_operations += 1
    dtype = "bool" if is_boolean else None
    origin = None if is_boolean and frame.region.follows_a_derivative else source.origin
    return Array("jax", None, origin, is_single, dtype, None, source.option)  # type: ignore[arg-type]


def as_an_array(frame: Frame, value: Value) -> Value:
    """For a value that is used as only an array can be."""
    source = value.comes_from if is_unknown(value) and frame.region.staged else None
    return derived(frame, source) if source else value


def as_part(frame: Frame, owner: Value, key: Hashable, part: Array) -> Array:
    """Give an item or a field the identity that it had when it was last taken out."""
    if identity := identity_of(owner):
        part.same_as = frame.session.part(identity, key, part)
    return part


def map_leaves(
    frame: Frame, value: Value, convert: Callable[[Value], Value], depth: int = MAX_NESTING
) -> Value:
    """Rebuild the built-in containers in `value`, as a trip through JAX does."""
    if not isinstance(value, Sequence | Dict):
        return convert(value)
    tally = frame.session.tally
    tally.steps += len(value.items or ())
    is_flat = isinstance(value, Sequence) and value.kind in ("set", "generator")
    if not depth or is_flat or (depth < MAX_NESTING - 1 and tally.steps > frame.session.step_limit):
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
        if isinstance(leaf, Array) and leaf.library:
            return leaf if leaf.origin else leaf.view(origin, None)
        if isinstance(leaf, LibraryObject):
            has_state = leaf.kind in _TRACED_AS_A_WHOLE or leaf.maker.mutators
            if arrays_only or not has_state:
                return leaf
            parts = leaf.parts | {k: map_leaves(frame, v, convert) for k, v in leaf.data.items()}
            return replace(leaf, born=frame.region, traced=origin, parts=parts)
        if isinstance(leaf, Instance):
            if traits.flattening(leaf.cls) == "leaf":
                return leaf if arrays_only else UNKNOWN
            return replace(
                leaf,
                born=frame.region,
                attributes=dict(leaf.attributes),
                traced=origin,
                traces_arrays_only=arrays_only,
                untraced=frozenset(),
            )
        if isinstance(leaf, Partial) and leaf.is_pytree:
            bound = [argument.holding(UNKNOWN) for argument in leaf.call.positional]
            keywords = {k: argument.holding(UNKNOWN) for k, argument in leaf.call.keywords.items()}
            return replace(leaf, call=leaf.call.having(bound, keywords))
        if arrays_only or constant_of(leaf) is None:
            return leaf
        if is_number(leaf):
            return Array("jax", None, origin, shape=())
        is_vague = isinstance(leaf, Array) or (isinstance(leaf, Scalar) and leaf.kind is None)
        if not (is_unknown(leaf) or is_vague):
            return UNKNOWN
        traced = tracer(origin, False, identity_of(leaf))
        traced.drift = leaf.drift if isinstance(leaf, Array) else None
        return traced

    return map_leaves(frame, value, convert)


def without_shapes(frame: Frame, value: Value) -> Value:
    """For tracers that may have lost an axis to `vmap` or the like."""

    def convert(leaf: Value) -> Value:
        if not (is_traced(leaf) and leaf.shape):
            return leaf
        return replace(leaf.view(leaf.origin, leaf.option), shape=None)

    has_shapes = any(is_traced(each) and each.shape for each in leaves(value))
    return map_leaves(frame, value, convert) if has_shapes else value


def as_rebuilt(frame: Frame, value: Value) -> Value:
    """A pytree whose leaves go through JAX as they are. What holds them is a copy."""

    def convert(leaf: Value) -> Value:
        if not isinstance(leaf, Instance) or traits.guards_state(leaf.cls):
            return leaf
        if traits.flattening(leaf.cls) == "leaf":
            return leaf
        attributes = {
            name: map_leaves(frame, held, lambda child: child)
            for name, held in leaf.attributes.items()
        }
        return replace(leaf, born=frame.region, attributes=attributes)

    return map_leaves(frame, value, convert)


def as_result(
    frame: Frame, value: Value, call: Call, is_staged: bool, arrays_only: bool = False
) -> Value:
    """What the caller of a trace gets, in a frame that is back outside it.

    `is_staged`: the result comes out of a program, and so every leaf of it is an array.
    """
    outer, place, source = frame.region, call.place, None
    if is_staged and outer.staged and not (arrays_only or frame.guard):
        source = traced_among(each.value for each in call.arguments)

    def convert(leaf: Value, depth: int = 2) -> Value:
        if (
            isinstance(leaf, Array)
            and leaf.library
            and identity_of(leaf) in frame.session.used_keys
        ):
            return leaf.view(leaf.origin if outer.staged else None, None)  # It is still used up.
        if identity_of(leaf) in frame.session.key_holders:
            return Unknown(same_as=identity_of(leaf))
        if isinstance(leaf, Array) and leaf.library:
            if outer.staged and leaf.origin:
                return Array("jax", None, leaf.origin, leaf.is_single, leaf.dtype)
            is_changing = leaf.drift or (outer.is_rehearsal and counters.is_resized(frame, leaf))
            if outer.traced or not (leaf.is_single or is_changing):
                return UNKNOWN
            return counters.sized_like(frame, Array("jax" if leaf.is_single else None, place), leaf)
        if isinstance(leaf, Instance) and depth and traits.flattening(leaf.cls) == "fields":
            attributes = {
                name: held
                if traits.is_static_field(leaf.cls, name)
                else map_leaves(frame, held, lambda child: convert(child, depth - 1))
                for name, held in leaf.attributes.items()
            }
            traced = leaf.traced if outer.staged else None
            return replace(leaf, born=outer, attributes=attributes, traced=traced)
        if isinstance(leaf, LibraryObject):
            parts = leaf.parts | {k: map_leaves(frame, v, convert) for k, v in leaf.data.items()}
            traced = leaf.traced if outer.staged else None
            return replace(leaf, born=outer, traced=traced, parts=parts)
        if source and (is_unknown(leaf) or is_number(leaf)):
            return tracer(Step(place, "this gives tracers", source.origin), is_number(leaf))
        is_kept = constant_of(leaf) is None or (arrays_only and isinstance(leaf, Scalar))
        return leaf if is_kept else UNKNOWN

    return map_leaves(frame, value, convert)


def as_annotated(
    frame: Frame,
    value: Value,
    annotation: tuple[Place, Scope] | None,
    origin: Step,
    arrays_only: bool,
) -> Value:
    """A traced argument or field of which only the annotation is known."""
    kind = declared.evaluate(frame, *annotation) if annotation else UNKNOWN
    if annotation and declared.holds_refs(frame, *annotation):
        return UNKNOWN
    if isinstance(kind, Imported):
        name = kind.name.dotted
        may_be_number = name in MAYBE_NUMBER_TYPES or name in NUMBER_TYPES
        if (name in ARRAY_TYPES or may_be_number) and not (arrays_only and may_be_number):
            return tracer(origin, True, identity_of(value))
        if name in DECLARED_OBJECTS:
            made = LibraryObject(None, frame.region, DECLARED_OBJECTS[name], name)
            return as_traced(frame, made, origin, arrays_only)
        if name == "builtins.str":
            return UNKNOWN
    if isinstance(kind, Class) and traits.is_integer(kind):
        return value if arrays_only else tracer(origin, True, identity_of(value))
    if isinstance(kind, Class) and traits.flattening(kind) != "leaf":
        stand_in = Instance(None, frame.region, kind, state="unbuilt", is_stand_in=True)
        stand_in.is_declared = True
        return as_traced(frame, stand_in, origin, arrays_only)
    return value if arrays_only else tracer(origin, False, identity_of(value))
