"""Our own picture of JAX's cache key, and the difference between two of them."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from . import internals, values

Slot = int | str
"""The position or keyword of an argument."""


class Part(NamedTuple):
    """One piece of a key: `token` is compared, and `text` is shown."""

    text: str
    token: Hashable
    members: tuple[str, ...] | None = None
    """A mapping's keys."""


Key = dict[tuple[str, str], Part]
"""Parts by the path of a value, such as `state.params['w']`, and the aspect of it."""


class Change(NamedTuple):
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}" if self.subject else self.text


def digest(key: Key) -> int:
    return hash(frozenset((where, part.token) for where, part in key.items()))


def by_slot(args: Sequence[object], kwargs: Mapping[str, object]) -> dict[Slot, object]:
    return dict([*enumerate(args), *kwargs.items()])


def positional_names(function: object, count: int) -> list[str]:
    """What `function` calls its first `count` positional arguments."""
    try:
        parameters = list(
            inspect.signature(cast(Callable[..., object], function)).parameters.values()
        )
    except (TypeError, ValueError):
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind == p.VAR_POSITIONAL), "args")
    return [*names, *(f"{rest}[{index}]" for index in range(count - len(names)))][:count]


def of_arguments(
    arguments: Mapping[str, object], static: Collection[str], leaves_are_static: bool
) -> Key:
    key: Key = {
        (name, "option"): Part(values.label(value), values.equality(value))
        for name, value in internals.keyed_options().items()
    }
    for name, value in arguments.items():
        if name in static:
            add_static(key, name, value)
        else:
            add_tree(key, name, value, leaves_are_static)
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
        key[path, aspect] = Part(values.label(value), values.equality(value))
        return
    key[path, aspect] = Part(_container(value, len(fields)), (type(value).__name__, len(fields)))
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
        text = values.array_type(value)
        key[path, ""] = Part(text, text)
        placement = _placement(value)
        key[path, "placement"] = Part(placement, placement)
        return
    children, node = _one_level(value)
    if node is None or value is None:
        add_static(key, path, value)
        return
    if isinstance(value, Mapping):
        members = tuple(map(values.label, value))
        key[path, ""] = Part(type(value).__name__, frozenset(members), members)
    else:
        key[path, ""] = Part(_container(value, len(children)), (node[0].__name__, len(children)))
        if not isinstance(value, (tuple, list)):
            _add_static_fields(key, path, value, node[1])
    for step, child in children.items():
        add_tree(key, path + step, child, leaves_are_static)


def _placement(array: Any) -> str:
    if internals.is_tracer(array):
        return f"a {type(array).__name__}"
    if not internals.is_committed(array):
        return "uncommitted"
    sharding = array.sharding
    devices = ", ".join(f"{each.platform}:{each.id}" for each in sharding.device_set)
    if len(sharding.device_set) == 1 and not hasattr(sharding, "spec"):
        return f"committed to {devices}"
    return f"sharded as {getattr(sharding, 'spec', type(sharding).__name__)} on {devices}"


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
            found.setdefault(path, Change(f"`{path}`", _describe(old, new)))
    return list(found.values())


def _describe(old: Part, new: Part) -> str:
    if old.members is not None and new.members is not None:
        gained = [key for key in new.members if key not in old.members]
        lost = [key for key in old.members if key not in new.members]
        verbs = (("gained", gained), ("lost", lost))
        return ", ".join(f"{verb} {_some_keys(keys)}" for verb, keys in verbs if keys)
    return f"a new {new.text}" if old.text == new.text else f"{old.text} -> {new.text}"


def _some_keys(keys: list[str]) -> str:
    more = f" and {len(keys) - 3} more" if len(keys) > 3 else ""
    return f"key{'s' * (len(keys) > 1)} {', '.join(keys[:3])}{more}"
