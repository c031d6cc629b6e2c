"""`jit`, `vmap`, `grad` and their kin: making them, and calling what they return."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from jaxlint.analysis.interpreter import tracers, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call, Passed, Selection
from jaxlint.analysis.model.events import StaleCall, WrapperCalled, WrapperMade
from jaxlint.analysis.model.lattice import fingerprint, traced_among
from jaxlint.analysis.model.layouts import divide, function_in, layout_of
from jaxlint.analysis.model.regions import Trace
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Class,
    Descriptor,
    Donated,
    Imported,
    Option,
    Partial,
    Sequence,
    Step,
    Traced,
    Value,
    Wrapped,
    constant_of,
    is_unknown,
)
from jaxlint.knowledge.libraries import (
    RETURNS_GRADIENT,
    RETURNS_VALUE_AND_GRADIENT,
    UPDATES_ARGUMENTS,
)

_FUNCTION_KEYWORDS = ("fun", "f", "target")


def make_wrapper(frame: Frame, maker: Imported, call: Call) -> Value:
    name = maker.name.dotted
    row = frame.session.wrappers[name]
    options = dict(call.keywords)
    given = [options.pop(key) for key in _FUNCTION_KEYWORDS if key in options]
    subject = next(iter(call.positional + given), None)
    if subject is None:
        return UNKNOWN if call.more_positional else Partial(call.place, frame.region, maker, call)
    options.update(zip(row.positional_options, call.positional[1:], strict=False))
    is_readable = not call.is_open and len(call.positional) <= 1 + len(row.positional_options)
    wrapped = Wrapped(
        call.place, frame.region, name, row, subject.value, options if is_readable else None
    )
    if row.lifted and isinstance(subject.value, Class):
        return _lift_class(frame, subject.value, wrapped)
    _announce(frame, wrapped)
    return wrapped


def _lift_class(frame: Frame, cls: Class, wrapped: Wrapped) -> Value:
    if (method := traits.member(cls, "__call__")) is None:
        return UNKNOWN
    wrapped.function = method
    _announce(frame, wrapped)
    lifted = replace(cls, members={"__call__": wrapped}, methods=[], specimen=None)
    lifted.lineage = [lifted, *cls.lineage]
    return lifted


def _announce(frame: Frame, wrapped: Wrapped) -> None:
    frame.record(WrapperMade(wrapped.place, wrapped))
    if wrapped.wrapper.cache and not (frame.is_muted or frame.is_guarded):
        frame.session.jits.append(wrapped)


def call_wrapper(frame: Frame, wrapped: Wrapped, call: Call) -> Value:
    row = wrapped.wrapper
    if frame.is_jit_off and row.cache:
        return frame.call(wrapped.function, call)
    if isinstance(wrapped.function, Descriptor) and wrapped.function.kind != "cache":
        return UNKNOWN
    wrapped.is_meant_to_fail |= frame.is_guarded and not frame.region.traced
    passed = divide(wrapped, call)
    options = _options(wrapped, call, passed)
    if not call.is_supposed:
        wrapped.is_fully_called |= not call.is_open
        wrapped.call_sites.add(call.place.node)
        frame.record(WrapperCalled(call.place, wrapped, call, passed, options))
    if row.traces == "none":
        return _differentiated(frame, wrapped, call, frame.call(wrapped.function, call))
    result = _trace_or_reuse(frame, wrapped, call, passed, options)
    if row.cache and not frame.region.traced:
        _donate(frame, wrapped, call, passed)
    return tracers.as_result(frame, result, call.place, arrays_only=row.traces == "arrays")


def _options(wrapped: Wrapped, call: Call, passed: list[Passed]) -> dict[int | str, Option]:
    return {
        item.slot: Option(
            item.parameter, wrapped, None if call.is_supposed else item.argument, item.misses_spec
        )
        for item in passed
        if item.parameter
        and item.role == "traced"
        and (item.misses_spec or (wrapped.wrapper.cache and item.parameter.default))
    }


def _trace_or_reuse(
    frame: Frame,
    wrapped: Wrapped,
    call: Call,
    passed: list[Passed],
    options: dict[int | str, Option],
) -> Value:
    """Run the body under a trace, unless a call like this one has been traced already."""
    row, outer = wrapped.wrapper, frame.region
    jitted, clearings = wrapped if row.cache else None, frame.session.cache_clearings
    trace = Trace(wrapped.name, wrapped.place, wrapped.function, call, row.stages, jitted, passed)
    with frame.inside(outer.begin(trace)):
        entering = {p.slot: _enter(frame, wrapped, call, p, options.get(p.slot)) for p in passed}
        shape = tuple((slot, fingerprint(argument.value)) for slot, argument in entering.items())
        key = (outer.root, outer.traced, frame.is_muted, frame.is_guarded, clearings, shape)
        if not row.cache or key not in wrapped.traces:
            positional = [argument for slot, argument in entering.items() if isinstance(slot, int)]
            keywords = {slot: a for slot, a in entering.items() if isinstance(slot, str)}
            result = frame.call(wrapped.function, call.having(positional, keywords))
            wrapped.traces[key] = (result, list(trace.captures.values()))
            return result
    result, captures = wrapped.traces[key]
    for capture in captures:
        if capture.changed_at:
            frame.record(StaleCall(capture.place, capture, call))
    return result


def _enter(
    frame: Frame, wrapped: Wrapped, call: Call, item: Passed, option: Option | None
) -> Argument:
    """What the body receives for one argument."""
    argument, parameter = item.argument, item.parameter
    value = argument.value
    if item.role == "unknown":
        return argument.holding(value if isinstance(value, Traced) else UNKNOWN)
    if item.role == "static" and wrapped.wrapper.cache and traced_among([value]):
        return argument.holding(UNKNOWN)  # The call raises before the body sees it.
    default = parameter.default if parameter and call.is_supposed else None
    if item.role == "static" and isinstance(default, cst.Integer) and len(default.value) > 2:
        return argument.holding(frame.evaluate(default))  # It may be the length of a loop.
    if item.role in ("static", "untouched"):
        return argument
    origin = Step(wrapped.place, f"`{item.name}` is traced from here")
    arrays_only = item.role == "filtered"
    function = function_in(wrapped.function)
    if is_unknown(value) and parameter and function:
        annotation = parameter.place.at(parameter.annotation) if parameter.annotation else None
        value = tracers.as_annotated(frame, annotation, function.closure, origin, arrays_only)
    else:
        value = tracers.as_traced(frame, value, origin, arrays_only)
    if option and call.is_supposed:
        value = _supposed_option(frame, option, value, origin)
    if option and isinstance(value, Traced):
        value = Traced(value.origin, value.is_array, value.is_boolean, option)
    elif option and call.is_supposed:
        value = UNKNOWN
    return argument.holding(value)


def _supposed_option(frame: Frame, option: Option, value: Value, origin: Step) -> Value:
    """Whoever overrides a default of `False` or `3` passes another flag or number."""
    default = option.parameter.default
    function = function_in(option.jitted.function)
    if default is None or function is None:
        return value
    aside = frame.aside(function.definition.fragment, function.closure)
    usual = constant_of(aside.evaluate(default))
    return Traced(origin) if isinstance(usual, int | float | str) else value


def _differentiated(frame: Frame, wrapped: Wrapped, call: Call, result: Value) -> Value:
    if wrapped.name not in RETURNS_GRADIENT:
        return result if wrapped.name.startswith("jax.") else UNKNOWN
    has_aux = wrapped.options is None or "has_aux" in wrapped.options
    source = traced_among(argument.value for argument in call.positional[:1])
    gradient = Traced(source.origin, is_array=False) if source and frame.region.staged else UNKNOWN
    if wrapped.name not in RETURNS_VALUE_AND_GRADIENT:
        return UNKNOWN if has_aux else gradient
    if is_unknown(result) and frame.region.staged and not has_aux:
        result = tracers.computed(frame, None, call.place)
    return Sequence(call.place, frame.region, "tuple", [result, gradient])


def _donate(frame: Frame, wrapped: Wrapped, call: Call, passed: list[Passed]) -> None:
    donated = layout_of(wrapped).donated or Selection()
    for item in passed:
        argument = item.argument
        if wrapped.name in UPDATES_ARGUMENTS and not isinstance(argument.value, Array):
            continue
        if argument.place and donated.covers(item.slot, len(call.positional)):
            gone = Donated(argument.value, argument.place, call, wrapped, frame.region)
            variables.donate_argument(frame, call, argument, gone)
