"""What Windows and macOS do differently, simulated, for a run of the tests with neither at hand."""

import json
import subprocess
import sys

import pytest

from tests.cli.samples import BRANCH, CALLER, KERNEL, brief

SMALL_STACKS = """
import threading

def stack_size(size=0, real=threading.stack_size):
    if size >= {limit} << 20:
        raise ValueError(f"size not valid: {{size}} bytes")
    return real(size)

threading.stack_size = stack_size
"""
SPAWNING = """
import multiprocessing, os, sys

multiprocessing.set_start_method("spawn")
sys.platform = "darwin"
del os.fork, os.sched_getaffinity
"""
IGNORING_CASE = """
import os

def lenient(real):
    def call(path=".", *rest, **options):
        if isinstance(path, str) and path.lower().startswith(os.getcwd().lower()):
            path = os.getcwd() + path[len(os.getcwd()):].lower()
        return real(path, *rest, **options)
    return call

os.stat, os.lstat, os.listdir = map(lenient, (os.stat, os.lstat, os.listdir))
"""


def findings_on(system, folder, *arguments):
    program = f"{system}\nimport jaxlint.cli\njaxlint.cli.main()"
    command = [sys.executable, "-c", program, "--output-format=json", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.stderr == ""
    return json.loads(done.stdout)


@pytest.mark.parametrize(("limit", "terms"), [(256, 10_000), (32, 100)])
def test_a_system_that_refuses_a_big_stack(write, limit, terms):
    folder = write({"a.py": BRANCH + "y = " + " + ".join(["a"] * terms)})
    assert brief(findings_on(SMALL_STACKS.format(limit=limit), folder)) == ["a.py:6 JIT401"]


def test_a_system_that_spawns_its_workers(write):
    callers = {f"{number:02}.py": CALLER for number in range(20)}
    folder = write(callers | {"kernel.py": KERNEL, "jaxlint.toml": 'src = ["."]'})
    assert brief(findings_on(SPAWNING, folder, "-j2")) == [f"{name}:6 JIT101" for name in callers]


def test_a_system_that_ignores_letter_case(write):
    config = 'per-file-ignores = {"src/quiet.py" = ["JIT4"]}'
    folder = write({"src/a.py": BRANCH, "src/quiet.py": BRANCH, "jaxlint.toml": config})
    (finding,) = findings_on(IGNORING_CASE, folder, "SRC/A.py", "src/a.py", "Src/Quiet.py")
    assert finding["filename"] == str(folder / "src" / "a.py")


def test_a_system_that_minds_letter_case(jaxlint, write):
    folder = write({"a.py": BRANCH})
    if (folder / "A.py").exists():
        pytest.skip("this one does not")
    write({"A.PY": KERNEL})
    assert brief(jaxlint.json("A.PY", "a.py", "A.py")) == ["A.py:1 JIT001", "a.py:6 JIT401"]
