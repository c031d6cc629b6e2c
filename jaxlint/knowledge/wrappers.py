"""Functions that transform other functions, and how each treats arguments and keys its cache."""

from typing import Literal, NamedTuple

from jaxlint.knowledge.names import within


class Wrapper(NamedTuple):
    """A transformation such as `jit`. Fields that hold a string name one of its options."""

    cache: Literal["identity", "equality", "none"] | None = None
    """How a new wrapper finds the code compiled for an earlier one. None: it compiles nothing."""
    traces: Literal["all", "mapped", "none"] = "all"
    """Which arguments lose their value: all but the static, or those that `axes` picks."""
    arrays_only: bool = False
    """Whether, of those, only the array leaves do, and the other leaves stay as they are."""
    stages: bool = True
    """Whether operations on constants give tracers too, and the body's effects are not repeated."""
    static_positions: str | None = None
    static_names: str | None = None
    donated_positions: str | None = None
    donated_names: str | None = None
    donation_mode: str | None = None
    """An option that takes a key of DONATION_MODES."""
    infers: bool = False
    """Whether positions alone imply the names, and names alone the positions."""
    axes: str | None = None
    differentiated: str | None = None
    positional_options: tuple[str, ...] = ()
    """The options that may follow the function by position."""
    gives: Literal["result", "gradient", "value-and-gradient", "unknown"] = "result"
    keys_on_call_style: bool = False
    """Whether a parameter passed by keyword, and then by position, compiles twice."""
    compares_by_value: bool = False
    """Whether two wrappers of one function are equal."""
    lifted: bool = False
    """Whether it wraps a module class or method, whose `self` is position 0 and is left alone."""
    updates_arguments: bool = False
    """Whether it writes new state back into the modules that it is given."""
    binds_keywords: bool = False
    """Whether it turns keywords into positions before it counts those."""
    spares_keywords: bool = False
    """Whether it traces only what goes by position."""
    compiles_eagerly: bool = False
    """Whether, outside jit, each call with a new function compiles, although it has no cache."""
    waits: bool = False
    """Whether a call returns only once its work is done."""
    calls_back: bool = False
    """Whether it adds a call to the host to the function's program."""
    passes_refs: bool = False
    """Whether the function gets mutable references in place of the arguments."""
    options_first: bool = False
    """Whether the first call takes only options, and returns the decorator."""
    members: tuple[tuple[str, int], ...] = ()
    """For a result that is a tuple of functions: how many leading arguments each keeps back."""
    drops: tuple[str, ...] = ()
    """It takes such a record, and these members then keep back one argument fewer."""
    skips: int = 0
    """How many leading arguments it keeps back from the function."""
    rules: tuple[tuple[str, Literal["paired", "plain"]], ...] = ()
    """Methods that register a derivative rule, which gets (primals, tangents) or the arguments."""

    @property
    def only_stages(self) -> bool:
        """Whether it can stand in for its function, as `jit` and `checkpoint` can."""
        keeps_the_form = self.gives == "result" and not (self.members or self.passes_refs)
        return bool(self.cache) or (
            self.stages and self.traces == "all" and keeps_the_form and not self.axes
        )


DONATION_MODES = {"all": 0, "warn": 0, "all-except-first": 1, "warn-except-first": 1}
"""The first position that is donated. All later arguments are too."""

FUNCTION_KEYWORDS = ("fun", "f", "fn", "func", "kernel", "pyfunc", "target")
"""The names under which a wrapper may take its function."""

_JIT = Wrapper(
    cache="identity",
    static_positions="static_argnums",
    static_names="static_argnames",
    donated_positions="donate_argnums",
    donated_names="donate_argnames",
    infers=True,
    keys_on_call_style=True,
)
_PMAP = Wrapper(
    cache="equality",
    static_positions="static_broadcasted_argnums",
    donated_positions="donate_argnums",
    axes="in_axes",
    positional_options=("axis_name",),
    keys_on_call_style=True,
)
_MAPPING = Wrapper(traces="mapped", stages=False, axes="in_axes")
_VMAP = _MAPPING._replace(positional_options=("in_axes", "out_axes", "axis_name"))
# Outside jit it compiles each operation anew up to JAX 0.10, and no longer in 0.12.
_SHARD_MAP = Wrapper(traces="mapped", stages=False, axes="in_specs", compiles_eagerly=True)
_CHECKPOINT = Wrapper(static_positions="static_argnums")
PASSES_THROUGH = Wrapper(traces="none", stages=False)
_DECORATOR = PASSES_THROUGH._replace(options_first=True)
_GRAD = PASSES_THROUGH._replace(
    differentiated="argnums", positional_options=("argnums", "has_aux"), gives="gradient"
)
_VALUE_AND_GRAD = _GRAD._replace(gives="value-and-gradient")
_CUSTOM_JVP = PASSES_THROUGH._replace(rules=(("defjvp", "paired"),))
_CUSTOM_VJP = PASSES_THROUGH._replace(rules=(("defvjp", "plain"),))
_CHECKIFY = Wrapper(traces="none", gives="unknown")

_JAX = {
    "jax.jit": _JIT,
    "jax.experimental.pjit.pjit": _JIT,
    "jax.pmap": _PMAP,
    "jax.vmap": _VMAP,
    **dict.fromkeys(within("jax jax.experimental.sparse", "grad jacfwd jacobian jacrev"), _GRAD),
    "jax.hessian": _GRAD,
    **dict.fromkeys(within("jax jax.experimental.sparse", "value_and_grad"), _VALUE_AND_GRAD),
    **dict.fromkeys(("jax.checkpoint", "jax.remat", "jax.ad_checkpoint.checkpoint"), _CHECKPOINT),
    "jax.shard_map": _SHARD_MAP,
    "jax.experimental.shard_map.shard_map": _SHARD_MAP._replace(
        positional_options=("mesh", "in_specs", "out_specs")
    ),
    **dict.fromkeys(within("jax jax.custom_derivatives", "custom_jvp"), _CUSTOM_JVP),
    **dict.fromkeys(within("jax jax.custom_derivatives", "custom_vjp"), _CUSTOM_VJP),
    **dict.fromkeys(
        within("jax jax.custom_derivatives", "custom_gradient"),
        _CUSTOM_VJP._replace(gives="unknown"),
    ),
    **dict.fromkeys(within("jax.custom_batching", "custom_vmap sequential_vmap"), Wrapper()),
    "jax.experimental.sparse.sparsify": Wrapper(spares_keywords=True),
    "jax.make_jaxpr": _CHECKPOINT._replace(
        infers=True, binds_keywords=True, positional_options=("static_argnums",), gives="unknown"
    ),
    "jax.named_call": PASSES_THROUGH,
    "jax.profiler.annotate_function": PASSES_THROUGH,
    **dict.fromkeys(
        within(
            "jax",
            """default_matmul_precision named_scope numpy_dtype_promotion numpy_rank_promotion
            transfer_guard""",
        ),
        _DECORATOR,
    ),
    "jax.numpy.frompyfunc": Wrapper(
        cache="equality", compares_by_value=True, positional_options=("nin", "nout")
    ),
    "jax.numpy.vectorize": Wrapper(
        stages=False, static_positions="excluded", static_names="excluded"
    ),
    "jax.experimental.checkify.checkify": _CHECKIFY._replace(positional_options=("errors",)),
    **dict.fromkeys(
        within("jax.experimental.pallas jax.pallas", "pallas_call"),
        Wrapper(
            gives="unknown",
            passes_refs=True,
            compiles_eagerly=True,
            positional_options=("out_shape",),
        ),
    ),
}

_FILTERED = PASSES_THROUGH._replace(compares_by_value=True)
_FILTERED_JIT = Wrapper(
    cache="equality", arrays_only=True, compares_by_value=True, donation_mode="donate"
)
_EQUINOX = {
    "equinox.filter_jit": _FILTERED_JIT._replace(waits=True),
    "equinox.filter_pmap": _FILTERED_JIT._replace(axes="in_axes"),
    **dict.fromkeys(
        within("equinox", "filter_grad filter_hessian filter_jacfwd filter_jacrev"),
        _FILTERED._replace(gives="gradient"),
    ),
    "equinox.filter_value_and_grad": _FILTERED._replace(gives="value-and-gradient"),
    "equinox.filter_vmap": _MAPPING._replace(arrays_only=True, compares_by_value=True),
    "equinox.filter_custom_jvp": PASSES_THROUGH._replace(
        rules=(("defjvp", "paired"), ("def_jvp", "paired"))
    ),
    "equinox.filter_custom_vjp": _CUSTOM_VJP,
    "equinox.filter_checkpoint": Wrapper(arrays_only=True, compares_by_value=True),
    "equinox.filter_make_jaxpr": Wrapper(arrays_only=True, compares_by_value=True, gives="unknown"),
    "equinox.debug.assert_max_traces": PASSES_THROUGH,
}

_BINDING = {
    "grad": _GRAD._replace(positional_options=()),
    "value_and_grad": _VALUE_AND_GRAD._replace(positional_options=()),
    "vmap": _MAPPING,
    "scan": Wrapper(axes="in_axes", compiles_eagerly=True),
    "remat": _CHECKPOINT._replace(infers=True),
}
_NNX = {
    **{name: row._replace(binds_keywords=True) for name, row in _BINDING.items()},
    "jit": _JIT._replace(cache="none"),
    "pmap": _PMAP._replace(cache="none", positional_options=(), keys_on_call_style=False),
    "shard_map": _SHARD_MAP,
    "custom_vjp": _CUSTOM_VJP,
    "checkify": _CHECKIFY,
    "split_rngs": _DECORATOR,
}

_LINEN = {
    "jit": Wrapper(static_positions="static_argnums", static_names="static_argnames"),
    "checkpoint": _CHECKPOINT,
    "remat": _CHECKPOINT,
    "scan": Wrapper(traces="mapped", axes="in_axes", compiles_eagerly=True),
    "vmap": _MAPPING,
    "map_variables": PASSES_THROUGH,
    "fold_rngs": PASSES_THROUGH,
}

_OTHERS = {
    "haiku.transform": PASSES_THROUGH._replace(members=(("init", 1), ("apply", 2))),
    "haiku.transform_with_state": PASSES_THROUGH._replace(members=(("init", 1), ("apply", 3))),
    "haiku.without_apply_rng": PASSES_THROUGH._replace(drops=("apply",)),
    "haiku.grad": _GRAD,
    "haiku.value_and_grad": _VALUE_AND_GRAD,
    "haiku.vmap": _VMAP,
    "haiku.remat": _CHECKPOINT,
    "chex.assert_max_traces": PASSES_THROUGH,
    "chex.chexify": _CHECKIFY,
    **dict.fromkeys(
        within("jax_tqdm", "loop_tqdm scan_tqdm"),
        _DECORATOR._replace(calls_back=True, compiles_eagerly=True),
    ),
    "jaxtyping.jaxtyped": PASSES_THROUGH,
    "beartype.beartype": PASSES_THROUGH,
    "typeguard.typechecked": PASSES_THROUGH,
    **dict.fromkeys(
        within("numpyro.handlers", "block condition do mask reparam scale scope seed substitute"),
        PASSES_THROUGH,
    ),
}

WRAPPERS: dict[str, Wrapper] = {
    **_JAX,
    **_EQUINOX,
    **{
        f"{module}.{name}": row._replace(updates_arguments=True)
        for module in ("flax.nnx", "flax.nnx.compat")
        for name, row in _NNX.items()
    },
    **{f"flax.linen.{name}": row._replace(lifted=True) for name, row in _LINEN.items()},
    **_OTHERS,
}

PARTIALS = within("flax.nnx flax.nnx.compat", "cached_partial") | {"functools.partial"}
PYTREE_PARTIALS = frozenset({"jax.tree_util.Partial"})

EAGER_BLOCKS = frozenset({"jax.ensure_compile_time_eval", "jax.core.eval_context"})
"""Context managers in which operations on constants give concrete arrays, even under jit."""
JIT_SWITCHES = frozenset({"jax.disable_jit", "chex.fake_jit", "chex.fake_pmap_and_jit"})
"""Context managers in which jit does nothing."""
JIT_OFF_OPTION = "jax_disable_jit"

SHARDING_OPTION = "in_shardings"
"""Given this option, `jax.jit` refuses every keyword argument."""
