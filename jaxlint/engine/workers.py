"""Checking many files, here or in worker processes, so that no file's fault loses another's."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.config import Configs
from jaxlint.engine.checker import Checker
from jaxlint.engine.faults import internal_error
from jaxlint.engine.workspace import digest_of_names
from jaxlint.findings import Finding
from jaxlint.source import on_big_stack
from jaxlint.source.areas import Search

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_FILES_PER_WORKER = 8  # With fewer, a worker spends its time parsing what another has parsed.
_MOST_WORKERS = 60  # Windows cannot wait on many more.
_FILES_IN_FLIGHT = 2  # A worker never waits for its next file.
_BLOCKS_BEFORE_COLLECTING = 3_000_000  # About 250 MB.
_BLOCKS_BEFORE_RETIRING = 5_000_000  # About 370 MB.
_SIZE_OF_A_LARGE_INDEX = 10_000_000  # In characters of source.
_CHARACTERS_PER_BLOCK = 2


class Wanted(NamedTuple):
    fixes: bool
    inputs: bool
    """Whether to say what the findings rest on, which only the cache needs."""


class Outcome(NamedTuple):
    filename: str
    findings: list[Finding]
    digests: dict[str, str]
    """The digest of each dependency, as it was read."""
    searches: dict[Search, tuple[str, str]]
    """For each search: the digest of its area, and that of the names that it found."""
    is_complete: bool = True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_each(
    files: Sequence[str], checker: Checker, jobs: int, wanted: Wanted
) -> Iterator[Outcome]:
    """Yield one outcome for each file, in any order. With no jobs, all is done in this process."""
    count = min(jobs, len(files) // _FILES_PER_WORKER or 1, _MOST_WORKERS)
    left = dict.fromkeys(files)
    if files and count:  # Even one file goes to a worker, as the parser is native code.
        with suppress(OSError):  # No more processes can be started: the rest is checked here.
            for outcome in _check_in_workers(files, checker.configs, count, wanted):
                del left[outcome.filename]
                yield outcome
    yield from _check_here(iter(left), checker, wanted)


def _check_here(files: Iterator[str], checker: Checker, wanted: Wanted) -> Iterator[Outcome]:
    # Parsing makes millions of objects, and the collector's own schedule scans them over and over.
    was_enabled = gc.isenabled()
    gc.disable()
    threshold = sys.getallocatedblocks() + _BLOCKS_BEFORE_COLLECTING
    try:
        for index, filename in enumerate(files):
            if sys.getallocatedblocks() > threshold:
                gc.collect()
                threshold = max(threshold, sys.getallocatedblocks() * 5 // 4)
            elif index:
                gc.collect(0)  # What the last file left, while it is still in the CPU's cache.
            yield _outcome(filename, checker, wanted)
    finally:
        if was_enabled:
            gc.enable()


def _outcome(filename: str, checker: Checker, wanted: Wanted) -> Outcome:
    checked, workspace = checker.check(filename, wanted.fixes), checker.workspace
    if not wanted.inputs:
        return Outcome(filename, checked.findings, {}, {}, checked.is_complete)
    digests = {path: workspace.digest(path) for path in checked.dependencies}
    searches = {
        search: (workspace.area_digest(search.area), digest_of_names(found))
        for search, found in checked.searches
    }
    return Outcome(filename, checked.findings, digests, searches, checked.is_complete)


def _serve(pipe: Connection, parent_end: Connection, configs: Configs, wanted: Wanted) -> None:
    parent_end.close()  # Or the worker would outlive a parent that is killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.getallocatedblocks():  # Under another allocator, it cannot tell when to retire.
        gc.disable()
    with suppress(EOFError, OSError):
        on_big_stack(_answer, pipe, Checker(configs), wanted)  # One thread will do for every file.


def _answer(pipe: Connection, checker: Checker, wanted: Wanted) -> None:
    """A worker never collects its garbage, which would take a quarter of its time. It retires."""
    limit = sys.getallocatedblocks() + _BLOCKS_BEFORE_RETIRING
    for filename in iter(pipe.recv, None):
        outcome = _outcome(filename, checker, wanted)
        # A large index fills the limit by itself, and each successor would have to build it again.
        allowance = max(0, checker.indexed_size - _SIZE_OF_A_LARGE_INDEX) // _CHARACTERS_PER_BLOCK
        pipe.send((outcome, sys.getallocatedblocks() > limit + allowance))


class _Worker:
    """A process, with a run of neighbouring files: they mostly import the same others."""

    def __init__(self, files: deque[str], configs: Configs, wanted: Wanted) -> None:
        import multiprocessing

        self.waiting = files
        self.sent: deque[str] = deque()
        self.pipe, far_end = multiprocessing.Pipe()
        forking = sys.platform == "linux"
        context = multiprocessing.get_context("fork") if forking else multiprocessing
        self.process = context.Process(
            target=_serve, args=(far_end, self.pipe, configs, wanted), daemon=True
        )
        with far_end:
            self.process.start()

    def take_over_if_idle(self, workers: Sequence[_Worker]) -> None:
        """Take the far half of the longest queue."""
        if not (self.waiting or self.sent):
            busiest = max((each.waiting for each in workers), key=len)
            self.waiting.extendleft([busiest.pop() for _ in range(len(busiest) // 2)])

    def feed(self) -> None:
        while self.waiting and len(self.sent) < _FILES_IN_FLIGHT:
            self.sent.append(self.waiting.popleft())
            with suppress(OSError):  # If it has died, reading from it will tell.
                self.pipe.send(self.sent[-1])

    def obituary(self) -> Outcome:
        """Blame the file that it was checking."""
        self.process.join()
        status, filename = self.process.exitcode or 0, self.sent.popleft()
        how = signal.strsignal(-status) if status < 0 else f"exit code {status}"
        fault = internal_error(filename, f"the process that was checking this file died ({how})")
        return Outcome(filename, [fault], {}, {})

    def stop(self) -> None:
        """The files that it has not answered for go back to wait."""
        self.waiting.extendleft(reversed(self.sent))
        self.sent.clear()
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _check_in_workers(
    files: Sequence[str], configs: Configs, count: int, wanted: Wanted
) -> Iterator[Outcome]:
    from multiprocessing.connection import wait

    workers: list[_Worker] = []
    try:
        for index in range(count):
            run = files[len(files) * index // count : len(files) * (index + 1) // count]
            workers.append(_Worker(deque(run), configs, wanted))
        while True:
            for worker in workers:
                worker.take_over_if_idle(workers)
                worker.feed()
            busy = [worker.pipe for worker in workers if worker.sent]
            if not busy:
                return
            ready = wait(busy)
            for worker in [each for each in workers if each.pipe in ready]:
                try:
                    outcome, is_spent = worker.pipe.recv()
                    worker.sent.popleft()
                except (EOFError, OSError):
                    outcome, is_spent = worker.obituary(), True
                yield outcome
                if is_spent:
                    worker.stop()
                    worker.take_over_if_idle(workers)
                    workers.remove(worker)
                    if worker.waiting:
                        workers.append(_Worker(worker.waiting, configs, wanted))
    finally:
        for worker in workers:
            worker.stop()
