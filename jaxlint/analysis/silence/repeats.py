"""Reasons against findings on what costs only outside a trace, and mostly only when repeated."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import takewhile
from math import inf, prod

import libcst as cst

from jaxlint.analysis.index import contexts, eagerness
from jaxlint.analysis.index.callers import Caller, callers, is_jitted_elsewhere
from jaxlint.analysis.index.contexts import Path
from jaxlint.analysis.index.decoration import has_unknown_decorator, jits_methods_by_name
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Event, FlowCalled, WrapperCalled
from jaxlint.analysis.model.identity import compiled_identity
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import Function, Object, Obtained, Scalar, is_traced, is_unknown
from jaxlint.analysis.queries import rebuilding
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import Repeat, any_happens_once
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.syntax.names import dotted

_FEW_TRIALS = 20


def about_eager_cost(analysis: Analysis, event: Event, is_for_users: bool = False) -> Reasons:
    """For what costs, or goes wrong, only outside a trace.

    `is_for_users`: the code itself shows that its author expects calls from outside a trace.
    """
    if event.region.staged:
        yield Reason.UNDER_A_TRACE
    paths = analysis.paths(event.region)
    modes = {p.mode for p in paths if p.frequency != "tested"} or {p.mode for p in paths}
    is_looped = any(p.frequency == "repeated" and not p.is_obscured for p in paths)
    is_offered = is_for_users and any(p.frequency == "public" and not p.calls for p in paths)
    if "traced" in modes and "eager" not in modes and not (is_looped or is_offered):
        yield Reason.UNDER_A_TRACE if len(modes) == 1 else Reason.MAY_BE_TRACED


def about_repetition(analysis: Analysis, repeat: Repeat, is_dropped: bool = False) -> Reasons:
    """For a compile that is thrown away, because its cache key is new each time.

    `is_dropped`: its maker keeps it or returns it, but nothing that holds it outlasts a pass.
    """
    use, owner, is_flow = repeat.use.region, repeat.owner, isinstance(repeat.use, FlowCalled)
    if use.staged:
        yield Reason.UNDER_A_TRACE
    if repeat.passes_a_sweep and not owner.function:
        yield Reason.SWEEP
    if analysis.is_in_tests and not (repeat.loop and owner.loop):
        yield Reason.IN_A_TEST
    yield from about_trials(analysis, use.pass_of(repeat.loop))
    if not is_dropped and _is_for_another_file(analysis, repeat):
        yield Reason.OTHER_FILES
    repeater = use.pass_of(repeat.loop)
    making = list(repeat.value.born.outward(repeater))
    if is_dropped and repeater:  # Only the loop's own variables can remember it.
        making = [r for r in making if r.kind == "once" or r.activation is repeater.activation]
    if any(map(repeat.happens_once, (*making, *use.outward(repeater)))):
        yield Reason.MEMOISED
    if any(map(_is_a_fallback, making)):
        yield Reason.UNTAKEN_BRANCH
    if isinstance(repeat.value, Function) and repeat.value in analysis.session.filed:
        yield Reason.MAY_BE_CACHED
    if isinstance(repeat.value, Obtained) and not repeat.value.is_sure:
        yield Reason.MAY_BE_THE_SAME
    below = [region for region in use.outward(owner) if region.kind == "branch"]
    # Whoever makes a jit means it to run, but a function may be given for a branch never taken.
    is_made_there = repeat.is_on_demand or repeat.value.born.activation is owner.activation
    is_meant = not is_flow and is_made_there
    if any(region.activation is not owner.activation for region in below):
        yield Reason.UP_TO_CALLERS if is_meant else Reason.UNTAKEN_BRANCH
    yield from about_eager_cost(analysis, repeat.use, is_for_users=is_meant)
    if not is_flow and repeat.is_one_of_a_series:
        yield Reason.ANOTHER_MODEL
    if repeat.loop:
        yield from _about_visible_loop(analysis, repeat)
    elif repeat.path:
        yield from _about_callers(analysis, repeat, repeat.path)
    else:
        untraced = repeat.untraced_paths
        taken = [path for path in untraced if not path.is_switched_off]
        if untraced and not taken:
            yield Reason.UNTAKEN_BRANCH
        elif any(path.frequency == "unknown" for path in taken):
            yield Reason.UNKNOWN_CALLERS
        else:
            yield Reason.NAMED_FOR_ONE_RUN if any(p.role for p in untraced) else Reason.RUNS_ONCE


def about_trials(analysis: Analysis, one_pass: Region | None) -> Reasons:
    around = one_pass.outward() if one_pass and analysis.is_in_tests else ()
    counts = [each.loop.count or inf for each in around if each.loop and not each.loop.is_sweep]
    if counts and prod(counts) <= _FEW_TRIALS:
        yield Reason.FEW_TRIALS


def _is_a_fallback(region: Region) -> bool:
    """The `b` of `a or b`, and of `a if a ... else b`, where the variable may well be set."""
    match region.place.node if region.kind == "branch" and region.place else None:
        case cst.BooleanOperation(left, cst.Or()):
            return dotted(left) is not None
        case cst.IfExp(test, body, orelse):
            tested = dotted(test.left if isinstance(test, cst.Comparison) else test)
            return tested is not None and tested == dotted(body if region.arm else orelse)
    return False


def about_control_flow(analysis: Analysis, event: FlowCalled, repeat: Repeat) -> Reasons:
    if event.guard == "checks-for-tracers":
        yield Reason.CHECKS_FOR_TRACERS
    yield from about_repetition(analysis, repeat)
    if event.flow.recompiles == "fresh" and rebuilding.first_use(analysis, event) != event.place:
        yield Reason.COMPILED_ALREADY
    if _may_have_a_mapped_condition(analysis, event, repeat.path):
        yield Reason.MAY_BE_A_SELECT
    if _may_be_jitted_by_a_decorator(analysis, repeat):
        yield Reason.MAY_BE_JITTED


def _may_have_a_mapped_condition(analysis: Analysis, event: FlowCalled, path: Path | None) -> bool:
    if event.condition is None or isinstance(event.condition, Scalar):
        return False
    if event.region.traced:
        return is_traced(event.condition) or is_unknown(event.condition)
    return path is not None and contexts.is_mapped(analysis.project, path)


def _may_be_jitted_by_a_decorator(analysis: Analysis, repeat: Repeat) -> bool:
    """Whether one lies between the control flow and what repeats it."""
    use, path = repeat.use.region, None if repeat.loop else repeat.path
    running = [analysis.block_of(each.function) for each in use.outward(use.pass_of(repeat.loop))]
    return _may_hide_a_jit(analysis, (*running, *(_below_the_loop(path) if path else ())))


def _below_the_loop(path: Path) -> list[Block]:
    return [each.block for each in takewhile(lambda each: each is not path.repeater, path.calls)]


def _may_hide_a_jit(analysis: Analysis, outward: Iterable[Block | None]) -> bool:
    for block in filter(None, outward):
        if eagerness.reads_values(analysis.project, block):
            return False
        if has_unknown_decorator(analysis.project, block):
            return True
    return False


def about_fresh_key(analysis: Analysis, event: WrapperCalled, repeat: Repeat) -> Reasons:
    """For a static argument that is new each time."""
    jitted, own = event.wrapped, compiled_identity(event.wrapped)
    is_renewed = own and own.born.kind != "module" and own.born.is_within(repeat.owner)
    if own and is_renewed and not analysis.escapes_of(jitted):
        making = own.born.outward(repeat.owner)
        if analysis.owns(jitted.place) and not any_happens_once(analysis, making):
            yield Reason.JIT_IS_NEW_TOO
    yield from about_repetition(analysis, repeat)


def _about_visible_loop(analysis: Analysis, repeat: Repeat) -> Reasons:
    use = repeat.use.region
    distance = _functions_between(repeat.owner, use.pass_of(repeat.loop))
    if distance > _farthest(repeat):
        yield Reason.FAR_FROM_THE_LOOP
    if any(_may_be_jitted(analysis, each) for each in use.outward(use.pass_of(repeat.loop))):
        yield Reason.JITTED_ELSEWHERE
    # A jit marks where its author leaves eager code. Control flow is mostly written for a trace.
    if isinstance(repeat.use, FlowCalled):
        paths = [p for p in analysis.paths(use) if p.frequency != "tested" or analysis.is_in_tests]
        eager = [path for path in paths if path.mode == "eager"]
        is_plain = repeat.is_shown_eager or any(p.is_exact and p.distance <= 2 for p in eager)
        is_plain &= not _is_in_a_layer(analysis, repeat.loop)
        if _is_unrolled_elsewhere(analysis, repeat):
            is_plain &= any(_is_surely_repeated(analysis, each) for each in eager)
        if not (eager or repeat.is_shown_eager):
            yield Reason.MAY_BE_TRACED
        elif _is_also_traced(analysis, repeat.owner) and (distance > 2 or not is_plain):
            yield Reason.WRITTEN_FOR_A_TRACE


def _is_unrolled_elsewhere(analysis: Analysis, repeat: Repeat) -> bool:
    """Such a loop goes through the parts of a program, and one eager run compiles each once."""
    current = repeat.use.region.pass_of(repeat.loop)
    if current is None or current.loop is None or current.loop.counts_steps:
        return False
    return _is_also_traced(analysis, current)


def _is_surely_repeated(analysis: Analysis, path: Path) -> bool:
    return path.frequency == "repeated" and not _may_hide_a_jit(analysis, _below_the_loop(path))


def _is_in_a_layer(analysis: Analysis, loop: Loop | None) -> bool:
    """Such a loop is part of a model, and runs outside a trace when the weights are made."""
    method = analysis.block_at(loop.header).method if loop else None
    return method is not None and contexts.is_traced_by_contract(analysis.project, method)


def _may_be_jitted(analysis: Analysis, region: Region) -> bool:
    """Whether it is a call of a method, on an object whose real class may put a jit around it."""
    receiver = region.call.value(0) if region.call else None
    method = analysis.block_of(region.function) if isinstance(receiver, Instance) else None
    if not (isinstance(receiver, Instance) and method and method.owner):
        return False
    if jits_methods_by_name(analysis.project, method.owner):
        return True
    return receiver.is_stand_in and is_jitted_elsewhere(analysis.project, method)


def _about_callers(analysis: Analysis, repeat: Repeat, path: Path) -> Reasons:
    is_flow, is_repeated = isinstance(repeat.use, FlowCalled), path.frequency == "repeated"
    distance = path.distance + _functions_between(repeat.owner, None) - 1
    if not is_repeated:
        is_called_again = repeat.is_in_a_callable_object and not (is_flow or repeat.is_reused)
        is_reused_in_a_run = repeat.is_reused and (is_flow or distance > 0)
        is_run = (repeat.is_set_up and not is_called_again) or is_reused_in_a_run
        yield Reason.ONE_RUN if is_run else Reason.UP_TO_CALLERS
    if distance > _farthest(repeat) - (is_flow and not is_repeated) * 2:
        yield Reason.FAR_FROM_THE_LOOP
    is_also_traced = _is_also_traced(analysis, repeat.owner)
    is_a_callback = not (is_repeated or repeat.makes_its_jit) and _is_handed_over(analysis, repeat)
    needs_a_sign = (
        is_flow
        or is_a_callback
        or (is_also_traced and (path.is_obscured or (distance and not is_repeated)))
    )
    if needs_a_sign and not (
        path.mode == "eager"
        or (not is_also_traced and _is_run_eagerly(analysis, repeat))
        or repeat.is_shown_eager
    ):
        yield Reason.MAY_BE_TRACED
    if is_flow and is_also_traced:
        is_opted_out = not is_repeated and _is_jitted_itself(analysis, repeat.owner)
        if is_opted_out or not (distance <= 3 and path.is_exact):
            yield Reason.WRITTEN_FOR_A_TRACE


def _is_run_eagerly(analysis: Analysis, repeat: Repeat) -> bool:
    """Whether the project shows its users the way, by a call outside any trace."""
    return any(
        each.mode == "eager" and each.calls and each.distance <= 2 and each.is_exact
        for each in analysis.paths(repeat.owner)
        if each.frequency != "tested" and not each.role
    )


def _farthest(repeat: Repeat) -> int:
    """How many functions may lie between the compile and what repeats it."""
    if not repeat.serves_a_run:
        return 3 if isinstance(repeat.use, FlowCalled) else 4
    if not repeat.is_counted:
        return 1  # A loop over items may well start a run for each.
    return 2 if repeat.is_reused else 3


def _functions_between(inner: Region, outer: Region | None) -> int:
    return sum(
        1
        for r in inner.outward(outer)
        if r.kind == "call" and r.function and r.function.definition.rows
    )


def _is_handed_over(analysis: Analysis, repeat: Repeat) -> bool:
    """Whether its function goes to unknown code, which may well trace it."""
    return any(each.how == "handed" for each in _callers_of(analysis, repeat.owner.root))


def _is_jitted_itself(analysis: Analysis, owner: Region) -> bool:
    return any(
        each.how == "traced" and not contexts.is_in_tests(analysis.project, each.block)
        for each in _callers_of(analysis, owner.activation)
    )


def _callers_of(analysis: Analysis, activation: Region) -> Sequence[Caller]:
    block = analysis.block_of(activation.function)
    return callers(analysis.project, block) if block else ()


def _is_also_traced(analysis: Analysis, owner: Region) -> bool:
    block = analysis.block_of(owner.activation.function)
    paths = contexts.contexts(analysis.project, block) if block else ()
    return any(path.mode == "traced" and path.frequency != "tested" for path in paths)


def _is_for_another_file(analysis: Analysis, repeat: Repeat) -> bool:
    """Whether the index shows the owner's own file all that is seen here."""
    owner = repeat.owner
    function = owner.function or owner.activation.function
    if function is None or analysis.owns(function.definition.place):
        return False
    block = analysis.block_of(function)
    if owner.loop or not repeat.loop or block is None or not analysis.owns(repeat.loop.place):
        return True
    if isinstance(repeat.use, FlowCalled) and _is_made_by_a_subclass(repeat.value, function):
        return False
    paths = contexts.contexts(analysis.project, block)
    needs = ("eager",) if isinstance(repeat.use, FlowCalled) else ("eager", "unknown")
    return any(path.frequency == "repeated" and path.mode in needs for path in paths)


def _is_made_by_a_subclass(value: Object, method: Function) -> bool:
    maker = value.born.activation.function
    return bool(maker and maker.owner and method.owner in maker.owner.lineage[1:])


def about_call_style(analysis: Analysis, event: WrapperCalled, is_named_elsewhere: bool) -> Reasons:
    if analysis.is_in_tests:
        yield Reason.IN_A_TEST
    if not is_named_elsewhere:
        callee = dotted(getattr(event.place.node, "func", None)) or ""
        is_private = callee.rpartition(".")[2].startswith("_") and analysis.owns(
            event.wrapped.place
        )
        if is_private or not analysis.may_have_other_callers(event.wrapped):
            yield Reason.NO_OTHER_CALLERS
        yield Reason.UP_TO_CALLERS
    yield from about_eager_cost(analysis, event)
