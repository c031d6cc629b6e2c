"""Which names the knowledge tables speak for, so that their source need not be read."""

import sys

from jaxlint.knowledge import arrays, classes, contracts, higher_order, keys, objects, wrappers
from jaxlint.knowledge.environments import ENVIRONMENT_CLASSES
from jaxlint.knowledge.names import within

JAX_LIBRARIES = frozenset({"chex", "equinox", "flax", "jax", "jaxtyping", "optax"})
"""Code that has to do with JAX imports at least one of them, as a rule."""
INSTALLED = JAX_LIBRARIES | {"numpy", "scipy"}
"""Libraries that are never looked for among a project's files, unless they are the project."""

STRUCTURAL_NAMES = frozenset(
    {*wrappers.WRAPPERS, *wrappers.PARTIALS, *wrappers.PYTREE_PARTIALS}
    | {*higher_order.HIGHER_ORDER, *higher_order.TREE_MAPS, *higher_order.TREE_REDUCERS}
    | {*higher_order.DECORATING_FLOW}
    | {*wrappers.EAGER_BLOCKS, *wrappers.JIT_SWITCHES, *contracts.TRACER_TYPES}
    | {*classes.RECORDS, *classes.FIELD_SPECIFIERS, *classes.REGISTRATIONS}
    | (classes.BASES.keys() - ENVIRONMENT_CLASSES)  # Their source says more than their rows.
)
"""Also recognised inside their own library, under whatever private name it imports them."""

KNOWN_NAMES = (
    STRUCTURAL_NAMES
    | {*classes.ARRAY_TYPES, *classes.TRANSPARENT_DECORATORS}
    | {*objects.MAKERS, *objects.DECLARED_OBJECTS, *keys.KEY_CONSUMERS}
    | contracts.MODEL_PRIMITIVES
    | arrays.ARRAY_FUNCTIONS
    | arrays.CONVERSION_FUNCTIONS
    | arrays.PRESERVING_FUNCTIONS
    | arrays.ARRAY_SEQUENCE_FUNCTIONS
    | arrays.METADATA_FUNCTIONS
)

KNOWN_LIBRARIES = sys.stdlib_module_names | {
    name.partition(".")[0]
    for table in (
        KNOWN_NAMES,
        contracts.LAUNCHERS,
        contracts.MEMOISERS,
        contracts.ENTRY_POINTS,
        contracts.PLAIN_DECORATORS,
    )
    for name in table
}
"""Python's own, and those that have rows. A decorator from any other may be a jit."""

NUMERIC_CONSTANTS = within("jax.numpy math numpy", "e inf pi")
NUMBER_RANGES = within("numpy", "arange geomspace linspace logspace")
"""Iterating over their result gives a new NumPy number each time."""
_TQDM = "tqdm tqdm.auto tqdm.autonotebook tqdm.notebook"
PROGRESS_BARS = within(_TQDM, "tqdm") | {"rich.progress.track"}
"""Iterate over their first argument."""
PROGRESS_RANGES = within(_TQDM, "trange")
RANGES = PROGRESS_RANGES | {"builtins.range"}
LOG_LEVELS = frozenset({"info", "warning", "error"})
"""The methods of a logger whose output is meant to be seen."""
PRINTING_FUNCTIONS = (
    within("builtins", "print")
    | within("pprint", "pp pprint")
    | within("sys", "stderr.write stdout.write")
    | within("tqdm tqdm.auto", "tqdm.write")
)
LOGGING_FUNCTIONS = within("absl.logging logging", " ".join(LOG_LEVELS))
