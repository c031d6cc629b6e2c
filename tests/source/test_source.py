"""The lexer against Python's own, magics, and edits."""

import io
import json
import sysconfig
import tokenize
from pathlib import Path

import pytest

from jaxlint.findings import Edit, Position, Span
from jaxlint.source import Document
from jaxlint.source.lexing import inert_spans, masked, open_brackets


@pytest.mark.parametrize("name", ["tokenize", "dataclasses", "argparse", "shlex", "pydoc"])
def test_comments_are_where_python_finds_them(name):
    text = Document.read(str(Path(sysconfig.get_path("stdlib"), f"{name}.py"))).text
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    expected = [token.string for token in tokens if token.type == tokenize.COMMENT]
    assert [text[start:end] for start, end in inert_spans(text) if text[start] == "#"] == expected
    assert open_brackets(masked(text)) == 0


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('f"{a["#"]:#>{w}} {{(" # c', "f$a[$]$w$#"),
        (r"rf'\{a}\'(' + b", "rf$a$+b"),
        ('f"""{\na # c\n}"(""" + b', "f$$a#$$+b"),
        ('x if"{" else t"{a!r}"', "xif$elset$a!r$"),
        ("'open (\nb", "$\nb"),
    ],
)
def test_the_fields_of_a_template_are_code(text, code):
    assert len(masked(text)) == len(text)
    assert masked(text).replace(" ", "") == code


def edit(document, start, end, content):
    return document.edited(
        [Edit(Span(document.filename, Position(*start), Position(*end)), content)]
    )


def test_every_place_in_a_notebook_maps_there_and_back():
    document = Document.from_cells("/n.ipynb", [None, "a\nbb", "", None, "%x\r\nccc\n"])
    for cell, row, text in ((2, 1, "a"), (2, 2, "bb"), (5, 2, "ccc")):
        located = Span("/n.ipynb", Position(row, 1), Position(row, len(text) + 1), cell)
        flat = document.flatten(located)
        assert document.flat_lines[flat.start.row - 1] == text
        assert document.locate(flat) == located


def test_edits_of_a_notebook_respect_cells_and_magics(notebook):
    document = Document.from_text("/n.ipynb", notebook("import a", "%%time\nb = !ls"))

    def sources(*arguments):
        cells = json.loads(edit(document, *arguments).encode())["cells"]
        return ["".join(cell["source"]) for cell in cells]

    assert sources((2, 1), (2, 1), "import c\n") == ["import a\nimport c", "%%time\nb = !ls"]
    assert sources((3, 1), (3, 1), "c = 1\n") == ["import a", "%%time\nc = 1\nb = !ls"]
    for start, end in (((1, 1), (4, 2)), ((4, 5), (4, 6))):
        with pytest.raises(ValueError, match="crosses cells or touches a magic"):
            edit(document, start, end, "")


def test_an_edit_takes_the_line_ends_and_the_encoding_that_it_finds():
    document = Document.from_bytes("/a.py", b"# coding: latin-1\na\r\nb")
    assert edit(document, (2, 1), (2, 1), "é\n").encode() == b"# coding: latin-1\n\xe9\r\na\r\nb"
    with pytest.raises(ValueError, match="latin-1"):
        edit(document, (2, 1), (2, 1), "😀")
