"""Our own picture of JAX's cache key, and the difference between two of them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from . import files, internals, values
from .events import Change, ChangeKind
from .files import Instruction

Slot = int | str
"""The position or keyword of an argument."""


_TRANSFORMATIONS = {
    "BatchTracer": "under `vmap`",
    "JVPTracer": "under `grad`",
    "LinearizeTracer": "under `grad`",
}


class _ArrayType(NamedTuple):
    shape: tuple[object, ...]
    dtype: str
    is_weak: bool


class Part(NamedTuple):
    """One piece of a key: `token` is compared, and `text` is shown."""

    kind: ChangeKind
    """What a change of this part is."""
    text: str
    token: Hashable
    members: tuple[str, ...] | None = None
    """A mapping's keys."""
    made_by: Instruction | None = None
    """The call of JAX that an array came from."""

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.token, _ArrayType) and not self.token.shape


Key = dict[tuple[str, str], Part]
"""Parts by the path of a value, such as `state.params['w']`, and the aspect of it."""


def digest(key: Key) -> int:
    return hash(frozenset((where, part.token) for where, part in key.items()))


def by_slot(args: Sequence[object], kwargs: Mapping[str, object]) -> dict[Slot, object]:
    return dict([*enumerate(args), *kwargs.items()])


def of_arguments(
    arguments: Mapping[str, object], static: Collection[str], leaves_are_static: bool
) -> Key:
    key = {
        (name, "context"): Part("mesh", values.label(mesh), values.equality(mesh))
        for name, mesh in internals.current_meshes().items()
    }
    for name, value in internals.keyed_options().items():
        is_plain = isinstance(value, values.PLAIN)
        key[name, "context"] = _plain_setting(value) if is_plain else _setting(value)
    for name, value in arguments.items():
        if name in static:
            add_static(key, name, value)
        else:
            add_tree(key, name, value, leaves_are_static)
    return key


def _setting(value: object) -> Part:
    return Part("setting", values.label(value), values.equality(value))


_plain_setting = functools.lru_cache(256, typed=True)(_setting)


def of_tree(value: object, leaves_are_static: bool) -> Key:
    key: Key = {}
    add_tree(key, "", value, leaves_are_static)
    return key


def add_static(key: Key, path: str, value: Any, aspect: str = "") -> None:
    """Add a value that JAX compares with `==`, field by field where that is what `==` does."""
    fields: dict[str, object] = {}
    if isinstance(value, tuple) and not all(isinstance(each, values.PLAIN) for each in value):
        names = [f".{name}" for name in getattr(value, "_fields", ())]
        fields = dict(zip(names or map("[{}]".format, range(len(value))), value, strict=True))
    elif _has_generated_equality(value):
        compared = (field.name for field in dataclasses.fields(value) if field.compare)
        fields = {f".{name}": getattr(value, name, None) for name in compared}
    if not fields:
        code = values.code_of(value) if callable(value) else None
        is_librarys = code is not None and not files.is_users(code.co_filename)
        kind: ChangeKind = "new-library-function" if is_librarys else "new-object"
        key[path, aspect] = Part(kind, values.label(value), values.equality(value))
        return
    token = type(value).__name__, len(fields)
    key[path, aspect] = Part("static-value", _container(value, len(fields)), token)
    for step, field in fields.items():
        add_static(key, path + step, field, aspect)


def _has_generated_equality(value: object) -> bool:
    code = getattr(type(value).__eq__, "__code__", None)
    return dataclasses.is_dataclass(value) and code is not None and code.co_filename[0] == "<"


def _container(value: object, length: int) -> str:
    name = type(value).__name__
    return f"{name} of {length}" if type(value) in (tuple, list) else name


def add_tree(key: Key, path: str, value: Any, leaves_are_static: bool = False) -> None:
    is_number = type(value) in (bool, int, float, complex)
    if values.is_array(value) or (is_number and not leaves_are_static):
        dtype, frames = str(values.traced_dtype(value)), internals.creation_frames(value)
        token = _ArrayType(tuple(getattr(value, "shape", ())), dtype, values.is_weak(value))
        made_by = next((f for f in frames if not files.is_machinery(f[0].co_filename)), None)
        key[path, ""] = Part("shape", values.array_type(value), token, made_by=made_by)
        key[path, "placement"] = _placement(value)
        return
    children, node = _one_level(value)
    if value is None:
        key[path, ""] = Part("structure", "None", None)
        return
    if node is None:
        add_static(key, path, value)
        return
    if isinstance(value, Mapping):
        members = tuple(map(values.label, value))
        key[path, ""] = Part("structure", type(value).__name__, frozenset(members), members)
    else:
        layout = node[0].__name__, len(children)
        key[path, ""] = Part("structure", _container(value, len(children)), layout)
        key[path, "class"] = Part("new-object", f"`{layout[0]}` class", values.identity(node[0]))
        if not isinstance(value, (tuple, list)):
            _add_static_fields(key, path, value, node[1])
    for step, child in children.items():
        add_tree(key, path + step, child, leaves_are_static)


def _placement(array: Any) -> Part:
    if internals.is_tracer(array):
        kind = type(array).__name__
        return Part("setting", _TRANSFORMATIONS.get(kind, "traced"), kind)
    if not internals.is_committed(array):
        return Part("sharding", "uncommitted", None)
    sharding = array.sharding
    devices = sorted((each.platform, each.id) for each in sharding.device_set)
    if hasattr(sharding, "spec"):
        text = f"sharded as {sharding.spec} on {values.label(sharding.mesh)}"
    elif len(devices) == 1:
        text = "committed to {}:{}".format(*devices[0])
    else:
        text = f"{type(sharding).__name__} on {len(devices)} devices"
    return Part("sharding", text, (text, *devices))


def _one_level(value: object) -> tuple[dict[str, object], Any]:
    """The children of a pytree node by their step in a path, and the node's (type, aux data)."""
    trees = internals.jax().tree_util
    pairs, structure = trees.tree_flatten_with_path(value, is_leaf=lambda each: each is not value)
    node = structure.node_data()
    children = {}
    for steps, child in pairs if node else ():
        step = trees.keystr(steps)
        if step.startswith("[<flat index"):
            name = _attribute_holding(value, child)
            step = f".{name}" if name and f".{name}" not in children else f"[{steps[0].key}]"
        children[step] = child
    return children, node


def _attribute_holding(owner: object, value: object) -> str | None:
    names = [name for name, each in values.attributes(owner).items() if each is value]
    return names[0] if len(names) == 1 else None


def _add_static_fields(key: Key, path: str, node: object, aux: object) -> None:
    """Add a node's aux data, under the names of the attributes that it came from."""
    pending = [aux]
    for position, item in enumerate(pending):
        name = None if isinstance(item, values.PLAIN) else _attribute_holding(node, item)
        if name is None and type(item) in (tuple, list):
            pending.extend(cast(Sequence[object], item))
        else:
            name = name or _attribute_holding(node, item)
            add_static(key, f"{path}.{name}" if name else path, item, f"static {position}")


def changes(before: Key, after: Key) -> list[Change]:
    """What sets `after` apart. A part that only one has is explained by its container."""
    found: dict[str, Change] = {}
    for (path, aspect), new in after.items():
        old = before.get((path, aspect))
        if old is not None and old.token != new.token:
            found.setdefault(path, Change(_kind(old, new), path, _describe(old, new)))
    return list(found.values())


def _kind(old: Part, new: Part) -> ChangeKind:
    before, after = old.token, new.token
    if isinstance(before, _ArrayType) and isinstance(after, _ArrayType):
        if before.shape != after.shape:
            return "shape"
        return "dtype" if before.dtype != after.dtype else "weak-type"
    if {old.kind, new.kind} & {"shape", "structure"}:
        return "structure"
    if "setting" in (old.kind, new.kind):
        return "setting"
    is_another = new.kind in ("new-object", "new-library-function") and old.text != new.text
    return "static-value" if is_another else new.kind


def _describe(old: Part, new: Part) -> str:
    if old.members is not None and new.members is not None:
        gained = [key for key in new.members if key not in old.members]
        lost = [key for key in old.members if key not in new.members]
        verbs = (("gained", gained), ("lost", lost))
        return ", ".join(f"{verb} {_some_keys(keys)}" for verb, keys in verbs if keys)
    if {old.kind, new.kind} == {"setting", "sharding"}:
        return " -> ".join(each.text if each.kind == "setting" else "plain" for each in (old, new))
    return f"a new {new.text}" if old.text == new.text else f"{old.text} -> {new.text}"


def _some_keys(keys: list[str]) -> str:
    more = f" and {len(keys) - 3} more" if len(keys) > 3 else ""
    return f"key{'s' * (len(keys) > 1)} {', '.join(keys[:3])}{more}"
