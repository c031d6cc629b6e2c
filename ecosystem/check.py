"""Lint pinned packages, and compare the findings with the labelled list beside this file.

    python ecosystem/check.py [--update] [FOLDER]

The packages are installed into FOLDER, unless they are there already, or else into a temporary
folder. `--update` rewrites the list: a new finding gets the label `?`, which fails the check
until someone has read the code and labelled it.
"""

import argparse
import csv
import json
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
LIST = HERE / "findings.tsv"
PINS = ("libraries", "applications")
LABELS = ("worth fixing", "harmless", "false")


class Key(NamedTuple):
    path: str
    line: int
    code: str
    certainty: str


def install(pins: str, folder: Path) -> Path:
    target = folder / pins
    if not target.is_dir():
        options = ["--quiet", "--no-deps", "--no-compile", "--only-binary", ":all:"]
        command = [sys.executable, "-m", "pip", "install", *options, "--target", str(target)]
        subprocess.run([*command, "--requirement", str(HERE / f"{pins}.txt")], check=True)
    return target


def lint(folder: Path) -> dict[Key, str]:
    """The message of each finding."""
    jaxlint = Path(sysconfig.get_path("scripts"), "jaxlint")
    command = [jaxlint, "--isolated", "--no-cache", "--exit-zero", "--output-format=json"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    return {
        Key(
            Path(each["filename"]).resolve().relative_to(folder.resolve()).as_posix(),
            each["location"]["row"],
            each["code"],
            each["certainty"],
        ): each["message"]
        for each in json.loads(done.stdout)
    }


def read_list() -> dict[Key, tuple[str, str]]:
    """The label of each finding, and the reason for it."""
    with LIST.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return {
        Key(path, int(line), code, certainty): (label, reason)
        for path, line, code, certainty, label, reason in rows
    }


def write_list(listed: dict[Key, tuple[str, str]]) -> None:
    rows = [(*Key._fields, "label", "reason"), *((*key, *listed[key]) for key in sorted(listed))]
    LIST.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


def differences(found: dict[Key, str], listed: dict[Key, tuple[str, str]]) -> list[str]:
    lines = []
    for key in sorted(found.keys() | listed.keys()):
        where = f"{key.path}:{key.line} {key.code} ({key.certainty})"
        if key not in listed:
            lines.append(f"new         {where}: {found[key]}")
        elif key not in found:
            lines.append(f"lost        {where}: {': '.join(listed[key])}")
        elif listed[key][0] not in LABELS:
            lines.append(f"unlabelled  {where}: {found[key]}")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--update", action="store_true")
    arguments = parser.parse_args()
    found: dict[Key, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for pins in PINS:
            found |= lint(install(pins, arguments.folder or Path(scratch)))
    listed = read_list()
    if arguments.update:
        listed = {key: listed.get(key, ("?", message)) for key, message in found.items()}
        write_list(listed)
    problems = differences(found, listed)
    counts = Counter(listed[key][0] for key in found.keys() & listed.keys())
    tally = ", ".join(f"{counts[label]} {label}" for label in LABELS)
    print(*problems, f"{len(found)} findings: {tally}", sep="\n")
    if problems:
        print(f"Run this with --update, and label each `?` in {LIST.name}.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
