"""`jaxlint.watch`: the compile table of a block of code, in the calling process.

    with jaxlint.watch() as run:
        train()
    print(run)

It only listens: JAX is not imported, no code is rewritten, and the backend is left alone.
"""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from typing import Any

from jaxlint.findings import Finding, Span
from jaxlint.report import compiles as table
from jaxlint.source import Document
from jaxlint.verify.agent import files, internals
from jaxlint.verify.agent.events import Event
from jaxlint.verify.agent.importing import when_imported
from jaxlint.verify.agent.monitor import Build, describe_backend, monitor
from jaxlint.verify.agent.plan import Place
from jaxlint.verify.agent.stack import Stack
from jaxlint.verify.observed import LARGE_CONSTANT_BYTES, link_by_position, observe
from jaxlint.verify.recording import Recording
from jaxlint.verify.table import Profile, tabulate
from jaxlint.verify.targets import span_of


class Run:
    """What was traced and compiled in a `watch` block, or has been so far. `str` is the table."""

    _all_rows = "`run.as_text(top=0)`"

    def __init__(
        self, linted: Sequence[Finding] = (), large_constant_bytes: float = LARGE_CONSTANT_BYTES
    ) -> None:
        self._linted, self._large_constant_bytes = linted, large_constant_bytes
        self._recording = Recording()
        self._started = self._ended = 0.0
        self._backend: tuple[str | None, int] = None, 1

    @property
    def compiles(self) -> int:
        """The programs that XLA compiled, eager operations included."""
        return self._recording.compiles

    @property
    def wall_seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._started

    @property
    def seconds(self) -> float:
        """The time that went into tracing, lowering and XLA."""
        return sum(build.seconds for build in self._recording.builds)

    @property
    def avoidable_seconds(self) -> float:
        """The part of `seconds` that went into compiling functions again."""
        return self._summarise()[0].avoidable_seconds

    def as_text(self, top: int = table.DEFAULT_ROWS) -> str:
        """The table of the `top` costliest call sites, or of all if that is 0."""
        profile = self._summarise()[0]
        return table.as_text(profile, _count(top), False, self._all_rows).rstrip("\n")

    def as_json(self) -> str:
        """What `jaxlint verify --compiles-json` writes."""
        return table.as_json(self._summarise()[0])

    def as_html(self) -> str:
        """What `jaxlint verify --html` writes."""
        from jaxlint.report.html import page

        profile, observed = self._summarise()
        return page(profile, [*self._linted, *observed], read_document, "jaxlint.watch()")

    def __str__(self) -> str:
        return self.as_text()

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(self.as_text())

    def _summarise(self) -> tuple[Profile, list[Finding]]:
        rows = tabulate(self._recording.builds)
        for row in rows:
            row.span = row.origin.site and _locate(row.origin.site)
        link_by_position(rows, self._linted)
        version = internals.jax().__version__ if monitor.is_attached else None
        profile = Profile(rows, self._started, self.wall_seconds, version, *self._backend)
        return profile, observe(profile, _locate, self._large_constant_bytes)

    def _hear(self, event: Event, build: Build, stack: Stack) -> None:
        self._recording.add(os.getpid(), event, [])
        if build.is_compiled and self._backend[0] is None:
            self._backend = describe_backend()

    def _settle(self, build: int) -> None:
        self._recording.settle(os.getpid(), build)


def watch() -> contextlib.AbstractContextManager[Run]:
    """Record what JAX traces and compiles within a `with` block, on any thread."""
    return recorded(Run())


@contextlib.contextmanager
def recorded(run: Run) -> Iterator[Run]:
    monitor.listen()
    monitor.subscribers.append(run._hear)
    monitor.cached_calls.subscribers.append(run._settle)
    run._started = time.monotonic()
    try:
        yield run
    finally:
        run._ended = time.monotonic()
        monitor.subscribers.remove(run._hear)
        monitor.cached_calls.subscribers.remove(run._settle)
        if not monitor.cached_calls.subscribers:
            monitor.cached_calls.stop()


def read_document(filename: str) -> Document:
    """A file, or a cell that IPython has run."""
    if filename in files.texts:
        return Document.from_text(filename, files.texts[filename])
    return Document.read(filename)


def _locate(place: Place) -> Span:
    return span_of(place, place.filename, read_document)


def _count(top: object) -> int:
    if isinstance(top, bool) or not isinstance(top, int) or top < 0:
        raise ValueError(f"`top` is a whole number from 0 up, not {top!r}")
    return top


when_imported("jax", monitor.attach)
