"""What follows from a class's definition and ancestry."""

from __future__ import annotations

import re

import libcst as cst

from jaxlint.analysis.model.values import Class, Field, Function, Value, constant_of
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import assignments, dotted, walk
from jaxlint.knowledge.classes import Flattening, Hashing

CONSTRUCTORS = frozenset({"__init__", "__post_init__", "__new__", "__setstate__", "setup"})
_REGISTERED = re.compile(r"^[^@\n#]*\bregist\w*\(\s*(?:\w+=)?(?:\w+\.)*(\w+)", re.MULTILINE)
_RECOMPILES_ITSELF = re.compile(r"jit|pmap|clear_cache|compile", re.IGNORECASE)


def member(cls: Class, name: str, after: Class | None = None) -> Value | None:
    lineage = cls.lineage
    if after is not None:
        lineage = lineage[lineage.index(after) + 1 :] if after in lineage else []
    return next((c.members[name] for c in lineage if name in c.members), None)


def is_opaque(cls: Class) -> bool:
    return any(ancestor.is_opaque for ancestor in cls.lineage)


def fields(cls: Class) -> dict[str, Field]:
    return next((c.fields for c in cls.lineage if c.fields is not None), {})


def hashing(cls: Class) -> Hashing:
    if is_opaque(cls):
        return "unknown"
    own = (ancestor.own_hashing for ancestor in cls.lineage)
    inherited = (base.hashing for base in cls.library_bases)
    return next(filter(None, (*own, *inherited)), "identity")


def flattening(cls: Class) -> Flattening:
    if cls.own_flattening:
        return cls.own_flattening
    if is_opaque(cls):
        return "unknown"
    if inherited := next(filter(None, (base.flattening for base in cls.library_bases)), None):
        return inherited
    hooks = ("__init_subclass__", "__jax_array__", "__array__", "tree_flatten")
    if any(c.own_flattening for c in cls.lineage) or any(member(cls, hook) for hook in hooks):
        return "unknown"
    return "leaf"


def registered_names(text: str) -> list[str]:
    """What `text` passes to functions named like a registration, whether or not that runs."""
    return _REGISTERED.findall(text) if "regist" in text else []


def is_static_field(cls: Class, name: str) -> bool:
    field = fields(cls).get(name)
    inherited = any(name in base.static_fields for base in cls.library_bases)
    return inherited or (field is not None and field.static_at is not None)


def leaf_fields(cls: Class) -> list[str]:
    """The fields that certainly hold a pytree's children."""
    plain = (name for name, field in fields(cls).items() if field.is_plain)
    is_pytree = flattening(cls) == "fields"
    return [name for name in plain if is_pytree and not is_static_field(cls, name)]


def methods(cls: Class) -> list[Function]:
    return [method for ancestor in cls.lineage for method in ancestor.methods]


def constructs(cls: Class, method: Function, depth: int = 3) -> bool:
    """Whether `method` is a constructor, or a part of one."""
    name = method.definition.name
    if name in CONSTRUCTORS:
        return True
    callers = [m for m in methods(cls) if m is not method and f".{name}(" in m.definition.text]
    return bool(depth and callers) and all(constructs(cls, m, depth - 1) for m in callers)


def is_assigned_later(cls: Class, attribute: str) -> bool:
    """Whether a method other than a constructor may assign `attribute`."""
    return any(
        attribute in m.definition.stored_attributes and m.definition.name not in CONSTRUCTORS
        for m in methods(cls)
    )


def rebinding(cls: Class, attribute: str, initial: Value) -> Place | None:
    """An assignment that gives `attribute` another value once the instance is in use."""
    if attribute not in cls.rebindings:
        is_placeholder = constant_of(initial) is None or not _is_initialised(cls, attribute)
        candidates = (
            _assignment_in(method, attribute, is_placeholder)
            for method in methods(cls)
            if attribute in method.definition.stored_attributes and not constructs(cls, method)
        )
        cls.rebindings[attribute] = next(filter(None, candidates), None)
    return cls.rebindings[attribute]


def _is_initialised(cls: Class, attribute: str) -> bool:
    setters = (m for m in methods(cls) if attribute in m.definition.stored_attributes)
    is_declared = attribute in fields(cls) or member(cls, attribute) is not None
    return is_declared or any(constructs(cls, method) for method in setters)


def _assignment_in(method: Function, attribute: str, is_placeholder: bool) -> Place | None:
    definition = method.definition
    if not definition.signature.positional:
        return None
    target_name = f"{definition.signature.positional[0].name}.{attribute}"
    nodes = list(walk(definition.node.body))
    called = (dotted(node.func) or "" for node in nodes if type(node) is cst.Call)
    if any(_RECOMPILES_ITSELF.search(name) and not name.startswith("self.") for name in called):
        return None
    for _, target, source in assignments(definition.node.body):
        if dotted(target) == target_name:
            # Filling in a placeholder may happen once, before any use. Updating it does not.
            updates = any(dotted(node) == target_name for node in walk(source))
            if updates or not is_placeholder:
                return Place(definition.fragment, target)
    return None
