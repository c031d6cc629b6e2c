"""What happens to arguments before they are parsed: `@FILE`, and wildcards on Windows."""

import os
import sys
from collections.abc import Iterator

from jaxlint.cli.errors import UsageError
from jaxlint.source.decoding import decode
from jaxlint.source.files import read_bytes
from jaxlint.source.positions import LINE_END, Unreadable


def expanded(argv: list[str]) -> list[str]:
    """Put its lines in the place of each `@FILE`, but for those after a `--`."""
    pending: list[tuple[str, tuple[str, ...]]] = [(each, ()) for each in reversed(argv)]
    done: list[str] = []
    while pending and done[-1:] != ["--"]:
        argument, within = pending.pop()
        if not argument.startswith("@") or argument == "@" or os.path.lexists(argument):
            done.append(argument)
        elif (real := os.path.realpath(argument[1:])) in within:
            raise UsageError(f"`{argument}` leads back to itself")
        else:
            pending += ((line, (*within, real)) for line in reversed(_lines(argument[1:])))
    return done + [argument for argument, _ in reversed(pending)]


def _lines(filename: str) -> list[str]:
    try:
        text, _ = decode(read_bytes(filename))
    except Unreadable as error:
        advice = f"; {error.help}" * bool(error.help)
        raise UsageError(f"`@{filename}`: {error.message}{advice}") from None
    return [line.strip() for line in LINE_END.split(text) if line.strip()]


def with_wildcards_expanded(paths: list[str]) -> Iterator[str]:
    """The shells of Windows leave `*.py` to the program."""
    for path in paths:
        if sys.platform == "win32" and ("*" in path or "?" in path):
            from glob import glob

            yield from glob(path.replace("[", "[[]")) or [path]
        else:
            yield path
