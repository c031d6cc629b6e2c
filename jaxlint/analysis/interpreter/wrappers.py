"""`jit`, `vmap`, `grad` and their kin: making them, and calling what they return."""

from __future__ import annotations

from dataclasses import replace

import libcst as cst

from jaxlint.analysis.interpreter import (
    derivatives,
    donation,
    effects,
    escapes,
    expectations,
    host,
    networks,
    queueing,
    tracers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call, Passed
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.events import Consumer, FlowCalled, WrapperCalled, WrapperMade
from jaxlint.analysis.model.lattice import fingerprint, is_all_traced, traced_among
from jaxlint.analysis.model.layouts import divide, function_in, layout_of, listed
from jaxlint.analysis.model.regions import Trace
from jaxlint.analysis.model.values import (
    TRUE,
    UNKNOWN,
    Bound,
    CachedTrace,
    Descriptor,
    Dict,
    Imported,
    LibraryObject,
    Lowered,
    Option,
    Partial,
    Sequence,
    Step,
    Unknown,
    Value,
    Wrapped,
    constant_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.higher_order import HigherOrder
from jaxlint.knowledge.objects import AHEAD_OF_TIME, CLEARING_METHODS, Maker
from jaxlint.knowledge.wrappers import FUNCTION_KEYWORDS

_HAS_OPTIONS = "<has options>"
_EAGER_COMPILER = HigherOrder((), {})
_REF, _RULE = Maker("ref"), Maker("callable")


def make_wrapper(frame: Frame, maker: Imported, call: Call) -> Value:
    name = maker.name.dotted
    row, options = frame.session.project.wrappers[name], dict(call.keywords)
    if row.options_first and not options.pop(_HAS_OPTIONS, None):
        marked = Call(call.place, [], {_HAS_OPTIONS: Argument(TRUE)})
        return Partial(call.place, frame.region, maker, marked)
    given = [options.pop(key) for key in FUNCTION_KEYWORDS if key in options]
    subject = next(iter(call.positional + given), None)
    if subject is None:
        return UNKNOWN if call.more_positional else Partial(call.place, frame.region, maker, call)
    options.update(zip(row.positional_options, call.positional[1:], strict=False))
    is_readable = not call.is_open and len(call.positional) <= 1 + len(row.positional_options)
    function = subject.value
    if row.drops and isinstance(function, Wrapped):
        members = tuple((each, n - (each in row.drops)) for each, n in function.wrapper.members)
        return replace(function, wrapper=function.wrapper._replace(members=members), layout=None)
    if row.drops:
        return UNKNOWN
    wrapped = Wrapped(
        call.place,
        frame.region,
        name,
        row,
        function,
        options if is_readable else None,
        subject.place,
    )
    if row.lifted and isinstance(function, Class):
        return _lift_class(frame, function, wrapped)
    announce(frame, wrapped)
    return wrapped


def _lift_class(frame: Frame, cls: Class, wrapped: Wrapped) -> Value:
    option = (wrapped.options or {}).get("methods")
    names = listed(option.value) if option else None if wrapped.options is None else ["__call__"]
    members: dict[str, Value] = {}
    for name in names or ():
        if isinstance(name, str) and (method := traits.member(cls, name)):
            members[name] = each = replace(wrapped, function=method, traces={})
            announce(frame, each)
    lifted = replace(cls, members=members, methods=[], stand_in=None)
    lifted.lineage = [lifted, *cls.lineage]
    return lifted if members else UNKNOWN


def announce(frame: Frame, wrapped: Wrapped) -> None:
    is_jit = wrapped.wrapper.cache is not None
    frame.record(WrapperMade(wrapped.place, wrapped), is_routine=True)
    frame.session.has_local_jits |= is_jit and frame.region.kind != "module"
    if is_jit and not (frame.is_muted or frame.guard or frame.is_jit_off):
        frame.session.jits.append(wrapped)


def attribute(frame: Frame, wrapped: Wrapped, name: str, place: Place) -> Value:
    row = wrapped.wrapper
    if skips := dict(row.members).get(name):
        return replace(wrapped, wrapper=row._replace(members=(), skips=skips), layout=None)
    if row.cache and name in AHEAD_OF_TIME:
        return Lowered(place, frame.region, wrapped)
    if name in dict(row.rules):
        return Bound(place, frame.region, LibraryObject(None, wrapped.born, _RULE, name), wrapped)
    frame.session.tally.cache_clearings += name in CLEARING_METHODS
    return UNKNOWN


def call_wrapper(frame: Frame, wrapped: Wrapped, call: Call, lowers: bool = False) -> Value:
    row, session = wrapped.wrapper, frame.session
    if frame.region.follows_a_derivative:
        return UNKNOWN  # A rule of its own gives the function plain arrays.
    if frame.is_jit_off and row.cache:
        return frame.call(wrapped.function, call)
    if isinstance(wrapped.function, Descriptor) and wrapped.function.kind != "cache":
        return UNKNOWN
    if row.skips:
        with networks.applying(frame, call, row.skips):
            frame.call(wrapped.function, _handed_on(wrapped, call))
        return UNKNOWN  # It may be the function's result, its parameters, or a pair with a state.
    passed = divide(wrapped, call)
    event = WrapperCalled(call.place, wrapped, call, passed, _options(wrapped, call, passed))
    event.stage = "lowered" if lowers else "run"
    if not call.is_supposed:
        frame.record(event, is_routine=frame.region.staged is not None or not row.cache)
        session.calls.setdefault(wrapped, []).append(event)
    if row.cache:
        _hash_options(frame, call, passed)
    if row.compiles_eagerly and not frame.region.staged:
        bodies = [(Argument(wrapped.function), wrapped.function)]
        frame.record(FlowCalled(call.place, wrapped.name, _EAGER_COMPILER, bodies))
    if row.calls_back:
        host.note_callback(frame, wrapped.name, call)
    if row.traces == "none" and not row.stages:
        return derivatives.call_untraced(frame, wrapped, call)
    result = _trace_or_reuse(frame, event)
    if lowers:
        return Lowered(call.place, frame.region, wrapped, event)
    if row.cache and not (frame.region.staged or call.is_supposed or frame.is_muted):
        if not frame.region.traced:
            donation.donate(frame, event)
        session.pending = None if row.waits else event
        session.tally.dispatches += 1
    if row.gives == "unknown":
        return UNKNOWN
    gives_arrays = (row.stages or _maps_every_result(wrapped)) and not row.lifted
    return tracers.as_result(frame, result, call, gives_arrays, row.arrays_only)


def _hash_options(frame: Frame, call: Call, passed: list[Passed]) -> None:
    """A static argument may be an option of the jit around, which is a tracer once it is passed."""
    for item in (each for each in passed if each.role == "static"):
        value, place = item.argument.value, item.argument.place
        if not (is_traced(value) and value.option and value.is_single):
            continue
        # A jit around a jit is made for a use of its own, which may leave the option out.
        if value.option.argument or value.option.parameter != item.parameter:
            consumer = Consumer("static-argument")
            tracers.need_value(frame, value, "number", consumer, place or call.place, call.place)


def _handed_on(wrapped: Wrapped, call: Call) -> Call:
    """Without the arguments that the wrapper keeps back, which may come by keyword."""
    skips, signature = wrapped.wrapper.skips, layout_of(wrapped).signature
    keywords = call.keywords
    if signature and len(call.positional) < skips:
        keywords = {name: each for name, each in keywords.items() if signature.parameter(name)}
    return call.having(call.positional[skips:], keywords)


def _maps_every_result(wrapped: Wrapped) -> bool:
    is_plain = wrapped.options is not None and wrapped.options.keys() <= {wrapped.wrapper.axes}
    return wrapped.wrapper.traces == "mapped" and is_plain


def call_executable(frame: Frame, lowering: WrapperCalled, call: Call) -> Value:
    """What was compiled ahead of time returns at once, as a jit does."""
    escapes.call_unknown(frame, call)
    if not (frame.region.traced or frame.is_muted or lowering.wrapped.wrapper.waits):
        run = replace(lowering, place=call.place, call=call, passed=divide(lowering.wrapped, call))
        queueing.dispatch(frame, run)
        if all(each.role == "traced" for each in lowering.passed):  # Static ones are left out.
            donation.donate(frame, run)
    return UNKNOWN


def _options(wrapped: Wrapped, call: Call, passed: list[Passed]) -> dict[int | str, Option]:
    return {
        item.slot: Option(
            item.parameter, wrapped, None if call.is_supposed else item.argument, item.misses_spec
        )
        for item in passed
        if item.parameter
        and item.role == "traced"
        and (item.misses_spec or (wrapped.wrapper.cache and _is_setting(item.parameter.default)))
    }


def _is_setting(default: cst.BaseExpression | None) -> bool:
    """A list or a dict could not be made static."""
    return default is not None and not isinstance(default, cst.List | cst.Dict)


def _trace_or_reuse(frame: Frame, event: WrapperCalled) -> Value:
    """Run the body under a trace, unless a call like this one has been traced already."""
    wrapped, call, tally = event.wrapped, event.call, frame.session.tally
    row, outer = wrapped.wrapper, frame.region
    jitted = wrapped if row.cache else None
    trace = Trace(wrapped.name, wrapped.place, wrapped.function, call, row.stages, jitted)
    trace.passed = event.passed
    only_inspects = row.gives == "unknown" and row.traces != "none" and not row.cache
    trace.is_run = event.stage == "run" and not only_inspects
    with frame.inside(outer.begin(trace)):
        entering = {p.slot: _enter(frame, event, p) for p in event.passed}
        shape = tuple((slot, fingerprint(argument.value)) for slot, argument in entering.items())
        setting = outer.root, outer.traced, frame.is_muted, frame.guard, tally.cache_clearings
        key = setting, shape
        # What a loop feeds back may be less well known on a later pass, and find the same program.
        others = [each for each in shape if not is_traced(entering[each[0]].value)]
        here = setting, call.place, *others
        # A dict of arrays may come back as just a traced value, which `here` leaves out.
        kept = (each for each in others if not _is_a_traced_dict(entering[each[0]].value))
        later = setting, call.place, *kept
        cached = wrapped.traces.get(key) if row.cache else None
        is_fed_back = row.cache and any(r.loop and not r.is_rehearsal for r in outer.outward())
        earlier = cached or (wrapped.traces.get(here) if is_fed_back else None)
        if cached is None or cached.consumes_keys:  # Which keys it consumes differs by call.
            positional = [argument for slot, argument in entering.items() if isinstance(slot, int)]
            keywords = {slot: a for slot, a in entering.items() if isinstance(slot, str)}
            if row.passes_refs:
                positional += _output_refs(frame, wrapped, len(positional))
            inner, key_uses = call.having(positional, keywords), tally.key_uses
            if row.passes_refs:
                inner.more_positional, inner.unpacked = True, UNKNOWN
            result = frame.call(wrapped.function, inner)
            if cached is None:
                captures = list(trace.captures.values())
                updates = [slot for slot, each in entering.items() if each.value in trace.updated]
                cached = CachedTrace(result, captures, tally.key_uses > key_uses, updates)
                wrapped.traces[key] = wrapped.traces[here] = wrapped.traces[later] = cached
            cached = cached._replace(result=result)
    if earlier:
        effects.note_reuse(frame, earlier.captures, call)
    for each in event.passed if row.updates_arguments else ():
        _write_back(each.argument.value, entering[each.slot].value)
        if each.slot in cached.updates:
            effects.note_new_weights(frame, each.argument.value, call.place)
            trace.updated_arguments.append(each.argument.value)
    return cached.result


def _is_a_traced_dict(value: Value) -> bool:
    return isinstance(value, Dict) and value.items != {} and is_all_traced(value)


def _write_back(module: Value, copy: Value) -> None:
    """The arrays that the trace has assigned to its copy of a module."""
    if isinstance(module, Instance) and isinstance(copy, Instance):
        for name, value in copy.attributes.items():
            if is_traced(value) and value is not module.attributes.get(name):
                module.attributes[name] = Unknown()


def _output_refs(frame: Frame, kernel: Wrapped, inputs: int) -> list[Argument]:
    """After its inputs, a kernel gets its outputs and its scratch space."""
    signature = layout_of(kernel).signature
    left = signature.positional[inputs:] if signature else ()
    return [Argument(_new_ref(frame)) for each in left if each.default is None]


def _new_ref(frame: Frame) -> Value:
    return LibraryObject(None, frame.region, _REF, "jax.Ref")


def _enter(frame: Frame, event: WrapperCalled, item: Passed) -> Argument:
    """What the body receives for one argument."""
    wrapped, call, option = event.wrapped, event.call, event.options.get(item.slot)
    argument, parameter = item.argument, item.parameter
    value = argument.value
    expectations.note_signature(frame, event, item)
    if wrapped.wrapper.passes_refs:
        return argument.holding(_new_ref(frame))
    if item.role == "unknown" and _has_axes_by_leaf(wrapped, item):
        origin = Step(wrapped.place, f"`{item.name}` is mapped from here", is_partly=True)
        return argument.holding(tracers.tracer(origin, is_single=False))
    if item.role == "unknown":
        return argument.holding(value if is_traced(value) else UNKNOWN)
    if item.role == "static" and wrapped.wrapper.cache and traced_among([value]):
        return argument.holding(UNKNOWN)  # The call raises before the body sees it.
    default = parameter.default if parameter and call.is_supposed else None
    if item.role == "static" and isinstance(default, cst.Integer) and len(default.value) > 2:
        return argument.holding(frame.evaluate(default))  # It may be the length of a loop.
    if item.role == "untouched" and wrapped.wrapper.traces == "mapped":
        is_module = wrapped.wrapper.lifted and item.slot == 0
        return argument if is_module else argument.holding(tracers.as_rebuilt(frame, value))
    if item.role in ("static", "untouched"):
        return argument
    origin = Step(wrapped.place, f"`{item.name}` is traced from here")
    arrays_only = item.role == "filtered"
    function = function_in(wrapped.function)
    if is_unknown(value):
        annotation = value.annotation
        if parameter and parameter.annotation and function:
            annotation = parameter.place.at(parameter.annotation), function.closure
        value = tracers.as_annotated(frame, value, annotation, origin, arrays_only)
    else:
        value = tracers.as_traced(frame, value, origin, arrays_only)
    if wrapped.wrapper.axes or not wrapped.wrapper.stages:
        value = tracers.without_shapes(frame, value)
    if option and call.is_supposed:
        value = _supposed_option(frame, option, value, origin)
    if option and is_traced(value):
        value = value.view(value.origin, option)
    elif option and call.is_supposed:
        value = UNKNOWN
    elif option and isinstance(value, Sequence) and value.kind == "tuple" and value.items:
        value.items = [v.view(v.origin, option) if is_traced(v) else v for v in value.items]
    return argument.holding(value)


def _has_axes_by_leaf(wrapped: Wrapped, item: Passed) -> bool:
    option = (wrapped.options or {}).get(wrapped.wrapper.axes or "")
    is_listed = option is not None and isinstance(option.value, Sequence)
    return is_listed and isinstance(item.slot, int) and is_unknown(item.argument.value)


def _supposed_option(frame: Frame, option: Option, value: Value, origin: Step) -> Value:
    """Whoever overrides a default of `False` or `3` passes another flag or number."""
    default = option.parameter.default
    function = function_in(option.jitted.function)
    if default is None or function is None:
        return value
    aside = frame.aside(function.definition.fragment, function.closure)
    usual = constant_of(aside.evaluate(default))
    return tracers.tracer(origin) if isinstance(usual, int | float | str) else value
