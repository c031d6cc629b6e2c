"""The exact text that each small fix writes, and where it declines to."""

from operator import attrgetter

import jax
import jax.numpy as jnp
import pytest

from jaxlint.knowledge import twins
from tests.fixes.remedies import fix_of, fixed, tidy


@pytest.mark.parametrize(
    ("before", "names", "after"),
    [
        ("«f(x, 3)»", ["n"], "f(x, n=3)"),
        ("«f(x, 3, (4), k=1)»", ["n", "m"], "f(x, n=3, m=(4), k=1)"),
        ("«f(\n    x,  # é\n    3,  # three\n)»", ["n"], "f(\n    x,  # é\n    n=3,  # three\n)"),
        ("«f(i for i in x)»", ["n"], "f(n=(i for i in x))"),
        ("«f(x, y := 3)»", ["n"], "f(x, n=(y := 3))"),
        ("«f('😀', 3, **rest)»", ["n"], "f('😀', n=3, **rest)"),
        ("«f(*xs, 3)»", ["n"], None),
        ("«f(x, 3, n=4)»", ["n"], None),
        ("def f(x, *, n=1, m=2): ...\n«f(x, 3)»", ["n"], None),
        ("def f(*, n, m=2): ...\n«f(3)»", ["n"], "def f(*, n, m=2): ...\nf(n=3)"),
        ("\f«f(x, 3)»", ["n"], "\ff(x, n=3)"),
    ],
)
def test_name_arguments(before, names, after):
    assert fixed(before, "name-arguments", *names) == after


@pytest.mark.parametrize(
    ("before", "names", "after", "safe"),
    [
        ("«f(x, n=g(3))»", ["n"], "f(x, g(3))", True),
        ("«f(x, k = 1, n = (3))»", ["n"], "f(x, (3), k = 1)", True),
        ("«f(b=2, a=1, **rest)»", ["a", "b"], "f(1, 2, **rest)", False),
        ("«f(x, k=next(it), n=next(it))»", ["n"], "f(x, next(it), k=next(it))", False),
    ],
)
def test_pass_by_position(before, names, after, safe):
    assert fixed(before, "pass-by-position", *names) == after
    assert not fix_of(before, "pass-by-position", *names).safe
    in_sight = f"def f(x, n, k=0): ...\n{before}"
    assert fix_of(in_sight, "pass-by-position", *names).safe is safe


@pytest.mark.parametrize("call", ["«f(*xs, n=3)»", "«f(x, n=  # three\n    3)»", "«f(x, m=3)»"])
def test_pass_by_position_declines(call):
    assert fixed(call, "pass-by-position", "n") is None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(«[1, 2]»)", "f((1, 2))"),
        ("f(«[]»)", "f(())"),
        ("f(«[[1]]»)", "f(((1,),))"),
        ("f(«[*xs]»)", "f((*xs,))"),
        ("f((«[1, 1], [0]»))", "f(((1, 1), (0,)))"),
        ("f(«[\n    1  # one\n]»)", "f((\n    1,  # one\n))"),
        ("f(«[[i] for i in x]»)", "f(tuple((i,) for i in x))"),
        ("f(«list(x)»)", "f(tuple(x))"),
        ("f(«[8] * n»)", "f((8,) * n)"),
        ("A = «[1, 2]»\nf(A, A[0], A.index(1))", "A = (1, 2)\nf(A, A[0], A.index(1))"),
        ("f(«[1, {}]»)", None),
        ("tuple = 1\nf(«[i for i in x]»)", None),
        ("A = «[1]»\nA.append(2)", None),
        ("A = «[[1]]»\ndef g():\n    A[0][0] = 2", None),
        ("A = «[1]»\nB = A + [2]", None),
        ("self.a = «[1]»", None),
    ],
)
def test_use_tuple(before, after):
    assert fixed(before, "use-tuple") == after


HEAD = "from functools import partial\nimport jax\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("jax.jit", 'partial(jax.jit, static_argnames="n")'),
        ("jax.jit()", 'jax.jit(static_argnames="n")'),
        ("jax.jit(inline=True)", 'jax.jit(inline=True, static_argnames="n")'),
        ("partial(jax.jit, static_argnums=1)", "partial(jax.jit, static_argnums=(1, 2))"),
        ("partial(jax.jit, static_argnums=(1,))", "partial(jax.jit, static_argnums=(1, 2))"),
        ("partial(jax.jit, static_argnums=())", "partial(jax.jit, static_argnums=(2,))"),
        ("jax.jit(static_argnames='m')", "jax.jit(static_argnames=('m', 'n'))"),
        ('jax.jit(static_argnames=["m"])', 'jax.jit(static_argnames=["m", "n"])'),
        (
            'jax.jit(static_argnums=0, static_argnames="m")',
            'jax.jit(static_argnums=(0, 2), static_argnames=("m", "n"))',
        ),
        (
            "partial(\n    jax.jit,\n    inline=True,  # why\n)",
            'partial(\n    jax.jit,\n    inline=True,  # why\n    static_argnames="n",\n)',
        ),
        ("jax.pmap", "partial(jax.pmap, static_broadcasted_argnums=2)"),
        ("jax.checkpoint", "partial(jax.checkpoint, static_argnums=2)"),
        ("jax.jit(static_argnames=NAMES)", None),
        ("jax.jit(**options)", None),
        ("jax.jit(static_argnames='n')", None),
        ("our_jit", None),
        ("jax.vmap", None),
    ],
)
def test_make_static(before, after):
    definition = "\ndef f(x, m, n): ...\n"
    result = fixed(f"{HEAD}@«{before}»{definition}", "make-static", "n", position=2)
    assert result == (after and f"{HEAD}@{after}{definition}")


@pytest.mark.parametrize(
    ("before", "name", "position", "after"),
    [
        ("g = «jax.jit(f)»", "n", 1, 'g = jax.jit(f, static_argnames="n")'),
        ("g = «partial(jax.jit)(f)»", "n", 1, 'g = partial(jax.jit, static_argnames="n")(f)'),
        ("g = «jax.jit(f, static_argnums=0)»", "n", None, None),
        ("g = «j(f)»\nj = jax.jit", "n", 1, 'g = j(f, static_argnames="n")'),
        ("g = «j(f)»\nj = partial(jax.jit, static_argnames='m')", "n", 1, None),
        ("@«jax.jit»\ndef f(self): ...", "self", 0, "@partial(jax.jit, static_argnums=0)"),
        ("@«jax.jit»\ndef f(n, /): ...", "n", 0, "@partial(jax.jit, static_argnums=0)"),
        (
            "@«jax.jit»\n@timed\ndef f(n): ...",
            "n",
            0,
            '@partial(jax.jit, static_argnums=0, static_argnames="n")',
        ),
        (
            "@«jax.jit(static_argnums=1)»\ndef f(x, m, *, n): ...",
            "n",
            None,
            '@jax.jit(static_argnums=1, static_argnames=("m", "n"))',
        ),
    ],
)
def test_make_static_keeps_what_jax_would_infer(before, name, position, after):
    result = fixed(HEAD + before, "make-static", name, position=position)
    assert (result and result.splitlines()[2]) == after


@pytest.mark.parametrize(
    ("head", "after"),
    [
        ("import jax", "from functools import partial\n\nimport jax\n@partial("),
        ("import functools as ft, jax", "import functools as ft, jax\n@ft.partial("),
        (
            '"""Doc."""\nfrom __future__ import annotations\n\n# Ours\nimport jax',
            '"""Doc."""\nfrom __future__ import annotations\n\n'
            "from functools import partial\n\n# Ours\nimport jax\n@partial(",
        ),
        (
            "import jax\npartial = 0.5",
            "from functools import partial as partial_2\n\nimport jax\npartial = 0.5\n@partial_2(",
        ),
        (
            "import jax\nif TYPE_CHECKING:\n    import functools",
            "from functools import partial\n\nimport jax\nif TYPE_CHECKING:\n    import functools\n"
            "@partial(",
        ),
    ],
)
def test_an_import_is_added_only_when_needed(head, after):
    result = fixed(f"{head}\n@«jax.jit»\ndef f(n): ...", "make-static", "n", position=0)
    assert result.startswith(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import jax.numpy as j\n«np.sin(x)»", "import jax.numpy as j\nj.sin(x)"),
        ("from jax import numpy\n«np.sin(x)»", "from jax import numpy\nnumpy.sin(x)"),
        (
            "import jax  # noqa\n«np.sin(x)»",
            "import jax  # noqa\nimport jax.numpy as jnp\njnp.sin(x)",
        ),
        ('"""Doc."""\n«np.sin(x)»', '"""Doc."""\nimport jax.numpy as jnp\njnp.sin(x)'),
        (
            "import jax.numpy as jnp\ndef f(jnp): «np.sin(x)»",
            "import jax.numpy as jnp\nimport jax.numpy as jnp_2\ndef f(jnp): jnp_2.sin(x)",
        ),
    ],
)
def test_use_jax_function(before, after):
    assert fixed(before, "use-jax-function", "jax.numpy.sin") == after


def test_a_submodule_is_imported_by_name():
    result = fixed("import jax\n«math.erf(x)»", "use-jax-function", "jax.scipy.special.erf")
    assert result == "import jax\nfrom jax.scipy import special\nspecial.erf(x)"


def test_a_submodule_that_jax_numpy_loads_needs_no_import():
    result = fixed("import jax.numpy as j\n«f(x)»", "use-jax-function", "jax.numpy.linalg.norm")
    assert result == "import jax.numpy as j\nj.linalg.norm(x)"


@pytest.mark.parametrize(
    "arguments",
    ["[x, x]", "x, 2", "x, dtype=int", *(f"x, {k}=x" for k in sorted(twins.NUMPY_ONLY_KEYWORDS))],
)
def test_no_call_is_written_that_jax_would_refuse(arguments):
    assert fix_of(f"«np.log({arguments})»", "use-jax-function", "jax.numpy.log") is None
    with pytest.raises(TypeError):
        eval(f"jnp.log({arguments})", {"jnp": jnp, "x": jnp.ones(2)})


def test_the_functions_that_take_a_list_or_a_dtype_do():
    def function(name):
        return attrgetter(name.removeprefix("jax.numpy."))(jnp)

    for name in twins.TAKES_A_SEQUENCE:
        assert function(name)([jnp.eye(2), jnp.eye(2)]).size >= 4
    for name in twins.TAKES_A_DTYPE:
        assert function(name)(jnp.eye(2), dtype="int8").dtype == "int8"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("«x[0] = v»  # why", "x = x.at[0].set(v)  # why"),
        ("«x[1:, i]=1, 2»", "x = x.at[1:, i].set((1, 2))"),
        ("«x[i] += a + b»", "x = x.at[i].add(a + b)"),
        ("«x[i] -= a + b»", "x = x.at[i].set(x[i] - (a + b))"),
        ("«x[i] //= 2»", "x = x.at[i].set(x[i] // 2)"),
        ("«x['w'][0] = v»", "x['w'] = x['w'].at[0].set(v)"),
        ("«x.w[0] = v»", "x.w = x.w.at[0].set(v)"),
        ("«x.at[0].set(v)»", "x = x.at[0].set(v)"),
        ("«x.at[0].set(v).at[1].add(v)»", "x = x.at[0].set(v).at[1].add(v)"),
        ("«x[g()] -= 1»", None),
        ("«g()[0] = 1»", None),
        ("«x[0] = y = 1»", None),
        ("«x[0], x[1] = 1, 2»", None),
        ("«outer[0] = 1»", None),
    ],
)
def test_functional_update(before, after):
    template = "def f(x):\n    {}\n    return x\n"
    assert fixed(template.format(before), "functional-update") == (after and template.format(after))


@pytest.mark.parametrize(
    ("snippet", "is_fixed"),
    [
        ("def clear(x):\n    «x[0] = 0»", False),
        ("def f(rows):\n    for row in rows:\n        «row[0] = 0»\n    return rows", False),
        ("def f(x):\n    while x[0]:\n        «x[0] = 0»", True),
        ("def f():\n    global x\n    «x[0] = 0»", True),
    ],
)
def test_an_update_is_never_dropped(snippet, is_fixed):
    assert (fix_of(snippet, "functional-update") is not None) is is_fixed


@pytest.mark.parametrize(
    "snippet",
    [
        "import jax\ndef f(v):\n    x = jax.new_ref(v)\n    «x[0] = 0»\n    return x",
        "import jax\ndef f(x: jax.Ref):\n    «x[0] = 0»\n    return x",
        "import jax\ndef f(x):\n    «x[0] = 0»\n    return x\nf(jax.new_ref(1))",
        "from flax import nnx\ndef f(model):\n    «model.count[0] += 1»",
    ],
)
def test_what_may_be_a_ref_or_a_variable_is_not_rebound(snippet):
    assert fix_of(snippet, "functional-update") is None


@pytest.mark.skipif(not hasattr(jax, "new_ref"), reason="this JAX has no refs")
def test_a_ref_takes_an_assignment_under_jit():
    ref = jax.new_ref(jnp.zeros(2))
    jax.jit(lambda x: x.__setitem__(0, 7.0))(ref)
    assert ref[...].tolist() == [7, 0]


@pytest.mark.parametrize(
    ("before", "arguments"),
    [
        ("print(x)", '"{}", x'),
        ("print('x is', x, flush=True)", "'x is {}', x"),
        ('print(x, "{a}", y["k"], sep=", ")', '"{}, {{a}}, {}", x, y["k"]'),
        ('print("{a}", x)', None),
        ('print(f"loss\\t{x.sum():.3f} {{}} {y!r}")', '"loss\\t{:.3f} {{}} {!r}", x.sum(), y'),
        ('print(f"{x=}" " é \\u00e8")', '"x={!r} é \\xe8", x'),
        ('print(rf"\\d{x}")', '"\\\\d{}", x'),
        ('print("{} {k}".format(x, k=y))', '"{} {k}", x, k=y'),
        ("print()", '""'),
        ("print(*xs)", None),
        ("print(x, file=log)", None),
        ('print("%s" % x)', None),
        ('print("x: " + str(x))', None),
        ('print(f"{x:{width}}")', None),
        ("print(\n    x,  # why\n)", None),
    ],
)
def test_debug_print(before, arguments):
    after = arguments and f"import jax\njax.debug.print({arguments})"
    assert fixed(f"import jax\n«{before}»", "debug-print") == after


def test_debug_print_imports_jax():
    result = fixed("from jax import jit\n«print(x)»", "debug-print")
    assert result == 'from jax import jit\nimport jax\njax.debug.print("{}", x)'


def test_rename_keeps_the_quotes():
    assert fixed("f(«r'lenght'»)", "rename", "length") == "f(r'length')"


def test_decorators_keep_their_comments():
    before = """
        from functools import partial
        from jax import jit
        class A:
            @«partial(
                jit, inline=True
            )»  # fast
            @staticmethod  # plain
            def f(): ...
        """
    assert fixed(before, "swap-decorators") == tidy("""
        from functools import partial
        from jax import jit
        class A:
            @staticmethod  # plain
            @partial(
                jit, inline=True
            )  # fast
            def f(): ...
        """)
    assert fix_of(before, "swap-decorators").safe
    assert not fix_of(before.replace("staticmethod", "classmethod"), "swap-decorators").safe
