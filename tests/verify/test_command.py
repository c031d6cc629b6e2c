"""`jaxlint verify -- COMMAND`, as its users run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.verify.forcing import PYTHON

ROOT = Path(__file__).parents[2]
MODEL = """
    from functools import partial
    import jax

    @partial(jax.jit, static_argnums=0)
    def apply(fn, x):
        return fn(x)

    def layer(x):
        return apply(lambda v: v * 2, x)
"""
RAGGED = """
    import jax, numpy as np

    mean = jax.jit(lambda tokens: tokens.mean())
    sentences = [np.ones(len(word)) for word in ["a" * n for n in range(1, 11)]]
    for tokens in sentences:
        mean(tokens)
        jax.numpy.sin(tokens)  # noqa: JIT901
        jax.jit(lambda v: v)(1.0)  # noqa: JIT301
"""


@pytest.fixture
def verify(jaxlint):
    return lambda *args, **options: jaxlint("verify", "--python", PYTHON, *args, **options)


def verifications(done):
    return [each["verification"] for each in json.loads(done.stdout)]


def test_the_example_has_three_pitfalls_and_all_are_confirmed(verify):
    done = verify("--no-cache", "examples", "--", "python", "examples/train.py", cwd=ROOT)
    assert done.returncode == 1
    assert "Found 3 problems (3 confirmed)." in done.stdout
    assert "confirmed: ran 6 times, compiled 6 times" in done.stdout
    table = done.stdout.partition("Where the time went")[2]
    assert "`evaluate`  [JIT101]" in table
    assert "`metric`: a new lambda from train.py:" in table
    assert "`learning_rate`: by keyword -> by position" in table


def test_a_finding_that_costs_nothing_is_refuted_and_does_not_fail_the_run(verify, write):
    write({"model.py": MODEL})
    swap = "import jax, model; model.apply = lambda _, x, f=jax.jit(abs): f(x)"
    done = verify("--", "python", "-c", f"{swap}; [model.layer(1.0) for _ in range(5)]")
    assert "refuted: ran 5 times" in done.stdout
    assert done.returncode == 0


def test_a_finding_that_the_run_never_reaches_stays(verify, write):
    write({"model.py": MODEL})
    done = verify("--", "python", "-c", "import model")
    assert "unverified: not reached" in done.stdout
    assert done.returncode == 1


def test_findings_at_two_callers_of_one_helper_are_judged_apart(verify, write):
    write({"model.py": """
        import jax

        apply = jax.jit(lambda fn, x: fn(x), static_argnums=0)

        def helper(fn, x):
            return apply(fn, x)

        def used():
            return [helper(lambda v: v + 1, 1.0) for _ in range(4)]

        def unused():
            return [helper(lambda v: v + 2, 1.0) for _ in range(4)]
    """})  # fmt: skip
    done = verify("--output-format=json", "--", "python", "-c", "import model; model.used()")
    assert [each["verdict"] for each in verifications(done)] == ["confirmed", "unverified"]


def test_an_observed_recompile_obeys_comments_and_the_table_is_written_as_json(verify, write):
    folder = write({"train.py": RAGGED})
    done = verify("--output-format=json", "--compiles-json=table.json", "--", "python", "train.py")
    [finding] = json.loads(done.stdout)
    assert (finding["code"], finding["location"]["row"]) == ("JIT901", 6)
    table = json.loads((folder / "table.json").read_text())
    [site] = [each for each in table["sites"] if each["location"]["row"] == 6]
    assert table["jax_version"] == finding["verification"]["jax_version"]
    assert (site["compiles"], site["codes"], site["calls"]) == (10, ["JIT901"], None)
    assert site["causes"][0] == {"cause": "`tokens`: f32[1] -> f32[2]", "count": 1}


@pytest.mark.long
def test_pytest_with_xdist_drives_sources_and_test_files(verify, write):
    write({"src/model.py": MODEL, "tests/test_model.py": """
        import jax, numpy as np, pytest
        import model

        mean = jax.jit(lambda x: x.mean())

        @pytest.mark.parametrize("copy", range(2))
        def test_layer(copy):
            for _ in range(3):
                assert model.layer(1.0) == jax.jit(lambda v: v * 2)(1.0)

        @pytest.mark.parametrize("size", range(1, 25))
        def test_any_size(size):
            mean(np.ones(size))
    """})  # fmt: skip
    done = verify("--output-format=json", "--", "pytest", "-n2", env={"PYTHONPATH": "src"})
    counts = [(each["verdict"], each["calls"], each["compiles"]) for each in verifications(done)]
    assert counts == [("confirmed", 6, 6)] * 2, done.stderr


def test_a_file_that_another_loader_runs_is_reported_as_such(verify, write):
    write({"model.py": MODEL})
    done = verify(
        "--", "python", "-c", "exec(compile(open('model.py').read(), 'model.py', 'exec'))"
    )
    assert "unverified: not instrumented" in done.stdout


def test_a_flagged_script_runs_as_python_would_run_it(verify, write):
    write({"site/sitecustomize.py": "import builtins\nbuiltins.SITE = 1\n", "app/keys.py": ""})
    folder = write({"app/train.py": """
        import multiprocessing, os, sys
        import keys

        def train():
            import jax
            for _ in range(3):
                jax.jit(lambda v: "é" and v)(1.0)

        if __name__ == "__main__":
            assert sys.argv == ["app/train.py", "--lr", "1"] and SITE and sys.flags.dev_mode
            assert sys.path[0] == os.path.dirname(__file__) == os.path.dirname(keys.__file__)
            worker = multiprocessing.get_context("spawn").Process(target=train)
            worker.start()
            worker.join()
            raise ValueError("the end")
    """})  # fmt: skip
    command = ["python", "-X", "dev", "app/train.py", "--lr", "1"]
    done = verify("--show-output", "--", *command, env={"PYTHONPATH": "site"})
    assert "confirmed: ran 3 times" in done.stdout
    script = folder / "app" / "train.py"
    assert f'(most recent call last):\n  File "{script}", line 15, in <module>' in done.stderr
    assert "ValueError: the end" in done.stderr and "Warning" not in done.stderr


def test_a_failing_command_is_never_a_clean_run(verify, write):
    write({"fine.py": "x = 1\n"})
    done = verify("--exit-zero", "--", "python", "-c", "raise SystemExit('no data')")
    assert (done.returncode, done.stdout) == (2, "")
    assert "exited with status 1" in done.stderr and "| no data" in done.stderr


@pytest.fixture(scope="module")
def bare_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    (folder / "src").mkdir()
    (folder / "src" / "train.py").write_text("import jax\n")
    return folder


@pytest.mark.parametrize("command", [(), ("--", "python", "train.py"), ("--", "true")])
def test_the_projects_environment_is_used_and_told_what_to_install(jaxlint, bare_project, command):
    nothing_active = {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
    done = jaxlint("verify", *command, cwd=bare_project / "src", env=nothing_active)
    assert done.returncode == 2
    assert f"needs JAX, which {bare_project}/.venv/bin/python does not have" in done.stderr
    assert "pip install jax" in done.stderr


def test_the_active_environment_comes_before_the_projects(jaxlint, bare_project):
    active = {"VIRTUAL_ENV": os.path.dirname(os.path.dirname(PYTHON))}
    assert jaxlint("verify", cwd=bare_project, env=active).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--"], "has to be followed by a command"),
        (["--stop-early"], "`--stop-early` needs a command"),
        (["--top", "0"], "`--top` needs a command"),
        (["--html", "run.html"], "`--html` needs a command"),
        (["--write-baseline"], "`--write-baseline` needs a command"),
        (["--write-baseline", "--no-baseline", "--", "true"], "cannot be combined"),
        (["--html", "train.py/run.html", "--", "true"], "cannot write a file at"),
        (["--max-compiles", "-1", "--", "true"], "must be a whole number"),
        (["--backend", "gpu"], "invalid choice"),
        (["--config", "large-constant-mb = 0"], "must be a number above 0"),
        (["--timeout", "nan"], "a number of seconds above 0"),
        (["--python", "nowhere"], "neither a Python nor a virtual environment"),
        (["--python", "true"], "does not run as a Python interpreter"),
        (["--", "train.py"], "try `-- python train.py`"),
        (["-", "--", "true"], "cannot verify stdin"),
    ],
)
def test_a_usage_error_names_its_cause(verify, write, arguments, message):
    write({"train.py": ""})
    done = verify(*arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_the_parts_that_a_script_joins_are_judged_only_where_it_joins_them(jaxlint, write):
    write(
        {
            "kernels.py": "import jax\nscale = jax.jit(lambda x, n: x * n, static_argnums=1)\n",
            "loop.py": """
                import kernels
                class Loop:
                    def __init__(self, schedule):
                        self.schedule = schedule
                    def run(self):
                        for step in range(12):
                            kernels.scale(1.0, self.schedule.at(step))
            """,
            "schedules.py": """
                class Constant:
                    def at(self, step): return 1
                class Rising:
                    def at(self, step): return step + 1
            """,
            "main.py": """
                import sys
                from loop import Loop
                from schedules import Constant, Rising
                def main():
                    Loop(Constant()).run()
                    if sys.argv[1:]:
                        Loop(Rising()).run()
                main()
            """,
        }
    )
    [skipped] = jaxlint.json("verify", "--", "python", "main.py")
    [taken] = jaxlint.json("verify", "--", "python", "main.py", "rising")
    assert (taken["location"]["row"], taken["verification"]["verdict"]) == (7, "confirmed")
    assert skipped["verification"]["reason"].startswith("not reached")
