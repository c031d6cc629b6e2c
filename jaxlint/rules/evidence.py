"""The wording and the evidence that findings share: names, related spans, and verifier sites."""

from __future__ import annotations

from collections.abc import Iterable

from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.events import Event, WrapperCalled
from jaxlint.analysis.model.layouts import function_in, layers, layout_of
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import (
    Bound,
    Foreign,
    Function,
    Imported,
    Instance,
    Object,
    Partial,
    Traced,
    Value,
    Wrapped,
)
from jaxlint.analysis.queries.repetition import Repeat
from jaxlint.analysis.queries.staleness import Stale
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted
from jaxlint.catalog import RULES, Certainty, Severity
from jaxlint.claims import Claim
from jaxlint.findings import Finding, Related, Remedy, RemedyKind, Site, Span

Note = tuple[Place | None, str]
_MOST_STEPS = 5


def finding(
    code: str,
    place: Place,
    message: str,
    *,
    help: str,
    claim: Claim,
    site: Site,
    certainty: Certainty = "proven",
    label: str = "",
    notes: Iterable[Note] = (),
    remedy: Remedy | None = None,
    severity: Severity | None = None,
) -> Finding:
    span = place.span
    related: dict[Span, Related] = {}
    for where, text in notes:
        if where and where.span != span:
            related.setdefault(where.span, Related(where.span, text))
    if remedy and remedy.target.filename != span.filename:
        remedy = None
    severity = severity or RULES[code].severity
    site = site._replace(claim=claim)
    return Finding(
        code,
        message,
        span,
        severity,
        help,
        label,
        tuple(related.values()),
        remedy,
        site=site,
        certainty=certainty,
    )


def remedy(kind: RemedyKind, target: Place | None, *names: str) -> Remedy | None:
    return Remedy(kind, target.span, names) if target else None


def make_static(jitted: Wrapped, name: str) -> Remedy | None:
    signature = layout_of(jitted).signature
    if signature is None or not signature.parameter(name) or not jitted.wrapper.static_names:
        return None
    return Remedy("make-static", jitted.place.span, (name,), signature.position(name))


def name_of(value: Value) -> str:
    """The user's name for a callable, in backticks, or else a few words for it."""
    function, innermost = function_in(value), layers(value)[-1]
    if function and function.definition.name == "__call__" and function.owner:
        return f"`{function.owner.name}.__call__`"
    if function and function.definition.name:
        return f"`{function.definition.name}`"
    if isinstance(innermost, Imported):
        return f"`{short(innermost.name.dotted)}`"
    method = next((layer for layer in layers(value) if isinstance(layer, Bound)), None)
    if method and method.place and not function:
        return f"`{method.place.quote}`"
    return "the lambda" if function else "the function"


def callee(event: WrapperCalled) -> str:
    """What a call calls, as the call spells it."""
    written = dotted(getattr(event.place.node, "func", None))
    return f"`{written}`" if written else name_of(event.wrapped)


def kind_of(value: Object) -> str:
    """What was made anew, as in "a new ..."."""
    if isinstance(value, Function):
        name = value.definition.name
        return f"`{name}` function" if name else "lambda"
    if isinstance(value, Bound):
        return "bound method"
    if isinstance(value, Partial):
        return "`Partial`" if value.is_pytree else "`partial`"
    if isinstance(value, Wrapped):
        return f"`{short(value.name)}` wrapper"
    if isinstance(value, Instance):
        return f"`{value.cls.name}`"
    return f"`{value.name}`" if isinstance(value, Foreign) else "generator"


def short(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def made_at(value: Object) -> Place | None:
    return value.definition.place if isinstance(value, Function) else value.place


def how_often(repeat: Repeat) -> str:
    if repeat.owner.function:
        return f"on every call of {name_of(repeat.owner.function)}"
    return "on every pass of the loop"


def loop_note(loop: Loop | None) -> Note:
    return loop.header if loop else None, "this loop repeats it"


def repeat_notes(repeat: Repeat) -> list[Note]:
    notes = [(made_at(repeat.value), f"a new {kind_of(repeat.value)} is made here")]
    if repeat.loop and repeat.owner.function:
        notes.append((repeat.owner.place, f"{name_of(repeat.owner.function)} is called here"))
    return [*notes, loop_note(repeat.loop)]


def static_note(event: WrapperCalled, passed: Passed) -> Note:
    if passed.role == "static":
        return event.wrapped.place, f"`{passed.name}` is static here"
    if passed.role == "filtered":
        return event.wrapped.place, "every argument that is not an array is static here"
    return event.wrapped.place, "the structure of a pytree is part of this cache key"


def trace_notes(region: Region, value: Traced | None = None) -> list[Note]:
    """The path from the jit to a fault: how the value got there, or failing that, the calls."""
    steps = value.origin.path if value else []
    notes: list[Note] = [(s.place, s.note) for s in steps[:1] + steps[1:][1 - _MOST_STEPS :]]
    if region.traced and (trace := region.traced.trace):
        notes.append((trace.place, f"{name_of(trace.function)} is traced here"))
        calls = [r for r in region.outward(stop=region.traced) if r.function][-2::-1]
        passed_on = {s.place.fragment for s in steps if s.note.startswith("passed on")}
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


def trace_site(region: Region, fault: Place, subject: str = "") -> Site:
    """The site of a fault in traced code: the call that enters the outermost trace."""
    traces = [r for r in region.outward() if r.trace]
    entered = region.compiled or (traces[-1] if traces else None)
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


def fault_notes(event: Event, reported_at: Place, value: Traced | None = None) -> list[Note]:
    """The path to a fault, and the fault itself where it lies in another file."""
    notes = trace_notes(event.region, value)
    return notes if reported_at == event.place else [*notes, (event.place, "it happens here")]


def traced_name(region: Region) -> str:
    traced = region.compiled or region.staged or region.traced
    return name_of(traced.trace.function) if traced and traced.trace else "the function"


def why_rebuilt(jitted: Wrapped, fresh: Object) -> str:
    if fresh is jitted:
        return f"`{jitted.name.partition('.')[2]}` keeps no cache from one wrapping to the next"
    return f"`{short(jitted.name)}` gets a new {kind_of(fresh)} each time"


def rebuild_notes(event: WrapperCalled, repeat: Repeat) -> list[Note]:
    return [
        (event.wrapped.place, "jitted here"),
        *repeat_notes(repeat),
        (event.place, "compiled here"),
    ]


def stale_notes(stale: Stale) -> list[Note]:
    capture = stale.capture
    changed = (stale.changed_at, "changed here")
    return [changed, *trace_notes(capture.region), (capture.place, "read here")]
