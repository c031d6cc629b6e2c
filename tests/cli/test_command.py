"""Arguments, exit codes, stdin and `jaxlint rule`."""

import subprocess
import sys

import pytest

from jaxlint.catalog import RULES
from jaxlint.version import __version__
from tests.cli.samples import BRANCH, CALLER, KERNEL, brief


def test_exit_codes(jaxlint, write):
    write({"good.py": KERNEL, "bad.py": BRANCH})
    clean = jaxlint("good.py")
    assert (clean.returncode, clean.stdout, clean.stderr) == (0, "All checks passed!\n", "")
    assert jaxlint().returncode == 1
    assert jaxlint("check", "--exit-zero", "bad.py").returncode == 0
    assert jaxlint("--exit-zero", "--select", "nonsense").returncode == 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--selct", "JIT1"], "--selct; did you mean `--select`?"),
        (["--select", "JIT1O1"], "unknown rule `JIT1O1`; did you mean `JIT101`?"),
        (["--ignore", "branch-on-trace"], "did you mean `branch-on-traced`?"),
        (["--output-format", "jsn"], "did you mean `json`?"),
        (["--jobs", "0"], "--jobs: must be a whole number"),
        (["--config", "absent.toml"], "absent.toml: cannot read the file"),
        (["--config", "a.toml", "--isolated"], "none beside `--isolated`"),
        (["--per-file-ignores", "JIT101"], "takes PATTERN:RULE"),
        (["--statistics", "--output-format", "sarif"], "has no `sarif` format"),
        (["-", "a.py"], "both stdin and `a.py`"),
        (["--fix", "--add-noqa"], "cannot be combined"),
        (["rule", "JIT999"], "unknown rule `JIT999`"),
    ],
)
def test_a_bad_argument_is_named(jaxlint, arguments, expected):
    done = jaxlint(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert expected in done.stderr


def test_bad_files_are_findings_and_the_rest_is_checked(jaxlint, write):
    write({"syntax.py": "x = 1\ndef f(:\n", "bytes.py": b"x = 1\ny = '\xe9'\n", "real.py": BRANCH})
    findings = jaxlint.json(".", "absent.py")
    assert brief(findings) == [
        "absent.py:1 JIT001",
        "bytes.py:2 JIT001",
        "real.py:6 JIT401",
        "syntax.py:2 JIT001",
    ]
    assert "No such file" in findings[0]["message"]
    assert "0xe9 is not valid UTF-8" in findings[1]["message"]


def test_an_empty_folder_is_a_warning(jaxlint):
    done = jaxlint()
    assert done.returncode == 0
    assert "no Python files" in done.stderr


def test_flags_may_stand_among_paths_and_paths_may_look_like_flags(jaxlint, write):
    write({"a.py": BRANCH, "b.py": BRANCH, "-c.py": BRANCH})
    assert len(jaxlint.json("a.py", "--isolated", "b.py", "./a.py", "--", "-c.py")) == 3


def test_stdin_takes_the_place_of_the_named_file(jaxlint, write):
    write({"src/kernel.py": KERNEL, "src/train.py": "saved = True\n"})
    assert brief(jaxlint.json("-", stdin=BRANCH)) == ["-:6 JIT401"]
    named = jaxlint("--stdin-filename", "src/train.py", stdin=CALLER)
    assert "--> src/train.py:6:19" in named.stdout
    assert "x = apply(lambda v: v * 2, x)" in named.stdout
    assert jaxlint.json("src/train.py") == []
    excluded = ("--stdin-filename", "src/a.py", "--force-exclude", "--exclude", "src")
    assert jaxlint.json(*excluded, stdin=BRANCH) == []


def test_rule_lists_and_explains(jaxlint):
    listing = jaxlint("rule").stdout.splitlines()
    assert [line.split()[:2] for line in listing] == [[r.code, r.name] for r in RULES.values()]
    page = jaxlint("rule", "jit401").stdout
    assert page == jaxlint("rule", "branch-on-traced").stdout
    assert "JIT401" in page.splitlines()[0]


def test_the_module_runs_as_the_command():
    done = subprocess.run([sys.executable, "-m", "jaxlint", "--version"], capture_output=True)
    assert done.stdout.decode() == f"jaxlint {__version__}\n"


def test_linting_runs_no_user_code_and_a_warm_run_loads_no_parser(jaxlint, write):
    folder = write({"kernel.py": KERNEL + "open('ran', 'w')\n", "train.py": CALLER})

    def imported():
        done = jaxlint(env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert "JIT101" in done.stdout
        return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}

    heavy = {"jax", "numpy", "pygls", "libcst", "multiprocessing"}
    assert imported() & heavy == {"libcst", "multiprocessing"}
    assert imported() & heavy == set()
    assert not (folder / "ran").exists()
