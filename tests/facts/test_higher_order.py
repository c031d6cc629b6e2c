"""`jaxlint.knowledge.higher_order`: every field of every row, measured."""

import functools
import inspect
import operator
import time

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlint.knowledge import higher_order
from jaxlint.knowledge.higher_order import ANYTHING, ARRAY, HIGHER_ORDER, OPERANDS, HigherOrder
from jaxlint.knowledge.wrappers import WRAPPERS
from tests.facts.compiles import compiles, compiles_again
from tests.facts.samples import (
    VERSION,
    arrays_in,
    each,
    is_concrete,
    is_tracer,
    positional_parameters,
    resolve,
    under_jit,
    works,
)
from tests.facts.uses import FURTHER_USES, OPERAND, USES, entry, invoke

pytestmark = pytest.mark.filterwarnings("ignore")

MEASURED = set()
SLOW_NAMES = ("flax.", "jax.scipy.", "jax.experimental.ode")


def measures(*fields, where=lambda row: True):
    MEASURED.update(fields)
    return each((name for name, row in HIGHER_ORDER.items() if where(row)), SLOW_NAMES)


def run(name, spy):
    result = invoke(name, *entry(USES, name)(spy))
    jax.effects_barrier()
    return result


def as_it_is(path, body):
    return body


def anew(path, body):
    return lambda *args, **kwargs: body(*args, **kwargs)


def watching(note):
    """`note(path, args, result)` hears of each call of each callable."""

    def spy(path, body):
        def watched(*args, **kwargs):
            args = args or tuple(kwargs.values())[:3]  # diffrax names `t`, `y` and `args`.
            result = body(*args)
            note(path, args, result)
            return result

        watched.path = path
        return watched

    return spy


def follow(arguments, path):
    head, *parts = path.replace("[", ".").replace("]", "").split(".")
    held = arguments[head]
    for part in parts:
        # `SaveAt` keeps its `fn` in a part of its own.
        held = held[int(part)] if part.isdigit() else getattr(getattr(held, "subs", held), part)
    return held if isinstance(held, list) else [held]


@measures("parameters", where=lambda row: row.parameters != ("function",))
def test_parameter_names(name):
    expected, declared = HIGHER_ORDER[name].parameters, inspect.signature(resolve(name)).parameters
    keywords = {key for key, each in declared.items() if each.kind is each.KEYWORD_ONLY}
    positional = tuple(key for key in expected if key not in keywords)
    assert positional == tuple(declared)[: len(positional)] == expected[: len(positional)]


def expected_operands(receives, arguments):
    for source in receives:
        if source.startswith("*"):
            yield from arguments[source[1:]]
        elif source != ANYTHING:
            yield {ARRAY: ARRAY, OPERANDS: OPERAND}.get(source, arguments.get(source))


@measures("bodies")
def test_where_the_callables_go_and_what_they_are_given(name):
    row, called = HIGHER_ORDER[name], set()
    for use in (entry(USES, name), *FURTHER_USES.get(name, ())):
        calls = []
        args, kwargs = use(watching(lambda path, given, _, to=calls: to.append((path, given))))
        arguments = dict(zip(row.parameters, args, strict=False)) | kwargs
        invoke(name, args, kwargs)
        jax.effects_barrier()
        for path, received in calls:
            called.add(path)
            assert {each.path for each in follow(arguments, path)} == {path}
            expected = list(expected_operands(row.bodies[path], arguments))
            assert len(received) == len(expected) or ANYTHING in row.bodies[path]
            for value, source in zip(received[: len(expected)], expected, strict=True):
                if source is ARRAY:
                    assert isinstance(value, jax.Array)
                elif hasattr(source, "shape"):  # A body may get one element at a time.
                    assert np.shape(value)[-1:] in (source.shape[-1:], ())
    assert called == row.bodies.keys()


@measures("runs")
def test_under_what_a_callable_runs(name):
    def observe(action):
        seen = []

        def note(path, args, result):
            seen.append((is_concrete(jnp.sin(1.0)), all(map(is_concrete, arrays_in(args)))))

        action(lambda: run(name, watching(note)))
        jax.effects_barrier()
        return seen

    def jitted(function):
        works(jax.jit(lambda: jax.tree.map(jnp.asarray, arrays_in(function()))))

    eager = observe(operator.call)
    if not all(constants for constants, _ in eager):
        kind = "staged"
    elif not all(arguments for _, arguments in eager):
        kind = "mapped"
    elif name.startswith(("scipy.", "timeit.")):
        kind = "host"  # They know nothing of JAX, and read what the callable returns.
    else:
        kind = "host" if all(constants for constants, _ in observe(jitted)) else "plain"
    assert kind == HIGHER_ORDER[name].runs


def passes(name):
    """For each callable, what it was given and what it gave each time that its code ran."""
    found = {}

    def note(path, args, result):
        def keep(given, gave):
            found.setdefault(path, []).append((given, gave))

        values = arrays_in(args), arrays_in(result)
        has_callbacks = HIGHER_ORDER[name].runs != "plain" and not name.endswith(".jet")
        if any(map(is_tracer, arrays_in(values))) and has_callbacks:
            jax.debug.callback(keep, *values)
        else:
            keep(*values)

    run(name, watching(note))
    return found


# Each of these evaluates one function at many points, where the same random numbers are wanted
# every time, and so its row does not say that it repeats.
def is_one_function(name):
    solvers = ("diffrax.", "lineax.", "optimistix.", "jax.scipy.", "jax.lax.custom_")
    over_elements = ("associative_scan", "piecewise", "reduce", "reduce_window", "fromfunction")
    others = ("ode.odeint", "scatter_apply")
    is_map = name.endswith((".lax.map", "haiku.map", "apply_along_axis"))
    return name.startswith(solvers) or name.endswith((*over_elements, *others)) or is_map


@measures("repeats", "carry")
def test_whether_it_repeats_and_what_it_carries(name):
    row = HIGHER_ORDER[name]
    if is_one_function(name):
        assert (row.repeats, row.carry) == (False, None)
        return
    last = list(row.bodies)[-1]
    ran = passes(name).get(last, [])
    assert (len(ran) > 1) == row.repeats
    carried = None
    if row.repeats and row.runs == "staged":
        (_, gave), (given, _) = ran[:2]
        sources = [each for each in row.bodies[last] if each != "mdl"]
        pairs = zip(sources, given, strict=True)
        carried = next((source for source, x in pairs if np.array_equal(x, gave[0])), None)
    assert carried == row.carry


@measures("recompiles", "compares_by_value", "jit")
def test_when_it_compiles_again_outside_a_trace(name):
    row = HIGHER_ORDER[name]

    class Model:
        def __init__(self, body):
            self.body = body

        def method(self, *args):
            return self.body(*args)

    model_of = functools.cache(Model)

    def again(spy):
        return compiles_again(lambda: run(name, spy))

    recompiles = "always" if again(as_it_is) else "fresh" if again(anew) else "never"
    by_value = recompiles == "fresh" and not again(lambda _, body: model_of(body).method)
    if row.jit:
        assert (row.recompiles, row.compares_by_value) == ("never", False)
        assert (recompiles, by_value) == ("fresh", WRAPPERS[row.jit].cache == "equality")
        assert type(resolve(name)) is type(resolve(row.jit)(anew))
    elif VERSION < (0, 5) and name in ("jax.lax.cond", "jax.lax.switch"):
        assert (recompiles, by_value) == (row.recompiles, True)
    else:
        assert (recompiles, by_value) == (row.recompiles, row.compares_by_value)


@measures("gives", where=lambda row: row.gives in ("result", "carry-and-results"))
def test_what_it_gives(name):
    gave = []
    result = run(name, watching(lambda path, args, result: gave.append((path, result))))
    row = HIGHER_ORDER[name]
    last = [result for path, result in gave if path == list(row.bodies)[-1]][-1]
    assert jax.tree.structure(result) == jax.tree.structure(last)
    assert isinstance(result, tuple) == (row.gives == "carry-and-results")
    assert all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(result))


@measures("gives", where=lambda row: row.gives == "result-and-derivative")
def test_the_result_comes_before_the_derivative(name):
    operands = [(2.0,), (1.0,)] if "tangents" in HIGHER_ORDER[name].parameters else [2.0]
    result, _ = resolve(name)(lambda x: {"cube": x**3}, *operands)
    assert result == {"cube": 8}


@measures("solution", where=lambda row: row.solution)
def test_the_arrays_of_a_solution_are_traced(name):
    solution = under_jit(lambda: run(name, as_it_is))
    assert all(is_tracer(getattr(solution, each)) for each in HIGHER_ORDER[name].solution)


@measures("is_exclusive")
def test_whether_just_one_callable_takes_effect(name):
    def spoiling(target):
        made = []

        def spy(path, body):
            made.append(path)
            return (lambda *args: spoil(body(*args))) if len(made) - 1 == target else body

        return spy

    def spoil(value):
        return value & False if value.dtype == bool else value * np.nan

    paths = []
    entry(USES, name)(lambda path, body: paths.append(path))
    effective = []
    if len(paths) > 1 and HIGHER_ORDER[name].gives == "result":
        usual = run(name, as_it_is)
        effective = [i for i in range(len(paths)) if (run(name, spoiling(i)) != usual).any()]
    assert (len(effective) == 1) == HIGHER_ORDER[name].is_exclusive


@measures("is_timer", where=lambda row: row.runs == "host" or row.is_timer)
def test_whether_it_gives_the_time_that_the_callable_took(name):
    def slowly(path, body):
        def delayed(*args):
            if not naps:
                naps.append(time.sleep(0.02))
            return body(*args)

        return delayed

    naps = []
    slow, fast = (run(name, slowly) for _ in range(2))
    is_timer = isinstance(slow, float | list) and slow != fast and np.max(slow) >= 0.02
    assert is_timer == HIGHER_ORDER[name].is_timer


def test_every_field_is_measured():
    assert set(HigherOrder._fields) - MEASURED == {"jits_anew"}
    assert not any(row.jits_anew for row in HIGHER_ORDER.values())  # It is for methods.


@each(higher_order.TREE_MAPS)
def test_a_tree_map_passes_leaves_as_they_are(name):
    given = resolve(name)(lambda *leaves: leaves, {"k": 1}, {"k": 2})["k"]
    assert given[name in higher_order.TREE_MAPS_WITH_PATH :] == (1, 2)


@each(higher_order.TREE_LEAVES)
def test_leaves_come_as_a_list(name):
    assert resolve(name)({"k": (1, 2)}) == [1, 2]


@each(higher_order.TREE_FLATTENERS)
def test_flattening_gives_the_leaves_first(name):
    assert resolve(name)({"k": (1, 2)}) == ([1, 2], jax.tree.structure({"k": (1, 2)}))


@each(higher_order.TREE_TESTS)
def test_a_test_of_a_tree_needs_the_truth_of_its_leaves(name):
    with pytest.raises(jax.errors.TracerBoolConversionError):
        jax.jit(resolve(name))({"k": True})


@each(higher_order.TREE_REDUCERS)
def test_a_reduction_gets_the_result_so_far_and_a_leaf(name):
    assert resolve(name)(lambda a, b: (a, b), {"k": (1, 2)}, 0) == ((0, 1), 2)


@each(higher_order.DECORATING_FLOW)
def test_control_flow_that_decorates_traces_its_body_at_once(name):
    row, seen = higher_order.DECORATING_FLOW[name], []
    leading = row.parameters[:-1]
    assert positional_parameters(resolve(name)) == leading

    def flow(bound):
        resolve(name)(*[bound > 0] if row.is_exclusive else [0, bound])(lambda *a: seen.append(a))

    under_jit(flow, 2)
    (given,) = seen
    assert len(given) == row.bodies["f"].count(ARRAY) and all(map(is_tracer, given))


def test_one_new_body_compiles_once_for_several_scans():
    def scans(count):
        body = anew("f", lambda total, x: (total + x, None))
        return compiles(lambda: [jax.lax.scan(body, 0.0, np.ones(3)) for _ in range(count)])

    scans(1)
    assert scans(1) == scans(3) == 1


@pytest.mark.parametrize("is_mapped", [False, True])
@pytest.mark.parametrize("name", ["jax.lax.cond", "jax.lax.switch"])
def test_a_mapped_condition_compiles_no_branches(name, is_mapped):
    def choose(x):
        arms, condition = [lambda: x + 1, lambda: x - 1], x > 0 if is_mapped else jnp.array(True)
        if name.endswith("cond"):
            return jax.lax.cond(condition, *arms)
        return jax.lax.switch(condition.astype(int), arms)

    assert HIGHER_ORDER[name].is_exclusive
    assert compiles_again(lambda: jax.vmap(choose)(jnp.ones(3))) != is_mapped
