"""What `jaxlint explain` knows of one line."""

from typing import NamedTuple

from jaxlint.catalog import Certainty
from jaxlint.findings import Finding, Related, Span


class CallPath(NamedTuple):
    summary: str
    """Whether it runs traced or eagerly that way, and how often."""
    calls: tuple[Related, ...]


class Ruling(NamedTuple):
    """What one rule made of something that it saw."""

    code: str
    certainty: Certainty | None
    """None: it kept quiet."""
    reasons: tuple[str, ...]
    finding: Finding | None


class Explanation(NamedTuple):
    span: Span
    function: str | None
    """None: the line is at the top level, or in a class body."""
    paths: tuple[CallPath, ...]
    values: tuple[tuple[str, tuple[str, ...]], ...]
    """Each expression on the line of which something is known, and the things it was seen to be."""
    was_run: bool
    """Whether the analysis reached the line at all."""
    rulings: tuple[Ruling, ...]
