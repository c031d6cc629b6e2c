"""File patterns as ruff reads them: `*` crosses folders, and a bare name matches anywhere."""

import os
import re
from collections.abc import Iterable

_TOKEN = re.compile(r"(?:(?<=/)|^)\*\*/|\*+|\[!?\]?[^\]]*\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "?": ".", "{": "(?:", "}": ")"}


def translate(pattern: str) -> str:
    """Return the regular expression of a pattern, or raise `re.error`."""
    pieces, braces = [], 0
    for token in _TOKEN.findall(pattern):
        braces += (token == "{") - (token == "}")
        if token in _WILDCARDS:
            pieces.append(_WILDCARDS[token])
        elif token[0] == "*":
            pieces.append(".*")
        elif len(token) > 2:
            members = re.escape(token[1:-1].removeprefix("!")).replace(r"\-", "-")
            pieces.append(f"[{'^' * (token[1] == '!')}{members}]")
        else:
            pieces.append("|" if token == "," and braces else re.escape(token))
    return re.compile("".join(pieces)).pattern


class Globs:
    """Patterns, each with the folder that it is relative to."""

    def __init__(self, patterns: Iterable[tuple[str, str]]) -> None:
        names, paths = [], []
        for root, pattern in patterns:
            pattern = os.path.normpath(pattern.replace("\\", "/")) if pattern else ""
            if pattern and os.sep not in pattern:
                names.append(translate(pattern))
            while pattern.split(os.sep)[0] == os.pardir:
                root, pattern = os.path.dirname(root), pattern[len(os.pardir) + 1 :]
            prefix = "" if os.path.isabs(pattern) else _slashed(os.path.join(root, ""))
            paths.append(re.escape(prefix) + translate(_slashed(pattern)))
        self._names = re.compile("|".join(names) or "(?!)", re.DOTALL)
        self._paths = re.compile("|".join(paths) or "(?!)", re.DOTALL)

    def match(self, path: str) -> bool:
        path = _slashed(path)
        return bool(self._names.fullmatch(path, path.rfind("/") + 1) or self._paths.fullmatch(path))


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
