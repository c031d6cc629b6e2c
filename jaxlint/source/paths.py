"""One name for each file, also where the file system ignores letter case."""

import os
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize


def absolute(path: str | os.PathLike[str] = os.curdir) -> str:
    """The absolute path, in the letter case that it has on disk. Links are not resolved.

    Patterns, baselines and open buffers are all matched by name, so `SRC/a.py` and `c:\\src\\a.py`
    have to become the name that a walk of the folder would give.
    """
    return _as_on_disk(os.path.abspath(path))


def _as_on_disk(path: str) -> str:
    folder, name = os.path.split(path)
    if not name:
        return path.upper() if path[1:2] == ":" else path
    folder = _folder_on_disk(folder)
    if name != name.swapcase() and os.path.lexists(os.path.join(folder, name.swapcase())):
        with suppress(OSError):
            if name not in (names := os.listdir(folder)) and os.path.lexists(path):
                name = next((each for each in names if _folded(each) == _folded(name)), name)
    return os.path.join(folder, name)


_folder_on_disk = lru_cache(1024)(_as_on_disk)


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
