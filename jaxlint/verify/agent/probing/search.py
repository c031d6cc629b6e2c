"""Try entries and inputs in turn until a finding is reproduced, and say how it went."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .... import claims
from .. import files, internals
from ..hooks import Hooks
from ..loading import Loader
from ..plan import Target
from ..witnesses import witness_for
from ..witnesses.base import Witness
from ..witnesses.judgements import NOT_REACHED, WATCH_INSTEAD, summary
from .attempt import Attempt, Enough
from .entries import Entry, entries_for, entry_at
from .inputs import Guess, Inventor, guesses
from .seatbelt import Refused
from .slicing import Slice


class Result(NamedTuple):
    verdict: Literal["reproduced", "unverified"]
    reason: str
    calls: int | None = None
    compiles: int | None = None
    compile_seconds: float | None = None
    error: str = ""
    """What kept the probe from getting there, if an exception did."""


class _Trial(NamedTuple):
    witness: Witness
    attempt: Attempt
    error: BaseException | None
    choices: int

    @property
    def method(self) -> str:
        return ", then ".join(self.attempt.steps)


class Search:
    def __init__(self, target: Target, loader: Loader, hooks: Hooks, seconds: float) -> None:
        self._target, self._loader, self._hooks = target, loader, hooks
        self._deadline = time.monotonic() + seconds

    def run(self) -> Result:
        trials: list[_Trial] = []
        for entry, guess, trial in self._trials():
            if trial.witness.judge().verdict != "confirmed":
                trials.append(trial)
            elif (control := self._control(entry, guess, trial)) is not None:
                return _reproduced(trial, control)
        return _not_reproduced(trials)

    def _trials(self) -> Iterator[tuple[Entry, Guess, _Trial]]:
        target, was_cleared = self._target, False
        own = [entry_at(self._loader, place) for place in (target.span, *target.related)]
        for entry in entries_for(self._loader, target, witness_for(target).is_inside_jit):
            # Once the finding's own function is cleared, repeating a caller only blames its set-up.
            may_repeat = not was_cleared or entry in own
            choices = 0
            for guess in guesses():
                if time.monotonic() > self._deadline:
                    return
                if guess.odd_one >= choices:
                    continue
                trial = self._try(entry, guess, may_repeat)
                choices = trial.choices
                was_cleared |= trial.witness.judge().verdict == "refuted"
                yield entry, guess, trial
                is_settled = trial.error is None and not trial.witness.counts["raised another"]
                if is_settled or not choices or isinstance(trial.error, (Refused, ImportError)):
                    break

    def _try(self, entry: Entry, guess: Guess, may_repeat: bool) -> _Trial:
        target, inventor = self._target, Inventor(guess)
        witness = witness_for(target, probing=True)
        attempt = Attempt(witness, entry, inventor, witness.repeats_in_probes if may_repeat else 1)
        related = target.related if target.claim == claims.Misbehaves("goes-stale") else ()
        changers = [entry_at(self._loader, p) for p in related if p.filename == entry.filename]
        code, error = Slice(self._loader, entry.filename), None
        if witness.needs_cold_cache and _has_shared_modules():
            internals.jax().clear_caches()
        self._hooks.active = {target.index: witness}
        try:
            with contextlib.suppress(Enough):
                attempt.run(code, list(dict.fromkeys(filter(None, changers))))
        except (Exception, SystemExit) as raised:
            error = raised
        finally:
            self._hooks.active = {}
        return _Trial(witness, attempt, error, inventor.choices)

    def _control(self, entry: Entry, guess: Guess, trial: _Trial) -> str | None:
        """What shows that the invented inputs are not to blame, or None if they may be."""
        if not trial.witness.needs_a_trace:
            return trial.witness.facts.get("control", "")
        with internals.jax().disable_jit():
            counts = self._try(entry, guess, may_repeat=False).witness.counts
        if counts["raised another"]:
            return None
        return "" if counts["raised"] else "with jit disabled it did not raise"


def _has_shared_modules() -> bool:
    """Whether an earlier attempt may have compiled some of the user's functions already."""
    modules = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    filenames = (each.get("__file__") for each in modules if "__jaxlint_slice__" not in each)
    return any(isinstance(name, str) and files.is_users(name) for name in filenames)


def _result(verdict: Literal["reproduced", "unverified"], reason: str, witness: Witness) -> Result:
    if not witness.counts["calls"]:
        return Result(verdict, reason)
    counts = witness.counts
    return Result(verdict, reason, counts["calls"], counts["compiles"], witness.seconds)


def _reproduced(trial: _Trial, control: str) -> Result:
    witness = trial.witness
    is_assumed = trial.attempt.was_repeated and isinstance(witness.target.claim, claims.Recompiles)
    condition = "if this is called repeatedly: " * is_assumed
    notes = "; ".join(filter(None, (f"probed by {trial.method}", control)))
    return _result("reproduced", f"{condition}{witness.judge().reason}; {notes}", witness)


def _not_reproduced(trials: list[_Trial]) -> Result:
    for trial in trials:
        if (judgement := trial.witness.judge()).verdict == "refuted":
            reason = (
                f"not reproduced: {judgement.reason}; probed by {trial.method}; {WATCH_INSTEAD}"
            )
            return _result("unverified", reason, trial.witness)
    for trial in trials:
        if trial.error is None and (judgement := trial.witness.judge()) != NOT_REACHED:
            method = f"probed by {trial.method}; {WATCH_INSTEAD}"
            return _result(
                "unverified", f"not reproduced: {judgement.evidence}; {method}", trial.witness
            )
    failures = [(trial.error, trial.method) for trial in trials if trial.error is not None]
    if not failures:
        return Result(
            "unverified", f"not reached by any call that the probe can make; {WATCH_INSTEAD}"
        )
    error, method = next((f for f in failures if isinstance(f[0], Refused)), failures[0])
    if isinstance(error, Refused):
        return Result("unverified", f"side effect: {error}; {WATCH_INSTEAD}")
    if isinstance(error, ImportError):
        advice = "install it, or name the project's environment with `--python`"
        return Result("unverified", f"cannot import: {summary(error)}; {advice}")
    problem = f"{method or 'building its arguments'} raised {summary(error)}"
    return Result("unverified", f"no inputs: {problem}; {WATCH_INSTEAD}", error=summary(error))
