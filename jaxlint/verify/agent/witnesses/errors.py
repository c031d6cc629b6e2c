"""Does the flagged code raise the very error that the rule predicts?"""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from typing import Any

from .. import files, internals, keys, values
from ..plan import Place
from ..rewrite import Hook
from ..stack import place_of
from .base import (
    NOT_TRACED,
    Execution,
    Judgement,
    Witness,
    compiles_when_called,
    confirmed,
    is_deleted,
    refuted,
    summary,
    times,
    unverified,
)

_NEEDS_CONCRETE = (
    r"ConcretizationTypeError|Tracer\w+ConversionError|NonConcreteBooleanIndexError"
    r"|Shapes must be 1D sequences of concrete|[Ss]lice (indices|entries) must .*static"
    r"|unhashable type: '\w*Tracer'|(TypeError|ValueError|IndexError).*(Traced<|Tracer\b)"
)
_NOT_AN_ARRAY = r"TypeError.*(as an abstract array|not a valid JAX type)"
_UNHASHABLE = r"Non-hashable static arguments|unhashable type"

ERRORS = {
    "JIT102": _UNHASHABLE + r"|metadata fields|truth value of an array|equality of",
    "JIT105": r"(ValueError|TypeError).*(static|donate)_(broadcasted_)?arg(nums|names)",
    "JIT106": _NOT_AN_ARRAY,
    "JIT108": r"TypeError.*not a valid J(AX|ax) type|" + _NOT_AN_ARRAY,
    "JIT109": r"TypeError.*(static ?method|callable|unhashable|weak reference)|" + _UNHASHABLE,
    "JIT201": rf"TypeError.*takes .*positional argument|{_NEEDS_CONCRETE}|{_NOT_AN_ARRAY}",
    "JIT202": f"{_NEEDS_CONCRETE}|{_NOT_AN_ARRAY}",
    "JIT203": (
        r"(TypeError|ValueError).*(argnums|in_axes|requested to map its argument"
        rf"|inconsistent sizes|keyword arguments|kwargs)|{_NEEDS_CONCRETE}|{_NOT_AN_ARRAY}"
    ),
    "JIT401": r"ConcretizationTypeError",
    "JIT402": _NEEDS_CONCRETE,
    "JIT403": _NEEDS_CONCRETE,
    "JIT404": _NEEDS_CONCRETE,
    "JIT405": r"TypeError.*(immutable|does not support item (assignment|deletion))",
    "JIT406": r"(RuntimeError|ValueError).*(has been deleted|deleted or donated|[Dd]onat)",
    "JIT503": r"TraceContextError|UnexpectedTracerError|JaxTransformError",
}
"""Patterns for an exception's classes, followed by its message."""

UNDER_A_TRACE = ("JIT401", "JIT402", "JIT403", "JIT404")
_RAISED_BY_THE_CALL = ("JIT102", "JIT106", "JIT108", "JIT201", "JIT202", "JIT203")
_WHEN_WRAPPING = ("JIT105", "JIT109")
_AT_THE_BOUNDARY = ("JIT102", "JIT106", "JIT108")
"""Rules whose error is raised as values enter or leave the function, not by a line within it."""


class Raises(Witness):
    @property
    def _fault(self) -> Place | None:
        """Where the error comes from, unless the call as a whole raises it."""
        target = self.target
        return None if target.code in _RAISED_BY_THE_CALL else target.fault or target.span

    def hooks(self) -> Iterator[Hook]:
        target = self.target
        yield from self._hooks("reach", self._fault)
        yield from self._hooks("guard", self._fault)
        if self._fault is None or target.code in _WHEN_WRAPPING:
            yield from self._hooks("call", target.call)
        holds_for_any_call = target.suspect is None or target.code in ("JIT108", "JIT202")
        if holds_for_any_call and target.code != "JIT109" and (self._fault is None or self.probing):
            yield from self._hooks("jit", target.jit if target.jit != target.call else None)

    def reach(self) -> None:
        super().reach()
        if not internals.is_jit_off() and internals.is_tracing():
            self.count("traced")

    def raised(self, error: BaseException | None) -> None:
        if error is None or self._fault is None:
            return
        # Python 3.10 places the error of a decorator at the `def` below it.
        is_decorator = self.target.code in _WHEN_WRAPPING and _traceback(error)[0].column < 0
        if is_decorator or _passes_through(error, self._fault):
            self._record(error, self._is_predicted(error))

    def examine(self, execution: Execution) -> None:
        error = execution.error
        if error is None:
            self.count("returned")
        elif self._fault is None or self.target.code in _WHEN_WRAPPING:
            self._record(error, self._is_predicted(error) and self._is_to_blame(execution, error))

    def _record(self, error: BaseException, is_ours: bool) -> None:
        self.count("raised" if is_ours else "raised another")
        self.tell("error" if is_ours else "other error", summary(error))

    def _is_predicted(self, error: BaseException) -> bool:
        classes = " ".join(kind.__name__ for kind in type(error).__mro__)
        return re.search(ERRORS[self.target.code], f"{classes}: {error}", re.DOTALL) is not None

    def _is_to_blame(self, execution: Execution, error: BaseException) -> bool:
        """Whether the error is the suspect's doing, and not another argument's or line's."""
        target = self.target
        inner = [place for place in _traceback(error) if files.is_users(place.filename)]
        if target.code not in _AT_THE_BOUNDARY:
            is_elsewhere = inner and target.fault and not _passes_through(error, target.fault)
            return not (is_elsewhere and target.code == "JIT202")
        if inner and not _only_forwards(error):
            return False
        slots = keys.by_slot(execution.args, execution.kwargs)
        if target.suspect is None or target.suspect not in slots or target.code == "JIT108":
            return True
        suspect = slots[target.suspect]
        if any(suspect is each for each in self.invented):
            return False
        if target.code == "JIT106":
            leaves = internals.jax().tree_util.tree_leaves(suspect)
            return not all(_is_traceable(leaf) for leaf in leaves)
        return target.suspect not in target.static or not _is_hashable(suspect)

    def weigh(self) -> Judgement | None:
        counts = self.counts
        if counts["raised"]:
            return confirmed(f"raised {self.facts['error']}")
        if counts["raised another"]:
            return None
        if self._fault is None:
            passes = counts["returned"] and counts["calls"]
            if passes == 1 and self.target.code == "JIT102" and not self.target.static:
                return unverified("ran once: a static field fails only when two are compared")
        elif self.target.code in UNDER_A_TRACE:
            passes = counts["traced"]
            if counts["reached"] and not passes:
                return unverified(NOT_TRACED)
        else:
            passes = counts["reached"]
            if passes and self.target.code in _WHEN_WRAPPING and not counts["returned"]:
                return unverified("not called: the jit was made; run a command that calls it")
        return refuted(f"ran {times(passes)} and raised nothing") if passes else None


class UnpassableOption(Raises):
    """JIT202, which lies latent until a call passes the option."""

    def examine(self, execution: Execution) -> None:
        option = self.target.subject
        names = keys.positional_names(execution.callee, len(execution.args))
        if execution.error is not None or option in (*names, *execution.kwargs):
            super().examine(execution)
            return
        self.count("latent")
        if self.probing and not self.counts["raised"]:
            self._pass_option(execution, option)

    def _pass_option(self, execution: Execution, option: str) -> None:
        default = inspect.signature(execution.callee).parameters[option].default
        for value in (default, 1):
            try:
                kwargs = {**execution.kwargs, option: value}
                compiles_when_called(execution.callee, execution.args, kwargs)
            except Exception as error:
                if self._is_predicted(error) and self._is_to_blame(execution, error):
                    self._record(error, is_ours=True)
                    passed = f"`{option}={values.label(value)}`"
                    self.tell("control", f"the probe added {passed}; without it the call returned")
                    return

    def weigh(self) -> Judgement | None:
        if self.counts["latent"] and not (self.counts["raised"] or self.counts["returned"]):
            return unverified(
                f"latent: no call passed `{self.target.subject}`; run with no command to probe it"
            )
        return super().weigh()


class DiscardedUpdate(Raises):
    """JIT405, whose second form raises nothing: `x.at[i].set(v)` as a statement."""

    def hooks(self) -> Iterator[Hook]:
        yield from super().hooks()
        yield from self._hooks("discard", self._fault)

    def see(self, role: str, value: Any) -> Any:
        if isinstance(value, internals.jax().Array):
            self.count("discarded")
            self.tell("array", values.array_type(value))
        return value

    def weigh(self) -> Judgement | None:
        if runs := self.counts["discarded"]:
            array = self.facts["array"]
            return confirmed(f"ran {times(runs)}, and the updated {array} was thrown away")
        return super().weigh()


class DonatedBuffer(Raises):
    """JIT406. A deleted array raises only once it is computed with, which may be far from here."""

    def hooks(self) -> Iterator[Hook]:
        yield from super().hooks()
        yield from self._hooks("value", self._fault)

    def see(self, role: str, value: Any) -> Any:
        if any(map(is_deleted, internals.jax().tree_util.tree_leaves(value))):
            self.count("deleted")
        return value

    def weigh(self) -> Judgement | None:
        if self.counts["deleted"] and not self.counts["raised"]:
            return confirmed("this read an array that an earlier call had donated and deleted")
        return super().weigh()


def _traceback(error: BaseException) -> list[Place]:
    places, entry = [], error.__traceback__
    while entry is not None:
        places.append(place_of(entry.tb_frame.f_code, entry.tb_lasti, entry.tb_lineno))
        entry = entry.tb_next
    return places


def _passes_through(error: BaseException, fault: Place) -> bool:
    places = _traceback(error)
    if places and places[0].column < 0 and places[0].filename == fault.filename:
        # Python 3.10 gives only the line on which the failing expression starts. The first frame is
        # that of the guarded statement, which may start above the fault.
        return places[0].row <= fault.end_row
    return any(_overlap(place, fault) for place in places)


def _overlap(a: Place, b: Place) -> bool:
    if a.filename != b.filename:
        return False
    if a.column < 0:
        return b.row <= a.row <= b.end_row
    return (a.row, a.column) < (b.end_row, b.end_column) and (b.row, b.column) < (
        a.end_row,
        a.end_column,
    )


def _only_forwards(error: BaseException) -> bool:
    """Whether the user's frames in a traceback are wrappers that pass their arguments on."""
    entry = error.__traceback__
    while entry is not None:
        code = entry.tb_frame.f_code
        if files.is_users(code.co_filename) and not code.co_flags & inspect.CO_VARARGS:
            return False
        entry = entry.tb_next
    return True


def _is_traceable(leaf: object) -> bool:
    return values.is_array(leaf) or type(leaf) in (bool, int, float, complex)


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except Exception:
        return False
    return True
