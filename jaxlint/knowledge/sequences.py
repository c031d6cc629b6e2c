"""Where JAX, like NumPy, accepts a Python list of arrays."""

from jaxlint.knowledge.names import within

TAKES_A_SEQUENCE = within(
    "jax.numpy",
    "array asarray block column_stack concat concatenate dstack hstack lexsort stack vstack",
) | {"jax.numpy.linalg.multi_dot"}
"""Accept a list as their first argument. Most other functions raise TypeError."""
