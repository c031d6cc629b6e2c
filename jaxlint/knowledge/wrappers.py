"""Functions that transform other functions, and how each treats arguments and keys its cache."""

from typing import Literal, NamedTuple


class Wrapper(NamedTuple):
    """A transformation such as `jit`. Fields that hold a string name one of its options."""

    cache: Literal["identity", "equality", "none"] | None = None
    """How a new wrapper finds the code compiled for an earlier one. None: it compiles nothing."""
    traces: Literal["all", "arrays", "mapped", "none"] = "all"
    """Which arguments lose their value: all but the static, array leaves only, or as `axes` say."""
    stages: bool = True
    """Whether operations on constants give tracers too, and the body's effects are not repeated."""
    static_positions: str | None = None
    static_names: str | None = None
    donated_positions: str | None = None
    donated_names: str | None = None
    infers: bool = False
    """Whether positions alone imply the names, and names alone the positions."""
    axes: str | None = None
    differentiated: str | None = None
    positional_options: tuple[str, ...] = ()
    """The options that may follow the function by position."""
    keys_on_call_style: bool = False
    """Whether a parameter passed by keyword, and then by position, compiles twice."""
    compares_by_value: bool = False
    """Whether two wrappers of one function are equal."""
    lifted: bool = False
    """Whether it wraps a module class or method, whose `self` is position 0 and is left alone."""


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
_VMAP = Wrapper(traces="mapped", stages=False, axes="in_axes", positional_options=("in_axes",))
_GRAD = Wrapper(
    traces="none", stages=False, differentiated="argnums", positional_options=("argnums",)
)
_CHECKPOINT = Wrapper(static_positions="static_argnums")
_PASSES_THROUGH = Wrapper(traces="none", stages=False)
_FILTERED = _PASSES_THROUGH._replace(compares_by_value=True)
_FILTERED_JIT = Wrapper(cache="equality", traces="arrays", compares_by_value=True)

WRAPPERS: dict[str, Wrapper] = {
    "jax.jit": _JIT,
    "jax.experimental.pjit.pjit": _JIT,
    "jax.pmap": _PMAP,
    "jax.vmap": _VMAP,
    "jax.grad": _GRAD,
    "jax.value_and_grad": _GRAD,
    "jax.jacfwd": _GRAD,
    "jax.jacrev": _GRAD,
    "jax.jacobian": _GRAD,
    "jax.hessian": _GRAD,
    "jax.checkpoint": _CHECKPOINT,
    "jax.remat": _CHECKPOINT,
    "jax.ad_checkpoint.checkpoint": _CHECKPOINT,
    "jax.shard_map": Wrapper(stages=False),
    "jax.experimental.shard_map.shard_map": Wrapper(stages=False),
    "jax.custom_jvp": _PASSES_THROUGH,
    "jax.custom_vjp": _PASSES_THROUGH,
    "jax.named_call": _PASSES_THROUGH,
    "equinox.filter_jit": _FILTERED_JIT,
    "equinox.filter_pmap": _FILTERED_JIT,
    "equinox.filter_grad": _FILTERED,
    "equinox.filter_jacfwd": _FILTERED,
    "equinox.filter_jacrev": _FILTERED,
    "equinox.filter_hessian": _FILTERED,
    "equinox.filter_value_and_grad": _FILTERED,
    "equinox.filter_vmap": _FILTERED,
    "equinox.filter_checkpoint": _FILTERED._replace(traces="arrays"),
    "flax.nnx.jit": _JIT._replace(cache="none"),
    "flax.nnx.grad": _PASSES_THROUGH,
    "flax.nnx.value_and_grad": _PASSES_THROUGH,
    "flax.nnx.vmap": _PASSES_THROUGH,
    "flax.nnx.remat": _CHECKPOINT._replace(infers=True),
    "flax.linen.jit": Wrapper(
        static_positions="static_argnums", static_names="static_argnames", lifted=True
    ),
    "flax.linen.remat": _CHECKPOINT._replace(lifted=True),
    "flax.linen.checkpoint": _CHECKPOINT._replace(lifted=True),
}

INDEX = "<index>"
"""In `ControlFlow.bodies`: an array that the primitive makes itself, such as a loop counter."""
OPERANDS = "<operands>"
"""In `ControlFlow.bodies`: every positional argument after the named parameters."""


class ControlFlow(NamedTuple):
    """A function that traces the callables given to it, with or without a jit around it."""

    parameters: tuple[str, ...]
    bodies: dict[str, tuple[str, ...]]
    """For each parameter that takes a callable, or a list of them: what they are called with."""
    recompiles: Literal["fresh", "always", "never"] = "fresh"
    """Outside a trace: for a new callable, for any callable, or not at all."""
    stages: bool = True
    compares_by_value: bool = False
    """Whether an equal callable, such as the same method bound anew, finds the cache."""


_LINEAR_SOLVER = ControlFlow(("A", "b"), {"A": ("b",)}, recompiles="always")

CONTROL_FLOW: dict[str, ControlFlow] = {
    "jax.lax.scan": ControlFlow(("f", "init", "xs"), {"f": ("init", "xs")}),
    "jax.lax.cond": ControlFlow(
        ("pred", "true_fun", "false_fun"), {"true_fun": (OPERANDS,), "false_fun": (OPERANDS,)}
    ),
    "jax.lax.switch": ControlFlow(("index", "branches"), {"branches": (OPERANDS,)}),
    "jax.lax.while_loop": ControlFlow(
        ("cond_fun", "body_fun", "init_val"), {"cond_fun": ("init_val",), "body_fun": ("init_val",)}
    ),
    "jax.lax.fori_loop": ControlFlow(
        ("lower", "upper", "body_fun", "init_val"), {"body_fun": (INDEX, "init_val")}
    ),
    "jax.lax.map": ControlFlow(("f", "xs"), {"f": ("xs",)}, recompiles="always"),
    "jax.numpy.piecewise": ControlFlow(
        ("x", "condlist", "funclist"), {"funclist": ("x", OPERANDS)}, compares_by_value=True
    ),
    "jax.experimental.ode.odeint": ControlFlow(
        ("func", "y0", "t"), {"func": ("y0", INDEX, OPERANDS)}, compares_by_value=True
    ),
    "jax.scipy.sparse.linalg.cg": _LINEAR_SOLVER,
    "jax.scipy.sparse.linalg.bicgstab": _LINEAR_SOLVER,
    "jax.scipy.sparse.linalg.gmres": _LINEAR_SOLVER,
    "jax.scipy.optimize.minimize": ControlFlow(
        ("fun", "x0"), {"fun": ("x0",)}, recompiles="always"
    ),
    "jax.eval_shape": ControlFlow(("fun",), {"fun": (OPERANDS,)}, recompiles="never"),
}

TREE_MAPS = frozenset({"jax.tree.map", "jax.tree_util.tree_map", "jax.tree_map"})
TREE_LEAVES = frozenset({"jax.tree.leaves", "jax.tree_util.tree_leaves", "jax.tree_leaves"})
PYTREE_PARTIALS = frozenset({"jax.tree_util.Partial"})

EAGER_BLOCKS = frozenset({"jax.ensure_compile_time_eval", "jax.core.eval_context"})
"""Context managers in which operations on constants give concrete arrays, even under jit."""
JIT_SWITCHES = frozenset({"jax.disable_jit", "chex.fake_jit", "chex.fake_pmap_and_jit"})
"""Context managers in which jit does nothing."""
