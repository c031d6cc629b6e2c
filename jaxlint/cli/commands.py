"""The subcommands. Each is a module of this package, imported only if it is needed."""

from __future__ import annotations

import os
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

if TYPE_CHECKING:
    from argparse import ArgumentParser


class Command(NamedTuple):
    module: str
    summary: str
    is_reserved: bool = False
    """Whether the word means the command even where a file or folder has that name.

    Never for a new command: a script may already say `jaxlint WORD` to lint such a path."""


COMMANDS = {
    "check": Command("check", "lint; this is also what `jaxlint` alone does", True),
    "verify": Command("verify", "lint, then test each finding under JAX", True),
    "rule": Command("rule", "describe one rule, or list them all", True),
    "server": Command("server", "run the language server on stdio", True),
    "explain": Command("explain", "show what is known at one line, and why rules spoke or not"),
    "clean": Command("clean", "remove the caches in and below this folder"),
    "version": Command("version", "print the version"),
    "help": Command("help", "print the help of a command"),
    "generate-shell-completion": Command("completion", "print a shell's completion script"),
}


class Module(Protocol):
    def make_parser(self) -> ArgumentParser: ...

    def main(self, argv: list[str]) -> int: ...


def load(name: str) -> Module:
    return cast(Module, import_module(f"jaxlint.cli.{COMMANDS[name].module}"))


def choose(argv: list[str]) -> tuple[str, list[str]]:
    """The command that the arguments ask for, and its own arguments."""
    if argv and argv[0] in COMMANDS and (COMMANDS[argv[0]].is_reserved or not _is_here(argv[0])):
        return argv[0], argv[1:]
    return "check", argv


def _is_here(name: str) -> bool:
    """By its exact name, so that a file `VERSION` does not hide `jaxlint version` on macOS."""
    with suppress(OSError):
        return name in os.listdir()
    return False


def listing() -> str:
    width = max(map(len, COMMANDS))
    return "\n".join(f"  {name:{width}}  {each.summary}" for name, each in COMMANDS.items())
