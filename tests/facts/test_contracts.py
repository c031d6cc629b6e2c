"""`jaxlint.knowledge.contracts`, measured on the installed libraries."""

import argparse
import asyncio
import collections.abc
import contextlib
import functools
import inspect
import subprocess
import sys
import unittest

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import contracts
from tests.facts.samples import each, is_tracer, resolve, under_jit, works

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def fail():
    raise ValueError("bad")


@each(contracts.TRACER_TYPES)
def test_a_tracer_type_is_one(name):
    assert issubclass(resolve(name), jax.core.Tracer)


@each(contracts.TRACER_CHECKS)
def test_a_check_tells_a_tracer_from_an_array(name):
    assert resolve(name)(jnp.ones(1)) and not under_jit(resolve(name), np.ones(1))


@each(contracts.TRACE_STATES)
def test_a_state_tells_whether_a_trace_is_running(name):
    seen = []
    jax.make_jaxpr(lambda: seen.append(type(resolve(name).trace)))()
    assert seen != [type(resolve(name).trace)]


@each(contracts.ERROR_CATCHERS)
def test_a_catcher_swallows_the_error(name):
    def guarded():
        with resolve(name)(ValueError):
            fail()

    assert works(guarded)


@each(contracts.ERROR_CATCHING_METHODS)
def test_a_catching_method_swallows_the_error(name):
    is_abseils = name.startswith("assertRaisesWith")
    case = resolve("absl.testing.absltest.TestCase")() if is_abseils else unittest.TestCase()
    if not hasattr(case, name):
        pytest.skip(f"{name} is not in this version of Python")
    match = () if name == "assertRaises" else (bool,) if "Predicate" in name else ("bad",)
    assert works(lambda: getattr(case, name)(ValueError, *match, fail))


@each(contracts.CATCHES_TRACING_ERRORS)
def test_a_built_in_class_catches_a_mistake_with_jit(name):
    def use_after_donating():
        x = jnp.ones(2)
        jax.jit(lambda x: x + 1, donate_argnums=0)(x)
        np.asarray(x)

    mistake = {
        "builtins.IndexError": lambda: under_jit(lambda x: x[x > 0], np.ones(2)),
        "builtins.RuntimeError": use_after_donating,
        "builtins.ValueError": lambda: jax.jit(lambda x: 0, static_argnums=0)([]),
    }.get(name, lambda: under_jit(bool, 1))
    with pytest.raises(resolve(name)):
        mistake()


@each(contracts.JAX_ERRORS)
def test_a_module_holds_errors_about_tracing(name):
    example = {
        "flax.errors.": "TraceContextError",
        "jax._src.": "errors.ConcretizationTypeError",
        "jax.core.": "InconclusiveDimensionOperation",
        "jax.errors.": "ConcretizationTypeError",
    }
    assert issubclass(resolve(name + example[name]), Exception)


@each(contracts.IMPORT_ERRORS)
def test_a_missing_module_raises(name):
    with pytest.raises(resolve(name)):
        __import__("a_module_that_is_not_there")


@each(contracts.MEMOISERS)
def test_a_memoiser_runs_its_function_once(name):
    options = {"cached": [{}], "cachedmethod": [lambda self: self.memo]}.get(name.split(".")[1])
    decorate, runs = resolve(name)(*options) if options else resolve(name), []

    class Holder:
        def __init__(self):
            self.memo = {}

        @decorate
        def value(self):
            return runs.append(True) or len(runs)

    holder = Holder()
    assert [each() if callable(each) else each for each in (holder.value, holder.value)] == [1, 1]


def launch(name, function, monkeypatch):
    launcher = resolve(name)
    monkeypatch.setattr(sys, "argv", ["program"])
    if name.endswith(("Process", "Thread")):
        launcher(target=function).run()  # It is what `start` runs, in the new process or thread.
    elif name == "asyncio.to_thread":
        asyncio.run(launcher(function))
    else:
        with contextlib.suppress(SystemExit):
            launcher(function)


@each(contracts.SPAWNERS | contracts.LAUNCHERS - {"absl.app.run", "atexit.register"})
def test_a_launcher_calls_its_function_once_outside_any_trace(name, monkeypatch):
    seen = []

    def main():
        seen.append(is_tracer(jnp.sin(1.0)))

    launch(name, main, monkeypatch)
    assert seen == [False]


@each(contracts.LAUNCHERS & {"absl.app.run", "atexit.register"})
def test_a_launcher_that_owns_the_process_calls_its_function_once(name):
    script = f"import pkgutil; pkgutil.resolve_name('{name}')(lambda *argv: print('called'))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "called\n", done.stderr


@each(contracts.ENTRY_POINTS)
def test_an_entry_point_runs_once_outside_any_trace(name, tmp_path):
    options = "invoke_without_command=True" if name == "click.group" else ""
    script = tmp_path / "program.py"
    script.write_text(
        f"import jax, {name.partition('.')[0]}\n"
        f"@{name}({'version_base=None' if name == 'hydra.main' else options})\n"
        "def go(*config):\n"
        "    print(isinstance(jax.numpy.sin(1.0), jax.core.Tracer))\n"
        "go()\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert [line for line in done.stdout.split() if line in ("True", "False")] == ["False"]


@each(contracts.PLAIN_DECORATORS)
def test_a_plain_decorator_traces_nothing(name):
    def is_staged():
        return is_tracer(jnp.sin(1.0))

    decorate = resolve(name)("--size") if name.startswith("click.") else resolve(name)
    assert decorate(is_staged)() is False


@each(contracts.MODEL_PRIMITIVES)
def test_inference_traces_a_model_and_its_primitives_give_tracers(name):
    numpyro, seen = resolve("numpyro"), []
    argument = numpyro.distributions.Normal() if name.endswith("sample") else 1.0

    def model():
        seen.append(is_tracer(resolve(name)("x", argument)))
        numpyro.factor("fit", 0.0)

    guide = numpyro.infer.autoguide.AutoNormal(model) if name.endswith("sample") else lambda: None
    svi = numpyro.infer.SVI(model, guide, numpyro.optim.SGD(0.1), numpyro.infer.Trace_ELBO())
    under_jit(svi.update, svi.init(jax.random.key(0)))
    assert seen[-1]


# PyTorch and TensorFlow are too large to install for one name each.
@each(name for name in contracts.STREAM_TYPES if not name.startswith(("torch", "tensorflow")))
def test_a_stream_cannot_be_traced(name):
    stream = (x for x in [np.ones(1)])
    assert isinstance(stream, resolve(name)) and isinstance(stream, collections.abc.Iterator)
    with pytest.raises(TypeError):
        under_jit(lambda given: None, stream)


@functools.cache
def long_work():
    def work(x):
        return jax.lax.fori_loop(0, 30, lambda _, y: jnp.sin(y @ x), x).sum()

    return functools.partial(jax.jit(work), jnp.ones((300, 300)))


@each(contracts.WAITING_METHODS)
def test_a_method_waits(name):
    result = long_work()()
    getattr(result, name)()
    assert result.is_ready()


@each(contracts.WAITING_FUNCTIONS)
def test_a_function_waits(name):
    result = long_work()()
    resolve(name)(result)
    assert result.is_ready()
    assert is_tracer(under_jit(resolve(name), np.ones(2)))


def test_blocking_gives_back_the_very_array():
    array = jnp.ones(2)
    assert resolve(contracts.BLOCKER)(x={"k": array})["k"] is array


@each(contracts.HOST_CALLBACKS)
def test_a_jit_that_calls_the_host_returns_once_it_is_done(name):
    def work(x):
        total = long_work().func(x)
        arguments = {
            "callback": (abs, total),
            "error_if": (total, jnp.isnan(total), "lost"),
            "print": ("{}", total),
        }.get(name.rpartition(".")[2], (abs, total, total))
        result = resolve(name)(*arguments)
        return total if result is None else result

    jitted = jax.jit(work)
    assert all(jitted(*long_work().args).is_ready() for _ in range(3))


def test_the_barrier_waits_for_work_that_has_an_effect():
    heard = []
    jax.jit(lambda: jax.debug.callback(heard.append, long_work()()))()
    resolve(contracts.EFFECTS_BARRIER)()
    assert len(heard) == 1


def test_the_barrier_waits_for_no_other_work():
    def is_ready_after_it():
        result = long_work()()
        resolve(contracts.EFFECTS_BARRIER)()
        is_ready = result.is_ready()
        result.block_until_ready()
        return is_ready

    assert not all(is_ready_after_it() for _ in range(20))


def test_pytest_collects_test_files_and_test_functions(tmp_path):
    names = ["test_a.py", "b_test.py", "latest.py", "testing.py"]
    for name in names:
        (tmp_path / name).write_text(f"def {contracts.TEST_PREFIX}_it(): pass\ndef check(): pass\n")
    (tmp_path / "test_model.py").write_text("def check(): pass\n")
    assert not contracts.is_test_file("test_model.py", ["check"])
    command = [sys.executable, "-m", "pytest", "--co", "-q", "--disable-plugin-autoload"]
    found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split()
    expected = {f"{name}::test_it" for name in names if contracts.is_test_file(name, ["test_it"])}
    assert {line for line in found if "::" in line} == expected != set()


@each(contracts.TEST_FRAMEWORKS)
def test_a_framework_has_test_cases_or_fixtures(name):
    found = resolve(name)
    is_case = inspect.isclass(found) and issubclass(found, unittest.TestCase)
    assert is_case or hasattr(found, "TestCase") or hasattr(found, "fixture")


@each(contracts.POOLS)
def test_a_pool_maps_in_this_process_and_outside_any_trace(name):
    def staging(item):
        seen.append(is_tracer(jnp.sin(1.0)))

    seen = []
    with resolve(name)(1) as pool:
        jax.make_jaxpr(lambda: list(pool.map(staging, range(2))))()
        jax.make_jaxpr(lambda: pool.submit(staging, 0).result() if hasattr(pool, "submit") else 0)()
    assert seen[1:] and not any(seen)


# The arguments before the function, further options, and what puts the result to work.
REPEATING = {
    "EnsembleSampler": lambda: ([2, 1], {}, lambda made: made.run_mcmc([[0.0], [1.0]], 2)),
    "Minuit": lambda: ([], {"x": 1.0}, lambda made: made.migrad()),
    "FuncAnimation": lambda: (
        [resolve("matplotlib.figure.Figure")(figsize=(1, 1))],
        {"frames": 3},
        lambda made: made.to_jshtml(),
    ),
    "apply_along_axis": lambda: ([], {"axis": 0, "arr": np.eye(3)}, len),
    "vectorize": lambda: ([], {}, lambda made: made(np.ones(3))),
    "LinearOperator": lambda: ([(1, 1)], {}, lambda made: made @ np.ones((1, 3))),
}


@each(contracts.REPEATERS)
@pytest.mark.parametrize("by_keyword", [False, True])
def test_a_repeater_calls_its_function_again_and_again_with_host_data(name, by_keyword):
    def function(x):
        seen.append(x)
        return float(np.sum(x)) ** 2

    seen, (position, keyword) = [], contracts.REPEATERS[name]
    args, options, run = REPEATING[name.rpartition(".")[2]]()
    make = functools.partial(resolve(name), *args, **options)
    run(make(**{keyword: function}) if by_keyword else make(function))
    assert len(args) == position
    assert len(seen) >= 3 and not any(isinstance(each, jax.Array) for each in seen)


def test_only_so_many_jitted_calls_are_ever_under_way():
    slow, matrix = jax.jit(lambda x: x @ x @ x), jnp.eye(400)
    results = [slow(matrix) for _ in range(4 * contracts.MOST_IN_FLIGHT)]
    assert sum(not each.is_ready() for each in results) <= contracts.MOST_IN_FLIGHT + 1


@each(contracts.ONLY_LABEL)
def test_a_label_waits_for_nothing(name):
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 200, lambda _, y: y @ x, x))
    matrix = slow(jnp.eye(400)).block_until_ready()
    with resolve(name)("step"):
        result = slow(matrix)
    assert not result.is_ready()


@each(contracts.LONG_OPERATIONS)
def test_a_long_operation_returns_before_it_is_done(name):
    matrix = jnp.eye(400) + 0.001
    arguments = {
        **dict.fromkeys(("dot", "lstsq", "matmul", "solve", "tensordot"), lambda x: (x, x)),
        "einsum": lambda x: ("ij,jk", x, x),
        "fori_loop": lambda x: (0, 2, repeat, x),
        "matrix_power": lambda x: (x, 3),
        "scan": lambda x: (keep, x, x),
        "while_loop": lambda x: (is_large, jnp.sin, x),
    }.get(name.rpartition(".")[2], lambda x: (x,))
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 20, lambda _, y: jnp.sin(y @ x), x) + x)

    def is_ready():
        """Its input is still being computed, so the answer does not rest on its own speed."""
        result = jax.tree.leaves(resolve(name)(*arguments(slow(matrix))))[0]
        ready = result.is_ready()
        result.block_until_ready()
        return ready

    assert not all(is_ready() for _ in range(5))


def repeat(_, value):
    return value


def keep(carry, _):
    return carry, None


def is_large(value):
    return value[0, 0] > 0.5


@each(contracts.LAUNCHING_METHODS)
def test_a_parser_keeps_a_subcommand_and_does_not_call_it(name):
    parser = argparse.ArgumentParser()
    getattr(parser, name)(func=pytest.fail)
    assert parser.parse_args([]).func is pytest.fail


def test_without_running_ahead_a_call_returns_once_it_is_done():
    script = (
        "import jax\n"
        f"jax.config.update('{contracts.RUNS_AHEAD_OPTION}', False)\n"
        "slow = jax.jit(lambda x: jax.lax.fori_loop(0, 30, lambda _, y: y @ x, x))\n"
        "print(all(slow(jax.numpy.eye(300)).is_ready() for _ in range(3)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr


@each(contracts.SLEEPERS)
def test_a_sleeper_takes_a_time_and_gives_nothing(name):
    result = resolve(name)(0.0)
    assert (asyncio.run(result) if inspect.iscoroutine(result) else result) is None


@each(contracts.WEB_APPLICATIONS)
def test_a_route_calls_its_function_for_each_request_outside_any_trace(name):
    seen, is_flask = [], name.startswith("flask.")
    app = resolve("flask.Flask")(__name__) if is_flask else resolve("fastapi.FastAPI")()
    arguments = {"flask.Blueprint": ("part", __name__), "fastapi.APIRouter": ()}
    part = resolve(name)(*arguments[name]) if name in arguments else app

    def handle():
        seen.append(is_tracer(jnp.sin(1.0)))
        return "done"

    methods = sorted(contracts.ROUTING_METHODS - (set() if is_flask else {"route"}))
    for method in methods:
        getattr(part, method)(f"/{method}")(handle)
    if part is not app:
        (app.register_blueprint if is_flask else app.include_router)(part)
    client = app.test_client() if is_flask else resolve("fastapi.testclient.TestClient")(app)
    for method in methods * 2:
        getattr(client, method.replace("route", "get"))(f"/{method}")
    assert seen == [False] * 2 * len(methods)


@each(contracts.PER_REQUEST)
def test_a_global_stands_for_another_object_in_each_request(name):
    app, seen = resolve("flask.Flask")(__name__), []
    for _ in range(2):
        with app.test_request_context():
            seen.append(resolve(name)._get_current_object())
    assert seen[0] is not seen[1]


def test_the_errors_of_an_update():
    raised = set()
    for array in np.ones(2), jnp.ones(2):
        with pytest.raises((AttributeError, IndexError)) as caught:
            array.at[0, 0].set(1.0)
        raised.add(f"builtins.{caught.type.__name__}")
    assert raised == contracts.UPDATE_ERRORS
