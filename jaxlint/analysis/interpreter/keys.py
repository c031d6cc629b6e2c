"""Where PRNG keys are used up."""

from __future__ import annotations

from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.events import KeyConsumed
from jaxlint.analysis.model.lattice import leaves
from jaxlint.analysis.model.values import Value, identity_of
from jaxlint.knowledge.keys import KEY_CONSUMERS, Consumption


def consume(frame: Frame, name: str, call: Call) -> None:
    if argument := call.argument(0, "key"):
        _record(frame, argument.value, argument, KEY_CONSUMERS[name], call)


def consume_for_weights(frame: Frame, argument: Argument, call: Call) -> None:
    _record(frame, argument.value, argument, "weights", call)


def consume_streams(frame: Frame, argument: Argument, call: Call) -> None:
    for key in dict.fromkeys(leaves(argument.value)):
        _record(frame, key, argument, "stream", call)


def _record(frame: Frame, key: Value, argument: Argument, how: Consumption, call: Call) -> None:
    if identity := identity_of(key):
        frame.session.tally.key_uses += 1
        frame.record(KeyConsumed(call.place, identity, argument.place or call.place, how))
