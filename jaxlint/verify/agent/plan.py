"""What the verifier asks of the agent, passed as a JSON file that the environment names."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

PLAN_VARIABLE = "JAXLINT_PLAN"


class Place(NamedTuple):
    """A range of a file's Python text. Rows count from 1, columns in UTF-8 bytes from 0."""

    filename: str
    row: int
    column: int
    end_row: int
    end_column: int

    def contains(self, other: Place) -> bool:
        return self.filename == other.filename and self[1:3] <= other[1:3] and other[3:] <= self[3:]


@dataclass(frozen=True)
class Target:
    """One finding. Most fields are those of `jaxlint.findings.Site`."""

    index: int
    code: str
    is_error: bool
    span: Place
    call: Place | None = None
    fault: Place | None = None
    function: Place | None = None
    jit: Place | None = None
    other_calls: tuple[Place, ...] = ()
    callers: tuple[Place, ...] = ()
    related: tuple[Place, ...] = ()
    suspect: int | str | None = None
    static: tuple[int | str, ...] = ()
    subject: str = ""
    other_suspects: tuple[int | str | None, ...] = ()
    """What other findings blame in the same call. It would never let a key repeat."""

    @property
    def blamed_caller(self) -> Place | None:
        """The call at which the finding stands, if that merely leads to `call`."""
        if self.call is None or self.call.contains(self.span):
            return None
        return next((each for each in reversed(self.callers) if each.contains(self.span)), None)


@dataclass(frozen=True)
class Plan:
    journal: str
    """The directory where each process appends its records."""
    targets: list[Target]
    checked: list[str] = field(default_factory=list)
    """Files that count as the user's even if they are installed."""
    sources: dict[str, str] = field(default_factory=dict)
    """For probes, the text that was linted: a notebook's, or an editor's unsaved buffer."""

    def save(self, filename: str) -> None:
        with open(filename, "w", encoding="utf-8") as file:
            json.dump(asdict(self), file)

    @classmethod
    def load(cls, filename: str) -> Plan:
        with open(filename, encoding="utf-8") as file:
            fields = json.load(file)
        return cls(**{**fields, "targets": [_target(each) for each in fields["targets"]]})


def _target(fields: dict[str, Any]) -> Target:
    for name in ("span", "call", "fault", "function", "jit"):
        fields[name] = fields[name] and Place(*fields[name])
    for name in ("other_calls", "callers", "related"):
        fields[name] = tuple(Place(*place) for place in fields[name])
    for name in ("static", "other_suspects"):
        fields[name] = tuple(fields[name])
    return Target(**fields)
