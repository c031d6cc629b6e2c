"""Parsing a file in pieces must lose nothing, and move nothing."""

import ast
import sys

import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider

from jaxlint.analysis.syntax.dialects import without_generics
from jaxlint.analysis.syntax.trees import Tree
from jaxlint.rules import lint
from tests.analysis.linting import case_files, findings_in, project_of


def test_positions_are_those_of_libcst():
    for text in [*list(case_files().values())[::4], "x = ('é😀' +\n  (y))  # c\nif a:\n\tb = [\n]"]:
        tree = Tree(text)
        expected = MetadataWrapper(tree.module, unsafe_skip_copy=True).resolve(PositionProvider)
        for node, where in expected.items():
            if isinstance(node, cst.BaseExpression | cst.BaseSmallStatement | cst.BaseStatement):
                assert tree.locate(node) == [
                    (p.line - 1, p.column) for p in (where.start, where.end)
                ]


BODY = "return 1 if x > 0 else 0"
SHAPES = {
    "on one line": f"@jax.jit\ndef f(x): {BODY}",
    "after a semicolon": f"a = 1; f = jax.jit(lambda x: {BODY[7:]})",
    "under a decorator of several lines": f"@(\n  jax.jit\n)\n# c\ndef f(\n x,\n):\n  {BODY}",
    "in a nested class": f"class A:\n class B:\n  def g(s): ...\n"
    f"  @staticmethod\n  @jax.jit\n  def f(x):\n   {BODY}",
    "in a branch": f"if a:\n    def g(): ...\nelse:\n    @jax.jit\n    def f(x):\n        {BODY}",
    "after an outdented string": f'class A:\n def g(s):\n  """\ndef h():\n"""\n'
    f" @staticmethod\n @jax.jit\n def f(x):\n  {BODY}",
    "after form feeds": f" \f@jax.jit\n\fdef f(x):\n \f    {BODY}",
    "after wide characters": f"@jax.jit\ndef f(x):\n    s = 'é😀'; {BODY}",
    "beside refused code": f"def g():\n    (y): int = jax.jit\n@jax.jit\ndef f(x): {BODY}",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_span_is_exactly_the_expression(shape):
    text = f"import jax\n{SHAPES[shape]}"
    (finding,) = findings_in({"/a.py": text}, "/a.py")
    (row, start), (end_row, end) = finding.span.start, finding.span.end
    assert (end_row, text.split("\n")[row - 1][start - 1 : end - 1]) == (row, "x > 0")


def test_reused_trees_follow_their_lines_and_twins_stay_apart():
    twin = f"class {{}}:\n    @staticmethod\n    @jax.jit\n    def f(x):\n        {BODY}\n"
    project = project_of({})
    for blank_lines in (0, 3, 1):
        text = "import jax\n" + "\n" * blank_lines + twin.format("A") + twin.format("B")
        findings = lint(project, "/a.py", text).findings
        assert [f.span.start.row - blank_lines for f in findings] == [6, 11]


def test_a_syntax_error_is_reported_where_it_is():
    (finding,) = findings_in({"/a.py": "x = 1\ndef f(:\n    pass\n"}, "/a.py")
    assert (finding.code, finding.span.start) == ("JIT001", (2, 7))


@pytest.mark.parametrize(
    "statement",
    [
        "(a): int = 1",
        pytest.param(
            'a = t"a" t"b"',
            marks=pytest.mark.skipif(sys.version_info < (3, 14), reason="it needs t-strings"),
        ),
    ],
)
def test_what_libcst_refuses_hides_no_finding(statement):
    text = f"import jax\n@jax.jit\ndef f(x):\n    {statement}\n    return float(x)\n"
    (finding,) = findings_in({"/a.py": text}, "/a.py")
    assert (finding.code, finding.span.start.row) == ("JIT402", 5)


GENERICS = [
    "def first[T](items: list[T]) -> T: ...",
    "class Box[\n    T: (int, str),  # ]\n    *Ts,\n](list[T]): ...",
    "type Pair[T] = tuple[\n    T, ']'\n]  # Two of them.",
    "type Name = str; other = 1",
]


@pytest.mark.parametrize("statement", GENERICS)
def test_generics_are_blanked_out_in_place(statement):
    text = f"import jax\n{statement}\n@jax.jit\ndef f(x):\n    {BODY}\n"
    blanked = without_generics(text)
    assert [*map(len, blanked.replace("\\\n", "\n").split("\n"))] == [*map(len, text.split("\n"))]
    assert ast.parse(blanked, feature_version=(3, 11)).body[-1].name == "f"
    (found,) = findings_in({"/project/a.py": text}, "/project/a.py")
    assert (found.code, found.span.start.row) == ("JIT401", text.count("\n"))


@pytest.mark.parametrize(
    "statement", ["def f[1 2](x): ...", "type A = = 1", "class C[T: ...", "x = (\ntype A = int\n)"]
)
def test_an_error_among_generics_is_not_blanked_out(statement):
    files = {"/project/a.py": f"import jax\n{statement}\n"}
    (found,) = findings_in(files, "/project/a.py")
    assert found.message.startswith("syntax error")
