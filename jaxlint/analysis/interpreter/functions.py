"""Defining functions, and following calls into them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import libcst as cst

from jaxlint.analysis.interpreter import counters, donation, escapes, horizon, reuse, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Returned
from jaxlint.analysis.model.lattice import element_of, is_number, join_all, merge, named
from jaxlint.analysis.model.layouts import hands_on_the_result
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    Array,
    Dict,
    Donated,
    Function,
    Sequence,
    Unknown,
    Value,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Definition, Parameter, Place, Signature
from jaxlint.analysis.syntax.names import forwards, mentioned

MAX_DEPTH = 14
STEPS_FOR_A_CALL = 3000
"""For one call from a function under study, its own calls included."""
STEPS_FOR_A_FILE = 150_000
"""Once these are spent, each function is still run, but hardly any of its calls are followed."""
_STEPS_ON_CREDIT = 20
_NUMERALS = (cst.Integer, cst.Float)


def define(frame: Frame, definition: Definition, place: Place | None) -> Function:
    closure = frame.scope
    if closure.is_class and closure.parent:
        closure = closure.parent
    closure.is_captured = True
    function = Function(place, frame.region, definition, closure)
    if definition.filename == frame.session.filename and not frame.is_muted:
        frame.session.functions.append(function)
    return function


def evaluate_lambda(frame: Frame, node: cst.Lambda) -> Value:
    return define(frame, frame.fragment.definition(node), frame.at(node))


def execute_def(frame: Frame, node: cst.FunctionDef) -> bool:
    function = define(frame, frame.fragment.definition(node), frame.at(node.name))
    value = decorate(frame, function, node)
    if node.decorators:
        function.decorated = value
    variables.bind(frame, node.name.value, value, frame.at(node.name))
    if frame.scope.is_class:
        frame.methods.append(function)
    return True


def decorate(frame: Frame, value: Value, node: cst.FunctionDef | cst.ClassDef) -> Value:
    for decorator in reversed(node.decorators):
        callee = frame.evaluate(decorator.decorator)
        inner = value
        value = frame.call(callee, Call(frame.at(decorator.decorator), [Argument(inner)], {}))
        if isinstance(value, Function) and value is not inner and _passes_arguments_on(value):
            value.forwards_to = inner
    return value


def _passes_arguments_on(function: Function) -> bool:
    signature = function.definition.signature
    rest = None if signature.named else signature.rest
    return rest is not None and forwards(function.definition.node, rest)


def call_function(
    frame: Frame,
    function: Function,
    call: Call,
    on_yield: Callable[[Frame, Value], None] | None = None,
) -> Value:
    session, tally = frame.session, frame.session.tally
    if frame.depth <= 1:
        has_steps = tally.steps < STEPS_FOR_A_FILE
        session.step_limit = tally.steps + (STEPS_FOR_A_CALL if has_steps else _STEPS_ON_CREDIT)
    tally.steps += 1
    if function in session.active:
        return escapes.call_unknown(frame, call)
    receiver = call.value(0) if session.pending and session.timed is frame.region.root else None
    if isinstance(receiver, Instance) and receiver.is_stand_in and session.is_overridden(function):
        frame.may_wait()  # The override may, whatever this body does.

    def run() -> Value:
        is_spent = tally.steps > session.step_limit or frame.depth >= MAX_DEPTH
        if is_spent or not horizon.is_within(frame, function, call):
            tally.refusals += 1
            return escapes.call_unknown(frame, call)
        if not call.is_supposed and _does_not_fit(function.definition.signature, call):
            return escapes.call_unknown(frame, call)  # It raises before any of the body runs.
        return _run(frame, function, call, on_yield)

    return run() if on_yield else reuse.run_or_reuse(frame, function, call, run)


def _does_not_fit(signature: Signature, call: Call) -> bool:
    """Whether an argument is missing, is given twice, or has no parameter."""
    count = len(call.positional)
    left = (*signature.positional[count:], *signature.keyword_only)
    is_missing = any(each.default is None and each.name not in call.keywords for each in left)
    filled = {each.name for each in signature.positional[:count] if not each.is_positional_only}
    named = {each.name for each in left if not each.is_positional_only}
    written = {k for k, each in call.keywords.items() if each.place}  # A dict may lack an entry.
    return (
        (is_missing and not call.is_open)
        or (count > len(signature.positional) and not signature.rest)
        or not filled.isdisjoint(written)
        or not (signature.keywords or named >= written)
    )


def _run(
    frame: Frame, function: Function, call: Call, on_yield: Callable[[Frame, Value], None] | None
) -> Value:
    session, definition = frame.session, function.definition
    region = Region("call", frame.region, call.place)
    region.function, region.call = function, call
    if not frame.is_muted:
        session.called.add(definition)
        if region.traced:
            session.traced.add(definition)
    inner = frame.child(definition.fragment, Scope(function.closure, region), region)
    inner.function, inner.depth, inner.on_yield = function, frame.depth + 1, on_yield
    inner.distance += definition.rows is not None and definition.filename != session.filename
    checks = session.tally.tracer_checks
    _bind_parameters(inner, function, call)
    if session.has_donated and not region.traced:
        donation.share_marks(frame, inner)
    session.active.append(function)
    _run_body(inner, definition)
    session.active.pop()
    if session.has_donated:
        _pass_donations_back(frame, inner, call)
    if inner.yields:
        return Sequence(call.place, frame.region, "generator", None, join_all(inner.yields))
    trace, inner.region = frame.region.trace, region
    for value, place, branch in inner.returns:
        escapes.escape(inner, value, place, "returned")
        if trace and trace.jitted and hands_on_the_result(trace.function):
            is_explicit = value is not UNKNOWN or place != definition.place
            with frame.inside(branch):
                frame.record(Returned(place, value, trace.jitted, is_explicit), is_routine=True)
    result = join_all(value for value, _, _ in inner.returns)
    if session.tally.tracer_checks > checks and is_number(result):
        frame.guard = frame.guard or "checks-for-tracers"  # A helper that does the checking.
    return result


def _run_body(frame: Frame, definition: Definition) -> None:
    node, scope = definition.node, frame.scope
    if isinstance(node, cst.Lambda):
        frame.returns.append((frame.evaluate(node.body), frame.at(node.body), frame.region))
        return
    if frame.execute(node.body):
        # A body with no `return` at all is often a stub that a subclass fills in.
        frame.returns.append((NONE if frame.returns else UNKNOWN, definition.place, frame.region))
        frame.exits.append(scope.variables)
    if node.asynchronous:
        frame.returns = []
    if frame.exits:
        scope.variables = merge(frame.exits)


def execute_return(frame: Frame, node: cst.Return) -> bool:
    value = frame.evaluate(node.value) if node.value else NONE
    frame.returns.append((value, frame.at(node.value or node), frame.region))
    if frame.scope.is_captured or frame.session.has_donated:  # Someone may look at them later.
        frame.exits.append(dict(frame.scope.variables))
    return False


def evaluate_yield(frame: Frame, node: cst.Yield) -> Value:
    operand = node.value
    is_delegated = isinstance(operand, cst.From)
    source = operand.item if isinstance(operand, cst.From) else operand
    value = frame.evaluate(source) if source else NONE
    if not frame.on_yield:
        escapes.escape(frame, value, frame.at(node), "item")
    counters.note_item(frame, value)
    frame.yields.append(element_of(value) if is_delegated else value)
    if resume := frame.on_yield:
        frame.on_yield = None
        resume(frame, value)
    else:
        frame.may_wait()
    return UNKNOWN


def _bind_parameters(frame: Frame, function: Function, call: Call) -> None:
    signature, bound = function.definition.signature, frame.scope.variables
    keywords = dict(call.keywords)
    for position, parameter in enumerate(signature.named):
        is_positional = position < len(signature.positional)
        if is_positional and position < len(call.positional):
            argument: Argument | None = call.positional[position]
        else:
            argument = None if parameter.is_positional_only else keywords.pop(parameter.name, None)
        if argument:
            value = _received(frame, argument, parameter)
        elif parameter.default and not (call.more_keywords or (is_positional and call.is_open)):
            value = _default(frame, function, parameter.default)
        elif type(parameter.default) is cst.Name and not call.is_supposed:
            value = Unknown(default=_default(frame, function, parameter.default))
        elif not parameter.default and (tracer := frame.session.unpacked_tracer(call)):
            value = tracer
        else:
            value = UNKNOWN
        if value is UNKNOWN:
            value = Unknown(
                None, (function.definition, parameter.name) if call.is_supposed else None
            )
            value.is_numeric = argument is None and type(parameter.default) in _NUMERALS
        if is_unknown(value) and parameter.annotation and not value.annotation:
            value.annotation = parameter.place.at(parameter.annotation), function.closure
            caller = frame.region.parent
            value.first_seen = caller if caller and caller.traced and not caller.trace else None
        bound[parameter.name] = value
    if signature.rest:
        extra = None if call.more_positional else call.positional[len(signature.positional) :]
        items = None if extra is None else [named(argument.value) for argument in extra]
        bound[signature.rest] = Sequence(None, frame.region, "tuple", items, arguments=extra)
    if signature.keywords:
        entries = None if call.more_keywords else {k: a.value for k, a in keywords.items()}
        arguments = None if call.more_keywords else list(keywords.values())
        bound[signature.keywords] = Dict(None, frame.region, entries, arguments=arguments)


def _default(frame: Frame, function: Function, node: cst.BaseExpression) -> Value:
    at_definition = frame.child(frame.fragment, function.closure, function.born)
    at_definition.is_muted = True
    value = at_definition.evaluate(node)
    return frame.session.part(function, node, value) if isinstance(value, Array) else value


def _received(frame: Frame, argument: Argument, parameter: Parameter) -> Value:
    value, caller = argument.value, frame.region.parent
    if is_traced(value) and argument.place and not (caller and caller.trace):
        return value.via(argument.place, f"passed on as `{parameter.name}`", is_argument=True)
    return value


def _pass_donations_back(caller: Frame, callee: Frame, call: Call) -> None:
    """A helper that donates its parameter donates the caller's argument."""
    assert callee.function is not None
    if not _is_for_each_item(caller, call):
        donation.share_marks(callee, caller)
    for position, parameter in enumerate(callee.function.definition.signature.positional):
        donated = callee.scope.variables.get(parameter.name)
        argument = call.argument(position, parameter.name)
        if argument and not isinstance(donated, Donated):
            donated = variables.donation_of_argument(callee, argument.value)
        if isinstance(donated, Donated) and argument and argument.value is donated.value:
            handed = replace(donated, handed_at=argument.place)
            variables.donate_argument(caller, call, argument, handed)


def _is_for_each_item(frame: Frame, call: Call) -> bool:
    """Whether a loop may give the call another object on each pass, for all of which one stands."""
    names, around = mentioned(call.receiver.node), frame.region.outward(frame.scope.born)
    return any(each.loop.assigned[name] for each in around if each.loop for name in names)
