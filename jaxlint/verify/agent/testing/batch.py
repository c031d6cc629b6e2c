"""The tests that one process is to run, all of one file."""

from __future__ import annotations

import json
from typing import NamedTuple


class Test(NamedTuple):
    filename: str
    owner: str
    """The class, if it is a method."""
    name: str
    """For a doctest, the dotted name of what its docstring describes, within the module."""
    is_doctest: bool = False

    @property
    def path(self) -> str:
        """What follows the file in pytest's name for it."""
        return "::".join(filter(None, (self.owner, self.name)))


class Errand(NamedTuple):
    """A finding, and the tests of this batch that may reach it."""

    target: int
    tests: list[Test]
    seconds: float
    """No further test starts for it once its tests have taken so long."""
    clues: list[str]


class Batch(NamedTuple):
    folder: str
    errands: list[Errand]
    bystanders: list[int]
    """Findings that are judged too, should a test happen to reach them."""

    def save(self, filename: str) -> None:
        with open(filename, "w", encoding="utf-8") as file:
            json.dump(self, file)

    @classmethod
    def load(cls, filename: str) -> Batch:
        with open(filename, encoding="utf-8") as file:
            folder, errands, bystanders = json.load(file)
        errands = [Errand(n, [Test(*t) for t in tests], *rest) for n, tests, *rest in errands]
        return cls(folder, errands, bystanders)
