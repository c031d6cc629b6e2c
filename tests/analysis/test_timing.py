"""A timing of many calls is nearly right even without a wait, as only so many can be queued."""

import pytest

from tests.analysis.linting import assert_marks_are_met, files_of, findings_in

START = "import time, timeit, jax, tqdm\nf = jax.jit(lambda x: x @ x)\ndef main(x):\n"
FORMS = {
    "a loop": "    t = time.time()\n    for _ in range({}): f(x)\n    return time.time() - t\n",
    "a progress bar": (
        "    t = time.time()\n    with tqdm.trange({}) as bar:\n        for _ in bar: f(x)\n"
        "    return time.time() - t\n"
    ),
    "a label": (
        "    t = time.time()\n    with jax.named_scope('a'):\n        for _ in range({}): f(x)\n"
        "    return time.time() - t\n"
    ),
    "timeit": "    return timeit.timeit(lambda: f(x), number={})\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("calls", "expected"), [(20, "proven"), (1000, "suspect")])
def test_the_number_of_calls_decides_the_certainty(form, calls, expected):
    files = files_of({"bench.py": START + FORMS[form].format(calls)})
    found = findings_in(files, *files, certainty="suspect")
    assert [(each.code, each.certainty) for each in found] == [("JIT602", expected)]


EAGER = {
    "jnp.dot(x, x)": True,
    "jnp.ones((9, 9)) @ x": True,
    "jax.lax.fori_loop(0, 9, step, x)": True,
    "jnp.dot(x, x).block_until_ready()": False,
    "float(jnp.linalg.det(x))": False,
    "jax.lax.fori_loop(0, 9, show, x)": False,
    "jnp.unique(jnp.dot(x, x))": False,
    "x[jnp.dot(x, x) > 0]": False,
    "numpy.arange(9)[jnp.argsort(x)]": False,
    "jnp.zeros(3)": False,
}


@pytest.mark.parametrize("work", EAGER)
def test_a_long_operation_outside_jit_is_queued_too(work):
    source = f"""
        import time, jax, jax.numpy as jnp, numpy
        def step(i, x): return x @ x
        def show(i, x): return jax.debug.print("{{}}", i) or x
        def main(x):
            start = time.time()
            y = {work}
            return y, time.time() - start
    """
    files = files_of({"bench.py": source})
    assert [each.code for each in findings_in(files, *files)] == ["JIT602"] * EAGER[work]


@pytest.mark.parametrize(
    ("work", "certainty"),
    [("jnp.dot(x, x)", "suspect"), ("jax.lax.fori_loop(0, 9, load, x)", "proven")],
)
def test_at_the_end_of_a_long_job_only_a_loop_is_taken_for_its_main_work(work, certainty):
    source = f"""
        import time, jax, jax.numpy as jnp
        def main(load):
            start = time.time()
            data = load()
            x = jnp.asarray(data)
            y = {work}
            return y, time.time() - start
    """
    files = files_of({"job.py": source})
    found = findings_in(files, *files, certainty="suspect")
    assert [(each.code, each.certainty) for each in found] == [("JIT602", certainty)]


def test_the_last_call_of_a_job_that_waits_as_it_goes_is_a_suspect():
    body = """\
    start = time.time()
    for _ in range(100):
        print(f(x))
    return f(x), time.time() - start
"""
    files = files_of({"job.py": START + body})
    assert [each.certainty for each in findings_in(files, *files, certainty="suspect")] == [
        "suspect"
    ]


@pytest.mark.parametrize(
    ("test", "is_reported"), [("self.n == 0", False), ("self.n % 9 == 0", True)]
)
def test_the_first_step_is_timed_for_its_compile(test, is_reported):
    source = f"""
        import time, jax
        class Trainer:
            def __init__(self):
                self.step = jax.jit(lambda x: x @ x)
            def check(self, x):
                start = time.time()
                _ = self.step(x)
                print(time.time() - start)
            def fit(self, batches):
                for x in batches:
                    if {test}:
                        start = time.time()
                        self.last = self.step(x)
                        print(time.time() - start)
                    self.n += 1
    """
    files = files_of({"trainer.py": source})
    found = [each.span.start.row for each in findings_in(files, *files) if each.code == "JIT602"]
    assert len(found) == is_reported


CLOCKS = (
    "time.time() * 1000",
    "time.perf_counter_ns() / 1e6",
    "round(time.time(), 3)",
    "datetime.datetime.now().timestamp()",
)


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("wait", ["", ".block_until_ready()"])
def test_a_time_may_be_in_any_unit(clock, wait):
    body = f"    start = {clock}\n    y = f(x){wait}\n    return y, {clock} - start\n"
    files = files_of({"bench.py": f"import datetime\n{START}{body}"})
    assert [each.code for each in findings_in(files, *files)] == ["JIT602"] * (not wait)


@pytest.mark.parametrize(("shown", "is_reported"), [("seconds", True), ("seconds, x", False)])
def test_a_timer_that_some_passes_restart_needs_a_wait_between_them(shown, is_reported):
    body = f"""\
    start = time.time()
    for step in range(100):
        x = f(x)
        if step % 10 == 0:
            seconds = time.time() - start
            start = time.time()
            print({shown})
"""
    files = files_of({"train.py": START + body})
    assert [each.code for each in findings_in(files, *files)] == ["JIT602"] * is_reported


@pytest.mark.parametrize("is_jitted", [False, True])
@pytest.mark.parametrize(("bar", "expected"), [("", ["JIT602"]), ("@jax_tqdm.scan_tqdm(9)", [])])
def test_a_progress_bar_in_a_scan_calls_the_host(bar, expected, is_jitted):
    source = f"""
        import time, jax, jax.numpy as jnp, jax_tqdm
        {bar}
        def step(x, i): return x @ x, None
        {"@jax.jit" * is_jitted}
        def run(x): return jax.lax.scan(step, x, jnp.arange(9))
        start = time.time()
        run(jnp.eye(9))
        print(time.time() - start)
    """
    files = files_of({"bench.py": source})
    assert [each.code for each in findings_in(files, *files)] == expected


@pytest.mark.parametrize(
    ("logging", "certainty"),
    [
        ("jax.debug.callback(log, x)", "suspect"),
        ("jax.lax.cond(x[0, 0] > 0, lambda: jax.debug.callback(log, x), lambda: None)", "suspect"),
        ("if log is not None: jax.debug.callback(log, x)", "latent"),
        ("jax.debug.callback(log, x) if log else jax.debug.print('{}', x)", "suspect"),
    ],
)
def test_a_call_to_the_host_waits_only_if_it_is_made(logging, certainty):
    source = f"""
        import time, jax
        def main(x, log):
            @jax.jit
            def train(x):
                {logging}
                return x @ x
            start = time.time()
            y = train(x)
            return y, time.time() - start
    """
    files = files_of({"job.py": source})
    found = findings_in(files, *files, certainty="suspect")
    assert {each.code: each.certainty for each in found}["JIT602"] == certainty


def test_only_the_first_call_under_a_guard_is_a_warm_up():
    source = """
        import time, jax
        def main(x, sizes, done):
            for size in sizes.values():
                if size in done:
                    continue
                step = jax.jit(lambda x: x[:size] @ x)
                start = time.time()
                step(x)
                print(time.time() - start)
                start = time.time()
                step(x)
                done[size] = time.time() - start  # expect: JIT602
    """
    assert_marks_are_met({"bench.py": source})


@pytest.mark.parametrize(("method", "expected"), [("init", []), ("apply", ["JIT602"])])
def test_the_time_of_a_networks_init_is_that_of_its_compile(method, expected):
    source = f"""
        import time, jax, flax.linen as nn
        start = time.time()
        result = jax.jit(nn.Dense(3).{method})(first, x)
        print(time.time() - start)
    """
    files = files_of({"job.py": source})
    assert [each.code for each in findings_in(files, *files)] == expected


@pytest.mark.parametrize(("name", "expected"), [("score", []), ("other", ["JIT602"])])
def test_an_override_of_a_method_may_wait(name, expected):
    source = f"""
        import time, jax
        forward = jax.jit(lambda x: x @ x)
        class Problem:
            def score(self, y): ...
        class Real(Problem):
            def {name}(self, y): return y.tolist()
        def evaluate(problem: Problem, x):
            start = time.time()
            score = problem.score(forward(x))
            return score, time.time() - start
    """
    files = files_of({"job.py": source})
    assert [each.code for each in findings_in(files, *files)] == expected


def test_a_jit_that_goes_on_to_train_is_more_than_its_compile():
    source = """
        import time, jax, flax.linen as nn
        @jax.jit
        def train(key, x):
            return jax.lax.scan(step, nn.Dense(3).init(key, x), length=1000)
        start = time.time()
        result = train(key, x)
        print(time.time() - start)  # expect: JIT602
    """
    assert_marks_are_met({"job.py": source})


def test_a_new_jit_of_an_old_function_compiles_nothing():
    source = """
        import time, jax
        def square(x): return x @ x
        for _ in range(9):
            step = jax.jit(square)
            start = time.time()
            step(x)
            print(time.time() - start)  # expect: JIT602
            step(x)
    """
    assert_marks_are_met({"bench.py": source})


@pytest.mark.parametrize("calls_back", [False, True])
def test_the_effects_barrier_waits_only_for_a_call_to_the_host(calls_back):
    start = START.replace("x @ x", "jax.debug.print('{}', x)") if calls_back else START
    timing = (
        "    t = time.time()\n    f(x)\n    jax.effects_barrier()\n    return time.time() - t\n"
    )
    files = files_of({"bench.py": start + timing})
    found = findings_in(files, *files, certainty="suspect")
    notes = [[each.span.start.row for each in finding.related] for finding in found]
    assert notes == ([] if calls_back else [[4, 5, 6]])


def test_a_barrier_may_be_there_for_a_callback_that_is_out_of_sight():
    timing = (
        "    t = time.time()\n    f(x)\n    jax.effects_barrier()\n    return time.time() - t\n"
    )
    hook = "import jax\ndef hook(y):\n    jax.debug.callback(print, y)\n"
    files = files_of({"bench.py": START + timing, "hooks.py": hook})
    found = findings_in(files, next(iter(files)), certainty="suspect")
    assert [each.certainty for each in found] == ["suspect"]
