"""Which calls to follow. One that is not followed gives an unknown value, and so silence."""

from __future__ import annotations

import re

from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.lattice import leaves
from jaxlint.analysis.model.layouts import function_in
from jaxlint.analysis.model.regions import is_in_test
from jaxlint.analysis.model.values import (
    Array,
    Bound,
    Class,
    Function,
    Instance,
    Leaf,
    Object,
    Partial,
    Traced,
    Value,
    Wrapped,
)
from jaxlint.analysis.syntax.fragments import Definition
from jaxlint.analysis.triage.signs import COMPILES, FLOWS, STORES, STORES_INTO_ARGUMENT, TRACES

_MAX_DEPTH = 14
_MAX_FOREIGN_DEPTH = 4
_FUEL = 1500
"""Statements that one call from a function under study may run, its own calls included."""
_SHORT_FUNCTION = 400
_MAKES_CALLABLE = re.compile(r"\b(lambda|def|partial|optax)\b")


def should_follow(frame: Frame, function: Function, call: Call) -> bool:
    session, definition = frame.session, function.definition
    if not frame.depth or (frame.depth == 1 and not frame.foreign_depth):
        session.fuel = _FUEL
    if session.fuel <= 0 or frame.depth >= _MAX_DEPTH or function in session.active:
        return False
    is_ours = definition.filename == session.filename
    if not is_ours and frame.foreign_depth >= _MAX_FOREIGN_DEPTH:
        return False
    if definition.hole is None or call.is_supposed or (is_ours and frame.region.traced):
        return True
    values = [leaf for argument in call.arguments for leaf in leaves(argument.value)]
    if any(_leads_back(frame, value) for value in values):
        return True
    if frame.region.traced and any(map(_is_traced, values)):
        # A test that traces another file's faulty code fails by itself.
        return _is_certain(frame) and not is_in_test(frame.region)
    if frame.region.staged:
        return False
    direct, flags = session.triage.flags(definition.module.outline, definition.hole)
    if direct & COMPILES or (flags & (COMPILES | FLOWS) and _is_in_loop(frame)):
        return True
    if flags & COMPILES and (is_ours or _makes_callable(definition) or _may_be_bad_key(call)):
        return True
    if flags & STORES_INTO_ARGUMENT and any(isinstance(value, Array) for value in values):
        return True
    if is_ours and (flags & TRACES or _makes_callable(definition)):
        return True
    if not wants_values(frame):
        return False
    if any(isinstance(value, Instance) and value.state == "building" for value in values[:1]):
        return True
    return not frame.foreign_depth and (
        len(definition.code) < _SHORT_FUNCTION or _makes_callable(definition)
    )


def wants_values(frame: Frame) -> bool:
    """Whether the function under study may pass a value to a jit, or assign into one."""
    function = frame.region.root.function
    hole = function.definition.hole if function else None
    if function is None or hole is None or frame.region.traced or _is_in_loop(frame):
        return True
    flags = frame.session.triage.flags(function.definition.module.outline, hole)
    return bool(flags.reached & (COMPILES | STORES))


def _leads_back(frame: Frame, value: Value) -> bool:
    """Whether the callee could, through `value`, run the checked file's code or wrap a callable."""
    if isinstance(value, Function | Partial | Wrapped | Bound):
        function = function_in(value)
        is_ours = function is not None and function.definition.filename == frame.session.filename
        return is_ours or not frame.foreign_depth
    if isinstance(value, Class) or (isinstance(value, Instance) and frame.region.traced):
        cls = value.cls if isinstance(value, Instance) else value
        return cls.place.filename == frame.session.filename
    return isinstance(value, Leaf) or (isinstance(value, Instance) and value.state == "probe")


def _may_be_bad_key(call: Call) -> bool:
    """Whether an argument is of a kind that a jit further down might refuse."""
    values = (argument.value for argument in call.arguments if argument.place)
    return any(isinstance(v, Object | Array) or getattr(v, "kind", None) is str for v in values)


def _is_traced(value: Value) -> bool:
    return isinstance(value, Traced) or (isinstance(value, Instance) and value.traced is not None)


def _is_certain(frame: Frame) -> bool:
    """Whether a fault found here could be reported: no other file's branch may skip it."""
    around = frame.region.outward(stop=frame.region.traced)
    places = (region.place for region in around if region.kind == "branch")
    return all(place and place.filename == frame.session.filename for place in places)


def _is_in_loop(frame: Frame) -> bool:
    places = (region.place for region in frame.region.outward() if region.loop)
    return any(place and place.filename == frame.session.filename for place in places)


def _makes_callable(definition: Definition) -> bool:
    return bool(_MAKES_CALLABLE.search(definition.code, definition.code.find("(")))
