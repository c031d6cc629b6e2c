"""The compile budget for users' tests."""

import subprocess
import sys
from functools import partial

import jax
import jax.numpy as jnp
import jax.scipy
import numpy as np
import pytest
from jax.experimental import checkify

from jaxlint.testing import CompileBudgetExceeded, compile_budget
from jaxlint.verify.agent.calls import is_jaxs_own


def test_a_loop_that_compiles_once_fits_a_budget_of_one():
    double = jax.jit(lambda x: x * 2)
    with compile_budget(1) as compiled:
        for _ in range(3):
            double(jnp.ones(17))
    assert [(each.function, each.cause) for each in compiled] == [("lambda", "its first call")]


def test_the_failure_explains_a_compile_by_one_from_before_the_block():
    @jax.jit
    def mean(batch):
        return batch.mean()

    mean(jnp.ones(4))
    with pytest.raises(CompileBudgetExceeded) as failure, compile_budget(0):
        mean(jnp.ones(2))
    first, second = str(failure.value).splitlines()
    assert first == "1 compile, over the budget of 0"
    assert second.startswith("  test_budget.py:")
    assert second.endswith("`mean` compiled: `batch`: f32[4] -> f32[2]")


def test_eager_operations_count_only_on_request():
    with compile_budget(0):
        jnp.ones((7, 11, 13))
    with pytest.raises(CompileBudgetExceeded), compile_budget(0, eager_operations=True):
        jnp.ones((13, 11, 7))


def test_eager_control_flow_counts():
    with pytest.raises(CompileBudgetExceeded, match="`scan` compiled"), compile_budget(0):
        jax.lax.scan(lambda carry, x: (carry, x), 0.0, jnp.ones(2))


@pytest.mark.parametrize(
    "work",
    [
        lambda x: jax.jit(partial(jax.lax.scan, lambda c, v: (c + v, c)))(x[0], x),
        lambda x: jax.jit(lambda v: v + 2).lower(x).compile()(x),
        lambda x: jax.jit(jax.vmap(jnp.sin))(x),
        lambda x: jax.jit(checkify.checkify(lambda v: v + 3))(x),
    ],
    ids=["partial_scan", "ahead_of_time", "vmapped_jnp", "checkify"],
)
def test_a_jit_counts_whatever_it_wraps(work):
    with pytest.raises(CompileBudgetExceeded, match=r"^2 compiles"), compile_budget(0):
        for _ in range(2):
            work(np.ones(4, "f4"))


def test_no_function_that_jax_has_jitted_is_taken_for_the_callers():
    modules = jnp, jnp.linalg, jnp.fft, jax.nn, jax.lax, jax.scipy.special, jax.scipy.linalg
    offered = (getattr(each, name) for each in modules for name in vars(each))
    jitted = [each for each in offered if isinstance(each, type(jax.jit(abs)))]
    assert len(jitted) > 100
    assert [each for each in jitted if not is_jaxs_own(each.__wrapped__)] == []


def test_the_blocks_own_exception_is_not_hidden():
    with pytest.raises(KeyError), compile_budget(0):
        jax.jit(lambda x: x)(1.0)
        raise KeyError


@pytest.mark.parametrize("limit", [-1, 1.5, None, True])
def test_a_budget_has_to_be_a_count(limit):
    with pytest.raises(ValueError, match="whole number"), compile_budget(limit):
        pass


def run_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_the_marker_fails_a_test_with_the_cause(write):
    folder = write({"test_model.py": """
        import jax, pytest

        apply = jax.jit(lambda fn, x: fn(x), static_argnums=0)

        @pytest.mark.compile_budget(1)
        def test_within():
            for _ in range(3):
                apply(abs, 1.0)

        @pytest.mark.compile_budget(1)
        def test_over():
            for _ in range(3):
                apply(lambda v: v, 1.0)
    """})  # fmt: skip
    output = run_pytest(folder)
    assert "1 failed, 1 passed" in output
    assert "`fn`: a new lambda from test_model.py:13 (2 times)" in output


def test_the_plugin_imports_nothing_until_it_is_used(write):
    folder = write({"test_plain.py": """
        import sys

        def test_plain():
            assert "jaxlint.pytest_plugin" in sys.modules
            assert not {"jax", "libcst", "jaxlint.testing"} & sys.modules.keys()
            import jaxlint.testing
            assert not {"jax", "libcst"} & sys.modules.keys()
    """})  # fmt: skip
    assert "1 passed" in run_pytest(folder)
