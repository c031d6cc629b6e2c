"""Hear every trace, lowering and compile of this process, and publish each as an `Event`."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from . import calls, dispatch, files, internals, jaxprs, programs
from .cached_calls import CachedCalls
from .calls import Call
from .events import Change, Event, Origin, Phase, Program
from .history import Comparison, History
from .stack import Stack
from .stopwatch import Interval, Stopwatch

_PHASES: dict[str, Phase] = {
    "/jax/core/compile/jaxpr_trace_duration": "trace",
    "/jax/core/compile/jaxpr_to_mlir_module_duration": "lower",
    "/jax/core/compile/backend_compile_duration": "compile",
}
_CACHE_HIT = "/jax/compilation_cache/cache_retrieval_time_sec"
"""It comes during the compile event that it makes a load of."""
_PING = "/jaxlint/ping"
_SHORT_TRACE = 0.002
"""A shorter trace is published only if a lowering follows: a steady loop may have one per step."""
_MOST_STAGED = 1024


@dataclass
class Build:
    """One program, from its tracing to its compile."""

    number: int
    call: Call
    origin: Origin
    comparison: Comparison | None
    phases: list[Phase] = field(default_factory=list)
    findings: set[int] = field(default_factory=set)
    """The findings that this program is charged to."""
    is_ahead_of_time: bool = False

    @property
    def is_compiled(self) -> bool:
        return "compile" in self.phases or "cache-hit" in self.phases


Subscriber = Callable[[Event, Build, Stack], object]


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.is_muted = self.heard_ping = self.hit_cache = False
        self.stopwatch = Stopwatch()


class Monitor:
    def __init__(self) -> None:
        self.subscribers: list[Subscriber] = []
        self.history = History()
        self.cached_calls = CachedCalls()
        self.muted_lowerings = 0
        self._thread = _ThreadState()
        self.is_attached = False
        self._numbers = itertools.count(1)
        self._mark = f"__jaxlint_build_{id(self)}__"
        self._jitted_names: set[str] = set()
        self._staged: OrderedDict[int, Build] = OrderedDict()
        """Builds that wait for their next phase, by the address of their jaxpr or module."""

    def attach(self) -> None:
        if self.is_attached:
            return
        self.is_attached = True
        jax = internals.jax()
        self.listen()
        _call_after(jax, "clear_caches", self.history.clear_all)
        _call_after(jax.monitoring, "clear_event_listeners", self.listen)
        self.cached_calls.attach()
        internals.after_clearing_one_cache(self.history.clear_one)

    def listen(self) -> None:
        """Register our listener, unless it answers a ping: any code may remove it."""
        if not self.is_attached:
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
        return self.is_attached and not self._thread.is_muted

    def _hear(self, event: str, seconds: float, **details: Any) -> None:
        thread, phase = self._thread, _PHASES.get(event)
        if phase is None:
            thread.heard_ping |= event == _PING
            thread.hit_cache |= event == _CACHE_HIT
            return
        if phase == "compile" and thread.hit_cache:
            phase, thread.hit_cache = "cache-hit", False
        if thread.is_muted:
            self.muted_lowerings += phase == "lower"
        elif phase == "trace" and not self._is_worth_publishing(seconds):
            thread.stopwatch.hold_back(seconds)
        else:
            timing = thread.stopwatch.timing(seconds, takes_held=phase == "lower")
            # Whatever goes wrong here must not change what the user's program does.
            with contextlib.suppress(Exception), self.muted(), timing as (held, own):
                stack = Stack()
                build = self._build(phase, stack, str(details.get("fun_name", "a function")))
                if held is not None and not build.phases:
                    self._publish("trace", held, build, stack)
                self._publish(phase, own, build, stack)

    def _is_worth_publishing(self, trace_seconds: float) -> bool:
        if internals.is_tracing():  # Older releases report each jit within a trace, too.
            return False
        return trace_seconds >= _SHORT_TRACE or dispatch.is_explicit_trace(sys._getframe(2))

    def _build(self, phase: Phase, stack: Stack, jax_name: str) -> Build:
        """The build that an event continues, or else a new one."""
        frames, build = stack.machinery, None
        with contextlib.suppress(Exception):  # An unknown JAX.
            stage, anchor = dispatch.stage(frames), dispatch.anchor(frames)
            if anchor is not None:
                build = anchor.f_locals.get(self._mark)
            if build is None and stage is not None:
                is_traced = phase == "lower"
                made = jaxprs.address(stage.jaxpr) if is_traced else id(dispatch.module(frames))
                build = self._staged.pop(made, None)
            if build is None or build.is_compiled or phase in build.phases:
                build = self._new_build(stack, jax_name)
            if anchor is not None:
                anchor.f_locals[self._mark] = build
            if stage is not None or (phase == "trace" and dispatch.is_explicit_trace(frames[-1])):
                self._keep_for_next_phase(phase, build, stack)
        return build or self._new_build(stack, jax_name)

    def _keep_for_next_phase(self, phase: Phase, build: Build, stack: Stack) -> None:
        build.is_ahead_of_time = True
        if phase == "trace":
            self._staged[jaxprs.address(dispatch.traced_program(stack.machinery))] = build
        elif phase == "lower":
            self._staged[id(dispatch.module(stack.machinery))] = build
        if len(self._staged) > _MOST_STAGED:
            self._staged.popitem(last=False)

    def _new_build(self, stack: Stack, jax_name: str) -> Build:
        try:
            call = calls.read_call(stack, jax_name, self._jitted_names)
        except Exception:  # An unknown JAX, or an argument that cannot be flattened again.
            call = Call(calls.plain_name(jax_name), {})
        if call.is_jit:
            self._jitted_names.add(call.jit_name)
        origin = Origin(
            site=stack.site,
            is_users=stack.has_user,
            library=stack.library,
            entered_from=stack.entered_from,
            function=call.name,
            definition=call.code and files.header_of(call.code),
            is_operation=call.is_operation,
            execution=stack.execution(call.is_operation),
            test=current_test(),
        )
        comparison = None
        with contextlib.suppress(Exception):
            has_run_cached = self.cached_calls.has_run(call, origin.site)
            comparison = self.history.compare(call, origin, stack, has_run_cached)
        return Build(next(self._numbers), call, origin, comparison)

    def _publish(self, phase: Phase, interval: Interval, build: Build, stack: Stack) -> None:
        causes: tuple[Change, ...] = ()
        if (compared := build.comparison) is not None:
            causes = compared.if_only_traced if phase == "trace" else compared.if_compiled
            if not build.phases:
                compared.past.traced.append(compared.seen)
            # Several programs may be traced ahead of time before the first is lowered.
            is_due = phase != "trace" or build.is_ahead_of_time
            if is_due and not any(each is compared.seen for each in list(compared.past.compiled)):
                compared.past.compiled.append(compared.seen)
            compared.seen.is_compiled |= phase in ("compile", "cache-hit")
        build.phases.append(phase)
        if build.is_compiled:
            with contextlib.suppress(Exception):
                site, is_ahead_of_time = build.origin.site, build.is_ahead_of_time
                self.cached_calls.compiled(build.call, site, build.number, is_ahead_of_time)
        is_described = phase == "lower" and self.subscribers and not build.call.is_operation
        program = _program(stack) if is_described else None
        is_again = bool(causes and compared and not compared.is_first_in_test)
        event = Event(phase, build.number, *interval, build.origin, causes, is_again, program)
        for subscriber in list(self.subscribers):
            subscriber(event, build, stack)


def _program(stack: Stack) -> Program | None:
    try:
        program, hoists_constants = dispatch.lowered_program(stack.machinery)
        return programs.describe(program, hoists_constants, calls.captured_roots(stack))
    except Exception:  # An unknown JAX.
        return None


def current_test() -> str:
    return os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]


def describe_backend() -> tuple[str, int]:
    """The platform and its number of devices. To ask starts the backend, so wait for a compile."""
    return internals.jax().default_backend(), internals.jax().device_count()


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
