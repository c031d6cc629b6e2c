"""Which fixes go together in one pass."""

from dataclasses import replace

from jaxlint.findings import Edit, Fix
from jaxlint.fixes.choice import choose_fixes
from jaxlint.fixes.remedies import propose
from jaxlint.source import Document
from tests.fixes.remedies import FILENAME, marked, opened

JIT = "from jax import jit\n"


def one_pass(text, findings, unsafe=True):
    chosen, edits = choose_fixes(text, findings, unsafe)
    return len(chosen), Document.from_text(FILENAME, text).edited(edits).text


def with_fixes(*arguments, **options):
    text, findings = marked(*arguments, **options)
    file = opened(text)

    def with_fix(finding):
        message, changes, safe = propose(file, finding)[0]
        edits = tuple(file.text.as_edit(FILENAME, each) for each in changes)
        return replace(finding, fix=Fix(message, edits, safe))

    return text, list(map(with_fix, findings))


def rewriting(finding, content):
    return replace(finding, fix=Fix("", (Edit(finding.span, content),), safe=True))


def test_two_fixes_share_one_import():
    text, findings = with_fixes("import a\n«f(1)»\n«f(2)»", "use-jax-function", "jax.numpy.sin")
    assert one_pass(text, findings) == (
        2,
        "import a\nimport jax.numpy as jnp\njnp.sin(1)\njnp.sin(2)",
    )
    assert one_pass(text, findings, unsafe=False) == (0, text)


def test_two_hoists_of_one_pass_get_different_names():
    snippet = JIT + "def a():\n    return «jit(lambda: 1)»()\n"
    snippet += "def b():\n    return «jit(lambda: 2)»()\n"
    count, text = one_pass(*with_fixes(snippet, "jit-once", code="JIT302"))
    namespace = {"jit": lambda function: function}
    exec(text.removeprefix(JIT), namespace)
    assert (count, namespace["a"](), namespace["b"]()) == (2, 1, 2)


def test_any_number_of_hoists_to_one_place_take_one_pass():
    snippet = JIT + "def total():\n    return 0"
    snippet += "".join(f" + «jit(lambda: {n})»()" for n in range(30))
    count, text = one_pass(*with_fixes(snippet, "jit-once", code="JIT302"))
    namespace = {"jit": lambda function: function}
    exec(text.removeprefix(JIT), namespace)
    assert (count, namespace["total"]()) == (30, sum(range(30)))


def test_of_two_overlapping_fixes_the_second_waits():
    text, (finding,) = marked("x = «1»", "rename")
    assert one_pass(text, [rewriting(finding, "2"), rewriting(finding, "3")]) == (1, "x = 2")


def test_a_fix_that_breaks_the_syntax_is_dropped_alone():
    for head in ("", "type Newer[T = int] = list[T]\n"):
        text, (first, second) = marked(head + "x = «1»\ny = «2»", "rename")
        findings = [rewriting(first, "("), rewriting(second, "3")]
        assert one_pass(text, findings) == (1, head + "x = 1\ny = 3")
