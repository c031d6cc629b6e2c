"""Reasons for which every pass of a loop may use one key on purpose."""

from __future__ import annotations

from jaxlint.analysis.index import dataflow, draws, uses
from jaxlint.analysis.index.facts import Attribute, CallSite, Group, LoopFacts
from jaxlint.analysis.index.symbols import argument_for
from jaxlint.analysis.model.lattice import leaves
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import NONE, Object, identity_of
from jaxlint.analysis.queries import sweeps
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_lineage import lineage
from jaxlint.analysis.queries.key_reuse import Reuse, Way, choice_weights, purposes_of
from jaxlint.analysis.queries.repetition import any_happens_once
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.knowledge.keys import (
    DRAWING_METHODS,
    FOLDERS,
    INDIRECT_USES,
    KEY_OPTION,
    STREAMS_OPTION,
)
from jaxlint.knowledge.python import CONSTRUCTORS

_OVER_SIZES = ("enumerate", "range", "zip")


def about_key_in_loop(analysis: Analysis, reuse: Reuse, loop: Loop) -> Reasons:
    first, second, _, _ = reuse
    found = sweeps.facts_of(analysis, loop)
    builds_layers = found is not None and _builds_layers(analysis, second, found[1])
    builds_layers |= _is_in_a_constructor(second, loop)
    site = analysis.site_at(second.place)
    is_a_chain = bool(found and site and dataflow.is_fed_back(site, found[1]))
    if (loop.is_sweep and not (builds_layers or is_a_chain)) or not loop.repeats:
        yield Reason.COMPARED
    if any(_leaves(branch, loop) for branch in first.branches):
        yield Reason.EXCLUSIVE
    if loop.is_over_leaves and _draws_a_few_numbers(analysis, second):
        yield Reason.ALIKE_FOR_ALL
    if loop.is_over_leaves and second.branches:
        yield Reason.SOME_LEAVES
    if not loop.is_in_library and _is_in_one_arm_only(analysis, second, loop):
        yield Reason.SOME_PASSES
    if second.event.how == "unseen":
        yield from _about_unseen_use(analysis, second)
    if any_happens_once(analysis, first.regions):
        yield Reason.MEMOISED
    purposes = purposes_of(analysis, second)
    weights = choice_weights(analysis, second) if second.is_direct else None
    is_weighted_anew = found is not None and dataflow.varying_with(*found).covers(weights)
    drawn = site if second.is_direct else None
    is_meant_to_differ = loop.counts_steps or is_weighted_anew or _is_carried(second, loop)
    if purposes == {"reorder"} and not is_meant_to_differ:
        yield Reason.PAIRED
    if loop.is_timer or (drawn and dataflow.is_discarded(drawn)):
        yield Reason.DISCARDED
    part = draws.index_taken(analysis.project, drawn) if drawn else None
    if found and second.event.how == "split" and dataflow.varying_with(*found).covers(part):
        yield Reason.OTHER_PARTS
    if loop.is_in_library and _is_fixed_noise(analysis, second):
        yield Reason.FIXED_SEED
    if purposes == {"split"} and _is_folded_later(analysis, second):
        yield Reason.FOLDED_LATER
    is_draw = second.event.how not in (*INDIRECT_USES, "weights")
    is_plain = (second.is_direct and is_draw) or reuse.is_captured or builds_layers
    is_plain |= _drops_the_next_key(analysis, second)
    ancestry = list(lineage(analysis).ancestry(second.event.key))
    is_reseeded = not analysis.session.reseeded.isdisjoint(ancestry)
    if not analysis.session.seeded_by_helpers.isdisjoint(ancestry):
        yield Reason.SEEDED_BY_A_HELPER
    is_seeded_by_a_jit = NONE in lineage(analysis).holders(ancestry[-1]) and not is_reseeded
    is_only_split = purposes == {"split"} and is_seeded_by_a_jit
    if is_only_split and not lineage(analysis).is_drawn_below(second.event.key):
        yield Reason.MAY_BE_A_PLACEHOLDER
    is_renewed = is_reseeded or any(map(lineage(analysis).is_taken_by_a_pass, ancestry))
    if found and is_renewed and _is_in_an_inner_loop(second, loop):
        if site is None or not dataflow.is_carried_through(site, found[1]):
            yield Reason.NOT_FED_BACK
    elif found and (is_reseeded or not is_plain) and not _trains_in_place(second, loop):
        may_compare_items = is_reseeded and not loop.counts_steps
        if site is None or not (
            dataflow.is_fed_back(site, found[1])
            or (second.is_direct and loop.counts_steps and dataflow.is_added_on(site))
            or (dataflow.collects_one_result(site, found[1]) and not may_compare_items)
        ):
            yield Reason.NOT_FED_BACK


def _is_carried(way: Way, loop: Loop) -> bool:
    """Whether the body of a `scan` or the like gets the key as an argument, and not by capture."""
    calls = [r.call for r in way.event.region.outward(way.event.region.pass_of(loop)) if r.call]
    if not (calls and loop.is_in_library):
        return False
    operands = (each.value for each in calls[-1].arguments if not each.place)  # Not a partial's.
    return any(identity_of(leaf) is way.event.key for each in operands for leaf in leaves(each))


def _is_folded_later(analysis: Analysis, way: Way) -> bool:
    places = (way.event.place, *(r.place for r in way.regions if r.kind == "call" and r.place))
    sites = filter(None, map(analysis.site_at, places))
    return any(draws.is_folded_later(analysis.project, site) for site in sites)


def _trains_in_place(way: Way, loop: Loop) -> bool:
    """Whether a jit on the way gives new weights to a module that outlasts the pass."""
    traces = (each.trace for each in way.regions if each.trace)
    trained = (module for trace in traces for module in trace.updated_arguments)
    return any(isinstance(each, Object) and not each.born.pass_of(loop) for each in trained)


def _about_unseen_use(analysis: Analysis, way: Way) -> Reasons:
    """A network often takes a key only for its dropout, which is on while it is trained."""
    site = analysis.site_at(way.event.place)
    keywords = site.keywords if site else {}
    method = site.callee.name if site and isinstance(site.callee, Attribute) else None
    is_trained = any(region.kind == "grad" for region in way.regions)
    if not is_trained and (method not in DRAWING_METHODS or KEY_OPTION in keywords):
        yield Reason.MAY_BE_UNUSED
    if STREAMS_OPTION not in keywords and _may_fold_keys(analysis):
        yield Reason.MAY_BE_FOLDED


def _may_fold_keys(analysis: Analysis) -> bool:
    """Whether any code in the project does, as a step may do with a counter in its state."""
    names = (name.rpartition(".")[2] for name in FOLDERS)
    return any(uses.is_named(analysis.project, name, analysis.session.filename) for name in names)


def _draws_a_few_numbers(analysis: Analysis, way: Way) -> bool:
    """Such as the offsets of a crop, and not noise with the shape of a leaf."""
    site = analysis.site_at(way.event.place) if way.event.how == "draw" else None
    if site is None:
        return False
    shapes = (each for each in site.arguments if isinstance(each, Group) and each.kind == "display")
    return len(site.arguments) == 1 or any(each.parts in ((), (1,), (2,)) for each in shapes)


def _drops_the_next_key(analysis: Analysis, way: Way) -> bool:
    """`key, part = split(self.key)`, where nothing reads `key`; or `_` in its place."""
    site = analysis.site_at(way.event.place) if way.event.how == "split" else None
    if site is None or not isinstance(site.argument(0, "key"), Attribute):
        return False
    names = (
        use.statement.target for use in uses.uses_in(analysis.project, site.block).get(site, ())
    )
    is_skipped = "_" in names and not dataflow.replaces_its_argument(site)
    return is_skipped or bool(draws.unread_part(analysis.project, site))


def _is_in_an_inner_loop(way: Way, loop: Loop) -> bool:
    """One that the same function has written out."""
    current = way.event.region.pass_of(loop)
    inner = (r for r in way.regions if r.loop and r.loop is not loop and r.loop.is_a_statement)
    return current is not None and any(each.activation is current.activation for each in inner)


def _is_fixed_noise(analysis: Analysis, way: Way) -> bool:
    """Whether the body of a `scan` makes the key itself, and none of it goes into the carry."""
    made, site = getattr(way.event.key, "place", None), analysis.site_at(way.place)
    seeding = analysis.site_at(made) if made else None
    is_own = seeding is not None and site is not None and seeding.block is site.block
    return site is not None and is_own and dataflow.is_only_an_output(analysis.project, site)


def _is_in_a_constructor(way: Way, loop: Loop) -> bool:
    """Whether the loop makes weights for the parts of one network, and not for whole ones."""
    current = way.event.region.pass_of(loop)
    method = current.activation.function if current and way.event.how == "weights" else None
    if not (method and method.owner and method.definition.name in CONSTRUCTORS):
        return False
    return any(base.seeds_layers for base in method.owner.library_bases)


def _builds_layers(analysis: Analysis, way: Way, loop: LoopFacts) -> bool:
    """Whether each pass draws an array with a shape of its own, as a layer's weights have."""
    site = analysis.site_at(way.place)
    if site is None:
        return False
    if not (isinstance(loop.iterable, CallSite) and loop.iterable.callee in _OVER_SIZES):
        return way.is_direct and draws.fills_a_table_of_shapes(analysis.project, site, loop)
    varies = dataflow.varying_with(site.block, loop).covers
    if way.is_direct:
        return draws.shapes_a_draw(analysis.project, [site], varies)
    helper = analysis.block_of(way.callee)
    if helper is None:
        return False
    sizes = [p.name for p in helper.parameters if varies(argument_for(helper, p.name, site))]
    return draws.shapes_a_draw(analysis.project, helper.body.calls, sizes.__contains__)


def _is_in_one_arm_only(analysis: Analysis, way: Way, loop: Loop) -> bool:
    """Of a `cond`, with no jit between that and the loop."""
    uses = lineage(analysis).uses[way.event.key]
    for branch in way.branches:
        current = branch.pass_of(loop)
        if branch.is_a_traced_arm and current and current.compiled is branch.compiled:
            around = (region for each in uses for region in each.region.outward())
            return all(
                r.arm == branch.arm
                for r in around
                if r.kind == "branch" and r.place == branch.place
            )
    return False


def _leaves(branch: Region, loop: Loop) -> bool:
    current = branch.pass_of(loop)
    return branch.has_left and current is not None and current.activation is branch.activation
