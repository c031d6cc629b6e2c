"""Time jaxlint beside flake8 and ruff in one run, and print the ratios against their targets.

    python benchmarks/lint_speed.py CORPUS

CORPUS is a folder of Python packages. It is copied, never changed. Exits 1 if a target is missed,
or if cold, warm, serial, parallel and thorough runs disagree on any finding.
"""

import argparse
import compileall
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jaxlint
from jaxlint.analysis.index.project import Project
from jaxlint.config import Configs
from jaxlint.engine.workspace import Workspace
from jaxlint.rules import lint
from jaxlint.source import on_big_stack

SCRIPTS = Path(sysconfig.get_path("scripts"))
JAXLINT = ("jaxlint", "--isolated", "--output-format=concise")
COLD = (*JAXLINT, "--no-cache")
FLAKE8 = ("flake8", "--isolated")
RUFF = ("ruff", "check", "--isolated", "--no-cache")
SCALE = 10
SAMPLE = 9
PROJECT_LINES = 50_000


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""


class Row(NamedTuple):
    name: str
    measured: str
    figure: float
    target: float
    unit: str = "x"
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.figure >= self.target if self.at_least else self.figure <= self.target


# An installed plugin would run jaxlint inside flake8, and flatter every ratio.
FLAKE8_ALONE = """
import sys
from flake8.main.cli import main
from flake8.plugins import finder
find = finder.find_plugins
finder.find_plugins = lambda *a: [each for each in find(*a) if each.package != "jaxlint"]
sys.exit(main())
"""


def command_line(command: Sequence[str]) -> list[str]:
    if command[0] == "flake8":
        return [sys.executable, "-P", "-c", FLAKE8_ALONE, *command[1:]]
    return [str(SCRIPTS / command[0]), *command[1:]]


def timed(command: Sequence[str], folder: Path) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command_line(command), cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"`{' '.join(command)}` exited with {process.returncode}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Timing(time.perf_counter() - start, kilobytes / 1024)


def findings(command: Sequence[str], folder: Path) -> list[dict]:
    arguments = command_line([*command, "--output-format=json"])
    return json.loads(subprocess.run(arguments, cwd=folder, stdout=subprocess.PIPE).stdout)


def evenly(files: Sequence[Path]) -> list[Path]:
    return [files[len(files) * (2 * index + 1) // (2 * SAMPLE)] for index in range(SAMPLE)]


class Benchmark:
    def __init__(self, corpus: Path, scratch: Path, repeats: int) -> None:
        self.scratch, self.repeats = scratch, repeats
        self.corpus = scratch / "corpus"
        for source in corpus.rglob("*.py"):
            target = self.corpus / source.relative_to(corpus)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        by_size = sorted(self.corpus.rglob("*.py"), key=lambda path: (path.stat().st_size, path))
        self.files = by_size
        self.jax_files = [path for path in by_size if b"import jax" in path.read_bytes()]
        if not self.jax_files:
            sys.exit(f"no file under {corpus} imports jax")

    def medians(self, *commands: Sequence[str]) -> list[float]:
        """The commands take turns, so that a change in the machine's load touches them alike."""
        rounds = [[timed(c, self.corpus).seconds for c in commands] for _ in range(self.repeats)]
        return [statistics.median(column) for column in zip(*rounds, strict=True)]

    def cold(self) -> Iterator[Row]:
        ours, theirs = self.medians(COLD, FLAKE8)
        measured = f"{ours:.2f} s; flake8 {theirs:.2f} s"
        yield Row("cold: speed over flake8", measured, theirs / ours, 2, at_least=True)

    def formats(self) -> Iterator[Row]:
        full, brief = self.medians([*COLD, "--output-format=json"], COLD)
        yield Row("json: time over concise", f"{full:.2f} s; {brief:.2f} s", full / brief, 1.3)

    def warm(self) -> Iterator[Row]:
        timed(JAXLINT, self.corpus)
        ours, theirs = self.medians(JAXLINT, RUFF)
        yield Row("warm: time over ruff", f"{ours:.2f} s; ruff {theirs:.2f} s", ours / theirs, 1)
        times = []
        for path in evenly(self.jax_files):
            path.write_bytes(path.read_bytes() + b"\nedited = True\n")
            times.append(timed([*JAXLINT, "--force-exclude", str(path)], self.corpus).seconds)
        ours = statistics.median(times)
        measured = f"{ours:.2f} s (slowest {max(times):.2f} s); ruff {theirs:.2f} s"
        yield Row(
            "one file edited, as the hook runs it: time over ruff", measured, ours / theirs, 3
        )

    def single(self) -> Iterator[Row]:
        """In the package whose size is nearest to that of a middling project."""
        sizes: Counter[Path] = Counter()
        for path in self.files:
            package = self.corpus / path.relative_to(self.corpus).parts[0]
            sizes[package] += path.read_bytes().count(b"\n")
        package = min(sizes, key=lambda each: abs(sizes[each] - PROJECT_LINES))
        files = evenly([path for path in self.jax_files if path.is_relative_to(package)])
        theirs, *each = self.medians([*FLAKE8, str(package)], *([*COLD, str(f)] for f in files))
        ours = statistics.median(each)
        measured = f"{ours:.2f} s (slowest {max(each):.2f} s); flake8 {theirs:.2f} s"
        name = f"one file of {sizes[package]:,} lines, cold: time over flake8 on all"
        yield Row(name, measured, ours / theirs, 0.5)

    def scale(self) -> Iterator[Row]:
        for index in range(SCALE):
            copy = self.scratch / "copies" / f"copy-{index}"
            shutil.copytree(self.corpus, copy, ignore=shutil.ignore_patterns(".*"))
        (once,) = self.medians(COLD)
        large = timed(COLD, self.scratch / "copies")
        measured = f"{large.seconds:.1f} s; once {once:.2f} s"
        yield Row(f"{SCALE} times the corpus: time", measured, large.seconds / once, 12)
        yield Row(f"{SCALE} times the corpus: peak memory", "", large.megabytes, 500, " MB")

        path = [each for each in self.jax_files if b"jit" in each.read_bytes()][-1]
        longer = path.with_name("longer.py")
        longer.write_bytes((path.read_bytes() + b"\n") * SCALE)
        once, long = self.medians([*COLD, str(path)], [*COLD, str(longer)])
        longer.unlink()
        measured = f"{long:.2f} s; once {once:.2f} s"
        yield Row(f"a file {SCALE} times as long: time", measured, long / once, 12)

    def agreement(self) -> Iterator[Row]:
        shutil.rmtree(self.corpus / ".jaxlint_cache", ignore_errors=True)
        serial = findings([*COLD, "--jobs=1"], self.corpus)
        others = [findings([*JAXLINT, "--jobs=3"], self.corpus), findings(JAXLINT, self.corpus)]
        expected = Counter(map(json.dumps, serial))
        counts = [Counter(map(json.dumps, each)) for each in others]
        differing = sum(((each - expected) + (expected - each)).total() for each in counts)
        name = "serial, parallel, warm: findings that differ"
        yield Row(name, f"of {len(serial)}", differing, 0, "")

    def shortcuts(self) -> Iterator[Row]:
        quick, thorough = (self.findings_in_process(is_thorough) for is_thorough in (False, True))
        for finding in quick ^ thorough:
            print("differs:", *finding, file=sys.stderr)
        name = "with every function run: findings that differ"
        yield Row(name, f"of {len(thorough)}", len(quick ^ thorough), 0, "")

    def findings_in_process(self, is_thorough: bool) -> set[tuple[object, ...]]:
        workspace = Workspace(Configs(isolated=True))
        project = Project(workspace, is_thorough=is_thorough)
        texts = ((str(path), workspace.text(str(path)) or "") for path in sorted(self.files))
        checks = (on_big_stack(lint, project, *text) for text in texts)
        return {(f.span, f.code, f.certainty, f.message) for each in checks for f in each.findings}


def main() -> int:
    parts = ["cold", "warm", "single", "formats", "scale", "agreement", "shortcuts"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    arguments = parser.parse_args()
    # pip compiled flake8's modules. An editable jaxlint under PYTHONDONTWRITEBYTECODE has none.
    compileall.compile_dir(Path(jaxlint.__file__).parent, quiet=1)
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.corpus, Path(scratch), arguments.repeats)
        lines = sum(path.read_bytes().count(b"\n") for path in benchmark.files)
        print(
            f"{len(benchmark.files):,} files, {lines:,} lines; {os.cpu_count()} cores, "
            f"{platform.system()} {platform.machine()}, Python {platform.python_version()}\n\n"
            "| Run | Measured | Result | Target | |\n|---|---|---|---|---|"
        )
        for part in arguments.only:
            measure: Callable[[], Iterator[Row]] = getattr(benchmark, part)
            for row in measure():
                result = f"{row.figure:.{2 * (row.unit == 'x')}f}{row.unit}"
                target = f"at {'least' if row.at_least else 'most'} {row.target}{row.unit}"
                cells = row.name, row.measured, result, target, "met" if row.met else "MISSED"
                print(f"| {' | '.join(cells)} |", flush=True)
                missed |= not row.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
