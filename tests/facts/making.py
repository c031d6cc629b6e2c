"""Valid arguments for the classes and factories of libraries."""

import collections
import functools
import inspect

import jax
import jax.numpy as jnp
import numpy as np

from tests.facts.samples import resolve, under_jit, works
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
    "algorithm": lambda: resolve("blackjax.hmc"),
    "bijector": lambda: resolve("distrax.Tanh")(),
    "distribution": lambda: make("distrax.Normal"),
    "cond_fn": lambda: decay,
    "control": lambda: resolve("diffrax.LinearInterpolation")(jnp.arange(2.0), jnp.arange(2.0)),
    "create_offset": lambda: True,
    "create_scale": lambda: True,
    "decay_rate": lambda: 0.9,
    "fn": lambda: halve,
    "func": lambda: halve,
    "layers": lambda: [resolve("equinox.nn.Lambda")(halve)],
    "optimizer": sgd,
    "output_sizes": lambda: [2],
    "p": lambda: 0.5,
    "projection": lambda: resolve("jaxopt.projection.projection_non_negative"),
    "sampler": lambda: make("numpyro.infer.BarkerMH"),
    **{f"fns[{index}]": lambda: halve for index in range(8)},
    "terms[0]": lambda: make("diffrax.ODETerm"),
    "terms[1]": lambda: make("diffrax.ODETerm"),
    "terms[2]": lambda: make("diffrax.ODETerm"),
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
    "init": lambda: sgd().init,
    "update": lambda: sgd().update,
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
    "nnx.Dropout": lambda: {"rngs": value_for("rngs")},
    "nnx.MultiHeadAttention": lambda: {"decode": False, "rngs": value_for("rngs")},
    "nnx.GroupNorm": lambda: {"num_groups": 2},
    "linen.GroupNorm": lambda: {"num_groups": 2},
    "nn.GroupNorm": lambda: {"channels": 2},
    "nn.Embedding": lambda: {"num_embeddings": 2, "embedding_size": 2},
    "haiku.Embed": lambda: {"vocab_size": 2, "embed_dim": 2},
    "haiku.LayerNorm": lambda: {"axis": -1},
    "haiku.RMSNorm": lambda: {"axis": -1},
    "variance_scaling": lambda: {"mode": "fan_in", "distribution": "normal"},
    "Bernoulli": lambda: {"probs": 0.5},
    "Categorical": lambda: {"probs": jnp.full(2, 0.5)},
    "Dirichlet": lambda: {"concentration": jnp.ones(2)},
    "EpsilonGreedy": lambda: {"preferences": jnp.ones(2)},
    "Softmax": lambda: {"logits": jnp.ones(2)},
    "OneHotCategorical": lambda: {"probs": jnp.full(2, 0.5)},
    **dict.fromkeys(
        ["MultivariateNormalDiag", "MultivariateNormalFullCovariance", "MultivariateNormalTri"],
        lambda: {"loc": jnp.zeros(2)},
    ),
    "MultivariateNormal": lambda: {"covariance_matrix": jnp.eye(2)},
    "Rngs": lambda: {"default": 0},
    "MultiMetric": lambda: {"loss": resolve("flax.nnx.metrics.Average")()},
    "SaveAt": lambda: {"t1": True},
    "jax.new_ref": lambda: {"init_val": jnp.zeros(2)},
    **dict.fromkeys(["BarkerMH", "HMC", "NUTS", "SA"], lambda: {"model": model}),
    "MCMC": lambda: {"progress_bar": False},
    "ScipyMinimize": lambda: {"fun": cost},
    "nnx.Sequential": lambda: {"fns[0]": halve},
    "Bisection": lambda: {"lower": 0.0, "upper": 3.0},
    "window_adaptation": lambda: {"num_integration_steps": 1},
}


def constructor(name):
    """What has the signature. The metaclasses of Flax and BlackJAX's objects hide it."""
    made = resolve(name)
    if isinstance(made, type) and name.startswith("flax.nnx."):
        return functools.partial(made.__init__, None)
    return (
        made.__init__.__get__(made())
        if made is collections.deque
        else getattr(made, "differentiable", made)
    )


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
    if name.startswith("equinox.") and "key" in inspect.signature(resolve(name)).parameters:
        extra["key"] = KEY
    if name.startswith(("equinox.", "haiku.")) and "kernel_size" in required(name):
        extra["kernel_size"] = 1
    if name.startswith("jaxopt."):
        # A line search would take most of the time.
        cheap = {"maxiter": 2, "stepsize": 0.1, "linesearch": "backtracking"}
        declared = inspect.signature(resolve(name)).parameters
        extra |= {key: value for key, value in cheap.items() if key in declared}
    return {key: value_for(key) for key in required(name) if key not in extra} | extra


def make(name, arguments=None, **changes):
    given = (usual_arguments(name) if arguments is None else arguments) | changes
    if "potential_fn" in changes:
        given.pop("model", None)
    variadic = [given.pop(key) for key in sorted(given) if key.endswith("]") or key == "func"]
    return resolve(name)(*variadic, **given)


def _forward(name, options, x, args, kwargs):
    """The layer's output, as its library has it called."""
    if name.startswith("flax.linen."):
        return make(name, **options).init_with_output(KEY, x, *args, **kwargs)[0]
    if name.startswith("haiku."):
        outputs = []

        def network():
            outputs.append(make(name, **options)(x, *args, **kwargs))

        resolve("haiku.transform_with_state")(network).init(KEY)
        return outputs[0]
    return make(name, **options)(x, *args, **kwargs)


def further_inputs(name, x):
    if name.endswith(("nn.MultiheadAttention", "nn.GRUCell")):
        return call(*[x] * (2 if "Attention" in name else 1))
    by_name = {"equinox.nn.Dropout": {"key": KEY}, "haiku.BatchNorm": {"is_training": True}}
    return call(**by_name.get(name, {}))


@functools.cache
def layer_input(name):
    for rank in (1, 2, 3, 4, 5, 0):
        x = np.ones((2,) * rank, np.int32 if "Embed" in name else np.float32)
        if works(lambda x=x: under_jit(lambda: _forward(name, {}, x, *further_inputs(name, x)))):
            return x
    raise LookupError(f"no input fits {name}")


def layer_output(name, options, **keywords):
    """It is traced, so call this under a trace."""
    x = jnp.sin(layer_input(name)).astype(layer_input(name).dtype)
    args, kwargs = further_inputs(name, x)
    return _forward(name, options, x, args, kwargs | keywords)


def _run_mcmc(sampler):
    def first_step():
        state = sampler.init(KEY, 1, None if sampler.model else STATE, (), {})
        sampler.sample(state, (), {})

    under_jit(first_step)


def take_step(algorithm, key):
    wants_key = "rng_key" in inspect.signature(algorithm.init).parameters
    state = algorithm.init(jnp.ones(2), *[jax.random.key(0)] * wants_key)
    return algorithm.step(key, state)


def _step(algorithm):
    under_jit(lambda key: take_step(algorithm, key), jax.random.key(0))


# How an object is put to work.
EXERCISES = {
    "blackjax": _step,
    "numpyro.infer": _run_mcmc,
}


def exercise(name, made):
    return (EXERCISES.get(name) or EXERCISES[name.rpartition(".")[0]])(made)


def method_arguments(name, method, made):
    if name == "jaxopt.Bisection":
        return call(None)
    if name == "jaxopt.ProximalGradient":
        return call(STATE, None)
    if name == "jaxopt.LBFGSB":
        return call(STATE, (STATE - 1, STATE + 1))
    if name.startswith("jaxopt."):
        return call(STATE)
    if name == "numpyro.infer.SVI":
        return call(KEY, 2, progress_bar=False)
    if name == "numpyro.infer.MCMC":
        return call(KEY)
    if name.endswith("adaptation"):
        return call(jax.random.key(0), jnp.ones(2), 2)
    if name.startswith("blackjax."):
        return call(jax.random.key(0), made.init(jnp.ones(2)))
    if name.endswith("Optimizer"):
        nnx, layer = resolve("flax.nnx"), nnx_layer()
        gradient = nnx.state(layer, nnx.Param)
        return call(gradient) if "Model" in name else call(layer, gradient)
    if name.endswith(("BatchNorm", "Dropout")):
        return call(np.eye(2, dtype=np.float32))
    if method == "sample":
        return call(seed=KEY) if name.startswith("distrax") else call(KEY)
    if method == "log_prob":
        return call(made.sample(seed=KEY) if name.startswith("distrax") else made.sample(KEY))
    if method == "update":
        return call(values=STATE, logits=np.eye(2), labels=np.arange(2, dtype=np.int32))
    return call()
