"""Say why a function compiles again, by comparing its call with those that compiled it before."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from . import files, keys, naming, values
from .calls import FUNCTION, Call, arguments_of
from .events import Change, ChangeKind, Origin
from .files import Instruction
from .keys import Key
from .stack import Stack, number_of

_REMEMBERED = 8
_DRIFTS: set[ChangeKind] = {"weak-type", "dtype", "sharding", "structure", "shape"}
_IN_ARGUMENTS: set[ChangeKind] = {*_DRIFTS, "static-value", "new-object", "new-library-function"}


@dataclass
class Seen:
    call: Call
    origin: Origin
    caller: Instruction | None
    library_entry: int
    all_cleared: int
    """How often `jax.clear_caches` had run."""
    own_cleared: int
    is_compiled: bool = False


class Past:
    """The latest calls that traced, and that compiled, one function."""

    def __init__(self) -> None:
        self.traced: deque[Seen] = deque(maxlen=_REMEMBERED)
        self.compiled: deque[Seen] = deque(maxlen=_REMEMBERED)


class Comparison(NamedTuple):
    seen: Seen
    past: Past
    if_compiled: tuple[Change, ...]
    if_only_traced: tuple[Change, ...]
    is_first_in_test: bool


class History:
    def __init__(self) -> None:
        self.epoch = 0
        """How often the program has emptied all of JAX's caches."""
        self._cleared: dict[Hashable, int] = {}
        self._functions: dict[Hashable, Past] = defaultdict(Past)
        self._entries: dict[Hashable, tuple[int, Key, list[Change]]] = {}
        """For each call of a library: its latest frame, its arguments, and how they had changed."""

    def clear_all(self) -> None:
        self.epoch += 1

    def clear_one(self, function: object) -> None:
        token = values.identity(function)
        self._cleared[token] = self._cleared.get(token, 0) + 1

    def compare(self, call: Call, origin: Origin, stack: Stack, has_run_cached: bool) -> Comparison:
        is_users = call.code is not None and files.is_users(call.code.co_filename)
        function = origin.definition if is_users else (origin.site, origin.library)
        past = self._functions[function, call.name, call.is_operation, call.wrapping]
        entry = stack.library_entry
        cleared = self.epoch, self._cleared.get(call.jit_function, 0)
        seen = Seen(call, origin, stack.caller, number_of(entry) if entry else 0, *cleared)
        outside = self._entry_changes(origin, stack)

        def causes(earlier: list[Seen]) -> tuple[Change, ...]:
            changes = _changes(seen, earlier)
            if call.is_jit and not origin.library and not has_run_cached:
                changes = naming.mark_fed_back_in_source(changes, call, origin.site)
            if origin.library and earlier:
                is_same_entry = earlier[-1].library_entry == seen.library_entry
                return _seen_from_outside(changes, [] if is_same_entry else outside, origin)
            return tuple(changes if call.is_jit else naming.as_written(changes, call, origin.site))

        if_only_traced = () if call.is_operation else causes(list(past.traced))
        is_first = all(each.origin.test != origin.test for each in list(past.traced))
        return Comparison(seen, past, causes(list(past.compiled)), if_only_traced, is_first)

    def _entry_changes(self, origin: Origin, stack: Stack) -> list[Change]:
        """How the arguments of the user's call of a library differ from those it had last time."""
        if (frame := stack.library_entry) is None:
            return []
        number, before, changes = self._entries.get(origin.site, (0, {}, []))
        if number != number_of(frame):
            arguments, positional, is_complete = arguments_of(frame)
            key = keys.of_arguments(arguments, (), leaves_are_static=True)
            call = Call(frame.f_code.co_name, key, parameters=positional, is_complete=is_complete)
            changes = naming.as_written(keys.changes(before, key), call, origin.site)
            self._entries[origin.site] = number_of(frame), key, changes
        return changes


def _changes(seen: Seen, earlier: list[Seen]) -> list[Change]:
    """Compare with the most alike of the earlier calls, the latest among equals."""
    call = seen.call
    is_same_execution = bool(earlier) and earlier[-1].origin.execution == seen.origin.execution
    if not (earlier and call.key) or (is_same_execution and not call.is_jit):
        return []
    pairs = [(each, _differences(each, seen)) for each in reversed(earlier) if each.call.key]
    nearest, changes = min(pairs, key=lambda pair: len(pair[1]), default=(seen, []))
    # A program that was only traced or lowered may be compiled later, for the first time.
    if changes or is_same_execution or not nearest.is_compiled:
        callers = {each.caller for each in earlier}
        return [_mark_fed_back(each, nearest.call.key, call.key, callers) for each in changes]
    if call.is_jit and nearest.call.jit_function != call.jit_function:
        return [Change("new-function", "", f"`{call.name}` has a new wrapper, with a new cache")]
    if not (call.is_jit or call.is_operation):
        return [
            Change("made-by-jax", call.name, "JAX wraps even the same function anew on each call")
        ]
    return [Change("unknown", "", "nothing that jaxlint can see differs from an earlier call")]


def _differences(before: Seen, after: Seen) -> list[Change]:
    found = []
    name, old, new = after.call.name, before.call.key.get(FUNCTION), after.call.key.get(FUNCTION)
    if before.all_cleared != after.all_cleared:
        found.append(Change("cleared", "", "`jax.clear_caches()` ran"))
    elif old and new and old.token != new.token:
        taker = "jit" if after.call.is_jit else f"`{name}`"
        found.append(Change("new-function", "", f"{taker} was given a new {new.text}"))
    elif before.own_cleared != after.own_cleared:
        found.append(Change("cleared", "", f"`{name}.clear_cache()` ran"))
    return found + [each for each in keys.changes(before.call.key, after.call.key) if each.subject]


def _mark_fed_back(change: Change, old: Key, new: Key, callers: set[Instruction | None]) -> Change:
    """An array remembers the instruction that made it."""
    if change.kind not in _DRIFTS:
        return change
    was = old.get((change.subject, ""))
    if change.kind == "shape" and not (was and was.is_scalar):
        return change  # Such as an image that each layer halves. A scalar that is broadcast drifts.
    parts = (part for (path, _), part in new.items() if naming.lies_within(path, change.subject))
    if not any(part.made_by in callers for part in parts if part.made_by):
        return change
    made_by = was.made_by if was and was.made_by not in callers else None
    is_users = made_by is not None and files.is_users(made_by[0].co_filename)
    first_made = files.place_of(made_by) if made_by and is_users else None
    return change._replace(is_fed_back=True, first_made=first_made)


def _seen_from_outside(
    inside: list[Change], outside: list[Change], origin: Origin
) -> tuple[Change, ...]:
    """Tell a library's recompile by what changed in the user's call of it, where that shows."""

    def of_kinds(changes: Iterable[Change], *kinds: ChangeKind) -> list[Change]:
        return [change for change in changes if change.kind in kinds]

    is_users = origin.definition is not None and files.is_users(origin.definition.filename)
    if is_users and of_kinds(inside, "new-function"):
        return tuple(inside)  # The library only calls a jit that it was given.
    if of_kinds(inside, "new-library-function", "new-function", "made-by-jax"):
        text = f"makes a new function for `{origin.function}` on each call"
        rebuilt = Change("made-by-library", naming.callee_at(origin.site), text)
        return rebuilt, *of_kinds(outside, "new-object", "new-library-function")
    told = of_kinds(inside, *_IN_ARGUMENTS)
    kinds = {change.kind for change in told}
    matching = of_kinds(outside, *kinds)
    if told and not matching and not any(change.is_fed_back for change in told):
        matching = (
            of_kinds(outside, "shape", "structure", "static-value") if "shape" in kinds else []
        )
    if not matching:
        return tuple(inside)
    is_fed_back = all(change.is_fed_back for change in told)
    others = (change for change in inside if change not in told)
    return *(change._replace(is_fed_back=is_fed_back) for change in matching), *others
