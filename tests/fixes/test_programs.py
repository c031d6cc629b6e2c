"""Each kind of fix, from the real linter's finding to a run under JAX before and after."""

import textwrap

import jax
import numpy as np
import pytest

from jaxlint.engine import Checker

HEAD = "import jax\nimport jax.numpy as jnp\nimport numpy as np\n\nX = jnp.arange(1.0, 4.0)\n\n"
PARTIAL = "from functools import partial\n"


@pytest.fixture
def compiles():
    """The programs that XLA has compiled."""
    events = []

    def listen(event, duration, **_):
        if event == "/jax/core/compile/backend_compile_duration":
            events.append(duration)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


@pytest.fixture
def cure(tmp_path):
    """Fix a program's one kind of finding, and give its text before and after."""

    def cure(code, safe, program):
        path = tmp_path / "program.py"
        before = HEAD + textwrap.dedent(program)
        if "partial(" in before:
            before = PARTIAL + before
        path.write_text(before)
        checker = Checker()
        findings = checker.check(str(path), fixes=True).findings
        assert {(each.code, each.fix and each.fix.safe) for each in findings} == {(code, safe)}
        after = checker.fix(str(path), unsafe=not safe).document
        checker.overlay(after)
        assert checker.check(str(path)).findings == []
        return before, after.text

    return cure


def run(program):
    namespace = {"__name__": "program"}
    exec(program, namespace)
    result = jax.block_until_ready(namespace["main"]())
    jax.effects_barrier()
    return result


def without_jit(program):
    with jax.disable_jit():
        return run(program)


RECOMPILING = {
    "name the argument": (
        "JIT201",
        True,
        """
        @jax.jit
        def power(x, exponent=2):
            return x**exponent

        def main():
            return power(X, exponent=3) + power(X, 3)
        """,
    ),
    "hoist a static lambda": (
        "JIT101",
        True,
        """
        @partial(jax.jit, static_argnums=0)
        def apply(fn, x):
            return fn(x) + 1

        def main():
            x = X
            for _ in range(4):
                x = apply(lambda v: v * 2, x)
            return x
        """,
    ),
    "hoist a jit from a loop": (
        "JIT301",
        True,
        """
        def main():
            x = X
            for _ in range(4):
                def loss(v):
                    return jnp.sum(v * v)
                x = x - 0.1 * jax.jit(jax.grad(loss))(x)
            return x
        """,
    ),
    "hoist the jit of a method": (
        "JIT301",
        False,
        """
        class Model:
            def double(self, v):
                return v * 2

        def main():
            model = Model()
            return [jax.jit(model.double)(X) for _ in range(4)]
        """,
    ),
    "hoist a jit from a function": (
        "JIT302",
        True,
        """
        def update(x):
            @jax.jit
            def descend(v):
                return v - 0.1 * v

            return descend(x)

        def main():
            return [update(X) for _ in range(4)]
        """,
    ),
    "hoist the branches of a cond": (
        "JIT303",
        True,
        """
        def main():
            x = X
            for _ in range(4):
                x = jax.lax.cond(x[0] < 3, lambda v: v * 2, lambda v: v - 1, x)
            return x
        """,
    ),
}


@pytest.mark.parametrize("name", RECOMPILING)
def test_a_fix_compiles_less_and_gives_the_same(name, cure, compiles):
    before, after = cure(*RECOMPILING[name])
    run(before)  # The eager operations compile once, here.
    counts = []
    for program in (before, after):
        compiles.clear()
        result = run(program)
        counts.append(len(compiles))
    assert counts[0] > counts[1] == 1
    np.testing.assert_allclose(result, without_jit(before), rtol=1e-5)


RAISING = {
    "name a keyword-only argument": (
        ("JIT201", True, TypeError, [1, 8, 27]),
        """
        @partial(jax.jit, static_argnames="n")
        def power(x, *, n):
            return x**n

        def main():
            return power(X, 3)
        """,
    ),
    "make an option static": (
        ("JIT202", False, jax.errors.TracerBoolConversionError, None),
        """
        @jax.jit
        def scale(x, normalise=False):
            return x / x.sum() if normalise else x

        def main():
            return scale(X, normalise=True)
        """,
    ),
    "make an option static beside both kinds of spec": (
        ("JIT202", False, jax.errors.TracerBoolConversionError, None),
        """
        @partial(jax.jit, static_argnums=1, static_argnames="n")
        def scale(x, n, flip=False):
            return jnp.tile(x[::-1] if flip else x, n)

        def main():
            return scale(X, 2, flip=True)
        """,
    ),
    "make a string static": (
        ("JIT106", False, TypeError, None),
        """
        def reduce(x, axis, how):
            return x.sum(axis) if how == "sum" else x.mean(axis)

        fast = jax.jit(reduce, static_argnums=1)

        def main():
            return fast(X, 0, "sum")
        """,
    ),
    "use a tuple": (
        ("JIT102", False, ValueError, None),
        """
        @partial(jax.jit, static_argnums=1)
        def pad(x, widths):
            return jnp.pad(x, widths)

        def main():
            return pad(X, [[1, 2]])
        """,
    ),
    "pass by position": (
        ("JIT203", True, ValueError, [1, 8, 27]),
        """
        def power(x, n=2):
            return x**n

        def main():
            return jax.vmap(power, in_axes=(0, None))(X, n=3)
        """,
    ),
    "correct a name": (
        ("JIT105", False, ValueError, [2, 4, 6]),
        """
        @partial(jax.jit, static_argnames="lenght")
        def stretch(x, length):
            return x * length

        def main():
            return stretch(X, length=2)
        """,
    ),
    "swap decorators": (
        ("JIT109", True, TypeError, [2, 4, 6]),
        """
        class Units:
            @jax.jit
            @staticmethod
            def double(x):
                return x * 2

        def main():
            return Units.double(X)
        """,
    ),
    "swap decorators and make the class static": (
        ("JIT109", False, TypeError, [2, 4, 6]),
        """
        class Units:
            factor = 2

            @jax.jit
            @classmethod
            def scale(cls, x):
                return x * cls.factor

        def main():
            return Units.scale(X)
        """,
    ),
    "update functionally": (
        ("JIT405", False, TypeError, [7, -1, 6]),
        """
        @jax.jit
        def patch(x):
            x[0] = 7
            x[1] -= 1 + 2
            x[2] *= 2
            return x

        def main():
            return patch(X)
        """,
    ),
    "call jax.numpy": (
        ("JIT403", False, jax.errors.TracerArrayConversionError, None),
        """
        @jax.jit
        def wave(x):
            return np.sin(x)

        def main():
            return wave(X)
        """,
    ),
}


@pytest.mark.parametrize("name", RAISING)
def test_a_fix_ends_the_error_and_gives_the_unjitted_result(name, cure):
    """The result is written out where the program raises even without jit."""
    (code, safe, error, expected), program = RAISING[name]
    before, after = cure(code, safe, program)
    with pytest.raises(error):
        run(before)
    unjitted = without_jit(before) if expected is None else expected
    np.testing.assert_allclose(run(after), unjitted, rtol=1e-5)
    np.testing.assert_allclose(without_jit(after), unjitted, rtol=1e-5)


def test_debug_print_prints_what_the_unjitted_program_does(cure, capsys):
    before, after = cure(
        "JIT501",
        False,
        """
        @jax.jit
        def double(x):
            print("x", x, f"{{mean}} {x.mean()}")
            return x * 2

        def main():
            return double(double(X))
        """,
    )
    outputs = []
    for runner, program in ((run, before), (run, after), (without_jit, before)):
        runner(program)
        outputs.append(capsys.readouterr().out)
    assert outputs[0] != outputs[1] == outputs[2]
    assert outputs[1] == "x [1. 2. 3.] {mean} 2.0\nx [2. 4. 6.] {mean} 4.0\n"
