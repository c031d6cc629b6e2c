"""Hear every XLA compile of this process, and say what caused it."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from . import internals, keys
from .keys import Change, Key
from .plan import Place
from .stack import FUNCTION, Call, Stack

_COMPILED = "/jax/core/compile/backend_compile_duration"
_PING = "/jaxlint/ping"
_REMEMBERED_KEYS = 8
_EPOCH = ("", "epoch")

REBUILDS = "JAX wraps even the same function anew on each call"


class Compile(NamedTuple):
    site: Place | None
    library: str
    function: str
    is_operation: bool
    execution: int
    seconds: float
    causes: list[Change]
    """Empty for a function's first compile."""


Subscriber = Callable[[Compile, Call, Stack], object]


class _ThreadState(threading.local):
    is_muted = False
    heard_ping = False
    execution = 0


class Monitor:
    def __init__(self) -> None:
        self.subscribers: list[Subscriber] = []
        self.epoch = 0
        """How often the program has emptied JAX's caches."""
        self.muted_compiles = 0
        self._thread = _ThreadState()
        self._is_attached = False
        self._history: dict[Hashable, deque[Key]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED_KEYS)
        )

    def attach(self) -> None:
        if self._is_attached:
            return
        self._is_attached = True
        jax = internals.jax()
        self.listen()
        _call_after(jax, "clear_caches", self._start_epoch)
        _call_after(jax.monitoring, "clear_event_listeners", self.listen)

    def listen(self) -> None:
        """Register our listeners, unless they answer a ping: any code may remove them."""
        if not self._is_attached:
            return
        monitoring = internals.jax().monitoring
        self._thread.heard_ping = False
        monitoring.record_event_duration_secs(_PING, 0.0)
        if not self._thread.heard_ping:
            monitoring.register_event_duration_secs_listener(self._hear)

    @contextlib.contextmanager
    def muted(self) -> Iterator[None]:
        """Leave out the compiles that the agent's own work causes."""
        was_muted, self._thread.is_muted = self._thread.is_muted, True
        try:
            yield
        finally:
            self._thread.is_muted = was_muted

    @property
    def is_listening(self) -> bool:
        return self._is_attached and not self._thread.is_muted

    def _start_epoch(self) -> None:
        self.epoch += 1

    def _hear(self, event: str, seconds: float, **details: Any) -> None:
        if event == _PING:
            self._thread.heard_ping = True
        elif event == _COMPILED and self._thread.is_muted:
            self.muted_compiles += 1
        elif event == _COMPILED:
            with self.muted():
                self._publish(Stack(), seconds, str(details.get("fun_name", "a function")))

    def _publish(self, stack: Stack, seconds: float, jax_name: str) -> None:
        try:
            call = stack.call()
        except Exception:  # An unknown JAX, or an argument that cannot be flattened again.
            call = Call(jax_name, None, False, {})
        site, execution = stack.site, stack.execution(call.is_operation)
        causes = []
        if call.key and (execution != self._thread.execution or call.code is not None):
            code = call.code
            function = (code.co_filename, code.co_firstlineno) if code else (site, stack.library)
            causes = self._explain(call, self._history[function, call.name], execution)
        self._thread.execution = execution
        event = Compile(
            site, stack.library, call.name, call.is_operation, execution, seconds, causes
        )
        for subscriber in list(self.subscribers):
            subscriber(event, call, stack)

    def _explain(self, call: Call, history: deque[Key], execution: int) -> list[Change]:
        """Compare with the most alike of the function's recent keys, the latest among equals."""
        key = call.key | {_EPOCH: keys.Part("", self.epoch)}
        candidates = [_changes(earlier, key) for earlier in reversed(history)]
        history.append(key)
        if not candidates:
            return []
        nearest = min(candidates, key=len)
        if nearest or execution == self._thread.execution:
            return nearest
        if call.code is None and not call.is_operation:
            return [Change(f"`{call.name}`", REBUILDS)]
        return [Change("", "the same arguments: a cache was cleared, or the jit's options differ")]


def _changes(before: Key, after: Key) -> list[Change]:
    if before[_EPOCH] != after[_EPOCH]:
        found = [Change("", "`jax.clear_caches()` ran")]
    elif FUNCTION in after and FUNCTION in before and before[FUNCTION] != after[FUNCTION]:
        found = [Change("", f"jit was given a new {after[FUNCTION].text}")]
    else:
        found = []
    return found + [change for change in keys.changes(before, after) if change.subject != "``"]


def _call_after(owner: Any, name: str, then: Callable[[], None]) -> None:
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def wrapper(*args: object, **kwargs: object) -> object:
        result = original(*args, **kwargs)
        then()
        return result

    setattr(owner, name, wrapper)


monitor = Monitor()
