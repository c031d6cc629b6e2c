"""Programs are fixed, and then have to give under JAX what they gave before."""

import random
import runpy
import shutil
import sys
import textwrap
from collections import Counter
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxlint.engine import Checker

TRAPS = sorted(path.parent for path in (Path(__file__).parent / "traps").glob("*/prog.py"))
SEED, PROGRAMS = 13, 24


def outcome(folder):
    """What `prog.main` returns, or the class of its error."""
    sys.path.insert(0, str(folder))
    try:
        return jax.tree.leaves(runpy.run_path(str(folder / "prog.py"))["main"](3))
    except Exception as error:
        return type(error)
    finally:
        sys.path.remove(str(folder))
        for path in folder.glob("*.py"):
            sys.modules.pop(path.stem, None)


def fix(folder, unsafe):
    """Fix the files in place, and say whether any changed."""
    applied = []
    for path in sorted(folder.glob("*.py")):
        fixed = Checker().fix(str(path), unsafe)
        path.write_bytes(fixed.document.encode())
        applied += fixed.applied
    return bool(applied)


@pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.name)
def test_safe_fixes_leave_a_tricky_program_as_it_was(trap, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    copy = shutil.copytree(trap, tmp_path / "copy")
    assert not fix(copy, unsafe=False) or outcome(copy) == outcome(trap)


HEAD = """\
import contextlib
from functools import partial

import jax
import jax.numpy as jnp

_FIXED = 1.5
RATE = 1.0
TABLE = {"rate": 1.0}


class Settings:
    rate = 1.0

    def scaled(self, v):
        return v * self.rate


def set_rate(rate):
    global RATE
    RATE = rate


def by_rate(v):
    return v * RATE


def halve(v):
    return v / 2


@partial(jax.jit, static_argnums=0)
def apply(fn, v):
    return fn(v)

"""
BODIES = {
    "v * 2 + 1": "pass",
    "jnp.tanh(v) * _FIXED": "pass",
    "halve(v) + 1": "pass",
    "v + i": "pass",
    "v * w": "w = w + 1",
    "v + jnp.arange(i + 1).sum()": "pass",
    "v * RATE": "set_rate(i + 2.0)",
    "by_rate(v)": "set_rate(i + 2.0)",
    "v * TABLE['rate']": "TABLE['rate'] += 1",
    "v * settings.rate": "settings.rate += 1",
    "settings.scaled(v)": "settings.rate += 1",
}
"""What is traced, and the statement that changes what it reads."""
USES = [
    "x = jax.jit(lambda v: {})(x)",
    "x = jax.jit(jax.grad(lambda v: jnp.sum(v * ({}))))(x)",
    "@jax.jit\ndef step(v):\n    return {}\nx = step(x)",
    "x = apply(lambda v: {}, x)",
    "x = jax.lax.cond(x[0] > 0, lambda v: {}, lambda v: -v, x)",
    "x = jax.lax.fori_loop(0, 2, lambda _, v: {}, x)",
]
GUARDS = ["", "", "", "if i != 1:", "with contextlib.nullcontext():"]


def generated(rng):
    body, change = rng.choice(list(BODIES.items()))
    use, guard = rng.choice(USES).format(body), rng.choice(GUARDS)
    use = f"{guard}\n{textwrap.indent(use, '    ')}" if guard else use
    helper = ""
    if rng.random() < 0.5:
        helper = f"\ndef advance(x, i, w, settings):\n{textwrap.indent(use, '    ')}\n"
        helper += "    return x\n\n"
        use = "x = advance(x, i, w, settings)"
    loop = textwrap.indent(f"{use}\n{change if rng.random() < 0.7 else 'pass'}", " " * 8)
    setup = "    x, w, settings = jnp.arange(1.0, 3.0), jnp.ones(2), Settings()\n"
    return f"{HEAD}{helper}\ndef main(n):\n{setup}    for i in range(n):\n{loop}\n    return x\n"


def test_generated_programs_give_the_same_after_their_fixes(tmp_path):
    rng, changed = random.Random(SEED), Counter()
    for number in range(PROGRAMS):
        folder, program = tmp_path / str(number), generated(rng)
        folder.mkdir()
        (folder / "prog.py").write_text(program)
        is_safe = fix(folder, unsafe=False)
        if not (is_safe or fix(folder, unsafe=True)):
            continue
        changed[is_safe] += 1
        result, after = (folder / "prog.py").read_text(), outcome(folder)
        (folder / "prog.py").write_text(program)
        assert isinstance(after, list), result
        np.testing.assert_allclose(after, outcome(folder), 0 if is_safe else 1e-5, err_msg=result)
    assert changed[True] >= 2 and changed[False] >= PROGRAMS / 4, changed
