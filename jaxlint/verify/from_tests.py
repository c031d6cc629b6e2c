"""Probe findings from within the project's tests, one file of tests to a process."""

import itertools
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from jaxlint.findings import Verification
from jaxlint.verify.agent.testing.batch import Batch, Errand, Test
from jaxlint.verify.child import Child, describe_exit
from jaxlint.verify.limits import POLL_SECONDS, START_SECONDS, breach
from jaxlint.verify.reaching import Reach
from jaxlint.verify.stage import AGENT, Record, Stage

_LOOKAHEAD = 5
_SPEAKS_OF_DEVICES = re.compile(r"\bdevices?\b")


@dataclass
class Inquiry:
    """How far the tests of one finding have got."""

    reach: Reach
    devices: int | None
    seconds: float
    """What is left of its time."""
    untried: list[Test]
    spare_devices: int | None = None
    """The host devices that it gets if a test turns out to need several."""
    verdict: Verification | None = None
    """From the test that reproduced it, or else from the first that reached it."""
    runs: int = 0
    troubles: list[str] = field(default_factory=list)

    @property
    def is_reproduced(self) -> bool:
        return self.verdict is not None and self.verdict.verdict == "reproduced"

    @property
    def is_open(self) -> bool:
        return bool(self.untried) and self.seconds > 0 and not self.is_reproduced

    def next_tests(self) -> list[Test]:
        """The best, and those close behind it that one process can run with it."""
        return [t for t in self.untried[:_LOOKAHEAD] if t.filename == self.untried[0].filename]


class _Run:
    def __init__(self, child: Child, batch: Batch, inquiries: Mapping[int, Inquiry]) -> None:
        self.child, self.batch, self._inquiries = child, batch, inquiries
        self.targets = [errand.target for errand in batch.errands]
        filename = batch.errands[0].tests[0].filename
        self._test = os.path.relpath(filename, batch.folder)
        """What is running, or the file while it is being collected."""
        self._wanted, self._names = self.targets, list[str]()
        self._since = self._progressed = time.monotonic()
        self._jax_version: str | None = None
        self._short_of_devices: set[int] = set()

    def hear(self, record: Record) -> None:
        match record["kind"]:
            case "jax":
                self._jax_version = record["version"]
            case "uncollected":
                self._blame(f"could not be collected: {record['problem']}")
            case "testing":
                self._test, self._wanted = record["test"], record["targets"]
                self._names.append(record["name"])
                self._since = time.monotonic()
            case "tested":
                self._charge(record["trouble"] and f"ended in {record['trouble']}")
            case "probed":
                self._progressed = time.monotonic()  # Its repeats have used the test's time.
                inquiry = self._inquiries[record["target"]]
                verdict = Verification(**record["result"], jax_version=self._jax_version)
                if verdict.verdict == "reproduced" or inquiry.verdict is None:
                    inquiry.verdict = verdict

    def _blame(self, trouble: str) -> None:
        for index in self._wanted:
            self._inquiries[index].troubles.append(f"`{self._test}` {trouble}")

    def _charge(self, trouble: str) -> None:
        if trouble:
            self._blame(trouble)
        if _SPEAKS_OF_DEVICES.search(trouble):
            self._short_of_devices.update(self._wanted)
        for index in self._wanted:
            self._inquiries[index].runs += 1
            self._inquiries[index].seconds -= time.monotonic() - self._since
        self._wanted, self._since = [], time.monotonic()

    def has_ended(self, status: int | None, timeout: float) -> bool:
        """`status` was read before the journal, so that no last record is missed."""
        limit = timeout if self._names else max(timeout, START_SECONDS)
        problem = breach(self.child, max(self._since, self._progressed) + limit, limit)
        if status is None and problem is None:
            return False
        self.child.end()
        was_cut_short = bool(self._names and self._wanted)
        if status is None or was_cut_short:
            self._charge(f"met the {problem}" if status is None else describe_exit(status))
        elif status and not self._names:
            self._blame(f"could not be run: {''.join(self.child.last_lines()[-1:])}")
        for errand in self.batch.errands:
            inquiry = self._inquiries[errand.target]
            started = [t for t in errand.tests if any(t.name in name for name in self._names)]
            # After one test has ended the process, the others still get their turn.
            done = started if was_cut_short and started else errand.tests
            inquiry.untried = [test for test in inquiry.untried if test not in done]
            if errand.target in self._short_of_devices and inquiry.devices != inquiry.spare_devices:
                inquiry.devices = inquiry.spare_devices
                inquiry.untried = list(dict.fromkeys([*errand.tests, *inquiry.untried]))
        return True


class TestRunner:
    def __init__(
        self, stage: Stage, python: str, inquiries: Mapping[int, Inquiry], timeout: float
    ) -> None:
        self._stage, self._python, self._timeout = stage, python, timeout
        self._inquiries = inquiries
        self._runs: dict[int, _Run] = {}
        self._numbers = itertools.count()
        self.backend: str | None = None

    def run(self, most_processes: int, progress: Callable[[str], None] | None) -> None:
        try:
            while (left := sum(each.is_open for each in self._inquiries.values())) or self._runs:
                while len(self._runs) < most_processes and (batch := self._next_batch()):
                    self._start(batch)
                if progress is not None:
                    total = len(self._inquiries)
                    progress(f"running tests: {total - left} of {total} findings done")
                time.sleep(POLL_SECONDS)
                self._poll()
        finally:
            for run in self._runs.values():
                run.child.end()

    def _next_batch(self) -> Batch | None:
        busy = {index for run in self._runs.values() for index in run.targets}
        free = {n: each for n, each in self._inquiries.items() if each.is_open and n not in busy}
        if (first := next(iter(free.values()), None)) is None:
            return None
        filename = first.untried[0].filename
        errands = [
            Errand(n, each.next_tests(), each.seconds, each.reach.clues)
            for n, each in free.items()
            if each.untried[0].filename == filename and each.devices == first.devices
        ]
        pending = (n for n, each in self._inquiries.items() if not each.is_reproduced)
        return Batch(first.reach.folder, errands, list(pending))

    def _start(self, batch: Batch) -> None:
        stage, devices = self._stage, self._inquiries[batch.errands[0].target].devices
        batch_file = str(stage.folder / f"batch-{next(self._numbers)}.json")
        batch.save(batch_file)
        command = [self._python, "-m", f"{AGENT}.testing", stage.plan_file, batch_file]
        child = Child(command, stage.probe_environment(devices))
        self._runs[child.pid] = _Run(child, batch, self._inquiries)

    def _poll(self) -> None:
        statuses = {pid: run.child.wait(0) for pid, run in self._runs.items()}
        for record in self._stage.new_records():
            if record["kind"] == "backend":
                self.backend = record["backend"][0]
            elif record["pid"] in self._runs:
                self._runs[record["pid"]].hear(record)
        for pid, status in statuses.items():
            if self._runs[pid].has_ended(status, self._timeout):
                del self._runs[pid]
