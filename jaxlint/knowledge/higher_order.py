"""Functions that call the callables given to them: how they run them, how often, and with what."""

from typing import Literal, NamedTuple

from jaxlint.knowledge.names import within

ARRAY = "<array>"
"""In `HigherOrder.bodies`: an array that the function makes itself, such as a loop counter."""
OPERANDS = "<operands>"
"""In `HigherOrder.bodies`: every positional argument after the named parameters."""
ANYTHING = "<anything>"
"""In `HigherOrder.bodies`: further arguments of which nothing is known."""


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
    gives: Literal["result", "carry-and-results", "unknown"] = "result"
    carry: str | None = None
    """The parameter whose place the result takes on the next pass."""
    is_exclusive: bool = False
    """Whether just one of the callables takes effect."""
    jit: str | None = None
    """The wrapper with which the library has jitted it."""
    jits_anew: Literal["per-call", "per-object"] | None = None
    """For a method that makes a jit of its own: how long that jit lasts."""
    is_timer: bool = False
    """Whether it measures how long the callable takes."""


def plain(*parameters: str, **bodies: tuple[str, ...]) -> HigherOrder:
    return HigherOrder(parameters, bodies, "plain", recompiles="never", gives="unknown")


def on_host(*parameters: str) -> HigherOrder:
    """It calls its first parameter again and again, with concrete values."""
    bodies: dict[str, tuple[str, ...]] = {parameters[0]: (ANYTHING,)}
    return HigherOrder(parameters, bodies, "host", True, "never", gives="unknown")


_LINEAR_SOLVER = HigherOrder(("A", "b"), {"A": ("b",)}, recompiles="always", gives="unknown")
_CALLBACK = HigherOrder(
    ("callback",), {"callback": (ANYTHING,)}, "host", compares_by_value=True, gives="unknown"
)
_TIMER = on_host("stmt")._replace(bodies={"stmt": ()}, is_timer=True)
_OPTIMISTIX = HigherOrder(
    ("fn", "solver", "y0", "args"),
    {"fn": ("y0", ANYTHING)},
    recompiles="never",
    gives="unknown",
    jit="equinox.filter_jit",
)

HIGHER_ORDER: dict[str, HigherOrder] = {
    "jax.lax.scan": HigherOrder(
        ("f", "init", "xs"),
        {"f": ("init", "xs")},
        repeats=True,
        gives="carry-and-results",
        carry="init",
    ),
    "jax.lax.cond": HigherOrder(
        ("pred", "true_fun", "false_fun"),
        {"true_fun": (OPERANDS,), "false_fun": (OPERANDS,)},
        is_exclusive=True,
    ),
    "jax.lax.switch": HigherOrder(
        ("index", "branches"), {"branches": (OPERANDS,)}, is_exclusive=True
    ),
    "jax.lax.while_loop": HigherOrder(
        ("cond_fun", "body_fun", "init_val"),
        {"cond_fun": ("init_val",), "body_fun": ("init_val",)},
        repeats=True,
        carry="init_val",
    ),
    "jax.lax.fori_loop": HigherOrder(
        ("lower", "upper", "body_fun", "init_val"),
        {"body_fun": (ARRAY, "init_val")},
        repeats=True,
        carry="init_val",
    ),
    "jax.lax.map": HigherOrder(("f", "xs"), {"f": ("xs",)}, recompiles="always"),
    "jax.lax.associative_scan": plain("fn", "elems", fn=("elems", "elems")),
    "jax.vjp": plain("fun", fun=(OPERANDS,)),
    "jax.linearize": plain("fun", fun=(OPERANDS,)),
    "jax.jvp": plain("fun", "primals", "tangents", fun=("*primals",)),
    "jax.eval_shape": HigherOrder(
        ("fun",), {"fun": (OPERANDS,)}, recompiles="never", gives="unknown"
    ),
    "jax.pure_callback": _CALLBACK,
    "jax.experimental.io_callback": _CALLBACK,
    "jax.debug.callback": _CALLBACK._replace(recompiles="never", compares_by_value=False),
    "jax.numpy.piecewise": HigherOrder(
        ("x", "condlist", "funclist"),
        {"funclist": ("x", OPERANDS)},
        compares_by_value=True,
        is_exclusive=True,
    ),
    "jax.experimental.ode.odeint": HigherOrder(
        ("func", "y0", "t"), {"func": ("y0", ARRAY, OPERANDS)}, compares_by_value=True
    ),
    **dict.fromkeys(within("jax.scipy.sparse.linalg", "bicgstab cg gmres"), _LINEAR_SOLVER),
    "jax.scipy.optimize.minimize": HigherOrder(
        ("fun", "x0"), {"fun": ("x0",)}, recompiles="always", gives="unknown"
    ),
    "diffrax.diffeqsolve": HigherOrder(
        ("terms", "solver", "t0", "t1", "dt0", "y0", "args"),
        {"terms.vector_field": (ARRAY, "y0", ANYTHING)},
        recompiles="never",
        gives="unknown",
        jit="equinox.filter_jit",
    ),
    **dict.fromkeys(
        within("optimistix", "fixed_point least_squares minimise root_find"), _OPTIMISTIX
    ),
    **dict.fromkeys(within("scipy.optimize", "least_squares minimize root"), on_host("fun")),
    **dict.fromkeys(within("scipy.optimize", "bisect brentq curve_fit"), on_host("f")),
    **dict.fromkeys(within("scipy.optimize", "fmin_l_bfgs_b fsolve newton"), on_host("func")),
    "scipy.integrate.solve_ivp": on_host("fun"),
    **dict.fromkeys(within("scipy.integrate", "odeint quad"), on_host("func")),
    **dict.fromkeys(within("timeit", "repeat timeit"), _TIMER),
    "builtins.map": plain("function", function=(ANYTHING,))._replace(repeats=True),
}

TREE_MAPS = frozenset({"jax.tree.map", "jax.tree_util.tree_map", "jax.tree_map"})
TREE_LEAVES = frozenset({"jax.tree.leaves", "jax.tree_util.tree_leaves", "jax.tree_leaves"})
