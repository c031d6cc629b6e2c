"""Cells mean what they mean to IPython, which runs each of them here as the oracle."""

import itertools
import json
import os
import random
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from jaxlint.source import Document
from tests.cli.samples import MIXED_STYLES, by_file

# Under jit a string is an error, so every `mark("...")` that jaxlint reads as code is a finding.
DEFINITION = "import jax\n\n@jax.jit\ndef mark(x):\n    return x"
PIECES = [
    "MARK",
    "y = [\n    MARK,\n    1]",
    "y = (7\n     % 2\n     != 0)",
    "y = 7 \\\n  % 2",
    'y = """\n%time MARK\n!ls\n>>> why?\n"""',
    "y = 1  # why?",
    "y = 5\ny %= 2\ny != 1",
    "y = dict(a=1 != 2, b=3 % 2)",
    "def f():\n    '''\n    >>> MARK\n    '''",
    "# MARK",
    "",
    "%time MARK",
    "%time y = MARK; MARK",
    "%time   for _ in xs: MARK",
    "%time %time MARK",
    "%time y = \\\n    MARK",
    "%time !echo MARK",
    "y = %time MARK",
    "%timeit -n 1 -r 1 MARK",
    "%timeit -q -n2 -r1 y = MARK",
    "%timeit -n2 -r1 if flag: MARK",
    "y = %timeit -o -n2 -r1 MARK",
    "%prun -q -l 3 MARK",
    "%pwd",
    "%who_ls int",
    "!echo MARK it's (",
    "!!ls",
    "!echo \\\n  MARK",
    "y = !echo MARK",
    "d['k'] = !ls",
    "d['=', 1] =!ls",
    "a, b = !ls",
    "y: str = %pwd",
    "if flag: y = !ls",
    "if flag:\n    !echo (\n    %time MARK\nelse:\n    %pwd",
    "for _ in xs:\n\t%timeit -n2 -r1 MARK\n\txs?",
    "xs[-1]?",
    "xs.append??",
    "?xs",
    "xs.*pp*?",
    "%pwd?",
    "y = xs?",
    ",print a b",
]
HEADERS = [
    *[""] * 6,
    "\n \n",
    "%%time\n",
    "%%capture out\n",
    "%%capture\n%%time\n",
    "%%capture\n\n%%bash\n",
    "%%bash\n",
    "%%timeit -n2 -r1\n",
    "%%timeit -n2 -r1 z = MARK\n",
    "%%capture\n%%timeit -n2 -r1\n",
    "%%prun -q\n",
]
ALONE = ["time MARK", "timeit -n2 -r1 MARK", "ls *.py", "who int", "xmode Plain", "pwd", "time = 3"]


def prompted(first, later):
    return lambda code: first + code.replace("\n", "\n" + later)


LAYOUTS = [
    *[str] * 4,
    lambda code: textwrap.indent(code, "  "),
    prompted(">>> ", "... "),
    prompted("    >>> ", "    >>> "),
    prompted("In [12]: ", "    ...: "),
]


def make_cells():
    draw, numbers = random.Random(0), itertools.count()
    cells = [*ALONE, *PIECES]
    for _ in range(300):
        body = "\n".join(draw.sample(PIECES, 3))
        if not (" (\n" in body + "\n" and "?" in body):  # IPython takes all between for one line.
            cells.append(draw.choice(HEADERS) + draw.choice(LAYOUTS)(body))
    return [re.sub("MARK", lambda _: f'mark("m{next(numbers)}")', cell) for cell in cells]


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipython")
    command = [sys.executable, Path(__file__).with_name("run_in_ipython.py")]
    env = os.environ | {"IPYTHONDIR": str(folder)}
    cells = json.dumps(make_cells()).encode()
    return json.loads(subprocess.check_output(command, input=cells, cwd=folder, env=env))


def test_what_ipython_runs_is_checked_in_its_place_and_nothing_else(
    oracle, jaxlint, write, notebook
):
    pairs = list(zip(make_cells(), oracle["marks"], strict=True))
    assert [cell for cell, marks in pairs[: len(ALONE) + len(PIECES)] if marks is None] == []
    running = [(cell, marks) for cell, marks in pairs if marks is not None]
    assert len(running) > 300
    for number, (cell, _) in enumerate(running):
        write({f"{number}.ipynb": notebook(DEFINITION, {"cell_type": "code", "source": cell})})
    found = by_file(jaxlint.json("--select", "JIT106"))

    def underlined(cell, finding):
        start, end = finding["location"], finding["end_location"]
        line = cell.split("\n")[start["row"] - 1]
        return line[start["column"] - 1 : end["column"] - 1].strip('"') or finding["message"]

    def one_for_each_line(cell, marks):
        """A line never gets the same finding twice."""
        lines = ([m for m in re.findall(r"m\d+", line) if m in marks] for line in cell.split("\n"))
        return sorted(line[0] for line in lines if line)

    wrong = {
        cell: (marks, seen)
        for number, (cell, marks) in enumerate(running)
        if one_for_each_line(cell, marks)
        != (seen := sorted(underlined(cell, f) for f in found.get(f"{number}.ipynb", [])))
    }
    assert wrong == {}


def test_every_line_magic_may_go_without_its_percent_sign(oracle):
    cells = [f"{name} some thing" for name in oracle["magics"]]
    assert len(cells) > 50
    assert [each for each in cells if Document.from_cells("/n.ipynb", [each]).text.strip()] == []
    assert Document.from_cells("/n.ipynb", ["print some thing"]).text.strip()


def test_time_binds_names_and_timeit_repeats(jaxlint, write, notebook):
    start = "import jax, numpy as np\nx = jax.numpy.ones(3)"
    cells = {
        "%time x = np.array(x)\nx[0] = 1": [],
        "x = %time np.array(x)\nx[0] = 1": [],
        "%time y = jax.numpy.ones(3)\ny[0] = 1": ["JIT405"],
        "%timeit jax.jit(lambda v: v)(x)": ["JIT301"],
        "%%timeit\ny = x + 1\njax.jit(lambda v: v)(y)": ["JIT301"],
        "%timeit -n1 -r1 jax.jit(lambda v: v)(x)": [],
        "%time jax.jit(lambda v: v)(x)": [],
        "%timeit jax.jit(abs)(x)": [],
        "f(x)?": ["JIT001"],
    }
    write({f"{n}.ipynb": notebook(start, cell) for n, cell in enumerate(cells)})
    found = by_file(jaxlint.json())
    assert cells == {
        cell: [each["code"] for each in found.get(f"{n}.ipynb", [])] for n, cell in enumerate(cells)
    }


@pytest.mark.parametrize(
    ("flag", "after"),
    [("--fix", "scale(1, factor=4.0)"), ("--add-noqa", "scale(1, 4.0)  # jaxlint: ignore[JIT201]")],
)
def test_edits_go_behind_a_magic_or_a_prompt(jaxlint, write, notebook, flag, after):
    forms = ["%time CALL", "y = %timeit -o CALL", "%%timeit\nCALL", ">>> y = CALL", "  CALL"]
    cells = [{"cell_type": "code", "source": f.replace("CALL", "scale(1, 4.0)")} for f in forms]
    folder = write({"n.ipynb": notebook(MIXED_STYLES, *cells)})
    jaxlint(flag)
    saved = json.loads((folder / "n.ipynb").read_text())["cells"][1:]
    assert [each["source"] for each in saved] == [form.replace("CALL", after) for form in forms]
    assert jaxlint.json() == []
