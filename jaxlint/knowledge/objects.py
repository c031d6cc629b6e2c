"""Objects that libraries make, and functions that care only for a value's structure."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from jaxlint.knowledge.higher_order import ANYTHING, HigherOrder
from jaxlint.knowledge.names import within, words
from jaxlint.knowledge.optimizers import CALLABLE_FACTORIES, TRANSFORMATION_FACTORIES

ObjectKind = Literal[
    "callable",  # A function that equals no other.
    "transformation",  # A named tuple of such functions.
    "pytree",
    "layer",  # Called with a tracer, it returns one array. It may be a pytree too.
    "module",  # Its `apply` and `init` are methods, which run code that is out of sight.
    "ref",  # A mutable array, which may be changed under any trace.
    "variable",  # A mutable array, which only the trace that it was passed to may change.
    "spec",  # It says that an argument is split among devices.
    "namespace",  # Neither hashable nor a pytree.
    "parser",  # Its `parse_args` returns a namespace.
    "generator",  # It draws random numbers on the host.
    "logger",
    "field",
    "other",
]


class Maker(NamedTuple):
    """A class or function of a library, and the object that it returns."""

    kind: ObjectKind
    parameters: tuple[str, ...] = ()
    """The leading parameters, in order. The object keeps each argument under its name."""
    static: tuple[str, ...] = ()
    """The parameters that are part of the pytree's structure."""
    leaves: tuple[str, ...] = ()
    """The parameters that are leaves of the pytree, whether or not they are arrays."""
    arrays: Mapping[str, bool] = {}
    """The attributes that are traced with it, and whether each is one array."""
    methods: Mapping[str, HigherOrder] = {}
    """The methods that run a callable, which `self.name` picks."""
    mutators: tuple[str, ...] = ()
    """The methods that change its variables."""
    traces: tuple[str, ...] = ()
    """The parameters that take a callable which it only ever runs under a trace."""


def _solver(*callables: str, jit_lasts: Literal["per-call", "per-object"]) -> HigherOrder:
    bodies: dict[str, tuple[str, ...]] = {f"self.{name}": (ANYTHING,) for name in callables}
    return HigherOrder((), bodies, recompiles="never", gives="unknown", jits_anew=jit_lasts)


TRAIN_STATE = Maker(
    "pytree", static=("apply_fn", "tx"), arrays={"step": True, "params": False, "opt_state": False}
)
VARIABLE = Maker("variable")
_NNX_OPTIMIZER = Maker("pytree", ("model", "tx"), static=("tx",), mutators=("update",))
_JAXOPT_SOLVER = Maker("other", ("fun",), methods={"run": _solver("fun", jit_lasts="per-call")})

MAKERS: dict[str, Maker] = {
    **dict.fromkeys(CALLABLE_FACTORIES, Maker("callable")),
    **dict.fromkeys(TRANSFORMATION_FACTORIES, Maker("transformation")),
    **dict.fromkeys(within("jax jax.ref", "new_ref"), Maker("ref")),
    **dict.fromkeys(("jax.P", "jax.sharding.PartitionSpec"), Maker("spec")),
    **dict.fromkeys(
        within("flax.linen", "BatchNorm Conv Dense Dropout Embed LayerNorm RMSNorm"), Maker("layer")
    ),
    "flax.training.train_state.TrainState.create": TRAIN_STATE,
    **dict.fromkeys(within("flax.nnx", "ModelAndOptimizer Optimizer"), _NNX_OPTIMIZER),
    **dict.fromkeys(within("flax.nnx", "BatchStat Param Variable"), VARIABLE),
    "equinox.nn.MLP": Maker(
        "layer",
        ("in_size", "out_size", "width_size", "depth", "activation", "final_activation"),
        leaves=("activation", "final_activation"),
    ),
    "diffrax.ODETerm": Maker("pytree", ("vector_field",), leaves=("vector_field",)),
    **dict.fromkeys(within("jaxopt", "BFGS GradientDescent LBFGS NonlinearCG"), _JAXOPT_SOLVER),
    "numpyro.infer.SVI": Maker(
        "other", ("model", "guide"), methods={"run": _solver("model", jit_lasts="per-call")}
    ),
    **dict.fromkeys(
        within("numpyro.infer", "HMC NUTS"),
        Maker("other", ("model", "potential_fn"), traces=("model", "potential_fn")),
    ),
    **dict.fromkeys(
        within("blackjax", "hmc nuts"),
        Maker("other", ("logdensity_fn",), traces=("logdensity_fn",)),
    ),
    **dict.fromkeys(words("argparse.Namespace types.SimpleNamespace"), Maker("namespace")),
    "argparse.ArgumentParser": Maker("parser"),
    "logging.getLogger": Maker("logger"),
}

DECLARED_OBJECTS: dict[str, Maker] = {
    "jax.Ref": Maker("ref"),
    **dict.fromkeys(within("flax.nnx", "BatchStat Param Variable"), VARIABLE),
    "flax.training.train_state.TrainState": TRAIN_STATE,
    "flax.linen.Module": Maker("module"),
}
"""What a value is, if it is annotated with one of these."""

STATIC_PARTS = frozenset(name for maker in MAKERS.values() for name in maker.static)
ARRAY_PARTS = frozenset(name for maker in MAKERS.values() for name in maker.arrays)

DTYPES = within(
    "jax.numpy numpy", "bool_ complex64 float16 float32 float64 int8 int16 int32 int64 uint8 uint32"
) | {"jax.numpy.bfloat16"}
"""Classes, which JAX cannot trace."""

NEED_A_TRACE = within(
    "jax.lax", "all_gather all_to_all axis_index pmax pmean pmin ppermute psum psum_scatter"
) | within("jax.experimental.pallas", "num_programs program_id")
"""They raise unless `pmap`, `vmap`, `shard_map` or a kernel is tracing them."""

CACHE_CLEARERS = words("jax.clear_caches")
CLEARING_METHODS = words("clear_cache _clear_cache")

AHEAD_OF_TIME = words("lower trace")
"""The methods of a jitted function that trace it for the given arguments, and run nothing."""

READS_ONLY_STRUCTURE = (
    within("builtins", "hasattr id isinstance len type")
    | within("jax.numpy numpy", "ndim ones_like shape zeros_like")
    | {"jax.tree.structure", "jax.tree_util.tree_structure"}
)
"""Their result stays the same while only an array's values change."""
