"""What all witnesses share."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType, MethodType
from typing import Any, Literal, NamedTuple

from .. import files, internals, values
from ..compiles import Compile, monitor
from ..journal import Journal
from ..keys import Change
from ..plan import Place, Target
from ..rewrite import Hook, Kind
from ..stack import Stack

_ALWAYS_WRITTEN = 100
"""Each count goes to the journal at once until it is this high. From then on it is batched."""
_BATCH_SECONDS = 0.25
_ROUTINE = 50
"""After so many calls, those in which nothing happens may be merely counted."""


class Judgement(NamedTuple):
    verdict: Literal["confirmed", "refuted", "unverified"]
    reason: str


class Execution:
    """One run of a flagged call."""

    compiled = False
    seconds = 0.0
    causes: Sequence[Change] = ()
    error: BaseException | None = None

    def __init__(self, called: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._called, self.args, self.kwargs = called, args, kwargs

    @property
    def callee(self) -> Any:
        """What was called, without any stand-in of ours."""
        return _unhooked(self._called)

    @property
    def is_over(self) -> bool:
        return not vars(self)

    def add(self, event: Compile) -> None:
        self.compiled = True
        self.seconds += event.seconds
        self.causes = self.causes or event.causes


def _unhooked(callee: Any) -> Any:
    if isinstance(callee, MethodType):
        inner = _unhooked(callee.__func__)
        return callee if inner is callee.__func__ else MethodType(inner, callee.__self__)
    state = values.attributes(callee) if callable(callee) and not isinstance(callee, type) else {}
    original = state.get("__jaxlint_original__")
    # `functools.wraps` copies the attribute to wrappers that are not ours.
    return original if original is not None and state["__wrapped__"] is original else callee


class Witness:
    """Gathers the evidence on one finding in the user's process, and weighs it in the verifier's.

    The evidence is `counts`, which add up over processes, and `facts`, where the first one stands.
    """

    repeats_in_probes = 1
    """How often a probe calls the enclosing function."""
    needs_cold_cache = True
    is_sated = False
    awaits_compile = False
    """Whether to be told of the next compile, even outside a window."""

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        self.target, self.probing = target, probing
        self.blamed_caller = target.blamed_caller
        self.counts: Counter[str] = Counter()
        self.facts: dict[str, str] = {}
        self.seconds = 0.0
        self.invented: list[object] = []
        """In a probe, the inputs that were made up."""
        self.last_jitted: Any = None
        """In a probe, the jitted function, once the user's code has made it."""
        self.after_call: Callable[[], None] | None = None
        self._journal = journal
        self._unwritten: Counter[str] = Counter()
        self._written_at = 0.0

    def hooks(self) -> Iterator[Hook]:
        raise NotImplementedError

    def weigh(self) -> Judgement | None:
        """What the rule's own evidence shows, if there is any."""
        raise NotImplementedError

    def _hooks(self, kind: Kind, *places: Place | None) -> Iterator[Hook]:
        return (Hook(kind, place, self.target.index) for place in places if place)

    def _windows(self) -> Iterator[Hook]:
        """Windows round the call that the source shows, and round any other."""
        yield from self._hooks("call", self.target.call)
        if self.target.jit != self.target.call:
            yield from self._hooks("jit", self.target.jit)

    # What the hooks report.

    def enter(self, execution: Execution) -> None:
        """This runs on every call, so it has to be quick, and must neither raise nor use JAX."""

    def leave(self, execution: Execution) -> None:
        self.count("calls")
        if execution.compiled:
            self.count("compiles", seconds=execution.seconds)
        if internals.is_jit_off():
            self.count("jit off")
        else:
            self.examine(execution)
        self.is_sated = not self.probing and self.counts["calls"] > _ROUTINE and self.has_enough()
        if self.after_call is not None:
            self.after_call()

    def examine(self, execution: Execution) -> None:
        pass

    def has_enough(self) -> bool:
        """Whether more calls that neither compile nor raise could teach it nothing."""
        return True

    def reach(self) -> None:
        self.count("jit off" if internals.is_jit_off() else "reached")

    def see(self, role: str, value: Any) -> Any:
        return value

    def raised(self, error: BaseException | None) -> None:
        pass

    def compiled(self, event: Compile, stack: Stack) -> None:
        pass

    def jitted(self, function: object) -> None:
        if self.probing:
            self.last_jitted = function

    def is_about(self, code: CodeType | None) -> bool:
        """Whether `code` is that of the function which the finding says is jitted."""
        place = self.target.function
        if code is None or place is None or files.real(code.co_filename) != place.filename:
            return False
        # The code starts at its first decorator, and none of its body lies above its name.
        body = [row for *_, row in code.co_lines() if row and row > code.co_firstlineno]
        return code.co_firstlineno <= place.row <= min(body, default=code.co_firstlineno)

    # Keeping the evidence.

    def count(self, name: str, amount: int = 1, seconds: float = 0.0) -> None:
        self.counts[name] += amount
        self.seconds += seconds
        if self._journal is None:
            return
        self._unwritten[name] += amount
        is_due = time.monotonic() - self._written_at > _BATCH_SECONDS
        if is_due or seconds or amount > 1 or self.counts[name] <= _ALWAYS_WRITTEN:
            self.flush(seconds)

    def tell(self, name: str, text: str) -> None:
        if name not in self.facts:
            self.facts[name] = text
            if self._journal is not None:
                self._journal.write("evidence", target=self.target.index, facts={name: text})

    def flush(self, seconds: float = 0.0) -> None:
        if self._journal is not None and self._unwritten:
            counts, self._unwritten = self._unwritten, Counter()
            self._journal.write(
                "evidence", target=self.target.index, counts=counts, seconds=seconds
            )
            self._written_at = time.monotonic()

    def absorb(self, record: Mapping[str, Any]) -> None:
        """Add a record that the same witness wrote in another process."""
        self.counts.update(record.get("counts", {}))
        self.facts = record.get("facts", {}) | self.facts
        self.seconds += record.get("seconds", 0.0)

    # Weighing it.

    def judge(self) -> Judgement:
        if judgement := self.weigh():
            return judgement
        if "agent error" in self.facts:
            return unverified(f"the verifier could not follow it ({self.facts['agent error']})")
        if self.counts["jit off"]:
            return unverified("jit off: run the command without `jax_disable_jit`")
        if "other error" in self.facts:
            return unverified(f"crash: it raised {self.facts['other error']}; mend that first")
        if not any(self.hooks()):
            return unverified("no call: the source shows no call to watch; see the compile table")
        return unverified(NOT_REACHED)

    def cost(self) -> str:
        """The calls and compiles in words."""
        text = f"ran {times(self.counts['calls'])}, compiled {times(self.counts['compiles'])}"
        return f"{text}, {duration(self.seconds)} compiling" if self.counts["compiles"] else text


NOT_REACHED = "not reached: run a command that executes this line, or none to probe it"
NOT_TRACED = "only outside a trace: run a command that calls it under jit"
WATCH_INSTEAD = "watch a real run with `jaxlint verify -- COMMAND`"


def confirmed(reason: str) -> Judgement:
    return Judgement("confirmed", reason)


def refuted(reason: str) -> Judgement:
    return Judgement("refuted", reason)


def unverified(reason: str) -> Judgement:
    return Judgement("unverified", reason)


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds:.2f} s"


def summary(error: BaseException) -> str:
    """An exception's type and the first sentence of its message."""
    try:
        lines = str(error).strip().splitlines()
    except Exception:
        lines = []
    text = lines[0].split(". ")[0].rstrip(".:") if lines else ""
    text = text if len(text) <= 140 else text[:137] + "..."
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def is_deleted(leaf: Any) -> bool:
    is_concrete = isinstance(leaf, internals.jax().Array) and not internals.is_tracer(leaf)
    return is_concrete and bool(leaf.is_deleted())


def with_new_buffers(value: Any) -> Any:
    """`value` with a new array in place of each that was donated."""
    jax = internals.jax()

    def renewed(leaf: Any) -> Any:
        ones = sys.modules["numpy"].ones
        return jax.device_put(ones(leaf.shape, leaf.dtype)) if is_deleted(leaf) else leaf

    is_spent = any(map(is_deleted, jax.tree_util.tree_leaves(value)))
    return jax.tree_util.tree_map(renewed, value) if is_spent else value


def compiles_when_called(callee: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Make a call of a probe's own."""
    named = {keyword: with_new_buffers(value) for keyword, value in kwargs.items()}
    positional = [with_new_buffers(value) for value in args]
    before = monitor.muted_compiles
    callee(*positional, **named)
    return monitor.muted_compiles > before
