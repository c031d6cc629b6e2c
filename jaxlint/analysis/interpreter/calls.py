"""Call expressions: gathering the arguments, and choosing who handles the callee."""

from __future__ import annotations

import sys

import libcst as cst

from jaxlint.analysis.interpreter import (
    arrays,
    attributes,
    classes,
    computing,  # noqa: F401  It fills HANDLERS.
    constants,
    container_methods,
    containers,
    copies,
    declared,
    derivatives,
    descriptors,
    donation,
    escapes,
    forgetting,
    functions,
    growth,
    higher_order,
    host,
    instances,
    keys,
    libraries,
    loose_parts,
    named_tuples,
    networks,
    numbers,
    pytrees,
    sizes,
    standard,  # noqa: F401  It fills HANDLERS.
    stored_jits,
    tracers,
    trees,
    variables,
    wrappers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.interpreter.handlers import HANDLERS
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.events import WrapperCalled
from jaxlint.analysis.model.lattice import element_of, join_all
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Bound,
    Choice,
    Descriptor,
    Dict,
    Function,
    Imported,
    Indexer,
    LibraryObject,
    Lowered,
    Partial,
    Routine,
    Scalar,
    Sequence,
    Step,
    Unknown,
    Value,
    Wrapped,
    is_traced,
    is_unknown,
)
from jaxlint.knowledge.arrays import ARRAY_METHODS, BOOLEAN_METHODS, COMPUTING_METHODS
from jaxlint.knowledge.contracts import HOST_CALLBACKS
from jaxlint.knowledge.higher_order import DECORATING_FLOW, HIGHER_ORDER
from jaxlint.knowledge.objects import READS_ONLY_STRUCTURE, REPLACING_METHODS
from jaxlint.knowledge.optimizers import STEADY_SCHEDULES
from jaxlint.knowledge.python import COMMON_METHODS, KEEPS_THE_TIME, MERGING_METHOD, TAKING_OUT
from jaxlint.knowledge.state import VALUE_SETTER, VARIABLE_METHODS

# Callable objects can call one another in a ring without any function in between.
_MAX_INDIRECTIONS = 200
_MAY_CHANGE_A_CONTAINER = (COMMON_METHODS | TAKING_OUT) - REPLACING_METHODS
_OF_BUILT_IN_TYPES = COMMON_METHODS | ARRAY_METHODS
# `any`, `all` and `tolist` are as often asked of a mask or a table that follows from shapes.
_ONLY_OF_ARRAYS = (COMPUTING_METHODS - BOOLEAN_METHODS) | {"item"}
_HAVE_KNOWN_METHODS = (Array, Indexer, Sequence, Dict, Scalar, LibraryObject, Lowered)


def evaluate_call(frame: Frame, node: cst.Call) -> Value:
    func = node.func
    if type(func) is not cst.Attribute:
        callee = frame.evaluate(func)
        call = _gather(frame, node, callee)
        if is_unknown(callee) or isinstance(callee, Array):
            keys.consume_out_of_sight(frame, "__call__", call)
        return call_value(frame, callee, call)
    if isinstance(held := attributes.held_path(frame, func), Wrapped):
        return call_value(frame, held, _gather(frame, node))
    owner = attributes.evaluate_owner(frame, func)
    result = _call_member(frame, node, func, owner)
    if func.attr.value == MERGING_METHOD:
        donation.note_change(frame, owner)
    return result


def _call_member(frame: Frame, node: cst.Call, func: cst.Attribute, owner: Value) -> Value:
    name = func.attr.value
    if name in _MAY_CHANGE_A_CONTAINER:
        frame.session.forget_parts(owner, has_grown=name == "append")
    if name == VALUE_SETTER:
        frame.session.stores["value"] += 1
    if name == "append" and is_unknown(owner):
        growth.note_on_unknown(frame, func.value, owner, declared.is_a_list(frame, owner))
    if name in _ONLY_OF_ARRAYS:
        owner = tracers.as_an_array(frame, owner)
    if is_unknown(owner) and (owner.annotation or name not in _OF_BUILT_IN_TYPES):
        owner = declared.typed(frame, owner)
    if isinstance(owner, _HAVE_KNOWN_METHODS):
        return _call_method(frame, owner, name, _gather(frame, node))
    callee = attributes.attribute(frame, owner, name, frame.at(func))
    if isinstance(owner, Instance) and owner.is_stand_in and is_unknown(callee):
        callee = stored_jits.as_callee(frame, owner, name, callee)
    call = _gather(frame, node, callee)
    if name == MERGING_METHOD and type(func.value) is cst.Attribute:
        _note_update_of_attributes(frame, func.value, call)
    if callee is UNKNOWN:
        if answer := networks.call_inherited(frame, owner, name, call):
            return answer
        if copy := copies.call_method(frame, owner, name, call):
            return copy
        if name == "create" and isinstance(owner, Class):
            return libraries.create_record(frame, owner, call)
        if name == "setdefault":
            escapes.escape(frame, call.value(1), call.place, "item")
        if is_unknown(owner) and name in COMPUTING_METHODS and not node.args:
            return UNKNOWN  # As `loss.mean()`, it waits for nothing.
        if is_unknown(owner):
            loose_parts.note_method(frame, name, call)
        host.note_waiting_method(frame, owner, name, call)
    if is_unknown(callee):
        keys.consume_out_of_sight(frame, name, call)
    return call_value(frame, callee, call)


def _note_update_of_attributes(frame: Frame, receiver: cst.Attribute, call: Call) -> None:
    """`x.__dict__.update(...)`."""
    if receiver.attr.value == "__dict__":
        given = containers.entries_of(frame, call.value(0)) if call.positional else {}
        names = None if given is None or call.is_open else [*given, *call.keywords]
        forgetting.forget(frame, variables.peek(frame, receiver.value), names)


def _gather(frame: Frame, node: cst.Call, callee: Value = UNKNOWN) -> Call:
    call = Call(frame.at(node), [], {})
    is_harmless = isinstance(callee, Imported) and callee.name.dotted in READS_ONLY_STRUCTURE
    for position, written in enumerate(node.args):
        expression = written.value
        is_a_template = is_harmless and position == 0
        value = variables.peek(frame, expression) if is_a_template else frame.evaluate(expression)
        if written.keyword:
            keyword = written.keyword.value
            call.keywords[keyword] = Argument(value, frame.at(expression), keyword, keyword)
        elif written.star == "**":
            _unpack_keywords(call, value)
        elif written.star:
            _unpack_positional(call, named_tuples.as_plain(frame, value, call.place))
        elif call.more_positional:
            escapes.hand_over(frame, value, call.place)
            call.unplaced += (Argument(value, frame.at(expression)),)
        else:
            call.positional.append(Argument(value, frame.at(expression), None, position))
    return call


def _unpack_positional(call: Call, value: Value) -> None:
    if isinstance(value, Sequence) and value.items is not None and not call.more_positional:
        call.positional += value.arguments or [Argument(item) for item in value.items]
    else:
        call.unpacked, call.more_positional = UNKNOWN if call.is_open else value, True


def _unpack_keywords(call: Call, value: Value) -> None:
    if not isinstance(value, Dict) or value.items is None:
        call.unpacked, call.more_keywords = UNKNOWN if call.is_open else value, True
    elif value.arguments is not None:
        call.keywords |= {argument.keyword or "": argument for argument in value.arguments}
    else:
        call.keywords |= {str(k): Argument(v, None, str(k)) for k, v in value.items.items()}


def call_value(frame: Frame, callee: Value, call: Call) -> Value:
    if type(callee) is Imported:
        return _call_imported(frame, callee, call)
    if type(callee) is Function:
        return functions.call_function(frame, callee, call)
    if is_unknown(callee):
        callee = declared.typed(frame, callee) if callee.annotation else UNKNOWN
    if callee is UNKNOWN or len(call.positional) > _MAX_INDIRECTIONS:
        return escapes.call_unseen_function(frame, call)
    match callee:
        case Wrapped():
            return wrappers.call_wrapper(frame, callee, call)
        case Bound(function=LibraryObject() as hook, receiver=Wrapped() as wrapped):
            return derivatives.register_rule(wrapped, hook.name, call)
        case Bound(function=LibraryObject() as hook) if hook.name in VARIABLE_METHODS:
            return networks.read_variable(frame, hook.name, call)
        case Bound(function=LibraryObject() as hook, receiver=LibraryObject() as owner):
            return libraries.call_method(frame, owner, hook.name, call)
        case Bound(function=LibraryObject() as hook):
            return libraries.apply_module(frame, hook.name, callee.receiver, call)
        case Bound():
            return call_value(frame, callee.function, call.after(Argument(callee.receiver)))
        case Partial():
            donation.note_bound_arguments(frame, callee, call)
            return call_value(frame, callee.function, _completed(callee.call, call))
        case Class():
            return instances.construct(frame, callee, call)
        case Descriptor():
            return descriptors.call_descriptor(frame, callee, call)
        case Instance() if method := traits.member(callee.cls, "__call__"):
            networks.note_run(frame, callee, call)
            return call_value(frame, attributes.bind(frame, method, callee, call.place), call)
        case LibraryObject(kind="layer"):
            networks.note_run(frame, callee, call)
            return libraries.call_layer(frame, callee, call)
        case LibraryObject(kind="module") | Array(origin=Step(), is_single=False):
            return libraries.call_unseen_module(frame, callee, call)
        case LibraryObject() if "__call__" in callee.maker.mutators + callee.maker.samplers:
            return libraries.call_method(frame, callee, "__call__", call)
        case LibraryObject() if callee.name in STEADY_SCHEDULES:
            if is_traced(step := call.value(0)):
                return tracers.derived(frame, step)
            return numbers.scheduled(step, callee.parts.values())
        case Routine():
            return higher_order.call_routine(frame, callee, call)
        case Lowered(call=None):
            return wrappers.call_wrapper(frame, callee.jitted, call, lowers=True)
        case Lowered(call=WrapperCalled(stage="compiled") as lowering):
            return wrappers.call_executable(frame, lowering, call)
        case Choice():
            return _call_each(frame, callee, call)
    return escapes.call_unknown(frame, call)


def _call_each(frame: Frame, choice: Choice, call: Call) -> Value:
    results = []
    for arm, option in enumerate(choice.options):
        with frame.inside(frame.region.branch(call.place, arm, is_speculative=not choice.is_each)):
            results.append(call_value(frame, option, call))
    return join_all(results)


def _completed(bound: Call, call: Call) -> Call:
    rest = [] if bound.more_positional else call.positional
    return Call(
        call.place,
        [*bound.positional, *rest],
        bound.keywords | call.keywords,
        bound.more_positional or call.more_positional,
        bound.more_keywords or call.more_keywords,
        call.is_supposed,
    )


def _call_method(frame: Frame, owner: Value, name: str, call: Call) -> Value:
    if isinstance(owner, Array):
        if name == MERGING_METHOD:
            entries = containers.entries_of(frame, call.value(0)) or {}
            named = {keyword: each.value for keyword, each in call.keywords.items()}
            pytrees.note_new_parts(frame, owner, entries | named)
        if view := container_methods.call_tree_method(frame, owner, name, call):
            return view
        if not owner.is_single and (copy := copies.call_method(frame, owner, name, call)):
            return copy
        keys.consume_out_of_sight(frame, name, call)
        if host.is_input_of_pending(frame, owner) and name == "block_until_ready":
            frame.session.tally.waits += 1  # For the call that made it.
            return owner
        host.note_waiting_method(frame, owner, name, call)
        return arrays.call_array_method(frame, owner, name, call)
    if isinstance(owner, Indexer):
        return arrays.call_indexer_method(frame, owner, name, call)
    if isinstance(owner, Sequence | Dict):
        host.note_waiting_method(frame, owner, name, call)
        return container_methods.call_container_method(frame, owner, name, call)
    if isinstance(owner, Scalar) and owner.kind is str and name == "format":
        host.check_format(frame, owner, call)
        return host.formatted(frame, [argument.value for argument in call.arguments])
    if isinstance(owner, Scalar) and owner.kind is str and name == "join":
        return host.formatted(frame, [element_of(call.value(0))])
    if isinstance(owner, Scalar) and (text := constants.call_text_method(owner, name, call)):
        return text
    if isinstance(owner, Scalar) and owner.clock and name == KEEPS_THE_TIME:
        return owner
    if isinstance(owner, Scalar) and owner.drift and name == "item":
        frame.may_wait()
        return Scalar(float, drift=owner.drift)
    if isinstance(owner, Lowered) and owner.call and name in ("lower", "compile"):
        owner.call.stage = "compiled" if name == "compile" else owner.call.stage
        return owner
    if isinstance(owner, LibraryObject):
        return libraries.call_method(frame, owner, name, call)
    return escapes.call_unknown(frame, call)


def _call_imported(frame: Frame, callee: Imported, call: Call) -> Value:
    name = callee.name.dotted
    if name in frame.session.project.wrappers:
        return wrappers.make_wrapper(frame, callee, call)
    if handler := HANDLERS.get(name):
        return handler(frame, callee, call)
    if name in HOST_CALLBACKS:
        host.note_callback(frame, name, call)
    if row := HIGHER_ORDER.get(name):
        arrays.check_concrete_parameters(frame, name, call)
        return higher_order.call_library(frame, name, row, None, call)
    if row := DECORATING_FLOW.get(name):
        if row.is_exclusive and not is_traced(call.value(0)):  # Python's own `if` may decide it.
            return escapes.call_unknown(frame, call)
        return Partial(call.place, frame.region, Routine(None, frame.region, name, row), call)
    result = (
        arrays.call_array_function(frame, name, call)
        or trees.call_tree_function(frame, name, call)
        or networks.call_network_function(frame, name, call)
        or host.call_host_function(frame, name, call)
        or classes.call_class_tool(frame, callee, call)
        or libraries.make_object(frame, name, call)
        or _call_unknown_library(frame, name, call)
    )
    return sizes.of_call(frame, name, call, result)


def _call_unknown_library(frame: Frame, name: str, call: Call) -> Value:
    escapes.call_unknown(frame, call)
    subject, is_standard = call.value(0), name.partition(".")[0] in sys.stdlib_module_names
    if isinstance(subject, Class) and name.startswith("jax."):
        subject.own_flattening = "unknown"  # A private part of JAX may register it.
    is_wrapping = isinstance(subject, Function | Partial | Wrapped) and not is_standard
    return Unknown(wraps=subject) if is_wrapping else UNKNOWN
