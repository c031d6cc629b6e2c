"""The worker processes, and which job each runs when.

One worker is the rule, since it has parsed the most. Another starts only when a job has held up
the queue for long. A job cannot be interrupted, so one that is no longer wanted gets a little time
to finish, which saves what its worker knows, and then the worker is killed.
"""

import asyncio
import pickle
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from jaxlint.engine import Checker
from jaxlint.server.threads import in_thread
from jaxlint.server.worker import COMMAND, Answer, Request
from jaxlint.source import Document

TIME_LIMIT_SECONDS = 120.0
_PATIENCE_SECONDS = 1.0  # How long a job may hold up the others. Each further worker triples it.
_START_SECONDS = 2.0  # A worker's first job has this much longer, for imports and the index.
_GRACE_SECONDS = (2.0, 30.0)  # The least and the most time that an unwanted job is given.
_LULL_SECONDS = 0.4  # Jobs that are not urgent wait this long after an edit, as more may follow.
_TICK_SECONDS = 0.05
_MOST_IDLE = 2

T = TypeVar("T")


class JobFailed(Exception):
    """The message says why a job has no result."""


@dataclass(eq=False)
class _Job:
    task: Callable[[Checker, str], Any]
    filename: str
    is_urgent: bool
    on_start: Callable[[], None]
    result: asyncio.Future[Any]
    started: float = 0.0

    def age(self) -> float:
        return time.monotonic() - self.started

    def fail(self, why: str) -> None:
        if not self.result.done():
            self.result.set_exception(JobFailed(why))


class _Worker:
    def __init__(self, overlays: dict[str, Document]) -> None:
        self.changes: dict[str, Document | None] = dict(overlays)
        self.job: _Job | None = None
        self.is_new = True
        no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        self.process = subprocess.Popen(
            COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=no_window
        )

    def ask(self, request: Request) -> Answer | None:
        """Block until the answer comes, or give None if the process ends."""
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(pickle.dumps(request))
            self.process.stdin.flush()
            answer: Answer = pickle.load(self.process.stdout)
            return answer
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.process.kill()
            self.bury()
            return None

    def bury(self) -> None:
        with suppress(OSError), self.process:  # Closes the pipes, and waits.
            pass


class Pool:
    def __init__(self) -> None:
        self._overlays: dict[str, Document] = {}
        self._workers: list[_Worker] = []  # The oldest first.
        self._waiting: list[_Job] = []
        self._grace: dict[str, float] = {}
        self._edited = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._conversations: set[asyncio.Task[None]] = set()

    def overlay(self, document: Document) -> None:
        self._overlays[document.filename] = document
        self._edited = time.monotonic()
        self.forget([document.filename])

    def drop_overlay(self, filename: str) -> None:
        self._overlays.pop(filename, None)
        self.forget([filename])

    def forget(self, filenames: Iterable[str]) -> None:
        """Each worker hears of it with its next job."""
        changes = {filename: self._overlays.get(filename) for filename in filenames}
        for worker in self._workers:
            worker.changes |= changes

    async def run(
        self,
        task: Callable[[Checker, str], T],
        filename: str,
        is_urgent: bool = True,
        on_start: Callable[[], None] = lambda: None,
    ) -> T:
        """Run a task on the files as they are when it starts. Raises `JobFailed`."""
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.insert(0, _Job(task, filename, is_urgent, on_start, result))
        self._dispatch()
        return await result

    def stop(self) -> None:
        self._waiting.clear()
        for worker in list(self._workers):
            self._kill(worker)

    def _dispatch(self) -> None:
        for worker in list(self._workers):
            self._inspect(worker)
        for spare in [each for each in self._workers if not each.job][_MOST_IDLE:]:
            self._kill(spare)
        self._waiting = [job for job in self._waiting if not job.result.done()]
        for job in sorted(self._waiting, key=lambda job: not job.is_urgent):
            try:
                if chosen := self._worker_for(job):
                    self._start(chosen, job)
            except OSError as error:
                job.fail(f"no process could be started to check this file ({error})")
        if self._timer:
            self._timer.cancel()
        if self._waiting or any(each.job for each in self._workers):
            self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._dispatch)

    def _inspect(self, worker: _Worker) -> None:
        if (job := worker.job) is None:
            if worker.process.poll() is not None:  # No file is to blame for this.
                self._kill(worker)
        elif job.age() > TIME_LIMIT_SECONDS:
            job.fail(f"the check of this file did not end within {TIME_LIMIT_SECONDS:g} seconds")
            self._kill(worker)
        elif job.result.cancelled():
            grace = self._grace.get(job.filename, _GRACE_SECONDS[0])
            if job.age() > grace + _START_SECONDS * worker.is_new:
                # Or steady typing would keep a file that is merely slow from ever being checked.
                self._allow(job.filename, 2 * grace)
                self._kill(worker)

    def _allow(self, filename: str, seconds: float) -> None:
        self._grace[filename] = min(max(seconds, _GRACE_SECONDS[0]), _GRACE_SECONDS[1])

    def _worker_for(self, job: _Job) -> _Worker | None:
        busy = [(each.job, each.is_new) for each in self._workers if each.job]
        if any(other.filename == job.filename for other, _ in busy):
            return None
        if not job.is_urgent and time.monotonic() - self._edited < _LULL_SECONDS:
            return None
        idle = next((each for each in self._workers if not each.job), None)
        if busy and not (idle and job.is_urgent):
            patience = _PATIENCE_SECONDS * (1 if idle else 3 ** (len(busy) - job.is_urgent))
            if any(other.age() < patience + _START_SECONDS * is_new for other, is_new in busy):
                return None
        if idle is None:
            self._workers.append(idle := _Worker(self._overlays))
        return idle

    def _start(self, worker: _Worker, job: _Job) -> None:
        self._waiting.remove(job)
        request = Request(job.task, job.filename, worker.changes, TIME_LIMIT_SECONDS)
        worker.job, worker.changes, job.started = job, {}, time.monotonic()
        job.on_start()
        conversation = asyncio.create_task(self._converse(worker, job, request))
        self._conversations.add(conversation)
        conversation.add_done_callback(self._conversations.discard)

    async def _converse(self, worker: _Worker, job: _Job, request: Request) -> None:
        answer = await in_thread(worker.ask, request)
        worker.job, worker.is_new = None, False
        if answer is None:
            ending = f"exit code {worker.process.returncode}"
            job.fail(f"the process that was checking this file died ({ending})")
        elif answer.fault:
            job.fail(answer.fault)
            self._kill(worker)  # What it was building may be half made.
        else:
            self._allow(job.filename, 2 * job.age())
            if not job.result.done():
                job.result.set_result(answer.result)
        self._dispatch()

    def _kill(self, worker: _Worker) -> None:
        if worker in self._workers:
            self._workers.remove(worker)
        worker.process.kill()
        if not worker.job:  # Otherwise the thread that waits for its answer does this.
            threading.Thread(target=worker.bury, daemon=True).start()
