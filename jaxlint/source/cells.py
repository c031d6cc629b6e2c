"""A notebook cell as IPython reads it, turned into Python of the same rows."""

import re

from jaxlint.source.lexing import masked
from jaxlint.source.lines import Line
from jaxlint.source.magics import TIMING_LOOP, replace_magics, timed_statement

_PYTHON_CELL_MAGICS = frozenset(
    {"capture", "debug", "ipytest", "jaxlint", "prun", "python", "python3", "time", "timeit"}
)
_CELL_MAGIC = re.compile(r"[ \t]*%%(\w+)")
_FIRST_PROMPT = re.compile(r"(?m)^[ \t]*>>>")
_PROMPT = re.compile(r"[ \t]*(?:>>>|\.\.\.)[ \t]?")
_NUMBERED_PROMPT = re.compile(r"(?:(?:\[nav\]|\[ins\])? )?In \[\d+\]: |[ \t]*\.{3,}: ?")


def as_python(source: str) -> list[Line]:
    """Take a cell whose lines end in line feeds, and give one line of Python for each."""
    lines = [Line.written(each) for each in source.split("\n")]
    done: list[Line] = []
    loops = []
    while True:  # A cell magic hands the rest to IPython again, as a cell of its own.
        lines = _dedented(_without_prompts(_dedented(lines)))
        first = _first_code(lines)
        magic = first is not None and _CELL_MAGIC.match(lines[first].text)
        if first is None or not magic:
            done += replace_magics(lines)
            break
        if magic[1] not in _PYTHON_CELL_MAGICS:
            done += (line.ending_in(0) for line in lines)
            break
        header, statement = lines[first], timed_statement(magic[1], lines[first].text, magic.end())
        if statement and statement.tree.body:  # The set-up of `%%timeit`.
            header = header.replaced(0, statement.start)
        else:
            header = header.ending_in(0)
            loops += [(len(done) + first, lines[first])] * bool(statement and statement.repeats)
        done += [*lines[:first], header]
        lines = lines[first + 1 :]
    for row, header in loops[-1:]:
        if _first_code(body := done[row + 1 :]) is not None:
            indented = [line.shifted(0, " " * bool(line.text)) for line in body]
            done[row:] = header.ending_in(0, TIMING_LOOP), *indented
    return done


def _first_code(lines: list[Line]) -> int | None:
    return next((n for n, line in enumerate(lines) if line.text.strip()[:1] not in "#"), None)


def _dedented(lines: list[Line]) -> list[Line]:
    """Drop the first line's indent from every line that has it."""
    first = _first_code(lines)
    if first is None or not (indent := lines[first].text[: lines[first].indent]):
        return lines
    return [line.shifted(len(indent) * line.text.startswith(indent)) for line in lines]


def _without_prompts(lines: list[Line]) -> list[Line]:
    """Code that was pasted from a session or a doctest. One in a docstring does not count."""
    text = "\n".join(line.text for line in lines)
    if ">>>" in text and _FIRST_PROMPT.search(masked(text)):
        prompt = _PROMPT
    elif any(map(_NUMBERED_PROMPT.match, text.lstrip("\n").split("\n", 2)[:2])):
        prompt = _NUMBERED_PROMPT
    else:
        return lines
    found = (prompt.match(line.text) for line in lines)
    return [line.shifted(m.end() if m else 0) for line, m in zip(lines, found, strict=True)]
