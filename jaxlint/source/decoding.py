"""Bytes to text by Python's own rules, remembering how to get the same bytes back."""

import codecs
import re
from typing import NamedTuple

from jaxlint.findings import Position
from jaxlint.source.positions import Unreadable, position_at

# PEP 263: a comment on the first line, or on the second below a blank line or a comment.
_COOKIE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
# Emacs appends the kind of line end to the name, and Python accepts that for these.
_EMACS_NAME = re.compile(r"(?i)(utf[-_]8|latin[-_]1|iso[-_]8859[-_]1|iso[-_]latin[-_]1)(?:[-_].*)?")
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_SAVE_AS_UTF8 = "save the file as UTF-8"


class Encoding(NamedTuple):
    name: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.name)


def decode(data: bytes, *, python: bool = False) -> tuple[str, Encoding]:
    """Decode UTF-8, or what a `python` file declares. Line ends are left as they are."""
    if wide := _wide_encoding(data):
        raise Unreadable(f"the file is encoded as {wide}, not UTF-8", help=_SAVE_AS_UTF8)
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    data = data.removeprefix(mark)
    name = _declared_encoding(data) if python else "utf-8"
    if mark and name != "utf-8":
        raise Unreadable(
            f"the file starts with a UTF-8 byte order mark but declares the encoding `{name}`",
            help="remove the one that is wrong",
        )
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(name, "replace")
        raise Unreadable(
            f"byte 0x{data[error.start]:02x} is not valid {name.upper()}",
            position_at(before, len(before)),
            help=_SAVE_AS_UTF8 + ", or declare its encoding: `# coding: latin-1`" * python,
        ) from None
    except (LookupError, ValueError):
        raise Unreadable(f"the declared encoding `{name}` is not one for text") from None
    if "\0" in text:
        raise Unreadable("the file holds a null byte", position_at(text, text.index("\0")))
    return text, Encoding(name, mark)


def _wide_encoding(data: bytes) -> str | None:
    for mark, name in _WIDE_MARKS.items():
        if data.startswith(mark):
            return name
    zeros = [byte == 0 for byte in data[:4]]
    return "UTF-16" if zeros in ([False, True] * 2, [True, False] * 2) else None


def _declared_encoding(data: bytes) -> str:
    cookie = _COOKIE.match(data)
    if not cookie:
        return "utf-8"
    name = cookie[1].decode("ascii")
    if emacs := _EMACS_NAME.fullmatch(name):
        return "utf-8" if emacs[1].lower().startswith("utf") else "latin-1"
    try:
        return codecs.lookup(name).name
    except LookupError:
        row = position_at(cookie[0].decode("latin-1"), cookie.end()).row
        raise Unreadable(f"the declared encoding `{name}` is unknown", Position(row, 1)) from None
