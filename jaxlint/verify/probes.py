"""Probe findings in worker processes, each probe under limits of time and memory."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jaxlint.findings import Finding, Verification
from jaxlint.verify.agent.plan import Backend
from jaxlint.verify.agent.witnesses.judgements import WATCH_INSTEAD
from jaxlint.verify.child import Child, describe_exit
from jaxlint.verify.environment import NATIVE_HINT, CannotVerify, may_need_accelerator, require_jax
from jaxlint.verify.stage import AGENT, Record, Stage, staged
from jaxlint.verify.targets import Documents, read_notebooks, sources_of, targets_of, with_verdicts

DEFAULT_TIMEOUT = 30.0
_POLL_SECONDS = 0.05
_START_SECONDS = 120
_MEMORY_BYTES = 4 << 30
_FINDINGS_PER_WORKER = 8
"""Another worker has to import JAX again, which costs about as much as this many probes."""
_MOST_WORKERS = 4
_SEARCH_SHARE = 0.6
"""A search starts no new attempt after this share of its time, so as to end with an answer."""


@dataclass(frozen=True)
class Probe:
    python: str
    checked: Sequence[str] = ()
    """The files that were linted."""
    timeout: float = DEFAULT_TIMEOUT
    """Seconds for each finding."""
    jobs: int = 1
    progress: Callable[[str], None] | None = None
    backend: Backend = "cpu"


class Probed(NamedTuple):
    findings: list[Finding]
    was_interrupted: bool
    backend: str | None
    """The platform that ran, if anything was compiled."""


class _Worker:
    """Probes a share of the findings, in a new process whenever the last one had to be ended."""

    def __init__(self, stage: Stage, request: Probe, pending: list[int]) -> None:
        self._stage, self._request = stage, request
        self.pending = pending
        self.verdicts: dict[int, Verification] = {}
        self._jax_version: str | None = None
        self.backend: str | None = None
        self._start()

    def _start(self) -> None:
        stage, request = self._stage, self._request
        seconds = str(request.timeout * _SEARCH_SHARE)
        arguments = [stage.plan_file, seconds, *map(str, self.pending)]
        scratch = stage.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        environment = stage.environment() | {"TMPDIR": str(scratch), "MPLBACKEND": "agg"}
        command = [request.python, "-m", f"{AGENT}.probing", *arguments]
        self.child = Child(command, environment)
        self._is_probing = False
        self._deadline = time.monotonic() + _START_SECONDS

    def hear(self, record: Record) -> None:
        if record["kind"] == "jax" and record["pid"] == self.child.pid:
            self._jax_version = record["version"]
        elif record["kind"] == "backend":
            self.backend = record["backend"][0]
        elif record.get("target") not in self.pending:
            return
        elif record["kind"] == "probing":
            self._is_probing = True
            self._deadline = time.monotonic() + self._request.timeout
        elif record["kind"] == "probed":
            self.pending.remove(record["target"])
            result = Verification(**record["result"], jax_version=self._jax_version)
            is_forced = self._request.backend == "cpu"
            if is_forced and may_need_accelerator(record["error"]):
                result = result._replace(reason=f"{result.reason}; {NATIVE_HINT}")
            self.verdicts[record["target"]] = result

    def enforce_limits(self, status: int | None) -> None:
        """`status` was read before the journal, so that no last record is missed."""
        if not self.pending:
            return
        if status is not None:
            problem = f"crash: the probe {describe_exit(status)}"
        elif time.monotonic() > self._deadline:
            problem = f"time limit: no answer in {self._request.timeout:g} s (see `--timeout`)"
        elif self.child.resident_bytes() > _MEMORY_BYTES:
            problem = f"memory limit: the probe used over {_MEMORY_BYTES >> 30} GB"
        else:
            return
        self.child.end()
        if not self._is_probing:
            why = "".join(self.child.last_lines()[-1:]) or problem
            raise CannotVerify(f"{self._request.python} could not start JAX: {why}")
        reason = f"{problem}; {WATCH_INSTEAD}"
        verdict = Verification("unverified", reason, jax_version=self._jax_version)
        self.verdicts[self.pending.pop(0)] = verdict
        if self.pending:
            self._start()


def probe(findings: Sequence[Finding], documents: Documents, request: Probe) -> Probed:
    require_jax(request.python)
    targets = targets_of(findings, documents)
    indices = [target.index for target in targets]
    most = _MOST_WORKERS if request.backend == "cpu" else 1  # One process fills an accelerator.
    count = min(request.jobs, most, -(-len(indices) // _FINDINGS_PER_WORKER))
    workers: list[_Worker] = []
    was_interrupted = False
    with staged(request.backend) as stage:
        checked = {*request.checked, *(finding.span.filename for finding in findings)}
        cells = read_notebooks((each.span.filename for each in findings), documents)[1]
        stage.write_plan(targets, sorted(checked), sources_of(findings, documents), cells)
        try:
            for n in range(count):
                share = indices[n * len(indices) // count : (n + 1) * len(indices) // count]
                workers.append(_Worker(stage, request, share))
            _supervise(workers, stage, request, len(indices))
        except KeyboardInterrupt:
            was_interrupted = True
        finally:
            for worker in workers:
                worker.child.end()
    verdicts = dict.fromkeys(indices, Verification("unverified", "interrupted: run it again"))
    for worker in workers:
        verdicts |= worker.verdicts
    backend = next(filter(None, (worker.backend for worker in workers)), None)
    return Probed(with_verdicts(findings, verdicts), was_interrupted, backend)


def _supervise(workers: list[_Worker], stage: Stage, request: Probe, total: int) -> None:
    while pending := sum(len(worker.pending) for worker in workers):
        if request.progress is not None:
            request.progress(f"probing: {total - pending} of {total} findings done")
        time.sleep(_POLL_SECONDS)
        statuses = [worker.child.wait(0) for worker in workers]
        for record in stage.new_records():
            for worker in workers:
                worker.hear(record)
        for worker, status in zip(workers, statuses, strict=True):
            worker.enforce_limits(status)
