"""Whose code a file holds."""

from __future__ import annotations

import functools
import os
import sys

from .internals import MACHINERY

_AGENT = os.path.dirname(os.path.realpath(__file__)) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
_SCRIPTS = os.path.join(os.path.realpath(sys.prefix), "bin") + os.sep
_INSTALLED = ("site-packages", "dist-packages")

_checked: set[str] = set()


def count_as_users(filenames: list[str]) -> None:
    _checked.update(filenames)
    is_users.cache_clear()


@functools.cache
def real(filename: str) -> str:
    return filename if filename.startswith("<") else os.path.realpath(filename)


def _is_installed(path: str) -> bool:
    return any(part in _INSTALLED for part in path.split(os.sep))


@functools.cache
def is_machinery(filename: str) -> bool:
    """Whether the file is JAX's, the agent's or Python's own."""
    path = real(filename)
    if path.startswith(_STANDARD_LIBRARY) and not _is_installed(path):
        return True
    if path.startswith((_AGENT, "<frozen")):
        return True
    return any(part in path.replace(os.sep, "/") for part in MACHINERY)


def is_agents(filename: str) -> bool:
    return real(filename).startswith(_AGENT)


@functools.cache
def is_users(filename: str) -> bool:
    path = real(filename)
    if path in _checked:
        return True
    return not (path.startswith(("<", _SCRIPTS)) or _is_installed(path) or is_machinery(filename))


def short(filename: str) -> str:
    """A library's file by its place in the package, and any other by its name alone."""
    parts = filename.split(os.sep)
    installed = [index for index, part in enumerate(parts) if part in _INSTALLED]
    return "/".join(parts[installed[-1] + 1 :]) if installed else parts[-1]
