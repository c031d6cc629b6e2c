"""Comments that silence findings, JIT002, and `--add-noqa`."""

import json

from tests.cli.samples import ASSIGNMENT, BRANCH, by_file, with_comment

MULTILINE = BRANCH.replace("if x > 1:", "if (\n        x > 1\n    ):")
CONTINUED = BRANCH.replace("if x > 1:", "if x > \\\n        1:")
IN_STRING = BRANCH.replace("if x > 1:", 'if x > len("""\n    """):')


def codes_of(jaxlint, write, programs, *arguments):
    write({f"{number}.py": program for number, program in enumerate(programs)})
    found = by_file(jaxlint.json(*arguments))
    return {
        program: [each["code"] for each in found.get(f"{number}.py", [])]
        for number, program in enumerate(programs)
    }


def test_what_silences(jaxlint, write):
    comments = [
        "# noqa",
        "#NOQA",
        "# noqa JIT101",
        "# noqa: JIT401",
        "# noqa:E501,JIT401 for a reason",
        "# noqa : E501 JIT401",
        "# type: ignore  # noqa: JIT401",
        "# jaxlint: ignore",
        "# jaxlint: ignore[JIT401]",
        "# noqa: F401  # jaxlint:ignore[ branch-on-traced, ] for a reason",
    ]
    programs = [
        *map(with_comment, comments),
        MULTILINE.replace("    if (", "    # jaxlint: ignore[JIT401]\n    # Why.\n    if ("),
        MULTILINE.replace("if (", "if (\n        # jaxlint: ignore[JIT401]"),
        CONTINUED.replace("1:", "1:  # noqa: JIT401"),
        IN_STRING.replace('"):', '"):  # noqa: JIT401'),
        BRANCH + "# jaxlint: file-ignore[JIT401]\n",
        "# jaxlint: file-ignore\n" + BRANCH,
        "# jaxlint: noqa: JIT401\n" + BRANCH,
    ]
    assert codes_of(jaxlint, write, programs) == {program: [] for program in programs}
    assert len(jaxlint.json("--ignore-noqa")) == len(programs)


def test_what_does_not_silence(jaxlint, write):
    comments = ["# noqa: E501", "# noqa: branch-on-traced", "# noqaa", "# jaxlint: ignore[JIT401"]
    programs = [
        *map(with_comment, comments),
        with_comment("# ignore[JIT401]"),
        BRANCH.replace("x > 1", 'x > len("# noqa")'),
        BRANCH.replace("    if", "    # noqa\n    if"),
        BRANCH.replace("def ", "# jaxlint: ignore\ndef "),
        '"""\n# jaxlint: file-ignore\n"""\n' + BRANCH,
        BRANCH.replace("import jax", "import jax  # jaxlint: file-ignore"),
    ]
    assert codes_of(jaxlint, write, programs) == {program: ["JIT401"] for program in programs}


def test_unused_suppressions(jaxlint, write):
    expected = {
        "x = 1  # noqa: JIT101\n": ["JIT002"],
        "x = 1  # jaxlint: ignore[jit-in-loop]\n": ["JIT002"],
        "# jaxlint: file-ignore[JIT101]\n": ["JIT002"],
        with_comment("# noqa: JIT401, JIT101"): ["JIT002"],
        with_comment("# noqa: JIT4"): ["JIT401", "JIT002"],
        with_comment("# jaxlint: ignore[branch-on-trace]"): ["JIT401", "JIT002"],
        "x = 1  # noqa\ny = 2  # noqa: E501\n": [],
        "x = 1  # noqa: JIT101, JIT002\n": [],
        "x = 1  # noqa: JIT901\n": [],
        "x = 1  # noqa: JIT501\n": [],
        "x = (  # noqa: JIT101, JIT001\n": ["JIT001"],
    }
    assert codes_of(jaxlint, write, expected, "--ignore", "JIT501") == expected


def test_fixing_an_unused_suppression_keeps_the_rest(jaxlint, write):
    before = """
        a = 1  # noqa: JIT101
        b = 2  # noqa: E501, JIT101 why
        c = 3  # type: ignore  # jaxlint: ignore[JIT101]  # kept
        # jaxlint: ignore[JIT101]
        d = 4
    """
    folder = write({"a.py": before})
    assert jaxlint("--fix").returncode == 0
    assert (folder / "a.py").read_text() == (
        "a = 1\nb = 2  # noqa: E501 why\nc = 3  # type: ignore  # kept\nd = 4\n"
    )


def test_add_noqa(jaxlint, write, notebook):
    one_line = ASSIGNMENT.replace("y[0] = x", "y[0] = float(x)  # jaxlint: ignore[JIT402]")
    windows = ("# coding: latin-1\n# é\n" + with_comment("# why")).replace("\n", "\r\n")
    folder = write(
        {
            "windows.py": windows.encode("latin-1"),
            "continued.py": CONTINUED,
            "string.py": IN_STRING,
            "extended.py": one_line,
            "book.ipynb": notebook(BRANCH),
            "broken.py": "def f(:\n",
        }
    )
    done = jaxlint("--add-noqa")
    assert done.returncode == 0
    assert "Added 5 suppression comments." in done.stderr
    assert "broken.py" in done.stderr
    assert list(by_file(jaxlint.json())) == ["broken.py"]
    comment = "  # jaxlint: ignore[JIT401]"
    expected = windows.replace("# why", "# why" + comment).encode("latin-1")
    assert (folder / "windows.py").read_bytes() == expected
    assert "ignore[JIT402, JIT405]\n" in (folder / "extended.py").read_text()
    (cell,) = json.loads((folder / "book.ipynb").read_text())["cells"]
    assert f"    if x > 1:{comment}\n" in cell["source"]
    assert "Added 0" in jaxlint("--add-noqa").stderr


def test_a_range_is_reported_when_it_is_wrong_and_removed_when_it_is_unused(jaxlint, write):
    start, end = "# jaxlint: disable[JIT401]\n", "# jaxlint: enable[JIT401]\n"
    expected = {
        start + BRANCH + end: [],
        "# jaxlint: disable[branch-on-traced] for a reason\n" + BRANCH: [],
        start + end + BRANCH: ["JIT002", "JIT401"],
        BRANCH + end: ["JIT401", "JIT002"],
        "# jaxlint: disable\n" + BRANCH: ["JIT002", "JIT401"],
        with_comment(start.strip()): ["JIT401", "JIT002"],
    }
    assert codes_of(jaxlint, write, expected) == expected

    both = (start + BRANCH + end).replace("JIT401", "JIT401, JIT101")
    folder = write({"both.py": both, "unused.py": start + "x = 1\n" + end})
    assert jaxlint("--fix", "both.py", "unused.py").returncode == 0
    assert (folder / "both.py").read_text() == start + BRANCH + end
    assert (folder / "unused.py").read_text() == "x = 1\n"
