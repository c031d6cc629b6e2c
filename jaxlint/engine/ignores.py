"""The ignore files that ruff honours: .ignore, .gitignore, and git's own two."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from jaxlint.config.lookup import ancestors
from jaxlint.source.files import read_bytes
from jaxlint.source.positions import LINE_END, Unreadable

_EXCLUDES_FILE = re.compile(r'(?im)^\s*excludesfile\s*=\s*"?([^"\r\n]+?)"?\s*$')


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool
    by_name: bool


class IgnoreFile(NamedTuple):
    prefix: str
    patterns: Sequence[_Pattern]

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True if it ignores `path`, False if it takes it back with `!`, None if it is silent."""
        path = path.removeprefix(self.prefix).replace(os.sep, "/")
        name = os.path.basename(path)
        for regex, ignores, folders_only, by_name in reversed(self.patterns):
            match = (is_folder or not folders_only) and regex.search(name if by_name else path)
            # pathspec captures a slash where it matched a folder above, which git judges apart.
            if match and not match.lastindex:
                return ignores
        return None


class Ignores(NamedTuple):
    """The ignore files in force in a folder, strongest first."""

    files: Sequence[IgnoreFile] = ()
    in_repository: bool = False

    @classmethod
    def above(cls, folder: str) -> Ignores:
        """Those from above a folder that the user named, but for any that would hide it whole."""
        ignores = cls()
        for each in reversed(list(ancestors(folder))[1:]):
            ignores = ignores.entering(each)
        files = [file for file in ignores.files if not file.verdict(folder, is_folder=True)]
        return cls(files, ignores.in_repository)

    def entering(self, folder: str) -> Ignores:
        outer, in_repository = self
        names = [".ignore"]
        if os.path.exists(os.path.join(folder, ".git")):
            outer, in_repository = (), True
            names += [".gitignore", os.path.join(".git", "info", "exclude"), _global_ignore_file()]
        elif in_repository:
            names.append(".gitignore")
        found = (_load(folder, os.path.join(folder, name)) for name in names)
        return Ignores([*filter(None, found), *outer], in_repository)

    def hide(self, path: str, is_folder: bool) -> bool:
        verdicts = (file.verdict(path, is_folder) for file in self.files)
        return next((each for each in verdicts if each is not None), False)


def _text(filename: str) -> str:
    try:
        return read_bytes(filename).decode("utf-8-sig", "surrogateescape")
    except Unreadable:
        return ""


def _load(folder: str, filename: str) -> IgnoreFile | None:
    lines = [line for line in LINE_END.split(_text(filename)) if line and line[0] != "#"]
    if not lines:
        return None
    from pathspec import GitIgnoreSpec

    patterns = []
    for line in lines:
        name = line.rstrip().removesuffix("/") if line.rstrip().endswith("/") else line
        with suppress(ValueError, re.error):  # git, too, passes over a pattern that is invalid.
            for each in GitIgnoreSpec.from_lines([name]).patterns:
                if each.regex:
                    kind = bool(each.include), name != line, "/" not in name
                    patterns.append(_Pattern(each.regex, *kind))
    return IgnoreFile(os.path.join(folder, ""), patterns)


def _global_ignore_file() -> str:
    home = os.path.expanduser("~")
    folder = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "git")
    for config in (os.path.join(home, ".gitconfig"), os.path.join(folder, "config")):
        if configured := _EXCLUDES_FILE.search(_text(config)):
            return os.path.expanduser(configured[1])
    return os.path.join(folder, "ignore")
