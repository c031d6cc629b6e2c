"""IPython's syntax turned into Python of the same lines, so that positions carry over."""

import re

from jaxlint.source.lexing import masked, open_brackets

_PYTHON_CELL_MAGICS = frozenset(
    {"capture", "debug", "ipytest", "jaxlint", "prun", "python", "python3", "time", "timeit"}
)
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w+)")
_FIRST_INDENT = re.compile(r"(?:[ \t]*(?:#[^\r\n]*)?[\r\n])*+([ \t]*)[^\s#]")
_ESCAPE = re.compile(r"[ \t\f]*(?:[%!?/,;]|[\w.*\[\]]+\?\??[ \t]*$)")
_CAPTURED_ESCAPE = re.compile(r"([\w\s.,*()\[\]]+=[ \t]*)[%!]")
# IPython runs these without their `%`. What follows the name shows that the line is not Python.
_AUTOMAGIC = re.compile(
    r"(?:cat|cd|conda|cp|env|load_ext|ls|mamba|matplotlib|mkdir|mv|pip|pwd|rm|run|time|timeit|uv)"
    r"[ \t]+(?!(?:and|or|if|in|is|not)\b)(?:[\w~\"'$]|\.\.|\./|-{1,2}[a-zA-Z]|/\w)"
)


def as_python(source: str) -> str:
    """Blank the magics and shell lines of a cell whose lines end in line feeds, and dedent it."""
    lines = source.split("\n")
    if (magic := _CELL_MAGIC.match(source)) and magic[1] not in _PYTHON_CELL_MAGICS:
        return "\n" * (len(lines) - 1)
    row = 0
    while row < len(lines):
        stand_in = _stand_in(lines[row])
        if stand_in is not None and _starts_statement(lines[:row]):
            while lines[row].endswith("\\") and row + 1 < len(lines):
                lines[row], stand_in = stand_in, ""
                row += 1
            lines[row] = stand_in
        row += 1
    indent = cell_indent(source)
    return "\n".join(line.removeprefix(indent) for line in lines)


def cell_indent(source: str) -> str:
    """The indent of a cell's first line, which IPython drops from every line that has it."""
    first = _FIRST_INDENT.match(source)
    return first[1] if first else ""


def _stand_in(line: str) -> str | None:
    if captured := _CAPTURED_ESCAPE.match(line):
        return captured[1] + "get_ipython()"  # The names are bound, to something unknown.
    if _ESCAPE.match(line) or _AUTOMAGIC.match(line):
        indent = line[: len(line) - len(line.lstrip())]
        return indent and indent + "pass"
    return None


def _starts_statement(before: list[str]) -> bool:
    code = masked("\n".join([*before, ""]))
    between_tokens = code[-1:] in ("", "\n") and not code.endswith("\\\n")
    return between_tokens and open_brackets(code) <= 0
