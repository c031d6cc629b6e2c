"""`scan`, `cond` and the other functions that call the callables given to them."""

from __future__ import annotations

from jaxlint.analysis.interpreter import tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.events import FlowCalled
from jaxlint.analysis.model.lattice import children, join_all, keep, traced_among
from jaxlint.analysis.model.regions import Trace
from jaxlint.analysis.model.values import NONE, UNKNOWN, Array, Dict, Sequence, Step, Traced, Value
from jaxlint.knowledge.wrappers import CONTROL_FLOW, INDEX, OPERANDS, ControlFlow


def call_control_flow(frame: Frame, name: str, call: Call) -> Value:
    flow = CONTROL_FLOW[name]
    given = {p: call.argument(position, p) for position, p in enumerate(flow.parameters)}
    bodies = [
        (parameter, argument, body)
        for parameter in flow.bodies
        if (argument := given[parameter])
        for body in (children(argument.value) or (argument.value,))
    ]
    if not frame.is_jit_off:
        frame.record(FlowCalled(call.place, name, flow, [(a, body) for _, a, body in bodies]))
    results = []
    for parameter, _, body in bodies:
        with frame.inside(frame.region.begin(Trace(name, call.place, body, call, flow.stages))):
            result = frame.call(body, _operands(frame, name, flow, flow.bodies[parameter], call))
        if not parameter.startswith("cond"):
            results.append(result)
    if flow.recompiles == "never":
        return UNKNOWN
    return tracers.as_result(frame, join_all(results), call.place)


def _operands(
    frame: Frame, name: str, flow: ControlFlow, receives: tuple[str, ...], call: Call
) -> Call:
    origin = Step(call.place, f"`{name.rpartition('.')[2]}` traces the arguments of its function")
    values: list[Value] = []
    for source in receives:
        if source == INDEX:
            values.append(Array("jax"))
        elif source == OPERANDS:
            values += [argument.value for argument in call.positional[len(flow.parameters) :]]
            values += [call.keywords["operand"].value] if "operand" in call.keywords else []
        else:
            argument = call.argument(flow.parameters.index(source), source)
            values.append(argument.value if argument else UNKNOWN if call.is_open else NONE)
    arguments = [Argument(tracers.as_traced(frame, value, origin)) for value in values]
    # Keywords that are not understood may be passed on to the function.
    has_more = OPERANDS in receives and bool(call.keywords.keys() - {*flow.parameters, "operand"})
    return Call(call.place, arguments, {}, call.more_positional, call.more_keywords or has_more)


def call_tree_map(frame: Frame, call: Call) -> Value:
    function, trees = call.value(0, "f"), [argument.value for argument in call.positional[1:]]
    is_exact = "is_leaf" not in call.keywords and not call.is_open
    leaves = [_leaf_of(tree) if is_exact else UNKNOWN for tree in trees]
    keep(function)
    result = frame.call(function, Call(call.place, [Argument(leaf) for leaf in leaves], {}, True))
    if isinstance(result, Traced) and trees:
        is_one_array = isinstance(trees[0], Traced) and trees[0].is_array
        return result if is_one_array else Traced(result.origin, False, option=result.option)
    return UNKNOWN


def _leaf_of(tree: Value) -> Value:
    if isinstance(tree, Traced | Sequence | Dict) and (source := traced_among([tree])):
        return Traced(source.origin, option=source.option)
    return UNKNOWN


def call_tree_leaves(frame: Frame, call: Call) -> Value:
    leaf = UNKNOWN if call.keywords else _leaf_of(call.value(0))
    return Sequence(call.place, frame.region, "list", None, leaf)
