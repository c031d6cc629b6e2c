"""`jaxlint.knowledge.keys`, measured by what becomes of a key in the traced program."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import keys
from jaxlint.knowledge.keys import KEY_CONSUMERS
from tests.facts.making import make
from tests.facts.probing import primitives, use_of_key
from tests.facts.samples import VALUES, call, each, jax_sample, resolve

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def use_by(name):
    return use_of_key(lambda key: call(resolve(name), jax_sample(name), VALUES | {"key": key}))


@each(KEY_CONSUMERS)
def test_a_consumer_draws_from_its_key_or_splits_it(name):
    assert jax_sample(name).startswith("key")
    assert use_by(name) == KEY_CONSUMERS[name].replace("reorder", "draw")


@each(name for name, how in KEY_CONSUMERS.items() if how == "reorder")
def test_reordering_two_arrays_with_one_key_keeps_them_paired(name):
    def reorder(x):
        return resolve(name)(VALUES["key"], x)

    x = np.arange(9.0)
    first, second = jax.jit(lambda: (reorder(x), reorder(2 * x)))()
    assert np.array_equal(2 * first, second) and np.isin(first, x).all()


def test_every_function_of_jax_random_that_uses_up_a_key_is_known():
    public = {f"jax.random.{name}": f for name, f in inspect.getmembers(jax.random, callable)}
    takers = {
        name
        for name, function in public.items()
        if not isinstance(function, type) and "key" in inspect.signature(function).parameters
    }
    assert len(takers) > 30
    assert [name for name in takers - KEY_CONSUMERS.keys() if use_by(name)] == []


def test_the_streams_of_one_key_differ_by_place_and_repeat_by_call():
    linen = resolve("flax.linen")

    class Twice(linen.Module):
        @linen.compact
        def __call__(self):
            return self.make_rng("dropout"), self.make_rng("dropout")

    def apply(key):
        return Twice().apply({}, **{keys.STREAMS_OPTION: {"dropout": key}})

    (first, second), (again, _) = jax.jit(lambda key: (apply(key), apply(key)))(VALUES["key"])
    assert np.array_equal(first, again) and not np.array_equal(first, second)


@each(keys.KEY_MAKERS)
def test_a_maker_gives_keys(name):
    given = (0,) if name in keys.SEEDERS else (VALUES["key"], 2)
    made = resolve(name)(*given)
    assert jax.random.normal(made[0] if name.endswith("split") else made).shape == ()


@each(keys.SELECTORS)
def test_a_selector_keeps_one_arm_for_each_element(name):
    mask, ones, twos = np.array([True, False]), jnp.ones(2), jnp.full(2, 2.0)
    arguments = ([mask, ~mask], [ones, twos]) if name == "jax.numpy.select" else (mask, ones, twos)
    assert sorted(resolve(name)(*arguments).tolist()) == [1, 2]


@each(keys.FOLDERS)
def test_folding_gives_one_key_for_one_number(name):
    first, again, other = (jax.random.key_data(resolve(name)(VALUES["key"], n)) for n in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@each(keys.NEXT_KEYS)
def test_the_next_key_follows_from_the_last_argument_that_apply_keeps_back(name):
    arguments = (2,) if name.endswith("s") else ()
    network = resolve("haiku.transform")(lambda: resolve(name)(*arguments))
    first, again, other = (network.apply({}, jax.random.PRNGKey(n)) for n in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_numbers_from_a_subkey_are_unrelated_to_those_of_its_parent():
    """So drawing from a key and splitting it is less of a fault than drawing twice."""
    parent = jax.random.key(0)
    draws = [jax.random.normal(key, (20_000,)) for key in (parent, *jax.random.split(parent))]
    assert np.abs(np.corrcoef(draws)[0, 1:]).max() < 0.03


@each(keys.DISTRIBUTIONS | {name for name, how in KEY_CONSUMERS.items() if how != "split"})
def test_how_far_below_its_key_a_sampler_draws(name):
    def draw(key):
        if name in keys.DISTRIBUTIONS:
            return make(name).sample(key)
        return call(resolve(name), jax_sample(name), VALUES | {"key": key})

    found = primitives(jax.make_jaxpr(draw)(VALUES["key"]).jaxpr)
    depth = 1 if found & {"random_split", "random_poisson"} else 2 * ("random_gamma" in found)
    assert keys.SAMPLER_DEPTHS.get(name, 0) == depth


def test_gamma_is_related_only_to_the_samplers_that_are_built_on_it():
    def draws(key):
        plain, split = jax.random.normal(key), jax.random.randint(key, (), 0, 99)
        return jax.random.gamma(key, 2.0), jax.random.chisquare(key, 4.0), plain, split

    many = jax.random.split(jax.random.key(0), 20_000)
    _, related, *unrelated = np.corrcoef(jax.vmap(draws)(many))[0]
    assert related > 0.9 and np.abs(unrelated).max() < 0.03


@each(keys.DRAWS_DIRECTLY_WITH)
def test_with_weights_a_sampler_follows_the_plain_draw(name):
    position, keyword = keys.DRAWS_DIRECTLY_WITH[name]
    assert list(inspect.signature(resolve(name)).parameters)[position] == keyword
    key, shape = jax.random.key(0), (1000,)
    picked = resolve(name)(key, 50, shape, **{keyword: jnp.full(50, 0.02)})
    assert abs(np.corrcoef(picked, jax.random.uniform(key, shape))[0, 1]) > 0.9


def test_a_sampler_that_splits_its_key_is_unrelated_to_one_that_does_not():
    key, shape = jax.random.key(0), (20_000,)
    plain = jax.random.normal(key, shape), jax.random.uniform(key, shape)
    _, related, unrelated = np.corrcoef([*plain, jax.random.randint(key, shape, 0, 99)])[0]
    assert related > 0.9 and abs(unrelated) < 0.03


@each(keys.SEEDERS)
def test_one_seed_gives_one_key(name):
    first, again, other = (jax.random.key_data(resolve(name)(seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@each(keys.DROPOUTS)
def test_dropping_nothing_takes_nothing_from_the_key(name):
    assert np.array_equal(resolve(name)(VALUES["key"], rate=0.0, x=jnp.ones(99)), jnp.ones(99))


@each(keys.KEY_ITERATORS)
def test_an_iterator_gives_a_new_key_each_time(name):
    iterator = resolve(name)(0)
    assert jax.random.uniform(next(iterator)) != jax.random.uniform(next(iterator))


@each(keys.KEY_ITERATORS)
def test_an_iterator_splits_the_key_that_it_is_given(name):
    key = jax.random.key(0)
    assert next(resolve(name)(key_or_seed=key)) == jax.random.split(key)[1]


def test_a_split_gives_as_many_keys_as_it_is_asked_for():
    for key in jax.random.key(0), jax.random.PRNGKey(0):
        assert resolve(keys.SPLIT)(key, num=5).shape[0] == 5
