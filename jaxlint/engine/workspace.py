"""The files as one check sees them: unsaved buffers first, then the disk."""

import os
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from jaxlint.config import Configs
from jaxlint.engine.discovery import python_files
from jaxlint.findings import Span
from jaxlint.source import Document, Unreadable, check_limits
from jaxlint.source.areas import WORD, Area, Search, vocabulary
from jaxlint.source.document import names_notebook
from jaxlint.source.files import read_bytes

ABSENT = ""
_SEARCHES_OF_WHOLE_TEXTS = 100  # They take as long as it does to list the words.


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def digest_on_disk(filename: str) -> str:
    try:
        return digest(read_bytes(filename))
    except Unreadable:
        return ABSENT


def digest_of_names(names: Iterable[str]) -> str:
    return digest(os.fsencode("\0".join(names)))


class Workspace:
    def __init__(self, configs: Configs) -> None:
        self._configs = configs
        self._listings: dict[Area, list[str] | None] = {}
        self._area_digests: dict[Area, str] = {}
        self._texts: dict[str, str | None] = {}
        self._vocabularies: dict[str, str] = {}
        self._searches = Counter[Area]()
        self.overlays: dict[str, Document] = {}
        self.piped: dict[str, bytes] = {}
        """Content from standard input, which may not even decode."""
        self._digests: dict[str, str] = {}

    def forget(self, filename: str) -> None:
        self._digests.pop(filename, None)
        self._texts.pop(filename, None)
        self._vocabularies.pop(filename, None)
        self._listings.clear()
        self._area_digests.clear()

    def digest(self, filename: str) -> str:
        """The digest of a file as it was first read, so that a later change is a cache miss."""
        if filename not in self._digests:
            self._digests[filename] = digest_on_disk(filename)
        return self._digests[filename]

    def document(self, filename: str) -> Document:
        if filename in self.overlays:
            return self.overlays[filename]
        try:
            data = self.piped[filename] if filename in self.piped else read_bytes(filename)
        except Unreadable:
            self._digests.setdefault(filename, ABSENT)
            raise
        if filename not in self._digests:
            self._digests[filename] = digest(data)
        return Document.from_bytes(filename, data)

    def parsable(self, filename: str) -> Document:
        """The document, if it is safe to hand to a parser."""
        document = self.document(filename)
        try:
            check_limits(document.text)
        except Unreadable as error:
            _, error.position, _, error.cell = document.locate(
                Span(filename, error.position, error.position)
            )
            raise
        return document

    def text(self, filename: str) -> str | None:
        if filename not in self._texts:
            try:
                self._texts[filename] = self.document(filename).text
            except Unreadable:
                self._texts[filename] = None
        return self._texts[filename]

    def cell_rows(self, filename: str) -> list[int]:
        try:
            return self.document(filename).cell_rows if names_notebook(filename) else []
        except Unreadable:
            return []

    def listing(self, area: Area) -> list[str] | None:
        if area not in self._listings:
            self._listings[area] = python_files(area, self._configs)
        return self._listings[area]

    def area_digest(self, area: Area) -> str:
        """While this stays the same, so does the result of every search of the area."""
        if area not in self._area_digests:
            files = self.listing(area) or ()
            self._area_digests[area] = digest_of_names(name + self.digest(name) for name in files)
        return self._area_digests[area]

    def search(self, search: Search) -> list[str]:
        files = self.listing(search.area) or ()
        self._searches[search.area] += 1
        if self._searches[search.area] > _SEARCHES_OF_WHOLE_TEXTS and WORD.fullmatch(search.word):
            spaced = f" {search.word} "
            return [name for name in files if spaced in self._vocabulary(name)]
        return [name for name in files if search.matches(self.text(name))]

    def _vocabulary(self, filename: str) -> str:
        if filename not in self._vocabularies:
            self._vocabularies[filename] = vocabulary(self.text(filename))
        return self._vocabularies[filename]
