"""What the verifier asks of the agent, passed as a JSON file that the environment names."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from ... import claims

PLAN_VARIABLE = "JAXLINT_PLAN"

Backend = Literal["cpu", "native"]


class Place(NamedTuple):
    """A range of a file's Python text. Rows count from 1, columns in UTF-8 bytes from 0.

    Python 3.10 knows no columns at run time: there they are -1."""

    filename: str
    row: int
    column: int
    end_row: int
    end_column: int

    def contains(self, other: Place) -> bool:
        return self.filename == other.filename and self[1:3] <= other[1:3] and other[3:] <= self[3:]

    def is_in_rows_of(self, other: Place) -> bool:
        return self.filename == other.filename and other.row <= self.row <= other.end_row

    def is_call(self, call: Place) -> bool:
        """Whether this instruction makes `call`. Python starts a long call at its last name."""
        return self.is_in_rows_of(call) and (self.column < 0 or self[3:] == call[3:])


@dataclass(frozen=True)
class Target:
    """One finding. Most fields are those of `jaxlint.findings.Site`."""

    index: int
    claim: claims.Claim
    span: Place
    call: Place | None = None
    fault: Place | None = None
    function: Place | None = None
    jit: Place | None = None
    other_calls: tuple[Place, ...] = ()
    callers: tuple[Place, ...] = ()
    needed_calls: tuple[Place, ...] = ()
    related: tuple[Place, ...] = ()
    suspect: int | str | None = None
    static: tuple[int | str, ...] = ()
    subject: str = ""
    other_suspects: tuple[int | str | None, ...] = ()
    """The arguments that other findings blame in the same call. They change on every call too, so
    they are left out when two calls are compared."""

    @property
    def blamed_caller(self) -> Place | None:
        """The call at which the finding stands, if that merely leads to `call`."""
        if self.call is None or self.call.contains(self.span):
            return None
        return next((each for each in reversed(self.callers) if each.contains(self.span)), None)


class Cell(NamedTuple):
    """A code cell of a notebook."""

    notebook: str
    number: int
    row: int
    """Where it starts in the notebook's Python text."""
    source: str


@dataclass(frozen=True)
class Plan:
    journal: str
    """The directory where each process appends its records."""
    targets: list[Target]
    checked: list[str] = field(default_factory=list)
    """Files that count as the user's even if they are installed."""
    sources: dict[str, str] = field(default_factory=dict)
    """The text that was linted, where it is not on disk: a notebook's, or an unsaved buffer."""
    cells: list[Cell] = field(default_factory=list)
    backend: Backend = "cpu"

    def save(self, filename: str) -> None:
        fields = asdict(self)
        for target in fields["targets"]:
            target["claim"] = [type(target["claim"]).__name__, *target["claim"]]
        with open(filename, "w", encoding="utf-8") as file:
            json.dump(fields, file)

    @classmethod
    def load(cls, filename: str) -> Plan:
        with open(filename, encoding="utf-8") as file:
            fields = json.load(file)
        fields["targets"] = [_target(each) for each in fields["targets"]]
        fields["cells"] = [Cell(*each) for each in fields["cells"]]
        return cls(**fields)


def _target(fields: dict[str, Any]) -> Target:
    kind, *details = fields["claim"]
    fields["claim"] = getattr(claims, kind)(*details)
    for name in ("span", "call", "fault", "function", "jit"):
        fields[name] = fields[name] and Place(*fields[name])
    for name in ("other_calls", "callers", "needed_calls", "related"):
        fields[name] = tuple(Place(*place) for place in fields[name])
    for name in ("static", "other_suspects"):
        fields[name] = tuple(fields[name])
    return Target(**fields)
