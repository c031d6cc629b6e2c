"""What is known at one line, and why each rule spoke or kept quiet there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import libcst as cst

from jaxlint.analysis.index import contexts, relevance
from jaxlint.analysis.index.contexts import Path
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.interpreter.entries import interpret
from jaxlint.analysis.interpreter.frame import Frame, Semantics
from jaxlint.analysis.interpreter.semantics import SEMANTICS
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.layouts import layout_of
from jaxlint.analysis.model.values import (
    UNSET,
    Array,
    Bound,
    Choice,
    Dict,
    Function,
    LibraryObject,
    Partial,
    Scalar,
    Sequence,
    Value,
    Wrapped,
)
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.catalog import CERTAINTIES, STATIC_CODES
from jaxlint.explanations import CallPath, Explanation, Ruling
from jaxlint.findings import Position, Related, Span
from jaxlint.rules.evidence import path_notes
from jaxlint.rules.judging import Judge
from jaxlint.rules.wiring import wiring_faults
from jaxlint.rules.wording import name_of, short

_MOST_PATHS = 4
_SHOWN = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.Lambda)
_MODES = {"traced": "under a trace", "eager": "outside any trace", "unknown": "traced or not"}
_FREQUENCIES = {
    "repeated": ", again and again",
    "once": ", once",
    "public": ", as often as the project's users call it",
    "tested": ", from a test",
    "unknown": "",
}


def explain(project: Project, filename: str, text: str, row: int) -> Explanation:
    file = project.begin(filename, text)
    line = file.outline.lines[row - 1]
    start = Position(row, len(line) - len(line.lstrip()) + 1)
    span = Span(filename, start, Position(row, len(line) + 1))
    block = file.block_at(span._replace(end=start))
    chosen = relevance.choose(project, file) or relevance.Chosen([])
    if chosen.rows is not None:
        chosen = relevance.Chosen(sorted([*chosen.rows, row]))
    seen: dict[Place, dict[str | None, None]] = {}
    analysis = Analysis(interpret(project, file, chosen, _observing(filename, row, seen)))
    known = {place.quote: tuple(filter(None, seen[place])) for place in sorted(seen, key=_start)}
    is_function = block.kind == "function"
    return Explanation(
        span,
        (block.name or "<lambda>") if is_function else None,
        tuple(_paths(analysis, block)) if is_function else (),
        tuple((code, kinds) for code, kinds in known.items() if kinds),
        bool(seen),
        _rulings(analysis, row),
    )


def _start(place: Place) -> Position:
    return place.span.start


def _observing(filename: str, row: int, seen: dict[Place, dict[str | None, None]]) -> Semantics:
    """The usual semantics, which also note what each expression on a row gives."""

    def observed(evaluate: Callable[[Frame, Any], Value]) -> Callable[[Frame, Any], Value]:
        def observe(frame: Frame, node: cst.CSTNode) -> Value:
            value, fragment = evaluate(frame, node), frame.fragment
            is_near = fragment.filename == filename and row in fragment.rows and not frame.is_muted
            if is_near and frame.at(node).span.start.row == row:
                seen.setdefault(frame.at(node), {})[describe(value)] = None
            return value

        return observe

    watched: dict[type, Callable[[Frame, Any], Value]] = {
        kind: observed(SEMANTICS.expressions[kind]) for kind in _SHOWN
    }
    return SEMANTICS._replace(expressions={**SEMANTICS.expressions, **watched})


def describe(value: Value) -> str | None:
    """None for what is unknown, or is a module or a library's function."""
    match value:
        case Array(origin=origin) if origin:
            first = origin.path[0]
            kind = "a tracer" if value.is_single else "a tracer, or a pytree of them"
            return f"{kind} (line {first.place.span.start.row}: {first.note})"
        case Array(library=library) if library:
            kind = "a JAX array" if library == "jax" else "a NumPy array"
            return (
                f"{kind}, with a new shape on every pass"
                if value.drift and value.drift.keeps_changing
                else kind
            )
        case Scalar(drift=drift) if drift and drift.keeps_changing:
            return "a value that changes on every pass"
        case Scalar(kind=kind) if kind:
            return f"a Python {kind.__name__}" if value.constant is UNSET else repr(value.constant)
        case Wrapped():
            static = layout_of(value).static
            held = sorted(map(str, static.names or static.positions)) if static else []
            words = f"`{short(value.name)}` of {name_of(value)}"
            return f"{words}, with {', '.join(held)} static" if held else words
        case Function() | Partial() | Bound():
            kind = {Partial: "a `partial` of ", Bound: "the bound method "}.get(type(value), "")
            is_fresh = value.born.kind != "module"
            return f"{kind}{name_of(value)}{', made anew each time' if is_fresh else ''}"
        case Instance():
            return f"{'a traced' if value.traced else 'an'} instance of `{value.cls.name}`"
        case Choice():
            return " or ".join(describe(option) or "something unknown" for option in value.options)
        case Sequence() | Dict():
            return f"a {value.kind if isinstance(value, Sequence) else 'dict'}"
        case Class() | LibraryObject():
            return f"{'the class' if isinstance(value, Class) else 'made by'} `{value.name}`"
    return None


def _paths(analysis: Analysis, function: Block) -> Iterator[CallPath]:
    name = f"`{function.name}`" if function.name else "the lambda"
    kinds: dict[object, Path] = {}
    for path in sorted(contexts.contexts(analysis.project, function), key=_rank):
        kinds.setdefault((path.mode, path.frequency), path)
    for path in list(kinds.values())[:_MOST_PATHS]:
        summary = _MODES[path.mode] + _FREQUENCIES[path.frequency]
        if path.role and path.frequency == "once":
            summary += " (going by the name of a function that nothing calls)"
        elif path.mode == "traced" and not (path.calls and path.calls[-1].how == "traced"):
            summary += ", as a library's model or layer, or as code for a mapped axis"
        notes = path_notes(analysis, path, name, to_the_end=True)
        yield CallPath(
            summary, tuple(Related(at, text) for at, text in notes if isinstance(at, Span))
        )


def _rank(path: Path) -> tuple[bool, ...]:
    """The paths that decide a finding come first."""
    is_telling = path.frequency == "repeated" or path.mode == "traced"
    return path.frequency == "tested", not is_telling, path.mode == "unknown", path.is_obscured


def _rulings(analysis: Analysis, row: int) -> tuple[Ruling, ...]:
    judge = Judge(analysis, "suspect")
    known = judge.run(STATIC_CODES)
    findings = {each.code: each for each in known if each.span.start.row == row}
    found: dict[str, Ruling] = {}
    ranks = {certainty: rank for rank, certainty in enumerate((*CERTAINTIES, None))}
    for code, place, reasons, certainty in judge.decisions:
        is_here = analysis.owns(place) and place.span.start.row == row
        if is_here and (code not in found or ranks[certainty] < ranks[found[code].certainty]):
            decisive = dict.fromkeys(each.text for each in reasons if each.leaves == certainty)
            found[code] = Ruling(code, certainty, tuple(decisive), findings.get(code))
    for each in wiring_faults(analysis.project, analysis.file, STATIC_CODES, known):
        if each.span.start.row == row:
            found[each.code] = Ruling(each.code, each.certainty, (), each)
    return tuple(found.values())
