"""Does passing an argument by position instead of by keyword compile again?"""

from __future__ import annotations

import inspect
from collections import defaultdict
from collections.abc import Hashable, Iterator

from .. import internals, keys, values
from ..events import Event
from ..journal import Journal
from ..monitor import Build, monitor
from ..plan import Target
from ..rewrite import Hook
from ..stack import Stack
from .base import Execution, Witness
from .judgements import Judgement, confirmed, refuted, summary, unverified
from .replay import compiles_when_called

_QUIET_KEYS = 3
"""For each style, the executions that compile nothing and are still looked at."""

Style = tuple[int, frozenset[str]]


class CallStyles(Witness):
    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self._styles: dict[Hashable, set[Style]] = defaultdict(set)
        self._quiet: dict[Style, int] = defaultdict(int)

    def hooks(self) -> Iterator[Hook]:
        target = self.target
        yield from self._hooks("call", target.call, *target.other_calls)
        if self.probing and target.jit != target.call:
            yield from self._hooks("jit", target.jit)

    def hear(self, event: Event, build: Build, stack: Stack, is_in_window: bool) -> None:
        if event.phase == "lower" and not is_in_window and self.is_about(event.origin.definition):
            self.count("compiled elsewhere")

    def explains_compiles(self, keeps_compiling: bool) -> bool:
        return self.counts["compiled twice"] > 0 and not keeps_compiling

    def examine(self, execution: Execution) -> None:
        if execution.error is not None:
            self.tell("other error", summary(execution.error))
            return
        self.count("returned")
        style = len(execution.args), frozenset(execution.kwargs)
        if not execution.missed_cache:
            if internals.is_tracing():
                self.count("traced")
                return
            self._quiet[style] += 1
            if self._quiet[style] > _QUIET_KEYS:
                return
        names = values.positional_names(execution.callee, len(execution.args))
        styles = self._styles[self._bound_key(execution, names)]
        if styles and style not in styles:
            kinds = {cause.kind for cause in execution.causes}
            if not execution.missed_cache:
                self.count("shared")
            elif kinds <= {"call-style", "unknown"}:
                self.count("compiled twice")
        styles.add(style)
        has_answer = self.counts["compiled twice"] or self.counts["shared"]
        if self.probing and not has_answer:
            self._call_by_keyword(execution)

    def _bound_key(self, execution: Execution, names: list[str]) -> Hashable:
        """The key as it would be if JAX bound the arguments to the signature first."""
        arguments = dict(zip(names, execution.args, strict=True)) | execution.kwargs
        static = {
            slot
            if isinstance(slot, str)
            else values.positional_names(execution.callee, slot + 1)[-1]
            for slot in self.target.static
        }
        leaves_are_static = internals.holds_leaves_static(execution.callee)
        key = keys.of_arguments(arguments, static, leaves_are_static)
        return (
            monitor.history.epoch,
            values.identity(values.origin(execution.callee)),
            keys.digest(key),
        )

    def _call_by_keyword(self, execution: Execution) -> None:
        first, callee, args = self.target.suspect, execution.callee, execution.args
        parameters = list(inspect.signature(callee).parameters.values())
        names = [parameter.name for parameter in parameters]
        first = names.index(self.target.subject) if self.target.subject in names else first
        if not isinstance(first, int) or first >= len(parameters):
            return
        # A probe that calls the jitted function directly has left the options out.
        omitted = parameters[len(args) : first + 1]
        if any(each.name in execution.kwargs or each.default is each.empty for each in omitted):
            return
        args += tuple(each.default for each in omitted)
        if compiles_when_called(callee, args, execution.kwargs) and compiles_when_called(
            callee, args, execution.kwargs
        ):
            return
        named = dict(zip(names[first:], args[first:], strict=False))
        compiled = compiles_when_called(callee, args[:first], named | execution.kwargs)
        self.count("calls")
        self.count("compiles", int(compiled))
        self.count("compiled twice" if compiled else "shared")
        self.tell(
            "control", "the probe added the call by keyword; by position again it did not compile"
        )

    def weigh(self) -> Judgement | None:
        counts, name = self.counts, f"`{self.target.subject}`" if self.target.subject else "it"
        if counts["compiled twice"]:
            return confirmed(
                f"{self.cost()}: the same arguments compiled once with {name} by keyword "
                "and once with it by position"
            )
        if counts["shared"] and counts["compiled elsewhere"]:
            evidence = (
                f"compiled elsewhere: {self.cost()}, but another call had compiled the function"
            )
            return unverified(evidence, "see the compile table")
        if counts["shared"]:
            return refuted(f"{self.cost()}: both styles of call shared the compiled code")
        if counts["returned"] > counts["traced"]:
            evidence = f"latent: {self.cost()}, never with the same arguments in both styles"
            return unverified(evidence, "run with no command to probe it")
        if counts["traced"]:
            return unverified("only under a trace", "it matters only to callers outside jit")
        return None
