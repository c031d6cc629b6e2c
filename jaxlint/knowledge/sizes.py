"""How the size of a function's result follows from its arguments."""

from jaxlint.knowledge.names import within, words

_BOTH = "jax.numpy numpy"

ADDING_FUNCTIONS = {
    **dict.fromkeys(within(_BOTH, "append"), 1),
    **dict.fromkeys(within(_BOTH, "insert"), 2),
}
"""They add to their first argument the `values` at this position."""

JOINING_FUNCTIONS = ADDING_FUNCTIONS.keys() | within(
    _BOTH, "column_stack concat concatenate dstack hstack vstack"
)
"""The result holds all that they are given."""

JOINING_ALONG_AN_AXIS = within(_BOTH, "concat concatenate")
"""Those that take an `axis`, which is 0 by default."""

JOINING_INDEXERS = within(_BOTH, "c_ r_")
"""So does the result of indexing one of these. JAX's give a tracer if any index is one."""

PADDING_FUNCTIONS = within(_BOTH, "pad")
"""They add to their first argument as many items as the second says."""

DELETING_FUNCTIONS = within(_BOTH, "delete")
"""They take one item out of their first argument for each index in the second."""

LOCATING_FUNCTIONS = {
    **dict.fromkeys(within(_BOTH, "argwhere flatnonzero"), False),
    **dict.fromkeys(within(_BOTH, "nonzero where"), True),
}
"""Given just a mask, they list its true entries. True: in a tuple, with an array for each axis."""

KEEPS_THE_SIZE = (
    within(
        _BOTH,
        """abs atleast_1d atleast_2d clip copy cos cumsum exp expand_dims flip
        log log1p maximum minimum moveaxis nan_to_num ones_like ravel reshape roll round sign sin
        sort sqrt square squeeze swapaxes tanh transpose tril triu zeros_like""",
    )
    | within("jax.nn", "gelu log_softmax relu sigmoid softmax softplus")
    | within("jax", "device_get device_put lax.stop_gradient numpy.where")
)
"""The result has as many elements as the first argument. `where` does with three arguments."""

SIZE_KEEPING_METHODS = words("astype clip copy flatten ravel reshape squeeze swapaxes transpose")

COUNTING_FUNCTIONS = within(_BOTH, "arange")
"""Given two arguments, the result is as long as their difference."""

EXTENT_FUNCTIONS = COUNTING_FUNCTIONS | within("numpy.random", "permutation rand randn")
"""Each positional argument is the length of an axis."""

PICKING_FUNCTIONS = within(_BOTH, "take")
"""The result has an item for each of their `indices`, which come second."""

SIZING_PARAMETERS: dict[str, tuple[int, str]] = {
    **dict.fromkeys(within(_BOTH, "empty full ones zeros"), (0, "shape")),
    **dict.fromkeys(within(_BOTH, "eye tri"), (0, "N")),
    **dict.fromkeys(within(_BOTH, "identity"), (0, "n")),
    **dict.fromkeys(within(_BOTH, "geomspace linspace logspace"), (2, "num")),
    **dict.fromkeys(within(_BOTH, "repeat"), (1, "repeats")),
    **dict.fromkeys(within(_BOTH, "tile"), (1, "reps")),
    "jax.lax.dynamic_slice": (2, "slice_sizes"),
    "jax.lax.dynamic_slice_in_dim": (2, "slice_size"),
    "jax.nn.one_hot": (1, "num_classes"),
    "jax.random.split": (1, "num"),
    "numpy.random.choice": (1, "size"),
}
"""The result grows with this argument, which is a count or a shape."""

REPEATING_FUNCTIONS = within(_BOTH, "repeat tile") | {"jax.nn.one_hot"}
"""Of those, the ones whose result also grows with the first argument."""
