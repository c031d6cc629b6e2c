"""`jaxlint.knowledge.environments`, measured on the installed libraries."""

import inspect

import jax
import pytest

from jaxlint.knowledge import environments
from tests.facts.compiles import recorded_compiles
from tests.facts.samples import each, resolve

pytestmark = pytest.mark.filterwarnings("ignore")


def make(name):
    if name == "gymnax.make":
        return resolve(name)("CartPole-v1")[0]
    is_a_wrapper = name.endswith("wrap")
    return resolve(name)(make("brax.envs.get_environment") if is_a_wrapper else "fast")


@each(environments.ENVIRONMENT_CLASSES)
def test_a_class_has_the_methods(name):
    for method in environments.ENVIRONMENT_METHODS:
        assert callable(found := inspect.getattr_static(resolve(name), method))
        assert not isinstance(found, staticmethod)


@each(environments.ENVIRONMENT_MAKERS)
def test_each_read_of_a_method_compiles_again(name):
    environment, key = make(name), jax.random.key(0)
    keys = jax.random.split(key) if name.endswith("wrap") else key
    for method in environments.ENVIRONMENT_METHODS:
        assert getattr(environment, method) is not getattr(environment, method)
    jax.jit(environment.reset)(keys)
    with recorded_compiles() as compiles:
        jax.jit(environment.reset)(keys)
    assert len(compiles) == 1
