"""Attributes that change in a way which is not followed, so that their old values are void."""

from __future__ import annotations

from collections.abc import Iterable, Set

import libcst as cst

from jaxlint.analysis.index import mutability
from jaxlint.analysis.index.facts import Attribute
from jaxlint.analysis.interpreter import instances
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.lattice import MAX_NESTING, children, leaves
from jaxlint.analysis.model.values import (
    Array,
    Dict,
    Function,
    Scalar,
    Sequence,
    Unknown,
    Value,
    Zipped,
)
from jaxlint.analysis.syntax.names import dotted, mentioned, walk

_DATA = (Array, Dict, Scalar, Sequence, Unknown)


def forgotten(value: Value) -> Unknown:
    """A setting may well be what it was, so nothing shows that its other branch is taken."""
    usual = value.default if isinstance(value, Unknown) else value
    return Unknown(default=usual if isinstance(usual, Scalar) else None)


def forget(frame: Frame, owner: Value, names: Iterable[str] | None = None) -> None:
    """Of these attributes, or else of all, those that hold data. Its jits and parts stay."""
    if isinstance(owner, Instance):
        for name in list(owner.attributes) if names is None else names:
            frame.session.stores[name] += 1
            if isinstance(held := owner.attributes.get(name), _DATA):
                owner.attributes[name] = forgotten(held) if names is None else Unknown()


def forget_in_parts(frame: Frame, owner: Value, names: Set[str], depth: int = MAX_NESTING) -> None:
    """In the objects that it holds, too."""
    if isinstance(owner, Instance) and depth:
        forget(frame, owner, names)
        for part in [leaf for held in owner.attributes.values() for leaf in leaves(held)]:
            forget_in_parts(frame, part, names, depth - 1)


def note_loop(frame: Frame, node: cst.For, iterable: Value) -> None:
    """Its variable is unknown if it takes several objects, and so is what it does to them."""
    sources = iterable.sources if isinstance(iterable, Zipped) else [iterable]
    objects = [item for each in sources for item in children(each) if isinstance(item, Instance)]
    if len(objects) < 2 or frame.region.traced:
        return
    body, variables = list(walk(node.body)), mentioned(node.target)

    def members(nodes: Iterable[cst.CSTNode]) -> set[str]:
        found = (each for each in nodes if isinstance(each, cst.Attribute))
        return {each.attr.value for each in found if dotted(each.value) in variables}

    called = members(each.func for each in body if isinstance(each, cst.Call))
    stored = members(n.target for n in body if isinstance(n, cst.AssignTarget | cst.AugAssign))
    for each in objects:
        forget(frame, each, stored.union(*(_set_by(frame, each.cls, name) for name in called)))


def _set_by(frame: Frame, cls: Class, name: str) -> frozenset[str]:
    """The attributes that a method may assign. If it calls another, that may be any."""
    method, session = traits.member(cls, name), frame.session
    block = session.block_of(method.definition) if isinstance(method, Function) else None
    callees = (site.callee for site in block.body.calls) if block else ()
    if block and not any(isinstance(c, Attribute) and block.is_self(c.owner) for c in callees):
        return mutability.assigned_attributes(session.project, block)
    return instances.assigned_attributes(session, cls)[1]
