"""Defining functions, and following calls into them."""

from __future__ import annotations

import re

import libcst as cst

from jaxlint.analysis.interpreter import following, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.events import Returned
from jaxlint.analysis.model.lattice import give_away, join_all, keep_captured, leaves, merge
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    Dict,
    Donated,
    Function,
    Sequence,
    Traced,
    Value,
)
from jaxlint.analysis.syntax.fragments import Definition, Parameter, Place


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
    if signature.named or not signature.rest:
        return False
    return bool(re.search(rf"(?<!def )\b\w+\)?\(\s*\*{signature.rest}\b", function.definition.text))


def call_unknown(call: Call) -> Value:
    for argument in call.arguments:
        give_away(argument.value)
    return UNKNOWN


def call_function(frame: Frame, function: Function, call: Call) -> Value:
    session, definition = frame.session, function.definition
    is_foreign = definition.filename != session.filename
    if not following.should_follow(frame, function, call):
        return call_unknown(call)
    region = Region("call", frame.region, call.place)
    region.function, region.call = function, call
    if not is_foreign and not frame.is_muted:
        session.activations.setdefault(definition, []).append(region)
    inner = frame.child(definition.fragment, Scope(function.closure, region), region)
    inner.function, inner.depth = function, frame.depth + 1
    inner.foreign_depth += is_foreign
    _bind_parameters(inner, function, call)
    session.active.append(function)
    _run_body(inner, definition)
    session.active.pop()
    if session.has_donated:
        _pass_donations_back(frame, inner, call)
    if inner.has_yielded:
        return UNKNOWN
    for value, _ in inner.returns if inner.scope.is_captured else ():
        for leaf in leaves(value):
            keep_captured(leaf)
    trace = frame.region.trace
    if trace and trace.jitted:
        for value, place in inner.returns:
            frame.record(Returned(place, value, trace.jitted))
    return join_all(value for value, _ in inner.returns)


def _run_body(frame: Frame, definition: Definition) -> None:
    node, scope = definition.node, frame.scope
    if isinstance(node, cst.Lambda):
        frame.returns.append((frame.evaluate(node.body), frame.at(node.body)))
        return
    frame.has_yielded = node.asynchronous is not None
    if frame.execute(node.body):
        # A body with no `return` at all is often a stub that a subclass fills in.
        frame.returns.append((NONE if frame.returns else UNKNOWN, definition.place))
        frame.exits.append(scope.variables)
    if frame.exits:
        scope.variables = merge(frame.exits)


def execute_return(frame: Frame, node: cst.Return) -> bool:
    value = frame.evaluate(node.value) if node.value else NONE
    frame.returns.append((value, frame.at(node.value or node)))
    if frame.scope.is_captured or frame.session.has_donated:  # Someone may look at them later.
        frame.exits.append(dict(frame.scope.variables))
    return False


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
            bound[parameter.name] = _received(frame, argument, parameter)
        elif parameter.default and not (call.more_keywords or (is_positional and call.is_open)):
            at_definition = frame.child(frame.fragment, function.closure, function.born)
            at_definition.is_muted = True
            bound[parameter.name] = at_definition.evaluate(parameter.default)
        else:
            bound[parameter.name] = UNKNOWN
    if signature.rest:
        extra = None if call.more_positional else call.positional[len(signature.positional) :]
        items = None if extra is None else [argument.value for argument in extra]
        bound[signature.rest] = Sequence(None, frame.region, "tuple", items, arguments=extra)
    if signature.keywords:
        entries = None if call.more_keywords else {k: a.value for k, a in keywords.items()}
        arguments = None if call.more_keywords else list(keywords.values())
        bound[signature.keywords] = Dict(None, frame.region, entries, arguments=arguments)


def _received(frame: Frame, argument: Argument, parameter: Parameter) -> Value:
    value, caller = argument.value, frame.region.parent
    if isinstance(value, Traced) and argument.place and not (caller and caller.trace):
        return value.via(argument.place, f"passed on as `{parameter.name}`")
    return value


def _pass_donations_back(caller: Frame, callee: Frame, call: Call) -> None:
    """A helper that donates its parameter, and leaves it so, donates the caller's argument."""
    assert callee.function is not None
    for position, parameter in enumerate(callee.function.definition.signature.positional):
        donated = callee.scope.variables.get(parameter.name)
        argument = call.argument(position, parameter.name)
        if isinstance(donated, Donated) and argument and argument.value is donated.value:
            variables.donate_argument(caller, call, argument, donated)
