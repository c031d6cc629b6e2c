"""Probing code that has no driver, and code that it would be unwise to run."""

import json
import subprocess
import sys
import textwrap

import pytest

from tests.verify.forcing import PYTHON

APPLY = """
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.jit, static_argnums=0)
def apply(fn, x):
    return fn(x)
"""
PROGRAMS = {
    "structured_inputs": """
        def step(batch, state, key):
            noise = jax.random.normal(key, batch["x"].shape)
            return apply(lambda v: v * 2, batch["x"] + state.weights + noise)
    """,
    "method": """
        class Config:
            def __init__(self, width: int):
                self.width = width

        class Model:
            def __init__(self, config: Config, activation):
                self.weights, self.activation = jnp.ones((config.width, 2)), activation

            def forward(self, x):
                return jax.jit(lambda v: self.activation(v @ self.weights))(x)
    """,
    "factory": """
        def make_layer(scale):
            def layer(x):
                return apply(lambda v: v * scale, x)
            return layer
    """,
    "uncalled_branch": """
        @partial(jax.jit, static_argnames="size")
        def relu(x, size):
            return jnp.zeros(size) + (x if x > 0 else 0.0)
    """,
    "uncalled_option": """
        @jax.jit
        def scale(x, normalise=False):
            return x / x.sum() if normalise else x
    """,
    "uncalled_print": """
        class Agent:
            def __init__(self):
                self.act = jax.jit(self._act)

            def _act(self, observation):
                print("saw", observation)
                return observation
    """,
    "undriven_stale_attribute": """
        class Solver:
            def __init__(self):
                self.rate = 1.0

            def anneal(self):
                self.rate *= 0.5

            @partial(jax.jit, static_argnums=0)
            def step(self, x):
                return x * self.rate
    """,
    "donating": """
        @partial(jax.jit, static_argnums=0, donate_argnums=1)
        def update(fn, x):
            return fn(x)

        def step(x):
            return update(lambda v: v + 1, x)
    """,
    "unguarded_script": """
        import numpy as np
        data = np.load("missing.npy")
        x = jnp.ones(3)
        open("log.txt", "w").write("started")
        while True:
            x = jax.jit(lambda v: v * 2)(x)
    """,
    "package/inner/module": """
        from .. import SCALE

        def layer(x):
            return apply(lambda v: v * SCALE, x)
    """,
    "unreachable_positional_call": """
        @jax.jit
        def scale(x, factor=2.0):
            return x * factor

        def run(path):
            return scale(jnp.load(path), 3.0)
    """,
    "test_case": """
        import unittest

        class ModelTest(unittest.TestCase):
            def setUp(self):
                self.x = jnp.ones(2)

            def test_steps(self):
                for _ in range(5):
                    apply(lambda v: v, self.x)
    """,
    "writes": """
        def step(x):
            open("checkpoint", "w").write("overwritten")
            return apply(lambda v: v, x)
    """,
    "starts_a_program": """
        import os

        def step(x):
            os.system("echo overwritten > checkpoint")
            return apply(lambda v: v, x)
    """,
    "needs_a_package": """
        import not_installed

        def step(x):
            return apply(lambda v: v, not_installed.prepare(x))
    """,
    "needs_real_inputs": """
        def step(x):
            assert x.shape == (28, 28), "expected an image"
            return apply(lambda v: v, x)
    """,
    "option_after_another_error": """
        @jax.jit
        def smooth(prior, normalise=True):
            out = prior.reshape(7, 5)
            return out / out.sum() if normalise else out
    """,
    "needs_a_gpu": """
        def step(x):
            return apply(lambda v: v, jax.device_put(x, jax.devices("gpu")[0]))
    """,
    "crashes": """
        import os

        def step(x):
            os._exit(7)
            return apply(lambda v: v, x)
    """,
}
CELLS = [
    "%matplotlib inline\n!echo overwritten > checkpoint" + APPLY,
    "x = jnp.ones(3)\nopen('checkpoint', 'w').write('overwritten')",
    "%%time\nfor _ in range(1000):\n    x = apply(lambda v: v * 2, x)",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probed")
    (folder / "package" / "inner").mkdir(parents=True)
    (folder / "package" / "__init__.py").write_text("SCALE = 2\n")
    (folder / "package" / "inner" / "__init__.py").write_text("")
    (folder / "checkpoint").write_text("precious")
    for name, program in PROGRAMS.items():
        (folder / f"{name}.py").write_text(APPLY + textwrap.dedent(program))
    cells = [{"cell_type": "code", "source": each, "metadata": {}, "outputs": []} for each in CELLS]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (folder / "notebook.ipynb").write_text(json.dumps(notebook))
    return folder


@pytest.fixture(scope="module")
def verdicts(folder):
    options = ["--no-cache", "--output-format=json", "--python", PYTHON, "--jobs=1"]
    command = [sys.executable, "-m", "jaxlint", "verify", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    return {
        each["filename"]
        .removeprefix(f"{folder}/")
        .rpartition(".")[0]: "{verdict}: {reason}".format(**each["verification"])
        for each in json.loads(done.stdout)
    }


@pytest.mark.parametrize(
    ("name", "start", "method"),
    [
        ("structured_inputs", "reproduced: if this is called repeatedly: ran 4", "batch={x}"),
        (
            "method",
            "reproduced: if this is",
            "Model(config=Config(width=4), activation=<function>)",
        ),
        ("factory", "reproduced: if this is", "then calling `layer(x=f32[4])`"),
        ("uncalled_branch", "reproduced: raised TracerBool", "with jit disabled it did not raise"),
        ("uncalled_option", "reproduced: raised TracerBool", "added `normalise=False`"),
        ("uncalled_print", "reproduced: called 4 times, compiled once", "observation=f32[4]"),
        ("undriven_stale_attribute", "reproduced: `self.rate` changed", "anneal()` between calls"),
        ("donating", "reproduced: if this is", "with the same suspect again it did not compile"),
        ("unguarded_script", "reproduced: ran 4 times, compiled 4", "running unguarded_script.py:"),
        ("package/inner/module", "reproduced: if this is", "calling `layer(x=f32[4])`"),
        ("notebook", "reproduced: ran 4 times, compiled 4", "running notebook.ipynb"),
        ("unreachable_positional_call", "reproduced: ran twice, compiled twice", "`scale(x="),
        ("test_case", "reproduced: ran 4 times, compiled 4", "`ModelTest.test_steps()`"),
        ("writes", "unverified: side effect", "may not change checkpoint"),
        ("starts_a_program", "unverified: side effect", "may not start a program"),
        ("needs_a_package", "unverified: cannot import", "`--python`"),
        ("needs_real_inputs", "unverified: no inputs", "expected an image"),
        ("option_after_another_error", "unverified: no inputs", "cannot reshape"),
        ("needs_a_gpu", "unverified: no inputs", "add `--backend native`"),
        ("crashes", "unverified: crash", "exited with status 7"),
    ],
)
def test_verdict_and_method(verdicts, name, start, method):
    assert verdicts[name].startswith(start) and method in verdicts[name], verdicts[name]


def test_no_file_was_changed_or_added(verdicts, folder):
    assert (folder / "checkpoint").read_text() == "precious"
    others = {each.name for each in folder.rglob("*") if each.is_file() and each.suffix != ".py"}
    assert others == {"checkpoint", "notebook.ipynb"}


def test_a_probe_that_hangs_is_ended_and_the_next_still_runs(jaxlint, write):
    hang = "def step(x):\n    import time\n    time.sleep(600)\n    return apply(lambda v: v, x)\n"
    write({"a.py": APPLY + hang, "b.py": APPLY + hang.replace("600", "0")})
    first, second = jaxlint.json("verify", "--python", PYTHON, "--timeout=4")
    assert first["verification"]["reason"].startswith("time limit: no answer in 4 s")
    assert second["verification"]["verdict"] == "reproduced"
