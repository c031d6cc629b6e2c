"""Compiles that are thrown away, because what was compiled is made anew each time."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.analysis.model.calls import Argument
from jaxlint.analysis.model.events import FlowCalled, PropertyRead, WrapperCalled
from jaxlint.analysis.model.layouts import function_in, layers
from jaxlint.analysis.model.traits import CONSTRUCTORS
from jaxlint.analysis.model.values import Bound, Foreign, Object, Wrapped
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.identity import compiled_identity, new_identity
from jaxlint.analysis.queries.repetition import Repeat, is_eager, repetition
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import last_name
from jaxlint.knowledge import conventions


def rebuilt_jits(analysis: Analysis) -> Iterator[tuple[WrapperCalled, Repeat, Place]]:
    """Yield each such call, how it repeats, and the jit or the factory call to report."""
    looped = {event.wrapped for event in analysis.jit_calls() if _is_looped_over(event)}
    for event in analysis.jit_calls():
        jitted = event.wrapped
        if jitted in looped and not _is_looped_over(event):
            continue  # A warm-up. The calls in the loop say whether the compile is wasted.
        fresh = compiled_identity(jitted)
        repeat = repetition(analysis, fresh, event.region) if fresh else None
        if repeat is None or _is_initialiser(jitted):
            continue
        making = [r for r in jitted.born.outward(repeat.owner) if r.kind in ("call", "property")]
        if analysis.owns(jitted.place) and any(region.kind == "property" for region in making):
            continue  # The property is reported, whoever reads it.
        factories = [region.place for region in making if not event.region.is_within(region)]
        if place := analysis.anchor(factories[-1] if factories else jitted.place, event.region):
            yield event, repeat, place


def _is_looped_over(event: WrapperCalled) -> bool:
    """Whether the call is in a loop that began after the jit was made."""
    born = event.wrapped.born
    return any(region.loop and not born.is_within(region) for region in event.region.outward())


def is_per_call(analysis: Analysis, repeat: Repeat) -> bool:
    """Whether a function in the checked file is to blame, and not the loop that calls it."""
    function = repeat.owner.function
    return function is not None and analysis.owns(function.definition.place)


def is_dropped(event: WrapperCalled, repeat: Repeat) -> bool:
    """Whether the function that made the jit calls it once and lets it go."""
    jitted, function = event.wrapped, repeat.owner.function
    is_constructor = function is not None and function.definition.name in CONSTRUCTORS
    is_shared = len(jitted.call_sites) > 1 and repeat.loop is None
    return not (jitted.is_kept or repeat.is_reused or is_constructor or is_shared)


def _is_initialiser(jitted: Wrapped) -> bool:
    """`jit(model.init)` and the like: making parameters is a one-off."""
    function = function_in(jitted)
    names = [last_name(v.place.node) for v in layers(jitted) if isinstance(v, Bound) and v.place]
    names += [v.name.rpartition(".")[2] for v in layers(jitted) if isinstance(v, Foreign)]
    names.append(function.definition.name if function else "")
    return any(map(conventions.is_initialiser, names))


def movable(jitted: Wrapped, reported_at: Place) -> Place:
    """What has to move for the jit to be made once: a decorated `def`, or else an expression."""
    function = function_in(jitted)
    is_decorated = (
        function is not None
        and function.decorated is not None
        and jitted in layers(function.decorated)
    )
    return (
        function.definition.place
        if function and is_decorated and reported_at == jitted.place
        else reported_at
    )


def fresh_properties(analysis: Analysis) -> Iterator[tuple[Wrapped, Object]]:
    """Jits that a property makes anew each time it is read."""
    for event in analysis.events(PropertyRead):
        jitted = event.value
        fresh = compiled_identity(jitted) if jitted.wrapper.cache else None
        if fresh and fresh.born.is_within(event.activation) and not jitted.is_kept:
            is_memoised = any(r.kind == "once" for r in fresh.born.outward(stop=event.activation))
            if (
                analysis.owns(jitted.place)
                and not is_memoised
                and not analysis.is_always_traced(event.region)
            ):
                yield jitted, fresh


def rebuilt_body(analysis: Analysis, event: FlowCalled) -> tuple[Argument, Repeat] | None:
    """The callable that makes control flow compile on each pass of a loop, outside any trace."""
    if event.flow.recompiles == "never" or not is_eager(event.region):
        return None
    for argument, body in event.bodies:
        fresh = new_identity(body, event.flow.compares_by_value)
        if fresh and event.flow.recompiles == "always":
            fresh = Object(event.place, event.region)  # The wrapper that it makes for itself.
        repeat = repetition(analysis, fresh, event.region) if fresh else None
        if repeat and repeat.loop and not repeat.is_reused:
            return argument, repeat
    return None
