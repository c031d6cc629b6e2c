"""One run of the command, on texts that are not on disk."""

from __future__ import annotations

import ast
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jaxlint.fixes.code.text import Change
from jaxlint.verify.agent.comparing import POINTS_FILE
from jaxlint.verify.agent.fingerprints import Fingerprint
from jaxlint.verify.agent.plan import Place
from jaxlint.verify.agent.rewrite import Hook, Kind
from jaxlint.verify.curing.candidates import Point, Source
from jaxlint.verify.environment import missing_jax
from jaxlint.verify.stage import Record, staged
from jaxlint.verify.watching import Watch, start_command

Result = list[Fingerprint]

_POLL_SECONDS = 0.1
_MOST_OUTPUT = 8 << 20
_HOOKS: dict[str, Kind] = {
    "call": "call",
    "result": "value",
    "return": "value",
    "statement": "guard",
}


class Work(NamedTuple):
    """A trace, a lowering or a compile, and the calls that were waiting for it."""

    points: frozenset[Point]
    compiles: int
    seconds: float


@dataclass
class Outcome:
    watched: set[Point]
    """The points that the fixes have left in place."""
    status: int | None = None
    """None if it was killed at the time limit."""
    seconds: float = 0.0
    output: str = ""
    last_lines: list[str] = field(default_factory=list)
    has_jax: bool = False
    bypassed: set[str] = field(default_factory=set)
    """The real paths of the files that some loader ran as they are on disk."""
    ran: set[Point] = field(default_factory=set)
    traced: set[Point] = field(default_factory=set)
    results: dict[Point, list[Result]] = field(default_factory=dict)
    errors: list[tuple[set[Point], str]] = field(default_factory=list)
    work: list[Work] = field(default_factory=list)

    def cost(self, calls: frozenset[Point] | None = None) -> tuple[int, float]:
        """The compiles and the seconds of some calls, or of the whole run."""
        work = [each for each in self.work if calls is None or each.points & calls]
        return sum(each.compiles for each in work), sum(each.seconds for each in work)


class Version(NamedTuple):
    """A file with some fixes made, and the changes that led there."""

    source: Source
    changes: Sequence[Change] = ()

    def node_at(self, point: Point) -> ast.stmt | ast.expr | None:
        offset, is_end = point.offset, point.kind in ("call", "result")
        if any(each.start < offset < each.end for each in self.changes):
            return None
        # What is inserted at a call's end comes after it, and at a statement's start, before it.
        earlier = (
            c for c in self.changes if c.end <= offset and not (is_end and c.start == offset)
        )
        offset += sum(len(each.content) - (each.end - each.start) for each in earlier)
        if is_end:
            return self.source.calls.get(offset)
        statement = self.source.statements.get(offset)
        if point.kind == "return":
            return statement.value if isinstance(statement, ast.Return) else None
        return statement


def run(request: Watch, versions: Mapping[str, Version], points: Sequence[Point]) -> Outcome:
    hooks = list(_hooks(versions, points))
    outcome = Outcome({points[each.target] for each in hooks if each.target >= 0})
    output = bytearray()

    def collect(chunk: bytes) -> None:
        output.extend(chunk[: _MOST_OUTPUT - len(output)])
        if request.echo:
            request.echo(chunk)

    texts = {os.path.realpath(name): each.source.document.text for name, each in versions.items()}
    with staged(request.backend) as stage:
        stage.write_plan([], request.checked, texts)
        (stage.folder / POINTS_FILE).write_text(json.dumps(hooks), encoding="utf-8")
        stage.start_with_every_python("comparing")
        child, started = start_command(replace(request, echo=collect), stage), time.monotonic()
        try:
            while (status := child.wait(_POLL_SECONDS)) is None:
                if request.timeout is not None and time.monotonic() - started > request.timeout:
                    break
        finally:
            child.end()
        outcome.status, outcome.seconds = status, time.monotonic() - started
        _read(list(stage.new_records()), points, outcome)
    outcome.output, outcome.last_lines = output.decode(errors="replace"), child.last_lines()
    return outcome


def _hooks(versions: Mapping[str, Version], points: Sequence[Point]) -> Iterator[Hook]:
    def place(filename: str, node: ast.stmt | ast.expr) -> Place:
        end = node.end_lineno or node.lineno, node.end_col_offset or 0
        return Place(os.path.realpath(filename), node.lineno, node.col_offset, *end)

    for filename, version in versions.items():  # Only a file with a hook is loaded from its text.
        yield Hook("reach", place(filename, version.source.tree.body[-1]), -1)
    for index, point in enumerate(points):
        if node := versions[point.filename].node_at(point):
            yield Hook(_HOOKS[point.kind], place(point.filename, node), index)


def _read(records: list[Record], points: Sequence[Point], outcome: Outcome) -> None:
    results: dict[Point, dict[int, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        match record["kind"]:
            case "result":
                leaves = [Fingerprint(*each) for each in record["leaves"]]
                results[points[record["point"]]][record["pid"]].append(leaves)
            case "ran":
                outcome.ran.add(points[record["point"]])
            case "traced":
                outcome.traced.add(points[record["point"]])
            case "raised":
                outcome.errors.append(({points[n] for n in record["points"]}, record["error"]))
            case "work":
                waiting = frozenset(points[n] for n in record["points"])
                outcome.work.append(Work(waiting, record["compiles"], record["seconds"]))
            case "bypass":
                outcome.bypassed.add(record["filename"])
            case "jax":
                outcome.has_jax = True
    if not outcome.has_jax and (lacking := [each for each in records if each["kind"] == "no jax"]):
        raise missing_jax(lacking[0]["python"])
    for point, by_process in results.items():
        # Processes have no order from run to run but that of their results.
        ordered = sorted(by_process.values(), key=lambda some: [leaf[:2] for leaf in some[0]])
        outcome.results[point] = [result for some in ordered for result in some]
