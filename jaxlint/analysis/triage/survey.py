"""Spreads the signs of each piece of a module to the pieces that mention it, and to importers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.analysis.imports import MAX_REEXPORTS, Importer, ModuleName
from jaxlint.analysis.syntax.outline import Import, Outline
from jaxlint.analysis.syntax.words import Piece
from jaxlint.analysis.triage import signs
from jaxlint.analysis.triage.signs import (
    COMPILES,
    FLOWS,
    HOLDS_OBJECT,
    JITS,
    LOOPS,
    MAKES_ARRAYS,
    ONE_STEP,
    STORES_INTO_ARGUMENT,
)
from jaxlint.knowledge.libraries import LIBRARIES

_RUNS_WITH_CLASS = frozenset({"__init__", "__post_init__", "__call__", "setup"})


class Flags(NamedTuple):
    direct: int = 0
    """Those of the known names that are mentioned."""
    reached: int = 0
    """Those of the project's own functions that are mentioned, and of what they mention."""

    def __or__(self, other: Flags) -> Flags:
        return Flags(self.direct | other.direct, self.reached | other.reached)


class Survey(NamedTuple):
    offered: dict[str, int]
    """The flags of each top-level name."""
    members: dict[str, int]
    """The `.attributes`, of classes defined or used here, that may compile something."""
    pieces: list[tuple[Piece, Flags]]
    dependencies: frozenset[str]


def survey(importer: Importer, outline: Outline, hops: int) -> Survey:
    """Survey a module, following its imports for `hops` more files."""
    memo = importer.project.surveys(outline)
    if hops not in memo:
        # A result that outlives this check must not rest on what the check had already read.
        memo[hops] = _Surveyor(Importer(importer.project, outline), hops).run()
    importer.dependencies |= memo[hops].dependencies
    return memo[hops]


class _Surveyor:
    def __init__(self, importer: Importer, hops: int) -> None:
        self.importer, self.outline, self.hops = importer, importer.target, hops
        self.wrappers = importer.project.jit_wrappers
        self.offered: defaultdict[str, int] = defaultdict(int)
        self.chains: dict[str, Flags] = {}
        self.merged: set[Outline] = set()

    def run(self) -> Survey:
        pieces = self.importer.project.pieces(self.outline)
        private = self._private_names(self.outline)
        defined = private.keys() & self.outline.contents.binders.keys()
        found = []
        for piece in pieces:
            flags = self._imported(piece)
            for name in defined & piece.words:
                flags |= Flags(private[name])
            found.append(flags)
        reached = self._spread(pieces, found)
        compiling = COMPILES | JITS | FLOWS | HOLDS_OBJECT
        return Survey(
            self.offered,
            {w: f & compiling for w, f in self.offered.items() if w[0] == "." and f & compiling},
            [(p, Flags(f.direct, r)) for p, f, r in zip(pieces, found, reached, strict=True)],
            frozenset(self.importer.dependencies),
        )

    def _spread(self, pieces: list[Piece], found: list[Flags]) -> list[int]:
        """Pass flags from each piece to those that name it, until nothing changes."""
        own = [f.direct | signs.of_text(piece) for piece, f in zip(pieces, found, strict=True)]
        reached = [mine | flags.reached for mine, flags in zip(own, found, strict=True)]
        bound: defaultdict[int, list[str]] = defaultdict(list)
        for name, sections in self.outline.contents.binders.items():
            for section in sections:
                bound[section].append(name)
        users: defaultdict[str, list[int]] = defaultdict(list)
        for index, piece in enumerate(pieces):
            for word in piece.words:
                users[word].append(index)
        pending = dict.fromkeys(range(len(pieces)))
        while pending:
            index, _ = pending.popitem()
            piece = pieces[index]
            reached[index] = self._received(piece, reached[index])
            passed_on = own[index] | reached[index] & ~ONE_STEP
            for word, flags in _offers(piece, bound[piece.section], passed_on) if passed_on else ():
                if flags & ~self.offered.get(word, 0):
                    self.offered[word] |= flags
                    pending.update(dict.fromkeys(users.get(word, ())))
        return reached

    def _received(self, piece: Piece, flags: int) -> int:
        attributes = []
        for word in piece.words & self.offered.keys():
            if word[0] != "." or word in piece.own_attributes:
                flags |= self.offered[word]
            else:
                attributes.append(word)
        for word in attributes if flags & HOLDS_OBJECT else ():
            flags |= self.offered[word]
        return flags

    def _imported(self, piece: Piece) -> Flags:
        _, binders, imports, _ = self.outline.contents
        flags = Flags()
        for head in piece.chains.keys() & piece.imports.keys():
            for chain in piece.chains[head]:
                flags |= self._resolve(self.outline, piece.imports[head], chain.split("."), 0)
        heads = piece.chains.keys() & (imports.keys() | self.outline.aliases.keys())
        if "*" in imports:
            heads |= {head for head in piece.chains if head.isidentifier() and head not in binders}
        for chain in {chain for head in heads for chain in piece.chains[head]}:
            if chain not in self.chains:
                head, *tail = chain.split(".")
                path = self.outline.aliases.get(head, head).split(".") + tail
                items = imports.get(path[0]) or imports.get("*", [])
                self.chains[chain] = self._resolve(self.outline, items, path, 0)
            if any(self.chains[chain]):
                flags |= self.chains[chain]
        return flags

    def _resolve(self, outline: Outline, items: list[Import], path: list[str], depth: int) -> Flags:
        """Follow a dotted name, whose head `items` import into `outline`, to its definition."""
        flags = Flags()
        for item in items:
            module = self.importer.module_name(outline.filename, item)
            head = path[:1] if item.name == "*" else [item.member] if item.member else []
            flags |= self._follow(module, head + path[1:], outline, depth)
        return flags

    def _follow(self, module: ModuleName, path: list[str], came_from: Outline, depth: int) -> Flags:
        for index, name in enumerate(path):
            if known := signs.of_known(f"{module.dotted}.{name}", self.wrappers):
                return Flags(known)
            outline = self.importer.find(module) if module.roots and self.hops else None
            if outline and outline is not came_from and depth < MAX_REEXPORTS:
                found = self._member(outline, path[index:], depth)
                if found is not None:
                    return found
            module = module.child(name, is_missing=outline is None)
        return Flags(MAKES_ARRAYS if module.dotted.startswith("jax.") else 0)

    def _member(self, outline: Outline, path: list[str], depth: int) -> Flags | None:
        """None if the module does not bind the name, which may then be a submodule."""
        name, is_package = path[0], outline.filename.endswith("__init__.py")
        # At the last hop, a module that never speaks of compiling need not even be parsed.
        is_last = self.hops == 1 and not is_package
        if is_last and not outline.has_any(signs.compiling_words(tuple(self.wrappers))):
            return Flags()
        _, binders, imports, refusal = outline.contents
        if refusal:
            return Flags(reached=COMPILES)
        if len(binders.get(name, ())) <= len(imports.get(name, ())):
            found = self._resolve(
                outline, imports.get(name) or imports.get("*", []), path, depth + 1
            )
            return found if name in imports or any(found) else None
        theirs = survey(self.importer, outline, self.hops - 1)
        if outline not in self.merged:
            self.merged.add(outline)
            for word, flags in theirs.members.items():
                self.offered[word] |= flags
        return Flags(
            self._private_names(outline).get(name, 0), theirs.offered.get(name, 0) & ~LOOPS
        )

    def _private_names(self, outline: Outline) -> dict[str, int]:
        """Known wrappers that `outline` may define, by their last name."""
        package = self.importer.home(outline.filename).package
        library = package[0] if package and package[0] in LIBRARIES else ""
        return signs.by_last_name(tuple(self.wrappers.items()), library)


def _offers(piece: Piece, names: list[str], flags: int) -> Iterator[tuple[str, int]]:
    """The names and `.attributes` through which other code reaches a piece, and what it gets."""
    if piece.hole and piece.hole.is_method:
        yield from ((word, flags) for word in (f".{piece.hole.name}", *piece.stored_attributes))
        of_class = HOLDS_OBJECT if flags & (COMPILES | FLOWS | STORES_INTO_ARGUMENT) else 0
        flags = of_class | (flags if piece.hole.name in _RUNS_WITH_CLASS else 0)
    yield from ((name, flags) for name in names)
