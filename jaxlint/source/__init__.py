"""Source files as people save them: encodings, notebooks, limits and suppression comments."""

from jaxlint.source.document import Document
from jaxlint.source.files import write_atomically
from jaxlint.source.limits import check_limits, on_big_stack
from jaxlint.source.positions import Unreadable
from jaxlint.source.suppression import Suppressions

__all__ = [
    "Document",
    "Suppressions",
    "Unreadable",
    "check_limits",
    "on_big_stack",
    "write_atomically",
]
