"""A script reports the faults that only its own choice of parts shows, and no others."""

import pytest

from tests.analysis.linting import ROOT, assert_marks_are_met, files_of, findings_in

PACKAGE = {
    "pyproject.toml": "",
    "pkg/__init__.py": "",
    "pkg/kernels.py": """
        import jax
        soften = jax.jit(lambda x, heat: x / heat, static_argnums=1)
    """,
    "pkg/schedules.py": """
        class Decay:
            def __call__(self, step):
                return 0.99**step
        class Constant:
            def __call__(self, step):
                return 1.0
    """,
    "pkg/annealing.py": """
        from .kernels import soften
        class Annealer:
            def __init__(self, schedule):
                self.schedule = schedule
            def run(self, x):
                for step in range(50):
                    x = soften(x, self.schedule(step))
    """,
}
IMPORTS = "from pkg.annealing import Annealer\nfrom pkg.schedules import Constant, Decay\n"
RUN = "Annealer(Decay()).run(1.0)"
MAIN = f"def main(*options):\n    {RUN}"
SCRIPTS = {
    "at the top level": ("run.py", f"{RUN}  # expect: JIT104"),
    "with sound parts": ("run.py", RUN.replace("Decay", "Constant")),
    "through main": ("run.py", f"{MAIN}  # expect: JIT104\nmain()"),
    "through a launcher": (
        "run.py",
        f"import absl.app\n{MAIN}  # expect: JIT104\nabsl.app.run(main)",
    ),
    "through a decorator": (
        "run.py",
        f"import hydra\n@hydra.main()\n{MAIN}  # expect: JIT104\nmain()",
    ),
    "in a package": ("pkg/run.py", f"if __name__ == '__main__':\n    {RUN}  # expect: JIT104"),
    "in a module that is no script": ("pkg/run.py", RUN),
    "as a package's main module": ("pkg/__main__.py", f"{RUN}  # expect: JIT104"),
    "after a patch": ("run.py", f"import pkg.kernels\npkg.kernels.soften = max\n{RUN}"),
    "with parts that are set by name": (
        "run.py",
        "a = Annealer(Decay())\nsetattr(a, input(), Constant())\na.run(1.0)",
    ),
    "in a test": ("tests/check.py", RUN),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_joins_the_parts_of_a_fault(name):
    filename, script = SCRIPTS[name]
    assert_marks_are_met(PACKAGE | {filename: f"{IMPORTS}{script}\n"})


def test_the_place_of_the_fault_comes_first_among_the_related_ones():
    files = files_of(PACKAGE | {"run.py": IMPORTS + RUN})
    [found] = findings_in(files, f"{ROOT}/run.py")
    fault = found.related[0].span
    assert (fault.filename, fault.start.row) == (f"{ROOT}/pkg/annealing.py", 8)
    assert found.remedy is None


def test_what_another_file_reports_is_not_reported_again():
    shown = PACKAGE["pkg/annealing.py"].replace("self.schedule(step))", "step)  # expect: JIT104")
    assert_marks_are_met(PACKAGE | {"pkg/annealing.py": shown, "run.py": IMPORTS + RUN})


def test_a_traced_part_is_chosen_by_the_script():
    model = """
        import jax
        class Model:
            def __init__(self, mean):
                self.mean, self.loss = mean, jax.jit(self.residual)
            def residual(self, x):
                return x - self.mean(x)
    """
    means = """
        import numpy as np
        class Periodic:
            def __call__(self, x):
                return np.sin(x)
    """
    script = """
        import jax.numpy as jnp
        from means import Periodic
        from model import Model
        Model(jnp.sin).loss(jnp.ones(2))
        Model(Periodic()).loss(jnp.ones(2))  # expect: JIT403
    """
    assert_marks_are_met({"model.py": model, "means.py": means, "run.py": script})


def test_a_program_that_is_too_long_to_follow_shows_nothing():
    long = "def prepare():\n" + "    x = 1\n" * 1000 + "def finish():\n    pass\n"
    script = f"import long\n{IMPORTS}{RUN}\nlong.prepare()\nlong.finish()\n"
    assert_marks_are_met(PACKAGE | {"long.py": long, "run.py": script})


def test_an_import_that_changes_another_file_keeps_it_quiet():
    plugin = "from pkg.schedules import Constant, Decay\nDecay.__call__ = Constant.__call__\n"
    assert_marks_are_met(
        PACKAGE | {"plugin.py": plugin, "run.py": f"import plugin\n{IMPORTS}{RUN}"}
    )


def test_a_script_that_calls_another_leaves_the_fault_to_that():
    train = f"{IMPORTS}{MAIN}  # expect: JIT104\nif __name__ == '__main__':\n    main()\n"
    assert_marks_are_met(PACKAGE | {"train.py": train, "run.py": "import train\ntrain.main()\n"})


def test_one_call_does_not_get_the_same_finding_twice():
    loop = PACKAGE["pkg/annealing.py"].rstrip()
    twice = f"{loop}\n{loop.splitlines()[-1]}\n"
    files = files_of(PACKAGE | {"pkg/annealing.py": twice, "run.py": IMPORTS + RUN})
    assert [each.code for each in findings_in(files, f"{ROOT}/run.py")] == ["JIT104"]
