"""Which file an import means, and which files make up a project, from paths alone."""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from typing import NamedTuple

from jaxlint.analysis.index.project import Project, SourceFile, remembered
from jaxlint.analysis.syntax.outline import Import
from jaxlint.config.files import CONFIG_NAMES
from jaxlint.knowledge.libraries import INSTALLED, STRUCTURAL_NAMES
from jaxlint.source.areas import Area, Search

_MAX_REEXPORTS = 6
_PROJECT_MARKERS = (*CONFIG_NAMES, "setup.py", "setup.cfg", os.path.join(".git", "HEAD"), ".git")
# With no marker above a file, how far up a namespace package or a script's root may begin.
_UNMARKED_DEPTH = 3
# How many folders without `__init__.py` an attribute chain may go through.
_NAMESPACE_DEPTH = 3
_folder_of = lru_cache(maxsize=4096)(os.path.dirname)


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
    """Where the files of a folder stand."""

    package: tuple[str, ...]
    roots: tuple[str, ...]
    """Where their imports are looked for."""
    areas: tuple[Area, ...]
    """Where their callers are looked for: in the first of these that is not too large."""


def home(project: Project, filename: str) -> Home:
    return _home(project, _folder_of(filename))


@remembered(None)
def _home(project: Project, folder: str) -> Home:
    package: list[str] = []
    top, marked = folder, []
    while project.file(os.path.join(top, "__init__.py")) and os.path.dirname(top) != top:
        marked += [top] if _is_marked(project, top) else []  # A root may have a stray `__init__`.
        top, name = os.path.split(top)
        package.insert(0, name)
    areas = [Area(top, os.path.join(top, package[0]))] if package else []
    folders = [top]
    while not _is_marked(project, folders[-1]):
        if (parent := os.path.dirname(folders[-1])) == folders[-1]:
            del folders[_UNMARKED_DEPTH:]
            break
        folders.append(parent)
    else:
        areas.insert(0, Area(folders[-1], folders[-1]))
        folders.append(os.path.join(folders[-1], "src"))
    # A script that lies in a package still imports the modules beside it.
    roots = dict.fromkeys([*project.import_roots, *folders, *marked, folder])
    return Home(tuple(package), tuple(roots), (*areas, Area(folder, None)))


def _is_marked(project: Project, folder: str) -> bool:
    return any(project.file(os.path.join(folder, name)) for name in _PROJECT_MARKERS)


def files_with(project: Project, word: str, near: str, most: int | None = None) -> list[SourceFile]:
    """The files in the project of `near` that hold a word, and that file itself."""
    areas = home(project, near).areas
    area = next((each for each in areas if project.can_search(each)), areas[-1])
    names = dict.fromkeys([near, *project.search(Search(area, word))[:most]])
    return [file for file in map(project.file, names) if file][:most]


def may_be_imported(project: Project, filename: str) -> bool:
    """Whether another file has the module's name in it. If not, none need be read for its users."""
    stem = os.path.splitext(os.path.basename(filename))[0]
    return stem == "__init__" or len(files_with(project, stem, filename, 2)) > 1


def module_name(project: Project, filename: str, item: Import) -> ModuleName:
    """The module that an import in `filename` names."""
    package, roots, _ = home(project, filename)
    if not item.level:
        top = item.module.partition(".")[0]
        is_installed = top in sys.stdlib_module_names or top in INSTALLED
        return ModuleName(item.module, () if is_installed and (top,) != package[:1] else roots)
    tail = [item.module] if item.module else []
    if item.level <= len(package):
        return ModuleName(".".join([*package[: len(package) - item.level + 1], *tail]), roots)
    folder = filename
    for _ in range(item.level):
        folder = os.path.dirname(folder)
    return ModuleName(".".join(["", *tail]), (folder,))


def library_named(dotted: object) -> ModuleName | None:
    """The module of a known library that a string names."""
    is_known = isinstance(dotted, str) and dotted.partition(".")[0] in INSTALLED
    return ModuleName(str(dotted)) if is_known else None


def find(project: Project, name: ModuleName) -> SourceFile | None:
    return _find(project, name.dotted, name.roots) if name.roots else None


@remembered(None)
def _find(project: Project, dotted: str, roots: tuple[str, ...]) -> SourceFile | None:
    parts = [part for part in dotted.split(".") if part]
    for root in roots:
        stem = os.sep.join([root.rstrip(os.sep), *parts])
        found = project.file(f"{stem}{os.sep}__init__.py") or (parts and project.file(f"{stem}.py"))
        if found:
            return found
    return None


@remembered(frozenset())
def imported_files(project: Project, filename: str) -> frozenset[str]:
    """The project's files that a file imports outside its functions."""
    file, names = project.file(filename), []
    for items in file.outline.imports.values() if file else ():
        for item in items:
            name = module_name(project, filename, item._replace(module=item.loads or item.module))
            names += [name, name.child(item.member)] if item.member else [name]
    return frozenset(found.filename for name in names if (found := find(project, name)))


def aliases(project: Project, filename: str) -> dict[tuple[str, str], str]:
    """The known names whose source is part of the project, by their file and their name there."""
    package, roots, _ = home(project, filename)
    return _aliases(project, package[0] if package and package[0] in INSTALLED else "", roots)


@remembered({})
def _aliases(project: Project, library: str, roots: tuple[str, ...]) -> dict[tuple[str, str], str]:
    own = sorted(name for name in STRUCTURAL_NAMES if name.startswith(f"{library}."))
    found = {}
    for name in (*project.jit_wrappers, *own):
        owner, _, member = name.rpartition(".")
        module = ModuleName(owner, roots)
        for _ in range(_MAX_REEXPORTS):
            if (file := find(project, module)) is None:
                break
            item = next(iter(file.outline.imports.get(member, ())), None)
            if item is None or item.member is None:
                found[file.filename, member] = name
                break
            module, member = module_name(project, file.filename, item), item.member
    return found
