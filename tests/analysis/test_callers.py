"""What a function's callers show, where no plain loop does: warm-ups, overrides and tests."""

import pytest

from tests.analysis.linting import assert_marks_are_met, files_of, findings_in


def certainties(sources):
    """Of the findings in the first file."""
    files = files_of(sources)
    return [each.certainty for each in findings_in(files, next(iter(files)), certainty="suspect")]


BENCHMARK = """
    import time
    import jax

    def _run(x, k):
        return jax.jit(lambda v: v * k)(x)

    def main(x):
        {}
        start = time.perf_counter()
        {}
        print(time.perf_counter() - start)

    main(1.0)
"""
WAITED = "_run(x, 2).block_until_ready()"


@pytest.mark.parametrize(
    ("before", "timed", "expected"),
    [
        (WAITED, WAITED, ["proven"]),
        ("jax.block_until_ready(_run(x, 2))", WAITED, ["proven"]),
        ("print(_run(x, 2))", WAITED, []),
        ("pass", WAITED, []),
        (f"{WAITED}; {WAITED}", "pass", []),
        (WAITED, "_run(x, 3).block_until_ready()", ["proven"]),
        (f"t = time.time(); {WAITED}", WAITED, ["proven"]),
        (
            "t = time.time(); _run(x, 0.1).block_until_ready()",
            "_run(x, 0.2).block_until_ready()",
            [],
        ),
        (f"{WAITED}; jax.clear_caches()", WAITED, []),
        (f"{WAITED}; x = x[:1]", WAITED, []),
        (f"if x: {WAITED}; return", WAITED, []),
    ],
)
def test_a_timed_call_repeats_its_warm_up(before, timed, expected):
    assert certainties({"speed.py": BENCHMARK.format(before, timed)}) == expected


def test_the_warm_up_is_shown():
    files = files_of({"speed.py": BENCHMARK.format(WAITED, WAITED)})
    (found,) = findings_in(files, "/project/speed.py")
    assert [each.span.start.row for each in found.related if "warms" in each.message] == [9]


SAMPLER = """
    import jax

    class Sampler:
        def advance(self, x):
            return self._advance(x)

        def _advance(self, x):
            return jax.lax.fori_loop(0, 9, lambda i, v: v + x, x)

        @jax.jit
        def chain(self, x):
            return self.advance(x)
"""
HOST_SAMPLER = """
    from pkg.sampler import Sampler

    class HostSampler(Sampler):
        def {}(self, x):
            return {}

        def chain(self, x):
            for _ in range(99):
                x = self.advance(x)
            return x

    HostSampler().chain(1.0)
"""


@pytest.mark.parametrize(
    ("name", "body", "is_reached"),
    [
        ("other", "x", True),
        ("_advance", "x + 1", False),
        ("_advance", "super()._advance(x)", True),
        ("_advance", "Sampler._advance(self, x)", True),
        ("_advance", "self.base(x)\n        def base(self, x): return super()._advance(x)", True),
    ],
)
def test_a_loop_does_not_reach_what_its_own_class_overrides(name, body, is_reached):
    sources = {
        "pkg/sampler.py": SAMPLER,
        "pkg/__init__.py": "",
        "use.py": HOST_SAMPLER.format(name, body),
    }
    files = files_of(sources)
    found = findings_in(files, "/project/pkg/sampler.py")
    assert any(each.code == "JIT303" for each in found) == is_reached


FLOW = """
    import jax

    def scale(x, k):
        return jax.lax.cond(k > 0, lambda: x * k, lambda: x)
"""


@pytest.mark.parametrize(("end", "expected"), [("jax.jit(step)", []), ("step", ["proven"])])
def test_an_early_return_may_be_all_that_makes_a_jit_optional(end, expected):
    trainer = f"""
        import jax
        from core import scale

        def get_step(is_plain):
            step = scale
            if is_plain:
                return step, None
            return {end}, None

        def main(is_plain):
            step, _ = get_step(is_plain)
            for i in range(99):
                print(float(step(1.0, i)))
    """
    assert certainties({"core.py": FLOW, "trainer.py": trainer}) == expected


def test_what_calls_a_loop_need_not_be_exact():
    use = """
        import jax
        from core import scale

        fast = jax.jit(scale)

        class Job:
            def __call__(self):
                for i in range(99):
                    scale(1.0, i)

        job = Job()
        job()
    """
    assert certainties({"core.py": FLOW, "use.py": use}) == ["proven"]


@pytest.mark.parametrize(("passes", "certainty"), [("range(n)", "proven"), ("n", "suspect")])
def test_a_helper_that_counts_its_passes_repeats_a_whole_run(passes, certainty):
    sampler = """
        import jax

        def generate(params, x):
            step = jax.jit(lambda v: v * params)
            for _ in range(50):
                x = step(x)
            return x
    """
    train = f"""
        from sampler import generate
        from elsewhere import epochs

        def fit(validate, n):
            for epoch in {passes}:
                validate(epoch)

        def _validate(epoch):
            print(generate(epoch, 1.0))

        fit(_validate, epochs)
    """
    assert certainties({"sampler.py": sampler, "train.py": train}) == [certainty]


def test_a_callback_is_no_part_of_the_trace_that_makes_it():
    source = """
        import jax
        import jax.numpy as jnp
        from flax import linen as nn

        def _check(y):
            if jnp.any(jnp.isnan(y)):
                raise ValueError

        class Layer(nn.Module):
            def __call__(self, x):
                jax.debug.callback(_check, x)
                return x
    """
    assert certainties({"layer.py": source}) == []


PARTS = """
    import jax

    def assemble(parts, x):
        for part in parts:
            x = x + jax.lax.map(lambda v: v * part.weight, x)
        return x

    fast = jax.jit(assemble)
"""


@pytest.mark.parametrize(
    ("use", "is_reported"),
    [("assemble(parts, 1.0)", False), ("for i in range(99):\n    assemble(parts, i)", True)],
)
def test_a_loop_that_a_jit_unrolls_costs_only_if_an_eager_caller_repeats_it(use, is_reported):
    script = f"from core import assemble\nfrom elsewhere import parts\n{use}\n"
    assert ("proven" in certainties({"core.py": PARTS, "use.py": script})) == is_reported


TRIALS = """
    import jax

    power = jax.jit(lambda x, n: x**n, static_argnums=1)

    def test_it(x):
        for _ in range({}):
            for i in range({}):
                jax.jit(lambda v: v + i)(x)
                power(x, i)
"""


@pytest.mark.parametrize(
    ("filename", "counts", "certainty"),
    [
        ("test_it.py", (1, 15), "suspect"),
        ("test_it.py", (1, 500), "proven"),
        ("test_it.py", (500, 15), "proven"),
        ("run.py", (1, 15), "proven"),
    ],
)
def test_a_few_trials_in_a_test_are_only_suspects(filename, counts, certainty):
    assert certainties({filename: TRIALS.format(*counts)}) == [certainty] * 2


RUNNER = """
    import jax

    def run(model, x):
        return jax.jit(model)(x)

    step = jax.jit(lambda x: x + 1, donate_argnums=0)
"""
MISUSE = """
    import jax.numpy as jnp
    from runner import run, step

    def test_it(check):
        x = jnp.ones(2)
        run(lambda v: 1 if v.sum() > 0 else 2, x)
        step(x)
        check(x)
"""


@pytest.mark.parametrize(
    ("filename", "codes"), [("test_it.py", []), ("it.py", ["JIT302", "JIT401", "JIT406"])]
)
def test_a_test_shows_by_itself_what_another_files_jit_raises(filename, codes):
    files = files_of({filename: MISUSE, "runner.py": RUNNER})
    assert [each.code for each in findings_in(files, f"/project/{filename}")] == codes


OPTIONS = """
    from functools import partial
    import jax

    def features(x, *, layer=0, gather=True):
        return x if gather else -x

    class Evaluator:
        def __init__(self):
            self.features = jax.jit({})
"""


@pytest.mark.parametrize(
    ("jitted", "certainty"), [("features", "latent"), ("partial(features, layer=1)", "suspect")]
)
def test_a_partial_is_where_the_options_of_its_jit_are_set(jitted, certainty):
    assert certainties({"evaluate.py": OPTIONS.format(jitted)}) == [certainty]


def test_a_stored_jit_that_is_called_may_only_have_a_loose_annotation():
    source = """
        import jax

        class Executor:
            def __init__(self):
                self.prepare = jax.jit(self._prepare, static_argnames="size")

            def _prepare(self, x, size: jax.Array):
                return x * size

            def run(self, x, request):
                return self.prepare(x, request.size)
    """
    assert certainties({"executor.py": source}) == ["suspect"]


@pytest.mark.parametrize(
    ("caller", "reason"),
    [
        ("class Layer(nn.Module):\n    def __call__(self): return size()", "its base class is"),
        ("\ndef model(): return numpyro.sample('x', size())", "it calls `numpyro.sample`"),
    ],
)
def test_a_supposed_trace_gives_its_reason_at_the_function_that_has_it(caller, reason):
    helper = "import jax.numpy as jnp\ndef size(): return int(jnp.sum(jnp.ones(2)))"
    use = f"import numpyro\nfrom flax import linen as nn\nfrom helper import size\n{caller}"
    (found,) = findings_in(files_of({"helper.py": helper, "use.py": use}), "/project/helper.py")
    (note,) = [each for each in found.related if "taken to be traced" in each.message]
    assert reason in note.message
    assert (note.span.filename, note.span.start.row) == ("/project/use.py", 5)


def test_a_jit_may_take_the_name_of_the_function_that_it_wraps():
    solver = """
        import jax
        def solve(step, x):
            return jax.lax.while_loop(lambda y: y < x, step, 0.0)
    """
    script = """
        import functools, jax, solver
        solve = jax.jit(functools.partial(solver.solve, step))
        for i in range(100):
            print(solve(i))
    """
    assert_marks_are_met({"solver.py": solver, "app.py": script})


def test_users_cannot_get_round_a_jit_that_a_decorator_may_apply():
    task = """
        import os, typing, jax
        def maybe_jit():
            return (lambda f: f) if os.environ.get("NO_JIT") else jax.jit
        class Task(typing.NamedTuple):
            @maybe_jit()
            def update(self, x):
                return jax.jit(jax.grad(self.loss))(x)
            def loss(self, x):
                return x * x
    """
    assert_marks_are_met({"pkg/task.py": task, "pkg/__init__.py": "from pkg.task import Task"})


def test_an_imported_function_may_be_replaced_by_its_jit():
    library = """
        import jax
        def net(x):
            return jax.jit(lambda y: y * x)(x)
    """
    script = """
        import jax
        from lib import net
        net = jax.jit(net)
        for i in range(100):
            print(net(i))
    """
    assert_marks_are_met({"lib.py": library, "app.py": script})
