"""Results kept on disk. A cloned repository can hold a cache, so it is read as untrusted data.

Each source folder has one cache file: a checksum, then JSON. An entry holds while jaxlint, the
settings, the content of every dependency and the result of every search are the same. Any
trouble is only a miss.
"""

import json
import os
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

from jaxlint.config import Configs
from jaxlint.engine.checker import may_have_fix
from jaxlint.engine.faults import is_internal_error
from jaxlint.engine.plain import from_plain, to_plain
from jaxlint.engine.workers import Outcome
from jaxlint.engine.workspace import ABSENT, Workspace, digest, digest_of_names, digest_on_disk
from jaxlint.findings import Finding
from jaxlint.source.areas import Area, Search
from jaxlint.source.files import read_bytes, replace_file
from jaxlint.source.positions import Unreadable
from jaxlint.version import __version__

_MARKERS = {".gitignore": b"*\n", "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n"}
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


_Input = tuple[str | None, ...]
"""A path and its digest; or a search's area and word, and the digests of the area and result."""


class _Entry(NamedTuple):
    key: str
    has_fixes: bool
    inputs: list[_Input]
    findings: Any


class Cache:
    def __init__(self, folder: str, configs: Configs, workspace: Workspace) -> None:
        self._folder = folder
        self._configs = configs
        self._shards: dict[str, dict[str, _Entry]] = {}
        self._changed: set[str] = set()
        self._workspace = workspace
        self._holds = cache(self._is_unchanged)
        self._keys: dict[object, str] = {}

    def get(self, filename: str, fixes: bool) -> list[Finding] | None:
        entry = self._shard(filename).get(os.path.basename(filename))
        if not entry or entry.key != self._key(filename) or (fixes and not entry.has_fixes):
            return None
        with suppress(*_DAMAGE):
            own = filename, self._workspace.digest(filename)
            if own in entry.inputs and all(map(self._holds, entry.inputs)):
                findings = map(from_plain, entry.findings)
                return [each if fixes else replace(each, fix=None) for each in findings]
        return None

    def _is_unchanged(self, known: _Input) -> bool:
        workspace = self._workspace
        match known:
            case str(path), content:
                return workspace.digest(path) == content
            case str(folder), str() | None as tree, str(word), area_digest, found:
                search = Search(Area(folder, tree), word)
                is_untouched = workspace.area_digest(search.area) == area_digest
                return is_untouched or digest_of_names(workspace.search(search)) == found
        return False

    def put(self, outcome: Outcome, fixes: bool) -> None:
        filename, findings, digests, searches, is_complete = outcome
        if not is_complete:
            return  # So that its notice is given again.
        if digests.get(filename, ABSENT) == ABSENT or any(map(is_internal_error, findings)):
            return
        self._shard(filename)[os.path.basename(filename)] = _Entry(
            self._key(filename),
            fixes or not any(map(may_have_fix, findings)),
            [*digests.items(), *((*s.area, s.word, *known) for s, known in searches.items())],
            [to_plain(each) for each in findings],
        )
        self._changed.add(os.path.dirname(filename))

    def save(self) -> None:
        with suppress(OSError):
            if self._changed:
                self._prepare()
        for folder in self._changed:
            with suppress(OSError):
                replace_file(self._shard_file(folder), _packed(folder, self._shards[folder]))

    def _prepare(self) -> None:
        own = os.path.join(self._folder, __version__)
        os.makedirs(own, exist_ok=True)
        shared = set(os.listdir(self._folder)) - {__version__, *_MARKERS}
        for name, content in _MARKERS.items():  # Never hide a folder with someone else's files.
            if not os.path.exists(marker := os.path.join(own if shared else self._folder, name)):
                replace_file(marker, content)

    def _key(self, filename: str) -> str:
        settings = self._configs.settings_for(filename)
        codes = settings.codes_for(filename)
        if (settings, codes) not in self._keys:
            chosen = sorted(codes), settings.certainties, self._configs.ignore_noqa
            parts = (
                _program(),
                chosen,
                settings.jit_wrappers,
                settings.src,
                sorted(settings.fixable),
            )
            self._keys[settings, codes] = digest(json.dumps(parts).encode())
        return self._keys[settings, codes]

    def _shard_file(self, folder: str) -> str:
        return os.path.join(self._folder, __version__, digest(os.fsencode(folder)))

    def _shard(self, filename: str) -> dict[str, _Entry]:
        folder = os.path.dirname(filename)
        if folder not in self._shards:
            self._shards[folder] = {}
            with suppress(Unreadable, *_DAMAGE):
                self._shards[folder] = _unpacked(read_bytes(self._shard_file(folder)))
        return self._shards[folder]


def _packed(folder: str, entries: dict[str, _Entry]) -> bytes:
    """Neighbours share most dependencies, so each is written once and then named by number."""
    numbers: dict[_Input, int] = {}
    rows = {
        name: (key, has_fixes, [numbers.setdefault(each, len(numbers)) for each in needs], findings)
        for name, (key, has_fixes, needs, findings) in entries.items()
        if os.path.exists(os.path.join(folder, name))
    }
    body = json.dumps([list(numbers), rows], separators=(",", ":")).encode()
    return digest(body).encode() + b"\n" + body


def _unpacked(data: bytes) -> dict[str, _Entry]:
    checksum, _, body = data.partition(b"\n")
    if checksum != digest(body).encode():
        return {}
    table, rows = json.loads(body)
    inputs = list(map(tuple, table))
    return {
        name: _Entry(key, has_fixes, [inputs[number] for number in numbers], findings)
        for name, (key, has_fixes, numbers, findings) in rows.items()
    }


@cache
def _program() -> list[str]:
    """What identifies this jaxlint: an install from git changes without a new version number."""
    package = os.path.dirname(os.path.dirname(__file__))
    sources = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(package)
        for name in names
        if name.endswith(".py")
    ]
    if (parser := PathFinder.find_spec("libcst")) and parser.origin:
        sources.append(os.path.join(os.path.dirname(parser.origin), "_version.py"))
    return [sys.version, *sorted(map(digest_on_disk, sources))]
