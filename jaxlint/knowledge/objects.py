"""Objects that libraries make, and functions that care only for a value's structure."""

from typing import Literal

from jaxlint.knowledge.classes import BASES
from jaxlint.knowledge.names import within, words
from jaxlint.knowledge.optimizers import CALLABLE_FACTORIES, TRANSFORMATION_FACTORIES

ForeignKind = Literal[
    "callable",  # A function that equals no other.
    "transformation",  # A named tuple of such functions.
    "holder",  # A pytree with static parts.
    "layer",  # Called with a tracer, it returns one array.
    "namespace",  # Neither hashable nor a pytree.
    "parser",  # Its `parse_args` returns a namespace.
    "generator",  # It draws random numbers on the host.
    "logger",
    "field",
]

LAYERS = within("flax.linen", "BatchNorm Conv Dense Dropout Embed LayerNorm RMSNorm")

_MAKERS: dict[ForeignKind, frozenset[str]] = {
    "callable": CALLABLE_FACTORIES,
    "transformation": TRANSFORMATION_FACTORIES,
    "layer": LAYERS,
    "namespace": words("argparse.Namespace types.SimpleNamespace"),
    "parser": words("argparse.ArgumentParser"),
    "logger": words("logging.getLogger"),
}
CONSTRUCTORS = {name: kind for kind, names in _MAKERS.items() for name in names}

HOLDER_LEAVES = {"step": True, "params": False, "opt_state": False}
"""The children of a `TrainState`, and whether each is one array."""
HOLDER_STATICS = frozenset(name for base in BASES.values() for name in base.static_fields)

DTYPES = within(
    "jax.numpy numpy", "bool_ complex64 float16 float32 float64 int8 int16 int32 int64 uint8 uint32"
) | {"jax.numpy.bfloat16"}
"""Classes, which JAX cannot trace."""

COLLECTIVES = within(
    "jax.lax", "all_gather all_to_all axis_index pmax pmean pmin ppermute psum psum_scatter"
)
"""They raise unless `pmap`, `vmap` or `shard_map` is tracing them."""

CACHE_CLEARERS = words("jax.clear_caches")

READS_ONLY_STRUCTURE = words(
    "len isinstance type id hasattr shape ndim structure tree_structure zeros_like ones_like"
)
"""By last name: their result stays the same while only an array's values change."""
