"""The options without which a transformation cannot be applied."""

import jax
import numpy as np

from tests.facts.uses import call


def one_device():
    return jax.sharding.Mesh(np.array(jax.devices()[:1]), ("i",))


def required_options(name):
    short, spec = name.rpartition(".")[2], jax.sharding.PartitionSpec("i")
    if short == "shard_map":
        return {"mesh": one_device(), "in_specs": spec, "out_specs": spec}
    if name.startswith("flax.nnx.") and short == "scan":
        return {"in_axes": 0, "out_axes": 0}
    if name == "equinox.debug.assert_max_traces":
        return {"max_traces": 100}
    if name == "haiku.vmap":
        return {"split_rng": False}
    return {
        "assert_max_traces": {"n": 100},
        "chexify": {"async_check": False},
        "condition": {"data": {}},
        "reparam": {"config": {}},
        "seed": {"rng_seed": 0},
        "substitute": {"data": {}},
        "frompyfunc": {"nin": 2, "nout": 1},
        "jaxtyped": {"typechecker": None},
        "pallas_call": {"out_shape": jax.ShapeDtypeStruct((), np.float32), "interpret": True},
    }.get(short, {})


# For a decorator that is made from options.
LEADING_OPTIONS = {
    "default_matmul_precision": call("highest"),
    "loop_tqdm": call(2, disable=True),
    "named_scope": call("scope"),
    "numpy_dtype_promotion": call("standard"),
    "numpy_rank_promotion": call("allow"),
    "scan_tqdm": call(2, disable=True),
    "split_rngs": call(splits=1),
    "transfer_guard": call("allow"),
}
