"""From the paths that a user names to the files to check."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from jaxlint.config import ConfigError, Configs, Settings
from jaxlint.engine.faults import UNREADABLE, unreadable
from jaxlint.engine.ignores import Ignores
from jaxlint.findings import Finding
from jaxlint.source.areas import Area
from jaxlint.source.files import reason
from jaxlint.source.paths import absolute
from jaxlint.source.positions import Unreadable

_EDITOR_DEBRIS = (".#", "._")  # Emacs's lock files and macOS's resource forks.
_JUNCTION = 0xA0000003  # `stat.IO_REPARSE_TAG_MOUNT_POINT`, which only Windows defines.
_MOST_IN_AN_AREA = (
    5_000  # Files, or folders: a stray script can have a home folder for its project.
)

OnSkip = Callable[[str, str], None]
"""Hears of each path that is left out, and why."""


class Discovered(NamedTuple):
    files: list[str]
    """Absolute names, sorted. One that does not exist is kept, to be reported."""
    problems: list[Finding]


def _unheard(path: str, why: str) -> None:
    pass


def discover(paths: Iterable[str], configs: Configs, on_skip: OnSkip = _unheard) -> Discovered:
    files: set[str] = set()
    problems: list[Finding] = []
    for path in dict.fromkeys(map(absolute, paths)):
        if configs.for_run.force_exclude and configs.excludes(path):
            on_skip(path, "`exclude` matches it")
        elif os.path.isdir(path):
            for folder in walk(path, configs, on_skip):
                files.update(folder.files)
                problems += folder.problems
        else:
            files.add(path)
    return Discovered(sorted(files), list(dict.fromkeys(problems)))


def walk(root: str, configs: Configs, on_skip: OnSkip = _unheard) -> Iterator[Discovered]:
    """Yield what each folder holds. Links to folders are not followed, so there are no loops."""
    pending = [(root, Ignores.above(root) if configs.for_run.respect_gitignore else None)]
    while pending:
        folder, ignores = pending.pop()
        settings = configs.settings_in(folder)
        try:
            with os.scandir(folder) as listing:
                entries = [(each, _is_real_folder(each)) for each in listing]
        except OSError as error:
            if UNREADABLE in settings.codes_for(folder):
                problem = Unreadable(f"cannot list the folder: {reason(error)}")
                yield Discovered([], [unreadable(folder, problem)])
            continue
        ignores = ignores and ignores.entering(folder)
        files = []
        for entry, is_folder in entries:
            if not (is_folder or _is_source(entry, settings)):
                continue
            if settings.exclude.match(entry.path):
                on_skip(entry.path, "`exclude` matches it")
            elif ignores and ignores.hide(entry.path, is_folder):
                on_skip(entry.path, "an ignore file lists it")
            elif is_folder:
                pending.append((entry.path, ignores))
            else:
                files.append(entry.path)
        yield Discovered(files, [])


def python_files(area: Area, configs: Configs) -> list[str] | None:
    """The files of an area that are not excluded, or None if it is too large to search."""
    files: set[str] = set()
    with suppress(ConfigError):  # It is reported if a file that it governs is checked.
        if area.folder != area.tree:
            files.update(next(walk(area.folder, configs), Discovered([], [])).files)
        for count, folder in enumerate(walk(area.tree, configs) if area.tree else ()):
            files.update(folder.files)
            if max(count, len(files)) > _MOST_IN_AN_AREA:
                return None
    return sorted(each for each in files if each.endswith(".py"))


def _is_real_folder(entry: os.DirEntry[str]) -> bool:
    if not entry.is_dir(follow_symlinks=False):
        return False
    # Windows has a second kind of link, the junction, which passes for a folder.
    tag = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) if os.name == "nt" else 0
    return tag != _JUNCTION


def _is_source(entry: os.DirEntry[str], settings: Settings) -> bool:
    named_so = settings.includes(entry.path) and not entry.name.startswith(_EDITOR_DEBRIS)
    return named_so and (entry.is_file(follow_symlinks=False) or not os.path.isdir(entry))
