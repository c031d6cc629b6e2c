"""Text that is safe to print: a file name or a line of source must stay mere text."""

import os

from jaxlint.findings import Span
from jaxlint.source.paths import absolute

_STYLES = {
    "bold": "1",
    "dim": "2",
    "red": "1;31",
    "green": "1;32",
    "yellow": "1;33",
    "blue": "1;34",
    "cyan": "1;36",
}
SEVERITY_STYLES = {"error": "red", "warning": "yellow"}


def printable(text: str) -> str:
    """Escape control and invisible characters, and the commands that CI runners obey anywhere."""
    if not text.isprintable():
        text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return text.replace("##[", r"##\[").replace("##vso[", r"##vso\[")


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour and text else text


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def relative(filename: str, root: str | None = None) -> str:
    """The name from `root`, or from the working directory, if it lies there."""
    return filename.removeprefix(os.path.join(absolute(root or os.curdir), ""))


def shown_path(filename: str) -> str:
    path = printable(relative(filename))
    # At the start of a line, `::` would be a command to GitHub Actions.
    return os.path.join(os.curdir, path) if path.lstrip().startswith(":") else path


def place(span: Span) -> str:
    return f"{shown_path(span.filename)}:{place_in_file(span)}"


def place_in_file(span: Span, digits: int = 1) -> str:
    cell = f"cell {span.cell}:" if span.cell else ""
    return f"{cell}{span.start.row:{digits}}:{span.start.column}"
