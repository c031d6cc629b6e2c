"""Does the call compile again although nothing but the suspect has changed?

A *repeat* is an execution whose key, apart from the suspect, this process has seen. If it compiles,
it is *alike* when its suspect was built like an earlier one, and *novel* when not: a new value,
shape or captured setting. If it does not, it counts against the finding only when the suspect had
been made anew, or the loop had moved on.
"""

from __future__ import annotations

import ast
import functools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from types import FunctionType

from .... import claims
from .. import files, internals, keys, sources, values
from ..calls import FUNCTION
from ..events import Change, Event
from ..journal import Journal
from ..monitor import Build, monitor
from ..plan import Place, Target
from ..rewrite import Hook
from ..stack import Stack, is_running
from .base import Execution, Witness
from .judgements import ANOTHER_PATH, Judgement, confirmed, refuted, summary, times, unverified
from .replay import compiles_when_called
from .suspects import Suspect, Suspects

_ENOUGH_ALIKE, _ENOUGH_ALIKE_IN_PROBES, _ENOUGH_NOVEL = 2, 3, 10
_QUIET_KEYS = 12
"""Keys are costly, so of the executions that compile nothing only so many are looked at, two more
for each that does, and one for each of so many passes of the loop."""


class Recompiles(Witness):
    has_a_control = True

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        assert isinstance(target.claim, claims.Recompiles)
        self._varying = target.claim.varying
        self._varies_by_design = self._varying in ("value", "shape")
        self.needs_cold_cache = self._varies_by_design  # The same values come again.
        self.repeats_in_probes = 1 if target.claim.needs_its_loop else 5
        self.watches_every_call = target.call is None
        self._suspects = Suspects(target, self._varying)
        self._seen: set[Hashable] = set()
        self._has_compiled: set[Hashable] = set()
        self._previous = Suspect(None, None, ())
        self._quiet_keys, self._passes, self._has_moved_on = _QUIET_KEYS, 0, False
        self._elsewhere: Counter[Place | None] = Counter()
        """The functions that other calls have compiled since this call last ran."""
        self._last_compiled: Hashable = None

    def hooks(self) -> Iterator[Hook]:
        target = self.target
        yield from self._hooks("call", target.call)
        if target.suspect is None and (self._varying == "function" or target.call is None):
            yield from self._hooks("jit", target.jit if target.jit != target.call else None)
        yield from self._hooks("pass", *target.related)

    def next_pass(self) -> None:
        self._passes, self._has_moved_on = self._passes + 1, True
        if self._passes <= _QUIET_KEYS:
            self._quiet_keys, self.is_sated = self._quiet_keys + 1, False

    def next_repeat(self) -> None:
        self._has_moved_on, self._quiet_keys = True, self._quiet_keys + 1

    @property
    def _is_made_per_call(self) -> bool:
        return self.counts["jits"] > 0 and self.repeats_in_probes > 1

    @property
    def trials(self) -> int:
        return self.counts["jits"] if self._is_made_per_call else super().trials

    def has_enough(self) -> bool:
        return not self._quiet_keys or self.counts["another path"] > _QUIET_KEYS

    def jitted(self, function: object, used: object) -> None:
        super().jitted(function, used)
        if self._varying == "function" and self._is_made_for_the_finding(function):
            self.count("jits")
            self._suspects.remember_jit(function, used)

    def _is_made_for_the_finding(self, function: object) -> bool:
        """A helper that jits whatever it is given also serves other lines."""
        if self.blamed_caller:
            return is_running(self.blamed_caller)
        target, code = self.target, values.code_of(function)
        if target.function is None or code is None or not files.is_users(code.co_filename):
            return True
        is_here = target.jit is not None and target.jit.is_in_rows_of(target.span)
        return is_here or self.is_about(files.header_of(code)) or is_running(target.span)

    def hear(self, event: Event, build: Build, stack: Stack, is_in_window: bool) -> None:
        """The jit may be compiled away from the flagged call: by a warm-up, or by other code."""
        if is_in_window:
            return
        if event.phase != "lower":
            if self.target.index in build.findings:
                self.count("compiles" if event.phase == "compile" else "loads", 1, event.seconds)
            return
        key, definition = build.call.key, event.origin.definition
        jits = self._suspects.jits
        made = [where for where, part in key.items() if part.token in jits] if jits else []
        if definition is not None and self.window is None:
            self._elsewhere[definition] += 1
        if made:
            build.findings.add(self.target.index)
            rest = {where: part for where, part in key.items() if where not in (*made, FUNCTION)}
            whole_key = monitor.history.epoch, event.origin.site, keys.digest(rest)
            self._classify_miss(whole_key, jits[key[made[0]].token], event.causes)

    def examine(self, execution: Execution) -> None:
        if execution.error is not None:
            self.tell("other error", summary(execution.error))
        elif execution.missed_cache:
            self._quiet_keys += 2
            is_fault = self._classify_miss(*self._suspects.read(execution), tuple(execution.causes))
            if is_fault and self.probing and self._is_proven():
                self._run_control(execution)
        elif internals.is_tracing():
            self.count("traced")
        elif not self.is_in_the_needed_calls():
            self.count("another path")
        elif self._quiet_keys:
            self._quiet_keys -= 1
            self._classify_quiet(execution)
        self._elsewhere.clear()

    def _note(self, key: Hashable, suspect: Suspect) -> tuple[bool, bool]:
        """Whether this is a repeat, and whether its suspect is like an earlier one."""
        variants = {(key, content) for content in suspect.contents}
        found = key in self._seen, not self._seen.isdisjoint(variants)
        self._seen |= {key, *variants}
        self._previous, self._has_moved_on = suspect, False
        self.count("eager")
        return found

    def _classify_miss(self, key: Hashable, suspect: Suspect, causes: tuple[Change, ...]) -> bool:
        has_changed, self._last_compiled = suspect.token != self._last_compiled, suspect.token
        is_repeat, is_alike = self._note(key, suspect)
        self._has_compiled.add(suspect.token)
        if not is_repeat:
            return False
        if not (has_changed or (self._varying == "body" and _is_rebuilt(causes))):
            self.count("compiled though unchanged")
            return False
        self.count("alike" if is_alike else "novel")
        if causes:
            self.tell("cause", "; ".join(map(str, causes[:2])))
        return True

    def _classify_quiet(self, execution: Execution) -> None:
        (key, suspect), previous = self._suspects.read(execution), self._previous
        is_new = suspect.instance != previous.instance and not self._varies_by_design
        has_changed = suspect.token != previous.token
        had_chance = has_changed or is_new or self._has_moved_on or self._is_made_at_call()
        if isinstance(execution.result, FunctionType) or internals.is_jitted(execution.result):
            had_chance = False  # The call only wraps it.
        elif self._suspects.is_handed_over(execution):  # The call may not have run it at all.
            had_chance = is_new and not has_changed and self.counts["compiles"] > 0
        elif self.probing and not self._is_made_per_call:
            had_chance = True  # A probe refutes nothing. It only learns that it can stop.
        # One warm-up before the first call is no more than that call's own first compile.
        if self._compiles_elsewhere(execution) > (previous.token is None):
            self.count("compiled elsewhere")
        if self._note(key, suspect)[0]:
            self.count("quiet" if had_chance else "quiet without a chance")
            if has_changed and suspect.token in self._has_compiled:
                self._has_compiled.remove(suspect.token)
                self.count("came back")

    def _compiles_elsewhere(self, execution: Execution) -> int:
        code = values.code_of(execution.callee)
        own = files.header_of(code) if code else None
        return sum(n for each, n in self._elsewhere.items() if each == own or self.is_about(each))

    def _is_made_at_call(self) -> bool:
        argument = sources.argument_of(sources.node_at(self.target.call), self.target.suspect)
        return isinstance(argument, ast.Call) and not self._varies_by_design

    def _run_control(self, execution: Execution) -> None:
        """With the suspect held fixed, the call has to stop compiling."""
        again = functools.partial(
            compiles_when_called, execution.callee, execution.args, execution.kwargs
        )
        if not (again() and again()):
            self.tell("control", "with the same suspect again it did not compile")
        elif self._varying == "body" or _is_rebuilt(execution.causes) or self._suspects.jits:
            # As `lax.map` does. A jit round the call is still the cure.
            self.tell("control", "outside jit it compiles even with the same suspect")
        else:
            self.count("control compiled")

    def _is_proven(self) -> bool:
        alike, novel = self.counts["alike"], self.counts["novel"]
        if self._varies_by_design:
            return novel + alike >= _ENOUGH_NOVEL
        # Earlier suspects that come back and find their code show a cache warming up.
        came_back = self.counts["came back"]
        enough = _ENOUGH_ALIKE_IN_PROBES if self.probing else _ENOUGH_ALIKE
        if alike >= enough and came_back < alike:
            return True
        return novel >= _ENOUGH_NOVEL and came_back <= novel // _ENOUGH_NOVEL

    def explains_compiles(self, keeps_compiling: bool) -> bool:
        return not self.counts["compiled though unchanged"]

    def weigh(self) -> Judgement | None:
        counts, cost = self.counts, self.cost()
        again = counts["alike"] + counts["novel"]
        if counts["control compiled"] or (counts["compiled though unchanged"] and not again):
            evidence = f"another cause: {cost}, even with the suspect unchanged"
            return unverified(evidence, "see the compile table")
        if self._is_proven():
            return confirmed(f"{cost} ({self.facts['cause']})" if "cause" in self.facts else cost)
        if counts["quiet"] and counts["compiled elsewhere"] and not again:
            evidence = f"compiled elsewhere: {cost}, but another call had compiled the function"
            return unverified(evidence, "see the compile table")
        if counts["quiet"] >= 2 and not again:
            return refuted(f"{cost}: repeats found the compiled code")
        is_nearly_enough = self._varies_by_design and 2 * again > _ENOUGH_NOVEL
        if counts["came back"] > max(again, 1) and not is_nearly_enough:
            return refuted(f"{cost}: it stopped compiling once each value had been seen")
        return self._weigh_too_little(cost, again)

    def _weigh_too_little(self, cost: str, again: int) -> Judgement | None:
        counts = self.counts
        if again:
            needed = _ENOUGH_ALIKE if counts["alike"] else _ENOUGH_NOVEL
            advice = f"it has to compile again {times(needed)}, so run longer"
            return unverified(f"too few repeats: {cost}", advice)
        if counts["quiet without a chance"]:
            advice = "run the code that makes it at least 3 times"
            return unverified(f"made once: {cost}, with the same suspect each time", advice)
        if counts["another path"]:
            return ANOTHER_PATH
        if counts["eager"] == 1:
            return unverified("ran once", "run it at least 3 times with the same shapes")
        if counts["eager"]:
            advice = "run it 3 times with the same shapes and settings"
            return unverified(f"no repeated key: {cost}", advice)
        if counts["traced"]:
            advice = "it matters only if other callers run it outside jit"
            return unverified("only under a trace, where it costs nothing per step", advice)
        return None


def _is_rebuilt(causes: Iterable[Change]) -> bool:
    return any(cause.kind in ("made-by-jax", "made-by-library") for cause in causes)
