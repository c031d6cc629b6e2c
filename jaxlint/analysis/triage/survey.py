"""Spreads the signs of each piece of a module to the pieces that mention it, and to importers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from jaxlint.analysis.imports import Importer, ModuleName
from jaxlint.analysis.syntax.outline import Hole, Import, Outline
from jaxlint.analysis.syntax.words import Piece
from jaxlint.analysis.triage import signs
from jaxlint.analysis.triage.signs import COMPILES, FLOWS, LOOPS, MAKES_ARRAYS, ONE_STEP
from jaxlint.knowledge.libraries import LIBRARIES, STRUCTURAL_NAMES

_MAX_REEXPORTS = 6
_RUNS_WITH_CLASS = frozenset({"__init__", "__post_init__", "__call__", "setup"})
_STORED_ATTRIBUTE = re.compile(r"self(\.\w++)[ \t]*+(?::[^\n=]*+)?=(?!=)")


class Survey(NamedTuple):
    offered: dict[str, int]
    """The flags of each top-level name, and of each `.attribute` of the classes in reach."""
    flags: dict[Hole | None, int]
    relevant: set[Hole | None]
    """None stands for the code outside functions."""
    dependencies: frozenset[str]


def survey(importer: Importer, outline: Outline, hops: int) -> Survey:
    """Survey a module, following its imports for `hops` more files."""
    memo = importer.project.surveys
    if (outline, hops) not in memo:
        # A result that outlives this check must not rest on what this check had already found.
        own = Importer(importer.project, outline)
        memo[outline, hops] = _Surveyor(own, hops).run()
    found = memo[outline, hops]
    importer.dependencies |= found.dependencies
    return found


class _Surveyor:
    def __init__(self, importer: Importer, hops: int) -> None:
        self.importer, self.outline, self.hops = importer, importer.target, hops
        self.offered: defaultdict[str, int] = defaultdict(int)
        self.imports: defaultdict[str, list[Import]] = defaultdict(list)
        for item in self.outline.imports:
            self.imports[item.name].append(item)
        self.chains: dict[str, tuple[int, int]] = {}
        self.merged: set[Outline] = set()

    def run(self) -> Survey:
        pieces = self.importer.project.pieces(self.outline)
        own_names = self._private_names(self.outline)
        direct, own, flags = [], [], []
        for piece in pieces:
            known, elsewhere = self._imported(piece)
            for name in own_names.keys() & piece.words & self.outline.binders.keys():
                known |= own_names[name]
            direct.append(known)
            own.append(known | signs.of_text(piece))
            flags.append(own[-1] | elsewhere)
        self._spread(pieces, own, flags)
        functions = {"." * p.hole.is_method + p.hole.name for p in pieces if p.hole}
        by_hole: defaultdict[Hole | None, int] = defaultdict(int)
        relevant = set()
        for piece, known, reached in zip(pieces, direct, flags, strict=True):
            by_hole[piece.hole] |= reached
            if reached and signs.is_relevant(piece, known, reached, functions):
                relevant.add(piece.hole)
        if any(self._inherits_jit(piece) for piece in pieces):
            relevant.add(None)
        return Survey(self.offered, by_hole, relevant, frozenset(self.importer.dependencies))

    def _inherits_jit(self, piece: Piece) -> bool:
        return piece.hole is None and "class" in piece.words and bool(self.merged)

    def _spread(self, pieces: list[Piece], own: list[int], flags: list[int]) -> None:
        users: defaultdict[str, list[int]] = defaultdict(list)
        for index, piece in enumerate(pieces):
            for word in piece.words:
                users[word].append(index)
        for word in self.offered.keys() & users.keys():
            for user in users[word]:
                flags[user] |= self.offered[word]
        provided = self._provided(pieces)
        pending = list(range(len(pieces)))
        while pending:
            index = pending.pop()
            passed_on = own[index] | flags[index] & ~ONE_STEP
            for word in provided[index]:
                if passed_on & ~self.offered[word]:
                    offer = self.offered[word] = self.offered[word] | passed_on
                    for user in users.get(word, ()):
                        if offer & ~flags[user]:
                            flags[user] |= offer
                            pending.append(user)

    def _provided(self, pieces: list[Piece]) -> list[list[str]]:
        """For each piece, the names and `.attributes` through which other code reaches it."""
        bound: defaultdict[int, list[str]] = defaultdict(list)
        for name, sections in self.outline.binders.items():
            for section in sections:
                bound[section].append(name)
        provided = []
        for piece in pieces:
            words = bound[piece.section]
            if piece.hole and piece.hole.is_method:
                implicit = words if piece.hole.name in _RUNS_WITH_CLASS else []
                words = [f".{piece.hole.name}", *_STORED_ATTRIBUTE.findall(piece.code), *implicit]
            provided.append(words)
        return provided

    def _imported(self, piece: Piece) -> tuple[int, int]:
        """The flags of the known names that a piece mentions, and of the project's other files."""
        known = elsewhere = 0
        local = {item.name: [item] for item in piece.imports}
        has_star = "*" in self.imports
        for chain in piece.chains:
            head = chain.partition(".")[0]
            if head in local:
                found = self._resolve(chain, local[head])
            elif chain in self.chains:
                found = self.chains[chain]
            elif head in self.imports or (has_star and head.isidentifier()):
                items = self.imports.get(head) or self.imports["*"]
                found = self.chains[chain] = self._resolve(chain, items)
            else:
                continue
            known, elsewhere = known | found[0], elsewhere | found[1]
        return known, elsewhere

    def _resolve(
        self, chain: str, items: Iterable[Import], outline: Outline | None = None, depth: int = 0
    ) -> tuple[int, int]:
        """Follow a dotted name, whose head `items` import into `outline`, to its definition."""
        known = elsewhere = 0
        head, *tail = chain.split(".")
        for item in items:
            module = self.importer.module_name((outline or self.outline).filename, item)
            path = [head] if item.name == "*" else [item.member] if item.member else []
            found = self._follow(module, path + tail, outline, depth)
            known, elsewhere = known | found[0], elsewhere | found[1]
        return known, elsewhere

    def _follow(
        self, module: ModuleName, path: list[str], came_from: Outline | None, depth: int
    ) -> tuple[int, int]:
        wrappers = self.importer.project.jit_wrappers
        for index, name in enumerate(path):
            child = module.child(name)
            if known := signs.of_known(child.dotted, wrappers):
                return known, 0
            outline = self.importer.find(module) if module.roots and self.hops else None
            if outline and outline is not came_from and depth < _MAX_REEXPORTS:
                items = [item for item in outline.imports if item.name == name]
                if outline.refusal or len(outline.binders.get(name, ())) > len(items):
                    return self._defined_in(outline, name)
                rest = ".".join(path[index:])
                stars = (item for item in outline.imports if item.name == "*")
                found = self._resolve(rest, items or stars, outline, depth + 1)
                if items or any(found):
                    return found
            module = child
        return (MAKES_ARRAYS if module.dotted.startswith("jax.") else 0), 0

    def _defined_in(self, outline: Outline, name: str) -> tuple[int, int]:
        if outline.refusal:
            return 0, COMPILES
        offered = survey(self.importer, outline, self.hops - 1).offered
        if outline not in self.merged:
            for word, flags in offered.items():
                if word[0] == "." and flags & (COMPILES | FLOWS):
                    self.offered[word] |= flags & (COMPILES | FLOWS)
                    self.merged.add(outline)
        return self._private_names(outline).get(name, 0), offered.get(name, 0) & ~LOOPS

    def _private_names(self, outline: Outline) -> dict[str, int]:
        """Known wrappers that `outline` may define, by their last name."""
        wrappers = self.importer.project.jit_wrappers
        package = self.importer.home(outline.filename).package[:1]
        is_library = bool(package) and package[0] in LIBRARIES
        return _by_last_name(tuple(wrappers.items()), package[0] if is_library else "")


@cache
def _by_last_name(configured: tuple[tuple[str, str], ...], library: str) -> dict[str, int]:
    wrappers = dict(configured)
    names = [*wrappers, *(name for name in STRUCTURAL_NAMES if name.startswith(f"{library}."))]
    flags: defaultdict[str, int] = defaultdict(int)
    for name in names:
        flags[name.rpartition(".")[2]] |= signs.of_known(name, wrappers)
    return dict(flags)
