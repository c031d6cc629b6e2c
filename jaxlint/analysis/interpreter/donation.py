"""What a jitted call does to the buffers that it is given by donation."""

from __future__ import annotations

from jaxlint.analysis.interpreter import variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Passed
from jaxlint.analysis.model.events import DonatedTwice, WrapperCalled
from jaxlint.analysis.model.lattice import holds_arrays, leaves
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.model.values import Array, Donated, Value, identity_of


def donate(frame: Frame, event: WrapperCalled) -> None:
    wrapped, call = event.wrapped, event.call
    selection = layout_of(wrapped).donated
    if selection is None or not (selection.positions or selection.names):
        return
    donated = [p for p in event.passed if selection.covers(p.slot, len(call.positional))]
    _find_shared_buffer(frame, event, donated)
    for item in donated:
        argument, row = item.argument, wrapped.wrapper
        is_whole = not row.updates_arguments and (
            not row.arrays_only or holds_arrays(argument.value)
        )
        if argument.place and (isinstance(argument.value, Array) or is_whole):
            gone = Donated(argument.value, argument.place, call, wrapped, frame.region)
            variables.donate_argument(frame, call, argument, gone)


def _find_shared_buffer(frame: Frame, event: WrapperCalled, donated: list[Passed]) -> None:
    holders: dict[Value | None, Passed] = {}
    for item in donated:
        for leaf in leaves(item.argument.value):
            if isinstance(leaf, Array) and leaf.library == "jax":
                if first := holders.get(identity_of(leaf)):
                    frame.record(DonatedTwice(event.place, event, first, item))
                    return
                holders[identity_of(leaf)] = item
