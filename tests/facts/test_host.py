"""`jaxlint.knowledge.host`, measured on the installed JAX, NumPy and SciPy."""

import functools
import math
import random
import time
import uuid

import jax
import numpy as np
import pytest

from jaxlint.knowledge import host
from tests.facts.samples import (
    VALUES,
    bind,
    call,
    each,
    host_sample,
    is_tracer,
    resolve,
    under_jit,
    works,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")

REFUSALS = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)


def assert_refuses_tracer(name, position, prepare=lambda tracer: tracer):
    args, _ = bind(host_sample(name))

    def attempt(tracer):
        resolve(name)(*args[:position], prepare(tracer), *args[position + 1 :])

    with pytest.raises(REFUSALS):
        under_jit(attempt, args[position])


@each(host.HOST_READERS)
def test_a_reader_refuses_a_tracer(name):
    assert_refuses_tracer(name, 0)


@each(host.HOST_READERS_OF_ANY)
def test_a_reader_of_any_refuses_a_later_tracer(name):
    args, _ = bind(host_sample(name))
    assert len(args) > 1
    for position in range(1, len(args)):
        assert_refuses_tracer(name, position)


@each(host.HOST_READERS_OF_SEQUENCES)
def test_a_reader_of_sequences_refuses_a_list_of_tracers(name):
    assert_refuses_tracer(name, 0, lambda x: list(x) if np.iterable(x) else [x])


@pytest.mark.parametrize("name", ["sum", "mean", "max", "shape", "transpose", "squeeze"])
def test_numpy_leaves_some_work_to_the_tracer(name):
    under_jit(getattr(np, name), VALUES["m"])
    assert f"numpy.{name}" not in host.HOST_READERS


@each(host.LEFT_TO_THE_TRACER)
def test_what_is_left_to_the_tracer_gives_one(name):
    first, *others = bind(host_sample(name))[0]
    assert is_tracer(under_jit(lambda tracer: resolve(name)(tracer, *others), first))


@functools.cache
def equivalent_results(library):
    """One program for each library, since a compile each would take far longer."""

    def run(values):
        return {
            name: call(resolve(twin), host_sample(name), values)
            for name, twin in host.JAX_EQUIVALENTS.items()
            if name.startswith(library)
        }

    return jax.jit(run)(VALUES)


@each(host.JAX_EQUIVALENTS, ["scipy."])
def test_an_equivalent_gives_the_same_result_under_jit(name):
    expected = call(resolve(name), host_sample(name), VALUES)
    actual = equivalent_results(name.partition(".")[0])[name]
    if not isinstance(expected, tuple | list):
        expected, actual = [expected], [actual]
    for ours, theirs in zip(actual, expected, strict=True):
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


@each(host.NUMPY_ARRAY_FUNCTIONS)
def test_numpy_builds_its_own_array_under_jit(name):
    assert type(under_jit(lambda: call(resolve(name), host_sample(name), VALUES))) is np.ndarray


@each(host.NUMPY_ARRAYS_WITH_AXES)
def test_numpy_gives_an_axis_even_for_numbers(name):
    function = resolve(name)
    assert call(function, host_sample(name), VALUES).ndim
    for arguments in ([1], [1, 1], [[1]]):
        assert not works(lambda given=arguments: function(*given)) or function(*arguments).ndim


@each(host.CLOCKS)
def test_a_clock_moves(name):
    clock = resolve(name)
    first, deadline = clock(), time.monotonic() + 5
    while clock() == first and time.monotonic() < deadline:
        pass
    assert clock() != first


DRAW_ARGUMENTS = [
    "",
    "1000",
    "100, 0.5",
    "0.5",
    "[1.0, 1.0]",
    "1, 1000",
    "0, 1, 2",
    "list(range(100))",
    "list(range(100)), 5",
    "100, [0.5, 0.5]",
    "[0, 0], [[1, 0], [0, 1]]",
]


def draws_vary(draw):
    """Whether some valid arguments give different results, counting changes made in place."""
    for arguments in DRAW_ARGUMENTS:
        outcomes = set()
        try:
            for _ in range(40):
                args, _ = bind(arguments)
                outcomes.add(repr((draw(*args), args)))
                if len(outcomes) > 1:
                    return True
        except (TypeError, ValueError, IndexError):
            continue
    return False


@each(host.HOST_RANDOM)
def test_a_host_random_function_draws(name):
    assert draws_vary(resolve(name))


@each(host.GENERATOR_DRAWS)
def test_a_generator_method_draws(name):
    generators = [resolve(factory)(0) for factory in host.HOST_GENERATORS]
    methods = [getattr(generator, name) for generator in generators if hasattr(generator, name)]
    assert methods and all(map(draws_vary, methods))


@each(host.HOST_GENERATORS)
def test_a_seeded_generator_repeats_itself(name):
    factory = resolve(name)
    assert factory(0).random() == factory(0).random()
    assert factory().random() != factory().random()


@each(host.HOST_SEEDS)
def test_seeding_repeats_the_draws(name):
    python_state, numpy_state = random.getstate(), np.random.get_state()
    seed, draw = resolve(name), resolve(name.replace("seed", "random"))
    assert (seed(0), draw()) == (seed(0), draw())
    random.setstate(python_state)
    np.random.set_state(numpy_state)


@each(host.CURVES)
def test_a_curve_gives_a_new_number_for_each_step(name):
    assert len({resolve(name)(step / 10) for step in range(1, 30)}) == 29


@each(host.READING_METHODS)
def test_a_method_of_a_numpy_array_refuses_a_tracer(name):
    with pytest.raises(REFUSALS):
        under_jit(getattr(VALUES["v"], name), VALUES["i"])


@each(host.CURVES)
def test_a_curve_agrees_with_that_of_math(name):
    assert resolve(name)(0.7) == pytest.approx(getattr(math, name.rpartition(".")[2])(0.7))


@each(host.CLIPS)
def test_a_clip_takes_the_lower_limit_first(name):
    assert [resolve(name)(number, 1, 3) for number in (0, 2, 4)] == [1, 2, 3]


@each(host.SCALAR_DRAWS)
def test_a_scalar_draw_gives_one_new_value(name):
    owners = (random, uuid, np.random, np.random.default_rng())
    draws = [getattr(owner, name) for owner in owners if hasattr(owner, name)]
    limits = (1, 10**9) if name in host.INTEGER_DRAWS else (1, 2)
    assert draws
    for draw in draws:
        values = [draw(*limits[: host.SCALAR_DRAWS[name]]) for _ in range(5)]
        assert len(set(values)) == 5
        assert isinstance(values[0], int | np.integer) == (name in host.INTEGER_DRAWS)


@pytest.mark.parametrize("name", sorted(host.OBJECT_DTYPES | host.OBJECT_CODES))
def test_only_an_array_of_objects_holds_a_tracer(name):
    def store(tracer, dtype):
        array = np.empty(1, dtype)
        array[0] = tracer
        return array[0]

    dtype = name if name in host.OBJECT_CODES else resolve(name)
    assert works(lambda: under_jit(lambda x: store(x, dtype), 1.0))
    assert not works(lambda: under_jit(lambda x: store(x, float), 1.0))


@each(host.GIVE_HOST_DATA - host.HOST_RANDOM - host.HOST_GENERATORS)
def test_no_jax_array_comes_out_of_a_function_of_the_host(name, tmp_path):
    np.save(tmp_path / "saved", jax.numpy.ones(2))
    special = {"jax.device_get": [VALUES["v"]], "numpy.load": [tmp_path / "saved.npy"]}
    args = special.get(name) or bind(host_sample(name))[0]
    on_device = [jax.numpy.asarray(each) if type(each) is np.ndarray else each for each in args]
    result = resolve(name)(*on_device)
    assert not any(isinstance(each, jax.Array) for each in jax.tree.leaves(result))


@each(host.SEEDABLE_DRAWS)
def test_scipy_repeats_a_draw_that_has_its_own_seed(name):
    assert not draws_vary(functools.partial(resolve(name), **{host.SEED_PARAMETER[1]: 0}))
