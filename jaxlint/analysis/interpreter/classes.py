"""Class statements, and the decorators and registrations that change how a class behaves."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import functions, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Class, Field
from jaxlint.analysis.model.layouts import listed
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Dict,
    Function,
    Imported,
    LibraryObject,
    Partial,
    Value,
    constant_of,
    is_unknown,
)
from jaxlint.analysis.syntax.names import dotted, first_name
from jaxlint.knowledge.classes import (
    BASES,
    FIELD_SPECIFIERS,
    NEUTRAL_METACLASSES,
    NOT_FIELDS,
    RECORDS,
    REGISTRATIONS,
    STATIC_SPECIFIERS,
    TRANSPARENT_DECORATORS,
    Record,
)
from jaxlint.knowledge.objects import Maker

_MOST_ANCESTORS = 50


def execute_class(frame: Frame, node: cst.ClassDef) -> bool:
    cls = Class(frame.at(node.name), frame.region, node.name.value, [], {}, [], {}, [])
    _inherit(frame, cls, node)
    body = frame.child(
        frame.fragment, Scope(frame.scope, frame.region, is_class=True), frame.region
    )
    body.execute(node.body)
    cls.members, cls.methods = body.scope.variables, body.methods
    for method in cls.methods:
        method.owner = cls
    _read_annotations(frame, cls, node)
    _read_equality(cls)
    is_complete = any(map(traits.is_tuple, cls.lineage[1:]))  # A subclass adds no item to a tuple.
    if any(base.has_fields for base in cls.library_bases) and not is_complete:
        _collect_fields(cls)
    value = functions.decorate(frame, cls, node)
    if is_unknown(value):  # Most likely the same class, changed in some unknown way.
        cls.is_opaque, value = True, cls
    variables.bind(frame, cls.name, value, frame.at(node.name))
    if frame.fragment.filename == frame.session.filename and not frame.is_muted:
        frame.session.classes.append(cls)
    return True


def _inherit(frame: Frame, cls: Class, node: cst.ClassDef) -> None:
    lineage = [cls]
    for base in (frame.evaluate(argument.value) for argument in node.bases):
        if isinstance(base, Class):
            lineage += base.lineage
            cls.library_bases += base.library_bases
            cls.may_reuse_instances |= base.may_reuse_instances
        elif isinstance(base, Imported) and base.name.dotted in BASES:
            cls.library_bases.append(BASES[base.name.dotted])
        else:
            cls.is_opaque = True
    # Keeping the last mention of each ancestor gives Python's order for any usual diamond.
    cls.lineage = list(dict.fromkeys(reversed(lineage)))[::-1]
    if len(cls.lineage) > _MOST_ANCESTORS:
        cls.lineage, cls.is_opaque = cls.lineage[:_MOST_ANCESTORS], True
    for ancestor in cls.lineage[1:]:
        ancestor.subclasses.append(cls)
    for keyword in node.keywords:
        value = frame.evaluate(keyword.value)
        is_neutral = isinstance(value, Imported) and value.name.dotted in NEUTRAL_METACLASSES
        if dotted(keyword.keyword) != "kw_only" and not is_neutral:
            cls.is_opaque = True
        cls.may_reuse_instances |= isinstance(value, Class) and _may_skip_construction(frame, value)


def _may_skip_construction(frame: Frame, metaclass: Class) -> bool:
    method = traits.member(metaclass, "__call__")
    block = frame.session.block_of(method.definition) if isinstance(method, Function) else None
    return block is not None and any(each.setting.is_conditional for each in block.body.calls)


def _read_annotations(frame: Frame, cls: Class, node: cst.ClassDef) -> None:
    for line in node.body.body:
        for statement in line.body if isinstance(line, cst.SimpleStatementLine) else (line,):
            if isinstance(statement, cst.AnnAssign) and isinstance(statement.target, cst.Name):
                annotation = statement.annotation.annotation
                head = annotation.value if isinstance(annotation, cst.Subscript) else annotation
                declared = frame.evaluate(head) if _may_be_imported(frame, head) else UNKNOWN
                if isinstance(declared, Imported) and declared.name.dotted in NOT_FIELDS:
                    continue
                name = statement.target.value
                field = Field(frame.at(statement.target), frame.at(annotation), frame.scope)
                _read_default(field, cls.members.get(name), statement.value)
                cls.annotated[name] = field


def _may_be_imported(frame: Frame, node: cst.BaseExpression) -> bool:
    """So that reading a field's annotation does not run the definition of its class."""
    items = frame.module.file.outline.imports.get(first_name(node), ())
    return any(
        name.startswith(item.module.partition(".")[0]) for item in items for name in NOT_FIELDS
    )


def _read_default(field: Field, default: Value | None, source: cst.CSTNode | None) -> None:
    if not (isinstance(default, LibraryObject) and default.kind == "field"):
        field.default = default
        # An unknown call may well be a field specifier.
        field.is_plain = not (default and is_unknown(default) and isinstance(source, cst.Call))
        return
    options = dict(default.parts)
    metadata = options.get("metadata")
    if isinstance(metadata, Dict) and metadata.items is not None:
        options |= metadata.items
    key, static_value = FIELD_SPECIFIERS[default.name]
    setting = (
        constant_of(options[key])
        if key in options
        else (default.name in STATIC_SPECIFIERS) is static_value
    )
    field.default = options.get("default", UNKNOWN)
    field.factory = options.get("default_factory")
    field.static_at = default.place if setting is static_value else None
    field.is_plain = setting is not UNSET and "converter" not in options
    field.is_compared = not any(k in options for k in ("compare", "hash"))
    field.is_parameter = constant_of(options.get("init")) is not False


def _read_equality(cls: Class) -> None:
    hash_method = cls.members.get("__hash__")
    if constant_of(hash_method) is None or ("__eq__" in cls.members and hash_method is None):
        cls.own_hashing = "unhashable"
    elif "__eq__" in cls.members or (hash_method and traits.hashing(cls) != "identity"):
        cls.own_hashing = "custom"


def _collect_fields(cls: Class) -> None:
    inherited = (ancestor.fields or {} for ancestor in reversed(cls.lineage[1:]))
    cls.fields = {name: field for fields in inherited for name, field in fields.items()}
    cls.fields |= cls.annotated


def _make_record(cls: Class, record: Record, call: Call) -> Value:
    """Apply a decorator such as `dataclass`."""
    _collect_fields(cls)
    defaults = {"eq": True, "frozen": record.frozen, "unsafe_hash": False}
    eq, frozen, unsafe_hash = (
        constant_of(call.keywords[name].value) if name in call.keywords else default
        for name, default in defaults.items()
    )
    cls.own_flattening = record.flattening or cls.own_flattening
    if record.hashing or call.is_open or UNSET in (eq, frozen, unsafe_hash):
        cls.own_hashing = record.hashing or "unknown"
    elif "__hash__" in cls.members or "__eq__" in cls.members:
        cls.own_hashing = "custom"
    elif eq:
        cls.own_hashing = "fields" if frozen or unsafe_hash else "unhashable"
    return cls


def _register(frame: Frame, cls: Class, name: str, call: Call) -> Value:
    """Apply one of JAX's ways to register a pytree."""
    style = REGISTRATIONS[name]
    cls.own_flattening = "custom"
    if style == "methods":
        cls.flatten = traits.member(cls, "tree_flatten")
        cls.unflatten = frame.attribute(cls, "tree_unflatten", cls.place)
    elif style == "functions":
        cls.flatten = call.value(1, "flatten_func")
        cls.unflatten = call.value(2, "unflatten_func")
    elif style == "static":
        cls.own_flattening = "static"
    elif style == "fields":
        _register_fields(cls, call)
    return cls


def _register_fields(cls: Class, call: Call) -> None:
    static = call.argument(2, "meta_fields")
    names = listed(static.value) if static else []
    if cls.fields is None or names is None or call.is_open or "drop_fields" in call.keywords:
        cls.own_flattening = "unknown"
        return
    cls.own_flattening, cls.unflatten = "fields", cls
    for name, field in cls.fields.items():
        if static and name in names:
            field.static_at = static.place or call.place


def call_class_tool(frame: Frame, callee: Imported, call: Call) -> Value | None:
    """A decorator, field specifier or registration. None if the tables know no such tool."""
    name, subject = callee.name.dotted, call.value(0, "nodetype")
    if name in TRANSPARENT_DECORATORS:
        return subject
    if name in FIELD_SPECIFIERS and not call.is_open:
        options = {key: argument.value for key, argument in call.keywords.items()}
        if call.positional:
            options[FIELD_SPECIFIERS[name][0]] = subject
        return LibraryObject(call.place, frame.region, Maker("field"), name, options)
    if name not in RECORDS and name not in REGISTRATIONS:
        return None
    if not isinstance(subject, Class):
        return UNKNOWN if call.positional else Partial(call.place, frame.region, callee, call)
    if name in RECORDS:
        return _make_record(subject, RECORDS[name], call)
    return _register(frame, subject, name, call)
