"""Compiles that are thrown away, because what was compiled is made anew each time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from jaxlint.analysis.index import novelty
from jaxlint.analysis.index.facts import Attribute
from jaxlint.analysis.model.calls import Argument
from jaxlint.analysis.model.events import (
    Escaped,
    Event,
    FlowCalled,
    PropertyRead,
    WrapperCalled,
    WrapperMade,
)
from jaxlint.analysis.model.identity import called_identity, compiled_identity
from jaxlint.analysis.model.layouts import function_in, layers
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Object, Obtained, Routine, Wrapped, is_unknown
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import Repeat, any_happens_once, repetition
from jaxlint.analysis.syntax.fragments import Place


class Rebuilt(NamedTuple):
    jitted: Wrapped
    repeat: Repeat
    place: Place
    """The jit, or the call of the factory that makes it."""
    is_per_call: bool
    """Whether a function in the checked file is to blame, and not the loop that calls it."""


@lru_cache(maxsize=1)  # Two rules share it.
def rebuilt_jits(analysis: Analysis) -> list[Rebuilt]:
    found = []
    for jitted, uses in _uses(analysis).items():
        fresh = compiled_identity(jitted) or _obtained(analysis, jitted)
        cache = _cache_of(analysis, jitted, fresh) if fresh else None
        if fresh and cache:
            fresh = replace(fresh, born=cache)  # It is as new as the cache that keeps it.
        repeats = [r for use in uses if fresh and (r := repetition(analysis, fresh, use))]
        # Beside calls in a loop, another call is a warm-up.
        for repeat in [each for each in repeats if each.is_reused] or repeats:
            repeat.is_on_demand = cache is not None
            repeat.is_reused |= isinstance(repeat.use, Escaped) or isinstance(
                jitted.function, Routine
            )
            if place := _reported_at(analysis, jitted, repeat):
                function = repeat.owner.function
                is_per_call = function is not None and analysis.owns(function.definition.place)
                found.append(Rebuilt(jitted, repeat, place, is_per_call))
    return found


def _cache_of(analysis: Analysis, jitted: Wrapped, fresh: Object) -> Region | None:
    """Where the object was made that makes `fresh` on first use, and alone keeps its jit."""
    stores = [each for each in analysis.escapes_of(jitted) if each.way != "returned"]
    holder = stores[0].holder if stores else None
    if holder is None or any(each.holder is not holder for each in stores):
        return None
    making = takewhile(lambda each: not holder.is_within(each), fresh.born.outward())
    is_in_sight = holder.root is fresh.born.root and holder.kind != "module"
    return holder if is_in_sight and any_happens_once(analysis, making) else None


def _obtained(analysis: Analysis, jitted: Wrapped) -> Obtained | None:
    """For `jit(env.step)` or `jit(make())`, where only the index may know what that gives."""
    is_unseen = is_unknown(jitted.function) and jitted.wrapper.cache is not None
    site = analysis.site_at(jitted.place) if is_unseen and jitted.subject else None
    source = novelty.source_of(site) if site else None
    is_a_method = isinstance(source, Attribute)
    if not (site and source) or (is_a_method and jitted.wrapper.cache == "equality"):
        return None
    is_new = novelty.is_new(analysis.project, source, site.block)
    return (
        None
        if is_new is False
        else Obtained(jitted.subject, jitted.born, is_a_method, bool(is_new))
    )


def _uses(analysis: Analysis) -> dict[Wrapped, list[Event]]:
    """For each jit: the calls that compile it, or else where it goes to code that will."""
    uses: dict[Wrapped, list[Event]] = {}
    for call in analysis.events(WrapperCalled):
        if call.wrapped.wrapper.cache and call.stage != "lowered":
            uses.setdefault(_successor(analysis, call) or call.wrapped, []).append(call)
    for flow in analysis.events(FlowCalled):
        if jitted := mapped_jit(flow):
            uses[jitted] = [flow]
    for escape in analysis.events(Escaped):
        if escape.way == "handed":
            uses.setdefault(escape.jitted, [escape])
    return uses


def _successor(analysis: Analysis, call: WrapperCalled) -> Wrapped | None:
    """For a jit that the last pass left: the one that this pass is sure to leave in its place."""
    jitted = call.wrapped
    if not jitted.born.is_rehearsal or call.region.is_rehearsal:
        return None
    passes = (call.region.pass_of(each.loop) for each in jitted.born.outward() if each.loop)
    current = next(filter(None, passes), None)
    later = (each.wrapped for each in analysis.events(WrapperMade) if each.place == jitted.place)
    return next(
        (
            each
            for each in later
            if current and each.born.is_within(current) and not each.born.may_be_skipped(current)
        ),
        None,
    )


def mapped_jit(event: FlowCalled) -> Wrapped | None:
    """A jit that is made just to be given to `lax.map` or the like, and so saves nothing."""
    body = event.bodies[0][1] if event.bodies and event.flow.recompiles == "always" else None
    is_local = isinstance(body, Wrapped) and body.born.activation is event.region.activation
    return body if isinstance(body, Wrapped) and body.wrapper.cache and is_local else None


def _reported_at(analysis: Analysis, jitted: Wrapped, repeat: Repeat) -> Place | None:
    use = repeat.use.region
    making = [r for r in jitted.born.outward(repeat.owner) if r.kind in ("call", "property")]
    if not jitted.born.is_within(repeat.owner):
        making = []
    is_read = (each.value is jitted for each in analysis.events(PropertyRead))
    if any(region.kind == "property" for region in making) and any(is_read):
        return None  # The property is reported, whoever reads it.
    factories = [region.place for region in making if not use.is_within(region)]
    return analysis.anchor(factories[-1] if factories else jitted.place, use)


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


def fresh_properties(analysis: Analysis) -> Iterator[tuple[PropertyRead, Object]]:
    """Jits that a property makes anew each time it is read."""
    for event in analysis.events(PropertyRead):
        jitted = event.value
        fresh = compiled_identity(jitted) if jitted.wrapper.cache else None
        if fresh is None and (obtained := _obtained(analysis, jitted)) and obtained.is_sure:
            fresh = obtained
        if fresh and fresh.born.is_within(event.activation) and analysis.owns(jitted.place):
            yield event, fresh


def rebuilt_body(analysis: Analysis, event: FlowCalled) -> tuple[Argument, Repeat] | None:
    """The callable that makes control flow compile each time, if no trace is around it."""
    for argument, body in [] if mapped_jit(event) else event.bodies:
        fresh = called_identity(body, event.flow.compares_by_value)
        if event.flow.recompiles == "always":
            fresh = Object(event.place, event.region)  # The wrapper that it makes for itself.
        if repeat := repetition(analysis, fresh, event) if fresh else None:
            return argument, repeat
    return None


def first_use(analysis: Analysis, event: FlowCalled) -> Place:
    """Where the same control flow first gets the same functions, in the same pass or branch."""
    return _first_uses(analysis)[_use_of(event)]


@lru_cache(maxsize=1)
def _first_uses(analysis: Analysis) -> dict[object, Place]:
    return {_use_of(event): event.place for event in reversed(analysis.events(FlowCalled))}


def _use_of(event: FlowCalled) -> object:
    return event.region, event.name, *(body for _, body in event.bodies)
