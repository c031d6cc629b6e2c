"""Notice changes on disk by looking, since not every editor will watch files for a server."""

import os
from collections.abc import Collection, Iterable

Stamp = tuple[int, ...]

_ABSENT: Stamp = ()
_UNCERTAIN: Stamp = (-1,)
_CLOCK_TICK_NS = 20_000_000  # File times come from a coarser clock than ours.


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return _ABSENT
    return status.st_mtime_ns, status.st_size, status.st_ino


class DiskWatch:
    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}

    def add(self, paths: Iterable[str], read_since_ns: int) -> None:
        """Watch files that were just read. One that was written meanwhile counts as changed."""
        for path in paths:
            if path not in self._stamps:
                now = stamp(path)
                is_fresh = now and now[0] > read_since_ns - _CLOCK_TICK_NS
                self._stamps[path] = _UNCERTAIN if is_fresh else now

    def changes(self) -> list[str]:
        """The paths that changed, appeared or vanished since the last look."""
        before, self._stamps = self._stamps, {path: stamp(path) for path in self._stamps}
        return [path for path, now in self._stamps.items() if now != before[path]]

    def keep_only(self, paths: Collection[str]) -> list[str]:
        """Stop watching all other paths, and return them."""
        dropped = [path for path in self._stamps if path not in paths]
        for path in dropped:
            del self._stamps[path]
        return dropped
