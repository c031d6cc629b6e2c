"""What libraries promise about when, and under what, they run the user's code."""

import os
from collections.abc import Iterable

from jaxlint.knowledge.names import within, words

TRACER_TYPES = within("jax.core jax._src.core jax.interpreters.partial_eval", "Tracer") | {
    "jax.interpreters.partial_eval.DynamicJaxprTracer",
    "jax.interpreters.batching.BatchTracer",
    "jax.interpreters.ad.JVPTracer",
}
TRACER_CHECKS = within("jax.core jax._src.core", "is_concrete")
"""Code that asks these, or `isinstance` of those types, treats tracers in a way of its own."""

TRACE_STATES = within("jax.core jax._src.core", "trace_ctx")
"""Code that reads one of these knows whether a trace is running, and is trusted likewise."""

ERROR_CATCHERS = words("contextlib.suppress pytest.raises numpy.testing.assert_raises")
"""Context managers, or functions of a callable, that expect an error."""
ERROR_CATCHING_METHODS = words(
    """assertRaises assertRaisesRegex assertRaisesRegexp assertRaisesWithLiteralMatch
    assertRaisesWithPredicateMatch"""
)
"""The same among the methods of `unittest.TestCase`, and of Abseil's."""
CATCHES_TRACING_ERRORS = within(
    "builtins", "BaseException Exception IndexError RuntimeError TypeError ValueError"
)
"""The built-in bases of what JAX raises."""
JAX_ERRORS = ("jax.errors.", "jax.core.", "jax._src.", "flax.errors.")
UPDATE_ERRORS = within("builtins", "AttributeError IndexError")
"""What `x.at[i].set(v)` raises for what is no JAX array, and for too many indices."""

IMPORT_ERRORS = within("builtins", "ImportError ModuleNotFoundError")

MEMOISERS = within("functools", "cache cached_property lru_cache") | within(
    "cachetools", "cached cachedmethod"
)
"""Decorators under which a function runs once for each argument."""

LAUNCHERS = words(
    "absl.app.run fire.Fire typer.run tyro.cli jsonargparse.CLI asyncio.to_thread"
) | words("atexit.register threading.Thread")
"""They call the function that they are given once, outside any trace."""
SPAWNERS = words("multiprocessing.Process")
"""They call it once in a new process, whose compiles no other call could use."""

ENTRY_POINTS = words("click.command click.group hydra.main")
"""They return a decorator, whose function then runs in the same way."""
PLAIN_DECORATORS = words("click.argument click.option gin.configurable loguru.logger.catch")
"""They compile nothing, though they may change the arguments."""

LAUNCHING_METHODS = words("set_defaults")
"""A function that a parser of `argparse` gets by one is a subcommand, and runs in the same way."""

POOLS = words("concurrent.futures.ThreadPoolExecutor multiprocessing.pool.ThreadPool")
"""Their `map` calls a function for each item, and `submit` once, outside any trace."""

REPEATERS = {
    "emcee.EnsembleSampler": (2, "log_prob_fn"),
    "iminuit.Minuit": (0, "fcn"),
    "matplotlib.animation.FuncAnimation": (1, "func"),
    "numpy.apply_along_axis": (0, "func1d"),
    "numpy.vectorize": (0, "pyfunc"),
    "scipy.sparse.linalg.LinearOperator": (1, "matvec"),
}
"""They, or what they make, call this argument again and again with data from the host."""

WEB_APPLICATIONS = within("fastapi", "APIRouter FastAPI") | within("flask", "Blueprint Flask")
ROUTING_METHODS = words("get post put route")
"""Each gives a decorator, whose function is then called for every request, outside any trace."""
PER_REQUEST = within("flask", "g request session")
"""Globals that stand for another object in each request."""

MODEL_PRIMITIVES = within("numpyro", "param sample")
"""A function that calls one is a model, which inference traces. Under a trace they give tracers."""

STREAM_TYPES = within("collections.abc typing", "Generator Iterator") | {
    "torch.utils.data.DataLoader",
    "tensorflow.data.Dataset",
}
"""A function that takes one of these feeds on data from the host."""

WAITING_METHODS = words("block_until_ready item tolist")
BLOCKER = "jax.block_until_ready"
"""It gives back the very arrays that it has waited for."""
WAITING_FUNCTIONS = frozenset({BLOCKER, "jax.device_get"})
"""They return once the array has been computed. The functions give a tracer back as it is."""
EFFECTS_BARRIER = "jax.effects_barrier"
"""It waits for calls to the host, and for no other work."""
STAGED_PRINT = "jax.debug.print"
"""It fills in its first argument on every run, from the others."""

HOST_CALLBACKS = within("jax.debug", "callback print") | words(
    "equinox.error_if jax.experimental.io_callback jax.pure_callback"
)
"""On the CPU backend, a jit that calls one, and whose inputs are ready, runs to its end."""

LONG_OPERATIONS = (
    within("jax.numpy", "argsort dot einsum matmul sort tensordot")
    | within("jax.numpy.fft", "fft fft2 fftn ifft rfft")
    | within("jax.numpy.linalg", "cholesky det eigh inv lstsq matrix_power pinv solve")
    | within("jax.lax", "fori_loop scan while_loop")
)
"""Outside jit they return before their work is done, and that is often worth timing."""

ONLY_LABEL = within("jax", "named_scope profiler.StepTraceAnnotation profiler.TraceAnnotation")
"""Context managers that give a name to what runs inside them, and wait for none of it."""

RUNS_AHEAD_OPTION = "jax_cpu_enable_async_dispatch"
"""With it off, a jitted call on the CPU returns once its work is done."""
SLEEPERS = words("asyncio.sleep time.sleep")

MOST_IN_FLIGHT = 32
"""On the CPU backend, a jitted call waits until fewer than this many others are still to run."""


def is_test_file(filename: str, names: Iterable[str]) -> bool:
    """Whether pytest would find tests among the `names` of a file, or it is there for them."""
    folder, basename = os.path.split(filename)
    stem = basename.removesuffix(".py")
    is_collected = stem.startswith("test_") or stem.endswith("_test")
    has_tests = is_collected and any(name.lower().startswith(TEST_PREFIX) for name in names)
    return has_tests or basename == TEST_SET_UP or os.path.basename(folder) in ("test", "tests")


TEST_FRAMEWORKS = words("pytest unittest unittest.TestCase") | within(
    "absl.testing", "absltest parameterized"
)
TEST_PREFIX = "test"
"""pytest and unittest call the functions in those files that begin so."""
TEST_SET_UP = "conftest.py"
TEST_HOOKS = words("pytest_configure pytest_sessionstart")
"""pytest calls these functions of that file before any test."""
