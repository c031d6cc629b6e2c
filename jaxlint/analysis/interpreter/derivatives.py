"""`grad` and its kin, which trace nothing by themselves, and custom derivative rules."""

from __future__ import annotations

from jaxlint.analysis.index import relevance
from jaxlint.analysis.interpreter import tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.lattice import traced_among
from jaxlint.analysis.model.layouts import function_in, listed
from jaxlint.analysis.model.regions import Region, Trace
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Sequence,
    Step,
    Value,
    Wrapped,
    constant_of,
    is_unknown,
)
from jaxlint.knowledge.derivatives import UNDIFFERENTIATED


def call_untraced(frame: Frame, wrapped: Wrapped, call: Call) -> Value:
    gives = wrapped.wrapper.gives
    if gives in ("result", "unknown"):
        _run_rules(frame, wrapped, call)
        result = frame.call(wrapped.function, call)
        return result if gives == "result" else UNKNOWN
    given = [each.holding(_as_given(frame, each.value)) for each in call.positional]
    with frame.inside(Region("grad", frame.region, call.place)):
        result = frame.call(wrapped.function, call.having(given, call.keywords))
    _follow(frame, wrapped, call)
    has_aux = _has_aux(wrapped)
    source = traced_among(argument.value for argument in call.positional[:1])
    gradient: Value = UNKNOWN
    if source and source.origin and frame.region.staged:
        gradient = tracers.tracer(source.origin, is_single=False)
    value, aux = _as_pair(result) if has_aux else (result, None)
    if gives == "gradient":
        return UNKNOWN if has_aux is None else _with_aux(frame, call, gradient, aux)
    if is_unknown(value) and frame.region.staged and has_aux is not None:
        value = tracers.computed(frame, None, call.place)
    return Sequence(
        call.place, frame.region, "tuple", [_with_aux(frame, call, value, aux), gradient]
    )


def _as_given(frame: Frame, value: Value) -> Value:
    """A NumPy array may reach the function as a tracer."""
    is_numpy = isinstance(value, Array) and value.library == "numpy"
    return UNKNOWN if is_numpy and frame.region.traced else value


def _has_aux(wrapped: Wrapped) -> bool | None:
    option = (wrapped.options or {}).get("has_aux")
    flag = constant_of(option.value) if option else False
    return flag if isinstance(flag, bool) and wrapped.options is not None else None


def _as_pair(value: Value) -> tuple[Value, Value]:
    items = value.items if isinstance(value, Sequence) else None
    return (items[0], items[1]) if items and len(items) == 2 else (UNKNOWN, UNKNOWN)


def _with_aux(frame: Frame, call: Call, value: Value, aux: Value | None) -> Value:
    return Sequence(call.place, frame.region, "tuple", [value, aux]) if aux else value


def _run_rules(frame: Frame, wrapped: Wrapped, call: Call) -> None:
    """Differentiating under a trace runs the rule, with tracers."""
    if not wrapped.rules:
        return
    around, apart = frame.region.outward(stop=frame.region.staged), _undifferentiated(wrapped)
    is_differentiated = frame.region.staged and any(each.kind == "grad" for each in around)
    if apart is None or not is_differentiated or call.keywords or (apart and call.is_open):
        return
    leading = [each for at, each in enumerate(call.positional) if at in apart]
    primals = [each.value for at, each in enumerate(call.positional) if at not in apart]
    pair = [Argument(Sequence(None, frame.region, "tuple", items)) for items in (primals, None)]
    origin = Step(call.place, "its backward rule gets a traced cotangent")
    cotangent = Argument(tracers.tracer(origin, is_single=False))
    given = {
        "plain": call.positional,
        "paired": [*leading, *pair],
        "backward": [*leading, Argument(UNKNOWN), cotangent],
    }
    for style, rule in wrapped.rules:
        with frame.inside(frame.region.branch(call.place, 0)):  # It runs in the function's place.
            frame.call(rule, call.having(given[style], {}))


def _undifferentiated(wrapped: Wrapped) -> list[object] | None:
    options = wrapped.options
    if options is None or options.keys() - {UNDIFFERENTIATED}:
        return None
    return listed(options[UNDIFFERENTIATED].value) if options else []


def register_rule(wrapped: Wrapped, method: str, call: Call) -> Value:
    style = dict(wrapped.wrapper.rules)[method]
    wrapped.rules.append((style, call.value(0)))
    if style == "plain":
        wrapped.rules.append(("backward", call.value(1, "bwd")))
    return call.value(0)


def _follow(frame: Frame, wrapped: Wrapped, call: Call) -> None:
    """Outside any trace, the differentiated arguments are tracers that have values.

    All but a few operations treat those as plain arrays, so the function has run with plain
    arrays. This second, muted run sees just where the derivative would be dropped.
    """
    positions = _differentiated(wrapped)
    if frame.region.traced or frame.is_muted or not (positions and _reads_values(frame, wrapped)):
        return
    origin = Step(wrapped.place, "the derivative is traced from here")
    trace = Trace(wrapped.name, wrapped.place, wrapped.function, call, stages=False, drops=[])
    inner = frame.child(frame.fragment, frame.scope, frame.region.begin(trace))
    inner.is_muted = True
    given = [
        each.holding(tracers.as_traced(inner, each.value, origin)) if at in positions else each
        for at, each in enumerate(call.positional)
    ]
    inner.call(wrapped.function, call.having(given, call.keywords))
    frame.session.events += trace.drops or ()


def _differentiated(wrapped: Wrapped) -> list[object] | None:
    row, options = wrapped.wrapper, wrapped.options
    if not row.differentiated or row.updates_arguments or options is None:
        return None
    if not options.keys() <= set(row.positional_options):  # Another may let integers in.
        return None
    option = options.get(row.differentiated)
    return listed(option.value) if option else [0]


def _reads_values(frame: Frame, wrapped: Wrapped) -> bool:
    function, session = function_in(wrapped.function), frame.session
    block = session.block_of(function.definition) if function else None
    effects = relevance.reach(session.project, block) if block else 0
    return bool(effects & relevance.Effect.READS_VALUES)
