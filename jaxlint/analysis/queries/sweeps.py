"""Loops whose every pass wants a program of its own, so that no compile in them is wasted."""

from __future__ import annotations

from functools import partial

from jaxlint.analysis.index import dataflow
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, LoopFacts, Term, root_name
from jaxlint.analysis.index.symbols import argument_for, library_callees, wrapped_by
from jaxlint.analysis.model.events import Event, FlowCalled, WrapperCalled
from jaxlint.analysis.model.layouts import layers
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import Function, Object, Partial, Routine, Wrapped
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.knowledge.wrappers import FUNCTION_KEYWORDS, PARTIALS


def is_sweep(
    analysis: Analysis, loop_pass: Region, value: Object, use: Event, owner: Region, is_reused: bool
) -> bool:
    """`owner` makes and uses `value`, `is_reused` if that use is in a loop of its own."""
    loop = loop_pass.loop
    assert loop is not None
    is_a_few_steps = loop.is_short and isinstance(use, FlowCalled) and not use.flow.bodies
    if loop.is_sweep or (analysis.is_in_tests and (is_a_few_steps or not loop.is_counted)):
        return True
    if loop.is_counted:
        return is_reused and loop.is_short and (loop.count or 0) <= dataflow.FEW_PASSES
    found = facts_of(analysis, loop)
    if found is None:
        return False
    block, facts = found
    if owner is not loop_pass:
        return dataflow.runs_over_settings(analysis.project, facts.iterable, block)
    if _options_vary(analysis, use, block, facts):
        return True
    calls = [r for r in value.born.outward(stop=loop_pass) if r.kind in ("call", "property")]
    made = calls[-1].place if calls else value.place
    routine = value.function if isinstance(value, Wrapped) else None
    if not calls and isinstance(routine, Routine) and isinstance(routine.receiver, Object):
        made = routine.receiver.place or made  # What a solver's own jit gets is only data.
    term: Term = made and analysis.site_at(made)
    if not calls and isinstance(value, Function):
        term = analysis.block_of(value)
    if term is None:
        term = made.code.partition(".")[0] if made else None
    is_training = not is_reused and _steps_by_a_lasting_jit(analysis, loop_pass, facts)
    following = dataflow.built_from_item if is_training else dataflow.varying_with
    if not following(block, facts).covers(term):
        return False
    # A closure may just hold this pass's data. Whatever is built from the item is its own program.
    closures = (layer for layer in layers(value) if isinstance(layer, Function | Partial))
    is_librarys = type(value) is Object  # The closure that a library makes on each call.
    is_closure = not calls and (is_librarys or any(c.born.is_within(loop_pass) for c in closures))
    return (
        (is_reused and facts.iterable is not None)
        or not is_closure
        or _calls_its_item(analysis, block, facts)
    )


def _steps_by_a_lasting_jit(analysis: Analysis, loop_pass: Region, loop: LoopFacts) -> bool:
    """Whether it feeds one program's results back, so that its state keeps its form."""
    calls = (each for each in analysis.jit_calls() if each.region is loop_pass)
    sites = (analysis.site_at(c.place) for c in calls if not c.wrapped.born.is_within(loop_pass))
    return any(site and dataflow.is_fed_back(site, loop) for site in sites)


def _options_vary(analysis: Analysis, use: Event, block: Block, loop: LoopFacts) -> bool:
    """Whether each pass gives its jit other shardings, or the like."""
    jitted = use.wrapped if isinstance(use, WrapperCalled) else None
    site = analysis.site_at(jitted.place) if jitted and jitted.options else None
    if site is None or loop not in site.setting.loops():
        return False
    options = (term for keyword, term in site.keywords.items() if keyword not in FUNCTION_KEYWORDS)
    return any(map(dataflow.varying_with(block, loop).covers, options))


def facts_of(analysis: Analysis, loop: Loop) -> tuple[Block, LoopFacts] | None:
    """None for a loop that a library runs."""
    file = analysis.session.modules[loop.header.filename].file
    return None if loop.is_in_library else file.loop_at(loop.header.span)


def _calls_its_item(analysis: Analysis, block: Block, loop: LoopFacts) -> bool:
    """Whether the loop runs over functions or models, not over data."""
    own = (site for site in block.body.calls if loop in site.setting.loops())
    closures = (c for c in block.body.children if c.extent.row >= loop.header.row - 1)
    nested = (site for child in closures for each in child.inward() for site in each.body.calls)
    return any(root_name(_applied(analysis, site)) in loop.targets for site in (*own, *nested))


def picks_the_program(analysis: Analysis, function: Block, site: CallSite, loop: LoopFacts) -> bool:
    """Whether a function that a loop over items calls builds a model from its item, and runs it."""
    if dataflow.counts_passes(analysis.project, loop.iterable, site.block):
        return False
    varies = dataflow.varying_with(site.block, loop).covers
    given = {p.name for p in function.parameters if varies(argument_for(function, p.name, site))}
    built = dataflow.Derived(function.body.statements, lambda t: type(t) is str and t in given)
    applied = (_applied(analysis, each) for block in function.inward() for each in block.body.calls)
    # A closure, and whatever wraps it, may just hold this pass's data.
    closures = dataflow.Derived(function.body.statements, partial(_wraps_code, analysis))
    return any(built.covers(name) and not closures.covers(name) for name in map(root_name, applied))


def _wraps_code(analysis: Analysis, term: Term) -> bool:
    """Whether it is a closure, a `partial` or a transformation."""
    if not isinstance(term, CallSite):
        return isinstance(term, Block)
    names = library_callees(analysis.project, term)
    return any(name in analysis.project.wrappers or name in PARTIALS for name in names)


def _applied(analysis: Analysis, site: CallSite) -> Term:
    """The callable that a call runs or transforms."""
    if _wraps_code(analysis, site):
        return wrapped_by(site)
    callee = site.callee
    is_method = isinstance(callee, Attribute) and callee.name not in ("apply", "init")
    return None if is_method else callee
