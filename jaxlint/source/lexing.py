"""Telling code from strings and comments, without a parser.

`tokenize` knows only the running Python's f-strings, stops at the first error, and is slow.
"""

import re
from collections.abc import Iterator

_QUOTES = ('"""', "'''", '"', "'")
_IN_CODE = re.compile(r"""#[^\n]*|"(?:"")?|'(?:'')?""")
_IN_FIELD = re.compile(_IN_CODE.pattern + r"|[()\[\]{}:\n]")
_TEMPLATE_PREFIX = re.compile(r"(?i)(?<!\w)(?:[ft]r?|r[ft])\Z")


def _body(quote: str, *, template: bool) -> re.Pattern[str]:
    """Match up to the closing quote or the next field, or as far as an open string goes."""
    stops = quote[0] + r"\\" + r"\n" * (len(quote) == 1) + "{" * template
    passes = r"\\[^{]?|\{\{" if template else r"\\.?"
    if len(quote) == 3:
        passes += f"|(?!{quote}){quote[0]}"
    return re.compile(rf"(?:[^{stops}]++|{passes})*+(?:{quote}|(\{{))?", re.DOTALL)


_STRING_BODY = {quote: _body(quote, template=False) for quote in _QUOTES}
_TEMPLATE_BODY = {quote: _body(quote, template=True) for quote in _QUOTES}


def inert_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each comment and string. The fields of an f-string count as code."""
    fields: list[tuple[str, int]] = []  # For each open field: its string's quote, open brackets.
    offset = 0
    while match := (_IN_FIELD if fields else _IN_CODE).search(text, offset):
        token, (start, offset) = match[0], match.span()
        if token[0] in "#\n":  # A line feed inside a field is as much a part of the string.
            yield start, offset
            continue
        if token in _QUOTES:
            quote = token
            is_template = text[start - 1] in "fFtTrR" and bool(
                _TEMPLATE_PREFIX.search(text, max(start - 2, 0), start)
            )
        else:
            quote, depth = fields.pop()
            if depth or token not in ":}":
                fields.append((quote, max(depth + (token in "([{") - (token in ")]}"), 0)))
                continue
            is_template = True
        body = (_TEMPLATE_BODY if is_template else _STRING_BODY)[quote].match(text, offset)
        assert body is not None
        if body[1]:
            fields.append((quote, 0))
        offset = body.end()
        yield start, offset


def masked(text: str) -> str:
    """Return `text`, at the same offsets, with each comment as `#...` and each string as `$...`.

    The filling is spaces, so a line feed that remains is one between tokens.
    """
    pieces: list[str] = []
    done = 0
    for start, end in inert_spans(text):
        pieces += text[done:start], ("#" if text[start] == "#" else "$").ljust(end - start)
        done = end
    return "".join(pieces) + text[done:]


def open_brackets(code: str) -> int:
    """How many more brackets masked `code` opens than it closes."""
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
