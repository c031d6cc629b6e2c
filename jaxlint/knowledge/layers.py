"""The layers of Flax, Equinox and Haiku."""

from jaxlint.knowledge.makers import Maker
from jaxlint.knowledge.names import within

_LAYER = Maker("layer")
_SEEDED = Maker("layer", key="key")
_BATCH_NORM = Maker("layer", flags={"use_running_average": 1})
_STAGES = tuple(f"fns[{index}]" for index in range(8))

_FLAX = {
    **dict.fromkeys(
        within("flax.linen flax.nnx", "Conv ConvTranspose Embed GroupNorm LayerNorm PReLU RMSNorm")
        | within("flax.linen", "Dense DenseGeneral InstanceNorm")
        | within("flax.linen", "MultiHeadAttention MultiHeadDotProductAttention SelfAttention")
        | within("flax.nnx", "Linear LinearGeneral LoRA MultiHeadAttention"),
        _LAYER,
    ),
    "flax.linen.BatchNorm": _BATCH_NORM,
    "flax.nnx.BatchNorm": _BATCH_NORM._replace(mutators=("__call__",)),
    "flax.nnx.Sequential": Maker("pytree", _STAGES, static=_STAGES),
    "flax.linen.Dropout": Maker("layer", flags={"deterministic": 1}),
    "flax.nnx.Dropout": Maker(
        "layer", ("rate",), static=("rate",), flags={"deterministic": None}, mutators=("__call__",)
    ),
}

_EQUINOX = {
    **dict.fromkeys(
        within(
            "equinox.nn",
            """Conv Conv1d Conv2d Conv3d ConvTranspose ConvTranspose1d ConvTranspose2d GRUCell
            Linear""",
        ),
        _SEEDED,
    ),
    "equinox.nn.Embedding": _SEEDED._replace(key_depth=0),
    "equinox.nn.MultiheadAttention": _SEEDED._replace(key_depth=2),
    **dict.fromkeys(within("equinox.nn", "GroupNorm LayerNorm PReLU RMSNorm"), _LAYER),
    **dict.fromkeys(
        within("equinox.nn", "AvgPool1d AvgPool2d MaxPool1d MaxPool2d"),
        Maker("layer", holds_function=True),
    ),
    "equinox.nn.Dropout": Maker(
        "layer",
        ("p", "inference"),
        leaves=("p",),
        flags={"inference": None, "deterministic": None},
        call_key="key",
    ),
    "equinox.nn.MLP": _SEEDED._replace(
        parameters=("in_size", "out_size", "width_size", "depth", "activation", "final_activation"),
        leaves=("activation", "final_activation"),
        holds_function=True,
        key_depth=2,
    ),
    # What these return is up to the functions that they hold.
    "equinox.nn.Lambda": Maker("pytree", ("fn",), leaves=("fn",)),
    "equinox.nn.Sequential": Maker("pytree", ("layers",), leaves=("layers",)),
}

_HAIKU = {
    **dict.fromkeys(
        within("haiku", "Conv1D Conv2D Embed Flatten GroupNorm LayerNorm Linear RMSNorm nets.MLP"),
        _LAYER,
    ),
    "haiku.BatchNorm": Maker("layer", flags={"is_training": 1}),
}

LAYERS: dict[str, Maker] = {
    name: maker._replace(is_leaf=name.startswith(("flax.linen.", "haiku.")))
    for name, maker in {**_FLAX, **_EQUINOX, **_HAIKU}.items()
}
