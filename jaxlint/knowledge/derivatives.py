"""Under plain `grad` a tracer has a value. Only what would drop its derivative raises."""

from jaxlint.knowledge.names import within, words

DIFFERENTIABLE_FUNCTIONS = (
    within(
        "jax.numpy",
        """abs add arccos arcsin arctan arctan2 array asarray average clip concatenate cos cosh
        cumprod cumsum diag diff divide dot einsum exp expand_dims expm1 flip hstack inner log log10
        log1p log2 logaddexp matmul max maximum mean min minimum multiply negative outer power prod
        ravel reshape roll sin sinh sort sqrt square squeeze stack std subtract sum tan tanh
        tensordot trace transpose var vdot vstack where""",
    )
    | within("jax.numpy.linalg", "cholesky det inv norm solve")
    | within(
        "flax.linen flax.nnx jax.nn",
        "elu gelu leaky_relu log_sigmoid log_softmax logsumexp relu sigmoid silu softmax softplus",
    )
    | within("jax.scipy.special", "erf expit gammaln logsumexp")
    | within("numpy", "mean sum")
    | within("optax", "huber_loss l2_loss sigmoid_binary_cross_entropy softmax_cross_entropy")
)
"""Their result carries the derivative of their arguments. Any other may give a plain array."""

DIFFERENTIABLE_METHODS = words(
    "clip cumsum dot flatten max mean min prod ravel reshape squeeze std sum trace transpose var"
)
DIFFERENTIABLE_OPERATIONS = words("Add Divide MatrixMultiply Multiply Power Subtract")

DROP_THE_DERIVATIVE = within("builtins", "complex float") | {"tolist"}
"""Functions and methods that raise, as NumPy's do. `int`, `bool` and `item` give the value."""

TAKE_THE_VALUE = within("math", "ceil comb factorial floor gcd isqrt lcm perm") | within(
    "numpy",
    "arange argwhere bartlett blackman compress eye hamming hanning identity indices nonzero tri",
)
"""Readers that want only an integer or a truth, and so may take a tracer as `int` does."""

UNDIFFERENTIATED = "nondiff_argnums"
"""The option whose arguments a custom derivative's rules get first, and apart from the others."""
