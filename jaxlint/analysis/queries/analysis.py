"""The finished analysis of one file, as rules see it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from jaxlint.analysis.interpreter import instances
from jaxlint.analysis.interpreter.frame import Session
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.events import Event, WrapperCalled
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Class
from jaxlint.analysis.syntax.fragments import Place

E = TypeVar("E", bound=Event)


class Analysis:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._events: defaultdict[type, list[Any]] = defaultdict(list)
        self._only_traced: dict[Region, bool] = {}
        self._plain: dict[Class, bool] = {}
        for event in session.events:
            self._events[type(event)].append(event)

    def events(self, kind: type[E]) -> list[E]:
        return self._events[kind]

    def faults(self, kind: type[E]) -> Iterator[E]:
        """The events of a kind, except where the code expects an error or checks for tracers."""
        return (event for event in self._events[kind] if not event.is_guarded)

    def jit_calls(self) -> Iterator[WrapperCalled]:
        return (event for event in self.events(WrapperCalled) if event.wrapped.wrapper.cache)

    @cached_property
    def has_tests(self) -> bool:
        """Whether this is a module of tests, whose other functions nobody else calls."""
        target = self._session.importer.target
        return "test" in os.path.basename(target.filename) and "def test" in target.text

    def owns(self, place: Place | None) -> bool:
        return place is not None and place.filename == self._session.filename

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
        if self.owns(event.place):
            return event.place
        traced = event.region.traced
        if not (or_called_here or (traced and traced.trace and self.owns(traced.trace.place))):
            return None
        # Another file's author may know that a branch is never taken under a trace.
        branches = (r for r in event.region.outward(stop=traced) if r.kind in ("branch", "once"))
        is_certain = all(self.owns(branch.place) for branch in branches)
        return self.anchor(event.place, event.region) if is_certain else None

    def visible_calls(self, root: Region) -> list[Region]:
        """Where the function that `root` supposes to be called is really called."""
        if root.function is None:
            return []
        definition = root.function.definition
        return [
            region
            for region in self._session.activations.get(definition, ())
            if region.root.function is None or region.root.function.definition is not definition
        ]

    def is_always_traced(self, region: Region) -> bool:
        """Whether, as far as the file shows, this code runs only while a program is being built.

        `vmap` alone builds none: its function runs again, and compiles again, on every call.
        """
        root = region.root
        if region.staged or root.uses_mapped_axis or root.kind != "entry":
            return region.staged is not None or root.uses_mapped_axis
        if root not in self._only_traced:
            self._only_traced[root] = True  # A cycle of calls adds no way in from outside.
            ways_in = self.visible_calls(root) or [root.enclosing or root]
            self._only_traced[root] = all(map(self.is_always_traced, ways_in))
        return self._only_traced[root]

    def is_plain_class(self, cls: Class) -> bool:
        """Whether JAX certainly takes an instance for a leaf."""
        if cls not in self._plain:
            self._plain[cls] = traits.flattening(cls) == "leaf" and not self._may_be_registered(cls)
        return self._plain[cls]

    def _may_be_registered(self, cls: Class) -> bool:
        importer = self._session.importer
        homes = {cls.place.fragment.module.outline, importer.target}
        # A registration of a variable, as in a loop or a helper, may be of any class nearby.
        if any(
            n == cls.name or n.islower() for o in homes for n in traits.registered_names(o.text)
        ):
            return True
        others = (other for home in homes for other in importer.loaded_with(home))
        return any(cls.name in traits.registered_names(other.text) for other in others)

    def split(self, cls: Class) -> tuple[list[str], list[str]]:
        """The attributes of a pytree class that are children, and those that are static."""
        return instances.split(self._session.frame_at(cls.place), cls)
