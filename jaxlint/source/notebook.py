"""The JSON of a Jupyter notebook: reading its cells, and changing nothing but their source."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from jaxlint.source.positions import LINE, Unreadable

_SPACE = re.compile(r"[ \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")


def read_cells(text: str) -> list[str | None]:
    """Return each cell's source, or None for a cell that is not Python."""
    if not text.strip():  # Editors create an empty file, and fill it in at the first save.
        return []
    try:
        notebook = json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"the notebook is not valid JSON: {error.msg} "
            f"(line {error.lineno}, column {error.colno})"
        ) from None
    except (RecursionError, ValueError):
        raise Unreadable(
            "the notebook's JSON is nested too deeply or holds a vast number"
        ) from None
    cells = _lookup(notebook, "cells")
    if not isinstance(cells, list):
        if _lookup(notebook, "worksheets") is not None:
            raise Unreadable(
                "the notebook is in a format older than version 4",
                help="convert it: `jupyter nbconvert --to notebook --inplace`",
            )
        raise Unreadable("the file is not a notebook: it has no list of `cells`")
    language = _lookup(notebook, "metadata", "kernelspec", "language") or _lookup(
        notebook, "metadata", "language_info", "name"
    )
    if "python" not in str(language or "python").lower():
        return [None] * len(cells)
    return [_source(cell, number) for number, cell in enumerate(cells, 1)]


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _source(cell: Any, number: int) -> str | None:
    kind = _lookup(cell, "cell_type")
    if not isinstance(kind, str):
        raise Unreadable(f"cell {number} of the notebook has no `cell_type`")
    if kind != "code" or _lookup(cell, "metadata", "vscode", "languageId") not in (None, "python"):
        return None
    source = cell.get("source")
    if isinstance(source, list) and all(isinstance(line, str) for line in source):
        return "".join(source)
    if not isinstance(source, str):
        raise Unreadable(f"the `source` of cell {number} is neither a string nor a list of strings")
    return source


def replace_sources(text: str, sources: Mapping[int, str]) -> str:
    """Give the numbered cells new sources, in the layout of the old. All else is left as it is."""
    cells_start, _ = _member(text, text.index("{"), "cells")
    cells = list(_items(text, cells_start))
    for number in sorted(sources, reverse=True):
        start, end = _member(text, cells[number - 1][1], "source")
        text = text[:start] + _written_like(text[start:end], sources[number]) + text[end:]
    return text


def _items(text: str, opening: int) -> Iterator[tuple[Any, int, int]]:
    """Yield the values, or the keys and values in turn, of an array or object, with offsets."""
    decoder, end = json.JSONDecoder(), opening + 1
    while text[start := _skip(_PUNCTUATION, text, end)] not in "]}":
        value, end = decoder.raw_decode(text, start)
        yield value, start, end


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _member(text: str, opening: int, key: str) -> tuple[int, int]:
    items = _items(text, opening)
    return {name[0]: value[1:] for name, value in zip(items, items, strict=True)}[key]


def _written_like(old: str, source: str) -> str:
    escape = old.isascii() and "\\u" in old
    if old[0] == '"':
        return json.dumps(source, ensure_ascii=escape)
    spellings = {line: old[start:end] for line, start, end in _items(old, 0)}
    lines = [
        spellings.get(line) or json.dumps(line, ensure_ascii=escape)
        for line in LINE.findall(source)
    ]
    indent = old[1 : _skip(_SPACE, old, 1)]
    closing = old[len(old[:-1].rstrip()) :]
    separator = "," + (indent or " " * ('", "' in old))
    return "[" + indent + separator.join(lines) + closing
