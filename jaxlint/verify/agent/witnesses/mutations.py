"""Does a trace change state that outlives it, and leave it changed?"""

from __future__ import annotations

import ast
import gc
import sys
import weakref
from collections import Counter
from collections.abc import Iterator
from types import CellType, FunctionType
from typing import Any, ClassVar, NamedTuple

from .. import captures, internals, sources, values
from ..journal import Journal
from ..plan import Target
from ..rewrite import Hook
from .base import Execution
from .effects import CountsRuns
from .errors import Raises
from .judgements import ANOTHER_PATH, Judgement, confirmed, refuted, unverified
from .snapshots import Snapshot, snapshot


class _Change(NamedTuple):
    variable: str
    """The global, if what changes is the dict of a module's."""
    before: Snapshot


class Mutation(CountsRuns, Raises):
    usual_error = "trace-level"
    _holders: ClassVar[Counter[int]] = Counter()
    """How many of these witnesses refer to an object, by its address."""

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._changed: dict[int, object] = {}
        self._changes: dict[int, _Change] = {}

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows()
        for kind in ("reach", "guard", "receiver"):
            yield from self._hooks(kind, self._fault)

    def see(self, role: str, value: Any) -> None:
        if not internals.is_tracing() or self.window is None or self.is_sated:
            return
        holder, variable = _holder_of(value) if role == "outer name" else (value, "")
        if id(holder) not in self._changed:
            self._changes[id(holder)] = _Change(variable, snapshot(self._part(holder, variable)))
            self._changed[id(holder)] = holder
            self._holders[id(holder)] += 1
            if self.is_on_the_findings_path():
                self.count("chances")

    def _part(self, holder: Any, variable: str) -> object:
        """What the line changes. Other lines may change the rest."""
        if isinstance(holder, CellType):
            return values.cell_contents(holder)
        if variable:
            return holder.get(variable)
        statement = sources.node_at(self._fault)
        nodes = (n for n in ast.walk(statement or ast.Pass()) if isinstance(n, ast.Attribute))
        stored = [n.attr for n in nodes if isinstance(n.ctx, ast.Store)]
        members = values.attributes(holder) if stored else {}
        return [members[name] for name in stored if name in members] or holder

    def leave(self, execution: Execution) -> None:
        while self._changed:
            held = [self._changed.popitem()[1]]
            self._holders[id(held[0])] -= 1
            change = self._changes.pop(id(held[0]))
            if not self._outlives_the_trace(held):
                self.count("inner")
            elif execution.error is None:
                self._count_change(self._part(held[0], change.variable), change.before)
        super().leave(execution)

    def _count_change(self, state: object, before: Snapshot) -> None:
        self.count("outer")
        has_changed = isinstance(state, Iterator) or snapshot(state) != before
        # The tracers of a trace that is still running may have been there all along.
        if (has_changed or not internals.is_tracing()) and captures.holds_tracer(state):
            self.count("leaked")
        elif has_changed:
            self.count("changed")

    def _outlives_the_trace(self, held: list[Any]) -> bool:
        """What only we still refer to was made within the trace, and may be changed freely."""
        alone, others = [object()], self._holders[id(held[0])]
        is_referred_to = sys.getrefcount(held[0]) - others > sys.getrefcount(alone[0])
        if not is_referred_to or self.counts["outer"]:
            return is_referred_to
        # The references may all come from garbage, such as the object's own cycle.
        if type(held[0]).__weakrefoffset__ and not others:
            reference = weakref.ref(held.pop())
            gc.collect()
            held.append(reference())
            return held[0] is not None
        gc.collect()
        return sys.getrefcount(held[0]) - others > sys.getrefcount(alone[0])

    def _weigh_change(self) -> Judgement | None:
        if self.counts["changed"] and self.counts["skipped"]:
            return confirmed(self._runs())
        if self.counts["changed"] and "loop" in self.facts:
            return confirmed(self.facts["loop"])
        return None

    def weigh(self) -> Judgement | None:
        counts = self.counts
        if counts["raised"]:
            return confirmed(f"raised {self.facts['error']}")
        if counts["leaked"]:
            return confirmed(f"this line left a tracer behind after the trace; {self._runs()}")
        if judgement := self._weigh_change():
            return judgement
        if counts["raised another"]:
            return None
        if counts["inner"] and not counts["outer"]:
            evidence = "what this line changes does not outlive the trace"
            return refuted(evidence) if counts["chances"] else ANOTHER_PATH
        if counts["outer"] and not counts["changed"]:
            return unverified(
                "undone: what this line changes looked the same after the trace",
                "it is sound if the traced code takes the change back",
            )
        return self._weigh_too_little()


class LeakedTracer(Mutation):
    """That the line runs only while tracing is no fault, if no tracer stays."""

    def _weigh_change(self) -> Judgement | None:
        if not self.counts["changed"]:
            return None
        return unverified(
            "no tracer left: what this line changes held none after the trace",
            "it is sound if the traced code takes the tracer back",
        )


def _holder_of(reader: FunctionType) -> tuple[object, str]:
    """What holds the variable that a function reads: a cell, or the globals under a name."""
    if reader.__closure__:
        return reader.__closure__[0], ""
    return reader.__globals__, reader.__code__.co_names[0]
