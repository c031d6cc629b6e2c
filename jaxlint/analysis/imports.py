"""Which file an import means, found by looking at paths and never by running anything."""

from __future__ import annotations

import os
import sys
from itertools import chain
from typing import NamedTuple

from jaxlint.analysis.project import Project
from jaxlint.analysis.syntax.outline import Import, Outline
from jaxlint.knowledge.libraries import LIBRARIES

MAX_REEXPORTS = 6

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", os.path.join(".git", "HEAD"))
# With no marker above a file, how far up a namespace package or a script's root may begin.
_UNMARKED_DEPTH = 3
# How many folders without `__init__.py` an attribute chain may go through.
_NAMESPACE_DEPTH = 2


class ModuleName(NamedTuple):
    """A dotted name, and the folders to look for it in. A leading dot marks a relative name."""

    dotted: str
    roots: tuple[str, ...] = ()
    misses: int = 0
    """How many of its last parts were found to be no module."""

    def child(self, name: str, is_missing: bool = False) -> ModuleName:
        """`is_missing`: there is no file for this module, though it may be a namespace package."""
        misses = self.misses + 1 if is_missing else 0
        roots = self.roots if misses <= _NAMESPACE_DEPTH else ()
        return ModuleName(f"{self.dotted}.{name}", roots, misses)


class Home(NamedTuple):
    """Where a file stands: its package's dotted parts, and where its imports are looked for."""

    package: tuple[str, ...]
    roots: tuple[str, ...]


class Importer:
    """Resolves imports for the check of one file, and notes every path that the answers rest on."""

    def __init__(self, project: Project, target: Outline) -> None:
        self.project = project
        self.target = target
        self.dependencies: set[str] = set()
        self._homes: dict[str, Home] = {}
        self._found: dict[ModuleName, Outline | None] = {}

    def home(self, filename: str) -> Home:
        folder = os.path.dirname(filename)
        if folder not in self._homes:
            package: list[str] = []
            top = folder
            while self._open(os.path.join(top, "__init__.py")) and os.path.dirname(top) != top:
                top, name = os.path.split(top)
                package.insert(0, name)
            # A script that lies in a package still imports the modules beside it.
            roots = dict.fromkeys([*self._roots_above(top), folder])
            self._homes[folder] = Home(tuple(package), tuple(roots))
        return self._homes[folder]

    def module_name(self, filename: str, item: Import) -> ModuleName:
        """The module that an import in `filename` names."""
        package, roots = self.home(filename)
        if not item.level:
            top = item.module.partition(".")[0]
            is_installed = top in sys.stdlib_module_names or top in LIBRARIES
            return ModuleName(item.module, () if is_installed and (top,) != package[:1] else roots)
        tail = [item.module] if item.module else []
        if item.level <= len(package):
            return ModuleName(".".join([*package[: len(package) - item.level + 1], *tail]), roots)
        folder = filename
        for _ in range(item.level):
            folder = os.path.dirname(folder)
        return ModuleName(".".join(["", *tail]), (folder,))

    def find(self, name: ModuleName) -> Outline | None:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def loaded_with(self, outline: Outline) -> list[Outline]:
        """The project's files that surely run before `outline` ends: its packages and imports."""
        package, roots = self.home(outline.filename)
        names = [ModuleName(".".join(package[: n + 1]), roots) for n in range(len(package))]
        for item in chain(*outline.contents.imports.values()):
            name = self.module_name(
                outline.filename, item._replace(module=item.loads or item.module)
            )
            names += [name, name.child(item.member)] if item.member else [name]
        return [found for found in map(self.find, names) if found]

    def _search(self, name: ModuleName) -> Outline | None:
        parts = [part for part in name.dotted.split(".") if part]
        for root in name.roots:
            stem = os.sep.join([root.rstrip(os.sep), *parts])
            found = self._open(f"{stem}{os.sep}__init__.py") or (parts and self._open(f"{stem}.py"))
            if found:
                return found
        return None

    def _roots_above(self, top: str) -> list[str]:
        folders = [top]
        while not any(self._open(os.path.join(folders[-1], m)) for m in _PROJECT_MARKERS):
            parent = os.path.dirname(folders[-1])
            if parent == folders[-1]:
                return folders[:_UNMARKED_DEPTH]
            folders.append(parent)
        return [*folders, os.path.join(folders[-1], "src")]

    def _open(self, path: str) -> Outline | None:
        self.dependencies.add(path)
        return self.project.outline(path)
