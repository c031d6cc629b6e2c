"""Probing code that has no driver, and code that it would be unwise to run."""

import json
import subprocess
import sys
import textwrap

import pytest

from tests.verify.forcing import PYTHON

pytestmark = pytest.mark.long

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

        def run(path):
            layer = make_layer(2)
            return [layer(x) for x in jnp.load(path)]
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
                for _ in range(50):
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
    "deletes_by_descriptor": """
        import os

        def step(x):
            os.remove("checkpoint", dir_fd=os.open(".", os.O_RDONLY))
            return apply(lambda v: v, x)
    """,
    "writes_by_descriptor": """
        import os, tempfile

        def step(x):
            folder = os.open(os.path.dirname(__file__), os.O_RDONLY)
            os.chdir(tempfile.gettempdir())
            os.open("checkpoint", os.O_WRONLY | os.O_TRUNC, dir_fd=folder)
            return apply(lambda v: v, x)
    """,
    "deletes_in_a_spawned_process": """
        import multiprocessing, os

        def step(x):
            spawning = multiprocessing.get_context("spawn")
            cleaner = spawning.Process(target=os.remove, args=["checkpoint"])
            cleaner.start()
            cleaner.join()
            return apply(lambda v: v, x)
    """,
    "uses_a_temporary_folder": """
        import os, tempfile

        def step(x):
            with tempfile.TemporaryDirectory() as folder:
                os.mkdir("inner", dir_fd=os.open(folder, os.O_RDONLY))
                open(os.path.join(folder, "inner", "log"), "w").close()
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
            out = prior.reshape(7, 5) + prior.reshape(3, 3)
            return out / out.sum() if normalise else out
    """,
    "shapes_in_annotations": """
        from typing import Literal

        class Float:  # As jaxtyping's annotations look.
            dim_str, dtypes = "7 n+1", ("float16", "float32")

        def step(x: "Float | None", mode: Literal["fast", "exact"], axes: tuple[int, ...]):
            assert x.shape == (7, 5) and mode == "fast"
            return apply(lambda v: v, jnp.zeros(axes))
    """,
    "docstring_example": """
        def step(x, *sizes, table):
            '''
            >>> table = {"rate": 2}
            >>> step(jnp.ones(3), 3, table=table)
            '''
            assert x.shape == sizes and table == {"rate": 2}
            return apply(lambda v: v, x)
    """,
    "call_site": """
        def blur(image, mode):
            assert image.shape == (28, 28) and mode == "same"
            return apply(lambda v: v, image)

        def main(path):
            open(path).read()
            image = jnp.ones((28, 28))
            return [blur(image, "same") for _ in path]
    """,
    "learns_from_errors": """
        def step(point, index, mask):
            if point.shape != (2,):
                raise ValueError("point must have the shape (2,)")
            chosen = jnp.ones(5)[index]
            assert mask is None
            return apply(lambda v: v * chosen, point)
    """,
    "abstract_argument": """
        import abc

        class Kernel(abc.ABC):
            @abc.abstractmethod
            def scale(self): ...

        class Flat(Kernel):
            def scale(self):
                return 1.0

        def step(kernel: Kernel, x, method="loop"):
            if method == "jit":
                return apply(lambda v: v, x * kernel.scale())
    """,
    "package/loose/module": """
        from ..inner import module

        def layer(x):
            return apply(lambda v: v + 1, x)
    """,
    "release-1.0/module": """
        def layer(x):
            return apply(lambda v: v + 1, x)
    """,
    "needs_an_option": """
        def step(x, loss_fn=None):
            if not callable(loss_fn):
                raise ValueError("loss_fn is required")
            return apply(lambda v: v, x)
    """,
    "one_key_for_all_leaves": """
        def perturb(params, key):
            return jax.tree_util.tree_map(lambda p: p + jax.random.normal(key, p.shape), params)
    """,
    "needs_devices": """
        def step():
            return jax.pmap(lambda v: v * 2)(jnp.ones(8))
    """,
    "needs_its_whole_module": """
        CONFIGS = [{"name": "a"}]
        for config in CONFIGS:
            config["scale"] = 2.0
        SCALE = CONFIGS[0]["scale"]

        def rescale(x):
            return jax.jit(lambda v: v * SCALE)(x)
    """,
    "option_after_a_mended_error": """
        @jax.jit
        def forward(prior):
            return prior.reshape(7, 5)

        @jax.jit
        def smooth(prior, normalise: bool = True):
            out = forward(prior)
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
    (folder / "package" / "loose").mkdir()
    (folder / "package" / "__init__.py").write_text("SCALE = 2\n")
    (folder / "package" / "inner" / "__init__.py").write_text("")
    (folder / "release-1.0").mkdir()
    (folder / "release-1.0" / "__init__.py").write_text("")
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
        ("shapes_in_annotations", "reproduced: if this", "x=f32[7,5], mode='fast', axes=(4,)"),
        ("docstring_example", "reproduced: if this is", "after the call in its docstring"),
        ("call_site", "reproduced: if this is", "after the call in call_site.py:"),
        ("learns_from_errors", "reproduced: if this is", "point=f32[2], index=2, mask=None"),
        ("abstract_argument", "reproduced: if this is", "kernel=Flat(), x=f32[4], method='jit'"),
        ("package/loose/module", "reproduced: if this is", "calling `layer(x=f32[4])`"),
        ("release-1.0/module", "reproduced: if this is", "calling `layer(x=f32[4])`"),
        ("needs_an_option", "reproduced: if this is", "loss_fn=<function>"),
        ("one_key_for_all_leaves", "reproduced: `key` was consumed", "params={first, second}"),
        ("needs_devices", "reproduced: if this is", "calling `step()`"),
        ("needs_its_whole_module", "reproduced: if this is", "calling `rescale(x=f32[4])`"),
        ("option_after_a_mended_error", "reproduced: raised TracerBool", "prior=f32[7,5]"),
        ("writes", "unverified: side effect", "may not change checkpoint"),
        ("starts_a_program", "unverified: side effect", "may not start a program"),
        ("deletes_by_descriptor", "unverified: side effect", "may not change checkpoint"),
        ("writes_by_descriptor", "unverified: side effect", "/checkpoint"),
        ("deletes_in_a_spawned_process", "unverified: side effect", "may not start a program"),
        ("uses_a_temporary_folder", "reproduced: if this is", "calling `step(x=f32[4])`"),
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
