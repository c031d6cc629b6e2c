"""A finding is refuted only if its fault had a chance, and confirmed only by its own evidence."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from jaxlint.claims import Misbehaves
from tests.verify.forcing import PROGRAMS, PYTHON, verdicts_of

TRAPS = sorted((Path(__file__).parent / "traps").glob("not_*.py"))


def static(code, call, suspect=0, **site):
    return {"code": code, "call": call, "suspect": suspect, "static": (suspect,), **site}


def traced(code, fault, **site):
    return {"code": code, "fault": fault, **site}


def leak(fault):
    return traced("JIT503", fault, call="step(X)", claim=Misbehaves("leaks-tracer"))


SCENARIOS = {
    "lambda_is_made_once_for_many_calls": (
        static("JIT101", "apply(double, X)"),
        "unverified: made once",
    ),
    "jit_is_made_once_for_many_calls": (
        {"code": "JIT302", "call": "step(X)", "jit": "jax.jit(lambda v: v * 2)"},
        "unverified: made once",
    ),
    "memo_keeps_one_lambda": (
        static("JIT101", "apply(double, X)", related=["range(5)"]),
        "refuted: ran 5 times, compiled once",
    ),
    "same_function_is_jitted_again": (
        {"code": "JIT302", "call": "jax.jit(double)(X)", "jit": "jax.jit(double)"},
        "refuted: ran 5 times, compiled once",
    ),
    "fresh_lambdas_alternate_with_a_kept_one": (static("JIT101", "apply(fn, X)"), "confirmed"),
    "lambda_is_warmed_by_another_call": (
        static("JIT101", "apply(fn, X + 0)"),
        "unverified: compiled elsewhere",
    ),
    "jit_is_compiled_ahead_of_its_call": (
        {"code": "JIT301", "call": "step(X)", "jit": "jax.jit(lambda v: v + 1)"},
        "confirmed: ran 4 times, compiled 4 times",
    ),
    "one_epoch_of_many_batches": (
        static("JIT104", "scale(X, epoch)", 1, related=["range(1)"]),
        "unverified: made once",
    ),
    "value_stays_through_many_epochs": (
        static("JIT104", "scale(X, epoch // 10)", 1, related=["range(4)"]),
        "refuted: ran 400 times, compiled once",
    ),
    "both_styles_are_warmed_elsewhere": (
        {
            "code": "JIT201",
            "call": "power(X, 3)",
            "other_calls": ["power(X, exponent=3)"],
            "function": "def power",
        },
        "unverified: compiled elsewhere",
    ),
    "branch_runs_under_eager_grad": (
        traced("JIT401", "x > 0", jit="jax.jit(loss)"),
        "unverified: only outside a trace",
    ),
    "branch_runs_under_another_jit": (
        traced("JIT401", "flag", jit="jax.jit(scale)"),
        "unverified: another path",
    ),
    "branch_is_static_in_its_own_jit": (
        traced("JIT401", "flag", jit="jax.jit(scale, static_argnums=1)"),
        "refuted: ran once and raised nothing",
    ),
    "helper_is_reached_by_its_sound_caller": (
        traced("JIT401", "v > 0", call="step(X, False)", function="def step", related=["x[0]"]),
        "unverified: another path",
    ),
    "own_check_shows_a_tracer": (traced("JIT402", "check(x)"), "unverified: crash"),
    "bad_return_is_in_another_branch": (
        traced("JIT108", '"done"', call="step(X, False)"),
        "unverified: not reached",
    ),
    "option_is_passed_as_none": (
        traced("JIT202", "normalise", jit="jax.jit", subject="normalise"),
        "unverified: latent",
    ),
    "static_field_is_never_compared": (
        {"code": "JIT102", "call": "area(curve)", "suspect": 0},
        "unverified: never compared",
    ),
    "numpy_array_is_assigned_outside_jit": (
        traced("JIT405", "x[0] = 0", jit="jax.jit(clear)"),
        "unverified: another path",
    ),
    "view_blocks_the_donation": (
        traced("JIT406", ("old", 3), call="update(old)"),
        ("unverified: not donated", "confirmed: raised RuntimeError: Array has been deleted"),
    ),
    "donation_is_under_an_outer_jit": (
        traced("JIT406", ("old", 1), call="update(old)"),
        "unverified: not after the call",
    ),
    "copy_is_read_after_the_donation": (
        traced("JIT406", ("kept", 1), call="update(params)"),
        "refuted: ran once after the call",
    ),
    "noise_has_a_traced_bound": (
        traced("JIT502", "random.uniform(-eps, eps)", call="jitter(X, 0.1)"),
        "confirmed: called 3 times, compiled once, this line ran once",
    ),
    "one_trace_prints_as_often_as_it_is_called": (
        traced("JIT501", 'print(end="")', call="fast(X)"),
        "confirmed: called 3 times, compiled once, this line ran 3 times, but not on a cached call",
    ),
    "print_runs_only_outside_the_jit": (
        traced("JIT501", 'print(end="")', call="fast(X, False)"),
        "unverified: only outside a trace",
    ),
    "local_object_has_a_cycle": (
        traced("JIT503", "node.value = x", call="step(X)"),
        "refuted: what this line changes does not outlive the trace",
    ),
    "tracer_is_taken_back": (leak("model.weights = x"), "unverified: undone"),
    "another_line_leaks_into_the_same_object": (
        leak("model.weights = x"),
        "unverified: no tracer left",
    ),
    "variable_is_put_back": (leak("current = x"), "unverified: undone"),
    "variable_belongs_to_the_trace": (leak("total = total + v"), "refuted: what this line changes"),
    "depth_goes_up_and_down": (
        traced("JIT503", "state.depth += 1", call="step(X)"),
        "unverified: undone",
    ),
    "tracer_lies_deep_in_a_queue": (
        leak('recent.append({"a": [{"b": {"c": (x,)}}]})'),
        "confirmed: this line left a tracer behind",
    ),
    "only_the_shapes_are_read": (
        traced("JIT504", "agent.params", call="step(agent.params)"),
        "unverified: not compiled in",
    ),
    **dict.fromkeys(
        ["large_array_is_compiled_in", "numpy_array_is_compiled_in", "scalar_array_is_returned"],
        (traced("JIT504", "holder.table", call="step(X)"), "confirmed"),
    ),
    "unread_field_changes": (
        traced("JIT504", ("config", 1), call="step(X)"),
        "unverified: unchanged",
    ),
    "field_is_read_by_a_method": (traced("JIT504", ("config", 1), call="step(X)"), "confirmed"),
    "unread_key_changes": (traced("JIT504", ("table", 1), call="step(X)"), "unverified: unchanged"),
    "new_shapes_hide_the_stale_value": (
        traced("JIT504", "config.rate", call="step(np.ones(config.rate))"),
        "unverified: unchanged",
    ),
    "value_returns_to_what_was_compiled": (
        traced("JIT504", "config.rate", call="step(np.ones(config.rate))"),
        "unverified: unchanged",
    ),
    "equal_by_value_self_is_traced_anew": (
        traced("JIT107", "self.rate", call="Solver(rate).step(X)"),
        "unverified: unchanged",
    ),
    "long_loop_is_shaped_before_other_code_compiles": (
        traced("JIT305", "range(120)"),
        "confirmed: 120 passes were unrolled into a program of 120 equations",
    ),
    "long_loop_of_plain_python_is_in_a_large_program": (
        traced("JIT305", "range(120)"),
        "unverified: not compiled",
    ),
    "second_instance_is_converted_again": (
        traced("JIT505", "cls(*leaves, factor)"),
        "confirmed: flattening and unflattening a `Scaled`",
    ),
    "pattern_is_compared_with_a_tracer": (traced("JIT401", "17"), "confirmed: raised"),
    "epochs_repeat_more_keys_than_are_compared": (
        traced("JIT601", "jax.random.normal(key)", claim=Misbehaves("reuses-key")),
        "unverified: no reuse seen: only the first",
    ),
    "key_is_handed_to_code_that_draws_nothing": (
        traced(
            "JIT601",
            "used.append(key)",
            other_calls=["jax.random.split(key)"],
            claim=Misbehaves("hands-key-on"),
        ),
        "unverified: no draw seen",
    ),
    "short_loops_are_nested": (traced("JIT305", "range(10)"), "confirmed: 120 passes"),
    "inner_jit_keeps_an_outer_tracer": (
        traced("JIT504", "weights", call="step(X[0])"),
        "unverified: traced",
    ),
    "callable_model_is_replaced": (traced("JIT504", ("model", 1), call="step(X)"), "confirmed"),
    "stale_value_is_read_in_a_format_string": (
        traced("JIT504", ("epoch", 1), call="step(X)"),
        "confirmed",
    ),
    "text_is_finished_before_it_is_staged": (
        traced("JIT501", 'jax.debug.print(f"{x}")'),
        "confirmed: the text that JAX compiled in shows a tracer",
    ),
    "donated_array_gives_only_its_shape": (
        traced("JIT406", ("old", 2), call="update(old)"),
        "unverified: nothing raised",
    ),
    "softmax_is_applied_again": (traced("JIT505", "_converting(jax.nn.softmax)"), "confirmed"),
    "jitter_is_added_again": (traced("JIT505", "_converting(lambda v: v + 1e-6)"), "confirmed"),
    "centring_again_only_rounds": (
        traced("JIT505", "_converting(lambda v: v - v.mean())"),
        "refuted",
    ),
    "second_run_finds_every_value": (
        static("JIT104", "scale(X, 0.9**epoch)", 1, related=["range(9)"]),
        "unverified: too few repeats",
    ),
}


@pytest.fixture(scope="module")
def verdicts():
    return verdicts_of(PROGRAMS / "chances.py", SCENARIOS)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_verdict(verdicts, scenario):
    assert verdicts[scenario].startswith(SCENARIOS[scenario][1]), verdicts[scenario]


@pytest.fixture(scope="module")
def linted_traps():
    options = ["--isolated", "--no-cache", "--output-format=json", f"--python={PYTHON}"]
    command = ["--", "python", PROGRAMS / "run_cases.py", *TRAPS]
    jaxlint = [sys.executable, "-m", "jaxlint", "verify", "--show-output", *options, *TRAPS]
    done = subprocess.run([*jaxlint, *command], capture_output=True, text=True)
    assert done.returncode == 1 and "error:" not in done.stderr, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.stem)
def test_a_trap_does_not_get_the_verdict_that_its_name_rules_out(linted_traps, trap):
    barred = trap.stem.split("_")[1]
    found = [each["verification"] for each in linted_traps if each["filename"] == str(trap)]
    assert barred not in [each["verdict"] for each in found], found
    assert found or barred == "confirmed"
    assert not any(each["reason"].startswith("not reached") for each in found)
