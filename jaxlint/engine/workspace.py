"""The files as one check sees them: unsaved buffers first, then the disk."""

from hashlib import sha256

from jaxlint.findings import Span
from jaxlint.source import Document, Unreadable, check_limits
from jaxlint.source.files import read_bytes

ABSENT = ""


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def digest_on_disk(filename: str) -> str:
    try:
        return digest(read_bytes(filename))
    except Unreadable:
        return ABSENT


class Workspace:
    def __init__(self) -> None:
        self.overlays: dict[str, Document] = {}
        self.piped: dict[str, bytes] = {}
        """Content from standard input, which may not even decode."""
        self._digests: dict[str, str] = {}
        self._within_limits: dict[str, int] = {}

    def forget(self, filename: str) -> None:
        self._digests.pop(filename, None)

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
        if self._within_limits.get(filename) != hash(document.text):
            try:
                check_limits(document.text)
            except Unreadable as error:
                _, error.position, _, error.cell = document.locate(
                    Span(filename, error.position, error.position)
                )
                raise
            self._within_limits[filename] = hash(document.text)
        return document

    def imported_text(self, filename: str) -> str | None:
        try:
            return self.parsable(filename).text
        except Unreadable:
            return None
