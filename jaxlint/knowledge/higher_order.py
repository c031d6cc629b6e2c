"""Functions that call the callables given to them: how they run them, how often, and with what."""

from typing import Literal, NamedTuple

from jaxlint.knowledge.names import within

ARRAY = "<array>"
"""In `HigherOrder.bodies`: an array that the function makes itself, such as a loop counter."""
OPERANDS = "<operands>"
"""In `HigherOrder.bodies`: every positional argument after the named parameters."""
ANYTHING = "<anything>"
"""In `HigherOrder.bodies`: further arguments of which nothing is known."""
TIMER_COUNT = "number"
"""The keyword that says how many calls a timer measures at once."""


class HigherOrder(NamedTuple):
    parameters: tuple[str, ...]
    bodies: dict[str, tuple[str, ...]]
    """For each parameter that takes a callable, or a list of them: what they are called with.

    `a.b` is the constructor's parameter `b` of the library object `a`, and `*a` unpacks `a`."""
    runs: Literal["staged", "mapped", "plain", "host"] = "staged"
    """`staged`: traced, even with no jit around it. `mapped`: on tracers, as under `vmap`.
    `plain`: as its caller would. `host`: on concrete values, outside any trace."""
    repeats: bool = False
    """Whether it is a loop. A solver is none: its function is to be the same at every point."""
    recompiles: Literal["fresh", "always", "never"] = "fresh"
    """Outside a trace, it compiles: for a new callable, for any callable, or not at all."""
    compares_by_value: bool = False
    """Whether an equal callable, such as the same method bound anew, finds the cache."""
    gives: Literal["result", "carry-and-results", "result-and-derivative", "unknown"] = "result"
    carry: str | None = None
    """The parameter whose place the result takes on the next pass."""
    is_exclusive: bool = False
    """Whether just one of the callables takes effect."""
    jit: str | None = None
    """The wrapper with which the library has jitted it."""
    jits_anew: Literal["per-call", "per-object"] | None = None
    """For a method that makes a jit of its own: how long that jit lasts."""
    solution: tuple[str, ...] = ()
    """The attributes of its result that hold its arrays."""
    is_timer: bool = False
    """Whether it measures how long the callable takes."""


def plain(*parameters: str, **bodies: tuple[str, ...]) -> HigherOrder:
    return HigherOrder(parameters, bodies, "plain", recompiles="never", gives="unknown")


def on_host(*parameters: str) -> HigherOrder:
    """It calls its first parameter again and again, with concrete values."""
    bodies: dict[str, tuple[str, ...]] = {parameters[0]: (ANYTHING,)}
    return HigherOrder(parameters, bodies, "host", True, "never", gives="unknown")


def _derivative(*parameters: str, **bodies: tuple[str, ...]) -> HigherOrder:
    return plain(*parameters, **bodies)._replace(gives="result-and-derivative")


def _solver(*parameters: str, **bodies: tuple[str, ...]) -> HigherOrder:
    """It wraps its callables in loops of its own, which are new on each call."""
    return HigherOrder(parameters, bodies, recompiles="always", gives="unknown")


def _inspector(*parameters: str, **bodies: tuple[str, ...]) -> HigherOrder:
    """It traces its callables, and compiles nothing."""
    return HigherOrder(parameters, bodies, recompiles="never", gives="unknown")


def _reduction(data: str, start: str) -> HigherOrder:
    bodies: dict[str, tuple[str, ...]] = {"computation": (data, data)}
    parameters = (data, start, "computation")
    return HigherOrder(parameters, bodies, compares_by_value=True, gives="unknown")


def _filter_jitted(parameters: str, bodies: dict[str, tuple[str, ...]]) -> HigherOrder:
    return _inspector(*parameters.split(), **bodies)._replace(jit="equinox.filter_jit")


_CALLBACK = HigherOrder(("callback",), {"callback": (ANYTHING,)}, "host", compares_by_value=True)

_CONTROL_FLOW = {
    "scan": HigherOrder(
        ("f", "init", "xs"),
        {"f": ("init", "xs")},
        repeats=True,
        gives="carry-and-results",
        carry="init",
    ),
    "cond": HigherOrder(
        ("pred", "true_fun", "false_fun"),
        {"true_fun": (OPERANDS,), "false_fun": (OPERANDS,)},
        is_exclusive=True,
    ),
    "switch": HigherOrder(("index", "branches"), {"branches": (OPERANDS,)}, is_exclusive=True),
    "while_loop": HigherOrder(
        ("cond_fun", "body_fun", "init_val"),
        {"cond_fun": ("init_val",), "body_fun": ("init_val",)},
        repeats=True,
        carry="init_val",
    ),
    "fori_loop": HigherOrder(
        ("lower", "upper", "body_fun", "init_val"),
        {"body_fun": (ARRAY, "init_val")},
        repeats=True,
        carry="init_val",
    ),
    "map": HigherOrder(("f", "xs"), {"f": ("xs",)}, recompiles="always"),
}


def _rewrapping(modules: str, names: str) -> dict[str, HigherOrder]:
    """A library's control flow, which hands JAX's a new closure on each call."""
    return {
        f"{module}.{name}": _CONTROL_FLOW[name]._replace(recompiles="always")
        for module in modules.split()
        for name in names.split()
    }


_JAX = {
    **{f"jax.lax.{name}": row for name, row in _CONTROL_FLOW.items()},
    "jax.lax.nd_loop": HigherOrder(
        ("grid", "body_fun", "init"),
        {"body_fun": (ARRAY, "init")},  # Over one axis. A body for more lacks an argument.
        repeats=True,
        recompiles="always",
        carry="init",
    ),
    "jax.lax.associative_scan": plain("fn", "elems", fn=("elems", "elems")),
    "jax.lax.custom_root": _inspector(
        "f", "initial_guess", "solve", f=("initial_guess",), solve=("f", "initial_guess")
    ),
    "jax.lax.custom_linear_solve": _inspector(
        "matvec", "b", "solve", matvec=("b",), solve=("matvec", "b")
    ),
    "jax.lax.reduce": _reduction("operands", "init_values"),
    "jax.lax.reduce_window": _reduction("operand", "init_value"),
    **dict.fromkeys(within("jax", "linearize vjp"), _derivative("fun", fun=(OPERANDS,))),
    "jax.jvp": _derivative("fun", "primals", "tangents", fun=("*primals",)),
    "jax.experimental.jet.jet": _inspector("fun", "primals", "series", fun=("*primals",)),
    "jax.eval_shape": _inspector("fun", fun=(OPERANDS,)),
    **dict.fromkeys(
        within("jax jax.custom_derivatives", "closure_convert"), _inspector("fun", fun=(OPERANDS,))
    ),
    **dict.fromkeys(
        within("jax", "linear_transpose"),
        _inspector("fun", fun=(OPERANDS,))._replace(runs="mapped"),
    ),
    "jax.ad_checkpoint.print_saved_residuals": _inspector("f", f=(OPERANDS,)),
    **dict.fromkeys(
        within("jax.experimental.pallas jax.pallas", "estimate_cost"),
        _inspector("fun", fun=(OPERANDS,)),
    ),
    "jax.custom_derivatives.linear_call": _inspector(
        *("fun", "fun_transpose", "residual_args", "linear_args"),
        fun=("residual_args", "linear_args"),
    ),
    "jax.lax.scatter_apply": HigherOrder(
        ("operand", "scatter_indices", "func"),
        {"func": (ARRAY,)},
        compares_by_value=True,
        gives="unknown",
    ),
    "jax.make_array_from_callback": plain(
        "shape", "sharding", "data_callback", data_callback=(ANYTHING,)
    )._replace(runs="host"),
    "jax.numpy.mask_indices": plain("n", "mask_func", mask_func=(ANYTHING,)),
    "jax.scipy.linalg.funm": plain("A", "func", func=(ANYTHING,)),
    "jax.pure_callback": _CALLBACK,
    "jax.experimental.io_callback": _CALLBACK,
    "jax.debug.callback": _CALLBACK._replace(
        recompiles="never", compares_by_value=False, gives="unknown"
    ),
    "jax.numpy.piecewise": HigherOrder(
        ("x", "condlist", "funclist"),
        {"funclist": ("x", OPERANDS)},
        compares_by_value=True,
        is_exclusive=True,
    ),
    "jax.numpy.apply_along_axis": HigherOrder(
        ("func1d", "axis", "arr"), {"func1d": ("arr", ANYTHING)}, "mapped", recompiles="never"
    ),
    "jax.numpy.apply_over_axes": plain("func", "a", func=("a", ANYTHING)),
    "jax.numpy.fromfunction": HigherOrder(
        ("function",), {"function": (ARRAY, ANYTHING)}, "mapped", recompiles="never"
    ),
    "jax.experimental.ode.odeint": HigherOrder(
        ("func", "y0", "t"), {"func": ("y0", ARRAY, OPERANDS)}, compares_by_value=True
    ),
    **dict.fromkeys(
        within("jax.scipy.sparse.linalg", "bicgstab cg gmres"), _solver("A", "b", A=("b",))
    ),
    "jax.scipy.optimize.minimize": _solver("fun", "x0", fun=("x0", ANYTHING)),
}

_FLAX = {
    **_rewrapping("flax.nnx flax.nnx.compat", "cond fori_loop switch while_loop"),
    "flax.nnx.eval_shape": _inspector("f", f=(OPERANDS,)),
    "flax.nnx.vjp": plain("f", f=(OPERANDS,)),
    "flax.nnx.jvp": plain("f", "primals", "tangents", f=("*primals",)),
    **dict.fromkeys(
        within("flax.linen", "grad value_and_grad vjp"), plain("fn", "mdl", fn=("mdl", OPERANDS))
    ),
    "flax.linen.jvp": plain("fn", "mdl", "primals", "tangents", fn=("mdl", "*primals")),
    "flax.linen.cond": HigherOrder(
        ("pred", "true_fun", "false_fun", "mdl"),
        {"true_fun": ("mdl", OPERANDS), "false_fun": ("mdl", OPERANDS)},
        recompiles="always",
        is_exclusive=True,
    ),
    "flax.linen.switch": HigherOrder(
        ("index", "branches", "mdl"),
        {"branches": ("mdl", OPERANDS)},
        recompiles="always",
        is_exclusive=True,
    ),
    "flax.linen.while_loop": HigherOrder(
        ("cond_fn", "body_fn", "mdl", "init"),
        {"cond_fn": ("mdl", "init"), "body_fn": ("mdl", "init")},
        repeats=True,
        recompiles="always",
        carry="init",
    ),
}

# Equinox traces only the arrays among what it passes on, so nothing is claimed of the rest.
_EQUINOX = {
    "equinox.filter_eval_shape": _inspector("fun", fun=(ANYTHING,)),
    "equinox.filter_closure_convert": _inspector("fn", fn=(ANYTHING,)),
    "equinox.internal.while_loop": _CONTROL_FLOW["while_loop"]._replace(recompiles="always"),
    "equinox.internal.scan": _CONTROL_FLOW["scan"],
    "equinox.filter_vjp": plain("fun", fun=(OPERANDS,)),
    "equinox.filter_jvp": plain("fn", "primals", "tangents", fn=("*primals",)),
    "equinox.filter_pure_callback": _CALLBACK._replace(
        recompiles="always", compares_by_value=False
    ),
}

_VECTOR_FIELD = (ARRAY, "y0", ANYTHING)
_SOLVERS = {
    "diffrax.diffeqsolve": _filter_jitted(
        "terms solver t0 t1 dt0 y0 args saveat event",
        {
            "terms.vector_field": _VECTOR_FIELD,
            "terms.terms[0].vector_field": _VECTOR_FIELD,
            "terms.terms[1].vector_field": _VECTOR_FIELD,
            "saveat.fn": _VECTOR_FIELD,
            "event.cond_fn": _VECTOR_FIELD,
        },
    )._replace(solution=("ts", "ys")),
    **dict.fromkeys(
        within("optimistix", "fixed_point least_squares minimise root_find"),
        _filter_jitted("fn solver y0 args options", {"fn": ("y0", ANYTHING)})._replace(
            solution=("value",)
        ),
    ),
    "lineax.FunctionLinearOperator": _inspector("fn", "input_structure", fn=("input_structure",)),
    "lineax.JacobianLinearOperator": _inspector("fn", "x", fn=("x", ANYTHING)),
}

_ON_HOST = {
    **dict.fromkeys(
        within("scipy.optimize", "least_squares minimize minimize_scalar root"), on_host("fun")
    ),
    **dict.fromkeys(within("scipy.optimize", "bisect brentq curve_fit root_scalar"), on_host("f")),
    **dict.fromkeys(
        within("scipy.optimize", "basinhopping differential_evolution fmin fmin_l_bfgs_b fsolve")
        | within("scipy.optimize", "leastsq newton")
        | within("scipy.integrate", "odeint quad"),
        on_host("func"),
    ),
    "scipy.integrate.solve_ivp": on_host("fun"),
    **dict.fromkeys(
        within("timeit", "repeat timeit"),
        on_host("stmt")._replace(bodies={"stmt": ()}, is_timer=True),
    ),
}

HIGHER_ORDER: dict[str, HigherOrder] = {
    **_JAX,
    **_FLAX,
    **_EQUINOX,
    **_rewrapping("haiku", "cond fori_loop map scan switch while_loop"),
    "haiku.eval_shape": _inspector("fun", fun=(OPERANDS,)),
    **_rewrapping("numpyro.contrib.control_flow", "scan"),
    "numpyro.contrib.control_flow.cond": HigherOrder(
        ("pred", "true_fun", "false_fun", "operand"),
        {"true_fun": ("operand",), "false_fun": ("operand",)},
        recompiles="always",
        is_exclusive=True,
    ),
    **_SOLVERS,
    **_ON_HOST,
    "builtins.map": plain("function", function=(ANYTHING,))._replace(repeats=True),
}

TREE_MAPS_WITH_PATH = frozenset({"jax.tree.map_with_path", "jax.tree_util.tree_map_with_path"})
TREE_MAPS = TREE_MAPS_WITH_PATH | {"jax.tree.map", "jax.tree_util.tree_map", "jax.tree_map"}
TREE_LEAVES = frozenset({"jax.tree.leaves", "jax.tree_util.tree_leaves", "jax.tree_leaves"})
TREE_FLATTENERS = frozenset({"jax.tree.flatten", "jax.tree_util.tree_flatten"})
"""They give the leaves, and then the structure."""
TREE_REDUCERS = frozenset({"jax.tree.reduce", "jax.tree_util.tree_reduce"})
TREE_TESTS = frozenset({"jax.tree.all", "jax.tree_util.tree_all"})
"""They give the leaves to Python's `all`."""

_PALLAS = {
    "when": HigherOrder(
        ("condition", "f"), {"f": ()}, recompiles="never", gives="unknown", is_exclusive=True
    ),
    "loop": HigherOrder(
        ("lower", "upper", "f"), {"f": (ARRAY, ANYTHING)}, recompiles="never", gives="unknown"
    ),
}
DECORATING_FLOW = {
    f"{module}.{name}": row
    for module in ("jax.experimental.pallas", "jax.pallas")
    for name, row in _PALLAS.items()
}
"""Control flow that takes its last parameter in a second call, as a decorator."""
