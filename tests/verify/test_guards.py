"""The guards against wrong verdicts, each on a call that would mislead without it."""

import pytest

from tests.verify.forcing import PROGRAMS, verdicts_of

FRESH = "apply(lambda v: v, X)"


def static(call, code="JIT101", suspect=0):
    return {"code": code, "call": call, "suspect": suspect, "static": (0, 2)}


SCENARIOS = {
    "another_static_argument_varies": (
        static("apply(partial(jnp.multiply, 2), X, scale)"),
        "unverified: no repeated key",
    ),
    "shapes_vary": (static("apply(lambda v: v, jnp.ones(size))"), "unverified: no repeated key"),
    "precision_varies": (static(FRESH), "unverified: no repeated key"),
    "cached_factory_warms_up": (
        static("apply(scaled(step % 3), X)"),
        "refuted: ran 12 times, compiled 3 times",
    ),
    "cached_factory_is_still_warming_up": (
        static("apply(scaled(100 + step), X)"),
        "unverified: too few repeats",
    ),
    "large_cached_factory_warms_up": (
        static("apply(scaled(10 + step % 13), X)"),
        "refuted: ran 26 times, compiled 13 times",
    ),
    "no_op_jit_runs_code_that_recompiles": (
        {"code": "JIT301", "call": "no_op_jit(lambda v: jax.jit(lambda w: w + 1)(v))(X)"},
        "refuted: ran 4 times, compiled 0 times",
    ),
    "all_caches_are_cleared": (static(FRESH), "unverified: no repeated key"),
    "own_cache_is_cleared": (static("apply(jnp.cos, X)"), "unverified: another cause"),
    "bound_method_is_jitted_anew": (
        {"code": "JIT301", "call": "jax.jit(model.double)(X)"},
        "confirmed: ran 4 times, compiled 4 times",
    ),
    "arguments_die_on_time": (
        static("apply(lambda v: v, x)"),
        "confirmed: ran 4 times, compiled 4 times",
    ),
    "listeners_are_removed": (static(FRESH), "confirmed: ran 4 times, compiled 4 times"),
    "jit_is_disabled": (static(FRESH), "unverified: jit off"),
    "lambda_captures_the_step": (
        static("apply(lambda v, step=step: v + step, X)"),
        "confirmed: ran 12 times, compiled 12 times",
    ),
    "lambda_captures_a_few_steps": (
        static("apply(lambda v, step=step: v + step, X)"),
        "unverified: too few repeats",
    ),
    "value_changes_each_epoch": (
        static("apply(jnp.sin, X, epoch)", "JIT104", suspect=2),
        "confirmed: ran 240 times, compiled 12 times",
    ),
    "runs_once": (static(FRESH), "unverified: ran once"),
    "never_runs": (static(FRESH), "unverified: not reached"),
    "runs_only_under_a_trace": (static("apply(lambda v: v, x)"), "unverified: only under a trace"),
    "repr_raises": (
        static("apply(Unprintable(), X)", "JIT103"),
        "confirmed: ran 4 times, compiled 4 times",
    ),
    "error_is_swallowed": (
        static("apply([1], X)", "JIT102"),
        "confirmed: raised ValueError: Non-hashable static arguments",
    ),
    "another_error_is_raised": (
        static('apply(jnp.sin, "text")', "JIT102"),
        "unverified: crash: it raised TypeError",
    ),
    "another_argument_is_unhashable": (
        static("apply(jnp.sin, X, [2])", "JIT102"),
        "unverified: crash: it raised ValueError",
    ),
    "another_line_raises": (
        {"code": "JIT401", "fault": "x.ndim == 1"},
        "refuted: ran once and raised nothing",
    ),
    "debug_print_runs_every_time": (
        {"code": "JIT501", "call": "show(X)", "fault": 'jax.debug.print("{}", x)'},
        "refuted: JAX compiles this call in",
    ),
    "local_list_is_filled": (
        {"code": "JIT503", "call": "stack(X)", "fault": "rows.append(x)"},
        "refuted: what this line changes does not outlive the trace",
    ),
    "another_instance_changes": (
        {"code": "JIT107", "call": "solver.step(X)", "fault": "self.rate"},
        "unverified: unchanged",
    ),
}


@pytest.fixture(scope="module")
def verdicts():
    return verdicts_of(PROGRAMS / "misleading.py", SCENARIOS)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_verdict(verdicts, scenario):
    assert verdicts[scenario].startswith(SCENARIOS[scenario][1]), verdicts[scenario]
