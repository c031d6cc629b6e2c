"""`jaxlint.knowledge.python`, where it says something of JAX."""

import jax
import numpy as np

from jaxlint.knowledge import python
from tests.facts.samples import each, resolve, under_jit


@each(python.HOST_TYPES)
def test_no_tracer_is_an_instance_of_a_host_type(name):
    def is_instance(value):
        return isinstance(value, resolve(name))

    values = [True, 1, 1.0, 1j, np.float32(1), np.ones(2)]
    assert any(map(is_instance, [*values, "text"]))
    assert not any(under_jit(is_instance, value) for value in values)
    answers = []
    jax.vmap(lambda x: answers.append(is_instance(x)))(np.ones(2))
    jax.grad(lambda x: answers.append(is_instance(x)) or x)(1.0)
    assert answers == [False, False]


@each(python.HOST_TYPE_TESTS)
def test_a_test_for_host_types_is_false_for_a_tracer(name):
    assert resolve(name)(1.0) and not under_jit(resolve(name), 1.0)
