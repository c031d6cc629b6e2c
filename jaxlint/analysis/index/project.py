"""The source files that an analysis may read, each parsed at most once."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial, wraps
from typing import TYPE_CHECKING, Protocol, TypeVar, TypeVarTuple, cast

from jaxlint.analysis.index.extraction import extract, let_go_of_the_tree
from jaxlint.analysis.index.facts import Block, Body, CallSite, Extent, LoopFacts
from jaxlint.analysis.index.memo import Memo
from jaxlint.analysis.syntax.outline import Outline
from jaxlint.analysis.syntax.parsing import parse
from jaxlint.findings import Position, Span
from jaxlint.knowledge.wrappers import WRAPPERS
from jaxlint.source.areas import Area, Search

if TYPE_CHECKING:
    from jaxlint.analysis.syntax.fragments import ModuleSyntax

# In characters of source. Facts cost up to 15 bytes for each, and either parser's tree up to 80.
_MOST_FACTS_KEPT = 30_000_000
_MOST_KEPT_OF_OTHER_PROJECTS = 500_000
_MOST_TREES_KEPT = 500_000
_MOST_PARSED_KEPT = 1_200_000

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Files(Protocol):
    def text(self, filename: str) -> str | None:
        """None if there is no such file, or it cannot be read."""

    def cell_rows(self, filename: str) -> Sequence[int]:
        """For a notebook: the row of its text on which each cell begins."""

    def listing(self, area: Area) -> Sequence[str] | None:
        """The area's Python files, in order. None if there are too many to search."""

    def search(self, search: Search) -> list[str]:
        """Those of them that hold the word."""


class SourceFile:
    def __init__(self, filename: str, text: str, on_parse: Callable[[SourceFile], None]) -> None:
        self.filename = filename
        self.text = text
        self.syntax: ModuleSyntax | None = None
        self._on_parse = on_parse
        self._made_classes: dict[Span, Block] = {}

    @cached_property
    def _contents(self) -> tuple[Outline, Block, str]:
        self._on_parse(self)
        parsed = parse(self.text)
        outline = Outline(self.filename, self.text, parsed)
        return outline, extract(self.filename, parsed.tree), parsed.text

    @property
    def outline(self) -> Outline:
        return self._contents[0]

    @property
    def module(self) -> Block:
        return self._contents[1]

    @cached_property
    def functions(self) -> dict[int, Block]:
        """The outermost functions and methods, by the row of their `def`."""
        found, pending = {}, [self.module]
        while pending:
            for child in pending.pop().body.children:
                if child.kind == "class":
                    pending.append(child)
                elif child.name:
                    found[child.extent.row] = child
        return found

    def block_at(self, span: Span) -> Block:
        """The innermost block that begins at or before a span, and ends at or after it."""
        block, extent = self.module, self.extent(span)
        while inner := [c for c in block.children_on(extent.row) if c.extent.covers(extent)]:
            block = inner[0]
        return block

    def class_made_at(self, span: Span, name: str) -> Block:
        """One with no body, for a call such as that of `namedtuple`."""
        if span not in self._made_classes:
            made = Block("class", name, self.filename, self.block_at(span), self.extent(span))
            made.known_body, self._made_classes[span] = Body(), made
        return self._made_classes[span]

    def site_at(self, span: Span) -> CallSite | None:
        extent = self.extent(span)
        found = (self._calls_in(block).get(extent) for block in self.block_at(span).outward())
        return next(filter(None, found), None)

    @cached_property
    def _calls_in(self) -> Callable[[Block], dict[Extent, CallSite]]:
        return cache(lambda block: {site.extent: site for site in reversed(block.body.calls)})

    def loop_at(self, header: Span) -> tuple[Block, LoopFacts] | None:
        block, start = self.block_at(header), self.extent(header)[:2]
        loops = (each for statement in block.body.statements for each in statement.setting.loops())
        return next(((block, each) for each in loops if each.header[:2] == start), None)

    @cached_property
    def declared_global(self) -> frozenset[str]:
        """The names that some function may rebind."""
        blocks = self.module.inward() if "global" in self.text else ()
        declared = (each for block in blocks for each in block.body.outer_names.items())
        return frozenset(name for name, kind in declared if kind == "global")

    @cached_property
    def rebound(self) -> frozenset[str]:
        """The top-level names that may be bound more than once."""
        body = self.module.body
        in_loops = {each.target for each in body.statements if each.setting.loop}
        again = (name for name, values in body.bindings.items() if values[1:] or name in in_loops)
        return self.declared_global.union(again)

    def free_the_tree(self) -> None:
        outline, module, parsed = self._contents
        let_go_of_the_tree(module, outline.lines if parsed == self.text else parsed.split("\n"))

    def span(self, extent: Extent) -> Span:
        def position(row: int, offset: int) -> Position:
            line = self.outline.lines[row - 1].encode(errors="replace")
            return Position(row, len(line[:offset].decode(errors="ignore")) + 1)

        return Span(self.filename, position(*extent[:2]), position(*extent[2:]))

    def heading(self, block: Block) -> Span:
        """What it has on its first row."""
        row, column, end_row, end_column = block.extent
        end = len(self.outline.lines[row - 1].rstrip().encode(errors="replace"))
        return self.span(Extent(row, column, row, end_column if end_row == row else end))

    def extent(self, span: Span) -> Extent:
        def offset(position: Position) -> int:
            line = self.outline.lines[position.row - 1]
            return len(line[: position.column - 1].encode(errors="replace"))

        return Extent(span.start.row, offset(span.start), span.end.row, offset(span.end))


class Project:
    """Remembers what follows from text alone, so that one file's check cannot sway another's."""

    def __init__(
        self,
        files: Files,
        jit_wrappers: Mapping[str, str] | None = None,
        import_roots: Sequence[str] = (),
        is_thorough: bool = False,
    ) -> None:
        self.jit_wrappers = jit_wrappers or {}
        self.wrappers = WRAPPERS | {k: WRAPPERS[like] for k, like in self.jit_wrappers.items()}
        self.import_roots = import_roots
        self.is_thorough = is_thorough
        """Whether to interpret the functions that cannot matter too. Tests compare the two ways."""
        self._source = files
        self._reset()

    def _reset(self) -> None:
        self.memo = Memo()
        self._files: dict[str, SourceFile | None] = {}
        self._searches: dict[Search, list[str]] = {}
        self._with_syntax: dict[SourceFile, None] = {}  # Least recently used first.
        self._outdated: dict[str, ModuleSyntax] = {}
        self._with_tree: deque[SourceFile] = deque()
        self._size_of_trees = 0
        self.size = 0
        """How many characters of source it has facts of."""
        self._folders: set[str] = set()  # Where callers have been looked for.

    def stages(self, name: str) -> bool:
        """Whether a library's function is a wrapper that traces all the work, as `jit` does."""
        return name in self.wrappers and self.wrappers[name].stages

    def begin(self, filename: str, text: str) -> SourceFile:
        """Start on a file, and take `text` for its content, whatever is on disk."""
        self._trim(filename)
        known = self._files.get(filename)
        if known is None or known.text != text:
            self._replace(filename, SourceFile(filename, text, self._note_parsed))
        self.memo.begin()
        file = self.file(filename)
        assert file is not None
        return file

    @contextmanager
    def trying(self, filename: str) -> Iterator[None]:
        """The file may be begun with another text. What is known of its own is kept for after."""
        original = self.file(filename)
        self.memo.hide(filename)
        try:
            yield
        finally:
            self._replace(filename, original)
            self.memo.hide(None)

    def file(self, filename: str) -> SourceFile | None:
        self.memo.read(filename)
        return self._load(filename)

    def file_of(self, block: Block) -> SourceFile:
        file = self.file(block.filename)
        assert file is not None
        return file

    def are_in_one_cell(self, first: Span, second: Span) -> bool:
        """Of two places in one file. A plain file is all one cell."""
        rows = self._source.cell_rows(first.filename)
        return bisect_right(rows, first.start.row) == bisect_right(rows, second.start.row)

    def can_search(self, area: Area) -> bool:
        return self._source.listing(area) is not None

    def search(self, search: Search) -> list[str]:
        """Only a shortcut to the files whose facts may hold a name."""
        self.memo.read(search)
        if search not in self._searches:
            self._searches[search] = self._source.search(search)
            self._folders.add(os.path.join(search.area.tree or search.area.folder, ""))
        return self._searches[search]

    def syntax(self, file: SourceFile) -> ModuleSyntax:
        from jaxlint.analysis.syntax.fragments import ModuleSyntax  # libcst is slow to import.

        if file.syntax is None:
            file.syntax = ModuleSyntax(file.outline, self._outdated.pop(file.filename, None))
        self._with_syntax.pop(file, None)
        self._with_syntax[file] = None
        return file.syntax

    def forget(self, filename: str) -> None:
        """Take note that a file changed, appeared or vanished."""
        text, known = self._source.text(filename), self._files.get(filename)
        is_edit = filename.endswith((".py", ".ipynb")) and known and text is not None
        swayed = [
            search
            for search, found in self._searches.items()
            if not is_edit or (filename in found) != search.matches(text)
        ]
        for search in swayed:
            del self._searches[search]
        self.memo.invalidate(swayed)
        if known is None or known.text != text:
            self._replace(
                filename, None if text is None else SourceFile(filename, text, self._note_parsed)
            )

    def _load(self, filename: str) -> SourceFile | None:
        if filename not in self._files:
            text = self._source.text(filename)
            self._files[filename] = (
                None if text is None else SourceFile(filename, text, self._note_parsed)
            )
        return self._files[filename]

    def _replace(self, filename: str, file: SourceFile | None) -> None:
        was_seen, old = filename in self._files, self._files.get(filename)
        self._files[filename] = file
        if not was_seen:
            return
        if old and old.syntax:
            self._outdated = {filename: old.syntax}
            self._discard_syntax(old)
        self.memo.invalidate([filename])

    def _note_parsed(self, file: SourceFile) -> None:
        """One check may consult hundreds of files, and reads few of their functions."""
        while self._size_of_trees > _MOST_TREES_KEPT:
            oldest = self._with_tree.popleft()
            oldest.free_the_tree()
            self._size_of_trees -= len(oldest.text)
        self._with_tree.append(file)
        self.size += len(file.text)
        self._size_of_trees += len(file.text)

    def _trim(self, next_filename: str) -> None:
        """Bound the memory in use. No analysis may be running."""
        has_left = self._folders and not next_filename.startswith(tuple(self._folders))
        if self.size > (_MOST_KEPT_OF_OTHER_PROJECTS if has_left else _MOST_FACTS_KEPT):
            return self._reset()
        size = 0
        for file in list(reversed(self._with_syntax)):
            size += file.syntax.size if file.syntax else 0
            if size > _MOST_PARSED_KEPT:
                self._discard_syntax(file)
        return None

    def _discard_syntax(self, file: SourceFile) -> None:
        if file.syntax:
            file.syntax.discard()
        file.syntax = None
        self._with_syntax.pop(file, None)


def remembered(
    in_cycle: object,
) -> Callable[[Callable[[Project, *Arguments], T]], Callable[[Project, *Arguments], T]]:
    """Keep a query's answers. `in_cycle` is what it gets if it comes to ask itself."""

    def decorate(query: Callable[[Project, *Arguments], T]) -> Callable[[Project, *Arguments], T]:
        def compute(project: Project, *arguments: *Arguments) -> T:
            for argument in arguments:
                if type(argument) is Block:  # So that the answer goes when its file does.
                    project.memo.read(argument.filename)
            return query(project, *arguments)

        @wraps(query)
        def ask(project: Project, *arguments: *Arguments) -> T:
            key = query, arguments
            if entry := project.memo.lasting(key):
                answer: T = entry[0]
                return answer
            first_time = partial(compute, project, *arguments)
            return project.memo.recall(key, first_time, cast(T, in_cycle))

        return ask

    return decorate
