"""What follows from a class's definition and ancestry."""

from __future__ import annotations

from jaxlint.analysis.model.classes import Class, Field
from jaxlint.analysis.model.values import Function, Value
from jaxlint.knowledge.classes import Flattening, Hashing
from jaxlint.knowledge.objects import Maker


def member(cls: Class, name: str, after: Class | None = None) -> Value | None:
    lineage = cls.lineage
    if after is not None:
        lineage = lineage[lineage.index(after) + 1 :] if after in lineage else []
    return next((c.members[name] for c in lineage if name in c.members), None)


def overrides_a_hook(cls: Class, ancestor: Class) -> bool:
    """Whether the code that has been run for `ancestor` may do something else for `cls`."""
    shared = set(ancestor.lineage)
    added = (name for c in cls.lineage if c not in shared for name in (*c.members, *c.annotated))
    return any(name in ancestor.looked_up or name == "setup" or name[:2] == "__" for name in added)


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


def library_record(cls: Class) -> Maker | None:
    """The fields that it inherits from a library's class."""
    return next((base.record for base in cls.library_bases if base.record), None)


def is_tuple(cls: Class) -> bool:
    """Whether it is a named tuple that unpacks and indexes as any other."""
    is_own = member(cls, "__iter__") or member(cls, "__getitem__")
    return any(base.is_tuple for base in cls.library_bases) and not is_own


def is_frozen_pytree(cls: Class) -> bool:
    return flattening(cls) == hashing(cls) == "fields"


def is_enum(cls: Class) -> bool:
    return any(base.is_enum for base in cls.library_bases)


def is_text(cls: Class) -> bool:
    return any(base.is_text for base in cls.library_bases)


def is_integer(cls: Class) -> bool:
    return any(base.is_integer for base in cls.library_bases)


def guards_state(cls: Class) -> bool:
    return any(base.guards_state for base in cls.library_bases)


def is_static_field(cls: Class, name: str) -> bool:
    field = fields(cls).get(name)
    record = library_record(cls)
    inherited = record is not None and name in record.static
    return inherited or (field is not None and field.static_at is not None)


def leaf_fields(cls: Class) -> list[str]:
    """The fields that certainly hold a pytree's children."""
    plain = (name for name, field in fields(cls).items() if field.is_plain)
    is_pytree = flattening(cls) == "fields"
    return [name for name in plain if is_pytree and not is_static_field(cls, name)]


def methods(cls: Class) -> list[Function]:
    return [method for ancestor in cls.lineage for method in ancestor.methods]
