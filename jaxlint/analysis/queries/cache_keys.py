"""What a jit makes of an argument: the parts that go into its cache key, and the traced leaves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeGuard

from jaxlint.analysis.index import hierarchy, switches, symbols
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.index.symbols import resolve
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.drift import Drift
from jaxlint.analysis.model.events import WrapperCalled
from jaxlint.analysis.model.lattice import MAX_NESTING, children
from jaxlint.analysis.model.layouts import function_in, layout_of
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    Array,
    Bound,
    Descriptor,
    Dict,
    Function,
    Imported,
    LibraryObject,
    Object,
    Partial,
    Scalar,
    Sequence,
    Value,
    Wrapped,
    Zipped,
    is_traced,
)
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import Repeat, changing_at
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.arrays import ARRAY_FUNCTIONS
from jaxlint.knowledge.higher_order import HIGHER_ORDER
from jaxlint.knowledge.objects import DTYPES

_LIBRARY_FUNCTIONS = ARRAY_FUNCTIONS | {name for name in HIGHER_ORDER if name.startswith("jax.")}


class Part(NamedTuple):
    value: Value
    role: Literal["leaf", "hashed", "structure"]
    """`structure`: static data of a pytree, which is compared but need not be hashed."""
    attribute: str = ""
    declared_at: Place | None = None


def parts(analysis: Analysis, passed: Passed) -> Iterator[Part]:
    value = passed.argument.value
    if passed.role == "static":
        yield from _compared(Part(value, "hashed"))
    elif passed.role in ("traced", "filtered"):
        for part in flatten(analysis, value):
            is_static_leaf = passed.role == "filtered" and not isinstance(part.value, Array)
            if part.role == "leaf" and is_static_leaf:
                part = part._replace(role="hashed")
            yield from (part,) if part.role == "leaf" else _compared(part)


def key_parts(
    analysis: Analysis, or_lowered: bool = False
) -> Iterator[tuple[WrapperCalled, Passed, Part]]:
    """Every value that some call puts into a jit's cache key."""
    for event in analysis.jit_calls(or_lowered):
        for passed in event.passed:
            yield from ((event, passed, p) for p in parts(analysis, passed) if p.role != "leaf")


def changing_sizes(
    analysis: Analysis, event: WrapperCalled, passed: Passed
) -> Iterator[tuple[Array | Sequence, Drift]]:
    """The arrays and lists in a traced argument that a running loop keeps resizing."""
    value = passed.argument.value
    if passed.role in ("traced", "filtered"):
        for each in (value, *children(value), *(part.value for part in flatten(analysis, value))):
            if isinstance(each, Array | Sequence) and (
                drift := changing_at(each.drift, event.region)
            ):
                yield each, drift


def flatten(analysis: Analysis, value: Value, depth: int = MAX_NESTING) -> Iterator[Part]:
    """Take `value` apart as `jax.tree.flatten` would. Unknown kinds of node yield nothing."""
    if not depth:
        return
    if isinstance(value, Dict) or (isinstance(value, Sequence) and value.kind in ("tuple", "list")):
        for child in children(value):
            yield from flatten(analysis, child, depth - 1)
    elif isinstance(value, Partial) and value.is_pytree:
        yield Part(value.function, "structure")
    elif isinstance(value, LibraryObject) and value.maker.is_leaf:
        yield Part(value, "leaf")
    elif isinstance(value, LibraryObject) and value.kind in ("pytree", "layer", "variable"):
        for name, held in value.parts.items():
            if name in value.maker.static:
                yield Part(held, "structure", name)
            elif name in value.maker.leaves:
                yield from (p._replace(attribute=name) for p in flatten(analysis, held, depth - 1))
    elif isinstance(value, Instance) and not analysis.is_plain_class(value.cls):
        yield from _flatten_instance(analysis, value, depth)
    elif not _is_module_like(analysis, value):
        yield Part(value, "leaf")


def _is_module_like(analysis: Analysis, value: Value) -> bool:
    """Equinox makes pytrees of its wrappers, and of its modules' bound methods."""
    if isinstance(value, Bound) and isinstance(value.receiver, Instance):
        return not analysis.is_plain_class(value.receiver.cls)
    return isinstance(value, Wrapped) and value.wrapper.compares_by_value


def _flatten_instance(analysis: Analysis, instance: Instance, depth: int) -> Iterator[Part]:
    if traits.flattening(instance.cls) == "static":
        yield Part(instance, "structure")
    elif traits.flattening(instance.cls) in ("fields", "custom") and not instance.is_stand_in:
        yield Part(instance.cls, "structure")
    dynamic, static = analysis.split(instance.cls)
    for name, value in instance.attributes.items():
        if traits.flattening(instance.cls) == "attributes":
            is_static = isinstance(value, Scalar | Function | Partial)
            is_module = isinstance(value, Instance) and traits.guards_state(value.cls)
            static, dynamic = {name: None} if is_static else {}, [name] * is_module
        if name in static:
            yield Part(value, "structure", name, static[name])
        elif name in dynamic:
            for part in flatten(analysis, value, depth - 1):
                yield part if part.attribute else part._replace(attribute=name)


def _compared(part: Part, depth: int = MAX_NESTING) -> Iterator[Part]:
    """`part`, and what its `==` looks into."""
    yield part
    value = part.value
    inner: list[Value] = []
    if isinstance(value, Sequence) and value.kind == "tuple":
        inner = list(children(value))
    elif isinstance(value, Instance) and traits.hashing(value.cls) == "fields":
        fields = traits.fields(value.cls).items()
        names = [name for name, field in fields if field.is_compared and field.is_plain]
        inner = [value.attributes[name] for name in names if name in value.attributes]
    for child in inner if depth else ():
        yield from _compared(part._replace(value=child), depth - 1)


def unhashable(value: Value) -> str | None:
    """What `value` is, in words, if `hash` refuses it."""
    if is_array(value):
        return "an array"
    if isinstance(value, LibraryObject) and value.kind == "namespace":
        return f"an instance of `{value.name}`"
    if isinstance(value, Dict):
        return "a dict"
    if isinstance(value, Sequence) and value.kind in ("list", "set"):
        return f"a {value.kind}"
    is_concrete = isinstance(value, Instance) and not value.is_stand_in
    if isinstance(value, Instance) and is_concrete and traits.hashing(value.cls) == "unhashable":
        return f"an instance of `{value.cls.name}`"
    return None


def is_array(value: Value) -> TypeGuard[Array]:
    return isinstance(value, Array) and bool(value.library) and value.is_single and not value.option


def is_an_iterator(value: Value) -> bool:
    """Or a view of a dict."""
    return isinstance(value, Zipped) or (isinstance(value, Sequence) and value.kind == "generator")


def untraceable_leaf(analysis: Analysis, value: Value) -> tuple[Part, str] | None:
    """The first leaf of `value` that JAX cannot make an array of, and what it is in words."""
    for part in flatten(analysis, value):
        what = _untraceable(analysis, part.value) if part.role == "leaf" else None
        if what and not _may_be_registered(analysis, part.value):
            return part, what
    if isinstance(value, LibraryObject) and value.maker.holds_function:
        return Part(value, "leaf"), f"an instance of `{value.name}`, which holds a function"
    return None


def _may_be_registered(analysis: Analysis, value: Value) -> bool:
    """By code that names no class of the project, so that no use of a class leads to it."""
    if isinstance(value, Scalar | Sequence):
        name = f"builtins.{getattr(value.kind, '__name__', value.kind)}"
    elif isinstance(value, Instance | LibraryObject):
        name = switches.ANY_CLASS if isinstance(value, Instance) else value.name
    else:
        return False
    return name in switches.registered_types(analysis.project, analysis.file.filename)


def _untraceable(analysis: Analysis, value: Value) -> str | None:
    if isinstance(value, Scalar):
        return "a string" if value.kind is str else None
    if isinstance(value, Instance):
        is_plain = analysis.is_plain_family if value.is_stand_in else analysis.is_plain_class
        return f"an instance of `{value.cls.name}`" if is_plain(value.cls) else None
    if isinstance(value, LibraryObject) and (value.kind == "namespace" or value.maker.is_leaf):
        return f"an instance of `{value.name}`"
    if isinstance(value, Imported) and value.name.dotted in DTYPES:
        return "a dtype"
    if isinstance(value, Class):
        return "a class"
    if isinstance(value, Sequence) and value.kind == "set":
        return "a set"
    if is_an_iterator(value):
        return "an iterator or a view"
    if isinstance(value, LibraryObject) and value.kind == "transformation":
        return f"a tuple of functions from `{value.name}`"
    is_function = isinstance(value, Function | Bound | Partial | Wrapped) or (
        isinstance(value, Imported) and value.name.dotted in _LIBRARY_FUNCTIONS
    )
    return "a function" if is_function else None


def origin_of(analysis: Analysis, event: WrapperCalled, passed: Passed) -> Place | None:
    """Where an argument was written, looking back through helpers that only hand it on."""
    value, place = passed.argument.value, passed.argument.place
    best = place if analysis.owns(place) else None
    for region in event.region.outward():
        if region.kind == "call" and region.call:
            if region.parent and region.parent.trace and is_traced(value):
                break  # What the caller wrote was no tracer yet.
            source = next((a for a in region.call.arguments if a.value is value), None)
            if source is None or source.place is None:
                break
            if analysis.owns(source.place):
                best = source.place
            elif analysis.is_for_a_client(region):
                return None  # The client wrote it, and its own check reports it.
    return best or (event.place if analysis.owns(event.place) else None)


def origin_in_loop(
    analysis: Analysis, event: WrapperCalled, passed: Passed, loop: Loop
) -> Place | None:
    """The same for a value that a loop changes."""
    is_ours = analysis.owns(loop.place) and not _is_a_client_of(analysis, event)
    is_ours = is_ours or _is_lent(analysis, event)
    nearest = analysis.anchor(event.place, event.region) if is_ours else None
    return origin_of(analysis, event, passed) or nearest


def _is_lent(analysis: Analysis, event: WrapperCalled) -> bool:
    """Whether this file gives the jit to another, which cannot tell what it is calling."""
    site = analysis.site_at(event.place)
    if site is None or analysis.is_for_a_client(event.region):
        return False
    calls = (each.call for each in event.region.outward() if analysis.owns(each.place))
    given = (each.value for call in calls if call for each in call.arguments)
    is_unknown_there = all(
        isinstance(each, symbols.Argument)
        for each in resolve(analysis.project, site.callee, site.block)
    )
    return is_unknown_there and (analysis.owns(event.wrapped.place) or event.wrapped in given)


def nearest_call(analysis: Analysis, repeat: Repeat) -> Place | None:
    """For a new value that another file gets from an object, where this file renews that."""
    owner = repeat.owner
    if owner.function and repeat.is_reused:
        return None  # The object serves a whole run, as an agent does.
    is_ours = analysis.owns(owner.function.definition.place if owner.function else owner.place)
    return analysis.anchor(repeat.use.place, repeat.use.region) if is_ours else None


def _is_a_client_of(analysis: Analysis, event: WrapperCalled) -> bool:
    """Whether the check of the event's own file may run the same root. It runs no script."""
    root = analysis.block_of(event.region.root.function)
    sites = (site for block in root.inward() for site in block.body.calls) if root else ()
    callees = (
        each for site in sites for each in resolve(analysis.project, site.callee, site.block)
    )
    return any(
        isinstance(each, Block) and each.filename == event.place.filename for each in callees
    )


def is_made_nearby(value: Object, event: WrapperCalled) -> bool:
    """Whether the function that uses `value` makes it too, rather than a factory that it calls."""
    maker = next((region for region in value.born.outward() if region.kind == "call"), None)
    return maker is None or event.region.is_within(maker)


def written_at(passed: Passed) -> Place | None:
    """The display that made a container, if the argument is one."""
    value = passed.argument.value
    return value.place if isinstance(value, Sequence) else None


def traced_plain_self(analysis: Analysis, jitted: Wrapped) -> Class | None:
    """The class of a decorated method whose `self` would be traced although it is no pytree."""
    method, row = function_in(jitted), jitted.wrapper
    traces_objects = row.cache and row.traces == "all" and not row.arrays_only
    if method is None or method.owner is None or not traces_objects:
        return None
    signature, _, static, _ = layout_of(jitted)
    first = signature.parameter(0) if signature else None
    if (
        isinstance(jitted.function, Descriptor)
        or method.decorated is not jitted
        or first is None
        or first.name != "self"
        or static is None
    ):
        return None
    cls = method.owner
    is_static = (
        "self" in static.names or 0 in static.positions or min(static.positions, default=0) < 0
    )
    if is_static or not analysis.is_plain_family(cls):
        return None
    # One with an abstract base may be meant only for subclasses that register themselves.
    block = analysis.session.block_of_class(cls)
    return (
        cls if not cls.library_bases or hierarchy.is_constructed(analysis.project, block) else None
    )
