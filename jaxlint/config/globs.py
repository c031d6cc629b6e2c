"""File patterns as ruff reads them: `*` crosses folders, and a bare name matches anywhere."""

import os
import re
from collections.abc import Iterable

_TOKEN = re.compile(r"(?:(?<=/)|^)\*\*/|\*+|\[[!^]?+\]?+[^\]]*\]|.", re.DOTALL)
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
            is_negated = token[1] in "!^"
            members = re.escape(token[1 + is_negated : -1]).replace(r"\-", "-")
            pieces.append(f"[{'^' * is_negated}{members}]")
        else:
            pieces.append("|" if token == "," and braces else re.escape(token))
    return re.compile("".join(pieces)).pattern


class Globs:
    """Patterns, each with the folder that it is relative to."""

    def __init__(self, patterns: Iterable[tuple[str, str]]) -> None:
        self.patterns = list(patterns)
        bare, anchored = [], []
        for root, written in self.patterns:
            written = written.replace("\\", "/")
            if written and "/" not in written:  # Any slash anchors, as in `./gen` and `gen/`.
                bare.append(translate(written))
            pattern = os.path.normpath(written) if written else ""
            while pattern.split(os.sep)[0] == os.pardir:
                root, pattern = os.path.dirname(root), pattern[len(os.pardir) + 1 :]
            prefix = "" if os.path.isabs(pattern) else _slashed(os.path.join(root, ""))
            anchored.append(re.escape(prefix) + translate(_slashed(pattern)))
        self._bare = re.compile("|".join(bare) or "(?!)", re.DOTALL)
        self._anchored = re.compile("|".join(anchored) or "(?!)", re.DOTALL)

    def match(self, path: str) -> bool:
        """Whether a pattern matches the path, or a bare one its last name."""
        path = _slashed(path)
        name_at = path.rfind("/") + 1
        return bool(self._bare.fullmatch(path, name_at) or self._anchored.fullmatch(path))

    def match_whole(self, path: str) -> bool:
        """Whether a pattern matches the whole path, which is all that ruff tries for `include`."""
        path = _slashed(path)
        return bool(self._bare.fullmatch(path) or self._anchored.fullmatch(path))


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
