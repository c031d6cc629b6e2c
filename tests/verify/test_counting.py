"""Each compile is counted as what it is, the time adds up, and the run-time rules are right."""

import ast
import json
import re

import pytest

from jaxlint.report import compiles
from jaxlint.verify import advice
from tests.verify.forcing import DRIVER, PROGRAMS, embeds_constants, has, watched

PROGRAM = PROGRAMS / "counting.py"
FUNCTIONS = {
    node.name: range(node.lineno, node.end_lineno + 1)
    for node in ast.parse(PROGRAM.read_text()).body
    if isinstance(node, ast.FunctionDef)
}
NEEDS = {"nnx_jit": "flax", "nnx_scan": "flax", "exported": "absl"}
NEW = "jit was given a new wrapper of"
ROWS = {
    "ahead_of_time": ("update", 12, "`x`: f32[1] -> f32[2]"),
    "traced_then_lowered_then_compiled": ("lambda", 2, "`factor`: 2 -> 3"),
    "partial_of_scan": ("body", 2, f"{NEW} `body` from counting.py:N"),
    "checkified": ("safe", 2, f"{NEW} `safe` from counting.py:N"),
    "jit_of_jaxs_function": ("sin", 2, f"{NEW} `sin`"),
    "jit_of_shard_map": ("local", 2, f"{NEW} `local` from counting.py:N"),
    "exported": ("triple", 2, "`batch`: f32[2] -> f32[4]"),
    "backward_pass": ("lambda", 4, "jit was given a new lambda from counting.py:N"),
    "mesh": ("lambda", 2, "`with mesh`: None -> Mesh(a=2)"),
    "jit_option": ("double", 2, "`donate_argnums`: () -> (0,)"),
    "own_cache": ("lambda", 2, "`lambda.clear_cache()` ran"),
    "equal_hashes": ("lambda", 2, "nothing that jaxlint can see differs from an earlier call"),
    "library_makes_functions": (
        "while_loop",
        2,
        "`solver.run`: makes a new function for `while_loop` on each call",
    ),
    "library_meets_shapes": ("_normalise", 2, "`readings`: f32[2] -> f32[4]"),
    "nnx_jit": ("forward", 2, "`forward` has a new wrapper, with a new cache"),
    "nnx_scan": ("scan", 2, "`scan` was given a new lambda from counting.py:N"),
}
FINDINGS = {
    "ahead_of_time": ("JIT901", "this call kept compiling `update`"),
    "persistent_cache": ("JIT901", "this call kept tracing and lowering `lambda`"),
    "new_shape_each_epoch": ("JIT901", "this call kept compiling"),
    "python_zero": ("JIT902", "`total` comes back with another weak type"),
    "promoted_weights": ("JIT902", "`state['w']` comes back with another dtype"),
    "resharded_state": ("JIT902", "`state` comes back with another sharding"),
    "none_becomes_an_array": ("JIT902", "`state[1]` comes back with another structure"),
    "update_outside_jit": ("JIT902", "`rate` comes back with another weak type"),
    "global_table": (
        "JIT903",
        "4.4 MB of captured arrays are compiled into `lambda`, namely `TABLE`",
    ),
    "bound_weights": ("JIT903", "namely `weights['kernel']`"),
    "static_self": ("JIT903", "`self.table`"),
}


def can_run(name):
    return name not in NEEDS or has(NEEDS[name])


@pytest.fixture(scope="module")
def run_and_totals(tmp_path_factory):
    totals = tmp_path_factory.mktemp("listener") / "totals.json"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XLA_FLAGS", "--xla_force_host_platform_device_count=2")
        patch.setenv("JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS", "0")
        names = filter(can_run, FUNCTIONS)
        run = watched([], PROGRAMS / "listening.py", totals, DRIVER, PROGRAM, *names)
    assert run.status == 0, "\n".join(run.last_lines)
    return run, json.loads(totals.read_text())


@pytest.fixture
def run(run_and_totals):
    return run_and_totals[0]


def is_in(span, name):
    return span and span.filename == str(PROGRAM) and span.start.row in FUNCTIONS[name]


def rows_of(run, name):
    return [row for row in run.profile.rows if is_in(row.span, name) and not row.is_operations]


@pytest.mark.parametrize("name", ROWS)
def test_a_row_has_the_functions_name_its_count_and_its_cause(run, name):
    if not can_run(name):
        pytest.skip(f"needs {NEEDS[name]}")
    [row] = [row for row in rows_of(run, name) if row.compiles]
    cause = re.sub(r"py:\d+", "py:N", str(next(iter(row.causes))))
    assert (*row.functions, row.compiles, cause) == ROWS[name]
    assert advice.cure(row)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_only_the_faulty_functions_get_a_finding(run, name):
    found = [each for each in run.observed if is_in(each.span, name)]
    codes = [code for code in FINDINGS.get(name, ())[:1] if embeds_constants() or code != "JIT903"]
    assert [each.code for each in found] == codes
    assert all(FINDINGS[name][1] in each.message for each in found), found[0].message


def test_drift_points_to_where_the_value_started(run):
    [finding] = [each for each in run.observed if is_in(each.span, "promoted_weights")]
    [(span, _)] = finding.related
    assert "jnp.bfloat16" in PROGRAM.read_text().splitlines()[span.start.row - 1]
    assert "start `state['w']` with the dtype that it keeps" in finding.help


def test_a_hit_of_the_persistent_cache_is_no_compile(run):
    [row] = rows_of(run, "persistent_cache")
    assert (row.compiles, row.cache_hits) == (1, 11)


def test_a_program_that_is_inspected_first_is_not_compiled_again(run):
    rows = rows_of(run, "inspected_before_its_call")
    assert sum(row.compiles for row in rows) == 1
    assert not any(row.causes for row in rows)


def test_a_slow_trace_is_counted_once_and_named(run):
    [row] = rows_of(run, "slow_trace")
    [build] = row.builds
    trace = build.events[0]
    assert 0.6 <= row.seconds_in("trace") <= trace.end - trace.start
    assert advice.slowness(row)[0].startswith("its Python took")


def test_a_large_program_names_its_loop(run):
    [row] = rows_of(run, "unrolled_loop")
    loop = FUNCTIONS["unrolled_loop"][3]
    reason = f"500 equations, 500 of them unrolled from the Python loop at counting.py:{loop}"
    assert reason in advice.slowness(row)
    assert "scan" in advice.cure(row)


def test_the_totals_agree_with_an_independent_listener(run_and_totals):
    run, totals = run_and_totals
    sites = json.loads(compiles.as_json(run.profile))["sites"]

    def total(field):
        return sum(site[field] for site in sites)

    assert (total("compiles"), total("cache_hits")) == (totals["compiles"], totals["cache_hits"])
    assert total("compile_seconds") == pytest.approx(totals["compile_seconds"])
    assert run.profile.seconds == pytest.approx(totals["seconds"], rel=0.1)
    assert run.profile.seconds < run.profile.wall_seconds
    assert f" in {totals['compiles']} compiles and 11 " in compiles.totals(run.profile)
    assert "on cpu (2 devices)" in compiles.totals(run.profile)
