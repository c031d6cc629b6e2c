"""Probe findings on invented inputs in worker processes, each under limits of time and memory."""

import time
from collections.abc import Callable
from typing import NamedTuple

from jaxlint.findings import Verification
from jaxlint.verify.child import Child, describe_exit
from jaxlint.verify.environment import CannotVerify
from jaxlint.verify.limits import POLL_SECONDS, START_SECONDS, breach
from jaxlint.verify.stage import AGENT, Record, Stage

_FINDINGS_PER_WORKER = 8
"""Another worker has to import JAX again, which costs about as much as this many probes."""
_SEARCH_SHARE = 0.6
"""A search starts no new attempt after this share of its time, so as to end with an answer."""


class Answer(NamedTuple):
    verdict: Verification
    error: str = ""
    """What kept the probe from getting there, if an exception did."""


class Workers:
    def __init__(self, stage: Stage, python: str, timeout: float) -> None:
        self.stage, self.python, self.timeout = stage, python, timeout
        self.answers: dict[int, Answer] = {}
        self.backend: str | None = None

    def run(
        self,
        indices: list[int],
        most_processes: int,
        progress: Callable[[str], None] | None,
        devices: int | None = None,
    ) -> None:
        total, workers = len(indices), list[_Worker]()
        count = min(most_processes, -(-total // _FINDINGS_PER_WORKER))
        try:
            for n in range(count):
                share = indices[n * total // count : (n + 1) * total // count]
                workers.append(_Worker(self, share, devices))
            while pending := sum(len(worker.pending) for worker in workers):
                if progress is not None:
                    progress(f"probing: {total - pending} of {total} findings done")
                time.sleep(POLL_SECONDS)
                statuses = [worker.child.wait(0) for worker in workers]
                for record in self.stage.new_records():
                    for worker in workers:
                        worker.hear(record)
                for worker, status in zip(workers, statuses, strict=True):
                    worker.enforce_limits(status)
        finally:
            for worker in workers:
                worker.child.end()

    def note(self, index: int, answer: Answer) -> None:
        """A second try counts only if it succeeds."""
        if index not in self.answers or answer.verdict.verdict == "reproduced":
            self.answers[index] = answer


class _Worker:
    """Probes a share of the findings, in a new process whenever the last one had to be ended."""

    def __init__(self, team: Workers, pending: list[int], devices: int | None) -> None:
        self._team, self._devices = team, devices
        self.pending = pending
        self._jax_version: str | None = None
        self._start()

    def _start(self) -> None:
        team = self._team
        seconds = str(team.timeout * _SEARCH_SHARE)
        arguments = [team.stage.plan_file, seconds, *map(str, self.pending)]
        command = [team.python, "-m", f"{AGENT}.probing", *arguments]
        self.child = Child(command, team.stage.probe_environment(self._devices))
        self._is_probing = False
        self._deadline = time.monotonic() + START_SECONDS

    def hear(self, record: Record) -> None:
        if record["kind"] == "jax":
            self._jax_version = record["version"]
        elif record["kind"] == "backend":
            self._team.backend = record["backend"][0]
        elif record.get("target") not in self.pending:
            return
        elif record["kind"] == "probing":
            self._is_probing = True
            self._deadline = time.monotonic() + self._team.timeout
        elif record["kind"] == "probed":
            self.pending.remove(record["target"])
            verdict = Verification(**record["result"], jax_version=self._jax_version)
            self._team.note(record["target"], Answer(verdict, record["error"]))

    def enforce_limits(self, status: int | None) -> None:
        """`status` was read before the journal, so that no last record is missed."""
        if not self.pending:
            return
        problem = breach(self.child, self._deadline, self._team.timeout)
        if status is not None:
            problem = f"crash: the probe {describe_exit(status)}"
        if problem is None:
            return
        self.child.end()
        if not self._is_probing:
            why = "".join(self.child.last_lines()[-1:]) or problem
            raise CannotVerify(f"{self._team.python} could not start JAX: {why}")
        verdict = Verification("unverified", problem, jax_version=self._jax_version)
        self._team.note(self.pending.pop(0), Answer(verdict))
        if self.pending:
            self._start()
