"""The sets of choices that a probe tries in turn, and what each failure teaches the next."""

from __future__ import annotations

import itertools
import linecache
import math
import re
import traceback
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import files
from .annotations import SIZE

Form = str | tuple[int, ...]
"""A kind of value, or the shape of an array."""

_FORMS = ("vector", "matrix", "scalar", "integer")
_ODD_FORMS = ("integer", "function", "indices", "scalar")
_MOST_PARAMETERS = 5
_MOST_LESSONS = 5
_MOST_BLAMED = 3
_CURES: dict[str, tuple[Form, ...]] = {
    r"^NotImplementedError": ("subclass",),
    r"PRNG|key array": ("key",),
    r"integer|\bint\b|[Ii]ndices must|[Ii]ndexer": ("integer", "indices"),
    r"callable": ("function",),
    r"scalar|ambiguous": ("scalar", "reducer"),
    r"unpack|[Tt]oo many indices|axis|ndim|dimension|rank|out of range": ("matrix", (SIZE,) * 3),
    r"^(Attribute|Type|Key|Assertion|Value)Error": ("none",),
}
_SHAPE = re.compile(r"[(\[](\d+,(?: ?\d+,?)*|\d+(?=\]))[)\]]")
_LARGEST = 1 << 20


class Guess(NamedTuple):
    form: str
    """What the parameters are that nothing else is known of."""
    odd_one: int = -1
    odd_form: str = ""
    example: int = -1
    """Which of a function's calls in docstrings and in the project to take arguments from."""
    lessons: tuple[tuple[str, Form], ...] = ()
    """What errors have shown of the parameters with these names."""
    is_whole: bool = False
    """Whether all of the module is run, and not only what the function seems to need."""


def plain_guesses() -> Iterator[Guess]:
    return map(Guess, _FORMS)


def odd_guesses() -> Iterator[Guess]:
    for form, position in itertools.product(_ODD_FORMS, range(_MOST_PARAMETERS)):
        yield Guess("vector", position, form)


def corrections(
    guess: Guess, error: BaseException, names: Sequence[str], omitted: Sequence[str]
) -> Iterator[Guess]:
    """Guesses that change one of the invented `names`, or pass an `omitted` one, as errors ask."""
    if len(guess.lessons) >= _MOST_LESSONS:
        return
    message = f"{type(error).__name__}: {_message(error)}"
    for name in (word for word in re.findall(r"\w+", message) if word in omitted):
        yield guess._replace(lessons=(*guess.lessons, (name, "given")))
    cures = (forms for pattern, forms in _CURES.items() if re.search(pattern, message))
    forms = [*_shapes_in(message), *itertools.chain(*cures)]
    blamed = _blamed(error, message, names)
    for form in dict.fromkeys(forms):
        for name in (*blamed, "self") if form == "subclass" else blamed:
            if (name, form) not in guess.lessons:
                yield guess._replace(lessons=(*guess.lessons, (name, form)))


def symptom(error: BaseException) -> tuple[object, ...]:
    """Equal for two failures of which the second got no further."""
    return type(error), *_users_lines(error)


def _message(error: BaseException) -> str:
    try:
        return str(error)[:500]
    except Exception:
        return ""


def _shapes_in(message: str) -> Iterator[tuple[int, ...]]:
    for text in _SHAPE.findall(message):
        shape = tuple(map(int, re.findall(r"\d+", text)))
        if set(shape) != {SIZE} and 0 < math.prod(shape) <= _LARGEST:
            yield shape


def _users_lines(error: BaseException) -> list[tuple[str, int]]:
    rows = ((f.f_code.co_filename, row) for f, row in traceback.walk_tb(error.__traceback__))
    return [(filename, row) for filename, row in rows if files.is_users(filename)]


def _blamed(error: BaseException, message: str, names: Sequence[str]) -> list[str]:
    """The names in the message, then those on the failing lines from the innermost out."""
    texts = [message, *(linecache.getline(*each) for each in reversed(_users_lines(error)))]
    words = (word for text in texts for word in re.findall(r"\w+", text) if word in names)
    return list(dict.fromkeys([*words, *names]))[:_MOST_BLAMED]
