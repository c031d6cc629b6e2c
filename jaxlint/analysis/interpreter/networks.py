"""Weights and keys that reach a network's code by no argument of its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from jaxlint.analysis.interpreter import donation, effects, escapes, forgetting, keys, tracers
from jaxlint.analysis.interpreter.frame import Applied, Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import is_all_traced, traced_among
from jaxlint.analysis.model.scopes import WEIGHTS
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Dict,
    LibraryObject,
    Sequence,
    Step,
    Unknown,
    Value,
    constant,
    is_traced,
)
from jaxlint.knowledge.keys import NEXT_KEYS
from jaxlint.knowledge.objects import Maker
from jaxlint.knowledge.state import (
    ATTRIBUTE_SETTER,
    MERGERS,
    PHASE_FUNCTIONS,
    PHASE_METHODS,
    RESEEDER,
    SPLITTERS,
    UPDATERS,
    VARIABLE_METHODS,
    VARIABLE_READERS,
)

_STRUCTURE, _ANY_MODULE = Maker("pytree"), Maker("module")


@contextmanager
def applying(frame: Frame, call: Call, count: int, is_init: bool = False) -> Iterator[None]:
    """While a network runs whose `apply` keeps back its first `count` arguments."""
    running = Applied(call.positional[:count], [], is_init)
    frame.session.applied.append(running)
    yield
    frame.session.applied.pop()
    if running.kept_back and not frame.session.used_keys.isdisjoint(running.keys):
        keys.consume_streams(frame, running.kept_back[-1], call)


def call_network_function(frame: Frame, name: str, call: Call) -> Value | None:
    """None if it is none of them."""
    if name in VARIABLE_READERS:
        return _part_of(frame, _kept_back(frame, VARIABLE_READERS[name]), call)
    if name in PHASE_FUNCTIONS:
        return Unknown(default=constant(PHASE_FUNCTIONS[name]))
    if name in NEXT_KEYS:
        key = Unknown()
        frame.session.tally.effects += 1
        for running in frame.session.applied[-1:]:
            running.keys.append(key)
        return key
    if name == RESEEDER and frame.region.jit_trace:
        frame.region.jit_trace.reseeds = True
    if name in UPDATERS:
        effects.note_new_weights(frame, call.value(0), call.place)
        donation.note_change(frame, call.value(0))
        return escapes.call_unknown(frame, call)
    if name in SPLITTERS and call.positional and not call.is_open:
        structure = LibraryObject(call.place, frame.region, _STRUCTURE, name, {"": call.value(0)})
        states = [Unknown() for _ in range(max(1, len(call.positional) - 1))]
        return Sequence(call.place, frame.region, "tuple", [structure, *states])
    return _merge(frame, call) if name in MERGERS else None


def call_inherited(frame: Frame, module: Value, name: str, call: Call) -> Value | None:
    """A method that it has from its library. None if nothing is known of that one."""
    if not isinstance(module, Instance):
        return None
    if name in PHASE_METHODS and any(base.reads_variables for base in module.cls.library_bases):
        frame.session.tally.effects += 1  # Its own arguments do not tell what the method does.
        is_init = any(each.is_init for each in frame.session.applied[-1:])
        return Unknown(default=constant(PHASE_METHODS[name] != is_init))
    if name == ATTRIBUTE_SETTER and traits.guards_state(module.cls):
        forgetting.forget_in_parts(frame, module, call.keywords.keys())
    return None


def note_run(frame: Frame, module: Instance | LibraryObject, call: Call) -> None:
    """A jit that runs a module which it did not get as an argument compiles its weights in."""
    has_weights = traits.guards_state(module.cls) if isinstance(module, Instance) else True
    trace = frame.region.compiled.trace if frame.region.compiled and has_weights else None
    if trace and trace.function is module and trace.jitted and trace.jitted.subject:
        effects.note_read(frame, module, WEIGHTS, UNKNOWN, trace.jitted.subject)
    elif trace and any(each.value is module for each in trace.captures.values()):
        effects.note_read(frame, module, WEIGHTS, UNKNOWN, call.callee)


def read_variable(frame: Frame, method: str, call: Call) -> Value:
    variables = _kept_back(frame, 0)
    if isinstance(variables, Dict):
        variables = (variables.items or {}).get(VARIABLE_METHODS[method], UNKNOWN)
    return _part_of(frame, variables, call)


def _kept_back(frame: Frame, position: int) -> Value:
    frame.session.tally.effects += 1  # Its own arguments do not tell what the function does.
    given = frame.session.applied[-1].kept_back if frame.session.applied else []
    return given[position].value if position < len(given) else UNKNOWN


def _part_of(frame: Frame, variables: Value, call: Call) -> Value:
    escapes.call_unknown(frame, call)
    source = traced_among([variables])
    if source is None or not is_all_traced(variables):
        return UNKNOWN
    return tracers.tracer(Step(call.place, "this is one of those variables", source.origin), False)


def _merge(frame: Frame, call: Call) -> Value:
    structure, *states = [argument.value for argument in call.positional] or [UNKNOWN]
    if not (states and all(map(is_traced, states))) or call.is_open:
        return escapes.call_unknown(frame, call)
    original = structure.parts.get("") if isinstance(structure, LibraryObject) else None
    if not isinstance(original, Instance | LibraryObject | Sequence):
        return LibraryObject(call.place, frame.region, _ANY_MODULE, "flax.nnx.Module")
    origin = Step(
        call.place, "it is merged with a traced state", getattr(states[0], "origin", None)
    )
    merged = tracers.as_traced(frame, original, origin)
    return replace(original) if merged is original else merged  # A copy, with the new weights.
