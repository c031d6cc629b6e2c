"""From the paths that a user names to the files to check."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from jaxlint.config import ConfigError, Configs
from jaxlint.engine.faults import UNREADABLE, unreadable
from jaxlint.engine.ignores import Ignores
from jaxlint.findings import Finding
from jaxlint.source.areas import Area
from jaxlint.source.files import reason
from jaxlint.source.positions import Unreadable

_SUFFIXES = (".py", ".ipynb")
_EDITOR_DEBRIS = (".#", "._")  # Emacs's lock files and macOS's resource forks.


class Discovered(NamedTuple):
    files: list[str]
    """Absolute names, sorted. One that does not exist is kept, to be reported."""
    problems: list[Finding]


def discover(paths: Iterable[str], configs: Configs) -> Discovered:
    found = Discovered([], [])
    for path in dict.fromkeys(map(os.path.abspath, paths)):
        if configs.for_run.force_exclude and configs.excludes(path):
            continue
        if os.path.isdir(path):
            _walk(path, configs, found)
        else:
            found.files.append(path)
    return Discovered(sorted(set(found.files)), list(dict.fromkeys(found.problems)))


def _walk(root: str, configs: Configs, found: Discovered) -> None:
    """Links to folders are not followed, so there are no loops."""
    pending = [(root, Ignores.above(root) if configs.for_run.respect_gitignore else None)]
    while pending:
        folder, ignores = pending.pop()
        settings = configs.settings_in(folder)
        try:
            with os.scandir(folder) as listing:
                entries = [(each, each.is_dir(follow_symlinks=False)) for each in listing]
        except OSError as error:
            if UNREADABLE in settings.codes_for(folder):
                problem = Unreadable(f"cannot list the folder: {reason(error)}")
                found.problems.append(unreadable(folder, problem))
            continue
        ignores = ignores and ignores.entering(folder)
        for entry, is_folder in entries:
            if not (is_folder or _is_source(entry)) or settings.exclude.match(entry.path):
                continue
            if ignores and ignores.hide(entry.path, is_folder):
                continue
            if is_folder:
                pending.append((entry.path, ignores))
            else:
                found.files.append(entry.path)


def _is_source(entry: os.DirEntry[str]) -> bool:
    named_so = entry.name.lower().endswith(_SUFFIXES) and not entry.name.startswith(_EDITOR_DEBRIS)
    return named_so and not (entry.is_symlink() and os.path.isdir(entry))


def python_files(area: Area, configs: Configs) -> list[str] | None:
    """The files of an area that are not excluded, or None if it is too large to search."""
    found, files = Discovered([], []), set[str]()
    with suppress(OSError):
        files.update(os.path.join(area.folder, name) for name in os.listdir(area.folder))
    if area.tree:
        with suppress(ConfigError):
            _walk(area.tree, configs, found)
    files = {each for each in (*files, *found.files) if each.endswith(".py")}
    return sorted(files) if len(files) <= 5000 else None
