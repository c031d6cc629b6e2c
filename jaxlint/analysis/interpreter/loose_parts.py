"""Attributes and entries that no class of the project declares, as in `args.rate` or `log["loss"]`.

Little is known of their owners, so each is taken to be as old as the variable that leads to it.
"""

from __future__ import annotations

from collections.abc import Hashable

import libcst as cst

from jaxlint.analysis.index import dataflow
from jaxlint.analysis.interpreter import effects, selections
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Class
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    LibraryObject,
    Sequence,
    Unknown,
    Value,
    constant_of,
    identity_of,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted, first_name
from jaxlint.knowledge.python import TAKING_OUT


def has_loose_attributes(owner: Value) -> bool:
    is_a_namespace = isinstance(owner, LibraryObject) and owner.kind == "namespace"
    return is_a_namespace or isinstance(owner, Class | Unknown)


def is_a_loose_entry(owner: Value, index: object) -> bool:
    """`config["rate"]` of an unknown object, or `rates[0]` of a list."""
    is_a_list = isinstance(owner, Sequence) and owner.kind == "list"
    return isinstance(index, str if isinstance(owner, Unknown) else int if is_a_list else ())


def note_read(
    frame: Frame, owner: Value, key: Hashable, node: cst.Attribute | cst.Subscript
) -> None:
    holder = identity_of(owner) or owner
    if holder is not UNKNOWN and (born := _bound_in(frame, node.value)):
        effects.capture(frame, holder, born, key, _held(owner, key), frame.at(node))


def _held(owner: Value, key: Hashable) -> Value:
    if isinstance(owner, Sequence):
        return dict(enumerate(owner.items or ())).get(key, UNKNOWN) if type(key) is int else UNKNOWN
    parts = owner.members if isinstance(owner, Class) else getattr(owner, "parts", {})
    return parts.get(str(key), UNKNOWN)


def note_write(
    frame: Frame, owner: Value, key: Hashable, value: Value, target: Place, statement: Place
) -> None:
    """Only what is seen to differ counts, since set-up code often works out the same again."""
    holder = identity_of(owner) or owner
    if frame.region.keepers and holder is not UNKNOWN:
        # What the trace puts there itself is not what it has captured.
        effects.capture(frame, holder, frame.region.root, key, UNKNOWN, target)
        frame.session.watchers.pop((holder, key), None)
    reads = frame.session.watchers.get((holder, key))
    if not reads:
        return
    are_constants = all(constant_of(each) is not UNSET for each in (value, reads[-1].value))
    source = getattr(statement.node, "value", None)
    is_unconditional = frame.region.kind == "loop"  # Or it may only fill in a missing value.
    is_renewed = is_unconditional and source and selections.changes_by_pass(frame, source)
    if are_constants or is_renewed or effects.reads_own_target(statement, target):
        effects.note_write(frame, holder, key, value, target)


def note_store(frame: Frame, statement: Place, owner: Place, value: Value, target: Place) -> None:
    """Under a jit. One that stores no tracer may undo a leak."""
    if frame.region.staged and (born := _older_than_the_jit(frame, owner.node)):
        effects.note_mutation(frame, born, statement, target, value, accumulates=False)


def note_method(frame: Frame, name: str, call: Call) -> None:
    """An `append` whose result is used is a function of arrays, or makes a new record."""
    if frame.region.compiled and name in TAKING_OUT:
        note_store(frame, call.place, call.receiver, UNKNOWN, call.receiver)
    elif frame.region.compiled and name == "append":
        site = frame.module.file.site_at(call.place.span)
        if site and dataflow.is_discarded(site):
            note_store(frame, call.place, call.receiver, call.value(0), call.receiver)


def _older_than_the_jit(frame: Frame, node: cst.CSTNode) -> Region | None:
    born = _bound_in(frame, node)
    is_older = born and effects.is_outside(frame.region.compiled, born)
    return born if is_older and not _goes_through_a_placeholder(frame, node) else None


def _goes_through_a_placeholder(frame: Frame, node: cst.CSTNode) -> bool:
    """`Tape.current.ops`, where the class has `current = None`. The trace may have filled that."""
    name, _, rest = (dotted(node) or "").partition(".")
    owner = frame.scope.holder(name).variables.get(name)
    if "." not in rest or not isinstance(owner, Class):
        return False
    first = traits.member(owner, rest.partition(".")[0])
    return first is UNKNOWN or constant_of(first) is None  # Unknown once it has been assigned.


def _bound_in(frame: Frame, node: cst.CSTNode) -> Region | None:
    """Where the `a` of `a.b` was bound."""
    name = first_name(node)
    return frame.scope.holder(name).born if name else None
