"""Odd files, deep code, faults of our own, and unhelpful terminals."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from jaxlint.source.limits import MAX_BRACKETS, MAX_CHAIN, MAX_CHARACTERS
from tests.cli.samples import BRANCH, CALLER, KERNEL, brief, by_file, name_of


def test_files_as_people_save_them(jaxlint, write):
    clean = "# café\n" + BRANCH.replace("clip", "größe").replace("if x", "if len('é😀') and x")
    latin = clean.replace("# café", "# -*- coding: latin-1-unix -*-").replace("😀", "ÿ")
    variants = {
        "bom.py": clean.encode("utf-8-sig"),
        "cookie.py": latin.encode("latin-1"),
        "cookie_cr.py": latin.replace("\n", "\r").encode("latin-1"),
        "crlf.py": clean.replace("\n", "\r\n").encode(),
        "cr.py": clean.replace("\n", "\r").encode(),
        "form_feed.py": clean.replace("\n\n\n@", "\n\f\n\n\f@").encode(),
        "separators.py": clean.replace("café", "\u2028\x85\x1c").encode(),
        "unended.py": clean.rstrip().encode(),
        "newer.py": (clean + 'type T[U] = list[U]\nf"{t"{1}"["#"]}"\n').encode(),
        "a näme with spaces.py": clean.encode(),
        os.fsdecode(b"latin\xe9.py"): clean.encode(),
    }
    write({"clean.py": clean, "tabs.py": clean.replace("    ", "\t"), **variants})
    found = {
        name: [(each["code"], each["message"], *each["location"].values()) for each in findings]
        for name, findings in by_file(jaxlint.json()).items()
    }
    expected = found.pop("clean.py")
    assert [(code, row) for code, _, row, _ in expected] == [("JIT401", 7)]
    assert found.pop("tabs.py") == [(*expected[0][:3], expected[0][3] - 3)]
    assert found == dict.fromkeys(variants, expected)


def test_an_unreadable_file_names_the_cause(jaxlint, write):
    cases = {
        "encoded as UTF-16": BRANCH.encode("utf-16"),
        "as UTF-16": BRANCH.encode("utf-16-be"),
        "encoded as UTF-32": BRANCH.encode("utf-32"),
        "`klingon` is unknown": b"#!/bin/python\n# coding: klingon\n",
        "not one for text": b"# coding: hex\n",
        "byte order mark but declares": b"\xef\xbb\xbf# coding: latin-1\n",
        "null byte": b"x = 1\ny = \0\n",
    }
    folder = write({f"{number}.py": content for number, content in enumerate(cases.values())})
    os.mkfifo(folder / "7.py")
    (folder / "8.py").symlink_to("8.py")
    causes = [*cases, "not a regular file", "symbolic links"]
    for cause, finding in zip(causes, jaxlint.json(), strict=True):
        assert finding["code"] == "JIT001"
        assert cause in finding["message"]


def test_deep_code_is_checked(jaxlint, write):
    deep = {
        "sum.py": "y = " + " + ".join(["a"] * 10_000),
        "limit.py": "y = " + "-" * MAX_CHAIN + "a",
        "calls.py": "y = a" + ".b()" * 5_000,
        "elifs.py": "if a: pass\n" + "elif a: pass\n" * 2_000,
        "strings.py": "y = (" + " 'a'" * 1_000 + ")",
        "lists.py": "y = " + "[" * MAX_BRACKETS + "]" * MAX_BRACKETS,
        "table.py": "y = [" + "-1.0,\n" * (MAX_CHAIN + 1) + "]",
        "quoted.py": "y = '" + "(+" * (MAX_CHAIN + 1) + "'",
    }
    write({name: f"{BRANCH}{code}\n" for name, code in deep.items()})
    assert brief(jaxlint.json()) == [f"{name}:6 JIT401" for name in sorted(deep)]


def test_past_a_limit_is_a_finding_and_an_import_is_passed_over(jaxlint, write):
    third = MAX_CHAIN // 3 + 1
    past = {
        "brackets.py": "y = " + "[" * 3_000 + "]" * 3_000,
        "calls.py": "y = a" + ".b()" * MAX_CHAIN,
        "elifs.py": "if a: pass\n" + "elif a: pass\n" * (MAX_CHAIN + 1),
        "fstring.py": "y = f'{" + "a+" * 500_000 + "a}'",
        "kernel.py": "y = (" + "a +\n" * 500_000 + "a)",
        "nested.py": "y = " + "f(1, " * 3 + "a" + ("+a" * third + ", 2)") * 3,
        "size.py": "#" * MAX_CHARACTERS,
    }
    write({name: f"{KERNEL}{code}\n" for name, code in past.items()})
    write({"train.py": CALLER + BRANCH})
    *refused, checked = jaxlint.json()
    assert [name_of(each) for each in refused if "the limit of" in each["message"]] == list(past)
    assert checked["code"] == "JIT401"


SABOTAGE = """
import os, signal, sys, time
import jaxlint.cli, jaxlint.rules

def lint(project, filename, *rest, real=jaxlint.rules.lint):
    if filename.endswith("_bug.py"):
        raise BaseException("oops")
    if filename.endswith("_death.py"):
        os.kill(os.getpid(), signal.SIGKILL)
    if filename.endswith("_slow.py"):
        print(os.getpid(), flush=True)
        time.sleep(100)
    return real(project, filename, *rest)

jaxlint.rules.lint = lint
sys.exit(jaxlint.cli.main())
"""
MANY = {f"{number:02}.py": BRANCH for number in range(20)}


@pytest.mark.skipif(sys.platform != "linux", reason="the fault reaches the workers by fork")
def test_a_bug_or_a_dead_worker_loses_one_file_only(jaxlint, write):
    folder = write(MANY | dict.fromkeys(["03_bug.py", "05_death.py", "19_death.py"], BRANCH))
    command = [sys.executable, "-c", SABOTAGE, "-j2", "--exit-zero", "--output-format=json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "")
    found = by_file(json.loads(done.stdout))
    assert "internal error: BaseException: oops" in found.pop("03_bug.py")[0]["message"]
    assert "died" in found.pop("05_death.py")[0]["message"]
    assert "died" in found.pop("19_death.py")[0]["message"]
    assert {name: found[name][0]["code"] for name in found} == dict.fromkeys(MANY, "JIT401")
    assert [each["code"] for each in jaxlint.json()] == ["JIT401"] * 23  # No fault was cached.


RETIRING_EARLY = """
import os, sys
import jaxlint.cli, jaxlint.engine.workers, jaxlint.rules

def lint(*arguments, real=jaxlint.rules.lint):
    os.write(2, b"%d " % os.getpid())  # In one piece, as it may be killed at any time.
    return real(*arguments)

jaxlint.rules.lint = lint
jaxlint.engine.workers._BLOCKS_BEFORE_RETIRING = 0
os.register_at_fork(before=lambda: os.write(2, b"fork "))
sys.exit(jaxlint.cli.main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the limit reaches the workers by fork")
def test_a_full_worker_is_replaced_and_no_file_is_lost_or_repeated(write):
    names = ["a.py", "b.py", "c.py"]
    folder = write(dict.fromkeys(names, BRANCH))
    command = [sys.executable, "-c", RETIRING_EARLY, "--output-format=json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    found = by_file(json.loads(done.stdout))
    assert {name: len(found[name]) for name in found} == dict.fromkeys(names, 1)
    log = done.stderr.split()
    assert len(set(log) - {"fork"}) == len(names)
    assert log.count("fork") == len(names)  # The last worker has no successor.


@pytest.mark.skipif(sys.platform != "linux", reason="the limit reaches the workers by fork")
def test_a_worker_with_a_large_index_is_kept(write):
    folder = write(dict.fromkeys(["a.py", "b.py", "c.py"], BRANCH))
    large = "jaxlint.engine.checker.Checker.indexed_size = 10**8\nsys.exit("
    command = [sys.executable, "-c", RETIRING_EARLY.replace("sys.exit(", large)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.stderr.split().count("fork") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="the fault reaches the workers by fork")
def test_a_dead_worker_loses_one_file_of_two(write):
    folder = write({"a_death.py": BRANCH, "b.py": BRANCH})
    command = [sys.executable, "-c", SABOTAGE, "--output-format=json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    dead, checked = json.loads(done.stdout)
    assert "died" in dead["message"] and checked["code"] == "JIT401"


@pytest.mark.skipif(sys.platform != "linux", reason="the fault reaches the workers by fork")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_is_quiet_and_leaves_no_process(write, jobs):
    folder = write(MANY | {"00_slow.py": BRANCH})
    with subprocess.Popen(
        [sys.executable, "-c", SABOTAGE, "-j", jobs],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        busy = int(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == 130
    assert not os.path.exists(f"/proc/{busy}")


def test_unhelpful_streams(jaxlint, write):
    folder = write({"größe.py": BRANCH.replace("x > 1:", "x > 1:  # 😀")})
    shown = jaxlint(env={"PYTHONIOENCODING": "ascii"})
    assert shown.returncode == 1
    assert "gr\\xf6\\xdfe.py:6:8" in shown.stdout

    def run(command, **streams):
        options = {"cwd": folder, "env": jaxlint.env, "stderr": subprocess.PIPE}
        done = subprocess.run(command, shell=True, **options, **streams)
        return done.returncode, done.stderr.decode()

    reading, writing = os.pipe()
    os.close(reading)
    assert run("jaxlint", stdout=writing) == (1, "")
    assert run("jaxlint --help", stdout=writing) == run("jaxlint rule", stdout=writing) == (0, "")
    os.close(writing)
    assert run("jaxlint >&-") == (1, "")
    assert run("jaxlint -o größe.py/out")[0] == 2
    if os.path.exists("/dev/full"):
        assert run("jaxlint > /dev/full") == (2, "error: No space left on device\n")


def test_folders_that_may_not_be_written_or_read(jaxlint, write):
    command = [jaxlint.path, "--output-format", "json"]
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("permissions do not bind root")
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    folder = write({"a.py": BRANCH, "closed/b.py": BRANCH, "secret.py": BRANCH})
    for name, mode in {"closed": 0, "secret.py": 0, ".": 0o555}.items():
        (folder / name).chmod(mode)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    for name in (".", "closed"):
        (folder / name).chmod(0o755)
    if done.stderr.startswith("setpriv"):
        pytest.skip("root may not give up its privileges here")
    assert (done.returncode, done.stderr) == (1, "")
    findings = json.loads(done.stdout)
    assert brief(findings) == ["a.py:6 JIT401", "closed:1 JIT001", "secret.py:1 JIT001"]
    assert all("Permission denied" in each["message"] for each in findings[1:])
    assert not (folder / ".jaxlint_cache").exists()
