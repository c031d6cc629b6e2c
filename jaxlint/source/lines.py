"""A line of a cell as the analysis sees it, with the way back to the line as it was written."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple


class Line(NamedTuple):
    text: str
    origins: Sequence[int]
    """For each offset in `text`, its end included, the offset in the written line."""
    kept_from: int = 0
    """From this offset on, the line is Python as it was written. Past the end if none of it is."""
    is_shifted: bool = False
    """Whether its margin differs from the written one, by an indent or a prompt."""

    @classmethod
    def written(cls, text: str) -> Line:
        return cls(text, range(len(text) + 1))

    @property
    def is_as_written(self) -> bool:
        return isinstance(self.origins, range)

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip(" \t\f"))

    def replaced(self, start: int, end: int, new: str = "") -> Line:
        """Put `new` in the place of what comes before the code that is kept."""
        if start == end and not new:
            return self
        origins = [*self.origins[:start], *[self.origins[start]] * len(new), *self.origins[end:]]
        kept_from = max(self.kept_from, end) + len(new) - (end - start)
        return Line(self.text[:start] + new + self.text[end:], origins, kept_from, self.is_shifted)

    def ending_in(self, start: int, new: str = "") -> Line:
        """Put `new` in the place of the rest of the line, which is no Python."""
        line = self.replaced(start, len(self.text), new)
        return line._replace(kept_from=len(line.text) + 1)

    def shifted(self, dropped: int, added: str = "") -> Line:
        line = self.replaced(0, dropped, added)
        return self if line is self else line._replace(is_shifted=True)

    def written_column(self, column: int) -> int:
        return self.origins[min(column - 1, len(self.text))] + 1

    def column_of(self, written_column: int) -> int:
        return max(bisect_right(self.origins, written_column - 1), 1)
