"""Find the tests and doctests that may reach a finding, the nearest and smallest first.

This only chooses what to run, so a wrong guess costs time and never a verdict.
"""

import ast
import heapq
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from jaxlint.analysis.index import contexts, hierarchy, imports, uses
from jaxlint.analysis.index.facts import Block, root_name
from jaxlint.analysis.index.project import Project, SourceFile
from jaxlint.analysis.index.symbols import Argument
from jaxlint.analysis.index.uses import Use
from jaxlint.engine import Checker
from jaxlint.findings import Finding, Span
from jaxlint.source.limits import on_big_stack
from jaxlint.verify.agent.plan import Place
from jaxlint.verify.agent.sources import enclosing
from jaxlint.verify.agent.testing.batch import Test

_MOST_TESTS = 12
_MOST_VISITS = 40
_FARTHEST = 6.0
# What each kind of step from a function to its user costs.
_RESOLVED, _THROUGH_CLASS, _BY_NAME, _BY_MODULE, _DOCTEST = 1.0, 1.5, 3.0, 4.0, 1.5
_UNPROMISING = re.compile(r"\b(slow|skip|xfail|benchmark|raises|assertRaises\w*)\b")
_WORD = re.compile(r"[A-Za-z_]\w*")


class _Variable(NamedTuple):
    module: Block
    name: str


_Node = Block | _Variable


class Reach(NamedTuple):
    tests: list[Test]
    folder: str
    """The root of the project, from which its tests are run."""
    clues: list[str]
    """The words in the conditions that lead to the finding, which a test may have to set."""


def finder(checker: Checker) -> Callable[[Finding], Reach]:
    """Searches the files that `checker` sees, in an index that its answers share."""
    projects: dict[tuple[str, ...], Project] = {}

    def find(finding: Finding) -> Reach:
        roots = tuple(checker.configs.settings_for(finding.span.filename).src)
        project = projects.setdefault(roots, Project(checker.workspace, import_roots=roots))
        return on_big_stack(_tests_reaching, project, finding)

    return find


def _tests_reaching(project: Project, finding: Finding) -> Reach:
    filename = finding.span.filename
    folder = imports.home(project, filename).areas[0].folder
    file = project.file(filename) if filename.endswith(".py") else None
    if file is None or finding.site is None or finding.site.claim is None:
        return Reach([], folder, [])
    start = _outermost(file.block_at(finding.span))
    spans = (finding.span, *finding.site.callers, *finding.site.other_calls)
    steps = [(project.file(span.filename), span) for span in spans]
    clues = sorted({word for source, span in steps if source for word in _clues(source, span)})
    if start.kind != "function":
        return Reach([], folder, [])
    names = {start.name, start.owner.name if start.owner else start.name}
    costs: dict[Test, float] = {}
    for test, text, distance in _candidates(project, start):
        words = set(_WORD.findall(text))
        cost = distance + _size(text) - len(names & words) - min(len(words & {*clues}), 2)
        cost -= 0.5 * (_stem(filename) in os.path.basename(test.filename))
        cost -= _FARTHEST * (distance == 0)  # The finding lies in this very test.
        costs[test] = min(cost, costs.get(test, math.inf))
    return Reach(_best(costs), folder, clues)


def _best(costs: dict[Test, float]) -> list[Test]:
    """Neighbours tend to miss for the same reason, so each one makes the next less promising."""
    taken: Counter[tuple[str, str]] = Counter()
    ranked = []
    for test in sorted(costs, key=lambda each: (costs[each], each)):
        ranked.append((costs[test] + taken[test[:2]] / 2, test))
        taken[test[:2]] += 1
    return [test for _, test in sorted(ranked)[:_MOST_TESTS]]


def _candidates(project: Project, start: Block) -> Iterator[tuple[Test, str, float]]:
    """Each with its source, and with how far it is from `start`."""
    order, visits = itertools.count(), 0
    pending: list[tuple[float, int, _Node]] = [(0.0, next(order), start)]
    seen: set[_Node] = set()
    while pending:
        distance, _, node = heapq.heappop(pending)
        if node in seen or distance > _FARTHEST:
            continue
        seen.add(node)
        if isinstance(node, Block) and node.kind == "function" and contexts.is_test(project, node):
            yield *_test(project, node), distance
        elif (visits := visits + 1) <= _MOST_VISITS:
            for user, step in _users(project, node):
                heapq.heappush(pending, (distance + step, next(order), user))
            if isinstance(node, Block) and distance < _BY_NAME:
                for test, text in _doctests(project, node):
                    is_own = test.filename == node.filename
                    yield test, text, distance + (_DOCTEST if is_own else _BY_MODULE)
    *_, module = start.outward()
    # A package may offer a module through tables that no analysis follows.
    for word in dict.fromkeys([_stem(start.filename), (start.owner or start).name]):
        for test, text in _tests_naming(project, word, start.filename):
            # `module.other` is a use that the index has followed.
            members = re.findall(rf"\b{re.escape(word)}\b(?:\.(\w+))?", text)
            if any(each not in module.body.bindings for each in members):
                yield test, text, _BY_MODULE


def _users(project: Project, node: _Node) -> Iterator[tuple[_Node, float]]:
    found: Iterator[Use]
    if isinstance(node, _Variable):
        elsewhere = uses.of_attribute(project, node.name, node.module.filename)
        yield from ((_holder(use), _BY_NAME) for use, _ in elsewhere)
        found = uses.of_variable(project, node.module, node.name)
    elif node.kind == "class":
        found = hierarchy.constructions(project, node)
        if contexts.is_in_tests(project, node):
            yield from ((method, _RESOLVED) for method in node.body.children if method.name)
    elif node.kind == "module":
        return
    elif node.owner is None:
        found = hierarchy.uses_of_definition(project, node)
        yield from ((each, _RESOLVED) for each in _taking_fixture(project, node))
    else:
        yield from _users_of_method(project, node, node.owner)
        return
    yield from ((_holder(use), _RESOLVED) for use in found)


def _users_of_method(project: Project, method: Block, cls: Block) -> Iterator[tuple[_Node, float]]:
    if method.name.startswith("__"):
        yield cls, 0.0
        return
    yield cls, _THROUGH_CLASS
    for use, receivers in uses.of_attribute(project, method.name, method.filename):
        if hierarchy.match(project, use, receivers, cls):
            yield _holder(use), _RESOLVED
        elif all(isinstance(each, Argument) for each in receivers):
            yield _holder(use), _BY_NAME


def _taking_fixture(project: Project, function: Block) -> Iterator[Block]:
    if function.decorators and contexts.is_in_tests(project, function):
        is_shared = os.path.basename(function.filename) == "conftest.py"
        for file in imports.files_with(project, function.name, function.filename):
            if is_shared or file.filename == function.filename:
                for other in file.functions.values():
                    if any(each.name == function.name for each in other.parameters):
                        yield other


def _outermost(block: Block) -> Block:
    named = [each for each in block.outward() if each.kind == "function" and each.name]
    return named[-1] if named else next(b for b in block.outward() if b.kind != "function")


def _holder(use: Use) -> _Node:
    """The definition that a use is part of. Decorators count as part of what they decorate."""
    block, name = _outermost(use.block), root_name(use.statement.target)
    if block.kind == "function" or name is None:
        return block
    defined = next((child for child in block.body.children if child.name == name), None)
    return defined or (block if block.kind == "class" else _Variable(block, name))


def _tests_naming(project: Project, word: str, near: str) -> Iterator[tuple[Test, str]]:
    for file in imports.files_with(project, word, near):
        if file.filename.endswith(".py") and contexts.is_in_tests(project, file.module):
            for function in file.functions.values():
                if contexts.is_test(project, function):
                    yield _test(project, function)


def _test(project: Project, function: Block) -> tuple[Test, str]:
    first, lines = function.extent.row, project.file_of(function).outline.lines
    while first > 1 and lines[first - 2].strip():  # Up to the first decorator.
        first -= 1
    test = Test(function.filename, function.owner.name if function.owner else "", function.name)
    return test, "\n".join(lines[first - 1 : function.extent.end_row])


def _doctests(project: Project, block: Block) -> Iterator[tuple[Test, str]]:
    package = imports.home(project, block.filename).package[:1]
    for file in imports.files_with(project, block.name, block.filename) if block.name else ():
        is_akin = package and imports.home(project, file.filename).package[:1] == package
        is_near = is_akin or file.filename == block.filename
        if is_near and file.filename.endswith(".py") and ">>> " in file.text:
            for name, examples in _examples(file.text):
                if {block.name, (block.owner or block).name} <= set(_WORD.findall(examples)):
                    yield Test(file.filename, "", name, is_doctest=True), examples


@lru_cache(256)
def _examples(text: str) -> list[tuple[str, str]]:
    """The code in a file's docstrings, by the dotted name of what they describe."""
    found = []
    pending: list[tuple[str, ast.Module | ast.ClassDef | ast.FunctionDef]] = [("", _parse(text))]
    for name, node in pending:
        lines = (line.strip() for line in (ast.get_docstring(node) or "").splitlines())
        if code := [line for line in lines if line.startswith((">>> ", "... "))]:
            found.append((name, "\n".join(code)))
        for child in () if isinstance(node, ast.FunctionDef) else node.body:
            if isinstance(child, ast.ClassDef | ast.FunctionDef):
                pending.append((f"{name}.{child.name}".lstrip("."), child))
    return found


def _parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _clues(file: SourceFile, span: Span) -> list[str]:
    path = enclosing(_parse(file.text), Place(file.filename, *file.extent(span)))
    words: list[str] = []
    for outer, inner in itertools.pairwise(path):
        if isinstance(outer, ast.If):
            for node in ast.walk(outer.test):
                is_taken = isinstance(node, ast.Constant) and inner in outer.body
                word = node.value if is_taken else getattr(node, "attr", getattr(node, "id", ""))  # type: ignore[attr-defined]
                words += [word] if isinstance(word, str) and word not in ("", "self") else []
    return words


def _size(text: str) -> float:
    """A guess at what a test costs, from its largest number, and at whether it stops short."""
    digits = max(
        (len(each.replace("_", "")) for each in re.findall(r"(?<![\w.])\d[\d_]*", text)), default=0
    )
    return min(digits, 6) / 5 + 2 * bool(_UNPROMISING.search(text))


def _stem(filename: str) -> str:
    folder, name = os.path.split(filename.removesuffix(".py"))
    return os.path.basename(folder) if name == "__init__" else name.lstrip("_") or name
