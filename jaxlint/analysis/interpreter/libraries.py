"""Objects that libraries make, whose nature the knowledge tables give."""

from __future__ import annotations

from dataclasses import replace

from jaxlint.analysis.index import uses
from jaxlint.analysis.interpreter import (
    arrays,
    effects,
    escapes,
    higher_order,
    host,
    keys,
    networks,
    optimizers,
    sizes,
    tracers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.events import Consumer
from jaxlint.analysis.model.lattice import children, is_all_traced, traced_among
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Bound,
    Function,
    LibraryObject,
    Sequence,
    Unknown,
    Value,
    constant_of,
    is_traced,
    is_unknown,
)
from jaxlint.knowledge.keys import SAMPLER_DEPTHS, STEP_KEY, STREAMS_OPTION
from jaxlint.knowledge.objects import CACHE_CLEARERS, MAKERS, Maker
from jaxlint.knowledge.optimizers import STEPPING_METHODS, TRANSFORMATION_FACTORIES, UPDATING_METHOD
from jaxlint.knowledge.state import MODE_SWITCHES, SOWING_METHOD

_NAMESPACE = Maker("namespace")
_HIDE_THE_RESULT = frozenset({"method", "capture_intermediates"})
_APPLY_OPTIONS = _HIDE_THE_RESULT | {STREAMS_OPTION, "mutable"}


def make_object(frame: Frame, name: str, call: Call) -> Value | None:
    """None if the tables do not say what the function makes."""
    if name in CACHE_CLEARERS:
        frame.session.tally.cache_clearings += 1
        frame.session.tally.effects += 1
    return make(frame, name, MAKERS[name], call) if name in MAKERS else None


def create_record(frame: Frame, cls: Class, call: Call) -> Value:
    """`create` on a subclass of Flax's `TrainState`."""
    record = traits.library_record(cls)
    return make(frame, cls.name, record, call) if record else escapes.call_unknown(frame, call)


def make(frame: Frame, name: str, maker: Maker, call: Call) -> LibraryObject:
    given = dict(zip(maker.parameters, call.positional, strict=False)) | call.keywords
    parts = {parameter: argument.value for parameter, argument in given.items()}
    if maker.kind in ("transformation", "callable"):  # Such as a chain of others, or a schedule.
        parts |= {f"[{index}]": each.value for index, each in enumerate(call.positional)}
        parts |= {"*": UNKNOWN} if call.is_open else {}
    for parameter in maker.traces:
        if parameter in parts:
            higher_order.trace_on_its_own(frame, name, parameter, parts[parameter], call)
    if maker.key and (key := call.keywords.get(maker.key)):
        keys.consume_argument(frame, key, "weights", call, maker.key_depth)
    for part in (argument.value for argument in call.arguments):
        escapes.escape(frame, part, call.place, "attribute", frame.region)
    return LibraryObject(call.place, frame.region, maker, name, parts)


def call_method(frame: Frame, owner: LibraryObject, name: str, call: Call) -> Value:
    if name in owner.maker.steps and (key := call.argument(0, STEP_KEY)):
        keys.consume_argument(frame, key, "stream", call)
    if (row := owner.maker.methods.get(name)) and owner.parts.keys().isdisjoint(
        owner.maker.switches
    ):
        return higher_order.call_library(frame, f"{owner.name}.{name}", row, owner, call)
    if name in STEPPING_METHODS:
        optimizers.step(frame, owner, call)
    if name == UPDATING_METHOD and owner.name in TRANSFORMATION_FACTORIES:
        return optimizers.updates_and_state(frame, call)
    if name in owner.maker.samplers and (key := call.argument(0, owner.maker.sampler_key)):
        keys.consume_argument(frame, key, "draw", call, SAMPLER_DEPTHS.get(owner.name, 0))
    if name in owner.maker.copies and not call.is_open:
        escapes.call_unknown(frame, call)
        if owner.traced and not all(
            is_all_traced(call.value(None, n)) for n in call.keywords.keys() & owner.maker.arrays
        ):
            return UNKNOWN
        is_a_step = name in STEPPING_METHODS
        kept = {k: v for k, v in owner.parts.items() if not (is_a_step and k in owner.maker.arrays)}
        parts = kept | {part: argument.value for part, argument in call.keywords.items()}
        return replace(owner, place=call.place, born=frame.region, parts=parts)
    if name in owner.maker.mutators:
        effects.note_variable_change(frame, owner, call.place, call.receiver)
    if name in owner.maker.trains:
        effects.note_new_weights(
            frame,
            owner.parts.get("model", UNKNOWN)
            if len(call.arguments) == 1
            else call.value(0, "model"),
            call.place,
        )
    if name in owner.maker.streams or (owner.maker.streams and name in owner.parts):
        return keys.take_from_stream(frame, owner, name, call)
    if name in owner.maker.draws:
        return tracers.computed(frame, None, call.place)
    if owner.kind in ("layer", "module") and name in ("apply", "init"):
        return apply_module(frame, name, owner, call)
    if owner.maker.keeps:  # Any other method may take out again what one of those has stored.
        item = call.value(0) if name in owner.maker.keeps else UNKNOWN
        effects.note_mutation(frame, owner.born, call.place, call.receiver, item, False)
    if name in owner.maker.keeps:
        escapes.hand_over(frame, call.value(0), call.place)
        return UNKNOWN
    if owner.kind == "parser":
        return _call_parser(frame, owner, name, call)
    if owner.kind in ("logger", "generator"):
        return host.call_host_method(frame, owner, name, call)
    is_held = owner.kind == "namespace" or name in owner.maker.static + owner.maker.leaves
    if is_held and name in owner.parts:
        if is_unknown(owner.parts[name]):
            keys.consume_out_of_sight(frame, name, call)
        return frame.call(owner.parts[name], call)
    keys.consume_out_of_sight(frame, name, call)
    if name in owner.maker.static:  # As `apply_fn` is.
        return escapes.call_unseen_function(frame, call)
    return escapes.call_unknown(frame, call)


def _call_parser(frame: Frame, parser: LibraryObject, name: str, call: Call) -> Value:
    """Each option is unknown, but for what it is by default."""
    if name == "parse_args":
        defaults = {} if children(call.value(0, "args")) else parser.parts
        counts = (item for item in defaults.items() if type(constant_of(item[1])) is int)
        options: dict[str, Value] = {option: Unknown(default=count) for option, count in counts}
        return LibraryObject(call.place, frame.region, _NAMESPACE, "argparse.Namespace", options)
    flags = [constant_of(each.value) for each in call.positional]
    long = next((each for each in flags if isinstance(each, str) and each[:2] == "--"), None)
    if name == "add_argument" and long and "dest" not in call.keywords:
        parser.parts[long[2:].replace("-", "_")] = call.value(None, "default")
    elif name == "set_defaults":
        parser.parts.clear()
    return escapes.call_unknown(frame, call)


def apply_module(frame: Frame, hook: str, module: Value, call: Call) -> Value:
    """`module.apply(variables, *inputs)`, which runs `module(*inputs)`."""
    if not call.positional:
        return UNKNOWN
    if hook == "apply" and (streams := call.keywords.get(STREAMS_OPTION)):
        keys.consume_streams(frame, streams, call)
    keywords = {k: a for k, a in call.keywords.items() if k not in _APPLY_OPTIONS}
    inner, method = call.having(call.positional[1:], keywords), call.keywords.get("method")
    with networks.applying(frame, call, 1, is_init=hook == "init"):
        result = _run_method(frame, module, method, inner)
    if hook != "apply" or call.is_open or call.keywords.keys() & _HIDE_THE_RESULT:
        return UNKNOWN
    source = traced_among(argument.value for argument in call.positional)
    is_lost = result is UNKNOWN or (is_unknown(result) and result.comes_from)
    result = tracers.derived(frame, source, False) if source and is_lost else result
    if "mutable" not in call.keywords:
        return result
    mutable = call.value(None, "mutable")
    if not (mutable.items if isinstance(mutable, Sequence) else _is_set(mutable)):
        return UNKNOWN
    project, filename = frame.session.project, frame.session.filename
    changed: Value = UNKNOWN
    if source and frame.region.staged and not uses.is_named(project, SOWING_METHOD, filename):
        changed = tracers.derived(frame, source, is_single=False)
    return Sequence(call.place, frame.region, "tuple", [result, changed])


def _is_set(option: Value) -> bool:
    return constant_of(option) not in (UNSET, None, False, "")


def _run_method(frame: Frame, module: Value, method: Argument | None, call: Call) -> Value:
    if method is None:
        return frame.call(module, call)
    if isinstance(name := constant_of(method.value), str) and isinstance(module, Instance):
        frame.call(frame.attribute(module, name, call.place), call)
    elif isinstance(method.value, Bound | Function):
        function = method.value.function if isinstance(method.value, Bound) else method.value
        frame.call(function, call.after(Argument(module)))
    return UNKNOWN


def call_unseen_module(frame: Frame, module: Value, call: Call) -> Value:
    """A network whose code is out of sight gives tracers for tracers."""
    if isinstance(module, LibraryObject) and module.maker.scans:
        higher_order.note_own_closures(frame, module, call)
    source = traced_among([call.value(0)])
    escapes.call_unknown(frame, call)  # That forgets what a dict holds.
    return tracers.derived(frame, source, is_single=False) if source else UNKNOWN


def call_layer(frame: Frame, layer: LibraryObject, call: Call) -> Value:
    inputs = call.value(0)
    if frame.region.traced:
        arrays.check_parameters(frame, call, layer.maker.flags, Consumer("function", layer.name))
    if frame.region.staged and layer.maker.mutators and _is_training(frame, layer, call):
        effects.note_variable_change(frame, layer, call.place, call.callee)
    if (key := call.keywords.get(layer.maker.call_key or "")) and not _is_off(layer, call):
        keys.consume_argument(frame, key, "draw", call)
    streams = call.keywords.get(STREAMS_OPTION) if frame.region.staged else None
    if streams and layer.maker.mutators and _is_switched_on(frame, layer, call):
        keys.drop_out_with(frame, streams, call)
    result = tracers.derived(frame, inputs) if is_traced(inputs) else UNKNOWN
    size = inputs.drift if isinstance(inputs, Array) else None  # Weights fit one width only.
    return sizes.sized(frame, result, size, call.place)


def _is_off(layer: LibraryObject, call: Call) -> bool:
    """Whether a layer that drops values at random is set to drop none."""
    settings = layer.parts | {name: each.value for name, each in call.keywords.items()}
    is_flagged = any(constant_of(settings.get(flag)) is True for flag in layer.maker.flags)
    return is_flagged or constant_of(settings.get(layer.maker.parameters[0])) == 0


def _is_training(frame: Frame, layer: LibraryObject, call: Call) -> bool:
    """Whether it has state of its own, which this call updates."""
    is_lent = STREAMS_OPTION in call.keywords
    if STREAMS_OPTION not in layer.parts or is_lent or not _is_switched_on(frame, layer, call):
        return False
    trace = frame.region.jit_trace
    return not (trace and trace.reseeds and layer.traced and "rate" in layer.parts)


def _is_switched_on(frame: Frame, layer: LibraryObject, call: Call) -> bool:
    """Whether neither the call, nor anything in the project, may turn its training mode off."""
    if call.is_open or constant_of(layer.parts.get("rate")) == 0:
        return False
    flags = [call.keywords[name].value for name in layer.maker.flags if name in call.keywords]
    if len(call.arguments) > len(flags) + 1 + (STREAMS_OPTION in call.keywords):
        return False
    if flags:  # They outrank the layer's own.
        return all(constant_of(flag) is False for flag in flags)
    if layer.parts.keys() & layer.maker.flags:
        return False
    project, filename = frame.session.project, frame.session.filename
    stores = (
        each for flag in layer.maker.flags for each in uses.assignments_to(project, flag, filename)
    )
    if any(not block.is_self(getattr(store.target, "owner", None)) for block, store in stores):
        return False
    return not any(any(uses.of_attribute(project, name, filename)) for name in MODE_SWITCHES)
