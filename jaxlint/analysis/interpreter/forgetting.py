"""Attributes that change in a way which is not followed, so that their old values are void."""

from __future__ import annotations

from collections.abc import Iterable

import libcst as cst

from jaxlint.analysis.interpreter import instances
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.lattice import children
from jaxlint.analysis.model.values import Array, Dict, Scalar, Sequence, Unknown, Value
from jaxlint.analysis.syntax.names import dotted, walk

_DATA = (Array, Dict, Scalar, Sequence, Unknown)


def forget(frame: Frame, owner: Value, names: Iterable[str] | None = None) -> None:
    """Of these attributes, or else of all, those that hold data. Its jits and parts stay."""
    if isinstance(owner, Instance):
        for name in list(owner.attributes) if names is None else names:
            frame.session.stores[name] += 1
            if isinstance(owner.attributes.get(name), _DATA):
                owner.attributes[name] = Unknown()


def note_loop(frame: Frame, node: cst.For, iterable: Value) -> None:
    """Its variable is unknown if it takes several objects, and so is what it does to them."""
    objects = [each for each in children(iterable) if isinstance(each, Instance)]
    if len(objects) < 2 or frame.region.traced or not (variable := dotted(node.target)):
        return
    stored, is_called = set[str](), False
    for each in walk(node.body):
        if isinstance(each, cst.Call):
            is_called |= (dotted(each.func) or "").rpartition(".")[0] == variable
        elif isinstance(each, cst.AssignTarget | cst.AugAssign):
            owner, _, name = (dotted(each.target) or "").rpartition(".")
            stored |= {name} if owner == variable else set()
    for each_object in objects:
        by_methods = instances.assigned_attributes(frame.session, each_object.cls)[1]
        forget(frame, each_object, stored | by_methods if is_called else stored)
