"""What a worker process can be asked about an open file. Arguments and results are pickled."""

import time
from contextlib import suppress
from typing import NamedTuple

from jaxlint.config import ConfigError
from jaxlint.engine import Checker, apply_baseline
from jaxlint.findings import Finding, JitSummary
from jaxlint.source import Document, Unreadable


class Report(NamedTuple):
    findings: list[Finding]
    texts: dict[str, str]
    """The closed files that the findings point into, to count columns as the editor does."""
    dependencies: frozenset[str] = frozenset()
    read_since_ns: int = 0
    root: str | None = None
    """The folder of the file's config."""
    complaint: str | None = None
    """What is wrong with the config or the baseline."""


class Fixes(NamedTuple):
    findings: list[Finding]
    all_fixed: Document | None
    cross_cells: bool = False
    """Whether one of the fixes in `all_fixed` edits a cell other than its finding's."""


def check(checker: Checker, filename: str, with_fixes: bool = False) -> Report:
    started = time.time_ns()
    try:
        if checker.configs.excludes(filename):
            return Report([], {})
        checked = checker.check(filename, with_fixes)
        findings = apply_baseline(checked.findings, checker)
    except ConfigError as error:
        return Report([], {}, complaint=str(error))
    texts = {}
    for name in {span.filename for each in findings for span, _ in each.related} - {filename}:
        with suppress(Unreadable):
            texts[name] = checker.document(name).text
    root = checker.configs.settings_for(filename).root
    return Report(findings, texts, checked.dependencies, started, root)


def fixes(checker: Checker, filename: str) -> Fixes:
    """Fixes cost a second parse, so they wait until the editor asks for one."""
    findings = check(checker, filename, with_fixes=True).findings
    offered = [each.fix for each in findings if each.fix]
    unsafe = bool(offered) and checker.configs.settings_for(filename).unsafe_fixes
    if not any(unsafe or fix.safe for fix in offered):
        return Fixes(findings, None)
    document, applied = checker.fix(filename, unsafe)
    cross_cells = any(
        span.cell != each.span.cell for each in applied if each.fix for span, _ in each.fix.edits
    )
    return Fixes(findings, document if applied else None, cross_cells)


def jits(checker: Checker, filename: str) -> list[JitSummary]:
    try:
        return checker.jits(filename)
    except (Unreadable, ConfigError):
        return []
