"""The compile table gives each compile's cause in the user's own names."""

import ast
import re
from pathlib import Path

import pytest

from jaxlint.report import compiles
from tests.verify.forcing import watched

PROGRAM = Path(__file__).parent / "programs" / "causes.py"
FUNCTIONS = {
    node.name: range(node.lineno, node.end_lineno + 1)
    for node in ast.parse(PROGRAM.read_text()).body
    if isinstance(node, ast.FunctionDef)
}
CAUSES = {
    "shape": "`batch`: f32[4] -> f32[2]",
    "weak_type": "`world.clock`: weak f32 -> f32",
    "static_lambda": "`fn`: a new lambda from causes.py:N",
    "new_class": "`pair`: a new `Pair` class",
    "new_key": "`metrics`: gained key 'epoch3'",
    "nested_dtype": "`state['layers'][0]`: f32[2] -> i32[2]",
    "longer_list": "`history`: list of 1 -> list of 2",
    "static_field": "`config.depth`: 2 -> 3",
    "pytree_metadata": "`pool.mode`: 'max' -> 'mean'",
    "call_style": "`exponent`: by keyword -> by position",
    "fresh_function": "jit was given a new lambda from causes.py:N",
    "fresh_scan_body": "`f`: a new lambda from causes.py:N",
    "lax_map": "`map`: JAX wraps even the same function anew on each call",
    "pmap_static": "`factor`: 2 -> 3",
    "committed": "`x`: uncommitted -> committed to cpu:0",
    "setting": "`jax_default_matmul_precision`: 'bfloat16' -> 'float32'",
    "cleared": "`jax.clear_caches()` ran",
}


@pytest.fixture(scope="module")
def run():
    run = watched([], PROGRAM, *FUNCTIONS)
    assert run.status == 0, run.last_lines
    return run


def function_at(span):
    return next((name for name, rows in FUNCTIONS.items() if span and span.start.row in rows), None)


@pytest.mark.parametrize("name", CAUSES)
def test_cause(run, name):
    [row] = [
        row for row in run.profile.rows if function_at(row.span) == name and not row.is_operations
    ]
    assert [re.sub(r"py:\d+", "py:N", str(cause)) for cause in row.causes] == [CAUSES[name]]
    assert row.compiles == 2


def test_a_compile_with_no_frame_of_the_users_is_still_counted(run):
    assert [row.compiles for row in run.profile.rows if row.span is None] == [1]


def test_only_calls_that_compile_ten_times_become_findings(run):
    assert {function_at(each.span) for each in run.observed if each.code == "JIT901"} == {
        "ragged",
        "growing_eager_array",
    }


def test_an_observed_recompile_has_its_cause_and_a_remedy(run):
    [finding] = [each for each in run.observed if function_at(each.span) == "ragged"]
    line = PROGRAM.read_text().splitlines()[finding.span.start.row - 1]
    assert (
        line[finding.span.start.column - 1 : finding.span.end.column - 1] == "mean(np.ones(size))"
    )
    assert finding.verification.verdict == "confirmed"
    assert "(`tokens`: f32[1] -> f32[2], and 8 more changes)" in finding.verification.reason
    assert finding.help.startswith("pad or bucket")


def test_text_lists_the_costliest_sites_and_sums_up_the_rest(run):
    rows = run.profile.rows
    lines = compiles.as_text(run.profile, 3, colour=False).splitlines()
    seconds = [float(match[1]) for line in lines if (match := re.match(r" +(\d+\.\d\d) ", line))]
    assert seconds == sorted((round(row.seconds, 2) for row in rows), reverse=True)[:3]
    assert f"at {len(rows) - 3} call sites (`--top 0` lists all)" in lines[-1]


def test_every_row_that_repeats_has_a_cause_and_a_cure(run):
    repeating = [row for row in run.profile.rows if row.repeats]
    assert len(repeating) > len(CAUSES)
    assert all({"cause", "cure"} <= dict(compiles.explanations(row)).keys() for row in repeating)
