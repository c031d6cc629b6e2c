"""The pytest plugin is loaded into every test run of an environment, however old its pytest."""

import subprocess
import sys

TESTS = """
import jax, pytest

def test_plain():
    assert pytest.__version__.startswith("7.2.")

@pytest.mark.compile_budget(1)
def test_within():
    jax.jit(lambda x: x)(1.0)

@pytest.mark.compile_budget(0)
def test_over():
    jax.jit(lambda x: x)(1.0)
"""


def test_pytest_7_with_pluggy_1_0(jaxlint, write):
    folder = write({"project/test_model.py": TESTS})
    install = "-m", "pip", "install", "--quiet", "--no-compile", "--target", folder / "old"
    subprocess.run([sys.executable, *install, "pytest==7.2.2", "pluggy==1.0.0"], check=True)
    # The other plugins in this environment need a newer pytest.
    env = jaxlint.env | {"PYTHONPATH": str(folder / "old"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "jaxlint.pytest_plugin", "--strict-markers"]
    done = subprocess.run(command, cwd=folder / "project", env=env, capture_output=True, text=True)
    assert "pluggy-1.0.0" in done.stdout, done.stderr
    assert "1 failed, 2 passed" in done.stdout
    assert "1 compile, over the budget of 0" in done.stdout
