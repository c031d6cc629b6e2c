"""Notebooks in a real kernel: under `verify`, and with the `%%jaxlint` magic."""

import json
import sys

import nbformat
import pytest
from nbclient import NotebookClient

APPLY = """
from functools import partial
import jax, numpy as np

@partial(jax.jit, static_argnums=0)
def apply(fn, x):
    return fn(x)
"""
LOOP = "for _ in range(10):\n    y = apply(lambda v: v * 2, 1.0)\n"
RAGGED = (
    "mean = jax.jit(lambda x: x.mean())\nfor n in map(int, '0123456789'):\n    mean(np.ones(n))\n"
)


def notebook_of(*sources):
    cells = [
        nbformat.v4.new_markdown_cell(each) if each[0] == "#" else nbformat.v4.new_code_cell(each)
        for each in sources
    ]
    return nbformat.v4.new_notebook(cells=cells)


def test_evidence_lands_once_on_the_notebooks_own_cell(jaxlint, tmp_path):
    cells = [
        "# Title",
        APPLY,
        f"\n\n%cd .\n{LOOP}y + 1",
        f"%%time\n{LOOP.replace('2', '3').replace('10', '3')}",
        f"%%capture\n{RAGGED}",
        "@jax.jit\ndef clip(x):\n    return x if x > 0 else 0",
        "try:\n    eval('clip(1.0)')\nexcept TypeError:\n    pass",
    ]
    nbformat.write(notebook_of(*cells), tmp_path / "train.ipynb")
    command = ["jupyter", "nbconvert", "--execute", "--to=notebook", "--output=out", "train.ipynb"]
    options = ["--python", sys.executable, "--compiles-json=table.json"]
    findings = jaxlint.json("verify", "train.ipynb", *options, "--", *command)
    assert {each["filename"] for each in findings} == {str(tmp_path / "train.ipynb")}
    assert [
        (each["code"], each["cell"], each["location"]["row"], each["verification"]["verdict"])
        for each in findings
    ] == [
        ("JIT101", 3, 5, "confirmed"),
        ("JIT101", 4, 3, "confirmed"),
        ("JIT901", 5, 4, "confirmed"),
        ("JIT401", 6, 3, "confirmed"),
    ]
    assert "a new lambda from train.ipynb:cell 3:5" in findings[0]["verification"]["reason"]
    sites = json.loads((tmp_path / "table.json").read_text())["sites"]
    linked = {(site["cell"], *site["codes"]) for site in sites if site["codes"]}
    assert linked == {(3, "JIT101"), (4, "JIT101"), (5, "JIT901")}
    value = nbformat.read(tmp_path / "out.ipynb", 4).cells[2].outputs[-1]
    assert value["data"]["text/plain"].startswith("Array(3.")


MAGIC_CELLS = {
    "load": "%load_ext jaxlint\nimport sys\n'jax' in sys.modules",
    "definitions": APPLY + "\n@jax.jit\ndef unrelated(x):\n    return int(x)",
    "loop": f"%%jaxlint --html run.html\n{LOOP}float(y)",
    "ragged": f"%%jaxlint --top 1\n{RAGGED}",
    "failure": "%%jaxlint\nimport asyncio\nawait asyncio.sleep(0)\nraise KeyError('mine')",
    "misuse": "%%jaxlint --tpo 3\nprint('ran')",
    "stacked": "%%jaxlint\n%%capture\njax.jit(abs)(1.0)",
    "watch": "import jaxlint\nwith jaxlint.watch() as run:\n    jax.jit(lambda v: v)(1.0)\nrun",
    "unload": "%unload_ext jaxlint",
    "gone": "%%jaxlint\n1",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("kernel")


@pytest.fixture(scope="module")
def outputs(folder):
    notebook = notebook_of(*MAGIC_CELLS.values())
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": folder}}).execute()

    def text(output):
        error = f"{output.get('ename')}: {output.get('evalue')}\n"
        return output.get("text") or output.get("data", {}).get("text/plain", error) + "\n"

    return {
        name: "".join(map(text, c.outputs))
        for name, c in zip(MAGIC_CELLS, notebook.cells, strict=True)
    }


def test_loading_the_extension_imports_no_jax(outputs):
    assert outputs["load"] == "False\n"


def test_the_cell_is_linted_with_the_earlier_ones_and_then_watched(outputs, folder):
    lint, _, table = outputs["loop"].partition("\n2.0\n")
    assert lint.startswith("JIT101 ") and "--> In[3]:3:15" in lint and "In[2]:4" in lint
    assert "unrelated" not in lint
    assert "In[3]:3  `apply`  [JIT101]" in table and "JIT901" not in table
    assert "`fn`: a new lambda from In[3]:3 (9 times)" in table
    assert "y = " in (folder / "run.html").read_text()


def test_what_only_the_run_shows_is_in_the_table(outputs):
    assert "In[4]:4  `lambda`  [JIT901]" in outputs["ragged"]


def test_the_cell_runs_and_fails_as_any_other(outputs):
    assert outputs["failure"].count("KeyError: 'mine'") == 1
    assert outputs["failure"].endswith("Nothing was compiled.\n")
    assert outputs["stacked"].count("in 1 compile at 1 call site") == 1


def test_a_bad_flag_is_a_usage_error(outputs):
    assert "unrecognized arguments: --tpo 3; usage: %%jaxlint" in outputs["misuse"]
    assert "ran" not in outputs["misuse"]


def test_a_run_shows_as_its_table_and_the_extension_unloads(outputs):
    assert "In[8]:3  `lambda`" in outputs["watch"]
    assert "`%%jaxlint` not found" in outputs["gone"]
