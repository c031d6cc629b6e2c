"""Checking many files: from the cache where it can answer, and afresh for the rest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from jaxlint.config import Configs
from jaxlint.engine.baseline import new_findings
from jaxlint.engine.cache import Cache
from jaxlint.engine.checker import Checker
from jaxlint.engine.discovery import discover
from jaxlint.engine.spans import in_order
from jaxlint.engine.workers import Wanted, check_each
from jaxlint.findings import Finding

FileState = Literal["cached", "checked", "cut-short"]
"""`cut-short`: its budget of work was spent."""


def check_files(
    files: Sequence[str],
    checker: Checker,
    jobs: int = 0,
    cache: bool = False,
    fixes: bool = False,
    on_file: Callable[[str, FileState], None] = lambda filename, state: None,
) -> list[Finding]:
    """Return the findings of `files`, in order, before any baseline is applied.

    `jobs` counts worker processes.
    """
    if checker.workspace.overlays or checker.workspace.piped:  # Only this process has those.
        jobs, cache = 0, False
    store = (
        Cache(checker.configs.for_run.cache_dir, checker.configs, checker.workspace)
        if cache
        else None
    )
    findings: list[Finding] = []
    missed = []
    for filename in files:
        checker.configs.settings_for(filename)  # A bad config stops the run before any work.
        known = store.get(filename, fixes) if store else None
        if known is None:
            missed.append(filename)
        else:
            findings += known
            on_file(filename, "cached")
    try:
        for outcome in check_each(missed, checker, jobs, Wanted(fixes, inputs=cache)):
            findings += outcome.findings
            on_file(outcome.filename, "checked" if outcome.is_complete else "cut-short")
            if store:
                store.put(outcome, fixes)
    finally:
        if store:
            store.save()
    return sorted(findings, key=in_order)


def apply_baseline(findings: Sequence[Finding], checker: Checker) -> list[Finding]:
    """Drop the findings that their file's baseline records. Raises `ConfigError`."""
    return new_findings(findings, checker.configs, checker.document)


def check_paths(
    paths: Iterable[str], configs: Configs, jobs: int = 0, cache: bool = False, fixes: bool = False
) -> list[Finding]:
    """Find the files under `paths`, check them, and apply the baseline."""
    checker = Checker(configs)
    files, problems = discover(paths, configs)
    findings = problems + check_files(files, checker, jobs, cache, fixes)
    return apply_baseline(sorted(findings, key=in_order), checker)
