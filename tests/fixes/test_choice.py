"""Which fixes go together in one pass."""

import subprocess
import sys
from dataclasses import replace

from jaxlint.findings import Edit, Fix
from jaxlint.fixes import attach_fixes, choose_fixes
from jaxlint.source import Document
from tests.fixes.remedies import FILENAME, propose


def one_pass(text, findings, unsafe=True):
    chosen, edits = choose_fixes(text, findings, unsafe)
    return len(chosen), Document.from_text(FILENAME, text).edited(edits).text


def with_fixes(*arguments, **options):
    text, findings = propose(*arguments, **options)
    return text, attach_fixes(text, findings)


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
    snippet = "def a():\n    return «jit(lambda: 1)»()\ndef b():\n    return «jit(lambda: 2)»()\n"
    count, text = one_pass(*with_fixes(snippet, "hoist", code="JIT302"))
    namespace = {"jit": lambda function: function}
    exec(text, namespace)
    assert (count, namespace["a"](), namespace["b"]()) == (2, 1, 2)


def test_any_number_of_hoists_to_one_place_take_one_pass():
    snippet = "def total():\n    return 0" + "".join(f" + «jit(lambda: {n})»()" for n in range(30))
    count, text = one_pass(*with_fixes(snippet, "hoist", code="JIT302"))
    namespace = {"jit": lambda function: function}
    exec(text, namespace)
    assert (count, namespace["total"]()) == (30, sum(range(30)))


def test_of_two_overlapping_fixes_the_second_waits():
    text, (finding,) = propose("x = «1»", "rename")
    assert one_pass(text, [rewriting(finding, "2"), rewriting(finding, "3")]) == (1, "x = 2")


def test_a_fix_that_breaks_the_syntax_is_dropped_alone():
    for head in ("", "type Newer[T = int] = list[T]\n"):
        text, (first, second) = propose(head + "x = «1»\ny = «2»", "rename")
        findings = [rewriting(first, "("), rewriting(second, "3")]
        assert one_pass(text, findings) == (1, head + "x = 1\ny = 3")


def test_libcst_is_not_loaded_without_a_remedy():
    program = (
        "import sys, jaxlint.fixes as f; f.attach_fixes('', []); exit('libcst' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
