"""`scan`, `cond`, solvers and the other functions that call the callables given to them."""

from __future__ import annotations

from dataclasses import replace

from jaxlint.analysis.interpreter import effects, escapes, host, passes, queueing, tracers, wrappers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import FlowCalled, Timed
from jaxlint.analysis.model.lattice import anew, children, is_all_traced, join_all
from jaxlint.analysis.model.regions import Loop, Trace
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    Array,
    Function,
    LibraryObject,
    Routine,
    Sequence,
    Step,
    Value,
    Wrapped,
    constant_of,
    is_traced,
)
from jaxlint.knowledge.higher_order import ANYTHING, ARRAY, OPERANDS, TIMER_COUNT, HigherOrder
from jaxlint.knowledge.objects import TAKES_A_POINT, Maker
from jaxlint.knowledge.wrappers import WRAPPERS

_OWN_CLOSURES = HigherOrder((), {}, recompiles="always")
_OWN_JIT = WRAPPERS["jax.jit"]._replace(cache="none", keys_on_call_style=False, waits=True)
"""What a library does after its jit is out of sight, and may wait for the result."""


def call_library(
    frame: Frame, name: str, row: HigherOrder, receiver: Value | None, call: Call
) -> Value:
    """Call it through the jit that the library has put around it, if any."""
    module = frame.module.scope.born
    routine = Routine(None, module, name, row, receiver)
    if row.jit:
        given = zip(row.parameters, call.positional, strict=False)
        keywords = dict(given) | call.keywords
        jitted = Wrapped(call.place, module, row.jit, WRAPPERS[row.jit], routine, {})
        result = wrappers.call_wrapper(frame, jitted, call.having([], keywords))
        return (
            _solution(frame, name, row, call)
            if row.solution and frame.region.staged and not frame.guard
            else result
        )
    if row.jits_anew and isinstance(receiver, LibraryObject):
        born = receiver.born if row.jits_anew == "per-object" else frame.region
        jitted = Wrapped(call.place, born, name, _OWN_JIT, routine, {})
        return wrappers.call_wrapper(frame, jitted, Call(call.place, [], {}))
    return call_routine(frame, routine, call)


def note_own_closures(frame: Frame, owner: LibraryObject, call: Call) -> None:
    """A library's object hands JAX's control flow new closures, and none of the user's."""
    if not (frame.region.staged or frame.is_jit_off):
        bodies: list[tuple[Argument, Value]] = [(Argument(owner), owner)]
        frame.record(FlowCalled(call.place, owner.name, _OWN_CLOSURES, bodies))


def _solution(frame: Frame, name: str, row: HigherOrder, call: Call) -> Value:
    maker = Maker("other", arrays=dict.fromkeys(row.solution, False))
    origin = Step(call.place, "while tracing, the solution is traced")
    return LibraryObject(call.place, frame.region, maker, name, traced=origin)


def call_routine(frame: Frame, routine: Routine, call: Call) -> Value:
    row = routine.row
    bodies = [
        (path, argument, body)
        for path in row.bodies
        if (argument := _argument(routine, path, call))
        for body in (children(argument.value) or (argument.value,))
    ]
    if row.recompiles != "never":
        if frame.is_jit_off:  # It runs as plain Python then.
            return escapes.call_unknown(frame, call)
        event = FlowCalled(call.place, routine.name, row, [(a, body) for _, a, body in bodies])
        event.condition = call.value(0, row.parameters[0]) if row.is_exclusive else None
        frame.record(event, is_routine=frame.region.staged is not None)
    if row.runs == "host" and (frame.region.traced or not row.repeats):
        escapes.call_unknown(frame, call)
        origin = Step(call.place, "while tracing, a callback gives a tracer")
        is_staged = frame.region.staged and row.gives == "result" and not frame.guard
        return tracers.tracer(origin, is_single=False) if is_staged else UNKNOWN
    results, callbacks = [], frame.session.tally.callbacks
    for arm, (path, _, body) in enumerate(bodies):
        region = frame.region.branch(call.place, arm) if row.is_exclusive else frame.region
        with frame.inside(region):
            results.append(_run_body(frame, routine, path, body, call))
    frame.may_wait()
    if frame.session.tally.callbacks == callbacks:
        queueing.note_operation(frame, routine.name, call)
    if row.gives == "result-and-derivative" and results and not (call.keywords or call.is_open):
        return Sequence(
            call.place,
            frame.region,
            "tuple",
            [results[-1], _tangent(frame, row, results[-1], call)],
        )
    if row.gives in ("result-and-derivative", "unknown"):
        return UNKNOWN
    result = join_all(results if row.is_exclusive else results[-1:])
    lists = (each.value for _, each, _ in bodies if isinstance(each.value, Sequence))
    has_no_choice = any(len(each.items or ()) == 1 for each in lists)  # It just calls that one.
    return tracers.as_result(frame, result, call, row.runs == "staged" and not has_no_choice)


def _tangent(frame: Frame, row: HigherOrder, result: Value, call: Call) -> Value:
    """Of `jvp`. What the others give in its place is a function."""
    is_staged = "tangents" in row.parameters and frame.region.staged and not frame.guard
    if is_staged and is_traced(result) and is_all_traced(call.value(2)):
        return tracers.derived(frame, result, result.is_single)
    return UNKNOWN


def _argument(routine: Routine, path: str, call: Call) -> Argument | None:
    head, *parts = path.split(".")
    parameters = routine.row.parameters
    if head == "self":
        argument = Argument(routine.receiver) if routine.receiver else None
    else:
        argument = call.argument(parameters.index(head), head)
    for part in parts:
        owner = argument.value if argument else None
        held = owner.parts.get(part) if isinstance(owner, LibraryObject) else None
        argument = argument.holding(held) if argument and held else None
    return argument


def _run_body(frame: Frame, routine: Routine, path: str, body: Value, call: Call) -> Value:
    row, carried, traces = routine.row, list[Value](), list[Trace]()

    def one_pass() -> Value:
        region = frame.region
        if row.runs in ("staged", "mapped"):
            trace = Trace(routine.name, call.place, body, call, row.runs == "staged")
            compiles = row.jit or row.jits_anew or row.recompiles != "never"
            trace.is_run = bool(compiles or not trace.stages)
            trace.is_kept = trace.stages and row.recompiles == "fresh" and not region.traced
            region = region.begin(trace)
            traces.append(trace)
        with frame.inside(region):
            start = host.read_clock(frame, call.place) if row.is_timer else None
            operands = _operands(frame, routine, row.bodies[path], call, carried)
            if path.startswith("self.") and not operands.positional:
                operands.positional += _point(routine.name, path.rpartition(".")[2], call)
            result = frame.call(body, operands)
            if start:
                frame.record(Timed(call.place, start, host.read_clock(frame, call.place)))
        is_pair = row.gives == "carry-and-results"
        items = result.items if isinstance(result, Sequence) else None
        is_test = row.carry and path != list(row.bodies)[-1]
        if not is_test:
            carried[:] = [result if not is_pair else items[0] if items else UNKNOWN]
        return result

    loop = Loop(call.place, call.place, is_counted=True, is_timer=row.is_timer)
    if row.is_timer and type(count := constant_of(call.value(None, TIMER_COUNT))) is int:
        loop.count = count
    result = passes.repeatedly(frame, loop, one_pass) if row.repeats else one_pass()
    if traces and traces[0].is_kept and not frame.is_muted:
        _note_program(frame, traces[0])
    return result


def _note_program(frame: Frame, trace: Trace) -> None:
    """Outside jit, JAX keeps the program of a body for as long as its function lives.

    Only one call's own later runs count, since another may well give it other types.
    """
    session, call = frame.session, trace.call
    key = frame.region.root, call.place, trace.function, session.tally.cache_clearings
    first = session.programs.setdefault(key, trace)
    if first is not trace:
        effects.note_reuse(frame, first.captures.values(), call)


def _operands(
    frame: Frame, routine: Routine, receives: tuple[str, ...], call: Call, carried: list[Value]
) -> Call:
    row, values = routine.row, list[Value]()
    is_open = ANYTHING in receives
    for source in receives:
        if source == ARRAY:
            values.append(Array("jax"))
        elif source == OPERANDS:
            values += [argument.value for argument in call.positional[len(row.parameters) :]]
            values += [call.keywords["operand"].value] if "operand" in call.keywords else []
        elif source == row.carry and carried:
            values += carried
        elif source != ANYTHING:
            argument = _argument(routine, source.lstrip("*"), call)
            value = argument.value if argument else UNKNOWN if call.is_open else NONE
            if not source.startswith("*"):
                is_sliced = row.repeats and source != row.carry
                values.append(
                    _sliced(frame, value) if is_sliced or receives.count(source) > 1 else value
                )
            elif isinstance(value, Sequence) and value.items is not None:
                values += value.items
            else:
                is_open = True
    if row.runs in ("staged", "mapped"):
        short = routine.name.rpartition(".")[2]
        origin = Step(call.place, f"`{short}` traces the arguments of its function")
        values = [
            v if isinstance(v, Function) else tracers.as_traced(frame, v, origin) for v in values
        ]
    takes_them_whole = ARRAY in receives or row.carry or row.is_exclusive
    if row.runs == "mapped" or not takes_them_whole:
        values = [tracers.without_shapes(frame, each) for each in values]
    # Keywords that are not understood may be passed on to the function.
    has_more = OPERANDS in receives and bool(call.keywords.keys() - {*row.parameters, "operand"})
    return Call(
        call.place,
        [Argument(value) for value in values],
        {},
        is_open or call.more_positional,
        ANYTHING in receives or call.more_keywords or has_more,
    )


def _sliced(frame: Frame, value: Value) -> Value:
    """One pass's part of what is scanned over, which is other data each time."""

    def convert(leaf: Value) -> Value:
        if isinstance(leaf, Array):
            return Array(leaf.library, leaf.place, leaf.origin, leaf.is_single, leaf.dtype)
        if isinstance(leaf, Instance):
            return replace(leaf, attributes={k: anew(v) for k, v in leaf.attributes.items()})
        return anew(leaf)

    return tracers.map_leaves(frame, value, convert)


def trace_on_its_own(frame: Frame, name: str, parameter: str, function: Value, call: Call) -> None:
    """A library will run `function` under a trace, with arguments of its own."""
    with frame.inside(frame.region.begin(Trace(name, call.place, function, call, True))):
        frame.call(function, Call(call.place, _point(name, parameter, call), {}, True, True))


def _point(name: str, parameter: str, call: Call) -> list[Argument]:
    """The first argument of an objective, or of a density."""
    origin = Step(call.place, f"`{name}` traces the first argument of `{parameter}`")
    return [Argument(tracers.tracer(origin, is_single=False))] if parameter in TAKES_A_POINT else []
