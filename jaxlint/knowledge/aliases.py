"""Other names for what the tables know: those of older releases, and of private modules."""

from jaxlint.knowledge.libraries import KNOWN_NAMES
from jaxlint.knowledge.names import within, words

_MODULES = {
    "flax.linen": within(
        "flax.linen", "attention linear module normalization stochastic transforms"
    ),
    "jax": words("jax.api jax._src.api"),
    "jax.lax": within("jax._src.lax", "control_flow control_flow.conditionals control_flow.loops"),
    "jax.random": words("jax._src.random"),
    "jax.tree_util": words("jax._src.tree_util"),
    "optax": within("optax._src", "base combine"),
}
_ARRAY_CLASSES = within("jax.numpy jax.interpreters.xla", "DeviceArray") | within(
    "jax.random", "KeyArray PRNGKeyArray"
)

ALIASES = {
    **{
        f"{other}.{member}": name
        for name in KNOWN_NAMES
        for module, _, member in [name.rpartition(".")]
        for other in _MODULES.get(module, ())
    },
    **dict.fromkeys(within("jax jax.api jax.util jax._src.util", "partial"), "functools.partial"),
    **dict.fromkeys(within("jax jax.tree_util", "tree_multimap"), "jax.tree_util.tree_map"),
    **dict.fromkeys(_ARRAY_CLASSES, "jax.Array"),
    **{f"jax.tree_{each}": f"jax.tree_util.tree_{each}" for each in words("flatten structure")},
}
