"""What an annotation, or else the project's calls, show an unknown value to be."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.index import hierarchy
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.interpreter import modules
from jaxlint.analysis.interpreter.frame import Frame, Session
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Imported,
    LibraryObject,
    Scalar,
    Unknown,
    Value,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted
from jaxlint.knowledge.classes import ARRAY_TYPES
from jaxlint.knowledge.objects import DECLARED_OBJECTS
from jaxlint.knowledge.python import ITEM_TYPES, LITERAL_TYPES, NUMBER_TYPES

_NUMBERS: dict[str, type] = {"builtins.float": float, "builtins.int": int}


def evaluate(frame: Frame, annotation: Place, scope: Scope, may_be_none: bool = False) -> Value:
    """The class that an annotation names. With `may_be_none`, `Optional` is seen through."""
    node, aside = annotation.node, frame.aside(annotation.fragment, scope)
    if isinstance(node, cst.SimpleString) and node.raw_value.isidentifier():
        node = cst.Name(node.raw_value)
    if may_be_none and isinstance(node, cst.BinaryOperation) and dotted(node.right) == "None":
        return evaluate(frame, annotation.at(node.left), scope)
    head = node.value if isinstance(node, cst.Subscript) else node
    found = aside.evaluate(head) if dotted(head) else UNKNOWN
    is_optional = isinstance(found, Imported) and found.name.dotted == "typing.Optional"
    if may_be_none and is_optional and isinstance(node, cst.Subscript):
        inner = node.slice[0].slice
        if isinstance(inner, cst.Index):
            return evaluate(frame, annotation.at(inner.value), scope)
    return found


def is_text(frame: Frame, annotation: Place, scope: Scope) -> bool:
    """`str`, or a `Literal` of strings."""
    kind, node = evaluate(frame, annotation, scope), annotation.node
    name = kind.name.dotted if isinstance(kind, Imported) else None
    if name in LITERAL_TYPES and isinstance(node, cst.Subscript):
        return all(
            isinstance(getattr(e.slice, "value", None), cst.SimpleString) for e in node.slice
        )
    return name == "builtins.str"


def holds_refs(frame: Frame, annotation: Place, scope: Scope) -> bool:
    """`dict[str, jax.Ref]` and the like."""
    parts = annotation.node.slice if isinstance(annotation.node, cst.Subscript) else ()
    written = (each.slice.value for each in parts if isinstance(each.slice, cst.Index))
    refs = (each for each in written if (dotted(each) or "").endswith("Ref"))
    kinds = (evaluate(frame, annotation.at(each), scope) for each in refs)
    return any(
        isinstance(each, Imported) and each.name.dotted in DECLARED_OBJECTS for each in kinds
    )


def is_numeric(frame: Frame, value: Unknown) -> bool:
    """Whether it is known, or declared, to be a number or an array."""
    kind = evaluate(frame, *value.annotation) if value.annotation else UNKNOWN
    if isinstance(kind, Class):
        return traits.is_integer(kind)
    name = kind.name.dotted if isinstance(kind, Imported) else None
    return value.is_numeric or name in NUMBER_TYPES or name in ARRAY_TYPES


def is_a_list(frame: Frame, value: Unknown) -> bool:
    return _library_type(frame, value) in ("builtins.list", "typing.List")


def in_class(cls: Class, name: str) -> tuple[Place, Scope] | None:
    """The annotation that the body of a class gives an attribute."""
    field = next((each.annotated[name] for each in cls.lineage if name in each.annotated), None)
    return (field.annotation, field.scope) if field and field.annotation else None


def item_of(frame: Frame, container: Value, is_iterated: bool = False) -> Value:
    """An item of what is declared as `list[Model]`, or as a dict of such."""
    if not (is_unknown(container) and container.annotation) or frame.region.traced:
        return UNKNOWN
    annotation, scope = container.annotation
    kind, node = _library_type(frame, container), annotation.node
    position = ITEM_TYPES.get(kind)
    if position is None or not isinstance(node, cst.Subscript) or len(node.slice) != position + 1:
        return UNKNOWN
    inner = annotation.at(getattr(node.slice[0 if is_iterated else position].slice, "value", node))
    return Unknown((inner, scope)) if isinstance(evaluate(frame, inner, scope), Class) else UNKNOWN


def as_a_number(frame: Frame, value: Value) -> Value:
    """A Python number for what is declared as one, outside any trace that may make it a tracer."""
    if not is_unknown(value) or frame.region.traced:
        return value
    kind = _NUMBERS.get(_library_type(frame, value))
    return Scalar(kind) if kind else value


def _library_type(frame: Frame, value: Unknown) -> str:
    kind = evaluate(frame, *value.annotation) if value.annotation else UNKNOWN
    return kind.name.dotted if isinstance(kind, Imported) else ""


def typed(frame: Frame, value: Unknown) -> Value:
    """Something that stands for `value` where it is used as an object, or else `UNKNOWN`."""
    if not (value.annotation or value.parameter):
        return UNKNOWN
    if value.typed is None:
        value.typed = UNKNOWN
        kind, born = _class_of(frame, value), value.first_seen or Region("once", None)
        if isinstance(kind, Class) and not traits.is_enum(kind):
            value.typed = Instance(None, born, kind, state="unbuilt", is_stand_in=True)
            value.typed.is_declared = True
        elif isinstance(kind, Imported) and (maker := DECLARED_OBJECTS.get(kind.name.dotted)):
            value.typed = LibraryObject(None, born, maker, kind.name.dotted)
    return value.typed


def _class_of(frame: Frame, value: Unknown) -> Value:
    if value.annotation:
        return evaluate(frame, *value.annotation, may_be_none=True)
    assert value.parameter is not None
    definition, name = value.parameter
    session = frame.session
    function = session.block_of(definition) if definition.rows else None
    cls = hierarchy.class_passed_for(session.project, function, name) if function else None
    return named(session, cls) if cls else UNKNOWN


def named(session: Session, block: Block) -> Value:
    """The value of a top-level class or function that the index knows."""
    if block.parent is None or block.parent.kind != "module":
        return UNKNOWN
    module = modules.load(session, session.project.file_of(block))
    return modules.global_value(session, module, block.name)
