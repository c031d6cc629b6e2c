"""One run of the command: its files, its findings, and its report."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from itertools import count

from jaxlint.cli.arguments import with_wildcards_expanded
from jaxlint.cli.errors import FAILED, UsageError
from jaxlint.cli.options import configs_from
from jaxlint.cli.output import Output, note
from jaxlint.cli.progress import Progress
from jaxlint.engine import Checker, apply_baseline, check_files
from jaxlint.engine.batch import FileState
from jaxlint.engine.discovery import Discovered, discover
from jaxlint.engine.faults import is_internal_error
from jaxlint.engine.spans import in_order
from jaxlint.engine.workers import usable_cores
from jaxlint.findings import Finding
from jaxlint.report import formats, machine, terminal
from jaxlint.report.evidence import is_refuted
from jaxlint.report.text import counted, shown_path
from jaxlint.source import Suppressions, Unreadable
from jaxlint.source.paths import absolute

_STDIN = "-"


class Run:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        arguments.quiet |= arguments.silent
        self.configs = configs_from(arguments)
        self.checker = Checker(self.configs)
        self.output_format = self.configs.for_run.output_format
        self.output = Output(arguments.output_file)
        if arguments.statistics and self.output_format not in (*formats.FOR_PEOPLE, "json"):
            raise UsageError(f"`--statistics` has no `{self.output_format}` format")
        self.stdin_filename = self._read_stdin()
        self.files, self._problems = self._discover()
        self.fixed = 0
        self._baselined = 0

    @property
    def colour(self) -> bool:
        return self.output.wants_colour(self.arguments.color)

    def _read_stdin(self) -> str | None:
        paths, name = self.arguments.paths, self.arguments.stdin_filename
        if not (name or _STDIN in paths):
            return None
        if others := [path for path in paths if path != _STDIN]:
            raise UsageError(f"cannot check both stdin and `{others[0]}`")
        filename: str = absolute(name or _STDIN)
        self.checker.workspace.piped[filename] = sys.stdin.buffer.read() if sys.stdin else b""
        return filename

    def _discover(self) -> Discovered:
        if filename := self.stdin_filename:
            excluded = self.configs.for_run.force_exclude and self.configs.excludes(filename)
            return Discovered([] if excluded else [filename], [])
        paths = with_wildcards_expanded(self.arguments.paths or [os.curdir])
        found = discover(paths, self.configs, self._log_skipped)
        if self.arguments.verbose:
            used = (name for each in found.files for name in self.configs.settings_for(each).files)
            for name in dict.fromkeys(used):
                self._log(f"using the config {shown_path(name)}")
            self._log(f"found {counted(len(found.files), 'file')}")
        if not any(found):
            self.note("warning: no Python files or notebooks were found under the given paths")
        return found

    def _log_skipped(self, path: str, why: str) -> None:
        if self.arguments.verbose:
            self._log(f"skipped {shown_path(path)}: {why}")

    def _log(self, message: str) -> None:
        note(f"debug: {message}")

    def all_findings(
        self, files: Sequence[str] | None = None, fixes: bool = False
    ) -> list[Finding]:
        """The findings of `files`, or of the whole run, those in the baseline included."""
        arguments = self.arguments
        cache = not arguments.no_cache and os.environ.get("JAXLINT_NO_CACHE", "") in ("", "0")
        fixes |= self.output_format in formats.WITH_FIXES and not arguments.statistics
        jobs = arguments.jobs or usable_cores()
        files, done = self.files if files is None else files, count(1)
        cut_short: list[str] = []

        def on_file(filename: str, state: FileState) -> None:
            if state == "cut-short":
                cut_short.append(filename)
            if arguments.verbose:
                self._log(
                    f"checked {shown_path(filename)}{' (from the cache)' * (state == 'cached')}"
                )
            else:
                progress.show(f"Checked {next(done)} of {counted(len(files), 'file')}")

        with Progress(arguments.quiet, terminal_only=True) as progress:
            findings = check_files(files, self.checker, jobs, cache, fixes, on_file)
        for filename in () if arguments.silent else sorted(cut_short):
            note(
                f"warning: {shown_path(filename)} was checked only in part: "
                "it needs more work than one file may take, so consider splitting it"
            )
        return sorted(self._problems + findings, key=in_order)

    def lint(self, files: Sequence[str] | None = None, fixes: bool = False) -> list[Finding]:
        self._baselined = 0
        return self._new(self.all_findings(files, fixes))

    def count_fixes(self, findings: Sequence[Finding]) -> tuple[int, int]:
        """How many of them `--fix` would fix, and how many more with `--unsafe-fixes`."""
        settings = self.configs.settings_for
        offered = [f.fix.safe or settings(f.span.filename).unsafe_fixes for f in findings if f.fix]
        return sum(offered), len(offered) - sum(offered)

    def admit(self, findings: Sequence[Finding]) -> list[Finding]:
        """Apply the selection, comments and baseline to findings that linting did not make."""
        return self._new([each for each in findings if self._is_wanted(each)])

    def _new(self, findings: Sequence[Finding]) -> list[Finding]:
        new = apply_baseline(findings, self.checker)
        self._baselined += len(findings) - len(new)
        return new

    def _is_wanted(self, finding: Finding) -> bool:
        filename = finding.span.filename
        if finding.code not in self.configs.settings_for(filename).codes_for(filename):
            return False
        try:
            document = self.checker.document(filename)
        except Unreadable:
            return True
        row = document.flatten(finding.span).start.row
        return self.configs.ignore_noqa or not Suppressions(document).covering(finding.code, row)

    def write(self, text: str) -> None:
        self.output.write(text)

    def show(self, report: str) -> None:
        """Write a report, unless it would go to a stream that is to stay silent."""
        if self.arguments.output_file or not self.arguments.silent:
            self.write(report)

    def note(self, message: str) -> None:
        if not self.arguments.quiet:
            note(message)

    def report(
        self, findings: Sequence[Finding], offer_fixes: bool = False, postscript: str = ""
    ) -> int:
        """Write the findings in the chosen format, and return the exit code."""
        findings = sorted(findings, key=in_order)
        if not self.arguments.statistics:
            text = formats.render(findings, self.output_format, self.checker.document, self.colour)
        elif self.output_format == "json":
            text = machine.json_statistics(findings)
        else:
            text = terminal.statistics(findings, self.colour)
        if self.output_format in formats.FOR_PEOPLE:
            text += postscript
            if not self.arguments.quiet:
                text += terminal.summary(findings, self.fixed, self._baselined)
                text += terminal.offer(*self.count_fixes(findings)) if offer_fixes else ""
        self.show(text)
        if any(map(is_internal_error, findings)):
            return FAILED
        return int(not (self.arguments.exit_zero or all(map(is_refuted, findings))))
