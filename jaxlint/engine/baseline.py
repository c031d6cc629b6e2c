"""The baseline: findings that a project accepts for now, known by their text, not their row."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from jaxlint.config import BASELINE_NAME, ConfigError, Configs
from jaxlint.engine.anchors import Documents, anchor
from jaxlint.engine.faults import is_internal_error
from jaxlint.findings import Finding
from jaxlint.source import Unreadable, write_atomically
from jaxlint.source.decoding import decode
from jaxlint.source.files import read_bytes, reason

VERSION = 1
_REWRITE = "`jaxlint --write-baseline` writes it"


class Record(NamedTuple):
    path: str
    code: str
    line: str
    scope: str
    observed: bool = False
    """Whether only a run showed it, so that only another run can tell that it has gone."""

    def key(self, *, scoped: bool) -> tuple[str, ...]:
        unformatted = "".join(self.line.split()).replace("'", '"').rstrip(",")
        return self.path, self.code, unformatted, self.scope * scoped


def new_findings(
    findings: Sequence[Finding], configs: Configs, documents: Documents
) -> list[Finding]:
    """Drop the findings that their file's baseline records. Raises `ConfigError`."""
    documents, baseline_for = lru_cache(1)(documents), lru_cache(1)(configs.baseline_for)
    by_baseline: dict[str, dict[int, Record]] = {}
    for index, finding in enumerate(findings):
        if (baseline := baseline_for(finding.span.filename)) and not is_internal_error(finding):
            by_baseline.setdefault(baseline, {})[index] = _record(finding, baseline, documents)
    known: set[int] = set()
    for baseline, current in by_baseline.items():
        known.update(_matches(current, _read(baseline)))
    return [finding for index, finding in enumerate(findings) if index not in known]


def _matches(current: dict[int, Record], recorded: list[Record]) -> Iterable[int]:
    """Each record answers for one finding: for choice in its own function, else in any."""
    in_scope = Counter(each.key(scoped=True) for each in recorded)
    in_file = Counter(each.key(scoped=False) for each in recorded)
    moved = []
    for index, record in current.items():
        if in_scope[record.key(scoped=True)]:
            in_scope[record.key(scoped=True)] -= 1
            in_file[record.key(scoped=False)] -= 1
            yield index
        else:
            moved.append((index, record.key(scoped=False)))
    for index, key in moved:
        if in_file[key]:
            in_file[key] -= 1
            yield index


def write_baselines(
    findings: Iterable[Finding],
    files: Collection[str],
    configs: Configs,
    documents: Documents,
    observed: Sequence[Finding] | None = None,
) -> dict[str, int]:
    """Record the findings of `files`, keep other files' records, and return the new sizes.

    `observed` are the findings that only a run has shown. With no run, their records are kept."""
    documents = lru_cache(1)(documents)
    default = os.path.join(configs.for_run.root, BASELINE_NAME)
    linted, seen = set(files), [each.span.filename for each in observed or ()]
    baseline_of = {name: configs.baseline_for(name) or default for name in (*files, *seen)}
    records: dict[str, list[Record]] = {baseline: [] for baseline in baseline_of.values()}
    for baseline, kept in records.items():
        for record in _read(baseline) if os.path.exists(baseline) else ():
            filename = os.path.normpath(os.path.join(os.path.dirname(baseline), record.path))
            renewed = linted if not record.observed else () if observed is None else baseline_of
            if filename not in renewed and os.path.exists(filename):
                kept.append(record)
    for finding in findings:
        if (target := baseline_of.get(finding.span.filename)) and not is_internal_error(finding):
            records[target].append(_record(finding, target, documents))
    for finding in observed or ():
        target = baseline_of[finding.span.filename]
        records[target].append(_record(finding, target, documents)._replace(observed=True))
    for baseline, each in records.items():
        rows = [{k: v for k, v in row._asdict().items() if v is not False} for row in sorted(each)]
        content = {"version": VERSION, "findings": rows}
        try:
            os.makedirs(os.path.dirname(baseline), exist_ok=True)
            write_atomically(baseline, json.dumps(content, indent=2).encode() + b"\n")
        except OSError as error:
            raise ConfigError(f"{baseline}: cannot write the baseline: {reason(error)}") from None
    return {baseline: len(each) for baseline, each in records.items()}


def _record(finding: Finding, baseline: str, documents: Documents) -> Record:
    path = finding.span.filename
    with suppress(ValueError):  # No relative path leads to another drive.
        path = os.path.relpath(path, os.path.dirname(baseline))
    return Record(path.replace(os.sep, "/"), finding.code, *anchor(finding, documents))


def _read(baseline: str) -> list[Record]:
    try:
        content = json.loads(decode(read_bytes(baseline))[0])
        if content["version"] != VERSION:
            raise ConfigError(
                f"{baseline}: the baseline has version {content['version']!r}, "
                f"and this jaxlint reads version {VERSION}"
            )
        return [
            Record(*(row[key] + "" for key in Record._fields[:4]))._replace(
                observed="observed" in row
            )
            for row in content["findings"]
        ]
    except Unreadable as error:
        raise ConfigError(f"{baseline}: {error.message}; {error.help or _REWRITE}") from None
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        cause = f"invalid JSON ({error})" if isinstance(error, ValueError) else "not a baseline"
        raise ConfigError(f"{baseline}: {cause}; once it is deleted, {_REWRITE} anew") from None
