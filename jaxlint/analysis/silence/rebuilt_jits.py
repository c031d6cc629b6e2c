"""Reasons against findings on a jit that is made anew, which its maker may keep."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.index import mutability
from jaxlint.analysis.index.facts import Attribute
from jaxlint.analysis.interpreter.escapes import jits_in
from jaxlint.analysis.model.events import (
    Escaped,
    PropertyRead,
    WrapperCalled,
)
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    Object,
    Wrapped,
)
from jaxlint.analysis.queries import cache_keys
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import Repeat, any_happens_once
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.silence.repeats import about_eager_cost, about_repetition


def about_rebuilt_jit(analysis: Analysis, jitted: Wrapped, repeat: Repeat) -> Reasons:
    if _is_dropped(analysis, jitted, repeat):
        yield from about_repetition(analysis, repeat, is_dropped=True)
        return
    owner, is_stored = repeat.owner, False
    for escape in analysis.escapes_of(jitted):
        is_lasting = escape.holder is None or not escape.holder.is_within(owner)
        if escape.way == "returned":
            if escape.region is owner and not _is_used_instead(escape, repeat):
                yield Reason.KEPT
        elif escape.way != "handed" and is_lasting:
            # One attribute that is always overwritten keeps nothing for the next time.
            is_lazy = _may_keep_the_last(analysis, escape, owner)
            if escape.way == "item" or is_lazy or _fills_a_cache(analysis, escape):
                yield Reason.KEPT
            is_stored = True
    if _is_given_a_size_of_its_own(analysis, repeat):
        yield Reason.SWEEP
    for reason in about_repetition(analysis, repeat):
        yield Reason.KEPT if is_stored and reason.leaves and not repeat.loop else reason


def _may_keep_the_last(analysis: Analysis, store: Escaped, owner: Region) -> bool:
    """Whether a call may pass the store by, or store something that an earlier call has made."""
    node = store.place.node
    target = node.targets[0].target if isinstance(node, cst.Assign) else node
    making = store.jitted.born.around_store(target)
    if making.parent and _is_under_a_fixed_option(analysis, making):
        making = making.parent
    return any(each.may_be_skipped(owner) for each in (store.region.around_store(target), making))


def _is_under_a_fixed_option(analysis: Analysis, branch: Region) -> bool:
    """The `a` of `a if self.option else b`, where only constructors set the option."""
    match branch.place.node if branch.place else None:
        case cst.IfExp(test=cst.Attribute(attr=cst.Name(option))):
            filename = analysis.session.filename
            return mutability.is_fixed_on_any_object(analysis.project, option, filename)
    return False


def _fills_a_cache(analysis: Analysis, store: Escaped) -> bool:
    """Under a test that only the first call passes, or in the place of the running function."""
    block, extent = analysis.block_at(store.place), analysis.extent_of(store.place)
    here = block.body.statements_around(extent)
    receiver = block.parameters[0].name if block.owner and block.parameters else None
    itself = Attribute(receiver, block.name) if receiver else block.name
    return any(each.setting.is_memoised or each.target == itself for each in here)


def _is_given_a_size_of_its_own(analysis: Analysis, repeat: Repeat) -> bool:
    """Whether each pass makes an argument as large as its counter, as a benchmark does."""
    use = repeat.use
    return isinstance(use, WrapperCalled) and any(
        drift.loop is repeat.loop
        and drift.source.turn
        and sized.place
        and isinstance(sized.place.node, cst.Call)
        for passed in use.passed
        for sized, drift in cache_keys.changing_sizes(analysis, use, passed)
    )


def _is_used_instead(returned: Escaped, repeat: Repeat) -> bool:
    """Whether the function returns early with the jit, and otherwise calls it and lets it go."""
    use = repeat.use
    is_own_call = isinstance(use, WrapperCalled) and use.region.activation is repeat.owner
    is_looped = any(each.loop for each in use.region.outward(repeat.owner))
    return is_own_call and not is_looped and returned.place.span.end < use.place.span.start


def _is_dropped(analysis: Analysis, jitted: Wrapped, repeat: Repeat) -> bool:
    """Whether it is returned or stored, but only where the next pass of a loop cannot find it."""
    one_pass = repeat.use.region.pass_of(repeat.loop)
    escapes = analysis.escapes_of(jitted)
    leaves_owner = any(
        not each.holder.is_within(repeat.owner) if each.holder else each.region is repeat.owner
        for each in escapes
    )
    if one_pass is None or not leaves_owner or not analysis.owns(one_pass.place):
        return False
    calls = (each.call for each in jitted.born.outward(one_pass) if each.call)
    given = (each for call in calls for a in call.arguments for each in jits_in(a.value))
    if any(each.place == jitted.place for each in given):
        return False  # The loop hands it back to its maker.
    return all(
        each.region.is_within(one_pass)
        and (
            each.way == "returned" or (each.holder is not None and each.holder.is_within(one_pass))
        )
        for each in escapes
    )


def about_property(analysis: Analysis, event: PropertyRead, fresh: Object) -> Reasons:
    if any(escape.way != "returned" for escape in analysis.escapes_of(event.value)):
        yield Reason.KEPT
    if any_happens_once(analysis, fresh.born.outward(stop=event.activation)):
        yield Reason.MEMOISED
    yield from about_eager_cost(analysis, event)
    if not any(region.loop for region in event.region.outward()):
        yield Reason.UP_TO_CALLERS
