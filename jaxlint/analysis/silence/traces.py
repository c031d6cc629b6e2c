"""Reasons against findings on what raises, or goes wrong, inside a trace."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import libcst as cst

from jaxlint.analysis.index import contexts, hierarchy, switches
from jaxlint.analysis.index.facts import as_term
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import (
    Event,
    KindExpected,
    Mutated,
    RefUpdated,
    Tried,
    Unrolled,
    UpdateDiscarded,
    WrapperCalled,
    WrapperMade,
)
from jaxlint.analysis.model.layouts import function_in, layers
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import Array, Bound, Function, Option, Partial, Scalar, Wrapped
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.repetition import happens_once
from jaxlint.analysis.silence.reasons import Reason, Reasons
from jaxlint.analysis.syntax.names import dotted, mentioned, paths_in

_DEEPEST = 200
"""Only a long chain of `elif` nests regions so deeply."""

_Switch = tuple[str, bool]
"""A variable or an attribute, and whether all that is asked of it is to be set."""

_GUARDS = {
    "expects-error": Reason.EXPECTS_ERROR,
    "checks-for-tracers": Reason.CHECKS_FOR_TRACERS,
    "jit-off": Reason.JIT_OFF,
    "compile-time": Reason.COMPILE_TIME,
}


def about_error(event: Event) -> Reasons:
    if event.guard:
        yield _GUARDS[event.guard]


def about_call(analysis: Analysis, event: Event) -> Reasons:
    """For a call that goes wrong as a whole."""
    yield from about_error(event)
    if analysis.is_in_tests and (_is_in_closure(event.region) or not analysis.owns(event.place)):
        yield Reason.IN_A_TEST  # It may have gone to `assertRaises`, or have been patched.
    if any(region.is_speculative for region in event.region.outward()):
        yield Reason.UNTAKEN_BRANCH
    elif event.region.traced:
        yield from about_traced_code(analysis, event)


def about_expectation(analysis: Analysis, event: KindExpected) -> Reasons:
    """For a call that goes wrong if it passes what the function's own code expects."""
    yield from about_call(analysis, event)
    # A constructor makes its jit once for itself, and once more for the methods that call it.
    is_called = any(each.wrapped.place == event.jitted.place for each in analysis.jit_calls())
    is_called |= isinstance(event.example, Instance) and _may_be_used(analysis, event.jitted)
    if is_called and not isinstance(event.example, Scalar):
        yield Reason.LOOSE_ANNOTATION
    yield Reason.UP_TO_CALLERS


def _may_be_used(analysis: Analysis, jitted: Wrapped) -> bool:
    """Whether its function is named anywhere but in the call that wraps it."""
    function, wrapping = analysis.block_of(function_in(jitted)), analysis.site_at(jitted.place)
    found = hierarchy.possible_uses(analysis.project, function) if function else ()
    return any(use.parent is None or use.parent.term is not wrapping for use in found)


def about_traced_code(analysis: Analysis, event: Event, is_about_option: bool = False) -> Reasons:
    """For what goes wrong inside a trace."""
    yield from about_error(event)
    regions = list(islice(event.region.outward(), _DEEPEST))[::-1]
    if len(regions) == _DEEPEST:
        yield Reason.UNTAKEN_BRANCH
    if isinstance(event, Mutated):  # Whoever comes first takes the branch that fills a cache.
        regions = [each for each in regions if not happens_once(analysis, each)]
    traces = [region for region in regions if region.trace]
    trace = traces[0].trace if traces else None
    is_supposed = trace is not None and trace.call.is_supposed
    is_ours = analysis.owns(event.place) and (trace is None or analysis.owns(trace.place))
    if analysis.is_in_tests and (_is_in_closure(event.region) or not is_ours):
        yield Reason.IN_A_TEST  # Were it a fault, the test would fail by itself.
    inside = regions[regions.index(traces[0]) :] if traces else []
    is_called = bool(trace and trace.jitted and analysis.calls_of(trace.jitted))
    has_real_calls = is_supposed and is_called and not is_about_option
    is_guessed = trace is not None and (trace.is_supposed or has_real_calls)
    undecided = [region for region in inside if region.is_undecided]
    optional = [region for region in undecided if not _follows_the_empty_case(region)]
    making = trace.jitted.born if trace and trace.jitted else next(iter(traces), None)
    if any(region.is_speculative for region in regions) or (
        undecided
        and (
            is_guessed
            or (optional and _is_in_helper(optional[-1], inside))
            or _is_for_eager_callers(analysis, undecided[-1])
            or (making and making.is_speculative)  # Its own switch is out of sight.
            or (making and _may_exclude(_switches(making.outward()), _switches(undecided)))
        )
    ):
        yield Reason.UNTAKEN_BRANCH
    if _is_only_for_jit_off(analysis, undecided):
        yield Reason.JIT_OFF
    if any(_may_be_overridden(analysis, region) for region in regions):
        yield Reason.OVERRIDDEN
    tracer = getattr(event, "value", None)
    if isinstance(tracer, Array) and tracer.origin and tracer.origin.path[0].is_partly:
        yield Reason.UNKNOWN_AXES
    if trace and trace.is_supposed:
        yield Reason.UP_TO_CALLERS


def _is_only_for_jit_off(analysis: Analysis, branches: list[Region]) -> bool:
    """`if DEBUG:`, where that flag switches jit off too."""
    nodes = (each.place.node for each in branches if each.place and each.arm == 0)
    names = {as_term(name) for node in nodes for name in _needed_flags(node)}
    project, filename = analysis.project, analysis.session.filename
    return bool(names) and any(
        each <= names for each in switches.flags_for_jit_off(project, filename)
    )


def _needed_flags(node: cst.CSTNode) -> list[str]:
    match node:
        case cst.If(test) | cst.IfExp(test):
            return _needed_flags(test)
        case cst.BooleanOperation(left, cst.And(), right):
            return _needed_flags(left) + _needed_flags(right)
    return [name] if (name := dotted(node)) else []


def _follows_the_empty_case(branch: Region) -> bool:
    """Whether it is what comes after an early return such as `if len(x) == 0: return x`."""
    node = branch.place.node if branch.place and branch.arm == 1 else None
    return isinstance(node, cst.If) and not node.orelse and _asks_if_empty(node.test)


def _asks_if_empty(test: cst.BaseExpression) -> bool:
    match test:
        case cst.BooleanOperation(left, _, right):
            return _asks_if_empty(left) and _asks_if_empty(right)
        case cst.Comparison(
            cst.Call(cst.Name("len"))
            | cst.Attribute(_, cst.Name("size"))
            | cst.Subscript(cst.Attribute(_, cst.Name("shape"))),
            [cst.ComparisonTarget(cst.Equal(), cst.Integer("0"))],
        ):
            return True
    return False


def _is_in_closure(region: Region) -> bool:
    """Whether the root is a local function, which is only supposed to be called."""
    return region.root.enclosing is not None and region.root.enclosing.kind != "module"


def _switches(regions: Iterable[Region]) -> set[_Switch]:
    """What the branches among them test."""
    found: set[_Switch] = set()
    for each in (region for region in regions if region.kind == "branch"):
        if each.place and (test := getattr(each.place.node, "test", None)):
            found.update((name, _asks_if_set(test) and not each.arm) for name in paths_in(test))
    return found


def _asks_if_set(test: cst.BaseExpression) -> bool:
    match test:
        case cst.Comparison(left, [cst.ComparisonTarget(cst.IsNot(), cst.Name("None"))]):
            return dotted(left) is not None
    return dotted(test) is not None


def _may_exclude(around: set[_Switch], inside: set[_Switch]) -> bool:
    """One flag may both turn the trace on and some code off."""
    return any(a == b and not (is_on and stays_on) for a, is_on in around for b, stays_on in inside)


def _is_in_helper(branch: Region, inside: list[Region]) -> bool:
    """Whether a function that the traced one calls, and that others may call too, decides it."""
    before = inside[: inside.index(branch)]
    jits = [at for at, region in enumerate(before) if region.trace and region.trace.jitted]
    before = before[max(jits, default=0) :]  # No caller can run a jitted helper outside a trace.
    running = [r.function for r in before if r.function and r.function.definition.signature.named]
    traced = next((each for each in running if each.definition.name), None)
    if traced and traced is not running[0] and _tests_what_others_pass(traced, branch):
        return True  # A lambda gives it just some of the arguments that it is written for.
    helpers = [each for each in running if each is not traced]
    maker = traced.born if traced else branch
    strangers = (each for each in helpers if not maker.is_within(each.born.activation))
    return any(each.definition.rows for each in helpers) or any(
        _tests_what_others_pass(each, branch) for each in strangers
    )


def _is_for_eager_callers(analysis: Analysis, branch: Region) -> bool:
    """Whether it is in a plain function that is jitted here, and called without jit elsewhere."""
    function = branch.activation.function
    block = analysis.block_of(function) if function and function.decorated is None else None
    paths = contexts.contexts(analysis.project, block) if block else ()
    return any(path.mode == "eager" and path.calls and path.is_exact for path in paths)


def _tests_what_others_pass(closure: Function, branch: Region) -> bool:
    """Whether it is made outside the trace, and the branch is its own test of a parameter."""
    test = getattr(branch.place.node, "test", None) if branch.place else None
    tested = mentioned(test) if test else ()
    is_its_own = branch.activation.function is closure and not closure.born.traced
    return is_its_own and any(map(closure.definition.signature.parameter, tested))


def _may_be_overridden(analysis: Analysis, region: Region) -> bool:
    receiver = region.call.value(0) if region.call else None
    is_declared = isinstance(receiver, Instance) and receiver.is_declared
    return is_declared and analysis.session.is_overridden(region.function)


def about_signature(analysis: Analysis, event: WrapperMade) -> Reasons:
    yield from about_error(event)
    for each in layers(event.wrapped):
        receiver = each.receiver if isinstance(each, Bound) else None
        is_stand_in = isinstance(receiver, Instance) and receiver.is_stand_in
        if is_stand_in and analysis.session.is_overridden(function_in(each)):
            yield Reason.OVERRIDDEN


def about_dropped_update(analysis: Analysis, event: UpdateDiscarded) -> Reasons:
    if analysis.is_in_tests:
        yield Reason.IN_A_TEST  # It may run an update only to see that it does not raise.
    if any(each.place == event.place for each in analysis.events(RefUpdated)):
        yield Reason.WRITES_A_REF
    project, filename = analysis.project, analysis.file.filename
    if not event.is_known and switches.may_update_in_place(project, filename):
        yield Reason.MAY_BE_IN_PLACE
    if any(each.place == event.place for each in analysis.events(Tried)):
        yield Reason.EXPECTS_ERROR
    # A guard around a whole loop, or a branch, is there for other errors.
    if not event.region.may_be_skipped(event.region.activation):
        yield from about_error(event)


def about_unrolling(analysis: Analysis, event: Unrolled) -> Reasons:
    if analysis.is_in_tests:
        yield Reason.IN_A_TEST  # It may be the plain version that another is compared with.
    yield from about_traced_code(analysis, event)
    if event.is_by_default:
        yield Reason.UP_TO_CALLERS


def about_option(analysis: Analysis, event: Event, option: Option) -> Reasons:
    yield from about_traced_code(analysis, event, is_about_option=True)
    if option.argument is None:
        jitted = option.jitted
        is_offered = jitted.born.kind == "module" or analysis.escapes_of(jitted)
        yield Reason.UP_TO_CALLERS if is_offered else Reason.NO_OTHER_CALLERS
        if jitted.born.kind != "module" and _binds_keywords(jitted):
            yield Reason.BOUND_BY_A_PARTIAL
        if _is_a_capture(option):
            yield Reason.CAPTURES


def _binds_keywords(jitted: Wrapped) -> bool:
    return any(isinstance(each, Partial) and each.call.keywords for each in layers(jitted))


def _is_a_capture(option: Option) -> bool:
    """Whether it is the `n=n` of a function that is made in a loop."""
    function = function_in(option.jitted.function)
    around = function.born.outward(function.born.activation) if function else ()
    is_variable = dotted(option.parameter.default) not in (None, "True", "False", "None")
    return is_variable and any(region.loop for region in around)


def about_static_array(analysis: Analysis, event: WrapperCalled, array: Array) -> Reasons:
    yield from about_call(analysis, event)
    if not array.shape:
        yield Reason.UNKNOWN_SHAPE if array.shape is None else Reason.COMPARES_AS_A_NUMBER
