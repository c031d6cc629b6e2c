"""Is one PRNG key consumed twice?

Outside jit, the keys' bits are compared. Under a trace they are not known, so the keys are followed
through the program that is compiled, and from there back to the bits of each call's arguments.
"""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from .. import dispatch, files, internals, key_flow, keys, sources, values
from ..events import Event
from ..files import Instruction
from ..journal import Journal
from ..key_flow import Term
from ..monitor import Build, current_test
from ..plan import Target
from ..rewrite import Hook
from ..stack import Stack, is_running
from .base import Execution, Observed, Witness
from .judgements import Judgement, confirmed, refuted, times, unverified

_FAULT, _OTHER = "fault", "other"
_EXAMINED = 200
_RECENT = 8
"""A key is compared with so many before it. Further back lies other work with the same seed."""
_NO_DRAW_SEEN = unverified(
    "no draw seen: outside jit, nothing shows what the call does with its key"
)


class _Draw(NamedTuple):
    role: str
    key: Term
    is_at_finding: bool
    """Whether it happens by way of the finding's own line, and not for another caller."""
    arms: frozenset[int] = frozenset()


class _Program(NamedTuple):
    uses: list[_Draw]
    leaves: dict[int, int]
    """For an input of the program, its position among the leaves of the call's arguments."""


class ReusedKey(Witness):
    repeats_in_probes = 2
    is_proved_mid_call = True

    def __init__(self, target: Target, journal: Journal | None, probing: bool) -> None:
        super().__init__(target, journal, probing)
        self.blamed_caller = None  # It may lie within the trace, so each draw is checked instead.
        self._others = [each for each in target.other_calls if each != target.fault]
        self._repeats_itself = len(self._others) < len(target.other_calls) or not self._others
        self._roles: dict[Instruction, str] = {}
        self._recent: deque[_Draw] = deque(maxlen=_RECENT)
        self._concrete: dict[str, set[Term]] = {_FAULT: set(), _OTHER: set()}
        self._programs: dict[Hashable, _Program] = {}
        self._is_compiled_in: set[Term] = set()
        self._test = ""

    def hooks(self) -> Iterator[Hook]:
        yield from self._windows()
        yield from self._hooks("observe", self.target.fault or self.target.span, role=_FAULT)
        yield from self._hooks("observe", *self._others, role=_OTHER)

    def next_repeat(self) -> None:
        """The probe's keys are the same again, which is not the program's doing."""
        kept = [use for use in self._recent if use.key in self._is_compiled_in]
        self._recent = deque(kept, maxlen=_RECENT)

    def see(self, role: str, value: Observed) -> None:
        if internals.is_staging():
            self._roles[value.instruction] = role
            self.count("traced")
        elif self.counts["draws"] < _EXAMINED:
            self.count("draws")
            bits = key_flow.bits_of(self._key_given(value, role))
            if bits is None:
                self.count("unread")
                return
            key = Term(0, (bits,))
            earlier = self._concrete[_FAULT if self._repeats_itself else _OTHER]
            if role == _FAULT and earlier and is_running(self.target.span):
                is_known = key in earlier or key in self._concrete[_OTHER]
                self.count("seen before" if is_known else "fresh")
            self._concrete[role].add(key)
            self._consume([_Draw(role, key, is_running(self.target.span))], "with the same bits")

    def _key_given(self, call: Observed, role: str) -> object:
        streams = call.kwargs.get("rngs")
        if isinstance(streams, dict) and len(streams) > 1:
            written = sources.argument_of(sources.node_at(self.target.fault), "rngs")
            entries = zip(getattr(written, "keys", ()), getattr(written, "values", ()), strict=True)
            subjects = (name for name, key in entries if ast.unparse(key) == self.target.subject)
            names = (getattr(name, "value", None) for name in subjects)
            return streams.get(next(names, None)) if role == _FAULT else None
        given = [streams] if streams is not None else [*call.args, *call.kwargs.values()]
        return next(filter(key_flow.is_key, internals.jax().tree_util.tree_leaves(given)), None)

    def hear(self, event: Event, build: Build, stack: Stack, is_in_window: bool) -> None:
        if event.phase != "lower" or not self._roles or self.counts["reused"]:
            return
        program, inputs = dispatch.running_program(stack.machinery)
        if program is None:
            program = dispatch.lowered_program(stack.machinery)[0]
        uses = list(self._draws_in(program))
        self._look_for_reuse(self._here(uses), "in one compiled program")
        if uses and self.window is not None:
            leaves = {id(leaf): n for n, leaf in enumerate(self.window.leaves())}
            positions = {n: leaves[id(each)] for n, each in enumerate(inputs) if id(each) in leaves}
            self._programs[self._signature(self.window)] = _Program(uses, positions)
        if inputs:
            self._run_program(uses, lambda position: key_flow.bits_of(inputs[position]))

    def examine(self, execution: Execution) -> None:
        if (
            execution.missed_cache
            or execution.error
            or internals.is_staging()
            or not self._programs
        ):
            return
        if (program := self._programs.get(self._signature(execution))) is not None:
            leaves = execution.leaves()

            def bits(position: int) -> bytes | None:
                is_passed = position in program.leaves
                return key_flow.bits_of(leaves[program.leaves[position]]) if is_passed else None

            self._run_program(program.uses, bits)

    def _signature(self, execution: Execution) -> Hashable:
        """Calls that share it run the same program."""
        slots = keys.by_slot(execution.args, execution.kwargs)
        arguments = {repr(slot): value for slot, value in slots.items()}
        static = {repr(slot) for slot in self.target.static}
        key = keys.of_arguments(arguments, static, internals.holds_leaves_static(execution.callee))
        return values.equality(execution.callee), keys.digest(key)

    def _draws_in(self, program: object) -> Iterator[_Draw]:
        for key, frames, arms in key_flow.uses_in(program):
            if role := next((self._roles[each] for each in frames if each in self._roles), ""):
                rows = map(files.place_of, frames)
                yield _Draw(
                    role, key, any(row.is_in_rows_of(self.target.span) for row in rows), arms
                )

    def _here(self, uses: list[_Draw]) -> list[_Draw]:
        is_at_finding = is_running(self.target.span)
        return [use._replace(is_at_finding=use.is_at_finding or is_at_finding) for use in uses]

    def _run_program(self, uses: list[_Draw], bits: Callable[[int], bytes | None]) -> None:
        known = []
        for use in (each for each in self._here(uses) if not each.arms):
            if (key := key_flow.with_inputs(use.key, bits)) is not None:
                known.append(use._replace(key=key))
                self._is_compiled_in.update([key] if key == use.key else [])
        self._consume(known, "with the same bits")

    def _consume(self, uses: list[_Draw], how: str) -> None:
        if current_test() != self._test:  # Tests share their seeds.
            self._test = current_test()
            self._recent.clear()
        self._look_for_reuse([*self._recent, *uses], how)
        self._recent = deque([*self._recent, *uses], maxlen=max(_RECENT, len(uses)))

    def _look_for_reuse(self, uses: list[_Draw], how: str) -> None:
        for first, second in _pairs(uses):
            roles = {first.role, second.role}
            if roles == {_FAULT, _OTHER} or (roles == {_FAULT} and self._repeats_itself):
                self.tell("how", "here and at the other call" if _OTHER in roles else "here twice")
                self.tell("where", how)
                self.count("reused")
                return

    def weigh(self) -> Judgement | None:
        counts, key = self.counts, f"`{self.target.subject}`" if self.target.subject else "the key"
        if counts["reused"]:
            return confirmed(f"{key} was consumed {self.facts['how']}, {self.facts['where']}")
        if counts["traced"]:
            advice = "run a command that compiles this code, and calls it twice"
            return unverified("no reuse seen: under a trace, only reuse can be proved", advice)
        if counts["draws"] >= _EXAMINED:
            return unverified(f"no reuse seen: only the first {_EXAMINED} draws are compared")
        if counts["fresh"] and not (counts["seen before"] or counts["unread"]):
            return refuted(f"this call got a key of its own each time ({times(counts['fresh'])})")
        if counts["draws"]:
            advice = "run a command in which both draws happen, one after the other"
            return unverified(f"no reuse seen: {key} was not consumed twice in a row", advice)
        return None


class HandedKey(ReusedKey):
    """Only a compiled program shows whether code that gets a key draws from it."""

    def see(self, role: str, value: Observed) -> None:
        if internals.is_staging():
            super().see(role, value)
        else:
            self.count("eager")

    def weigh(self) -> Judgement | None:
        return super().weigh() or (_NO_DRAW_SEEN if self.counts["eager"] else None)


def _pairs(draws: list[_Draw]) -> Iterator[tuple[_Draw, _Draw]]:
    """The draws from one key of which the one cannot happen without the other."""
    by_key: dict[Term, list[_Draw]] = {}
    for draw in draws:
        for earlier in by_key.setdefault(draw.key, [])[-_RECENT:]:
            is_together = earlier.arms <= draw.arms or draw.arms <= earlier.arms
            if is_together and (earlier.is_at_finding or draw.is_at_finding):
                yield earlier, draw
        by_key[draw.key].append(draw)
