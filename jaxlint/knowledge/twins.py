"""Where a function of JAX takes other arguments than its twin in NumPy or `math`."""

from jaxlint.knowledge.names import within, words

TAKES_A_SEQUENCE = within(
    "jax.numpy",
    "array asarray block column_stack concat concatenate dstack hstack lexsort stack vstack",
) | {"jax.numpy.linalg.multi_dot"}
"""Accept a list as their first argument. Most other functions raise TypeError."""

TAKES_A_DTYPE = within(
    "jax.numpy", "array asarray concatenate hstack ones_like stack vstack zeros_like"
)
"""Accept `dtype=`, which the elementwise functions do not."""

NUMPY_ONLY_KEYWORDS = words("casting out subok where")
"""NumPy's elementwise functions have these, and JAX's do not."""

TAKES_NO_BASE = "jax.numpy.log"
