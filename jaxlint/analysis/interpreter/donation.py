"""What a jitted call does to the buffers that it is given by donation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import libcst as cst

from jaxlint.analysis.interpreter import snapshots, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call, Passed
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import DonatedTwice, DonatedUsed, WrapperCalled
from jaxlint.analysis.model.lattice import MAX_NESTING, children, holds_arrays
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Dict,
    Donated,
    LibraryObject,
    Partial,
    Sequence,
    Value,
    Wrapped,
    identity_of,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted

_MARK = "<buffer "
_MOST_PARTS = 12
"""Of each container, as one may hold another many times over."""


def donate(frame: Frame, event: WrapperCalled) -> None:
    wrapped, call = event.wrapped, event.call
    selection = layout_of(wrapped).donated
    if selection is None or not (selection.positions or selection.names):
        return
    donated = [p for p in event.passed if selection.covers(p.slot, len(call.positional))]
    _find_shared_buffer(frame, event, donated)
    stores = frame.session.stores.copy()
    for item in donated:
        argument, row = item.argument, wrapped.wrapper
        is_whole = not row.updates_arguments and (
            not row.arrays_only or holds_arrays(argument.value)
        )
        if argument.place and (isinstance(argument.value, Array) or is_whole):
            gone = Donated(argument.value, argument.place, call, wrapped, frame.region, stores)
            variables.donate_argument(frame, call, argument, gone)
            _mark_buffers(frame, gone)
            _donate_items(frame, gone)


def _donate_items(frame: Frame, gone: Donated) -> None:
    """`step((key, state))` gives away what those names hold."""
    node, held = gone.argument.node, frame.scope.variables
    if gone.jitted.wrapper.arrays_only or not isinstance(node, cst.Tuple):
        return
    for element, item in zip(node.elements, children(gone.value), strict=False):
        name = dotted(element.value)
        if name and held.get(name) is item and holds_arrays(item):
            held[name] = replace(gone, value=item, argument=gone.argument.at(element.value))
            frame.session.has_donated = True


def _buffers(value: Value, depth: int = MAX_NESTING) -> Iterator[Value | None]:
    """Each as often as it is held."""
    if isinstance(value, Array) and value.library == "jax":
        yield identity_of(value)
    for part in islice(_data_in(value), _MOST_PARTS) if depth else ():
        yield from _buffers(part, depth - 1)


def _data_in(value: Value) -> Iterable[Value]:
    if isinstance(value, Instance) and not value.is_stand_in:
        return (value.attributes.get(name, UNKNOWN) for name in traits.leaf_fields(value.cls))
    return value.data.values() if isinstance(value, LibraryObject) else children(value)


def _mark_buffers(frame: Frame, gone: Donated) -> None:
    """Among the variables, so that the marks follow the branches as those on names do."""
    for buffer in _buffers(gone.value):
        if buffer not in frame.session.used_keys:  # A jit may hand one back as a new buffer.
            frame.scope.variables[_mark_of(buffer)] = gone
            frame.session.has_donated = True


def _mark_of(buffer: Value | None) -> str:
    return f"{_MARK}{id(buffer)}>"


def share_marks(source: Frame, target: Frame) -> None:
    """Across a call, for what was donated as an attribute, which the object may still hold."""
    for name, gone in source.scope.variables.items():
        if type(gone) is Donated and name.startswith(_MARK) and not _may_be_replaced(source, gone):
            target.scope.variables[name] = gone


def _may_be_replaced(frame: Frame, gone: Donated) -> bool:
    node = gone.argument.node
    return type(node) is not cst.Attribute or variables.is_assigned_since(frame, node, gone)


def _donations(frame: Frame, value: Value) -> Iterator[Donated]:
    """Those that took a buffer of `value`, which comes out of a container or is one."""
    newest = [value.newest] if isinstance(value, Sequence) and value.newest else []
    for buffer in (*_buffers(value), *newest):
        gone = frame.scope.variables.get(_mark_of(buffer))
        if isinstance(gone, Donated) and gone.region.root is frame.region.root:
            yield gone


def note_change(frame: Frame, container: Value) -> None:
    """A change in place refills a donated container, unless it is seen to hold a lost buffer."""
    is_an_array = isinstance(container, Array) and container.is_single
    if frame.session.has_donated and not is_an_array and not _holds_a_lost_part(frame, container):
        held = frame.scope.variables
        for name, gone in held.items():
            if type(gone) is Donated and gone.value is container:
                held[name] = container


def _holds_a_lost_part(frame: Frame, container: Value) -> bool:
    return any(any(_donations(frame, part)) for part in islice(_data_in(container), _MOST_PARTS))


def note_attribute(frame: Frame, owner: Value, value: Value, place: Place) -> None:
    """An attribute may hold the very array that was donated under another name."""
    is_known = isinstance(owner, Instance) and not (
        owner.has_unseen_attributes or owner.is_stand_in
    )
    if is_known and not (frame.is_peeking or variables.donated_within(frame, place.node)):
        gone = next(_donations(frame, value), None) if isinstance(value, Array | Dict) else None
        if gone is None or _may_be_guarded(frame, gone):
            return
        if isinstance(value, Array) or gone.value is value:  # Not one entry of a dict.
            frame.record(DonatedUsed(place, gone))


def _may_be_guarded(frame: Frame, gone: Donated) -> bool:
    """A test in another function may know, by a flag, that the buffer is gone."""
    own = frame.region.activation
    return gone.region.activation is not own and frame.region.may_be_skipped(own)


def note_operands(frame: Frame, operands: Iterable[tuple[Value, Place | None]]) -> None:
    """For arithmetic. A plain name is reported where it is read, and not here."""
    for value, place in operands:
        is_item = place is not None and type(place.node) is cst.Subscript
        is_holder = isinstance(value, Sequence) and place is not None
        if place:
            snapshots.note_items_read(frame, place.node)
        gone = next(_donations(frame, value), None) if is_item or is_holder else None
        if gone and place and not variables.donated_within(frame, place.node):
            frame.record(DonatedUsed(place, gone, is_holder))


def note_bound_arguments(frame: Frame, callee: Partial, call: Call) -> None:
    """A `partial` gives its jit the same arrays each time."""
    if frame.session.has_donated and isinstance(callee.function, Wrapped):
        bound = (each for each in callee.call.arguments if each.keyword not in call.keywords)
        for gone in (gone for each in bound for gone in _donations(frame, each.value)):
            if gone.jitted is callee.function:
                frame.record(DonatedUsed(call.callee, gone, is_holder=True))


def _find_shared_buffer(frame: Frame, event: WrapperCalled, donated: list[Passed]) -> None:
    holders: dict[Value | None, Passed] = {}
    for item in donated:
        for buffer in _buffers(item.argument.value):
            if first := holders.get(buffer):
                frame.record(DonatedTwice(event.place, event, first, item))
                return
            holders[buffer] = item
    for item in (p for p in event.passed if p.role == "traced" and p not in donated):
        if first := next(filter(None, map(holders.get, _buffers(item.argument.value))), None):
            frame.record(DonatedTwice(event.place, event, first, item, is_only_read=True))
            return
