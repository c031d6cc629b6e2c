"""The methods of lists, sets and dicts, and stores into them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from jaxlint.analysis.interpreter import (
    constants,
    containers,
    counters,
    effects,
    escapes,
    growth,
    iteration,
    pytrees,
    snapshots,
    subscripts,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.events import Consumer
from jaxlint.analysis.model.lattice import (
    MAX_ITEMS,
    children,
    element_of,
    forget_contents,
    hashable_key,
    is_number,
    join,
    join_all,
    named,
    part_of,
)
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Counting,
    Dict,
    Scalar,
    Sequence,
    Unknown,
    Value,
    Zipped,
    constant_of,
    drift_of,
    identity_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted

_ADDING = frozenset({"append", "extend", "insert", "add", "update", "setdefault"})
_READING = frozenset({"count", "index", "keys"})


def call_container_method(frame: Frame, owner: Sequence | Dict, name: str, call: Call) -> Value:
    if isinstance(owner, Dict) and name == "items" and owner.arguments == []:
        return Counting(0)  # No keywords were given.
    if isinstance(owner, Dict) and name in ("items", "values"):
        values = None if owner.items is None else list(owner.items.values())
        if frame.region.keepers and values and all(map(is_number, values)):
            effects.note_read(frame, owner, effects.ALL_ENTRIES, UNKNOWN, call.receiver)
        view = Sequence(call.place, frame.region, "generator", values, owner.element)
        return Zipped([_keys_of(frame, owner, call), view]) if name == "items" else view
    if isinstance(owner, Dict) and name in ("get", "pop"):
        return _look_up(frame, owner, name, call)
    if name == "copy" and isinstance(owner, Dict):
        return containers.merged(frame, call.place, owner)
    if name == "copy" and isinstance(owner, Sequence) and containers.is_in_sight(frame, owner):
        return containers.concatenated(frame, call.place, owner.kind, [owner])
    if name == "copy" or name in _READING:
        return UNKNOWN
    if name == "sort" and "key" in call.keywords:
        iteration.order_by_key(frame, owner, Consumer("method", name), call)
    values = [argument.value for argument in call.arguments]
    is_drained = name == "clear" and not frame.region.may_be_skipped(frame.region.activation)
    if name in _ADDING or name == "pop" or is_drained:
        stored = Sequence(None, frame.region, "tuple", values)
        escapes.escape(frame, stored, call.place, "item", owner.born)
        effects.note_mutation(frame, owner.born, call.place, call.receiver, stored, False)
    if name in _ADDING and isinstance(owner, Sequence):
        effects.note_write(frame, owner, effects.ALL_ENTRIES, owner, call.place)
    if name == "append" and isinstance(owner, Sequence) and values:
        _append(frame, owner, values[0])
        snapshots.note_append(frame, call.receiver, call.arguments[0].place)
        owner.newest = identity_of(values[0]) if frame.region.loop else None
    elif name in ("extend", "update") and not call.is_open:
        given = {keyword: each.value for keyword, each in call.keywords.items()}
        for each in call.positional:
            add_all(frame, owner, each.value, call.place)
        if given:
            add_all(frame, owner, Dict(None, frame.region, given), call.place)
    elif name == "setdefault" and isinstance(owner, Dict) and _sets_an_option(frame, owner, call):
        if (key := hashable_key(values[0])) not in (owner.items or ()):
            set_item(frame, owner, key, values[1], call.place)
        return subscripts.entry_of(frame, owner, values[0], call.place)
    else:
        snapshots.forget(frame, dotted(call.receiver.node))
        frame.session.tally.effects += not owner.born.is_within(frame.scope.born)
        if name not in _ADDING:
            effects.note_removal(frame, owner)
        result = _rearrange(frame, owner, name, values)
        return _default_list(owner, call) if name == "setdefault" else result
    return UNKNOWN


def _sets_an_option(frame: Frame, owner: Dict, call: Call) -> bool:
    """For `setdefault`: whether the key, and all that the dict holds, are known here."""
    is_known = owner.items is not None and hashable_key(call.value(0)) is not UNSET
    is_in_sight = _is_local(frame, owner) and _surely_changes(frame, owner)
    return is_known and is_in_sight and len(call.positional) == 2


def _default_list(owner: Sequence | Dict, call: Call) -> Value:
    """The one that `setdefault` is given, or one that an earlier call has put there."""
    is_a_list = isinstance(start := call.value(1), Sequence) and start.kind == "list"
    return Sequence(call.place, owner.born, "list", None, has_shrunk=True) if is_a_list else UNKNOWN


def _is_local(frame: Frame, owner: Dict) -> bool:
    """Other code may have filled a module's dict, or one that an earlier entry has made."""
    return owner.born.root is frame.region.root and owner.born.kind != "module"


def _keys_of(frame: Frame, owner: Dict, call: Call) -> Value:
    names = tuple(owner.items or ())
    if not (_is_local(frame, owner) and names and all(type(each) is str for each in names)):
        return UNKNOWN
    return Sequence(call.place, frame.region, "generator", None, Scalar(str, each_of=names))


def _rearrange(frame: Frame, owner: Sequence | Dict, name: str, arguments: list[Value]) -> Value:
    """Any other change. Only a list whose items are all known is followed through it."""
    is_followed = isinstance(owner, Sequence) and _is_followed(frame, owner)
    items = list(children(owner)) if is_followed else None
    index = constant_of(arguments[0]) if arguments else -1
    result = element_of(owner) if name == "pop" and is_traced(element_of(owner)) else UNKNOWN
    if items and name == "pop" and type(index) is int and -len(items) <= index < len(items):
        result = items.pop(index)
    elif items is not None and name == "insert" and type(index) is int and arguments[1:]:
        items.insert(index, named(arguments[1]))
    else:
        items = items[::-1] if items and name == "reverse" else None
    _forget(frame, owner)
    if isinstance(owner, Sequence):
        owner.items, owner.has_shrunk = items, True
    return result


def _forget(frame: Frame, owner: Sequence | Dict) -> None:
    counters.lose_track(frame, owner)
    forget_contents(owner)


def _is_followed(frame: Frame, owner: Sequence) -> bool:
    """Whether a change to a list can be made to its items, for all the code that comes after."""
    is_known = owner.kind == "list" and owner.items is not None and len(owner.items) < MAX_ITEMS
    return is_known and _surely_changes(frame, owner) and frame.region.traced is owner.born.traced


def add_all(frame: Frame, owner: Sequence | Dict, added: Value, place: Place) -> None:
    """`extend` and `update`, and their operators."""
    if isinstance(owner, Dict) and (entries := containers.entries_of(frame, added)) is not None:
        for key, value in list(entries.items()):
            set_item(frame, owner, key, value, place)
    elif isinstance(owner, Sequence) and owner.kind == "list" and (items := _items_of(added)):
        for item in items:
            _append(frame, owner, item)
    else:
        _forget(frame, owner)
        if isinstance(owner, Sequence) and owner.kind == "list" and is_unknown(added):
            owner.drift = growth.of_list(frame, owner, None)


def _items_of(value: Value) -> list[Value] | None:
    return value.items if isinstance(value, Sequence) and value.kind != "set" else None


def set_item(frame: Frame, owner: Sequence | Dict, key: Any, value: Value, place: Place) -> None:
    old = (owner.items or {}).get(key) if isinstance(owner, Dict) else None
    is_same = old is not None and constants.are_equal(old, value)
    if isinstance(owner, Dict) and not is_same:
        effects.note_write(frame, owner, effects.ALL_ENTRIES, UNKNOWN, place)
    if isinstance(owner, Dict) and key is not UNSET:
        owner.is_open |= owner.born.kind == "module" and frame.region.activation.kind == "call"
        effects.note_write(frame, owner, key, value, place)
        counters.note_store(frame, owner, key, old, value)
        _forget_entry(owner.stands_for, key)
        if owner.items is not None:
            owner.items[key] = value if is_same else _after_a_store(frame, owner, old, value)
            owner.arguments = None
            return
    items = (
        list(children(owner)) if isinstance(owner, Sequence) and _is_followed(frame, owner) else []
    )
    if key is UNSET:
        counters.lose_track(frame, owner)
    element = _any_entry(frame, owner, value) if isinstance(owner, Dict) else UNKNOWN
    forget_contents(owner)
    owner.element = element
    if isinstance(owner, Sequence) and type(key) is int and -len(items) <= key < len(items):
        items[key], owner.items = named(value), items


def _any_entry(frame: Frame, owner: Dict, added: Value) -> Value:
    """Once its keys are lost. A `defaultdict` of numbers has entries that were never stored."""
    held = [*children(owner), added]
    are_tracers = all(map(is_traced, held)) and not is_number(owner.element)
    return join_all(held) if are_tracers and _is_filled_by_a_loop(frame, owner) else UNKNOWN


def _after_a_store(frame: Frame, owner: Dict, old: Value | None, value: Value) -> Value:
    if _surely_changes(frame, owner, value):
        return named(value)
    if is_traced(value) and _is_filled_by_a_loop(frame, owner):
        return value if old is None else join(old, value)
    return UNKNOWN


def _is_filled_by_a_loop(frame: Frame, owner: Dict) -> bool:
    """In the trace that made it, and under no branch, whose other arm would see the store too."""
    is_local = owner.born.traced is not None and owner.born.traced is frame.region.traced
    return is_local and all(each.kind != "branch" for each in frame.region.outward(owner.born))


def _surely_changes(frame: Frame, owner: Sequence | Dict, value: Value | None = None) -> bool:
    """The heap is not saved around branches, so only a change on every path can be kept."""
    return frame.region.is_within(owner.born) and not frame.region.may_be_skipped(owner.born, value)


def _append(frame: Frame, owner: Sequence, added: Value) -> None:
    region, items = frame.region, owner.items
    if items is not None and _is_followed(frame, owner):
        owner.items, owner.arguments = [*items, named(added)], None
        return
    element = added if items == [] else join_all([*children(owner), added])
    counters.note_item(frame, added)
    length = growth.of_list(frame, owner, None if items is None else len(items))
    forget_contents(owner)
    owner.drift = length
    if isinstance(element, Scalar):  # Other code may add other values.
        element = UNKNOWN
    size = drift_of(element)
    are_all_alike = size is not None and owner.born.pass_of(size.loop)
    if not isinstance(element, Array) or (element.origin and region.traced) or are_all_alike:
        owner.element = element


def _look_up(frame: Frame, owner: Dict, name: str, call: Call) -> Value:
    key = hashable_key(call.value(0))
    if name == "get" and key in (owner.items or ()):
        return subscripts.entry_of(frame, owner, call.value(0), call.place)
    if owner.items is None or key is UNSET or not _is_local(frame, owner):
        if name == "pop":
            forget_contents(owner)
        return UNKNOWN
    if key not in owner.items:
        return call.value(1)
    value = subscripts.entry_of(frame, owner, call.value(0), call.place)
    if name == "pop" and _surely_changes(frame, owner) and not owner.stands_for:
        del owner.items[key]
        owner.arguments = None
    elif name == "pop":
        _forget_entry((owner, *owner.stands_for), key)
    return value


def _forget_entry(dicts: Iterable[Dict], key: Any) -> None:
    for each in dicts:
        if each.items is not None:
            each.items[key], each.arguments = Unknown(), None


def call_tree_method(frame: Frame, tree: Array, name: str, call: Call) -> Value | None:
    """Methods that show a traced pytree to be a dict."""
    if tree.is_single:
        return None
    key = constant_of(call.value(0)) if len(call.arguments) == 1 else None
    if name in ("get", "pop") and isinstance(key, str) and tree.origin:
        return UNKNOWN if pytrees.is_untraced(frame, tree, key) else part_of(tree, is_single=False)
    if name not in ("items", "values"):
        return None
    view = Sequence(call.place, frame.region, "generator", None, tree)
    return Zipped([UNKNOWN, view]) if name == "items" else view
