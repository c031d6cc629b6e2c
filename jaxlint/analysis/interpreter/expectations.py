"""What a jitted function's own code says that its callers pass."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import declared, instances
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.classes import Class
from jaxlint.analysis.model.events import KindExpected, WrapperCalled
from jaxlint.analysis.model.layouts import function_in
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    Array,
    Imported,
    Scalar,
    Value,
    identity_of,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import is_only_compared
from jaxlint.knowledge.classes import ARRAY_TYPES, MAYBE_NUMBER_TYPES

_TEXT, _ARRAY = Scalar(str), Array("jax")
_ONLY_ARRAYS = ARRAY_TYPES - MAYBE_NUMBER_TYPES


def note_signature(frame: Frame, event: WrapperCalled, passed: Passed) -> None:
    """For an argument of which nothing is known but what is declared."""
    jitted, parameter, value = event.wrapped, passed.parameter, passed.argument.value
    function, option = function_in(jitted), event.options.get(passed.slot)
    if not (parameter and function and jitted.wrapper.cache and is_unknown(value)):
        return
    if passed.misses_spec or passed.role not in ("static", "traced"):
        return
    default = parameter.default if option and event.call.is_supposed else None
    # A local function's default may only hold on to a variable of the function around it.
    if default and (isinstance(default, cst.SimpleString) or function.definition.rows):
        usual = frame.aside(function.definition.fragment, function.closure).evaluate(default)
        frame.record(KindExpected(parameter.place.at(default), jitted, passed, usual, option))
    annotations = [value.annotation] if value.annotation else []
    if parameter.annotation and (parameter.default is None or event.call.is_supposed):
        annotations.append((parameter.place.at(parameter.annotation), function.closure))
    for written, scope in annotations:
        if example := _example(frame, written, scope):
            frame.record(KindExpected(written, jitted, passed, example, option))


def _example(frame: Frame, annotation: Place, scope: Scope) -> Value | None:
    """A value of the declared type. `list` and `dict` are left out, as they often mean a tuple."""
    kind = declared.evaluate(frame, annotation, scope)
    if isinstance(kind, Class):
        return instances.stand_in(kind)
    if isinstance(kind, Imported) and kind.name.dotted in _ONLY_ARRAYS:
        return _ARRAY
    return _TEXT if declared.is_text(frame, annotation, scope) else None


def note_text(frame: Frame, tracer: Array, place: Place) -> None:
    """At `place`, a tracer is compared with a string. A number may be too, as with "auto"."""
    trace = frame.region.jit_trace
    function = function_in(trace.jitted) if trace and trace.jitted else None
    if not (trace and trace.jitted and function and function is frame.function):
        return
    for passed in trace.passed:
        value, parameter = passed.argument.value, passed.parameter
        is_the_one = is_unknown(value) and identity_of(value) is identity_of(tracer)
        if not (is_the_one and parameter and passed.role == "traced") or passed.misses_spec:
            continue
        is_bare = parameter.default is None and parameter.annotation is None
        if is_bare and is_only_compared(function.definition.node, parameter.name):
            frame.record(KindExpected(place, trace.jitted, passed, _TEXT))
