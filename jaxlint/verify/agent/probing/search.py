"""Try entries and inputs in turn until a finding is reproduced, and say how it went."""

from __future__ import annotations

import contextlib
import itertools
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .... import claims
from .. import files, internals
from ..hooks import Hooks
from ..loading import Loader
from ..plan import Target
from ..witnesses import witness_for
from ..witnesses.base import Witness
from ..witnesses.judgements import NOT_REACHED, summary
from . import blame
from .attempt import Attempt, Enough
from .conditions import TREE, mapped_trees, settings_for
from .entries import Entry, entries_for, entry_at
from .examples import Examples
from .guessing import Guess, corrections, odd_guesses, plain_guesses
from .inputs import Inventor, Members
from .results import Result, not_reproduced, reproduced
from .seatbelt import Refused
from .slicing import Slice

_MOST_CORRECTIONS = 60
_MOST_RETRIES = 3


class _Trial(NamedTuple):
    guess: Guess
    witness: Witness
    attempt: Attempt
    error: BaseException | None
    inventor: Inventor
    code: Slice

    @property
    def method(self) -> str:
        sources = " and ".join(dict.fromkeys(self.inventor.sources))
        return ", then ".join(self.attempt.steps) + f", after the call in {sources}" * bool(sources)

    @property
    def progress(self) -> tuple[object, ...]:
        """Greater for the trial that got further."""
        steps, counts = self.attempt.steps, self.witness.counts
        rows = () if self.error is None else blame.rows_of(self.error)
        building = 0 if self.attempt.is_calling else len(self.inventor.invented)
        return bool(counts["eager"] or counts["returned"]), len(steps), not building, building, rows

    @property
    def may_need_more(self) -> bool:
        """Whether it got to the finding, but perhaps with too few passes of a loop."""
        is_open = self.witness.judge().verdict == "unverified" and bool(self.witness.counts)
        return is_open and self.error is None and self.inventor.has_sizes

    @property
    def is_final(self) -> bool:
        """Whether other inputs would do no better."""
        is_clean = self.error is None and not self.witness.counts["raised another"]
        return is_clean or isinstance(self.error, (Refused, ImportError))


class Search:
    def __init__(
        self, target: Target, loader: Loader, hooks: Hooks, examples: Examples, seconds: float
    ) -> None:
        self._target, self._loader, self._hooks, self._examples = target, loader, hooks, examples
        self._deadline = time.monotonic() + seconds
        # To pass an option that the finding is about is the witness's business.
        is_raised = isinstance(target.claim, claims.Raises) and target.subject
        self._settings: dict[str, object] = {}
        self._members: Members = {}
        self._may_be_warm, self._was_cleared = True, False
        for place in () if is_raised else (*target.callers, target.call, target.span):
            self._settings |= settings_for(loader, place) if place else {}
        if target.claim in claims.KEY_CLAIMS:  # One leaf could not share its key.
            self._settings |= dict.fromkeys(mapped_trees(loader, target.span), TREE)

    def run(self) -> Result:
        trials: list[_Trial] = []
        for entry, trial in self._trials():
            is_confirmed = trial.witness.judge().verdict == "confirmed"
            if not is_confirmed or trial.inventor.liberties.may_explain(self._target, self._loader):
                trials.append(trial)
            elif (control := self._control(entry, trial)) is not None:
                return reproduced(trial.witness, trial.method, control, trial.attempt.was_repeated)
            if time.monotonic() > self._deadline:
                break
        return _not_reproduced(trials)

    def _trials(self) -> Iterator[tuple[Entry, _Trial]]:
        """The nearest entry runs the least code, so it gets half the time before any other."""
        entries = entries_for(self._loader, self._target, witness_for(self._target).is_inside_jit)
        history: dict[Entry, list[_Trial]] = {entry: [] for entry in entries}
        first = [self._series(entry, _first_guesses, history[entry]) for entry in entries]
        further = [self._series(entry, _further_guesses, history[entry]) for entry in entries]
        halfway = (time.monotonic() + self._deadline) / 2
        for found in itertools.chain(*first[:1], *further[:1]):
            yield found
            if time.monotonic() > halfway:
                break
        yield from itertools.chain(*first, *further)

    def _series(
        self, entry: Entry, guesses: Callable[[list[_Trial]], Iterator[Guess]], trials: list[_Trial]
    ) -> Iterator[tuple[Entry, _Trial]]:
        places = (self._target.span, *self._target.related)
        is_own = entry in (entry_at(self._loader, place) for place in places)
        for guess in () if trials and trials[-1].is_final else guesses(trials):
            for _ in range(_MOST_RETRIES):
                # Once the finding's own function is cleared, to repeat a caller blames its set-up.
                may_repeat = is_own or not self._was_cleared
                trial = self._try(entry, guess, may_repeat)
                self._was_cleared |= trial.witness.judge().verdict == "refuted"
                yield entry, trial
                if not trial.inventor.has_learnt or (
                    trial.is_final and trial.witness.counts["eager"]
                ):
                    break
            trials.append(trial)
            if trial.is_final:
                if trial.may_need_more:
                    yield entry, self._try(entry, guess._replace(is_large=True), may_repeat)
                break

    def _try(self, entry: Entry, guess: Guess, may_repeat: bool) -> _Trial:
        target = self._target
        inventor = Inventor(guess, self._examples, self._settings, self._members)
        witness = witness_for(target, probing=True)
        attempt = Attempt(witness, entry, inventor, witness.repeats_in_probes if may_repeat else 1)
        related = target.related if target.claim == claims.Misbehaves("goes-stale") else ()
        changers = [entry_at(self._loader, p) for p in related if p.filename == entry.filename]
        code, error = Slice(self._loader, entry.filename, guess.is_whole), None
        if witness.needs_cold_cache and self._may_be_warm and _has_shared_modules():
            internals.jax().clear_caches()
        self._hooks.active = {target.index: witness}
        try:
            with contextlib.suppress(Enough):
                attempt.run(code, list(dict.fromkeys(filter(None, changers))))
        except (Exception, SystemExit) as raised:
            error = raised
        finally:
            self._hooks.active = {}
        self._may_be_warm = bool(witness.counts.keys() - {"draws"})
        return _Trial(guess, witness, attempt, error, inventor, code)

    def _control(self, entry: Entry, trial: _Trial) -> str | None:
        """What shows that the invented inputs are not to blame, or None if they may be."""
        if not trial.witness.needs_a_trace:
            return trial.witness.facts.get("control", "")
        with internals.jax().disable_jit():
            counts = self._try(entry, trial.guess, may_repeat=False).witness.counts
        if counts["raised another"]:
            return None
        return "" if counts["raised"] else "with jit disabled it did not raise"


def _first_guesses(trials: list[_Trial]) -> Iterator[Guess]:
    """The caller adds the trial of each guess to `trials`."""
    first, *others = plain_guesses()
    yield first
    is_missing = isinstance(trials[-1].error, (NameError, KeyError))
    if trials[-1].code.is_partial and (is_missing or not trials[-1].code.is_loaded):
        yield first._replace(is_whole=True)
    base = trials[-1]
    if base.inventor.has_makers:
        yield base.guess._replace(uses_makers=True)
    if base.inventor.choices:
        yield from (each._replace(is_whole=base.guess.is_whole) for each in others)


def _further_guesses(trials: list[_Trial]) -> Iterator[Guess]:
    """Examples. Then corrections. Then blind variations."""
    plain = list(trials)
    base = next((trial for trial in plain if trial.guess.is_whole), plain[0])
    count = max(trial.inventor.examples for trial in plain)
    yield from (base.guess._replace(example=n) for n in range(count))
    first = [*trials[len(plain) :], *plain]
    yield from itertools.islice(_corrections(first, trials), _MOST_CORRECTIONS)
    choices = max(trial.inventor.choices for trial in first)
    for guess in odd_guesses():
        if guess.odd_one < choices:
            yield guess._replace(is_whole=base.guess.is_whole)


def _corrections(first: list[_Trial], trials: list[_Trial]) -> Iterator[Guess]:
    """For the failure that got furthest, and by turns for those that got equally far."""
    seen, left = set[object](), list[tuple[tuple[object, ...], list[Guess]]]()

    def consider(trial: _Trial) -> None:
        if trial.error is not None:
            symptom = trial.progress, blame.message_of(trial.error)[:80]
            named, omitted = trial.inventor.named, trial.inventor.omitted
            if symptom not in seen:
                seen.add(symptom)
                left.append((trial.progress, corrections(trial.guess, trial.error, named, omitted)))

    for trial in first:
        consider(trial)
    while any(guesses for _, guesses in left):
        progress, guesses = best = max((each for each in left if each[1]), key=lambda each: each[0])
        left.append(left.pop(next(n for n, each in enumerate(left) if each is best)))
        yield guesses.pop(0)
        if trials[-1].progress >= progress:
            consider(trials[-1])


def _has_shared_modules() -> bool:
    """Whether an earlier attempt may have compiled some of the user's functions already."""
    modules = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    filenames = (each.get("__file__") for each in modules if "__jaxlint_slice__" not in each)
    return any(isinstance(name, str) and files.is_users(name) for name in filenames)


def _not_reproduced(trials: list[_Trial]) -> Result:
    for trial in trials:
        if trial.witness.judge().verdict == "refuted":
            return not_reproduced(trial.witness, trial.method)
    for trial in trials:
        if trial.witness.judge().verdict == "confirmed":
            problem = f"it showed by {trial.method}, but an invented value may be the cause"
            return Result("unverified", f"no inputs: {problem}")
    for trial in trials:
        if trial.error is None and trial.witness.judge() != NOT_REACHED:
            return not_reproduced(trial.witness, trial.method)
    failures = [(trial.error, trial.method) for trial in trials if trial.error is not None]
    if not failures:
        return Result("unverified", "not reached by any call that the probe can make")
    error, method = next((f for f in failures if isinstance(f[0], Refused)), failures[0])
    if isinstance(error, Refused):
        return Result("unverified", f"side effect: {error}")
    if isinstance(error, ImportError):
        advice = "install it, or name the project's environment with `--python`"
        return Result("unverified", f"cannot import: {summary(error)}; {advice}")
    problem = f"{method or 'building its arguments'} raised {summary(error)}"
    return Result("unverified", f"no inputs: {problem}", error=summary(error))
