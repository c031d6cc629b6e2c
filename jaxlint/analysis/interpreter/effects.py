"""State that outlives a trace: reading it compiles it in, and changing it happens only once."""

from __future__ import annotations

import re
from typing import Any

import libcst as cst

from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.events import Captured, Mutated
from jaxlint.analysis.model.lattice import traced_among
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Capture, Scope
from jaxlint.analysis.model.values import UNSET, Dict, Instance, Value, constant_of
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import assignments, dotted, mentioned, walk

Holder = Scope | Instance | Dict


def note_read(frame: Frame, holder: Holder, key: Any, value: Value, place: Place) -> None:
    compiled = frame.region.compiled
    if compiled is None or compiled.trace is None or frame.is_muted or frame.is_peeking:
        return
    if (holder, key) in compiled.trace.captures or holder.born.is_within(compiled):
        return
    capture = compiled.trace.captures[holder, key] = Capture(
        place, frame.region, holder, key, value
    )
    if holder.watchers is None:
        holder.watchers = {}
    holder.watchers.setdefault(key, []).append(capture)
    rebinding = None
    if isinstance(holder, Instance):
        rebinding = traits.rebinding(holder.cls, key, value)
    elif holder is frame.module.scope and key in frame.module.syntax.outline.declared_global:
        rebinding = _global_update(frame, key)
    if rebinding:
        frame.record(Captured(place, capture, rebinding))


def note_write(frame: Frame, holder: Holder, key: Any, value: Value, place: Place) -> None:
    if not holder.watchers or frame.region.traced:
        return
    new = constant_of(value)
    for capture in holder.watchers.get(key, ()):
        is_same = new is not UNSET and new == constant_of(capture.value)
        if capture.region.root is frame.region.root and not is_same:
            capture.changed_at = place


def note_mutation(
    frame: Frame, born: Region, statement: Place, target: Place, value: Value, accumulates: bool
) -> None:
    """Something made while `born` was running is changed, and now holds `value`."""
    if is_outside_trace(frame, born):
        frame.record(Mutated(statement, target, traced_among([value]), accumulates))


def is_outside_trace(frame: Frame, born: Region) -> bool:
    staged = frame.region.staged
    return staged is not None and not born.is_within(staged)


def _global_update(frame: Frame, name: str) -> Place | None:
    """A function that changes a global again and again. One that only sets it may run once."""
    syntax = frame.module.syntax
    declares = re.compile(rf"\bglobal\b.*\b{re.escape(name)}\b")
    for hole in (hole for section in syntax.outline.contents.sections for hole in section.holes):
        definition = syntax.definition(hole)
        if not declares.search(definition.text) or "jit" in definition.text:
            continue
        body = definition.node.body
        globals_ = (node for node in walk(body) if type(node) is cst.Global)
        if any(name in mentioned(node) for node in globals_):
            for _, target, source in assignments(body):
                if dotted(target) == name and name in mentioned(source):
                    return Place(definition.fragment, target)
    return None


def reads_own_target(statement: Place, target: Place) -> bool:
    """`x += 1` and `x = f(x)`."""
    node = statement.node
    if type(node) is cst.AugAssign:
        return True
    name = dotted(target.node)
    source = getattr(node, "value", None) if name else None
    return source is not None and any(dotted(child) == name for child in walk(source))
