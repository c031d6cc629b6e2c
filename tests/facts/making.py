"""Valid arguments for the classes and factories of libraries."""

import functools
import inspect

import jax
import jax.numpy as jnp
import numpy as np

from tests.facts.samples import resolve
from tests.facts.uses import KEY, STATE, call, cost, decay, entry, halve, shrink


def model():
    resolve("numpyro.sample")("x", resolve("numpyro.distributions.Normal")())


def guide():
    numpyro = resolve("numpyro")
    numpyro.sample("x", numpyro.distributions.Normal(numpyro.param("mean", 0.0)))


def log_density(position):
    return -cost(position)


def nnx_layer():
    nnx = resolve("flax.nnx")
    return nnx.Linear(2, 2, rngs=nnx.Rngs(0))


def sgd():
    return resolve("optax.sgd")(0.1)


# A way to make a value for a parameter, by its name. Any other that is required gets 2.
BY_PARAMETER = {
    "activation": lambda: jnp.tanh,
    "apply_fn": lambda: jnp.sum,
    "final_activation": lambda: jnp.tanh,
    "fixed_point_fun": lambda: halve,
    "fun": lambda: lambda params: cost(params),
    "guide": lambda: guide,
    "inverse_mass_matrix": lambda: jnp.ones(2),
    "init_val": lambda: jnp.zeros(2),
    "kernel_size": lambda: (1,),
    "key": lambda: KEY,
    "logdensity_fn": lambda: log_density,
    "loss": lambda: resolve("numpyro.infer.Trace_ELBO")(),
    "model": lambda: model,
    "opt": sgd,
    "optim": sgd,
    "optimality_fun": lambda: shrink,
    "params": lambda: {"w": STATE},
    "potential_fn": lambda: cost,
    "rate": lambda: 0.5,
    "residual_fun": lambda: shrink,
    "rngs": lambda: resolve("flax.nnx.Rngs")(0),
    "step_size": lambda: 0.1,
    "tx": sgd,
    "value": lambda: jnp.zeros(2),
    "vector_field": lambda: decay,
    "wrt": lambda: resolve("flax.nnx.Param"),
}

# Further arguments, and other values, by the last parts of the name.
BY_NAME = {
    "linen.BatchNorm": lambda: {"use_running_average": True},
    "linen.Dropout": lambda: {"deterministic": True},
    "ModelAndOptimizer": lambda: {"model": nnx_layer()},
    "nnx.Optimizer": lambda: {"model": nnx_layer()},
    "jax.new_ref": lambda: {"init_val": jnp.zeros(2)},
    "infer.HMC": lambda: {"model": model},
    "infer.NUTS": lambda: {"model": model},
    "blackjax.hmc": lambda: {"num_integration_steps": 2},
}


def constructor(name):
    """What has the signature. The metaclasses of Flax and BlackJAX's objects hide it."""
    made = resolve(name)
    if isinstance(made, type) and name.startswith("flax.nnx."):
        return functools.partial(made.__init__, None)
    return getattr(made, "differentiable", made)


def required(name):
    declared = inspect.signature(constructor(name)).parameters.values()
    return [
        each.name
        for each in declared
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def value_for(parameter):
    return BY_PARAMETER.get(parameter, lambda: 2)()


def usual_arguments(name):
    try:
        extra = entry(BY_NAME, name)()
    except LookupError:
        extra = {}
    return {key: value_for(key) for key in required(name) if key not in extra} | extra


def make(name, arguments=None, **changes):
    given = (usual_arguments(name) if arguments is None else arguments) | changes
    if "potential_fn" in changes:
        given.pop("model", None)
    variadic = [given.pop(key) for key in sorted(given) if key.endswith("]")]
    return resolve(name)(*variadic, **given)


def _run_mcmc(sampler):
    mcmc = resolve("numpyro.infer.MCMC")(sampler, num_warmup=1, num_samples=1, progress_bar=False)
    mcmc.run(KEY, init_params=None if sampler.model else STATE)


def _step(algorithm):
    algorithm.step(jax.random.key(0), algorithm.init(jnp.ones(2)))


# How an object is put to work.
EXERCISES = {"numpyro.infer": _run_mcmc, "blackjax": _step}


def exercise(name, made):
    return (EXERCISES.get(name) or EXERCISES[name.rpartition(".")[0]])(made)


def method_arguments(name, method, made):
    if name.startswith("jaxopt."):
        return call(STATE)
    if name == "numpyro.infer.SVI":
        return call(KEY, 2, progress_bar=False)
    if name.endswith("Optimizer"):
        nnx, layer = resolve("flax.nnx"), nnx_layer()
        gradient = nnx.state(layer, nnx.Param)
        return call(gradient) if "Model" in name else call(layer, gradient)
    return call(np.ones(2, np.float32))
