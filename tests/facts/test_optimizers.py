"""`jaxlint.knowledge.optimizers`, measured on the installed Optax, JAX and Flax."""

import inspect

import jax.numpy as jnp
import pytest

from jaxlint.knowledge import optimizers
from tests.facts.compiles import compiles_again
from tests.facts.samples import each, is_tracer, positional_parameters, resolve, under_jit

optax = pytest.importorskip("optax")

INNER = optax.sgd(0.1)
ARGUMENTS = {
    "base_optimizer": INNER,
    "boundaries": [],
    "decay_steps": 10,
    "distribution": "normal",
    "fast_optimizer": INNER,
    "inner": INNER,
    "mode": "fan_in",
    "optimizer": INNER,
    "adv_optimizer": INNER,
    "interpolate_type": "linear",
    "param_labels": "all",
    "schedules": [optax.constant_schedule(1.0)],
    "transforms": {"all": INNER},
    "transition_steps": 10,
}


def build_twice(name):
    factory = resolve(name)
    required = {
        parameter.name: ARGUMENTS.get(parameter.name, 1)
        for parameter in inspect.signature(factory).parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    args = [INNER] if name == "optax.chain" else []
    return factory(*args, **required), factory(*args, **required)


@each(optimizers.TRANSFORMATION_FACTORIES)
def test_equal_arguments_give_unequal_transformations(name):
    first, second = build_twice(name)
    assert isinstance(first, optax.GradientTransformation)
    assert first != second and hash(first) != hash(second)


@each(optimizers.CALLABLE_FACTORIES)
def test_equal_arguments_give_unequal_functions(name):
    first, second = build_twice(name)
    assert callable(first) and first != second


@each(optimizers.SCHEDULED, ["optax"])
def test_a_step_calls_the_schedule_with_a_traced_count(name):
    parameter, counts = optimizers.SCHEDULED[name], []
    assert positional_parameters(resolve(name))[0] == parameter
    optimizer = optax.chain(resolve(name)(lambda count: counts.append(count) or 0.1))
    params = jnp.ones(2)
    state = optimizer.init(params)
    counts.clear()
    under_jit(optimizer.update, params, state, params)
    assert counts and all(map(is_tracer, counts))


def steps_compile(name):
    made = optax.MultiSteps(INNER, 2) if name == "optax.MultiSteps" else build_twice(name)[0]
    optimizer, params = optax.with_extra_args_support(made), jnp.ones(2)
    state, extra = optimizer.init(params), {"value": 2.0, "grad": params, "value_fn": jnp.sum}
    return compiles_again(lambda: optimizer.update(params, state, params, **extra))


@each(optimizers.COMPILING_STEPS, ["optax"])
def test_a_step_outside_a_trace_compiles_each_time(name):
    assert steps_compile(name)


@each(["optax.adam", "optax.apply_every", "optax.radam"], ["optax"])
def test_other_steps_compile_once(name):
    assert not steps_compile(name)


@each(optimizers.STEADY_SCHEDULES)
def test_a_steady_schedule_gives_a_new_value_for_each_step(name):
    given = {"init_value": 0.5, "end_value": 0.1, "peak_value": 1.0, "power": 2, "warmup_steps": 3}
    given |= {"transition_steps": 20, "decay_steps": 20}
    parameters = inspect.signature(resolve(name)).parameters
    schedule = resolve(name)(**{key: value for key, value in given.items() if key in parameters})
    assert len({float(schedule(step)) for step in range(6)}) == 6
    assert is_tracer(under_jit(schedule, 1))
