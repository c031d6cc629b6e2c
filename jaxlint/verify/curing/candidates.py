"""The fixes that a run can try, and the points of the source at which it judges each."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from jaxlint.claims import Misbehaves, Raises, Recompiles
from jaxlint.findings import Finding, Span
from jaxlint.fixes.code.text import Change, Text
from jaxlint.source import Document

_Def = ast.FunctionDef | ast.AsyncFunctionDef


class Point(NamedTuple):
    """A call by the offset of its end, or a statement by that of its start. Fixes keep those."""

    kind: Literal["call", "result", "return", "statement"]
    """A `call` is charged with its compiles, and a `statement` is watched for errors."""
    filename: str
    offset: int
    row: int


@dataclass(eq=False)
class Candidate:
    findings: list[Finding]
    """Several findings may share one fix."""
    filename: str
    changes: tuple[Change, ...]
    calls: frozenset[Point] = frozenset()
    """Where the findings say that the compiles are."""
    around: frozenset[Point] = frozenset()
    """Other places at which a change of results would show."""
    fault: Point | None = None
    """Where the findings say that an error is raised."""

    @property
    def points(self) -> set[Point]:
        return {*self.calls, *self.around, *filter(None, [self.fault])}


class Source:
    """A file's text and tree. Raises `SyntaxError` for syntax that is newer than this Python."""

    def __init__(self, document: Document) -> None:
        self.document, self.text = document, Text(document.text)
        self.tree = ast.parse(document.text)
        nodes = list(ast.walk(self.tree))
        self.calls = {self.text.end(each): each for each in nodes if isinstance(each, ast.Call)}
        self.statements = {self.text.start(n): n for n in nodes if isinstance(n, ast.stmt)}

    def point(self, kind: Literal["call", "result"], call: ast.Call) -> Point:
        return Point(kind, self.document.filename, self.text.end(call), call.lineno)

    def start_of(self, kind: Literal["return", "statement"], statement: ast.stmt) -> Point:
        return Point(kind, self.document.filename, self.text.start(statement), statement.lineno)

    def holding(self, start: int, end: int) -> list[ast.stmt | ast.expr]:
        """The statements and expressions around a range, outermost first."""
        found: list[ast.stmt | ast.expr] = []
        pending = list(ast.iter_child_nodes(self.tree))
        while pending:
            node = pending.pop()
            if isinstance(node, ast.stmt | ast.expr):
                is_decorated = getattr(node, "decorator_list", None)
                first = self.text.start(is_decorated[0] if is_decorated else node)
                if not (first <= start and end <= self.text.end(node)):
                    continue
                found.append(node)
            pending += ast.iter_child_nodes(node)
        return found

    def at(self, span: Span) -> list[ast.stmt | ast.expr]:
        return self.holding(self.text.offset(span.start), self.text.offset(span.end))


def can_be_proven(finding: Finding) -> bool:
    """Whether its fix should lower the compiles or end an error, which is all that a run shows."""
    claim = finding.site and finding.site.claim
    return isinstance(claim, Raises | Recompiles) or claim == Misbehaves("splits-cache")


def files_of(finding: Finding) -> set[str]:
    return {finding.span.filename, *(each.filename for each in _calls_of(finding))}


def _calls_of(finding: Finding) -> list[Span]:
    site = finding.site
    return [*filter(None, [site.call]), *site.other_calls] if site else []


def candidates_of(findings: Sequence[Finding], sources: dict[str, Source]) -> list[Candidate]:
    """`findings` all have a fix, and their own files are among `sources`."""
    found: dict[tuple[str, tuple[Change, ...]], Candidate] = {}
    for finding in findings:
        assert finding.fix and finding.site
        source, site = sources[finding.span.filename], finding.site
        key = finding.span.filename, tuple(map(source.text.as_change, finding.fix.edits))
        candidate = found.setdefault(key, Candidate([], *key))
        candidate.findings.append(finding)
        for span in _calls_of(finding):
            home = sources.get(span.filename)
            if home and (call := home.calls.get(home.text.offset(span.end))):
                candidate.calls |= {home.point("call", call)}
        candidate.around |= set(_around(source, finding.span, candidate.changes))
        if isinstance(site.claim, Raises):
            spans = filter(None, (site.fault, site.call, finding.span))
            span = next(each for each in spans if each.filename in sources)
            home = sources[span.filename]
            statements = [each for each in home.at(span) if isinstance(each, ast.stmt)]
            candidate.fault = home.start_of("statement", statements[-1]) if statements else None
    return list(found.values())


def _around(source: Source, span: Span, changes: Sequence[Change]) -> Iterator[Point]:
    """The calls that are edited, what the edited functions return, and the calls of those."""
    edited = {*source.at(span)}.union(*(source.holding(c.start, c.end) for c in changes))
    for statement in source.statements.values():  # One that is cut out lies within its change.
        start, end = source.text.bounds(statement)
        if any(change.start <= start and end <= change.end for change in changes):
            edited.add(statement)
    names = {each.name for each in edited if isinstance(each, _Def)}
    names |= {_last_name(t) for e in edited if isinstance(e, ast.Assign) for t in e.targets}
    for call in source.calls.values():
        if call in edited or _last_name(call.func) in names - {""}:
            yield source.point("result", call)
    for function in (each for each in edited if isinstance(each, _Def)):
        returns = (n for n in ast.walk(function) if isinstance(n, ast.Return) and n.value)
        yield from (source.start_of("return", each) for each in returns)


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
