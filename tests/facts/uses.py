"""A valid call of each function that takes a callable.

`spy(path, body)` stands where a callable goes, under the name that the row gives that place."""

import time

import jax
import jax.numpy as jnp
import numpy as np

from tests.facts.samples import resolve

# The length of its last axis tells a body which argument it has been given.
STATE = np.ones(2, np.float32)
ROWS = np.ones((2, 3), np.float32)
OPERAND = np.ones(5, np.float32)
KEY = np.zeros(2, np.uint32)
MODULE = "the running module"


def call(*args, **kwargs):
    return args, kwargs


def grow(state, *rest):
    return state + 1


def shrink(state, *rest):
    return state - 1


def halve(state, *rest):
    return state / 2


def cost(state, *rest):
    return ((state - 2) ** 2).sum()


def is_small(state):
    return state[0] < 3


def step(carry, row):
    return carry + 1, row


def counted(i, state):
    return state + 1


def decay(t, y, args):
    return -y


def add(a, b):
    return a + b


def on_module(body):
    return lambda module, *args: body(*args)


grow_on, shrink_on, is_small_on, cost_on = map(on_module, (grow, shrink, is_small, cost))


def keep_second(first, second):
    return second


def like(array):
    return jax.ShapeDtypeStruct(array.shape, array.dtype)


def _diffeqsolve(spy):
    diffrax = resolve("diffrax")
    term = diffrax.ODETerm(spy("terms.vector_field", decay))
    return call(term, diffrax.Euler(), 0.0, 1.0, 0.5, STATE)


def _diffeqsolve_with_more(spy):
    diffrax = resolve("diffrax")
    terms = [diffrax.ODETerm(spy(f"terms.terms[{i}].vector_field", decay)) for i in range(2)]
    return call(
        *(diffrax.MultiTerm(*terms), diffrax.Euler(), 0.0, 1.0, 0.5, STATE),
        saveat=diffrax.SaveAt(t1=True, fn=spy("saveat.fn", decay)),
        event=diffrax.Event(spy("event.cond_fn", lambda t, y, args: y[0] < 0)),
    )


def _optimistix(solver, body):
    return lambda spy: call(
        spy("fn", body), resolve(f"optimistix.{solver}")(0.1, 0.1), STATE, throw=False
    )


def _nap():
    time.sleep(0.001)


# By the last two parts of the name, or else by the last.
USES = {
    "scan": lambda spy: call(spy("f", step), STATE, ROWS),
    "cond": lambda spy: call(True, spy("true_fun", grow), spy("false_fun", shrink), OPERAND),
    "switch": lambda spy: call(0, [spy("branches", grow), spy("branches", shrink)], OPERAND),
    "while_loop": lambda spy: call(spy("cond_fun", is_small), spy("body_fun", grow), STATE),
    "fori_loop": lambda spy: call(0, 2, spy("body_fun", counted), STATE),
    "nd_loop": lambda spy: call(2, spy("body_fun", counted), STATE),
    "map": lambda spy: call(spy("f", grow), ROWS),
    "builtins.map": lambda spy: call(spy("function", grow), ROWS),
    "associative_scan": lambda spy: call(spy("fn", add), ROWS),
    "jvp": lambda spy: call(spy("fun", grow), (OPERAND,), (OPERAND,)),
    "piecewise": lambda spy: call(
        STATE, [STATE > 0], [spy("funclist", grow), spy("funclist", shrink)], OPERAND
    ),
    "ode.odeint": lambda spy: call(spy("func", halve), STATE, jnp.arange(3.0), OPERAND),
    "optimize.minimize": lambda spy: call(spy("fun", cost), STATE, method="BFGS"),
    "debug.callback": lambda spy: call(spy("callback", grow), OPERAND),
    "linen.cond": lambda spy: call(
        True, spy("true_fun", grow_on), spy("false_fun", shrink_on), MODULE, OPERAND
    ),
    "linen.switch": lambda spy: call(
        0, [spy("branches", grow_on), spy("branches", shrink_on)], MODULE, OPERAND
    ),
    "linen.while_loop": lambda spy: call(
        spy("cond_fn", is_small_on), spy("body_fn", grow_on), MODULE, STATE
    ),
    "linen.jvp": lambda spy: call(spy("fn", grow_on), MODULE, (OPERAND,), (OPERAND,), {}),
    "nnx.eval_shape": lambda spy: call(spy("f", grow), OPERAND),
    "nnx.vjp": lambda spy: call(spy("f", grow), OPERAND, graph=False),
    "nnx.jvp": lambda spy: call(spy("f", grow), (OPERAND,), (OPERAND,), graph=False),
    "print_saved_residuals": lambda spy: call(spy("f", grow), OPERAND),
    "linear_call": lambda spy: call(spy("fun", keep_second), keep_second, STATE, OPERAND),
    "scatter_apply": lambda spy: call(
        STATE, np.zeros(1, int), spy("func", grow), jax.lax.ScatterDimensionNumbers((), (0,), (0,))
    ),
    "make_array_from_callback": lambda spy: call(
        STATE.shape, jnp.ones(1).sharding, spy("data_callback", STATE.__getitem__)
    ),
    "mask_indices": lambda spy: call(2, spy("mask_func", grow)),
    "funm": lambda spy: call(np.eye(2, dtype=np.float32), spy("func", grow)),
    "custom_root": lambda spy: call(
        spy("f", shrink), STATE, spy("solve", keep_second), keep_second
    ),
    "custom_linear_solve": lambda spy: call(spy("matvec", halve), STATE, spy("solve", keep_second)),
    "reduce": lambda spy: call(ROWS, np.float32(0), spy("computation", add), (0,)),
    "reduce_window": lambda spy: call(
        ROWS, np.float32(0), spy("computation", add), (2, 1), (1, 1), "VALID"
    ),
    "jet": lambda spy: call(spy("fun", grow), (OPERAND,), ([OPERAND],)),
    "linear_transpose": lambda spy: call(spy("fun", halve), OPERAND),
    "apply_along_axis": lambda spy: call(spy("func1d", grow), 1, ROWS),
    "apply_over_axes": lambda spy: call(spy("func", grow), ROWS, [0]),
    "fromfunction": lambda spy: call(spy("function", grow), (2,)),
    "filter_closure_convert": lambda spy: call(spy("fn", grow), OPERAND),
    "filter_jvp": lambda spy: call(spy("fn", grow), (OPERAND,), (OPERAND,)),
    "filter_pure_callback": lambda spy: call(
        spy("callback", grow), OPERAND, result_shape_dtypes=like(OPERAND)
    ),
    "FunctionLinearOperator": lambda spy: call(spy("fn", halve), like(STATE)),
    "JacobianLinearOperator": lambda spy: call(spy("fn", halve), STATE),
    "minimize_scalar": lambda spy: call(spy("fun", np.square)),
    "root_scalar": lambda spy: call(spy("f", shrink), bracket=(0, 3)),
    "basinhopping": lambda spy: call(spy("func", cost), STATE, niter=1),
    "differential_evolution": lambda spy: call(spy("func", cost), [(0, 3)], maxiter=1),
    "fmin": lambda spy: call(spy("func", cost), STATE, disp=False),
    "diffeqsolve": _diffeqsolve,
    "optimistix.fixed_point": _optimistix("FixedPointIteration", halve),
    "optimistix.least_squares": _optimistix("GaussNewton", shrink),
    "optimistix.minimise": _optimistix("BFGS", cost),
    "optimistix.root_find": _optimistix("Newton", shrink),
    "curve_fit": lambda spy: call(spy("f", add), OPERAND, OPERAND, [1.0]),
    "fmin_l_bfgs_b": lambda spy: call(spy("func", cost), STATE, approx_grad=True),
    "solve_ivp": lambda spy: call(spy("fun", add), (0, 1), STATE),
    "integrate.odeint": lambda spy: call(spy("func", add), STATE, [0, 1]),
    "quad": lambda spy: call(spy("func", grow), 0, 1),
}
for _names, _use in {
    "closure_convert estimate_cost eval_shape filter_eval_shape filter_vjp linearize vjp": (
        lambda spy: call(spy("fun", grow), OPERAND)
    ),
    "linen.grad linen.value_and_grad linen.vjp": lambda spy: call(
        spy("fn", cost_on), MODULE, OPERAND
    ),
    "io_callback pure_callback": lambda spy: call(spy("callback", grow), like(OPERAND), OPERAND),
    "bicgstab cg gmres": lambda spy: call(spy("A", halve), STATE),
    "least_squares root": lambda spy: call(spy("fun", shrink), STATE),
    "bisect brentq": lambda spy: call(spy("f", shrink), 0.0, 3.0),
    "fsolve leastsq newton": lambda spy: call(spy("func", shrink), 2.0),
    "repeat timeit": lambda spy: call(spy("stmt", _nap), number=2),
}.items():
    USES |= dict.fromkeys(_names.split(), _use)

FURTHER_USES = {"diffrax.diffeqsolve": [_diffeqsolve_with_more]}


def entry(table, name):
    parts = name.split(".")
    for key in (name, ".".join(parts[-2:]), parts[-1]):
        if key in table:
            return table[key]
    raise LookupError(f"no valid use of {name} is known")


def invoke(name, args, kwargs):
    def direct(module=None):
        result = resolve(name)(*[module if each is MODULE else each for each in args], **kwargs)
        return list(result) if name == "builtins.map" else result

    if name.startswith("equinox.internal."):
        kwargs = {"kind": "lax", **kwargs}
    if name.startswith("flax.linen."):
        return resolve("flax.linen.apply")(direct, resolve("flax.linen.Dense")(1))({})
    if name.startswith("haiku."):  # While it initialises, Haiku runs the first pass by itself.
        return resolve("haiku.transform")(direct).apply({}, None)
    if name.startswith("numpyro."):
        return resolve("numpyro.handlers.seed")(direct, 0)()
    return direct()
