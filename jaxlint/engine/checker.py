"""The one check under the command line, the Python API, flake8 and the language server."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from jaxlint.catalog import STATIC_CODES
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
        self.may_guess = False
        """Whether to offer fixes that rest on a guess, as a run is going to test them."""
        self._projects: dict[Hashable, Project] = {}

    @property
    def indexed_size(self) -> int:
        """How many characters of source it keeps facts of."""
        return sum(each.size for each in self._projects.values())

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

    def why_no_fix(self, finding: Finding) -> str:
        """For a finding of a plain file that has a remedy. Raises `Unreadable`."""
        from jaxlint.engine.fixing import why_no_fix

        document = self.workspace.parsable(finding.span.filename)
        project = self._project(document.filename)
        return on_big_stack(why_no_fix, project, document, finding, self.may_guess)

    def _tidied(self, original: Document, fixed: Document) -> Document:
        """`fixed`, without the imports that were last used by code that is gone."""
        from jaxlint.engine.fixing import without_idle_imports

        try:
            return on_big_stack(
                without_idle_imports, self._project(fixed.filename), original, fixed
            )
        finally:
            self.forget(fixed.filename)

    def _fix(self, original: Document, unsafe: bool) -> Fixed:
        from jaxlint.fixes.choice import choose_fixes

        codes = self.configs.settings_for(original.filename).codes_for(original.filename)
        document, applied = original, list[Finding]()
        left, waiting = Counter[str](), list[Finding]()
        for _ in range(_MAX_FIX_PASSES):
            findings = self._flat_findings(document, codes, fixes=True).findings
            findings = new_findings(findings, self.configs, self.document)
            # A fix that had to wait may have been made needless by another.
            cured = left - Counter(each.code for each in findings)
            for code, count in cured.items():
                applied += [each for each in waiting if each.code == code][:count]
            chosen, edits = choose_fixes(document.text, findings, unsafe)
            if not chosen:
                break
            others = set(findings) - set(chosen)
            left = Counter(each.code for each in others)
            offered = [f for f in findings if f in others and f.fix and (unsafe or f.fix.safe)]
            waiting = map_spans(offered, document.locate)
            applied += map_spans(chosen, document.locate)
            document = document.edited(edits)
            self.overlay(document)
        return Fixed(self._tidied(original, document) if applied else document, applied)

    def _flat_findings(self, document: Document, codes: Collection[str], fixes: bool) -> Checked:
        settings = self.configs.settings_for(document.filename)
        checked = self._lint(document, document.text, codes)
        if document.is_notebook and any(
            each.code == faults.UNREADABLE for each in checked.findings
        ):
            checked = self._lint_sound_cells(document, codes)
        findings = checked.findings
        if not self.configs.ignore_noqa:
            findings = silence(document, findings, codes, self.configs.noqa_prefixes)
        findings = [f for f in findings if f.code in codes and f.certainty in settings.certainties]
        findings = [
            each if each.code in settings.fixable else replace(each, remedy=None, fix=None)
            for each in findings
        ]
        # A trial that is cut short could not vouch for a fix.
        if not (fixes and checked.is_complete and any(map(may_have_fix, findings))):
            return checked._replace(findings=[replace(each, fix=None) for each in findings])
        is_complete = settings.certainties[-1] != "proven" and set(STATIC_CODES) <= set(codes)
        everything = [each for each in checked.findings if each.certainty != "suspect"]
        return self._with_fixes(
            document, checked._replace(findings=findings), everything if is_complete else None
        )

    def _with_fixes(
        self, document: Document, checked: Checked, everything: list[Finding] | None
    ) -> Checked:
        from jaxlint.engine.fixing import attach_fixes, fits

        findings = [
            replace(each, fix=None) if each.fix and not fits(document, each.fix.edits) else each
            for each in checked.findings
        ]
        if not any(each.remedy for each in findings):
            return checked._replace(findings=findings)
        project = self._project(document.filename)
        findings, inputs = attach_fixes(project, document, findings, everything, self.may_guess)
        paths, searches = _described(project, inputs)
        searches = tuple((dict(checked.searches) | dict(searches)).items())
        return Checked(findings, checked.dependencies | paths, searches, checked.is_complete)

    def _lint(self, document: Document, text: str, codes: Collection[str]) -> Checked:
        from jaxlint.rules import lint

        filename, project = document.filename, self._project(document.filename)
        # A comment that silences a finding below the chosen level is not an unused one.
        has_comments = UNUSED in codes and bool(Suppressions(document).directives)
        least = "suspect" if has_comments else self.configs.settings_for(filename).certainties[-1]
        findings, inputs, is_complete = lint(project, filename, text, codes, least)
        return Checked(findings, *_described(project, inputs), is_complete)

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


def _described(
    project: Project, inputs: Collection[Hashable]
) -> tuple[frozenset[str], tuple[tuple[Search, list[str]], ...]]:
    paths = frozenset(each for each in inputs if isinstance(each, str))
    return paths, tuple((each, project.search(each)) for each in inputs if isinstance(each, Search))
