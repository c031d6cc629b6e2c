"""Which functions use up a PRNG key. Each takes it first."""

from typing import Literal

from jaxlint.knowledge.names import within, words

Consumption = Literal[
    "split",
    "draw",
    "weights",  # Models are often built from one key, so that they start alike.
    "reorder",  # Two of these with one key keep two arrays paired, which is often the point.
    "unseen",  # Code out of sight gets it, which may treat it as a stream.
    "handed",  # The function that has split it passes it to code out of sight, in any way.
    "stream",  # A library folds a path into the key, so only the very same call repeats itself.
]

_SAMPLERS = within(
    "jax.random",
    """ball bernoulli beta binomial bits categorical cauchy chisquare dirichlet
    double_sided_maxwell exponential f gamma generalized_normal geometric gumbel laplace loggamma
    logistic lognormal maxwell multinomial multivariate_normal normal orthogonal pareto poisson
    rademacher randint rayleigh t triangular truncated_normal uniform wald weibull_min""",
)

_TREE_SAMPLERS = words("optax.tree.random_like optax.tree_utils.tree_random_like")

KEY_CONSUMERS: dict[str, Consumption] = {
    "jax.random.split": "split",
    "jax.random.choice": "reorder",
    "jax.random.permutation": "reorder",
    **dict.fromkeys(_SAMPLERS | _TREE_SAMPLERS, "draw"),
    **dict.fromkeys(within("haiku", "dropout multinomial"), "draw"),
}

_SPLITTING = within(
    "jax.random",
    """ball beta binomial choice double_sided_maxwell f generalized_normal multinomial permutation
    poisson randint t wald""",
) | within("numpyro.distributions", "Poisson StudentT")
_BUILT_ON_GAMMA = within("jax.random", "chisquare dirichlet gamma loggamma") | within(
    "numpyro.distributions", "Beta Dirichlet Gamma"
)
SAMPLER_DEPTHS = dict.fromkeys(_SPLITTING | _TREE_SAMPLERS, 1) | dict.fromkeys(_BUILT_ON_GAMMA, 2)
"""How often they split their key before they draw. Draws at two depths get different bits."""

CHOICE_WEIGHTS = 4, "p"
DRAWS_DIRECTLY_WITH = {"jax.random.choice": CHOICE_WEIGHTS}
"""The position and the name of an argument with which one of those does not split its key."""

INDIRECT_USES: tuple[Consumption, ...] = ("stream", "unseen")

OUT_OF_SIGHT: tuple[Consumption, ...] = ("unseen", "handed")
"""Those that may draw nothing at all."""

STREAMS_OPTION = "rngs"
"""The keyword under which a linen module's `apply` takes a key, or a dict of them."""

DEFAULT_STREAM = "default"
"""The stream of an `nnx.Rngs` that gives the keys for any name which has no seed of its own."""
DROPOUT_STREAM = "dropout"
"""The one from which NNX's `Dropout` draws, if its call is given an `nnx.Rngs`."""
STREAM_SAMPLERS = ("bernoulli", "normal", "uniform")
"""Methods of an `nnx.Rngs` that draw from its next key."""

SELECTORS = within("jax.numpy", "select where") | within("jax.lax", "select select_n")
"""They keep one of their arms for each element, so two arms may share a key."""
CONDITIONAL = "jax.lax.cond"
"""It does the same with two functions."""

DROPOUTS = within("haiku", "dropout")
"""With a `rate` of 0, their key has no effect."""

FOLDERS = within("jax.random", "fold_in")
"""They use up no key, and give the same key again for the same key and number."""

SEEDERS = within("jax.random", "PRNGKey key")
"""They give the same key again for the same number."""

KEY_MAKERS = SEEDERS | FOLDERS | within("jax.random", "split")

KEY_ITERATORS = within("haiku", "PRNGSequence")
"""They make an iterator, which gives a new key each time by splitting the one that it got."""

NEXT_KEYS = within("haiku", "next_rng_key next_rng_keys")
"""They give the next key of the stream that the running `apply` or `init` was given."""

DISTRIBUTIONS = within(
    "numpyro.distributions",
    """Bernoulli Beta Categorical Cauchy Dirichlet Exponential Gamma Gumbel HalfCauchy HalfNormal
    Laplace LogNormal MultivariateNormal Normal Poisson StudentT Uniform""",
)
"""Their `sample` draws from the key that it is given first."""

STEP_KEY = "rng_key"
"""The name under which the step of a sampler takes its key."""

APPLYING_METHODS = ("apply", "apply_fn")
"""A method of such a name that gets a dict as its `STREAMS_OPTION` is taken to be Linen's."""

DRAWING_METHODS = words("sample step")
KEYED_METHODS = DRAWING_METHODS.union(APPLYING_METHODS)
KEY_OPTION = "key"
"""Code out of sight is taken to use a key that it gets under this keyword, or as such a method."""

SEEDED_SAMPLERS = ("sample", "sample_and_log_prob")
SEED_OPTION = "seed"
"""A method of such a name that gets a JAX array under this keyword is taken to be Distrax's."""

SEEDED_DISTRIBUTIONS = within(
    "distrax",
    """Bernoulli Beta Categorical Dirichlet EpsilonGreedy Gamma Gumbel Independent Laplace
    Logistic LogStddevNormal MultivariateNormalDiag MultivariateNormalFullCovariance
    MultivariateNormalTri Normal OneHotCategorical Softmax Transformed Uniform""",
)
"""Their `sample` and `sample_and_log_prob` draw from the key that they are given as `seed`."""

SPLIT = "jax.random.split"
"""It gives as many keys as its `num` says."""
