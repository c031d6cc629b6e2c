"""jaxlint beside the real ruff, on the same projects with the same settings and flags.

Each program has a fault for both tools on the same rows, so that their answers can be compared.
"""

import json
import random
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from jaxlint.config import OUTPUT_FORMATS, Configs
from jaxlint.engine.discovery import discover

# Row 8 has a safe fix in both tools, row 9 another, and row 10 none.
PROGRAM = """\
import jax
@jax.jit
def scale(x, factor=2.0):
    return x * factor
@jax.jit
def same(x):
    return x
scale(1.0, factor=3.0), scale(len(f"a"), 3.0)
y = 1 is 1  # jaxlint: ignore[JIT101]
same("text"), undefined
"""
THEIR_CODES = {"JIT201": "F541", "JIT002": "F632", "JIT106": "F821", "JIT2": "F5", "JIT": "F"}
OUR_CODES = {theirs: ours for ours, theirs in THEIR_CODES.items()}


def for_ruff(text):
    return re.sub(r"JIT\d*", lambda code: THEIR_CODES.get(code[0], code[0]), text)


def run_ruff(jaxlint, *arguments):
    options = {"cwd": jaxlint.folder, "env": jaxlint.env, "capture_output": True, "text": True}
    return subprocess.run(["ruff", *map(for_ruff, arguments)], **options)


@pytest.fixture
def both(jaxlint, write):
    """Run each tool on a fresh copy of the files, and give each one's result and files after."""

    def both(*arguments, config="", files=None):
        files = files or {"a.py": PROGRAM}
        config = "lint.select = ['JIT']\n" * ("select" not in config and "[" not in config) + config
        results = []
        for run in (jaxlint, lambda *arguments: run_ruff(jaxlint, *arguments)):
            write(files | {"jaxlint.toml": config, "ruff.toml": for_ruff(config)})
            done = run("check", "--no-cache", *arguments)
            done.files = {name: (jaxlint.folder / name).read_text() for name in files}
            results.append(done)
        return results

    return both


def places(done):
    return {
        (each["filename"], each["location"]["row"], OUR_CODES.get(each["code"], each["code"]))
        for each in json.loads(done.stdout)
    }


def test_patterns_choose_the_same_files(jaxlint, write, monkeypatch):
    folders = ("", "gen/", "src/", "src/gen/", "src/b/", "a/gen/x/", "[x]/")
    root = write(
        {f"{folder}{name}": "" for folder in folders for name in ("a.py", "b.py", "c.pyw")}
    )
    monkeypatch.chdir(root)
    patterns = """
        gen ./gen gen/ gen/* gen/** */gen **/gen **/gen/** src/../gen ./src/gen/ src//gen src/*
        src/**/a.py **/a.py ./a.py a.py a* ?.py [^a].py [!a].py [a-b].py [^a-b].py* {a,c}.* *.pyw
        {gen,src}/a.py {src/gen,b.py} src/[^g]* [[]x] []] s**/a.py b
    """
    keys = "exclude", "extend-exclude", "include", "extend-include"
    draw = random.Random(0)
    configs = [{key: [pattern]} for pattern in patterns.split() for key in ("exclude", "include")]
    configs += [
        {key: draw.sample(patterns.split(), 2) for key in draw.sample(keys, 2)} for _ in range(60)
    ]
    for config in configs:
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in config.items())
        write({"jaxlint.toml": text, "ruff.toml": text})
        listed = run_ruff(jaxlint, "check", "--show-files").stdout.splitlines()
        assert discover(["."], Configs()).files == sorted(
            each for each in listed if not each.endswith(".toml")
        ), config


@pytest.mark.parametrize(
    "config",
    [
        'extend-exclude = ["./gen", "[^a].py"]\nlint.select = ["JIT"]',
        '[lint]\nselect = ["JIT"]\nexclude = ["gen/*"]',
        'exclude = ["b.py"]\n[lint]\nselect = ["JIT"]\nexclude = ["src/*"]',
        'include = ["src/*.py"]\nextend-include = ["*.pyw"]\nlint.select = ["JIT"]',
        '[lint]\nselect = ["JIT"]\nignore = ["JIT002"]\nextend-ignore = ["JIT2"]',
        '[lint]\nselect = ["JIT"]\nper-file-ignores = {"./a.py" = ["JIT2"], "[^a].py" = ["JIT"]}',
        'src = ["src", "lib/*"]\nrequired-version = ">=0.1"\nlint.select = ["JIT"]',
    ],
)
def test_a_config_gives_the_same_findings(both, config):
    names = "a.py", "b.py", "c.pyw", "gen/a.py", "src/gen/a.py", ".venv/a.py"
    ours, theirs = both("--output-format=json", config=config, files=dict.fromkeys(names, PROGRAM))
    assert places(ours) == places(theirs) != set()


@pytest.mark.parametrize(
    ("arguments", "config"),
    [
        ("--fix", ""),
        ("--fix-only", ""),
        ("--fix-only --exit-non-zero-on-fix", ""),
        ("--fix-only --no-fix -q", ""),
        ("--fix-only --output-format json", ""),
        ("--fix-only --show-fixes -q", ""),
        ("", "fix-only = true"),
        ("--no-fix-only", "fix-only = true"),
        ("--fix --unfixable JIT2", ""),
        ("--fix --fixable JIT2", ""),
        ("--fix --fixable JIT201 --unfixable JIT", ""),
        ("--fix", '[lint]\nselect = ["JIT"]\nfixable = []\nextend-fixable = ["JIT002"]'),
        ("--fix --extend-fixable JIT2", '[lint]\nselect = ["JIT"]\nunfixable = ["ALL"]'),
        ("--diff --unfixable ALL", ""),
        ("-s", ""),
        ("-s --fix --output-format json", ""),
        ("-s --diff", ""),
        ("-s -q", ""),
        ("-v -q", ""),
        ("", 'required-version = "99"'),
        ("", 'required-version = "<0.0.1"'),
        ("", 'required-version = "new"'),
        ("@arguments", ""),
        ("@absent", ""),
    ],
)
def test_flags_give_the_same_exit_code_fixes_and_silence(both, arguments, config):
    def outcome(done):
        rows = zip(PROGRAM.split("\n"), done.files["a.py"].split("\n"), strict=True)
        return done.returncode, bool(done.stdout), [old != new for old, new in rows]

    files = {"a.py": PROGRAM, "arguments": "--fix-only\r\n@more\n", "more": "a.py\n"}
    ours, theirs = both(*arguments.split(), config=config, files=files)
    assert outcome(ours) == outcome(theirs)


def test_ranges_silence_the_same_rows(jaxlint, write):
    draw = random.Random(0)

    def block(indent, depth):
        for _ in range(draw.randint(2, 5)):
            if draw.random() < 0.6:
                listed = draw.choice(["JIT106", "JIT106", "JIT106, JIT201", "JIT201"])
                yield f"{indent}# jaxlint: {draw.choice(['disable', 'enable'])}[{listed}]"
            if depth and draw.random() < 0.3:
                yield f"{indent}if same:"
                yield from block(indent + "    ", depth - 1)
            else:
                yield draw.choice([f"{indent}CALL", f"{indent}[\nCALL]", f"\n# a\n{indent}CALL"])

    head, call = PROGRAM.split("scale(1.0")[0], 'same("text"), undefined'
    texts = [head + "\n".join(block("", 2)).replace("CALL", call) + "\n" for _ in range(60)]
    write({f"{number}.py": text for number, text in enumerate(texts)})
    arguments = "check", "--select=JIT106", "--output-format=json", "--no-cache"
    ours = places(jaxlint(*arguments))
    write({f"{n}.py": for_ruff(text).replace("jaxlint", "ruff") for n, text in enumerate(texts)})
    assert ours == places(run_ruff(jaxlint, *arguments))
    assert 0.2 < len(ours) / "".join(texts).count(call) < 0.8


def test_the_line_formats_read_alike(both):
    def skeleton(text):
        text = re.sub(r"(JIT\d+|F\d+)(;?\])?.*", r"CODE\2", text).partition("Found")[0]
        return re.sub(r"(:|number=)\d+ *(?=;code|CODE)|type=\w+", "", text)

    files = {"a.py": PROGRAM, "src/b.py": PROGRAM}
    for name in ("grouped", "pylint", "azure"):
        ours, theirs = both("--output-format", name, files=files)
        assert skeleton(ours.stdout) == skeleton(theirs.stdout) != "", name


def test_the_structured_formats_have_ruffs_fields(both):
    def paths(value, path=""):
        if isinstance(value, dict):
            return {path} | {p for key in value for p in paths(value[key], f"{path}/{key}")}
        return {p for each in value for p in paths(each, path)} if type(value) is list else {path}

    def xml_paths(text):
        return {(e.tag, key) for e in ElementTree.fromstring(text).iter() for key in e.attrib}

    ours, theirs = (paths(json.loads(each.stdout)) for each in both("--output-format=rdjson"))
    assert theirs - ours == {"/source/url", "/diagnostics/code/url"}
    ours, theirs = (
        paths([json.loads(line) for line in each.stdout.splitlines()])
        for each in both("--output-format=json-lines")
    )
    assert theirs - ours == {"/url", "/noqa_row"}
    for files in (None, {"a.py": "x = 1\n"}):
        ours, theirs = both("--output-format=junit", files=files)
        assert xml_paths(ours.stdout) == xml_paths(theirs.stdout)


def test_the_manual_lists_what_ruff_has_and_jaxlint_lacks(jaxlint):
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
    differences = manual.partition("## Differences from ruff")[2]
    theirs, ours = run_ruff(jaxlint, "check", "--help").stdout, jaxlint("--help").stdout
    flags = set(re.findall(r"(?m)^ +(?:-\w, )?(--[-a-z]+)", theirs))
    commands = set(re.findall(r"(?m)^  ([a-z]+)  ", run_ruff(jaxlint, "--help").stdout))
    assert len(flags) > 30
    lacking = [each for each in flags | commands if not re.search(rf" {each}\b(?!-)", ours)]
    assert [each for each in lacking if f"`{each}`" not in differences] == []
    formats = re.search(r"possible values: (concise.*?)\]", theirs, re.DOTALL)[1]
    assert set(re.findall(r"[-\w]+", formats)) == set(OUTPUT_FORMATS)
