"""`jaxlint.knowledge.objects`, measured on the installed libraries."""

import logging

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import objects
from tests.facts.compiles import compiles_again
from tests.facts.samples import VALUES, each, is_tracer, resolve, under_jit


def makers(kind):
    return each(name for name, made in objects.CONSTRUCTORS.items() if made == kind)


def assert_neither_static_nor_traced(value):
    with pytest.raises(TypeError):
        hash(value)
    with pytest.raises(TypeError):
        under_jit(lambda argument: None, value)


@makers("layer")
def test_a_layer_gives_one_tracer(name):
    options = {
        "BatchNorm": {"use_running_average": True},
        "Conv": {"features": 2, "kernel_size": (1,)},
        "Dense": {"features": 2},
        "Dropout": {"rate": 0.5, "deterministic": True},
        "Embed": {"num_embeddings": 3, "features": 2},
    }
    layer = resolve(name)(**options.get(name.rpartition(".")[2], {}))
    output, _ = under_jit(layer.init_with_output, VALUES["key"], VALUES["i"][None])
    assert is_tracer(output)


@makers("namespace")
def test_a_namespace_cannot_be_an_argument(name):
    assert_neither_static_nor_traced(resolve(name)(rate=0.1))


@makers("parser")
def test_parsed_options_cannot_be_an_argument(name):
    assert_neither_static_nor_traced(resolve(name)().parse_args([]))


@makers("logger")
def test_a_logger_is_made(name):
    assert isinstance(resolve(name)(__name__), logging.Logger)


def test_the_parts_of_a_train_state():
    state = resolve("flax.training.train_state.TrainState").create(
        apply_fn=jnp.sum, params={"w": VALUES["v"]}, tx=resolve("optax.adam")(0.1)
    )
    traced = under_jit(lambda state: state, state)
    assert {
        name: is_tracer(getattr(traced, name)) for name in objects.HOLDER_LEAVES
    } == objects.HOLDER_LEAVES
    assert all(getattr(traced, name) is getattr(state, name) for name in objects.HOLDER_STATICS)


@each(objects.DTYPES)
def test_a_dtype_cannot_be_traced(name):
    with pytest.raises(TypeError):
        jax.jit(lambda dtype: None)(resolve(name))


@each(objects.COLLECTIVES)
def test_a_collective_needs_a_mapped_axis(name):
    def function(x):
        arguments = {
            "jax.lax.all_to_all": (x, "i", 0, 0),
            "jax.lax.axis_index": ("i",),
            "jax.lax.ppermute": (x, "i", [(0, 0)]),
        }
        return resolve(name)(*arguments.get(name, (x, "i")))

    jax.eval_shape(jax.vmap(function, axis_name="i"), np.ones((1, 1)))
    with pytest.raises((NameError, AssertionError, NotImplementedError)):
        function(jnp.ones(1))


@each(objects.CACHE_CLEARERS)
def test_clearing_the_caches_makes_a_function_compile_again(name):
    jitted = jax.jit(lambda x: x)
    assert compiles_again(lambda: (resolve(name)(), jitted(np.ones(1))))
