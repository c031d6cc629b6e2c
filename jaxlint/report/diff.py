"""What `--diff` prints."""

import os
from collections.abc import Iterator
from difflib import unified_diff

from jaxlint.report.text import paint, printable, shown_path
from jaxlint.source import Document
from jaxlint.source.positions import LINE

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def patch(before: Document, after: Document) -> Iterator[str]:
    """The lines of a unified diff. Encoded with `surrogateescape`, they are the file's bytes."""
    path = shown_path(before.filename).replace(os.sep, "/")  # As git and `patch` want it.
    for cell in before.sources:
        name = path + (f":cell {cell}" if cell else "")
        name += "\t" * (" " in name and not cell)  # Tells `patch` where the name ends.
        for line in unified_diff(_lines(before, cell), _lines(after, cell), name, name):
            yield line.removesuffix("\n") + "\n"
            if not (line.endswith("\n") or cell):
                yield "\\ No newline at end of file\n"


def _lines(document: Document, cell: int | None) -> list[str]:
    if cell:
        return document.lines(cell)
    return LINE.findall(document.encode().decode("utf-8", "surrogateescape"))


def for_display(line: str, colour: bool) -> str:
    """A line of a patch with its control characters escaped, but for tabs and the line end."""
    end = "\r\n" if line.endswith("\r\n") else "\n"
    text = "\t".join(map(printable, line.removesuffix(end).split("\t")))
    if text.lstrip().startswith("::"):  # A command to GitHub Actions, which skips the indent.
        text = text.replace("::", r"\::", 1)
    return paint(text, _STYLES.get(text[:1], ""), colour and text[:1] in _STYLES) + end
