"""The text of what the editor has open, and positions in it as the editor counts them.

pygls also ends a line at a form feed or U+2028, which editors and Python do not. So it keeps the
order of a notebook's cells for us, and none of the text.
"""

from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, pairwise

from lsprotocol import types
from pygls.workspace import PositionCodec

from jaxlint.findings import Position, Span
from jaxlint.source.positions import line_starts

_BYTE_ORDER_MARK = "\ufeff"


class Buffer:
    """One version of a file or a notebook cell."""

    def __init__(self, uri: str, text: str, version: int | None, codec: PositionCodec) -> None:
        self.uri = uri
        self.text = text
        self.version = version
        self._codec = codec
        self._mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""

    def changed(self, change: types.TextDocumentContentChangeEvent, version: int) -> "Buffer":
        text = change.text
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = self._offset(change.range.start), self._offset(change.range.end)
            text = self.text[:start] + text + self.text[end:]
        return Buffer(self.uri, text, version, self._codec)

    def range_of(self, span: Span) -> types.Range:
        return types.Range(self._to_editor(span.start), self._to_editor(span.end))

    def position_of(self, position: types.Position) -> Position:
        offset = self._offset(position)
        line = bisect_right(self._starts, offset) - 1
        return Position(line + 1, max(offset - self._first_column(line), 0) + 1)

    def edits_to(self, source: str) -> Iterator[types.TextEdit]:
        """Edits that give `source` and touch only the lines that differ, so the cursor stays."""
        old, new = _lines(self.text), _lines(self._mark + source)
        offsets = [0, *accumulate(map(len, old))]
        for tag, first, last, new_first, new_last in SequenceMatcher(a=old, b=new).get_opcodes():
            if tag != "equal":
                span = types.Range(self._at(offsets[first]), self._at(offsets[last]))
                yield types.TextEdit(span, "".join(new[new_first:new_last]))

    @cached_property
    def _starts(self) -> list[int]:
        return line_starts(self.text)

    def _first_column(self, line: int) -> int:
        """The offset of a line's first column. A byte order mark takes up none."""
        return self._starts[line] or len(self._mark)

    def _line_end(self, line: int) -> int:
        start = self._starts[line]
        end = self._starts[line + 1] if line + 1 < len(self._starts) else len(self.text)
        return start + len(self.text[start:end].rstrip("\r\n"))

    def _to_editor(self, position: Position) -> types.Position:
        line = position.row - 1
        if line >= len(self._starts):
            return self._at(len(self.text))
        return self._at(min(self._first_column(line) + position.column - 1, self._line_end(line)))

    def _at(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        before = self.text[self._starts[line] : offset]
        return types.Position(line, self._codec.client_num_units(before))

    def _offset(self, position: types.Position) -> int:
        if position.line >= len(self._starts):
            return len(self.text)
        offset, end = self._starts[position.line], self._line_end(position.line)
        units = 0
        while offset < end and units < position.character:
            units += self._codec.client_num_units(self.text[offset])
            offset += 1
        return offset


def _lines(text: str) -> list[str]:
    bounds = pairwise([*line_starts(text), len(text)])
    return [text[start:end] for start, end in bounds if start < end]
