"""The finished analysis of one file, as rules see it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from jaxlint.analysis.index import contexts, eagerness, hierarchy, options, receivers, relevance
from jaxlint.analysis.index.contexts import Path
from jaxlint.analysis.index.facts import Block, CallSite, Extent
from jaxlint.analysis.interpreter import entries, instances
from jaxlint.analysis.interpreter.frame import Session
from jaxlint.analysis.interpreter.functions import STEPS_FOR_A_FILE
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Class, Instance, Split
from jaxlint.analysis.model.events import (
    Escaped,
    Event,
    HostValueRead,
    Printed,
    ValueNeeded,
    Waited,
    WrapperCalled,
)
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Function, Wrapped, is_concrete_array
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.findings import Span

E = TypeVar("E", bound=Event)


class Analysis:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.project = session.project
        self.file = session.modules[session.filename].file
        self.is_in_tests = session.is_in_tests
        self._events: defaultdict[type, list[Any]] = defaultdict(list)
        self._plain: dict[Class, bool] = {}
        self._sites: dict[Place, CallSite | None] = {}
        for event in session.events:
            self._events[type(event)].append(event)

    @property
    def is_complete(self) -> bool:
        return self.session.tally.steps < STEPS_FOR_A_FILE

    def events(self, kind: type[E]) -> list[E]:
        return self._events[kind]

    def jit_calls(self, or_lowered: bool = False) -> Iterator[WrapperCalled]:
        calls = (event for event in self.events(WrapperCalled) if event.wrapped.wrapper.cache)
        return (event for event in calls if or_lowered or event.stage == "run")

    def calls_of(self, jitted: Wrapped) -> list[WrapperCalled]:
        return self.session.calls.get(jitted, [])

    def escapes_of(self, jitted: Wrapped) -> list[Escaped]:
        return self.session.escapes.get(jitted, [])

    def may_have_other_callers(self, jitted: Wrapped) -> bool:
        return entries.may_have_other_callers(self.session, jitted)

    def owns(self, place: Place | Span | None) -> bool:
        session = self.session
        return place is not None and (
            place.filename == session.filename or session.is_whole_program
        )

    def is_for_a_client(self, region: Region) -> bool:
        """Whether it runs on behalf of a caller in another file."""
        return region.root in self.session.clients

    def anchor(self, place: Place | None, region: Region) -> Place | None:
        """`place` if it is in the checked file, or else the nearest call there that led to it."""
        if self.owns(place):
            return place
        calls = (r.place for r in region.outward() if r.kind in ("call", "trace", "property"))
        return next(filter(self.owns, calls), None)

    def anchor_under_trace(self, event: Event, or_called_here: bool = False) -> Place | None:
        """Where to report a fault in traced code, unless that is all another file's doing.

        `or_called_here`: the arguments given here may be to blame, whoever made the trace.
        """
        is_an_effect = isinstance(event, HostValueRead | Printed)  # Those take more than a `vmap`.
        around = event.region.staged if is_an_effect else event.region.traced
        trace = around.trace if around else None
        is_traced_here = trace is not None and self.owns(trace.place) and not trace.is_supposed
        if self.is_for_a_client(event.region) and (or_called_here or not is_traced_here):
            return None  # The client's own check reports it.
        is_ours = self.owns(event.place) or is_traced_here or or_called_here
        return self.anchor(event.place, event.region) if is_ours else None

    def block_of(self, function: Function | None) -> Block | None:
        return self.session.block_of(function.definition) if function else None

    def block_at(self, place: Place) -> Block:
        return self.session.modules[place.filename].file.block_at(place.span)

    def extent_of(self, place: Place) -> Extent:
        return self.session.modules[place.filename].file.extent(place.span)

    def site_at(self, place: Place) -> CallSite | None:
        """What the index knows of a call."""
        if place not in self._sites:
            self._sites[place] = self.session.modules[place.filename].file.site_at(place.span)
        return self._sites[place]

    def span_in(self, block: Block, extent: Extent) -> Span:
        return self.project.file_of(block).span(extent)

    def paths(self, region: Region) -> tuple[Path, ...]:
        """How the function at the root of `region` comes to be called."""
        block = self.block_of(region.root.function) or self.file.module
        return contexts.contexts(self.project, block)

    def paths_to(self, event: Event) -> tuple[Path, ...]:
        """The same, where a caller's options, or its overrides, may keep it from the event."""
        root = self.block_of(event.region.root.function) or self.file.module
        site = self.site_at(event.place)
        flags = site.setting.flags if site else ()
        for region in event.region.outward():
            called = self.block_of(region.function) if region.kind == "call" else None
            if called and called is not root:
                site = self.site_at(region.place) if region.place else None
                flags = (site and options.left_open(self.project, site, called, flags)) or ()
        methods = self._methods_on_self(event.region)
        return tuple(
            path
            for path in contexts.contexts(self.project, root, flags)
            if not path.calls or receivers.can_run(self.project, path.calls[0], methods)
        )

    def _methods_on_self(self, region: Region) -> list[Block]:
        """Those that are running for the `self` of the root, from the innermost out."""
        calls = [(r.call.value(0), r.function) for r in region.outward() if r.call and r.function]
        own = calls[-1][0] if calls and calls[-1][1] is region.root.function else None
        methods = (
            f for first, f in calls if first is own and isinstance(own, Instance) and f.owner
        )
        return [block for block in map(self.block_of, methods) if block and block.owner]

    def is_shown_eager(self, region: Region, call: Place) -> bool:
        """Whether the running functions themselves do what only works outside a trace."""
        if region.root.kind == "module" or not self._reading_regions.isdisjoint(region.outward()):
            return True
        calls = [each for each in region.outward() if each.kind == "call"]
        blocks = filter(None, (self.block_of(each.function) for each in calls))
        places = (call, *(each.place for each in calls[:-1] if each.place))
        return any(eagerness.runs_on_the_host(self.project, block) for block in blocks) or any(
            eagerness.feeds_the_host(self.project, site)
            for site in filter(None, map(self.site_at, places))
        )

    @cached_property
    def _reading_regions(self) -> set[Region]:
        reads = (each for each in self.events(ValueNeeded) if is_concrete_array(each.value))
        return {
            next(region for region in event.region.outward() if not region.loop)
            for event in (*reads, *self.events(Waited))
            if not event.guard
        }

    @cached_property
    def drivers(self) -> dict[Region | None, set[Wrapped]]:
        """The calls and branches that run jits again and again in a loop of their own."""
        found: dict[Region | None, set[Wrapped]] = {}
        for event in self.jit_calls():
            for region in event.region.outward(event.region.activation):
                if region.loop and region.loop.repeats and not event.wrapped.born.is_within(region):
                    found.setdefault(region.parent, set()).add(event.wrapped)
        return found

    def is_plain_class(self, cls: Class) -> bool:
        """Whether JAX certainly takes an instance for a leaf."""
        if cls not in self._plain:
            self._plain[cls] = traits.flattening(cls) == "leaf" and not (
                relevance.may_be_registered(self.project, self.session.block_of_class(cls))
            )
        return self._plain[cls]

    def is_plain_family(self, cls: Class) -> bool:
        """The same for an instance of any subclass. A mixin's subclasses may well be modules."""
        if not all(map(self.is_plain_class, [cls, *cls.subclasses])):
            return False
        project, block = self.project, self.session.block_of_class(cls)
        own = hierarchy.library_bases(project, block)
        return not any(
            any(base not in own for base in hierarchy.library_bases(project, each))
            or each.decorators
            or relevance.may_be_registered(project, each)
            for each in hierarchy.subclasses(project, block)
        )

    def split(self, cls: Class) -> Split:
        """The attributes of a pytree class that are children, and those that are static."""
        return instances.split(self.session.frame_at(cls.place), cls)
