"""The plugin, under real flake8."""

import subprocess

from tests.cli.samples import BRANCH, CALLER, KERNEL, with_comment


def flake8(jaxlint, *arguments, stdin=""):
    options = {"cwd": jaxlint.folder, "env": jaxlint.env, "capture_output": True, "text": True}
    done = subprocess.run(["flake8", *arguments], input=stdin, **options)
    assert done.stderr == ""
    return done.stdout.replace("./", "").splitlines()


def test_flake8_gives_what_the_command_gives(jaxlint, write):
    write(
        {
            "kernel.py": KERNEL,
            "train.py": CALLER,
            "wide.py": BRANCH.replace("if x", "if len('é') and x").encode("utf-8-sig"),
            "ours.py": with_comment("# jaxlint: ignore[JIT401]"),
            "theirs.py": with_comment("# noqa: JIT401"),
            "unused.py": "x = 1  # noqa: JIT101\n",
            "configured.py": BRANCH,
            "jaxlint.toml": 'per-file-ignores = {"configured.py" = ["JIT4"]}',
        }
    )
    expected = jaxlint("-q", "--output-format", "concise").stdout.splitlines()
    assert len(expected) == 3
    assert flake8(jaxlint, "--jobs", "2") == expected
    assert len(flake8(jaxlint, "--select", "JIT4", "--disable-noqa")) == 3
    assert flake8(jaxlint, "--stdin-display-name", "train.py", "-", stdin=CALLER) == expected[:1]
    assert flake8(jaxlint, "--stdin-display-name", "train.py", "-", stdin="x = 1\n") == []


def test_a_bad_config_is_a_finding(jaxlint, write):
    write({"a.py": BRANCH, "jaxlint.toml": "selct = []"})
    (line,) = flake8(jaxlint)
    assert line.startswith("a.py:1:1: JIT001 ")
    assert "did you mean `select`?" in line


def test_a_prefix_after_noqa_counts_as_it_does_for_flake8(jaxlint, write):
    write({"used.py": with_comment("# noqa: JIT4"), "unused.py": "x = 1  # noqa: JIT4\n"})
    assert flake8(jaxlint) == [
        "unused.py:1:8: JIT002 this comment silences `JIT4`, but there is no such finding"
    ]
    branch, comment = jaxlint.json("used.py")
    assert branch["code"] == "JIT401"
    assert "`JIT4` stands for several rules" in comment["message"]
