"""Changing the user's files: fixes and suppression comments. One that fails stops no other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jaxlint.cli.output import note
from jaxlint.cli.run import Run
from jaxlint.config import ConfigError
from jaxlint.engine.faults import UNREADABLE, describe_exception
from jaxlint.engine.silencing import UNUSED
from jaxlint.findings import Finding
from jaxlint.report.text import place, shown_path
from jaxlint.source import Document, Suppressions, Unreadable, write_atomically
from jaxlint.source.files import read_bytes, reason

_MAX_ROUNDS = 5


def write_diff(run: Run, before: Document, after: Document) -> None:
    from jaxlint.report.diff import for_display, patch

    lines = patch(before, after)
    if run.output.is_file():
        run.output.write_bytes("".join(lines).encode("utf-8", "surrogateescape"))
    else:
        run.write("".join(for_display(line, run.colour) for line in lines))


class Rewriter:
    def __init__(self, run: Run, in_memory: bool = False) -> None:
        self._run = run
        self._checker = run.checker
        self._in_memory = in_memory
        self.originals: dict[str, Document] = {}
        self.applied: list[Finding] = []
        self.failed: set[str] = set()

    def fix(self, findings: list[Finding]) -> list[Finding]:
        """Fix, and return what remains. A fix in one file can change another's findings."""
        for _ in range(_MAX_ROUNDS):
            files = self._fixable(findings)
            fixed = sum(map(self._fix_file, files))
            if not fixed:
                break
            self._run.fixed += fixed
            findings = self._run.lint(files if self._in_memory else None, fixes=True)
        return findings

    def _fixable(self, findings: Sequence[Finding]) -> list[str]:
        chosen = (each for each in findings if self._run.count_fixes([each])[0])
        return sorted({each.span.filename for each in chosen} - self.failed)

    def _fix_file(self, filename: str) -> int:
        with self._attempt(filename):
            before = self._checker.document(filename)
            unsafe = self._run.configs.settings_for(filename).unsafe_fixes
            after, applied = self._checker.fix(filename, unsafe)
            if applied:
                self._save(before, after)
                self.applied += applied
            return len(applied)
        return 0

    def save_together(self, documents: Sequence[tuple[Document, Document]]) -> None:
        """Save files that were proven together. If one has changed meanwhile, none is saved."""
        for before, _ in documents:
            with self._attempt(before.filename):
                _check_unchanged(before)
        for before, after in () if self.failed else documents:
            with self._attempt(before.filename):
                self._save(before, after)

    def add_suppressions(self, findings: Sequence[Finding]) -> int:
        by_file: dict[str, list[Finding]] = {}
        for finding in findings:
            if finding.code not in (UNREADABLE, UNUSED):
                by_file.setdefault(finding.span.filename, []).append(finding)
        return sum(self._suppress(filename, each) for filename, each in by_file.items())

    def _suppress(self, filename: str, findings: list[Finding]) -> int:
        with self._attempt(filename):
            document = self._checker.document(filename)
            suppressions = Suppressions(document)
            by_row: dict[int, list[Finding]] = {}
            for finding in findings:
                row = suppressions.comment_row(document.flatten(finding.span).start.row)
                by_row.setdefault(row, []).append(finding)
            edits = []
            for row, here in by_row.items():
                if edit := suppressions.ignore_edit(row, [each.code for each in here]):
                    edits.append(edit)
                else:
                    note(f"warning: {place(here[0].span)}: add this comment by hand")
            self._save(document, document.edited(edits))
            return len(edits)
        return 0

    def _save(self, before: Document, after: Document) -> None:
        filename = before.filename
        if self._in_memory:
            self._checker.overlay(after)
        elif filename == self._run.stdin_filename:
            self._checker.workspace.piped[filename] = after.encode()
        else:
            _check_unchanged(before)
            write_atomically(filename, after.encode())
        self._checker.forget(filename)
        self.originals.setdefault(filename, before)

    @contextmanager
    def _attempt(self, filename: str) -> Iterator[None]:
        try:
            yield
        except ConfigError:
            raise
        except Exception as error:
            expected = isinstance(error, OSError | Unreadable)
            cause = reason(error) if expected else f"internal error: {describe_exception(error)}"
            note(f"error: {shown_path(filename)} was left as it is: {cause}")
            self.failed.add(filename)


def _check_unchanged(document: Document) -> None:
    if read_bytes(document.filename) != document.encode():
        raise Unreadable("it changed meanwhile, or its encoding does not give the same bytes")
