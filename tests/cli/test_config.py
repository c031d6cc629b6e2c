"""Which settings hold for a file."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from jaxlint.config import Configs
from jaxlint.config.schema import SETTINGS
from jaxlint.engine.discovery import discover
from tests.cli.samples import ASSIGNMENT, BRANCH, brief, by_file

BOTH = BRANCH + ASSIGNMENT


def codes(findings):
    return {name: [each["code"] for each in found] for name, found in by_file(findings).items()}


def test_the_nearest_config_wins_and_flags_win_over_it(jaxlint, write):
    write(
        {
            "pyproject.toml": '[tool.jaxlint]\nignore = ["JIT401"]\n',
            "top.py": BOTH,
            "own/jaxlint.toml": 'ignore = ["item-assignment"]\n',
            "own/pyproject.toml": '[tool.jaxlint]\nignore = ["ALL"]\n',
            "own/deep/own.py": BOTH,
            "other/pyproject.toml": "{{ a template, and no table of ours }}\n",
            "other/other.py": BOTH,
            "child/.jaxlint.toml": 'extend = "../pyproject.toml"\nextend-select = ["JIT401"]\n',
            "child/child.py": BOTH,
        }
    )
    assert codes(jaxlint.json()) == {
        "top.py": ["JIT405"],
        "own.py": ["JIT401"],
        "other.py": ["JIT405"],
        "child.py": ["JIT401", "JIT405"],
    }
    assert len(jaxlint.json("--isolated")) == 8
    for arguments in (
        ["--select", "JIT401"],
        ["--config", "own/jaxlint.toml"],
        ["--config", 'select = ["JIT401"]'],
    ):
        assert [each["code"] for each in jaxlint.json(*arguments)] == ["JIT401"] * 4


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"select": ["JIT2"]}, "JIT001 JIT201 JIT202 JIT203"),
        ({"select": ["JIT2"], "ignore": ["JIT202", "JIT0"]}, "JIT201 JIT203"),
        ({"select": ["JIT202"], "ignore": ["JIT2"]}, "JIT001 JIT202"),
        ({"select": ["JIT2"], "ignore": ["JIT2"]}, "JIT001"),
        ({"ignore": ["ALL"], "extend-select": ["jit-in-loop"]}, "JIT301"),
    ],
)
def test_the_more_specific_selector_wins(options, expected):
    settings = Configs(options, isolated=True).for_run
    assert sorted(settings.codes_for("/a.py")) == expected.split()


def test_per_file_ignores_are_relative_to_the_config(jaxlint, write):
    config = """
        [tool.jaxlint.lint.per-file-ignores]
        "tests/**" = ["JIT4"]
        "demo_*.py" = ["JIT401"]
        "!{src,tests}/*" = ["JIT405"]
    """
    files = ("tests/unit/t.py", "src/demo_a.py", "src/lib.py", "script.py")
    folder = write({"pyproject.toml": config, **dict.fromkeys(files, BOTH)})
    assert codes(jaxlint.json("..", cwd=folder / "src")) == {
        "demo_a.py": ["JIT405"],
        "lib.py": ["JIT401", "JIT405"],
        "script.py": ["JIT401"],
    }
    flagged = jaxlint.json("src", "--extend-per-file-ignores", "lib.py:JIT401,demo*:JIT405")
    assert codes(flagged) == {"lib.py": ["JIT405"]}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ('selct = ["JIT1"]', "unknown setting `selct`; did you mean `select`?"),
        ("extend_exclude = []", "did you mean `extend-exclude`?"),
        ('select = "JIT1"', "`select` must be a list of strings"),
        ('per-file-ignores = {"a.py" = ["JIT410"]}', "unknown rule `JIT410`; did you mean"),
        ('fix = "yes"', "`fix` must be true or false"),
        ('exclude = ["{a,b"]', "invalid pattern `{a,b`"),
        ('jit-wrappers = {"my.jit" = "jax.jti"}', "did you mean `jax.jit`?"),
        ('jit-wrappers = {my.jit = "jax.jit"}', 'needs quotes round a dotted name: "my.jit"'),
        ('extend = "jaxlint.toml"', "leads back to this file"),
        ("fix =\xa0true", "found U+00A0 NO-BREAK SPACE"),
        ("select = [", "invalid TOML"),
        ("fix = true".encode("utf-16"), "encoded as UTF-16"),
        (b"fix = true\n# caf\xe9", "jaxlint.toml:2: byte 0xe9"),
    ],
)
def test_a_bad_config_is_named(jaxlint, write, config, expected):
    write({"sub/jaxlint.toml": config, "sub/a.py": ""})
    done = jaxlint()
    assert (done.returncode, done.stdout) == (2, "")
    assert "sub/jaxlint.toml" in done.stderr
    assert expected in done.stderr


def test_configs_as_people_save_them(jaxlint, write):
    clean = '[tool.jaxlint]\n# café\nignore = [\n\t"JIT401",\n]\n'
    variants = {
        "bom": clean.encode("utf-8-sig"),
        "crlf": clean.replace("\n", "\r\n").encode(),
        "cr": clean.replace("\n", "\r").encode(),
        "unended": clean.rstrip().encode(),
        "toml_1_1": b'[tool]\njaxlint = {\n  ignore = ["JIT401"],\n}\n',
    }
    for name, content in variants.items():
        write({f"{name}/pyproject.toml": content, f"{name}/{name}.py": BOTH})
    assert codes(jaxlint.json()) == {f"{name}.py": ["JIT405"] for name in variants}


def test_jit_wrappers(jaxlint, write):
    program = BRANCH.replace("import jax", "import vendor").replace("jax.jit", "vendor.compiled")
    write({"a.py": program})
    assert jaxlint.json() == []
    for value in ('["vendor.compiled"]', '{"vendor.compiled" = "jax.pmap"}'):
        write({"jaxlint.toml": f"jit-wrappers = {value}"})
        assert brief(jaxlint.json()) == ["a.py:6 JIT401"]


def test_the_manual_has_every_setting_and_flag(jaxlint):
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
    assert [key for key in SETTINGS if f"`{key}`" not in manual] == []
    flags = set(re.findall(r"--[a-z][-a-z]+", jaxlint("--help").stdout)) - {"--help"}
    assert [each for each in flags if each.replace("--no-", "--") not in manual] == []
    for example in re.findall(r"```toml\n(\[tool.jaxlint.*?)```", manual, re.DOTALL):
        (jaxlint.folder / "pyproject.toml").write_text(example)
        assert jaxlint("--show-files").returncode == 0


def test_discovery_agrees_with_ruff(jaxlint, write):
    names = """
        a.py nb.ipynb notes.txt .hidden/a.py build/a.py dist/a.py venv/a.py x/node_modules/a.py
        gen/a.py src/gen/a.py src/a_pb2.py src/old/a.py src/old.py deep/er/old/a.py
        logs/a.py src/logs/a.py scratch_1.py scratch_keep.py src/scratch_2.py src/local.py
        private.py everywhere.py by_ignore_file.py vendored/a.py own/gen/a.py own/skipped.py
    """
    patterns = '["gen", "*_pb2.py", "src/old", "**/er/*"]'
    folder = write(
        {
            **dict.fromkeys(names.split(), ""),
            "jaxlint.toml": f"extend-exclude = {patterns}",
            "ruff.toml": f"extend-exclude = {patterns}",
            "own/jaxlint.toml": 'exclude = ["skipped.py"]',
            "own/ruff.toml": 'exclude = ["skipped.py"]',
            ".gitignore": "/logs/\r\nscratch_*\r\n!scratch_keep.py\r\n[z-a]\r\nvendored/\r\n",
            "src/.gitignore": "local.py\n!scratch_2.py\n",
            ".ignore": "by_ignore_file.py\n",
            ".git/info/exclude": "private.py\n",
            "home/.config/git/ignore": "everywhere.py\n",
        }
    )
    (folder / "src" / "loop").symlink_to(folder)
    (folder / "src" / "link.py").symlink_to(folder / "a.py")
    home = {"HOME": str(folder / "home"), "XDG_CONFIG_HOME": ""}

    def both(*arguments):
        command = ["ruff", "check", "--show-files", *arguments]
        theirs = subprocess.run(command, cwd=folder, env=jaxlint.env | home, capture_output=True)
        listed = {str(Path(each).relative_to(folder)) for each in theirs.stdout.decode().split()}
        ours = set(jaxlint("--show-files", *arguments, env=home).stdout.split())
        assert ours == {each for each in listed if not each.endswith(".toml")}
        return ours

    assert len(both()) == 10
    assert "src/scratch_2.py" in both("src")
    assert "logs/a.py" in both("--no-respect-gitignore")
    assert both("gen/a.py", "logs/a.py", "vendored") == {"gen/a.py", "logs/a.py", "vendored/a.py"}
    assert both("--force-exclude", "gen/a.py", "src/old/a.py", "venv/a.py", "a.py") == {"a.py"}


def test_ignore_files_mean_what_they_mean_to_git(write):
    folders = ("", "a/", "b/", "a/b/", "a/a/", "b/a/c/")
    root = write({f"{folder}{name}.py": "" for folder in folders for name in "xy"})
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    patterns = "* */ *.py x.py /x.py a a/ /a a/* a/** a/**/ a/b **/b b/ a/*/x.py **/a/** c y*"
    lines = [sign + pattern for pattern in patterns.split() for sign in ("", "!")]
    draw = random.Random(0)
    for _ in range(150):
        content = {f"{each}.gitignore": "\n".join(draw.sample(lines, 3)) for each in folders[:2]}
        write(content)
        command = ["git", "ls-files", "--others", "--exclude-standard", "*.py"]
        expected = subprocess.check_output(command, cwd=root, text=True).split()
        found = discover([root], Configs(isolated=True)).files
        assert found == sorted(str(root / name) for name in expected), content
