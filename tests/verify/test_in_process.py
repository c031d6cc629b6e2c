"""`jaxlint.watch`, in this very process."""

import json
import subprocess
import sys
import threading

import jax
import numpy as np
import pytest

import jaxlint


def test_the_table_names_the_cause_and_covers_only_the_block():
    mean = jax.jit(lambda batch: batch.mean())
    with jaxlint.watch():
        mean(np.ones(4))
    with jaxlint.watch() as run:
        worker = threading.Thread(target=lambda: mean(np.ones(2)))
        worker.start()
        worker.join()
        assert run.compiles == 1
    mean(np.ones(3))
    assert run.compiles == 1
    assert 0 < run.avoidable_seconds == run.seconds < run.wall_seconds
    assert "cause: `batch`: f32[4] -> f32[2]" in str(run)
    assert "on cpu" in str(run)
    [site] = json.loads(run.as_json())["sites"]
    assert (site["filename"], site["functions"]) == (__file__, ["lambda"])


def test_blocks_nest_and_an_exception_passes_through():
    with jaxlint.watch() as outer:
        with pytest.raises(KeyError), jaxlint.watch() as inner:
            jax.jit(lambda x: x + 1)(1.0)
            raise KeyError
        jax.jit(lambda x: x + 2)(1.0)
    assert (inner.compiles, outer.compiles) == (1, 2)


def test_drift_is_marked_in_the_table():
    step, total = jax.jit(lambda total: total + np.float32(1)), 0.0
    with jaxlint.watch() as run:
        for _ in range(3):
            total = step(total)
    assert "[JIT902]" in str(run) and "cure: start `total` with the dtype" in str(run)


def test_debug_nans_still_works_within_the_block_and_after_it():
    divide, one = jax.jit(lambda x: x / x), jax.numpy.ones(1)
    jax.config.update("jax_debug_nans", True)
    try:
        with jaxlint.watch():
            divide(one), divide(one)
            with pytest.raises(FloatingPointError):
                divide(one * 0)
        with pytest.raises(FloatingPointError):
            divide(one * 0)
    finally:
        jax.config.update("jax_debug_nans", False)


@pytest.mark.parametrize("top", [-1, 1.5, None])
def test_the_number_of_rows_has_to_be_a_count(top):
    with jaxlint.watch() as run, pytest.raises(ValueError, match="whole number"):
        run.as_text(top)


def test_jax_is_imported_by_the_program_alone():
    program = """
import sys, jaxlint
with jaxlint.watch() as run:
    assert not {"jax", "libcst", "IPython"} & sys.modules.keys()
    print(run)
    import jax
    jax.jit(abs)(1.0)
print(run.compiles)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "Nothing was compiled.\n1\n", done.stderr
