"""How a function is called, which the index finds out, decides what is said of a jit in it."""

import pytest

from tests.analysis.linting import assert_marks_are_met, files_of, findings_in

LIBRARY = "/project/pkg/core.py"
PER_CALL = """
    import jax

    def scale(x, k):
        return jax.jit(lambda v: v * k)(x)
"""
REUSED = """
    import jax

    def scale(xs, k):
        f = jax.jit(lambda v: v * k)
        return [f(x) for x in xs]
"""
FLOW = """
    import jax

    def scale(x, k):
        return jax.lax.cond(k > 0, lambda: x * k, lambda: x)
"""
DESCENT = """
    from tqdm import trange

    def descend(x, n):
        for _ in {}(n):
            x = jax.grad(scale)(x, 2)
            print(f"{{{}}}")
"""
USE = "import jax\nfrom pkg.core import scale\n"
ONCE = USE + "def main():\n    scale(1, 2)\nmain()\n"
LOOP = USE + "def main(n):\n    for i in range(n):\n        scale(i, 2)\nmain(9)\n"
DECORATED = USE + (
    "import elsewhere\n@elsewhere.fast\ndef step(i):\n    return (scale(i, 2))\n"
    "for i in range(9):\n    step(i)\n"
)
READ = """
    import jax.numpy as jnp

    class Scorer:
        def score(self, x):
            return float(jnp.sum(x))
"""
LAYER = """
    import flax.linen as nn
    from pkg.core import Scorer

    class Head(nn.Module):
        scorer: Scorer

        def __call__(self, x):
            return self.scorer.score(x)
"""
TABLE = USE + "JOBS = {1: scale, 2: pow}\nfor name in input():\n    JOBS[name](1, 2)\n"
TESTED = LOOP.replace("main", "test_it")
TRACED = USE + "@jax.jit\ndef step(x):\n    return scale(x, 2)\n"
OPTIONAL = USE + "fast = jax.jit(scale)\ndef show(x):\n    return float(scale(x, 2))\n"
CACHED = USE + "import functools\n@functools.cache\ndef table():\n    return scale(1, 2)\n"
TWO_AWAY = (
    USE
    + "def act(i):\n    return scale(i, 2)\ndef main(n, runs):\n    for i in {}:\n        act(i)\n"
)
THREE_AWAY = TWO_AWAY.format("range(n)").replace("scale(i, 2)", "inner(i)") + (
    "def inner(i):\n    return scale(i, 2)\n"
)
AFTER_A_LOOP = """
    import jax

    part = jax.jit(abs)

    def scale(xs, k):
        parts = [part(x) for x in xs]
        return jax.jit(lambda v: v[0] * k)(parts)
"""
WRAPPED = """
    import jax, elsewhere

    def scale(x, k):
        return jax.jit(elsewhere.wrap(lambda v: v * k))(x)
"""
HANDED = """
    import jax, elsewhere

    def scale(k):
        return elsewhere.Record(jax.jit(lambda v: v * k))
"""
FILED = """
    import jax
    TABLE = {}

    def once(key, f):
        if key in TABLE:
            f = TABLE.pop(key)
        TABLE[key] = f
        return f

    def scale(x, k):
        return jax.jit(once(k, lambda v: v * k))(x)
"""

METHODS = """
    import jax

    class Model:
        def {0}(self, x):
            return jax.jit(lambda v: v * self.k)(x)

        def run(self, x):
            return self.{0}(x)
"""

CALLBACK = """
    import functools, jax

    @functools.partial(jax.jit, static_argnums=0)
    def apply(f, x):
        return f(x)

    def scale(x, k):
        return apply(lambda v: v * k, x)
"""

HOOK = """
    import functools, jax

    class Trainer:
        def train(self, steps):
            for step in range(steps):
                self._prepare(step)

        def _prepare(self, x): ...

    class Distiller(Trainer):
        def _prepare(self, x):
            return jax.jit(lambda v: v * self.k)(x)

    class Tuner(Trainer):
        @functools.partial(jax.jit, static_argnums=0)
        def tune(self):
            self.train(9)
"""

DECORATOR = """
    import functools, jax

    def {}(function):
        @functools.wraps(function)
        def call(*arguments):
            return jax.jit(lambda arguments: function(*arguments))(arguments)
        return call
"""

PIPELINE = """
    import jax

    part = jax.jit(abs)

    class Pipeline:
        def {}(self, x, steps):
            x = jax.jit(lambda v: v * self.k)(x)
            for _ in range(steps):
                x = part(x)
            return x
"""

SUBCLASS = """
    import jax, elsewhere

    class Manager(elsewhere.Base):
        def agree(self, x):
            return jax.jit(lambda v: v * self.k)(x)
"""

OWN_MODEL = """
    import jax, elsewhere

    def scale(name, k):
        model = elsewhere.build(name)
        return jax.jit(lambda v: model(v) * k)(1.0)
"""
OVER_ITEMS = USE + "for item in input():\n    scale({})\n"

SITUATIONS = {
    "a model for each item": (OWN_MODEL, {"pkg/run.py": OVER_ITEMS.format("item, 2")}, "suspect"),
    "one model for all items": (OWN_MODEL, {"pkg/run.py": OVER_ITEMS.format("1, item")}, "proven"),
    "a model for each of a count of steps": (OWN_MODEL, {"pkg/run.py": LOOP}, "proven"),
    "in the wrapper of a public decorator": (DECORATOR.format("sharded"), {}, "latent"),
    "in the wrapper of a private decorator": (DECORATOR.format("_sharded"), {}, "suspect"),
    "in a wrapper that is memoised": (
        DECORATOR.format("sharded").replace("return call", "return functools.cache(call)"),
        {},
        None,
    ),
    "a partial of each item": (
        OWN_MODEL.replace("lambda v: model(v) * k", "functools.partial(pow, model)").replace(
            "import jax", "import functools, jax"
        ),
        {"pkg/run.py": OVER_ITEMS.format("item, 2")},
        "proven",
    ),
    "before a loop, in an object that is called": (PIPELINE.format("__call__"), {}, "latent"),
    "before a loop, in another method": (PIPELINE.format("denoise"), {}, "suspect"),
    "a public method, under an unknown base class": (SUBCLASS, {}, "latent"),
    "a hook whose loop only a sibling class traces": (HOOK, {}, "proven"),
    "a static lambda that nothing calls": (CALLBACK, {}, "latent"),
    "a static lambda in a callback": (
        CALLBACK,
        {"pkg/run.py": USE + "import elsewhere\nelsewhere.train(callback=scale)\n"},
        "suspect",
    ),
    "a public method that its sibling calls once": (METHODS.format("resume"), {}, "latent"),
    "a private method that its sibling calls once": (METHODS.format("_resume"), {}, "suspect"),
    "nothing calls it": (PER_CALL, {}, "latent"),
    "a loop in another file": (PER_CALL, {"pkg/run.py": LOOP}, "proven"),
    "called once in its package": (PER_CALL, {"pkg/run.py": ONCE}, None),
    "called once, but exported": (
        PER_CALL,
        {"pkg/run.py": ONCE, "pkg/__init__.py": "from .core import scale"},
        "latent",
    ),
    "called once, by a script only": (PER_CALL, {"demo.py": ONCE}, "latent"),
    "one entry of a table that a loop goes through": (PER_CALL, {"pkg/run.py": TABLE}, None),
    "only under a trace": (PER_CALL, {"pkg/run.py": TRACED}, None),
    "under a trace, and in a loop": (PER_CALL, {"pkg/a.py": TRACED, "pkg/b.py": LOOP}, "proven"),
    "behind a cache": (PER_CALL, {"pkg/run.py": CACHED}, None),
    "a loop in a test": (PER_CALL, {"pkg/run.py": ONCE, "test_it.py": TESTED}, None),
    "a loop in a script that is only named like a test": (
        PER_CALL,
        {"pkg/run.py": ONCE, "test_model.py": LOOP},
        "proven",
    ),
    "reused, and up to callers": (REUSED, {}, "latent"),
    "reused, two calls from a counted loop": (
        REUSED,
        {"pkg/run.py": TWO_AWAY.format("range(n)")},
        "proven",
    ),
    "reused, two calls from a loop over runs": (
        REUSED,
        {"pkg/run.py": TWO_AWAY.format("runs")},
        "suspect",
    ),
    "reused, two calls from a loop over indices": (
        REUSED,
        {"pkg/run.py": TWO_AWAY.format("range(len(runs))")},
        "suspect",
    ),
    "after a loop of other jits, three calls from a counted loop": (
        AFTER_A_LOOP,
        {"pkg/run.py": THREE_AWAY},
        "proven",
    ),
    "reused, three calls from a counted loop": (REUSED, {"pkg/run.py": THREE_AWAY}, "suspect"),
    "reused for a count of steps": (REUSED.replace("in xs", "in range(xs)"), {}, "suspect"),
    "handed to a record of an unknown kind": (HANDED, {}, "suspect"),
    "control flow that nothing calls": (FLOW, {}, "suspect"),
    "control flow that a script runs once": (FLOW, {"demo.py": ONCE}, "latent"),
    "control flow that a script runs once, and the package traces": (
        FLOW,
        {"demo.py": ONCE, "pkg/run.py": TRACED},
        None,
    ),
    "control flow in an eager loop": (FLOW, {"pkg/run.py": LOOP}, "proven"),
    "control flow in a loop that nothing calls": (
        FLOW + DESCENT.format("range", "x"),
        {},
        "suspect",
    ),
    "control flow in a loop with a progress bar": (
        FLOW + DESCENT.format("trange", "x"),
        {},
        "proven",
    ),
    "control flow whose result is shown as a float": (
        FLOW + DESCENT.format("range", "x:.3f"),
        {},
        "proven",
    ),
    "control flow in a loop that only a test runs": (
        FLOW + "\n    def sweep(x, n):\n        return [scale(x, 2) for _ in range(n)]\n",
        {"test_it.py": "from pkg.core import sweep\ndef test_it():\n    sweep(1, 9)\n"},
        "suspect",
    ),
    "control flow that is jitted, and may be called without": (
        FLOW,
        {"pkg/run.py": OPTIONAL},
        "suspect",
    ),
    "control flow under an unknown decorator": (
        FLOW.replace("jax\n\n", "jax, elsewhere\n\n    @elsewhere.fast\n"),
        {"pkg/run.py": LOOP},
        "suspect",
    ),
    "control flow whose result is read, under an unknown decorator": (
        FLOW,
        {"pkg/run.py": DECORATED.replace("return", "return float")},
        "proven",
    ),
    "control flow whose caller is under an unknown decorator": (
        FLOW,
        {"pkg/run.py": DECORATED},
        "suspect",
    ),
    "control flow whose loop is under an unknown decorator": (
        FLOW,
        {"pkg/run.py": LOOP.replace("def", "import elsewhere\n@elsewhere.configurable\ndef")},
        "proven",
    ),
    "control flow whose caller is under a member of the project's function": (
        FLOW,
        {
            "pkg/run.py": DECORATED.replace("elsewhere.fast", "f.register").replace(
                "import elsewhere", "import functools\n@functools.singledispatch\ndef f(x): pass"
            )
        },
        "proven",
    ),
    "a jit under an unknown decorator": (
        PER_CALL.replace("jax\n\n", "jax, elsewhere\n\n    @elsewhere.fast\n"),
        {"pkg/run.py": LOOP},
        "proven",
    ),
    "a read in a method that a layer calls": (READ, {"pkg/run.py": LAYER}, "latent"),
    "a read in a method that a layer may call": (
        READ,
        {"pkg/run.py": LAYER.replace("return", "if x.ndim: return")},
        "suspect",
    ),
    "control flow under a trace": (FLOW, {"pkg/run.py": TRACED}, None),
    "through an unknown wrapper": (WRAPPED, {"pkg/run.py": LOOP}, "proven"),
    "through a table of its own": (FILED, {"pkg/run.py": LOOP}, "suspect"),
}


def findings(library, others):
    files = files_of({"pyproject.toml": "", "pkg/__init__.py": "", "pkg/core.py": library} | others)
    return findings_in(files, LIBRARY, certainty="suspect")


@pytest.mark.parametrize("name", SITUATIONS)
def test_the_callers_set_the_certainty(name):
    library, others, expected = SITUATIONS[name]
    assert [each.certainty for each in findings(library, others)] == [expected] * bool(expected)


def test_the_call_path_is_shown():
    (finding,) = findings(PER_CALL, {"pkg/run.py": LOOP})
    outside = [each for each in finding.related if each.span.filename != LIBRARY]
    assert [(each.span.start.row, each.message) for each in outside] == [
        (5, "`scale` is called here"),
        (4, "this loop repeats it"),
    ]


OPTION = """
    import jax

    def scale(x, k, {option}):
        if {test}:
            return {work}(x)
        return x

    def jitted(x):
        return jax.jit(lambda v: v * 2)(x)
"""


@pytest.mark.parametrize("is_in_a_helper", [False, True])
@pytest.mark.parametrize(
    ("option", "test", "given", "is_reached"),
    [
        ("fast=False", "fast", "", False),
        ("fast=False", "fast", ", True", True),
        ("fast=False", "fast", ", fast=n", True),
        ("fast=False", "fast", ", **n", True),
        ("fast=False", "k or fast", "", True),
        ("fast=False", "k and fast", "", False),
        ("fast=False", "(fast := k) and fast", "", True),
        ("fast=True", "fast", "", True),
        ("fast=True", "fast", ", False", False),
        ("*, plain=True", "not plain", "", False),
        ("*, plain=True", "not plain", ", plain=False", True),
        ("mesh=None", "mesh is not None", "", False),
        ("mesh=None", "mesh is not None", ", 'x'", True),
        ("mesh=None", "mesh is None", "", True),
    ],
)
def test_a_loop_proves_only_what_its_options_reach(option, test, given, is_reached, is_in_a_helper):
    work = "jitted" if is_in_a_helper else "jax.jit(lambda v: v * k)"
    library = OPTION.format(option=option, test=test, work=work)
    found = findings(library, {"pkg/run.py": LOOP.replace("(i, 2)", f"(i, 2{given})")})
    assert any(each.certainty == "proven" for each in found) == is_reached


METHOD = """
    import functools, jax

    class Scaler:
        def scale(self, x, verbose=False, fast=False):
            if fast:
                return jax.jit(lambda v: v * 2)(x)
            return x

    def scale(x, fast=False):
        if fast:
            return jax.jit(lambda v: v * 3)(x)
        return x

    def outer(x, quick=False):
        return scale(x, fast=quick)
"""


@pytest.mark.parametrize(
    ("set_up", "call", "is_reached"),
    [
        ("from pkg.core import outer", "outer(i)", False),
        ("from pkg.core import outer", "outer(i, True)", True),
        ("scale = core.scale", "scale(i, False)", False),
        ("scale = functools.partial(core.scale, fast=True)", "scale(i)", True),
        ("one = core.Scaler()", "one.scale(i, True)", False),
        ("one = core.Scaler()", "one.scale(i, False, True)", True),
        ("one = core.Scaler()", "core.Scaler.scale(one, i, False, True)", True),
    ],
)
def test_an_option_is_followed_from_call_to_call(set_up, call, is_reached):
    script = f"import functools\nfrom pkg import core\n{set_up}\nfor i in range(9):\n    {call}\n"
    found = findings(METHOD, {"pkg/run.py": script})
    assert any(each.certainty == "proven" for each in found) == is_reached


TIMING = """
    import time, jax

    step = jax.jit(lambda x: x * 2)

    def {name}(x):
        start = time.perf_counter()
        for _ in range(99):
            x = step(x)
        print(time.perf_counter() - start)
"""


@pytest.mark.parametrize(("name", "codes"), [("speed", ["JIT602"]), ("test_speed", [])])
def test_a_timing_in_a_test_is_left_alone(name, codes):
    files = files_of({f"{name}.py": TIMING.format(name=name)})
    (filename,) = files
    assert [each.code for each in findings_in(files, filename, certainty="suspect")] == codes


REGISTRY = """
    import jax

    JOBS = {}

    def register(job):
        JOBS[job.__name__] = job
        return job

    def find(name):
        return JOBS[name]

    @register
    def _scale(x):
        return jax.jit(lambda v: v * 2)(x)
"""


@pytest.mark.parametrize(
    ("loop", "body", "is_repeated"),
    [
        ("_ in range(99)", "JOBS[chosen](1)", True),
        ("_ in range(99)", "core.JOBS.get(chosen)(1)", True),
        ("_ in range(99)", "find(chosen)(1)", True),
        ("_ in range(99)", "[job(1) for job in JOBS.values()]", True),
        ("_ in range(99)", "[job(1) for name, job in JOBS.items()]", True),
        ("_ in range(99)", "[name(1) for name, job in JOBS.items()]", False),
        ("name in JOBS", "job = JOBS[name]; job(1)", False),
        ("name in JOBS", "find(name)(1)", False),
        ("_ in range(99)", "JOBS[chosen] = wrap(JOBS[chosen]); JOBS[chosen](1)", False),
        ("_ in range(99)", "JOBS = wrap(JOBS); JOBS[chosen](1)", False),
        ("job in list(JOBS.values())", "job(1)", False),
    ],
)
def test_a_function_is_followed_through_a_registry(loop, body, is_repeated):
    start = "from pkg import core\nfrom pkg.core import JOBS, find\nchosen = input()\n"
    found = findings(REGISTRY, {"pkg/run.py": f"{start}for {loop}:\n    {body}\n"})
    assert any(each.certainty == "proven" for each in found) == is_repeated


def test_a_new_closure_is_followed_through_factories_that_only_forward():
    assert_marks_are_met(
        {
            "generic.py": """
                def get_kernel(drift):
                    return _build(drift)

                def _build(drift):
                    return abs, lambda x: x + drift(x)
            """,
            "model.py": """
                import generic

                def get_kernel(rate):
                    return generic.get_kernel(lambda x: rate * x)
            """,
            "experiment.py": """
                import functools, jax, model

                @functools.partial(jax.jit, static_argnums=1)
                def chain(x, kernel):
                    return kernel(x)

                def trial():
                    init, kernel = model.get_kernel(0.5)
                    return chain(init(1.0), kernel)  # expect: JIT101

                for _ in range(50):
                    for _ in range(50):
                        trial()
            """,
        }
    )


@pytest.mark.parametrize(("value", "mark"), [("False", "# expect: JIT303"), ("u.ndim > 1", "")])
def test_a_jit_under_a_variable_that_is_always_off_traces_nothing(value, mark):
    source = f"""
        import jax

        def newton(u):
            return jax.lax.while_loop(lambda v: v > 1, lambda v: v / 2, u)  {mark}

        def solve(u):
            inner, is_uniform = newton, {value}
            if is_uniform:
                inner = jax.jit(newton)
            return float(inner(u))
    """
    assert_marks_are_met({"solver.py": source})


def test_an_annotation_gives_the_items_of_a_list_their_class():
    source = """
        import functools, jax

        class Engine:
            @functools.partial(jax.jit, static_argnums=(0, 1))
            def act(self, policy, x):
                return policy(x)

        class Driver:
            engines: list[Engine]

            def __init__(self, **options):
                self.engines = options["engines"]

            def run(self, index, x):
                for _ in range(100):
                    x = self.engines[index].act(lambda v: v, x)  # expect: JIT101

        def run_all(engines: list[Engine], others: list, x):
            for _ in range(100):
                for engine in engines:
                    x = engine.act(lambda v: v, x)  # expect: JIT101
                for other in others:
                    x = other.act(lambda v: v, x)
    """
    assert_marks_are_met({"driver.py": source})


def test_old_and_private_names_mean_what_the_public_ones_do():
    source = """
        from jax import jit, numpy as np, partial
        from jax._src.lax.control_flow import scan

        @partial(jit, static_argnums=1)
        def clip(x, limit):
            return x if x < limit else limit  # expect: JIT401

        @partial(jit, static_argnums=0)
        def double(x: np.DeviceArray):  # expect: JIT102
            return 2 * x

        for _ in range(100):
            scan(lambda total, x: (total + x, None), 0, [1])  # expect: JIT303
    """
    assert_marks_are_met({"old.py": source})


def test_a_time_that_only_stamps_a_message_is_not_reported():
    source = """
        import jax, time

        start = None

        def log(message):
            global start
            if start is None:
                start = time.time()
            print(f"{time.time() - start}: {message}")

        @jax.jit
        def step(x):
            log("tracing")
            return x
    """
    assert_marks_are_met({"log.py": source})


@pytest.mark.parametrize(
    "arguments", ["pins", "pins, 1, 2", "pins, 1, position=2", "pins, 1, color=2"]
)
def test_a_call_that_does_not_fit_never_reaches_the_body(arguments):
    source = f"""
        import jax, jax.numpy as jnp

        def find(pins, position):
            return jnp.argwhere(pins)

        def count(pins, position):
            return jnp.argwhere(pins)  # expect: JIT404

        @jax.jit
        def step(pins):
            return count(pins, position=1), find({arguments})
    """
    assert_marks_are_met({"a.py": source})


def test_a_loop_over_one_subclass_repeats_no_hook_of_its_sibling():
    source = """
        import jax

        class Scaler:
            def fit_transform(self, x):
                return self.fit(x)

        class MinMax(Scaler):
            def fit(self, x):
                return x.min()

        class Pca(Scaler):
            def fit(self, x):
                return jax.lax.scan(lambda q, _: (x @ q, None), x, length=5)  {}

        Pca().fit_transform(1)
        for band in range(50):
            {}().fit_transform(1)
    """
    assert_marks_are_met({"a.py": source.format("", "MinMax")})
    assert_marks_are_met({"a.py": source.format("# expect: JIT303", "Pca")})


def test_a_jit_that_a_constructor_makes_changes_a_finished_object():
    source = """
        import jax

        class Force:
            def __init__(self):
                @jax.jit
                def energy(x, params):
                    self.radii = params["radii"]  # expect: JIT503
                    return x.sum()

                self.energy = energy
    """
    assert_marks_are_met({"a.py": source})


REGISTERING = {
    "jax.tree_util.register_pytree_node(types.SimpleNamespace, flatten, unflatten)": [8, 9],
    "jax.tree_util.register_static(str)": [7, 9],
    "for each in Base.__subclasses__(): jax.tree_util.register_static(each)": [7, 8],
    "for each in (Base,): jax.tree_util.register_static(each)": [7, 8, 9],
}


@pytest.mark.parametrize("statement", REGISTERING)
def test_another_file_may_register_a_type_that_it_does_not_define(statement):
    source = """
        import types, jax
        class Base: pass
        class Point(Base): pass
        f = jax.jit(lambda tree: 1)

        f(types.SimpleNamespace(x=1))
        f("text")
        f(Point())
    """
    setup = f"import types, jax\nfrom main import Base\n{statement}\n"
    files = files_of({"main.py": source, "pytrees.py": setup})
    found = findings_in(files, next(iter(files)))
    assert [each.span.start.row for each in found] == REGISTERING[statement]


@pytest.mark.parametrize(
    ("manager", "expected"),
    [("jax.disable_jit()", []), ("jax.disable_jit(False)", ["JIT303"]), ("open(x)", ["JIT303"])],
)
def test_a_caller_that_switches_jit_off_repeats_no_compile(manager, expected):
    step = """
        import jax
        def _step(x):
            return jax.lax.cond(x > 0, lambda: x, lambda: -x)
    """
    viewer = f"""
        import jax
        from step import _step
        def view(x):
            with {manager}:
                for _ in range(100):
                    x = float(_step(x))
    """
    files = files_of({"step.py": step, "viewer.py": viewer})
    assert [each.code for name in files for each in findings_in(files, name)] == expected


@pytest.mark.parametrize(("method", "certainty"), [("init", "suspect"), ("apply", "latent")])
def test_a_jit_of_a_networks_init_begins_a_run(method, certainty):
    source = f"""
        import jax, flax.linen as nn
        def trial(first, x):
            return jax.jit(nn.Dense(3).{method})(first, x)
    """
    files = files_of({"a.py": source})
    found = findings_in(files, *files, certainty="suspect")
    assert [(each.code, each.certainty) for each in found] == [("JIT302", certainty)]


@pytest.mark.parametrize(("name", "expected"), [("a.py", ["JIT501"]), ("test_a.py", [])])
def test_a_test_may_print_a_tracer(name, expected):
    source = """
        import jax
        @jax.jit
        def test_it(x):
            print(x)
    """
    files = files_of({name: source})
    assert [each.code for each in findings_in(files, *files)] == expected


def test_a_class_that_a_call_makes_has_no_methods_to_search():
    source = """
        import collections, jax
        Params = collections.namedtuple("Params", "scale")
        class Objective:
            def __init__(self, scale):
                self.params = Params(scale)
                self.value = jax.jit(lambda x: x * self.params.scale)
        def main(scale, x):
            return Objective(scale).value(x)
    """
    assert_marks_are_met({"a.py": source})


def test_every_level_of_a_possible_pytree_may_be_a_copy():
    source = """
        import jax, jax.numpy as jnp, trees
        class Total(trees.Tree):
            def __init__(self):
                self.sums = {"loss": 0.0}
        class Logs(trees.Tree):
            def __init__(self):
                self.total = Total()
        class Model(trees.Tree):
            def __init__(self):
                self.logs = Logs()
            @jax.jit
            def train(self, x):
                self.logs.total.sums["loss"] += jnp.sum(x)
                return self
    """
    assert_marks_are_met({"a.py": source})


@pytest.mark.parametrize(("method", "expected"), [("act", []), ("other", ["JIT106"])])
def test_an_annotation_may_be_loose_if_an_unknown_object_has_the_method_called(method, expected):
    agent = """
        import jax
        class Actor:
            pass
        ACTOR = Actor()
        class Agent:
            @staticmethod
            @jax.jit
            def act(actor: Actor, x):
                return x
    """
    user = f"def play(state, x): return state.agent.{method}(state.actor, x)"
    files = files_of({"agent.py": agent, "play.py": user})
    assert [each.code for name in files for each in findings_in(files, name)] == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [("not options.jit", []), ("not options.quiet", ["JIT401"]), ("options.jit", ["JIT401"])],
)
def test_one_flag_may_choose_control_flow_and_turn_a_check_off(test, expected):
    source = f"""
        import jax
        def run(options, x):
            def body(x):
                if {test}:
                    if x > 0:
                        return x
                return x + 1
            if options.jit:
                return jax.lax.while_loop(lambda x: x < 9, body, x)
    """
    files = files_of({"a.py": source})
    assert [each.code for each in findings_in(files, *files)] == expected


def test_keywords_that_may_not_reach_a_function_do_not_keep_it_from_running():
    source = """
        import haiku as hk, jax

        def first(x):
            return x if x.sum() > 0 else -x  # expect: JIT401

        def second(x):
            return x if x.sum() > 0 else -x  # expect: JIT401

        def call(function, x, is_training):
            options = {}
            if is_training:
                options["train"] = True
            return function(x, **options)

        @jax.jit
        def step(params, key, x, is_training):
            hk.transform(first).apply(params, x=x, rng=key)
            return call(second, x, flag())
    """
    assert_marks_are_met({"a.py": source})


def test_wrapping_a_function_is_no_sign_that_its_annotation_is_loose():
    source = """
        import jax
        class Settings:
            pass
        DEFAULT = Settings()
        def solve(settings: Settings, x):  # expect: JIT106
            return x
        fast_solve = jax.jit(solve)
    """
    assert_marks_are_met({"a.py": source})
