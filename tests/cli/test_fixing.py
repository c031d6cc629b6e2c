"""`--fix`, `--unsafe-fixes` and `--diff`. The fixes themselves are proven in tests/fixes."""

import subprocess

from tests.cli.samples import ASSIGNMENT, MIXED_STYLES

FIXED = MIXED_STYLES.replace("(x, 3.0)", "(x, factor=3.0)")


def test_unsafe_fixes_need_asking_for(jaxlint, write):
    folder = write({"safe.py": MIXED_STYLES, "unsafe.py": ASSIGNMENT})
    assert "Can fix 1 with `--fix`, or 2 with `--fix --unsafe-fixes`." in jaxlint().stdout
    done = jaxlint("--fix")
    assert done.returncode == 1
    assert "Found 2 problems (1 fixed, 1 remaining)." in done.stdout
    assert "`--unsafe-fixes` would fix 1 more" in done.stderr
    assert (folder / "safe.py").read_text() == FIXED
    assert (folder / "unsafe.py").read_text() == ASSIGNMENT
    write({"jaxlint.toml": "fix = true\nunsafe-fixes = true\n"})
    assert jaxlint("--no-fix").returncode == 1
    assert jaxlint("--exit-non-zero-on-fix").returncode == 1
    assert "y = y.at[0].set(x)" in (folder / "unsafe.py").read_text()
    assert jaxlint("--exit-non-zero-on-fix").stdout == "All checks passed!\n"


def saved_oddly(program):
    return {
        "bom.py": program.encode("utf-8-sig"),
        "latin 1.py": ("# coding: latin-1\n" + program + "# é").encode("latin-1"),
        "mixed.py": program.replace("\n", "\r\n", 5).encode(),
        "cr.py": program.replace("\n", "\r").encode(),
    }


def test_a_fix_keeps_every_other_byte_the_mode_and_links(jaxlint, write):
    folder = write(saved_oddly(MIXED_STYLES) | {"target.txt": MIXED_STYLES})
    (folder / "link.py").symlink_to("target.txt")
    (folder / "bom.py").chmod(0o750)
    assert jaxlint("--fix", "--no-cache").returncode == 0
    expected = saved_oddly(FIXED) | dict.fromkeys(["target.txt", "link.py"], FIXED.encode())
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == expected
    assert (folder / "link.py").is_symlink()
    assert (folder / "bom.py").stat().st_mode & 0o777 == 0o750


def test_a_diff_changes_nothing_and_is_a_patch(jaxlint, write):
    folder = write(saved_oddly(MIXED_STYLES))
    done = jaxlint("--diff")
    assert done.returncode == 1
    assert "\n+    return scale(x, factor=3.0) + scale(x, factor=3.0)\n" in done.stdout
    assert "Would fix 4 problems." in done.stderr
    assert (folder / "bom.py").read_bytes() == saved_oddly(MIXED_STYLES)["bom.py"]
    jaxlint("--diff", "-o", "fixes.patch")
    subprocess.run(["git", "apply", "-p0", "fixes.patch"], cwd=folder, check=True)
    assert {name: (folder / name).read_bytes() for name in saved_oddly("")} == saved_oddly(FIXED)
    done = jaxlint("--diff")
    assert (done.returncode, done.stdout) == (0, "")


def test_stdin_is_fixed_onto_stdout(jaxlint, write):
    folder = write({"a.py": "saved = True\n"})
    done = jaxlint("--fix", "--stdin-filename", "a.py", "-", stdin=MIXED_STYLES)
    assert (done.returncode, done.stdout) == (0, FIXED)
    assert "1 fixed" in done.stderr
    assert (folder / "a.py").read_text() == "saved = True\n"
    assert jaxlint("--fix", "-", stdin="def f(:\n").stdout == "def f(:\n"


def test_a_read_only_file_is_named_and_the_others_are_fixed(jaxlint, write):
    folder = write({"locked.py": MIXED_STYLES, "open.py": MIXED_STYLES})
    (folder / "locked.py").chmod(0o444)
    done = jaxlint("--fix")
    assert done.returncode == 2
    assert "locked.py was left as it is: the file is read-only" in done.stderr
    assert (folder / "locked.py").read_text() == MIXED_STYLES
    assert (folder / "open.py").read_text() == FIXED
