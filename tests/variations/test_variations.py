"""Mistakes in many shapes, and sound code that resembles them.

Each Markdown file here holds programs: a heading, what JAX does with the program, and its code.
`main(steps)` does the program's work `steps` times. `# expect:` marks each line with a finding.
"""

import collections
import contextlib
import io
import os
import re
import runpy
import sys
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import pytest

import jaxlint
from tests.facts.compiles import operations, recorded_compiles

FEW, MANY = 3, 5


class Program(NamedTuple):
    effect: str
    files: dict[str, str]


def read_programs():
    for bundle in sorted(Path(__file__).parent.glob("*.md")):
        _, *parts = re.split(r"^## (.*)\n", bundle.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for title, text in zip(parts[::2], parts[1::2], strict=True):
            blocks = re.findall(r"(?:^`(\S+)`:\n\n)?^```python\n(.*?)^```", text, re.M | re.S)
            effect = re.search(r"^Effect: (.*)\.$", text, re.MULTILINE)[1]
            files = {name or "program.py": code for name, code in blocks}
            yield f"{bundle.stem}-{title.replace(' ', '-')}", Program(effect, files)


PROGRAMS = dict(read_programs())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("variations")
    for name, program in PROGRAMS.items():
        for filename, code in program.files.items():
            path = root / name / filename
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(code, encoding="utf-8")
    return root


@pytest.fixture(scope="module")
def findings(root):
    by_program = collections.defaultdict(set)
    for finding in jaxlint.check([root]):
        name, *parts = Path(finding.span.filename).relative_to(root).parts
        by_program[name].add(("/".join(parts), finding.span.start.row, finding.code))
    return by_program


def marks(program):
    return {
        (filename, row, code)
        for filename, text in program.files.items()
        for row, line in enumerate(text.splitlines(), start=1)
        for code in re.findall(r"JIT\d+", line.partition("# expect:")[2])
    }


def test_no_two_programs_share_a_name():
    assert len(PROGRAMS) == len(list(read_programs())) > 0


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_findings_are_the_marked_ones(name, findings):
    program = PROGRAMS[name]
    assert bool(marks(program)) == (program.effect != "none")
    assert findings[name] == marks(program)


def load_main(folder):
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder.parent)):
            del sys.modules[name]
    return runpy.run_path(str(folder / "program.py"))["main"]


def run(folder, steps):
    """The number of compiles, the printed text and the result's leaves."""
    jax.clear_caches()
    with recorded_compiles() as compiles, contextlib.redirect_stdout(io.StringIO()) as printed:
        leaves = jax.tree_util.tree_leaves(load_main(folder)(steps))
        jax.effects_barrier()
    return len(compiles), printed.getvalue(), leaves


def is_close(first, second):
    return np.shape(first) == np.shape(second) and np.allclose(first, second, 1e-3, 1e-5)


def effect_of(folder):
    try:
        compiles, printed, leaves = run(folder, FEW)
    except Exception as error:
        return f"raises `{type(error).__name__}`"
    if run(folder, MANY)[0] > compiles:
        return "compiles again and again"
    with contextlib.suppress(Exception), jax.disable_jit():  # Some code runs only under jit.
        _, eager_printed, eager_leaves = run(folder, FEW)
        is_same = len(leaves) == len(eager_leaves) and all(map(is_close, leaves, eager_leaves))
        if printed != eager_printed or not is_same:
            return "differs from a run without jit"
    return "none"


@pytest.mark.skipif(not os.environ.get("RUN_VARIATIONS"), reason="slow: set RUN_VARIATIONS=1")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_effect_is_the_stated_one(name, root, monkeypatch):
    folder, stated = root / name, PROGRAMS[name].effect
    monkeypatch.syspath_prepend(folder)
    if stated == "a long program":
        assert operations(jax.make_jaxpr(lambda: load_main(folder)(FEW))().jaxpr) >= 100
    else:
        assert effect_of(folder) == stated
