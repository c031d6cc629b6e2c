"""The one check under the command line, the Python API, flake8 and the language server."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.config import Configs
from jaxlint.engine import faults
from jaxlint.engine.baseline import new_findings
from jaxlint.engine.silencing import UNUSED, silence
from jaxlint.engine.spans import in_order, map_spans
from jaxlint.engine.workspace import Workspace
from jaxlint.explanations import Explanation
from jaxlint.findings import Finding, JitSummary
from jaxlint.source import Document, Suppressions, Unreadable, on_big_stack
from jaxlint.source.areas import Search

if TYPE_CHECKING:
    from jaxlint.analysis.index.project import Project

_MAX_FIX_PASSES = 20


class Checked(NamedTuple):
    findings: list[Finding]
    dependencies: frozenset[str]
    """Every path, present or not, that the findings rest on. The file itself is one."""
    searches: tuple[tuple[Search, list[str]], ...] = ()
    """The searches for callers that they rest on, each with the files that it found."""
    is_complete: bool = True
    """False if the file's budget of work was spent, so that some of it went unchecked."""


class Fixed(NamedTuple):
    document: Document
    applied: list[Finding]


class Checker:
    """Checks files by absolute name, and keeps what it parsed. Use it from one thread at a time."""

    def __init__(self, configs: Configs | None = None) -> None:
        self.configs = configs or Configs()
        self.workspace = Workspace(self.configs)
        self._projects: dict[Hashable, Project] = {}

    def overlay(self, document: Document) -> None:
        """Use `document` in place of the file on disk, also where other files import it."""
        self.workspace.overlays[document.filename] = document
        self.forget(document.filename)

    def drop_overlay(self, filename: str) -> None:
        self.workspace.overlays.pop(filename, None)
        self.forget(filename)

    def forget(self, filename: str) -> None:
        """Take note that a file changed, appeared or vanished."""
        self.workspace.forget(filename)
        for project in self._projects.values():
            project.forget(filename)

    def document(self, filename: str) -> Document:
        """The overlay or the file, as it is now. Raises `Unreadable`."""
        return self.workspace.document(filename)

    def check(self, filename: str, fixes: bool = False) -> Checked:
        """Return a file's located findings, in order. Only a `ConfigError` is ever raised."""
        codes = self.configs.settings_for(filename).codes_for(filename)
        checked = Checked([], frozenset())
        try:
            document = self.workspace.parsable(filename)
            checked = on_big_stack(self._flat_findings, document, codes, fixes)
            findings = checked.findings
            if document.is_notebook:
                findings = map_spans(findings, document.locate)
        except Unreadable as error:
            findings = [faults.unreadable(filename, error)] if faults.UNREADABLE in codes else []
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in libcst's Rust parser is no `Exception`.
            self._projects.clear()  # What it was building may be half made.
            findings = [faults.crashed(filename, error)]
        dependencies = checked.dependencies | {filename}
        return checked._replace(findings=sorted(findings, key=in_order), dependencies=dependencies)

    def jits(self, filename: str) -> list[JitSummary]:
        """Summarise the jitted functions that a file defines or calls. Raises `Unreadable`."""
        from jaxlint.rules import describe_jits

        document = self.workspace.parsable(filename)
        summaries = on_big_stack(describe_jits, self._project(filename), filename, document.text)
        return map_spans(summaries, document.locate)

    def explain(self, filename: str, row: int) -> Explanation:
        """Say what is known at a flat row of a file. Raises `Unreadable`."""
        from jaxlint.rules.explaining import explain

        document = self.workspace.parsable(filename)
        for problem in on_big_stack(self._lint, document, document.text, ()).findings:
            raise Unreadable(f"line {problem.span.start.row}: {problem.message}")
        found = on_big_stack(explain, self._project(filename), filename, document.text, row)
        return map_spans(found, document.locate)

    def fix(self, filename: str, unsafe: bool = False) -> Fixed:
        """Fix a file in memory until only baselined fixes are left. Raises `Unreadable`."""
        overlay = self.workspace.overlays.get(filename)
        try:
            return on_big_stack(self._fix, self.workspace.parsable(filename), unsafe)
        finally:
            if overlay:
                self.overlay(overlay)
            else:
                self.drop_overlay(filename)

    def _fix(self, document: Document, unsafe: bool) -> Fixed:
        from jaxlint.fixes import choose_fixes

        codes = self.configs.settings_for(document.filename).codes_for(document.filename)
        applied: list[Finding] = []
        for _ in range(_MAX_FIX_PASSES):
            findings = self._flat_findings(document, codes, fixes=True).findings
            findings = new_findings(findings, self.configs, self.document)
            chosen, edits = choose_fixes(document.text, findings, unsafe)
            if not chosen:
                break
            applied += map_spans(chosen, document.locate)
            document = document.edited(edits)
            self.overlay(document)
        return Fixed(document, applied)

    def _flat_findings(self, document: Document, codes: Collection[str], fixes: bool) -> Checked:
        checked = self._lint(document, document.text, codes)
        if document.is_notebook and any(
            each.code == faults.UNREADABLE for each in checked.findings
        ):
            checked = self._lint_sound_cells(document, codes)
        findings = checked.findings
        if not self.configs.ignore_noqa:
            findings = silence(document, findings, codes, self.configs.noqa_prefixes)
        certainties = self.configs.settings_for(document.filename).certainties
        findings = [f for f in findings if f.code in codes and f.certainty in certainties]
        fixable = self.configs.settings_for(document.filename).fixable
        findings = [f if f.code in fixable else replace(f, remedy=None, fix=None) for f in findings]
        if fixes and any(each.remedy for each in findings):
            from jaxlint.fixes import attach_fixes

            findings = attach_fixes(document.text, findings)
        findings = [
            replace(each, fix=None) if each.fix and not (fixes and _fits(each, document)) else each
            for each in findings
        ]
        return checked._replace(findings=findings)

    def _lint(self, document: Document, text: str, codes: Collection[str]) -> Checked:
        from jaxlint.rules import lint

        filename, project = document.filename, self._project(document.filename)
        # A comment that silences a finding below the chosen level is not an unused one.
        has_comments = UNUSED in codes and bool(Suppressions(document).directives)
        least = "suspect" if has_comments else self.configs.settings_for(filename).certainties[-1]
        findings, inputs, is_complete = lint(project, filename, text, codes, least)
        paths = frozenset(each for each in inputs if isinstance(each, str))
        searches = tuple(
            (each, project.search(each)) for each in inputs if isinstance(each, Search)
        )
        return Checked(findings, paths, searches, is_complete)

    def _lint_sound_cells(self, document: Document, codes: Collection[str]) -> Checked:
        """A cell with a syntax error never runs, so the other cells mean the same without it."""
        errors = {
            cell: self._lint(document, document.text_of([cell]).rstrip("\n"), ()).findings
            for cell in document.sources
        }
        text = document.text_of([cell for cell in errors if not errors[cell]])
        checked = self._lint(document, text, codes)
        unfixable = [replace(f, remedy=None) for f in checked.findings]  # No result would parse.
        return checked._replace(findings=[*chain(*errors.values()), *unfixable])

    def _project(self, filename: str) -> Project:
        from jaxlint.analysis.index.project import Project

        settings = self.configs.settings_for(filename)
        key = frozenset(settings.jit_wrappers.items()), settings.src
        if key not in self._projects:
            self._projects[key] = Project(self.workspace, settings.jit_wrappers, settings.src)
        return self._projects[key]


def may_have_fix(finding: Finding) -> bool:
    return finding.remedy is not None or finding.code == UNUSED


def _fits(finding: Finding, document: Document) -> bool:
    """Whether the fix can be saved: it keeps off magics, and within the file's encoding."""
    edits = finding.fix.edits if finding.fix else ()
    try:
        if document.is_notebook or not all(edit.content.isascii() for edit in edits):
            document.edited(edits)
    except ValueError:
        return False
    return True
