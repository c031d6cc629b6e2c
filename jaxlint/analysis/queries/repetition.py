"""Whether a value is made anew each time that it is used, and what repeats that."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import libcst as cst

from jaxlint.analysis.index import counting
from jaxlint.analysis.index.contexts import Path, repeating_loop
from jaxlint.analysis.index.dataflow import counts_passes
from jaxlint.analysis.index.facts import CallSite, LoopFacts, Once
from jaxlint.analysis.index.warm_ups import warm_up_of
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.drift import Drift
from jaxlint.analysis.model.events import Escaped, Event, WrapperCalled
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import Object
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.sweeps import facts_of, is_sweep, picks_the_program
from jaxlint.knowledge.python import CONSTRUCTORS


@dataclass(eq=False)
class Repeat:
    analysis: Analysis
    value: Object
    use: Event
    owner: Region
    """The pass of a loop, or the call of a function, that both makes and uses the value."""
    is_reused: bool
    """Whether `owner` uses one value many times."""
    loop: Loop | None = None
    """The loop that is seen to repeat `owner`. None: that is up to the callers of the root."""
    passes_a_sweep: bool = False
    """Whether a loop lies on the way whose every pass wants a program of its own."""
    is_on_demand: bool = False
    """Whether the value is made on first use, for a cache that is new each time."""

    @property
    def serves_a_run(self) -> bool:
        """Whether one compile is meant for much work: it is reused, or it belongs to an object."""
        return self.is_reused or self.is_set_up

    @property
    def is_set_up(self) -> bool:
        """Whether it is made as part of setting up a run, or an object."""
        makers = (region.function for region in self.value.born.outward(self.owner))
        own = self.use.wrapped if isinstance(self.use, WrapperCalled) else None
        drivers, around = self.analysis.drivers, self.use.region.outward(self.owner.parent)
        is_ahead_of_time = isinstance(self.use, WrapperCalled) and self.use.stage != "run"
        return (
            self.passes_a_sweep
            or is_ahead_of_time
            or (own is not None and own.makes_weights)
            or any(
                each.loop.counts_steps for each in self.use.region.outward(self.owner) if each.loop
            )
            or isinstance(self.use, Escaped)  # The unknown code may be a record that keeps it.
            or any(each is not own for region in around for each in drivers.get(region, ()))
            or isinstance(self.value, Instance)
            or any(each and each.definition.name in CONSTRUCTORS for each in makers)
        )

    @property
    def is_in_a_callable_object(self) -> bool:
        """Such an object is built once so that it can be called many times."""
        function = self.owner.function
        return function is not None and function.definition.name == "__call__"

    @property
    def makes_its_jit(self) -> bool:
        """Whether the jit is made anew too, and not only something that is passed to it."""
        return not isinstance(self.use, WrapperCalled) or self.use.wrapped.born.kind != "module"

    @property
    def is_counted(self) -> bool:
        """Whether what repeats it does the same work each time, as a loop that counts does."""
        if self.loop:
            return self.loop.is_counted
        caller, project = self.path.repeater if self.path else None, self.analysis.project
        loop = repeating_loop(project, caller) if caller else None
        if caller and (caller.how == "stepped" or warm_up_of(project, caller)):
            return True
        return bool(caller and loop and counts_passes(project, loop.iterable, caller.block))

    @property
    def is_one_of_a_series(self) -> bool:
        """Whether the loop that calls `owner` gives it what its model is built from."""
        function, (site, loop) = self.analysis.block_of(self.owner.function), self._call_in_a_loop()
        if not (function and site and loop):
            return False
        return picks_the_program(self.analysis, function, site, loop)

    def _call_in_a_loop(self) -> tuple[CallSite | None, LoopFacts | None]:
        """The call of `owner`, and the loop in the same function that repeats it."""
        if self.loop and self.owner.place:
            site = self.analysis.site_at(self.owner.place)
            found = facts_of(self.analysis, self.loop)
            if site and found and found[1] in site.setting.loops():
                return site, found[1]
        elif not self.loop and self.path and self.path.calls:
            caller = self.path.calls[0]
            if caller.how == "called" and self.owner.function is self.owner.root.function:
                return caller.site, repeating_loop(self.analysis.project, caller)
        return None, None

    def happens_once(self, region: Region) -> bool:
        """A branch that picks one pass of a loop still runs each time that the loop does."""
        is_repeated = self.loop or (self.path and self.path.frequency == "repeated")
        picked = _picked_pass(self.analysis, region) if is_repeated else None
        is_inside = picked and picked is not self.owner and picked.is_within(self.owner)
        return happens_once(self.analysis, region) and not is_inside

    @cached_property
    def is_shown_eager(self) -> bool:
        return self.analysis.is_shown_eager(self.use.region, self.use.place)

    @cached_property
    def untraced_paths(self) -> list[Path]:
        return [each for each in self.analysis.paths_to(self.use) if each.mode != "traced"]

    @cached_property
    def path(self) -> Path | None:
        """The callers that repeat it outside a trace, as far as is known, or else that may."""
        ranked = sorted(
            self.untraced_paths,
            key=lambda p: (p.frequency != "repeated", p.mode != "eager", p.is_obscured),
        )
        return next((p for p in ranked if p.frequency in ("repeated", "public")), None)


def repetition(analysis: Analysis, value: Object, use: Event) -> Repeat | None:
    """None if the value is made outside every loop and function around its use."""
    region = use.region
    # A rehearsal is a first pass, which is as real as any for what was made before it.
    if value.born.root is not region.root or (region.is_rehearsal and value.born.is_rehearsal):
        return None
    if analysis.is_for_a_client(region):
        return None  # The index tells of all the callers, and not only of those that were run.
    around_use = list(region.outward())
    common = next(each for each in value.born.outward() if each in around_use)
    common = _heir(value, around_use) or common
    is_reused = any(r.loop and r.loop.repeats for r in around_use[: around_use.index(common)])
    owner, passes_a_sweep = None, False
    picks = {r: picked for r in common.outward() if (picked := _picked_pass(analysis, r))}
    run_once = {r for branch, picked in picks.items() for r in branch.outward(picked.parent)}
    for each in common.outward():
        if each.loop and each.loop.repeats and each not in run_once:
            if not is_sweep(analysis, each, value, use, owner or each, is_reused):
                return Repeat(analysis, value, use, owner or each, is_reused, each.loop)
            passes_a_sweep = True
        elif each.kind == "call":
            owner = owner or each
    if owner is None and not passes_a_sweep:
        return None
    return Repeat(analysis, value, use, owner or region.root, is_reused, None, passes_a_sweep)


def _heir(value: Object, around_use: list[Region]) -> Region | None:
    """The pass that uses what the one before it has left, as each pass does."""
    passes = (each for each in around_use if each.loop and value.born.pass_of(each.loop))
    later = (each for each in passes if not value.born.is_within(each))
    return next((each for each in later if each.loop and value.place in each.loop.renews), None)


def changing_at(drift: Drift | None, use: Region) -> Drift | None:
    """How a loop that is on a later pass at `use` keeps changing a value, if one does."""
    if drift is None or use.is_rehearsal:
        return None
    afterwards = drift.source.afterwards
    if afterwards and drift.is_bare and not use.pass_of(drift.loop):
        drift = afterwards if afterwards.source.is_sure or drift.loop.may_end_early else drift
    return (
        drift if drift.loop.repeats and use.pass_of(drift.loop) and drift.keeps_changing else None
    )


def happens_once(analysis: Analysis, region: Region) -> bool:
    """Whether the loops around a region do not repeat it: a cache's miss, or a first pass."""
    if region.kind == "branch" and region.place and isinstance(region.place.node, cst.If):
        block = analysis.block_at(region.place.at(region.place.node.test))
        row = region.place.span.start.row
        is_picked = region.arm == 0 and counting.picks_one_call(analysis.project, block, row)
        return is_picked or bool(_once(analysis, region))
    return region.kind == "once" and region.place is not None


def _once(analysis: Analysis, region: Region) -> Once:
    if not (region.kind == "branch" and region.place and isinstance(region.place.node, cst.If)):
        return None
    block = analysis.block_at(region.place.at(region.place.node.test))
    return block.body.once.get(region.place.span.start.row, (None, None))[region.arm]


def _picked_pass(analysis: Analysis, branch: Region) -> Region | None:
    """The pass of the loop that runs a branch only once, if no `break` ends a loop around that."""
    if not isinstance(loop := _once(analysis, branch), LoopFacts):
        return None
    passes = [(r, r.loop) for r in branch.outward(branch.activation) if r.loop]
    for at, (current, each) in enumerate(passes):
        if each.header.span.start.row == loop.header.row:
            is_left = any(outer.may_end_early for _, outer in passes[at + 1 :])
            return None if is_left else current
    return None


def any_happens_once(analysis: Analysis, regions: Iterable[Region]) -> bool:
    return any(happens_once(analysis, region) for region in regions)
