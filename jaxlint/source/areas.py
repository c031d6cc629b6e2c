"""The files in which a function's callers are looked for, and searches among them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

WORD = re.compile(r"\w+")


class Area(NamedTuple):
    folder: str
    """The Python files that lie directly in it."""
    tree: str | None
    """And all those beneath this one."""


class Search(NamedTuple):
    """Which files of an area hold a word. The answer is an input, as a file's content is."""

    area: Area
    word: str

    def matches(self, text: str | None) -> bool:
        if text is None or self.word not in text:  # Most files end here, with no generator made.
            return False
        return next(occurrences(self.word, text), -1) >= 0


def vocabulary(text: str | None) -> str:
    """Its distinct words, each between spaces. That is many times quicker to search."""
    return f" {' '.join(set(WORD.findall(text or '')))} "


def occurrences(word: str, text: str) -> Iterator[int]:
    """The offsets at which `word` stands as a whole word."""
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        if not (_is_in_word(text[start - 1 : start]) or _is_in_word(text[end : end + 1])):
            yield start
        start = text.find(word, end)


def _is_in_word(character: str) -> bool:
    return character == "_" or character.isalnum()
