"""The open files, and keeping their findings up to date, with no wait on the event loop."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from jaxlint.config import Configs
from jaxlint.engine import Checker
from jaxlint.engine.changes import DiskWatch
from jaxlint.engine.faults import internal_error, is_internal_error
from jaxlint.findings import Finding, Span, Verification
from jaxlint.server import tasks
from jaxlint.server.buffers import Buffer
from jaxlint.server.pool import JobFailed, Pool
from jaxlint.server.tasks import Report
from jaxlint.server.threads import in_thread, is_set_within
from jaxlint.source import Document

_DISK_INTERVAL_SECONDS = 1.0
_DISK_PATIENCE_SECONDS = 0.3
_REST_PER_LOOK = 20  # In a huge project, looking takes at most a twentieth of a core.

T = TypeVar("T")
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class OpenFile:
    """One version of a file or a notebook."""

    document: Document
    buffers: Mapping[int | None, Buffer]
    """By cell number. A plain file has the one key None."""
    report: Report | None = None
    verdicts: dict[tuple[str, Span], Verification] = field(default_factory=dict)
    due: asyncio.Event = field(default_factory=asyncio.Event)
    """Cuts short the wait for more typing."""
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """It has its first report, or else it never will."""
    outdated: asyncio.Event = field(default_factory=asyncio.Event)
    checking: asyncio.Task[None] | None = None
    answers: dict[object, asyncio.Task[Any]] = field(default_factory=dict)

    @property
    def filename(self) -> str:
        return self.document.filename

    @property
    def findings(self) -> list[Finding]:
        return self.report.findings if self.report else []

    def retire(self) -> None:
        for task in filter(None, (self.checking, *self.answers.values())):
            task.cancel()
        self.settled.set()


class Session:
    def __init__(self, on_report: Callable[[OpenFile, Report | None], None]) -> None:
        """`on_report` hears of each new report, along with this version's last one."""
        self.files: dict[str, OpenFile] = {}
        self._on_report = on_report
        self._pool = Pool()
        self._watching: asyncio.Task[None] | None = None
        self._look_now, self._looked = asyncio.Event(), asyncio.Event()
        self._disk = DiskWatch(Configs)
        self._unwatched: dict[str, Report] = {}

    def put(self, document: Document, buffers: Mapping[int | None, Buffer], delay: float) -> None:
        """Take a new version of a file, and check it once it has been left alone for `delay`."""
        if previous := self.files.pop(document.filename, None):
            previous.retire()
        self._pool.overlay(document)
        self._outdate_all()
        file = self.files[document.filename] = OpenFile(document, buffers)
        if not previous:  # Its project may have changed while no file of it was open.
            self._look_now.set()
        wait = (file.due, delay) if previous else (self._looked, _DISK_PATIENCE_SECONDS)
        file.checking = asyncio.create_task(self._keep_checked(file, *wait))
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch_disk())

    def close(self, filename: str) -> None:
        if file := self.files.pop(filename, None):
            file.retire()
            self._pool.drop_overlay(filename)
            self._outdate_all()

    def saved(self, filename: str | None) -> None:
        if file := self.files.get(filename or ""):
            file.due.set()
            if any(map(is_internal_error, file.findings)):
                file.outdated.set()
        self._outdate_all(but=file)

    def changed_on_disk(self, paths: Collection[str]) -> None:
        self._pool.forget(paths)
        self._outdate_all(even_failed=any(path.endswith(".toml") for path in paths))

    def look_at_disk(self) -> None:
        self._look_now.set()

    def stop(self) -> None:
        while self.files:
            self.files.popitem()[1].retire()
        self._pool.stop()

    def find(self, uri: str) -> tuple[OpenFile, int | None] | None:
        """The open file that has a buffer of this name, and the buffer's cell."""
        for file in self.files.values():
            for cell, buffer in file.buffers.items():
                if buffer.uri == uri:
                    return file, cell
        return None

    async def ask(self, task: Callable[[Checker, str], T], file: OpenFile) -> T | None:
        """The result of a task, which is kept. None if it fails, or the file changes first."""
        if self.files.get(file.filename) is not file:
            return None
        if task not in file.answers:
            file.answers[task] = asyncio.create_task(self._attempt(task, file.filename))
        answer: asyncio.Task[T | None] = file.answers[task]
        await asyncio.wait([answer])
        return None if answer.cancelled() else answer.result()

    async def _attempt(self, task: Callable[[Checker, str], T], filename: str) -> T | None:
        try:
            return await self._pool.run(task, filename)
        except JobFailed as error:
            _log.error("%s: %s", filename, error)
            return None

    def _outdate_all(self, but: OpenFile | None = None, even_failed: bool = False) -> None:
        """Findings rest on callers as well as on imports, so any change may move any of them.

        A file that hung or crashed a worker would only do so again.
        """
        for file in self.files.values():
            if file is not but and (even_failed or not any(map(is_internal_error, file.findings))):
                file.outdated.set()
                file.answers = {t: each for t, each in file.answers.items() if not each.done()}

    async def _keep_checked(self, file: OpenFile, start: asyncio.Event, delay: float) -> None:
        await is_set_within(start, delay)
        while True:
            before = file.report
            try:
                file.report = await self._pool.run(
                    tasks.check, file.filename, before is None, on_start=file.outdated.clear
                )
            except JobFailed as error:
                file.report = Report([internal_error(file.filename, str(error))], {})
                file.outdated.clear()
            self._unwatched[file.filename] = file.report
            file.settled.set()
            try:
                self._on_report(file, before)
            except Exception:
                _log.exception("cannot report on %s", file.filename)
            await file.outdated.wait()

    async def _watch_disk(self) -> None:
        """Not every editor will watch files for a server."""
        while self.files:
            self._look_now.clear()
            looked, self._looked = self._looked, asyncio.Event()
            reports, self._unwatched = self._unwatched.values(), {}
            try:
                changed = await in_thread(self._look, list(self.files), reports)
            except (OSError, ValueError) as error:  # The working directory is gone, say.
                _log.debug("cannot look at the disk: %s", error)
            else:
                if changed is not None:
                    self.changed_on_disk(changed)
            looked.set()
            pause = max(_DISK_INTERVAL_SECONDS, _REST_PER_LOOK * self._disk.cost_seconds)
            await is_set_within(self._look_now, pause)

    def _look(self, filenames: list[str], reports: Collection[Report]) -> list[str] | None:
        for report in reports:
            self._disk.add(report.dependencies, report.read_since_ns)
        return self._disk.changes(filenames)
