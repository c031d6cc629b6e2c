"""Objects that libraries make, and functions that care only for a value's structure."""

from jaxlint.knowledge.keys import (
    DEFAULT_STREAM,
    DISTRIBUTIONS,
    DROPOUT_STREAM,
    SEED_OPTION,
    SEEDED_DISTRIBUTIONS,
    SEEDED_SAMPLERS,
    STREAM_SAMPLERS,
)
from jaxlint.knowledge.layers import LAYERS
from jaxlint.knowledge.makers import Maker as Maker
from jaxlint.knowledge.makers import ObjectKind as ObjectKind
from jaxlint.knowledge.names import within, words
from jaxlint.knowledge.optimizers import (
    CALLABLE_FACTORIES,
    OWN_TRANSFORMATIONS,
    RANDOM_INITIALIZERS,
    TRANSFORMATION_FACTORIES,
)
from jaxlint.knowledge.python import ENUM_AUTO
from jaxlint.knowledge.solvers import SOLVERS
from jaxlint.knowledge.solvers import TAKES_A_POINT as TAKES_A_POINT

TRAIN_STATE = Maker(
    "pytree",
    static=("apply_fn", "tx"),
    arrays={"step": True, "params": False, "opt_state": False},
    copies=("apply_gradients", "replace"),
)
VARIABLE = Maker("variable")
VARIABLE_TYPES = within(
    "flax.nnx", "BatchStat Cache Intermediate LoRAParam Param Perturbation Variable"
)

_NNX_OPTIMIZER = Maker(
    "pytree", ("model", "tx"), static=("tx",), mutators=("update",), trains=("update",)
)
_NNX_STREAMS = {
    **dict.fromkeys(("__call__", *STREAM_SAMPLERS), DEFAULT_STREAM),
    **{name: name for name in (DEFAULT_STREAM, DROPOUT_STREAM, "params")},
}
_NNX = {
    **dict.fromkeys(within("flax.nnx", "ModelAndOptimizer Optimizer"), _NNX_OPTIMIZER),
    **dict.fromkeys(VARIABLE_TYPES, VARIABLE),
    **dict.fromkeys(
        within("flax.nnx.metrics", "Accuracy Average MultiMetric Welford")
        | {"flax.nnx.MultiMetric"},
        Maker("pytree", mutators=("reset", "update")),
    ),
    "flax.nnx.Rngs": Maker(
        "pytree",
        (DEFAULT_STREAM,),
        mutators=(*_NNX_STREAMS, "fork"),
        draws=(*_NNX_STREAMS,),
        streams=_NNX_STREAMS,
    ),
}

_OF_DISTRIBUTIONS = ("log_prob", "sample")

MAKERS: dict[str, Maker] = {
    **dict.fromkeys(CALLABLE_FACTORIES, Maker("callable")),
    **dict.fromkeys(RANDOM_INITIALIZERS, Maker("callable", samplers=("__call__",))),
    **dict.fromkeys(DISTRIBUTIONS, Maker("other", draws=_OF_DISTRIBUTIONS, samplers=("sample",))),
    **dict.fromkeys(
        SEEDED_DISTRIBUTIONS,
        Maker(
            "other",
            draws=_OF_DISTRIBUTIONS,
            samplers=SEEDED_SAMPLERS,
            sampler_key=SEED_OPTION,
        ),
    ),
    **dict.fromkeys(TRANSFORMATION_FACTORIES, Maker("transformation")),
    **dict.fromkeys(
        OWN_TRANSFORMATIONS, Maker("pytree", ("init", "update"), leaves=("init", "update"))
    ),
    **dict.fromkeys(within("flax.linen flax.nnx", "RNN"), Maker("module", scans=True)),
    "optax.MultiSteps": Maker("other", ("opt",)),
    **dict.fromkeys(within("jax jax.ref", "new_ref"), Maker("ref")),
    **dict.fromkeys(("jax.P", "jax.sharding.PartitionSpec"), Maker("spec")),
    **LAYERS,
    **SOLVERS,
    **_NNX,
    "flax.training.train_state.TrainState.create": TRAIN_STATE,
    "equinox.Partial": Maker("pytree", ("func",), leaves=("func",)),
    **dict.fromkeys(words("argparse.Namespace types.SimpleNamespace"), Maker("namespace")),
    "argparse.ArgumentParser": Maker("parser"),
    "collections.deque": Maker("other", keeps=("append", "appendleft")),
    "queue.Queue": Maker("other", keeps=("put", "put_nowait")),
    **dict.fromkeys(("builtins.object", ENUM_AUTO), Maker("sentinel")),
    "logging.getLogger": Maker("logger"),
}

DECLARED_OBJECTS: dict[str, Maker] = {
    "jax.Ref": Maker("ref"),
    **_NNX,
    "flax.training.train_state.TrainState": TRAIN_STATE,
    "flax.linen.Module": Maker("module"),
    **dict.fromkeys(within("numpy.random", "Generator RandomState"), Maker("generator")),
}
"""What a value is, if it is annotated with one of these."""

STORED_FUNCTIONS = words("apply apply_fn init update")
"""Members of libraries' records that are plain functions, and so the same on every read."""

STRUCTURE_FIELD = "graphdef"
"""Where NNX's `TrainState` keeps the structure of its model, which no step changes."""
STATIC_PARTS = {STRUCTURE_FIELD, *(name for maker in MAKERS.values() for name in maker.static)}
ARRAY_PARTS = frozenset(name for maker in MAKERS.values() for name in maker.arrays)

DTYPES = within(
    "jax.numpy numpy", "bool_ complex64 float16 float32 float64 int8 int16 int32 int64 uint8 uint32"
) | {"jax.numpy.bfloat16"}
"""Classes, which JAX cannot trace."""

NEED_A_TRACE = within(
    "jax.lax", "all_gather all_to_all axis_index pmax pmean pmin ppermute psum psum_scatter"
) | within("jax.experimental.pallas", "num_programs program_id")
"""They raise unless `pmap`, `vmap`, `shard_map` or a kernel is tracing them."""

MAY_GIVE_A_NUMBER = words("jax.experimental.pallas.num_programs")
"""Of those, the ones that give a Python number unless the grid is dynamic."""

CACHE_CLEARERS = words("jax.clear_caches")
CLEARING_METHODS = words("clear_cache _clear_cache")

AHEAD_OF_TIME = words("lower trace")
"""The methods of a jitted function that trace it for the given arguments, and run nothing."""

READS_ONLY_STRUCTURE = (
    within("builtins", "hasattr id isinstance len type")
    | within("jax.numpy numpy", "full_like ndim ones_like result_type shape size zeros_like")
    | within("optax.tree", "ones_like zeros_like")
    | within("optax.tree_utils", "tree_ones_like tree_zeros_like")
    | within("flax.serialization", "from_bytes from_state_dict")
    | {"jax.tree.structure", "jax.tree_util.tree_structure"}
)
"""Their result stays the same while only the values of their first argument change."""

ASK_ONLY_FOR_SHAPES = within("jax", "eval_shape typeof") | within(
    "chex",
    """assert_shape assert_trees_all_equal_dtypes assert_trees_all_equal_shapes
    assert_trees_all_equal_shapes_and_dtypes assert_trees_all_equal_structs""",
)
"""They read no data of any argument."""

SETS_STRUCTURE_APART = {
    **dict.fromkeys(["jax.tree.flatten", "jax.tree_util.tree_flatten", "equinox.partition"], 1),
    "jax.flatten_util.ravel_pytree": 1,
    "flax.nnx.split": 0,
}
"""The position, in their result, of the one part that holds none of the tree's arrays."""

KEEPS_THE_DATA = within("jax", "device_get device_put") | within("jax.numpy numpy", "array asarray")
"""Given one array alone, they give the same numbers."""

REPLACING_METHODS = words("_replace replace")
REPLACING_FUNCTION = "dataclasses.replace"
"""It copies a record, with other values in the fields that its keywords name."""
