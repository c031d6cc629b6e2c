"""The evidence that findings share: related spans, and sites for the verifier."""

from __future__ import annotations

from collections.abc import Iterable

from jaxlint.analysis.index.contexts import Path, repeating_loop, tracing_primitive, unseen_trace
from jaxlint.analysis.index.warm_ups import warm_up_of
from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.events import Escaped, Event, WrapperCalled
from jaxlint.analysis.model.layouts import function_in, layout_of
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import Array, Function, Object, Scalar, Value, Wrapped
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.cache_keys import is_made_nearby
from jaxlint.analysis.queries.rebuilding import movable
from jaxlint.analysis.queries.repetition import Repeat
from jaxlint.analysis.queries.staleness import Stale
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.catalog import RULES, Certainty, Severity
from jaxlint.claims import Claim
from jaxlint.findings import Finding, Related, Remedy, RemedyKind, Site, Span
from jaxlint.rules.wording import kind_of, name_of

Note = tuple[Place | Span | None, str]
_MOST_STEPS = 5
_VERBS = {
    "looped": "called again and again",
    "stepped": "called again and again",
    "launched": "started",
    "spawned": "started",
    "hosted": "called again and again",
    "handed": "handed to other code",
}
_LOOP = "this loop repeats it"
_WARM_UP = "this call warms nothing up, so the time takes in a compile"


def finding(
    code: str,
    place: Place,
    message: str,
    *,
    help: str,
    certainty: Certainty,
    claim: Claim,
    site: Site,
    label: str = "",
    notes: Iterable[Note] = (),
    remedy: Remedy | None = None,
    severity: Severity | None = None,
    cause: Place | None = None,
) -> Finding:
    span = place.span
    related: dict[Span, Related] = {}
    for where, text in notes:
        if (at := where.span if isinstance(where, Place) else where) and at != span:
            related.setdefault(at, Related(at, text))
    return Finding(
        code,
        message,
        span,
        severity or RULES[code].severity,
        help,
        label,
        tuple(related.values()),
        remedy if remedy and remedy.target.filename == span.filename else None,
        site=site._replace(claim=claim),
        certainty=certainty,
        cause=_span(cause),
    )


def remedy(kind: RemedyKind, target: Place | None, *names: str) -> Remedy | None:
    return Remedy(kind, target.span, names) if target else None


def make_static(jitted: Wrapped, name: str) -> Remedy | None:
    signature = layout_of(jitted).signature
    if signature is None or not signature.parameter(name) or not jitted.wrapper.static_names:
        return None
    return Remedy("make-static", jitted.place.span, (name,), signature.position(name))


def make_traced(event: WrapperCalled, passed: Passed) -> Remedy | None:
    if passed.role == "filtered":
        return remedy("pass-as-array", passed.argument.place)
    is_whole = passed.role == "static" and isinstance(passed.argument.value, Scalar)
    return remedy("make-traced", event.wrapped.place, passed.name) if is_whole else None


def build_once(event: WrapperCalled, fresh: Object, argument: Place) -> Remedy:
    """`fresh` is the part of a static argument that is new each time."""
    made = made_at(fresh)
    origin = made.span if made and made.filename == argument.filename else None
    target = origin if origin and is_made_nearby(fresh, event) else argument.span
    return Remedy("build-once", target, (event.wrapped.name,), origin=origin)


def jit_once(jitted: Wrapped, repeat: Repeat, reported_at: Place) -> Remedy | None:
    """Moving a jit cures nothing where it is its cache that does not last."""
    return None if repeat.is_on_demand else remedy("jit-once", movable(jitted, reported_at))


def made_at(value: Object) -> Place | None:
    return value.definition.place if isinstance(value, Function) else value.place


def loop_note(loop: Loop | None) -> Note:
    return loop.header if loop else None, _LOOP


def repeat_notes(repeat: Repeat) -> list[Note]:
    notes: list[Note] = [(made_at(repeat.value), f"a new {kind_of(repeat.value)} is made here")]
    path = None if repeat.loop else repeat.path
    if repeat.loop or (path and path.repeater):
        around = repeat.owner.outward(stop=repeat.owner.pass_of(repeat.loop))
        calls = [r for r in around if r.function and r.call and not r.call.is_supposed]
        notes += [(r.place, f"{name_of(r.function)} is called here") for r in calls if r.function]
    function = repeat.owner.root.function
    if path and path.repeater and function:
        notes += path_notes(repeat.analysis, path, name_of(function))
    return [*notes, loop_note(repeat.loop)]


def path_notes(analysis: Analysis, path: Path, name: str, to_the_end: bool = False) -> list[Note]:
    """The calls that lead to the function `name`, as far as what repeats or traces them."""
    notes: list[Note] = []
    for caller in path.calls:
        notes.append(
            (
                analysis.span_in(caller.block, caller.extent),
                f"{name} is {_VERBS.get(caller.how, caller.how)} here",
            )
        )
        if caller is path.repeater:
            if loop := repeating_loop(analysis.project, caller):
                notes.append((analysis.span_in(caller.block, loop.header), _LOOP))
            if first := warm_up_of(analysis.project, caller):
                notes.append((analysis.span_in(caller.block, first.extent), _WARM_UP))
            if not to_the_end:
                break
        name = f"`{caller.block.name}`" if caller.block.name else "the lambda"
    return notes


def key_notes(event: WrapperCalled, passed: Passed) -> list[Note]:
    """For a value that may have come to the jit through helpers."""
    return [static_note(event, passed), (passed.argument.place, "it reaches the jit here")]


def static_note(event: WrapperCalled, passed: Passed) -> Note:
    if passed.role == "static":
        return event.wrapped.place, f"`{passed.name}` is static here"
    if passed.role == "filtered":
        return event.wrapped.place, "every argument that is not an array is static here"
    return event.wrapped.place, "the structure of a pytree is part of this cache key"


def trace_notes(region: Region, value: Array | None = None) -> list[Note]:
    """The path from the jit to a fault: how the value got there, or failing that, the calls."""
    steps = value.origin.path if value and value.origin else []
    notes: list[Note] = [(s.place, s.note) for s in steps[:1] + steps[1:][1 - _MOST_STEPS :]]
    if region.traced and (trace := region.traced.trace) and not trace.is_supposed:
        notes.append((trace.place, f"{name_of(trace.function)} is traced here"))
        calls = [r for r in region.outward(stop=region.traced) if r.function][-2::-1]
        passed_on = {s.place.fragment for s in steps if s.is_argument}
        notes += [
            (call.place, f"{name_of(call.function)} is called while tracing")
            for call in calls[:_MOST_STEPS]
            if call.function and call.place and call.place.fragment not in passed_on
        ]
    return notes


def _span(place: Place | None) -> Span | None:
    return place.span if place else None


def _function_span(value: Value) -> Span | None:
    function = function_in(value)
    return function.definition.place.span if function else None


def callers(region: Region) -> tuple[Span, ...]:
    calls = (r.call for r in region.outward() if r.kind == "call")
    return tuple(call.place.span for call in calls if call and not call.is_supposed)[::-1]


def jit_site(jitted: Wrapped, fault: Place | None = None, subject: str = "") -> Site:
    return Site(
        fault=_span(fault),
        function=_function_span(jitted),
        jit=_span(jitted.place),
        subject=subject,
    )


def call_site(event: WrapperCalled, passed: Passed | None = None) -> Site:
    static = (p.argument.written for p in event.passed if p.role == "static")
    return jit_site(event.wrapped, subject=passed.name if passed else "")._replace(
        call=event.place.span,
        suspect=passed.argument.written if passed else None,
        static=tuple(slot for slot in static if slot is not None),
        callers=callers(event.region),
    )


def trace_site(
    region: Region, fault: Place, subject: str = "", inside: Region | None = None
) -> Site:
    """The site of a fault in traced code: the call that enters its jit, or the outermost trace.

    Only the traces that begin `inside` a region count, if there are any.
    """
    traces = [r for r in region.outward() if r.trace]
    traces = [r for r in traces if not (inside and inside.is_within(r))] or traces
    entered = region.compiled if region.compiled in traces else next(reversed(traces), None)
    if entered is None or (trace := entered.trace) is None:
        return Site(fault=fault.span, callers=callers(region), subject=subject)
    static = (p.argument.written for p in trace.passed if p.role == "static")
    return Site(
        call=None if trace.call.is_supposed else trace.call.place.span,
        static=tuple(slot for slot in static if slot is not None),
        fault=fault.span,
        function=_function_span(trace.function),
        jit=trace.place.span,
        callers=callers(entered),
        subject=subject,
    )


def fault_notes(
    analysis: Analysis, event: Event, reported_at: Place, value: Array | None = None
) -> list[Note]:
    """The path to a fault, and the fault itself where it lies in another file."""
    notes, root = trace_notes(event.region, value), event.region.root
    if any(r.trace and r.trace.is_supposed for r in event.region.outward()) and root.function:
        notes += _unseen_trace_notes(analysis, root.function)
    return notes if reported_at == event.place else [*notes, (event.place, "it happens here")]


def _unseen_trace_notes(analysis: Analysis, function: Function) -> list[Note]:
    """The calls that lead to a trace, or else to the function that is written for one, and why."""
    block = analysis.block_of(function)
    path = unseen_trace(analysis.project, block) if block else None
    if block is None or path is None:
        return []
    notes = path_notes(analysis, path, name_of(function))
    if path.calls and path.calls[-1].how == "traced":
        return notes
    outer = path.calls[-1].block if path.calls else block
    primitive = tracing_primitive(analysis.project, outer)
    reason = f"it calls `{primitive}`" if primitive else "its base class is made for that"
    name = f"`{outer.name}`" if outer.name else "the lambda"
    heading = analysis.project.file_of(outer).heading(outer)
    return [*notes, (heading, f"{name} is taken to be traced: {reason}")]


def rebuild_notes(jitted: Wrapped, repeat: Repeat) -> list[Note]:
    is_handed = isinstance(repeat.use, Escaped)
    used = (repeat.use.place, "handed on here" if is_handed else "compiled here")
    calls = [r.place for r in jitted.born.outward(repeat.owner) if r.kind == "call"]
    way = calls[::-1][:3] if jitted.born.is_within(repeat.owner) else []
    making = [(each, "this call leads to the jit") for each in way]
    return [(jitted.place, "jitted here"), *repeat_notes(repeat), used, *making]


def rebuild_site(jitted: Wrapped, repeat: Repeat) -> Site:
    use = repeat.use
    if isinstance(use, WrapperCalled):
        return call_site(use)
    return jit_site(jitted)._replace(call=use.place.span, callers=callers(use.region))


def stale_notes(stale: Stale) -> list[Note]:
    capture = stale.capture
    changed = (stale.changed_at, "changed here")
    return [changed, *trace_notes(capture.region), (capture.place, "read here")]
