"""What all witnesses share."""

from __future__ import annotations

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .. import files, internals, standins
from ..events import Change, Event
from ..files import Instruction
from ..journal import Journal
from ..monitor import Build
from ..plan import Place, Target
from ..rewrite import Hook, Kind
from ..stack import Stack, is_making, is_running, row_of, running_frames
from .judgements import NOT_REACHED, Judgement, duration, times, unverified

_ALWAYS_WRITTEN = 100
"""Each count goes to the journal at once until it is this high. From then on it is batched."""
_BATCH_SECONDS = 0.25
_ROUTINE = 50
"""After so many calls, those in which nothing happens may be merely counted."""


class Execution:
    """One run of a flagged call."""

    missed_cache = compiled = loaded = False
    """Whether it lowered a program, and then compiled it or found it in the persistent cache."""
    seconds = 0.0
    causes: Sequence[Change] = ()
    error: BaseException | None = None
    result: Any = None

    def __init__(self, called: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._called, self.args, self.kwargs = called, args, kwargs

    @property
    def callee(self) -> Any:
        """What was called, without any stand-in of ours."""
        return standins.original_of(self._called)

    def leaves(self) -> list[Any]:
        """Of the arguments, `self` among them."""
        owner = getattr(self.callee, "__self__", None)
        return list(internals.jax().tree_util.tree_leaves([owner, self.args, self.kwargs]))

    def add(self, event: Event) -> None:
        self.missed_cache = True
        self.compiled |= event.phase == "compile"
        self.loaded |= event.phase == "cache-hit"
        self.seconds += event.seconds if event.phase != "lower" else 0.0
        self.causes = self.causes or event.causes


class Observed(NamedTuple):
    """A call that an `observe` hook has seen return."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any
    instruction: Instruction


class _OpenWindows(threading.local):
    def __init__(self) -> None:
        self.executions: dict[Witness, Execution] = {}


open_windows = _OpenWindows()


class Witness:
    """Gathers the evidence on one finding in the user's process, and weighs it in the verifier's.

    The evidence is `counts`, which add up over processes, and `facts`, where the first one stands.
    """

    repeats_in_probes = 1
    """How often a probe calls the enclosing function."""
    needs_cold_cache = True
    is_inside_jit = False
    """Whether any call of the jitted function can show the fault."""
    needs_a_trace = False
    """Whether the fault has to vanish when jit is disabled."""
    has_a_control = False
    """Whether a probe checks the evidence as the flagged call returns."""
    is_proved_mid_call = False
    """Whether a probe can stop as soon as the evidence is there, even within a trace."""
    watches_every_call = True
    """Whether a `jit` hook is to open a window round each call of the jitted function."""
    is_sated = False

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
        """What the claim's own evidence shows, if there is any."""
        raise NotImplementedError

    @property
    def trials(self) -> int:
        """How often the fault could have shown so far. A probe repeats until that is enough."""
        return self.counts["calls"]

    def explains_compiles(self, keeps_compiling: bool) -> bool:
        """Whether the finding accounts for the repeated compiles that were charged to it."""
        return False

    def _hooks(self, kind: Kind, *places: Place | None, role: str = "") -> Iterator[Hook]:
        return (Hook(kind, place, self.target.index, role) for place in places if place)

    def _windows(self) -> Iterator[Hook]:
        """Windows round the call that the source shows, and round any other."""
        yield from self._hooks("call", self.target.call)
        if self.target.jit != self.target.call:
            yield from self._hooks("jit", self.target.jit)

    # What the hooks report.

    @property
    def window(self) -> Execution | None:
        """The flagged call that this thread is in, if any."""
        return open_windows.executions.get(self)

    def enter(self, execution: Execution) -> None:
        """This runs on every call, so it has to be quick, and must neither raise nor use JAX."""

    def leave(self, execution: Execution) -> None:
        self.count("calls")
        if execution.compiled or execution.loaded:
            self.count("compiles" if execution.compiled else "loads", seconds=execution.seconds)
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

    def next_pass(self) -> None:
        """Like `enter`, this has to be quick."""

    def next_repeat(self) -> None:
        """A probe is about to call the enclosing function again, with the same inputs."""

    def see(self, role: str, value: Any) -> None:
        pass

    def raised(self, error: BaseException | None) -> None:
        pass

    def hear(self, event: Event, build: Build, stack: Stack, is_in_window: bool) -> None:
        """Any function of the program's has been lowered, or compiled."""

    def jitted(self, function: object, used: object) -> None:
        """The finding's jit has made `function`, and the program gets `used` for it."""
        if self.probing:
            self.last_jitted = used

    def is_about(self, definition: Place | None) -> bool:
        """Whether a function is the one that the finding says is jitted."""
        place = self.target.function
        return definition is not None and place is not None and place.is_in_rows_of(definition)

    def is_in_the_needed_calls(self) -> bool:
        """A probe makes such calls itself."""
        return self.probing or all(map(is_making, self.target.needed_calls))

    def is_on_the_findings_path(self) -> bool:
        """Whether the running line was reached as the finding says, as far as its places show."""
        target = self.target
        if not (is_running(target.span) and self.is_in_the_needed_calls()):
            return False
        frames = [f for f in running_frames() if files.is_users(f.f_code.co_filename)]
        steps = [place for place in target.related if place != target.jit]
        for inner, frame in itertools.pairwise(frames):
            if self.is_about(files.header_of(inner.f_code)):
                break
            header, rows = files.header_of(frame.f_code), files.rows_of(frame.f_code)
            body = rows._replace(row=max(header.end_row, header.row + (header != rows)))
            here = [step for step in steps if step.is_in_rows_of(body)]
            if here and not any(row_of(frame).is_in_rows_of(each) for each in (*here, target.span)):
                return False
        return True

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
        """Tell before counting: the journal may be judged, or end, between the two."""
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
        judgement = self.weigh()
        if judgement and not (judgement.verdict == "refuted" and "agent error" in self.facts):
            return judgement
        if "agent error" in self.facts:
            return unverified(f"the verifier could not follow it ({self.facts['agent error']})")
        if self.counts["jit off"]:
            return unverified("jit off", "run the command without `jax_disable_jit`")
        if "other error" in self.facts:
            return unverified(f"crash: it raised {self.facts['other error']}", "mend that first")
        if not any(self.hooks()):
            return unverified("no call: the source shows no call to watch", "see the compile table")
        return NOT_REACHED

    def cost(self) -> str:
        """The calls and compiles in words."""
        calls, compiles, loads = (self.counts[name] for name in ("calls", "compiles", "loads"))
        parts = [f"ran {times(calls)}"] * bool(calls) + [f"compiled {times(compiles)}"]
        if loads:
            parts.append(f"was traced again and loaded from the persistent cache {times(loads)}")
        return ", ".join(parts + [f"{duration(self.seconds)} compiling"] * bool(compiles))
