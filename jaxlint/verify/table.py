"""The compile table: where the program compiled, for how long, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from jaxlint.verify.agent.keys import Change
from jaxlint.verify.agent.plan import Place
from jaxlint.verify.stage import Record

_KEEPS_COMPILING = 10
"""The executions of one call that have to compile, in one process and one test, for JIT901."""
_KEEPS_BUILDING = 50
"""The same for operations that make arrays or lie in a library. Building a deep model meets many
shapes, once each."""


@dataclass
class Row:
    """One function compiled from one call, or all the eager operations of one line."""

    site: Place | None
    is_users: bool
    is_operations: bool
    library: str = ""
    """Where a library compiled on behalf of the call, if one did."""
    functions: Counter[str] = field(default_factory=Counter)
    compiles: int = 0
    """Executions that compiled. One of them may compile several programs."""
    seconds: float = 0.0
    causes: Counter[Change] = field(default_factory=Counter)
    targets: set[int] = field(default_factory=set)
    """The findings whose watched call made these compiles."""
    entered_from: Counter[str] = field(default_factory=Counter)
    """The calls in the user's other files that led here."""
    tests: int = 0
    keeps_compiling: bool = False
    calls: int | None = None
    codes: tuple[str, ...] = ()


def tabulate(records: Iterable[Record]) -> list[Row]:
    """The rows, the costliest first."""
    calls: dict[tuple[object, ...], list[Record]] = defaultdict(list)
    for record in records:
        site = record["site"] and tuple(record["site"])
        calls[site, record["function"], record["library"], record["is_operation"]].append(record)
    groups: dict[tuple[object, ...], list[Record]] = defaultdict(list)
    for key, compiles in calls.items():
        first = compiles[0]
        if first["is_operation"] and not _keeps_compiling(compiles):
            key = tuple((first["site"] or [])[:2])
        groups[key] += compiles
    rows = [_row(compiles, is_merged=len(key) <= 2) for key, compiles in groups.items()]
    return sorted(rows, key=lambda row: -row.seconds)


def _keeps_compiling(compiles: list[Record]) -> bool:
    first = compiles[0]
    is_given_new_shapes = any("] -> " in text for each in compiles for _, text in each["causes"])
    may_be_building = first["is_operation"] and (first["library"] or not is_given_new_shapes)
    # Tests vary shapes and settings on purpose, so each of them counts by itself.
    executions = {(each["pid"], each["test"], each["execution"]) for each in compiles}
    most = max(Counter(execution[:2] for execution in executions).values())
    return most >= (_KEEPS_BUILDING if may_be_building else _KEEPS_COMPILING)


def _row(compiles: list[Record], is_merged: bool) -> Row:
    first = compiles[0]
    row = Row(first["site"] and Place(*first["site"]), first["is_users"], first["is_operation"])
    seen = set()
    for record in compiles:
        row.seconds += record["seconds"]
        row.targets.update(record["targets"])
        execution = record["pid"], record["execution"], record["function"], record["library"]
        if execution not in seen:
            seen.add(execution)
            row.functions[record["function"]] += 1
            row.entered_from.update(filter(None, [record["entered_from"]]))
            row.causes.update(Change(*cause) for cause in record["causes"])
    row.compiles = len(seen)
    row.tests = len({record["test"] for record in compiles} - {""})
    if len({record["library"] for record in compiles}) == 1:
        row.library = first["library"]
    if not is_merged:
        row.keeps_compiling = _keeps_compiling(compiles)
    elif len(row.functions) > 1 or any(record["library"] for record in compiles):
        row.causes.clear()  # They would be in the names of many functions that the user never sees.
    return row


def summarise_causes(row: Row, most: int) -> list[str]:
    """The commonest causes, with all the changes of one value told as one."""
    by_subject: dict[str, Counter[Change]] = defaultdict(Counter)
    for change, count in row.causes.items():
        by_subject[change.subject or change.text][change] = count
    ranked = sorted(by_subject.values(), key=lambda changes: -changes.total())
    lines = []
    for changes in ranked[:most]:
        first, count = next(iter(changes.items()))
        others = changes.total() - count
        more = f", and {others} more change{'s' * (others > 1)}" if others else ""
        lines.append(f"{first}{f' ({count} times)' if count > 1 else ''}{more}")
    if len(ranked) > most:
        lines[-1] += f"; and {len(ranked) - most} more"
    return lines
