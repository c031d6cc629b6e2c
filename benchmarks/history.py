"""Lint real projects as they stood before a fault was mended, and count the faults that are found.

    python benchmarks/history.py CLONES [--certainty LEVEL]

CLONES holds a git clone, named `owner+name`, of each repository in faults.tsv. A fault is found
if a finding, or one of its related places, touches its lines. Only the fault's file and the
callers that the table names are linted, with the rest of the project on disk.
"""

import argparse
import csv
import io
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

import jaxlint
from jaxlint.findings import Finding

TABLE = Path(__file__).with_name("faults.tsv")
# These say nothing of a fault of another kind that happens to lie on the same lines.
UNRELATED = ("JIT0", "JIT201", "JIT6")

Fault = dict[str, str]


def export(clones: Path, fault: Fault, target: Path) -> None:
    clone = clones / fault["repo"].replace("/", "+")
    clone = clone / "repo" if (clone / "repo").is_dir() else clone
    command = ["git", "-C", str(clone), "archive", fault["commit"], "*.py"]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"{clone} has to be a clone of {fault['repo']} with commit {fault['commit']}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(target, [each for each in archive if each.isfile()], filter="data")
    (target / "pyproject.toml").touch()


def is_about(finding: Finding, fault: Fault, root: Path) -> bool:
    spans = [finding.span, *(each.span for each in finding.related)]
    return (finding.code == fault["kind"] or not finding.code.startswith(UNRELATED)) and any(
        Path(span.filename) == root / fault["path"]
        and span.start.row <= int(fault["last"])
        and span.end.row >= int(fault["first"])
        for span in spans
    )


def is_found(clones: Path, fault: Fault, certainty: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        export(clones, fault, root)
        (root / "jaxlint.toml").write_text(f'certainty = "{certainty}"\n')
        names = [name for name in (fault["path"], *fault["callers"].split()) if name != "-"]
        findings = jaxlint.check([root / name for name in names])
        return any(is_about(each, fault, root) for each in findings)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("--certainty", choices=["proven", "latent", "suspect"], default="latent")
    arguments = parser.parse_args()
    with TABLE.open(encoding="utf-8", newline="") as file:
        faults = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    found: Counter[str] = Counter()
    for fault in faults:
        if is_found(arguments.clones, fault, arguments.certainty):
            found[fault["set"]] += 1
        else:
            where = f"{fault['repo']} {fault['path']}:{fault['first']}"
            print(f"missed {where}: {fault['description']}", flush=True)
    for name, total in Counter(fault["set"] for fault in faults).items():
        print(f"{name} set: found {found[name]} of {total}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
