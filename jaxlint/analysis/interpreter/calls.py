"""Call expressions: gathering the arguments, and choosing who handles the callee."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import (
    arrays,
    attributes,
    classes,
    containers,
    control_flow,
    functions,
    host,
    instances,
    libraries,
    standard,
    variables,
    wrappers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.events import PropertyRead
from jaxlint.analysis.model.lattice import give_away, keep
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Bound,
    Class,
    Descriptor,
    Dict,
    Foreign,
    Function,
    Imported,
    Indexer,
    Instance,
    Partial,
    Scalar,
    Sequence,
    Traced,
    Value,
    Wrapped,
)
from jaxlint.analysis.syntax.names import last_name
from jaxlint.knowledge.objects import READS_ONLY_STRUCTURE
from jaxlint.knowledge.wrappers import CONTROL_FLOW, TREE_LEAVES, TREE_MAPS

# Callable objects can call one another in a ring without any function in between.
_MAX_INDIRECTIONS = 200


def evaluate_call(frame: Frame, node: cst.Call) -> Value:
    func = node.func
    if type(func) is not cst.Attribute:
        callee = frame.evaluate(func)
        return call_value(frame, callee, _gather(frame, node))
    if isinstance(held := attributes.held_path(frame, func), Wrapped):
        return call_value(frame, held, _gather(frame, node))
    owner, name = attributes.evaluate_owner(frame, func, is_called=True), func.attr.value
    if isinstance(owner, Traced | Array | Indexer | Sequence | Dict | Scalar | Foreign):
        return _call_method(frame, owner, name, _gather(frame, node))
    callee = attributes.attribute(frame, owner, name, frame.at(func))
    call = _gather(frame, node)
    if callee is UNKNOWN:
        if name in ("replace", "_replace"):
            return standard.replaced(frame, owner, call)
        if name in ("item", "block_until_ready"):
            frame.note_eager()
        if name == "create" and isinstance(owner, Class):
            return libraries.create_holder(frame, owner, call)
    return call_value(frame, callee, call)


def _gather(frame: Frame, node: cst.Call) -> Call:
    call = Call(frame.at(node), [], {})
    name = last_name(node)
    # An assertion about a captured flag is how tests see whether a function was traced again.
    is_harmless = name in READS_ONLY_STRUCTURE or (
        frame.region.compiled and name.startswith("assert")
    )
    for position, written in enumerate(node.args):
        expression = written.value
        value = variables.peek(frame, expression) if is_harmless else frame.evaluate(expression)
        if written.keyword:
            keyword = written.keyword.value
            call.keywords[keyword] = Argument(value, frame.at(expression), keyword, keyword)
        elif written.star == "**":
            _unpack_keywords(call, value)
        elif written.star:
            _unpack_positional(call, value)
        elif call.more_positional:
            give_away(value)
        else:
            call.positional.append(Argument(value, frame.at(expression), None, position))
    return call


def _unpack_positional(call: Call, value: Value) -> None:
    if isinstance(value, Sequence) and value.items is not None and not call.more_positional:
        call.positional += value.arguments or [Argument(item) for item in value.items]
    else:
        call.more_positional = True


def _unpack_keywords(call: Call, value: Value) -> None:
    if not isinstance(value, Dict) or value.items is None:
        call.more_keywords = True
    elif value.arguments is not None:
        call.keywords |= {argument.keyword or "": argument for argument in value.arguments}
    else:
        call.keywords |= {str(k): Argument(v, None, str(k)) for k, v in value.items.items()}


def call_value(frame: Frame, callee: Value, call: Call) -> Value:
    if isinstance(callee, Imported):
        return _call_imported(frame, callee, call)
    if isinstance(callee, Function):
        return functions.call_function(frame, callee, call)
    if callee is UNKNOWN or len(call.positional) > _MAX_INDIRECTIONS:
        return functions.call_unknown(call)
    if isinstance(callee, Wrapped):
        return wrappers.call_wrapper(frame, callee, call)
    if isinstance(callee, Bound):
        if isinstance(callee.function, Foreign):
            return _apply_module(frame, callee.function, callee.receiver, call)
        return call_value(frame, callee.function, call.after(Argument(callee.receiver)))
    if isinstance(callee, Partial):
        return call_value(frame, callee.function, _completed(callee.call, call))
    if isinstance(callee, Foreign) and callee.kind == "layer":
        return libraries.call_layer(frame, call)
    if isinstance(callee, Class):
        return instances.construct(frame, callee, call)
    if isinstance(callee, Descriptor):
        return _call_descriptor(frame, callee, call)
    if isinstance(callee, Instance) and (method := traits.member(callee.cls, "__call__")):
        return call_value(frame, method, call.after(Argument(callee)))
    return functions.call_unknown(call)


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


def _call_descriptor(frame: Frame, descriptor: Descriptor, call: Call) -> Value:
    if descriptor.kind in ("staticmethod", "classmethod"):
        return call_value(frame, descriptor.function, call)
    region = Region(
        "property" if descriptor.kind == "property" else "once", frame.region, call.place
    )
    with frame.inside(region):
        result = call_value(frame, descriptor.function, call)
    if region.kind == "property" and isinstance(result, Wrapped):
        frame.record(PropertyRead(call.place, result, region))
    elif region.kind == "once":
        keep(result)
    return result


def _apply_module(frame: Frame, hook: Foreign, module: Value, call: Call) -> Value:
    """`module.apply(variables, *inputs)`, which runs `module(*inputs)`."""
    if "method" in call.keywords or not call.positional:
        return UNKNOWN
    result = call_value(frame, module, call.having(call.positional[1:], call.keywords))
    is_plain = hook.name == "apply" and not call.keywords and not call.is_open
    return result if is_plain else UNKNOWN


def _call_method(frame: Frame, owner: Value, name: str, call: Call) -> Value:
    if isinstance(owner, Traced) and (
        view := containers.call_tree_method(frame, owner, name, call)
    ):
        return view
    if isinstance(owner, Traced | Array):
        if name in ("item", "block_until_ready") and isinstance(owner, Array):
            frame.note_eager()
        functions.call_unknown(call)
        return arrays.call_array_method(frame, owner, name, call)
    if isinstance(owner, Indexer):
        return arrays.call_indexed_update(frame, owner, name, call)
    if isinstance(owner, Sequence | Dict):
        return containers.call_container_method(frame, owner, name, call)
    if isinstance(owner, Scalar) and owner.kind is str and name == "format":
        return Scalar(str, shows=host.shown_tracer([a.value for a in call.arguments]))
    if isinstance(owner, Foreign) and owner.kind == "parser" and name == "parse_args":
        return Foreign(call.place, frame.region, "namespace", "argparse.Namespace")
    if isinstance(owner, Foreign) and owner.kind in ("logger", "generator"):
        return host.call_host_method(frame, owner, name, call)
    return functions.call_unknown(call)


def _call_imported(frame: Frame, callee: Imported, call: Call) -> Value:
    name = callee.name.dotted
    if name in frame.session.wrappers:
        return wrappers.make_wrapper(frame, callee, call)
    if handler := standard.HANDLERS.get(name):
        return handler(frame, callee, call)
    if name in CONTROL_FLOW:
        arrays.call_array_function(frame, name, call)
        return control_flow.call_control_flow(frame, name, call)
    if name in TREE_MAPS:
        return control_flow.call_tree_map(frame, call)
    if name in TREE_LEAVES:
        return control_flow.call_tree_leaves(frame, call)
    return (
        arrays.call_array_function(frame, name, call)
        or host.call_host_function(frame, name, call)
        or classes.call_class_tool(frame, callee, call)
        or libraries.make_object(frame, name, call)
        or functions.call_unknown(call)
    )
