"""Reasons for which two places, or two calls of a method, may use one key on purpose."""

from __future__ import annotations

from jaxlint.analysis.index import dataflow, draws, mutability, relevance, uses, waiting
from jaxlint.analysis.index.facts import Attribute
from jaxlint.analysis.index.symbols import argument_for
from jaxlint.analysis.model.events import WrapperCalled
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Value, identity_of, is_unknown
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_lineage import lineage
from jaxlint.analysis.queries.key_reuse import (
    Reuse,
    Way,
    choice_weights,
    idle_sibling,
    purposes_of,
    unused_part,
)
from jaxlint.analysis.queries.repetition import any_happens_once
from jaxlint.analysis.queries.stored_keys import StoredKey
from jaxlint.analysis.silence.idle_draws import about_idle_draw
from jaxlint.analysis.silence.looped_keys import about_key_in_loop
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.knowledge.keys import INDIRECT_USES


def about_key_reuse(analysis: Analysis, reuse: Reuse) -> Reasons:
    first, second, _, loop = reuse
    kinds = {first.event.how, second.event.how}
    if analysis.is_in_tests:
        yield Reason.IN_A_TEST
    if any(region.is_speculative for region in (*first.regions, *second.regions)):
        yield Reason.UNTAKEN_BRANCH
    if not all(each.trace.is_run for each in (*first.regions, *second.regions) if each.trace):
        yield Reason.SHAPES_ONLY
    if _may_be_new_on_each_read(analysis, first.event.key):
        yield Reason.MAY_HAVE_CHANGED
    if any(w.event.how == "handed" and not _gives_a_variable(analysis, w) for w in (first, second)):
        yield Reason.MAY_BE_UNUSED
    if _is_benchmarked(analysis, second):
        yield Reason.DISCARDED
    if loop:
        yield from about_key_in_loop(analysis, reuse, loop)
        yield from about_idle_draw(analysis, second)
        return
    if _is_a_warm_up(analysis, first):
        yield Reason.DISCARDED
    if _is_replayed(analysis, first, second) or _takes_its_place(first, second):
        yield Reason.REPLAYED
    is_at_the_top = _parting(first).kind == "module" and analysis.owns(first.place)
    if is_at_the_top and not analysis.project.are_in_one_cell(first.place.span, second.place.span):
        yield Reason.OTHER_CELL
    if is_at_the_top and kinds == {"split"} and first.is_direct != second.is_direct:
        yield Reason.SEEDS_TWO_STAGES
    if (
        kinds == {"split"}
        and _is_set_up(analysis, first, second)
        and not _shows_a_slip(analysis, reuse)
    ):
        yield Reason.NO_DRAWS_MEET
    if _takes_other_bits(analysis, reuse):
        yield Reason.OTHER_BITS
    if not kinds.isdisjoint(INDIRECT_USES):
        yield Reason.SEPARATE_STREAMS
    purposes = purposes_of(analysis, first) | purposes_of(analysis, second)
    if kinds == {"reorder"} and not _differ_in_weights(analysis, first, second):
        yield Reason.PAIRED
    if kinds == {"split"} and purposes == {"weights"} and _builds_whole_models(first, second):
        yield Reason.START_ALIKE
    activation = first.regions[0].activation.parent if first.regions else None
    has_left = any(r.has_left and r.activation.parent is activation for r in first.branches)
    is_retried = any(region.kind == "once" and region.place for region in second.regions)
    if is_retried or (first.branches and (second.branches or has_left)):
        yield Reason.EXCLUSIVE
    sites = analysis.site_at(first.place), analysis.site_at(second.place)
    if kinds == {"split"} and _take_other_parts(analysis, first, second):
        yield Reason.OTHER_PARTS
    if (
        first.event.how != "split"
        and _advances(analysis, second)
        and not idle_sibling(analysis, reuse)
    ):
        yield Reason.ADVANCED
    is_one_draw = first.event.place == second.event.place and (
        second.is_given_the_key or first.place.code != second.place.code
    )
    if is_one_draw and not (
        _are_steps_of_one_job(analysis, first, second) or idle_sibling(analysis, reuse)
    ):
        one, other = (each.callee and each.callee.definition for each in (first, second))
        yield Reason.COMPARED if one is other else Reason.SHARED_HELPER
    if sites[0] and sites[1] and draws.meet_in_selection(analysis.project, sites[0], sites[1]):
        yield Reason.SELECTED
    for way in (first, second):
        yield from about_idle_draw(analysis, way)
    if first.branches or second.branches:
        is_in_sight = "split" not in kinds or (first.is_direct and second.is_direct)
        yield Reason.UP_TO_CALLERS if is_in_sight else Reason.OPTIONAL_SPLIT


def about_stored_key(analysis: Analysis, stored: StoredKey) -> Reasons:
    event, paths = stored.event, analysis.paths_to(stored.event)
    if analysis.is_in_tests:
        yield Reason.IN_A_TEST
    is_looped = any(each.frequency == "repeated" and each.is_exact for each in paths)
    if is_looped and (stored.path or not stored.store):
        yield Reason.SEEN_FROM_THE_LOOP
    if any(region.is_speculative for region in event.region.outward()):
        yield Reason.UNTAKEN_BRANCH
    if any_happens_once(analysis, event.region.outward()):
        yield Reason.MEMOISED
    site = analysis.site_at(event.place)
    if site and event.how == "split" and draws.is_folded_later(analysis.project, site):
        yield Reason.FOLDED_LATER
    if stored.path is None:
        is_kept_for_more = stored.store and any(each.role for each in paths)  # Whatever its name.
        if all(each.frequency in ("once", "tested") for each in paths) and not is_kept_for_more:
            yield Reason.RUNS_ONCE
        is_meant_to_advance = stored.dropped or stored.store
        yield Reason.UP_TO_CALLERS if is_meant_to_advance else Reason.MAY_BE_FIXED_NOISE


def _gives_a_variable(analysis: Analysis, way: Way) -> bool:
    """Whether the call's result is kept or returned, as a draw's is and a logger's is not."""
    site = analysis.site_at(way.place)
    found = uses.uses_in(analysis.project, site.block).get(site, ()) if site else ()
    return any(each.statement.kind in ("assign", "return") for each in found)


def _advances(analysis: Analysis, way: Way) -> bool:
    """`key, part = split(key)`. A helper may do so for an attribute."""
    site = analysis.site_at(way.event.place) if way.event.how == "split" else None
    is_lasting = way.is_direct or (site and isinstance(site.argument(0, "key"), Attribute))
    return bool(site and is_lasting and dataflow.replaces_its_argument(site))


def _are_steps_of_one_job(analysis: Analysis, first: Way, second: Way) -> bool:
    """Whether a helper's second call builds on the result of its first, or makes another layer."""
    one, other = analysis.site_at(first.place), analysis.site_at(second.place)
    helper = analysis.block_of(second.callee)
    if not (one and other and helper) or one.block is not other.block:
        return False
    if dataflow.takes_only_the_result(other, one):
        return not relevance.reach(analysis.project, one.block) & relevance.Effect.READS_CLOCK
    given = (
        (p.name, argument_for(helper, p.name, one), argument_for(helper, p.name, other))
        for p in helper.parameters
    )
    sizes = [name for name, before, now in given if before != now]
    return draws.shapes_a_draw(analysis.project, helper.body.calls, sizes.__contains__)


def _take_other_parts(analysis: Analysis, *ways: Way) -> bool:
    sites = (analysis.site_at(way.event.place) for way in ways)
    one, other = (draws.parts_read(analysis.project, site) if site else None for site in sites)
    return set() in (one, other) or bool(one and other and one.isdisjoint(other))


def _may_be_new_on_each_read(analysis: Analysis, key: Value) -> bool:
    names = (each.read_as for each in lineage(analysis).holders(key) if is_unknown(each))
    project, filename = analysis.project, analysis.session.filename
    return not all(mutability.is_fixed_on_any_object(project, n, filename) for n in names if n)


def _differ_in_weights(analysis: Analysis, *ways: Way) -> bool:
    """Whether one function weights both from other variables, or the second by the first."""
    if not all(way.is_direct for way in ways):
        return False
    one, other = (
        dataflow.sources(choice_weights(analysis, way), analysis.block_at(way.place))
        for way in ways
    )
    first, weights = analysis.site_at(ways[0].place), choice_weights(analysis, ways[1])
    if one and other and one.isdisjoint(other):
        return True
    return first is not None and dataflow.computed_from(analysis.project, first).covers(weights)


def _is_set_up(analysis: Analysis, first: Way, second: Way) -> bool:
    """Whether code outside any loop hands a helper a key that comes from its own seed."""
    is_looped = any(region.loop for region in _parting(first).outward())
    is_given = any(_is_given(first, key) for key in lineage(analysis).ancestry(first.event.key))
    return not (is_looped or is_given or (first.is_direct and second.is_direct))


def _takes_other_bits(analysis: Analysis, reuse: Reuse) -> bool:
    """Whether one use draws from the key itself, the other splits it first, and no part is idle.

    A key from unknown callers may be of any implementation, so its seed has to be in sight.
    """
    events = reuse.first.event, reuse.second.event
    *_, seeded = lineage(analysis).ancestry(events[0].key)
    is_unsplit = reuse.is_mixed and any(each.how == "draw" and not each.depth for each in events)
    return is_unsplit and not (
        is_unknown(seeded) or idle_sibling(analysis, reuse) or unused_part(analysis, reuse)
    )


def _shows_a_slip(analysis: Analysis, reuse: Reuse) -> bool:
    collision = lineage(analysis).collision(reuse.first.event, reuse.second.event)
    return bool(collision or idle_sibling(analysis, reuse))


def _builds_whole_models(first: Way, second: Way) -> bool:
    """Whether two builders get the key, from code that was not given it to build one model."""
    return not (first.is_direct or second.is_direct or _is_given(first, first.event.key))


def _is_given(way: Way, key: Value) -> bool:
    """Whether a key comes from the caller of the function in which the two uses part."""
    call = _parting(way).activation.call
    given = (identity_of(each.value) for each in call.arguments) if call else ()
    return is_unknown(key) or key in given


def _parting(way: Way) -> Region:
    """The innermost region around both uses."""
    return (way.regions[0].parent if way.regions else None) or way.event.region


def _is_benchmarked(analysis: Analysis, way: Way) -> bool:
    """Whether a call on the way is only waited for, or is run by a timer."""
    sites = (analysis.site_at(r.place) for r in way.regions if r.kind == "call" and r.place)
    return any(site and waiting.is_only_waited_for(analysis.project, site) for site in sites)


def _is_a_warm_up(analysis: Analysis, way: Way) -> bool:
    """Whether it calls a jit that changes no argument, and at most waits for the result."""
    traces = (r.trace for r in way.regions if r.trace and r.place == way.place)
    jitted, site = next((each.jitted for each in traces), None), analysis.site_at(way.place)
    if jitted is None or site is None or jitted.wrapper.updates_arguments:
        return False
    return waiting.is_thrown_away(analysis.project, site)


def _is_replayed(analysis: Analysis, first: Way, second: Way) -> bool:
    rule, places = _parting(second).activation.function, (first.place, second.place)
    return rule is not None and any(
        event.place in places and any(each is rule for _, each in event.wrapped.rules)
        for event in analysis.events(WrapperCalled)
    )


def _takes_its_place(first: Way, second: Way) -> bool:
    """Whether one call runs a derivative rule, and on the other way the function itself."""
    starts = [way.regions[0] for way in (first, second) if way.regions]
    is_one_call = len({each.place for each in starts}) == 1
    return is_one_call and [each.kind for each in starts] == ["branch", "call"]
