"""Where a callable is moved to, what goes with it, and when moving it would be wrong."""

import textwrap

import pytest

from jaxlint.engine import Checker
from tests.fixes.remedies import fix_of, fixed, tidy

STATIC = "@jax.jit(static_argnums=0)"
HEAD = "import jax\nfrom functools import partial\n\n\n"


def hoisted(snippet, kind="jit-once", *names, **options):
    result = fixed(HEAD + tidy(snippet), kind, *names, **options)
    return result and result.removeprefix(HEAD)


def test_an_expression_goes_above_the_outermost_loop_and_its_comment():
    assert hoisted("""
        def main(model, x):
            # Train.
            for epoch in range(3):
                while x < 9:
                    x = «jax.jit(model.step)»(x)  # go
        """) == tidy("""
        def main(model, x):
            jit_step = jax.jit(model.step)
            # Train.
            for epoch in range(3):
                while x < 9:
                    x = jit_step(x)  # go
        """)


def test_it_stays_inside_a_loop_whose_variable_it_captures():
    assert hoisted("""
        for k in range(3):
            ys = [«jax.jit(partial(f, k=k))»(x) for x in xs]
        """) == tidy("""
        for k in range(3):
            jit_f = jax.jit(partial(f, k=k))
            ys = [jit_f(x) for x in xs]
        """)


def test_a_lambda_becomes_a_def():
    assert hoisted("""
        def main(x):
            x += 1
            for _ in range(3):
                x = apply(x, «lambda v, k=2: v
                    * k»)
        """) == tidy("""
        def main(x):
            x += 1

            def apply_fn(v, k=2):
                return (v
                    * k)

            for _ in range(3):
                x = apply(x, apply_fn)
        """)


def test_the_branches_of_a_cond_go_together():
    assert hoisted(
        """
        def flip(x):
            return «jax.lax.cond(x > 0, lambda: 1, lambda: -1)»
        """,
        "stage-once",
        code="JIT303",
    ) == tidy("""
        def _if_true():
            return 1


        def _if_false():
            return -1


        def flip(x):
            return jax.lax.cond(x > 0, _if_true, _if_false)
        """)


def test_a_def_moves_with_its_decorators_comments_and_helpers():
    assert hoisted(
        '''
        class Model:
            def fit(self, x):
                def loss(v):
                    """Square,
                    and sum."""
                    note = """a
                    b"""
                    return (v * v).sum()
                    # The end.

                # One step.
                @jax.jit
                def «step»(v):
                    return v - jax.grad(loss)(v)

                return step(x), loss(x)
        ''',
        code="JIT302",
    ) == tidy('''
        def _loss(v):
            """Square,
            and sum."""
            note = """a
                    b"""
            return (v * v).sum()
            # The end.


        # One step.
        @jax.jit
        def _step(v):
            return v - jax.grad(_loss)(v)


        class Model:
            def fit(self, x):
                return _step(x), _loss(x)
        ''')


def test_a_moved_name_never_collides():
    assert hoisted(
        """
        def step(x):
            @jax.jit
            def «step»(v, n):
                return step(v, n - 1) if n else v
            return step(x, 2)
        """,
        code="JIT302",
    ) == tidy("""
        @jax.jit
        def _step(v, n):
            return _step(v, n - 1) if n else v


        def step(x):
            return _step(x, 2)
        """)


def test_an_assignment_keeps_its_name_and_tabs():
    before = "def main(x):\n\tfor _ in x:\n\t\tsquare = «partial(f, k=2)»  # why\n\t\tg(square)\n"
    after = "def main(x):\n\tsquare = partial(f, k=2)  # why\n\tfor _ in x:\n\t\tg(square)\n"
    assert hoisted(before) == after


def test_it_leaves_a_function_that_is_itself_called_in_a_loop():
    assert hoisted("""
        def epoch(xs):
            return [«jax.jit(jax.grad(loss))»(x) for x in xs]


        def loss(x):
            return x


        for xs in data:
            epoch(xs)
        """) == tidy("""
        def epoch(xs):
            return [_jit_grad_loss(x) for x in xs]


        def loss(x):
            return x


        _jit_grad_loss = jax.jit(jax.grad(loss))
        for xs in data:
            epoch(xs)
        """)


@pytest.mark.parametrize(
    ("before", "made", "call"),
    [
        ("«jax.jit(lambda v: v * i)»(x)", "jax.jit(lambda v, i: v * i)", "jit_fn(x, i)"),
        ("«jax.jit(lambda v, i=i: v * i)»(x)", "jax.jit(lambda v, i: v * i)", "jit_fn(x, i)"),
        ("x = «jax.jit(lambda: x * 2)»()", "jax.jit(lambda x: x * 2)", "x = jit_fn(x)"),
    ],
)
def test_what_changes_is_passed(before, made, call):
    assert fixed(in_loop(before), "jit-once") == in_loop(call, f"pass\njit_fn = {made}")


def test_a_jit_that_reads_its_object_is_kept_there():
    result = hoisted(
        """
        class Model:
            def predict(self, x):
                return «jax.jit(self.forward)»(x)

            def forward(self, x): ...
        """,
        code="JIT302",
    )
    assert result.endswith(
        tidy("""
        class Model:
            @cached_property
            def _jit_forward(self):
                return jax.jit(self.forward)

            def predict(self, x):
                return self._jit_forward(x)

            def forward(self, x): ...
        """)
    )


def in_loop(body, setup="pass"):
    lines = [setup, "for i in range(3):", textwrap.indent(body, "    ")]
    return HEAD + "def main(x, model, log):\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


@pytest.mark.parametrize(
    "snippet",
    [
        in_loop("«jax.jit(lambda v: [x for x in x])»(x := 1)"),
        in_loop("«jax.jit(model.step)»(x)\nmodel.rate *= 0.9"),
        in_loop("«jax.jit(lambda: model['w'])»()\nmodel['w'], a = 1, 2"),
        in_loop("«jax.jit(lambda: sum(log))»()\nlog.append(1)"),
        in_loop("«jax.jit(lambda: sum(log))»()\nalias.append(1)", setup="alias = log"),
        in_loop("k = i\n«jax.jit(jax.grad(f))»(x)", setup="def f(v): return v * k"),
        in_loop("«jax.jit(lambda: k)»(g())", setup="k = 0\ndef g():\n    nonlocal k\n    k += 1"),
        in_loop("«jax.jit(lambda: f())»(g())")
        + "K = 0\ndef f(): return K\ndef g(): global K; K = 1",
        in_loop("«jax.jit(lambda: np.random.rand())»()", setup="import numpy as np"),
        in_loop("«jax.jit(lambda: rng.normal())»()", setup="rng = make()"),
        HEAD + "from flask import request\ndef f():\n    «jax.jit(lambda: request.json['x'])»()",
        HEAD + "import flask\ndef f():\n    «jax.jit(lambda: flask.g.scale)»()",
        in_loop("«jax.jit(partial(f, next(log)))»()"),
        in_loop("«jax.jit(partial(f, (yield)))»()"),
        in_loop("@jax.jit\ndef «f»(): ...\nf = g(f)"),
        in_loop("@jax.jit\ndef «f»(): ..."),
        in_loop("@jax.custom_vjp\ndef f(): ...\nf.defvjp(lambda: i, g)\n«jax.jit(jax.grad(f))»()"),
        in_loop("@jax.custom_jvp\ndef «f»(): ...\n@f.defjvp\ndef g(): return i"),
        in_loop("if i:\n    «jax.jit(jax.grad(f))»(x)") + "    def f(): ...\n",
        in_loop("match i:\n    case [*k]: «jax.jit(lambda: k)»()"),
        in_loop("with g() as (a, k):\n    «jax.jit(lambda: k)»()"),
        HEAD + "def f(x):\n    import optax\n    return «jax.jit(lambda v: optax.l2(v))»(x)",
        HEAD + "K = {}\ndef f(x):\n    return «jax.jit(lambda: K[0])»()\nf(1)\nK[0] = 2",
        HEAD + "def f(x):\n    return «jax.jit(jax.grad(g))»(x)\nrun()\ndef g(): ...\nf(1)",
    ],
)
def test_it_declines_where_results_would_change(snippet):
    assert fix_of(snippet, "jit-once") is None


@pytest.mark.parametrize(
    ("snippet", "safe"),
    [
        (in_loop("«jax.jit(lambda x: [x * i for i in range(2)])»(x)"), True),
        (in_loop("«jax.jit(lambda v: jax.numpy.sin(v) * k)»(x)", setup="k = -2.0"), True),
        (in_loop("«jax.jit(jax.grad(f))»(x)", setup="def f(v): return abs(v).sum()"), True),
        (in_loop("«jax.jit(model.step)»(x)"), False),
        (in_loop("«jax.jit(lambda v: v * x)»(1)"), False),
        (in_loop("«jax.jit(lambda v: print(v))»(x)"), False),
        (in_loop("«jax.jit(lambda v: lib.f(v))»(x)", setup="import lib"), False),
        (in_loop("«jax.jit(partial(f, jax.numpy.ones(3)))»()", setup="def f(v): ..."), False),
        (in_loop("«jax.jit(lambda m: m.k, static_argnums=0)»(model)"), False),
        (in_loop("«jax.jit(jax.grad(f))»(x)", setup="def f(v): v.seen = True"), False),
    ],
)
def test_it_is_safe_only_if_all_that_it_reaches_is_known(snippet, safe):
    assert fix_of(snippet, "jit-once").safe is safe


@pytest.mark.parametrize(("body", "safe"), [("fn(x)", True), ("print(fn(x))", False)])
def test_a_static_callable_is_safe_only_if_the_function_that_takes_it_is(body, safe):
    snippet = in_loop("apply(«lambda v: v», x)") + f"{STATIC}\ndef apply(fn, x): return {body}"
    assert fix_of(snippet, "build-once", "jax.jit", code="JIT101").safe is safe


def test_state_that_only_another_file_reads_is_left_to_a_run(write):
    folder = write(
        {
            "base.py": """
                HANDLERS = []

                def push(handler):
                    HANDLERS.append(handler)

                class Base:
                    def update(self, x):
                        return x * len(HANDLERS)
                """,
            "model.py": """
                import jax
                from base import Base

                class Model(Base):
                    def update(self, x):
                        self.x = jax.jit(super().update)(x)
                        return self.x
                """,
        }
    )
    checker, filename = Checker(), str(folder / "model.py")
    (finding,) = checker.check(filename, fixes=True).findings
    assert finding.fix is None
    assert "`HANDLERS` would be compiled in" in checker.why_no_fix(finding)
    checker.may_guess = True
    (finding,) = checker.check(filename, fixes=True).findings
    assert finding.fix.message == "Make `_jit_update` once, on the object"
