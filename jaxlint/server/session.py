"""The open files, their findings, and which of those findings are out of date."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from jaxlint.config import ConfigError, Configs
from jaxlint.engine import Checker, apply_baseline
from jaxlint.engine.faults import UNREADABLE
from jaxlint.findings import Finding, JitSummary, Span, Verification
from jaxlint.server.buffers import Buffer
from jaxlint.server.disk import DiskWatch, stamp
from jaxlint.source import Document, Unreadable


@dataclass
class OpenFile:
    document: Document
    buffers: Mapping[int | None, Buffer]
    """By cell number. A plain file has the one key None."""
    findings: list[Finding] | None = None
    """None while they are out of date."""
    findings_with_fixes: list[Finding] | None = None
    jits: list[JitSummary] | None = None
    dependencies: frozenset[str] = frozenset()
    settings: object = None
    """Whatever of the configuration the findings rest on, to compare with later."""
    verdicts: dict[tuple[str, Span], Verification] = field(default_factory=dict)

    @property
    def filename(self) -> str:
        return self.document.filename

    def invalidate(self) -> None:
        self.findings = self.findings_with_fixes = self.jits = None
        self.verdicts.clear()


class Session:
    def __init__(self, complain: Callable[[str], None]) -> None:
        self.checker = Checker()
        self.files: dict[str, OpenFile] = {}
        """The file that was edited last comes last."""
        self._complain = complain
        self._complaint: str | None = None
        self._disk = DiskWatch()

    def put(self, document: Document, buffers: Mapping[int | None, Buffer]) -> None:
        """Open a file, or replace it with a newer version."""
        previous = self.files.pop(document.filename, None)
        dependencies = previous.dependencies if previous else frozenset()
        self.files[document.filename] = OpenFile(document, buffers, dependencies=dependencies)
        self.checker.overlay(document)
        self._invalidate_users(document.filename)

    def close(self, filename: str) -> OpenFile | None:
        closed = self.files.pop(filename, None)
        self.checker.drop_overlay(filename)
        self._invalidate_users(filename)
        needed = {path for file in self.files.values() for path in file.dependencies}
        for path in self._disk.keep_only(needed):
            self.checker.forget(path)
        return closed

    def find(self, uri: str) -> tuple[OpenFile, int | None] | None:
        """The open file that has a buffer of this name, and the buffer's cell."""
        for file in self.files.values():
            for cell, buffer in file.buffers.items():
                if buffer.uri == uri:
                    return file, cell
        return None

    def stale(self) -> list[OpenFile]:
        """The files to check again, starting with the one that was edited last."""
        return [file for file in reversed(self.files.values()) if file.findings is None]

    def look_at_disk(self) -> bool:
        """Invalidate what rests on a file or a setting that changed, and say if anything did."""
        stale_before = len(self.stale())
        for path in self._disk.changes():
            if path not in self.files:
                self.checker.forget(path)
                self._invalidate_users(path)
        self.checker.configs = Configs()
        for file in self.files.values():
            if file.findings is not None and file.settings != self._settings(file.filename):
                file.invalidate()
        return len(self.stale()) > stale_before

    def findings(self, file: OpenFile) -> list[Finding]:
        if file.findings is None:
            file.findings = self._check(file, fixes=False)
        return file.findings

    def findings_with_fixes(self, file: OpenFile) -> list[Finding]:
        """Fixes cost a second parse, so they wait until the editor asks for one."""
        if file.findings_with_fixes is None:
            file.findings_with_fixes = self._check(file, fixes=True)
        return file.findings_with_fixes

    def jits(self, file: OpenFile) -> list[JitSummary]:
        if file.jits is None:
            file.jits = []
            if not any(finding.code == UNREADABLE for finding in self.findings(file)):
                with suppress(Unreadable, ConfigError):
                    file.jits = self.checker.jits(file.filename)
        return file.jits

    def _check(self, file: OpenFile, fixes: bool) -> list[Finding]:
        started = time.time_ns()
        file.settings = self._settings(file.filename)
        try:
            if self.checker.configs.excludes(file.filename):
                return []
            findings, dependencies, *_ = self.checker.check(file.filename, fixes)
            # A half-typed file imports nothing, and will soon want its imports again.
            is_broken = any(finding.code == UNREADABLE for finding in findings)
            file.dependencies = dependencies | file.dependencies if is_broken else dependencies
            self._disk.add(dependencies, started)
            findings = apply_baseline(findings, self.checker)
        except ConfigError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                self._complain(self._complaint)
            return []
        self._complaint = None
        return findings

    def _settings(self, filename: str) -> object:
        configs = self.checker.configs
        try:
            settings, baseline = configs.settings_for(filename), configs.baseline_for(filename)
            return (
                configs.excludes(filename),
                settings.codes_for(filename),
                settings.jit_wrappers,
                baseline and (baseline, stamp(baseline)),
            )
        except ConfigError as error:
            return str(error)

    def _invalidate_users(self, path: str) -> None:
        for file in self.files.values():
            if path in file.dependencies:
                file.invalidate()
