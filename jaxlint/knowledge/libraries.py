"""Which names the knowledge tables speak for, so that their source need not be read."""

from jaxlint.knowledge import arrays, classes, objects, wrappers
from jaxlint.knowledge.names import within

LIBRARIES = frozenset({"chex", "equinox", "flax", "jax", "jaxtyping", "numpy", "optax", "scipy"})

STRUCTURAL_NAMES = frozenset(
    {*wrappers.WRAPPERS, *wrappers.CONTROL_FLOW, *wrappers.PYTREE_PARTIALS, *wrappers.TREE_MAPS}
    | {*wrappers.EAGER_BLOCKS, *wrappers.JIT_SWITCHES}
    | {*classes.BASES, *classes.RECORDS, *classes.FIELD_SPECIFIERS, *classes.REGISTRATIONS}
)
"""Also recognised inside their own library, under whatever private name it imports them."""

KNOWN_NAMES = (
    STRUCTURAL_NAMES
    | {*classes.STATIC_HOLDERS, *classes.ARRAY_TYPES, *classes.TRANSPARENT_DECORATORS}
    | arrays.ARRAY_FUNCTIONS
    | arrays.CONVERSION_FUNCTIONS
    | arrays.PRESERVING_FUNCTIONS
    | arrays.ARRAY_SEQUENCE_FUNCTIONS
    | arrays.METADATA_FUNCTIONS
    | set(objects.CONSTRUCTORS)
)

RETURNS_VALUE_AND_GRADIENT = frozenset(n for n in wrappers.WRAPPERS if "value_and_grad" in n)
RETURNS_GRADIENT = frozenset(
    name for name, row in wrappers.WRAPPERS.items() if row.differentiated or name.endswith("grad")
)

UPDATES_ARGUMENTS = frozenset(name for name in wrappers.WRAPPERS if name.startswith("flax.nnx."))
"""They write new state back into the modules given to them, so a donated module stays usable."""

NUMERIC_CONSTANTS = within("jax.numpy math numpy", "e inf pi")
NUMBER_RANGES = within("numpy", "arange geomspace linspace logspace")
"""Iterating over their result gives a new NumPy number each time."""
PROGRESS_BARS = within("tqdm tqdm.auto tqdm.notebook", "tqdm") | {"rich.progress.track"}
"""Iterate over their first argument."""
RANGES = within("tqdm tqdm.auto tqdm.notebook", "trange") | {"builtins.range"}
LOG_LEVELS = frozenset({"info", "warning", "error"})
"""The methods of a logger whose output is meant to be seen."""
LOGGING_FUNCTIONS = within("absl.logging logging", " ".join(LOG_LEVELS))
