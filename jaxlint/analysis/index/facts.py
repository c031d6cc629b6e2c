"""What one file says, with all but its names, calls and stores left out.

Facts follow from a file's text alone. What a name means is worked out later, by `symbols`.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import EllipsisType
from typing import Literal, NamedTuple, TypeAlias

from jaxlint.analysis.syntax.outline import Import


class Extent(NamedTuple):
    """Rows count from 1. Columns count bytes of UTF-8 from 0, as CPython gives them."""

    row: int
    column: int
    end_row: int
    end_column: int

    def covers(self, other: Extent) -> bool:
        return self[:2] <= other[:2] and other[2:] <= self[2:]


class Attribute(NamedTuple):
    owner: Term
    name: str


class Item(NamedTuple):
    """What indexing, unpacking or iterating takes out of `owner`."""

    owner: Term
    key: Term = None


class Group(NamedTuple):
    kind: Literal["either", "display", "collection", "computed"]
    """One of the parts; a container of them, written out or not; or arithmetic on them."""
    parts: tuple[Term, ...]


Switch: TypeAlias = int | EllipsisType | None
"""The value of an option. `...` is any other, or one that is not known."""


class Flag(NamedTuple):
    """A variable, or an attribute of one, that the branches around a statement test."""

    name: str
    barred: frozenset[Switch]
    """The values with which the statement does not run."""
    attribute: str = ""
    is_about_a_bool: bool = False

    def bars(self, value: Switch | str) -> bool:
        """A number counts by its truth, unless the test is `is True` or the like."""
        if type(value) is not int:
            return value in self.barred
        return not self.is_about_a_bool and bool(value) in self.barred


class Parameter(NamedTuple):
    name: str
    position: int | None
    annotation: Term
    default: Switch = ...


@dataclass(eq=False, slots=True)
class LoopFacts:
    header: Extent
    iterable: Term
    """None for `while`."""
    outer: LoopFacts | None
    targets: list[str] = field(default_factory=list)
    """The names that it binds, or in a `while`, that it counts up."""
    is_comprehension: bool = False
    repeats: bool = True
    """False if it leaves on its first pass, or only tries again after a failure."""


class Setting(NamedTuple):
    """What surrounds a statement, within its own block."""

    loop: LoopFacts | None = None
    """The innermost loop that repeats it."""
    is_conditional: bool = False
    is_memoised: bool = False
    """Whether it fills a cache, so that nothing beyond `loop` repeats it."""
    flags: tuple[Flag, ...] = ()

    def loops(self) -> Iterator[LoopFacts]:
        loop = self.loop
        while loop:
            yield loop
            loop = loop.outer


@dataclass(eq=False, slots=True)
class CallSite:
    """A call, or the use of a decorator."""

    callee: Term
    positional: tuple[Term, ...]
    keywords: dict[str, Term]
    extent: Extent
    block: Block
    setting: Setting
    is_open: bool = False
    """Whether it unpacks arguments, so that positions are not to be trusted."""
    decorates: bool = False
    text: str = ""
    """Its first positional argument, if that is a string."""
    nones: tuple[int | str | None, ...] = ()
    """The positions and keywords for which it passes `None`."""

    @property
    def arguments(self) -> tuple[Term, ...]:
        return (*self.positional, *self.keywords.values())

    def argument(self, position: int | None, keyword: str) -> Term:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)


class Statement(NamedTuple):
    kind: Literal["assign", "return", "test", "evaluate"]
    value: Term
    target: Term
    extent: Extent
    setting: Setting


Once: TypeAlias = bool | LoopFacts | None
"""True for an arm that is memoised. Or the loop of which it runs on only one pass."""

Binding: TypeAlias = "Term | Import | Parameter"


@dataclass(eq=False, slots=True)
class Body:
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    annotations: dict[str | Attribute, Term] = field(default_factory=dict)
    outer_names: dict[str, Literal["global", "nonlocal"]] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    calls: list[CallSite] = field(default_factory=list)
    children: list[Block] = field(default_factory=list)
    """In the order of the source."""
    once: dict[int, tuple[Once, Once]] = field(default_factory=dict)
    """By the row of an `if`: for its body, and for the other way."""
    picks: list[tuple[str, range]] = field(default_factory=list)
    """The rows that run only for a few values of a parameter, as under `if step == 0`."""
    fractions: list[tuple[Term, Extent]] = field(default_factory=list)
    """What its f-strings format as floats, as in `{loss:.3f}`."""
    is_generator: bool = False

    def statements_around(self, extent: Extent) -> list[Statement]:
        return [each for each in self.statements if each.extent.covers(extent)]


@dataclass(eq=False, slots=True)
class Block:
    """A module, a class or a function. The body of an outermost function is read on demand."""

    kind: Literal["module", "class", "function"]
    name: str
    """Empty for a lambda."""
    filename: str
    parent: Block | None
    extent: Extent
    parameters: tuple[Parameter, ...] = ()
    decorators: tuple[Term, ...] = ()
    bases: tuple[Term, ...] = ()
    returns: Term = None
    read_body: Callable[[Block], Body] | None = None
    known_body: Body | None = None
    known_free_names: frozenset[str] | None = None

    @property
    def body(self) -> Body:
        if self.known_body is None:
            assert self.read_body is not None
            self.known_body, self.read_body = self.read_body(self), None
        return self.known_body

    @property
    def free_names(self) -> frozenset[str]:
        """The names that it reads from the blocks around it."""
        if self.known_free_names is None:
            found: set[str] = set()
            for block in self.inward():
                terms = (term for each in block.body.statements for term in subterms(each.value))
                names = {term for term in terms if isinstance(term, str)}
                found.update(n for n in names if self not in block.binder(n).outward())
            self.known_free_names = frozenset(found)
        return self.known_free_names

    @property
    def owner(self) -> Block | None:
        """The class of a method."""
        return self.parent if self.parent and self.parent.kind == "class" else None

    @property
    def method(self) -> Block | None:
        """The innermost method that it is, or lies in."""
        return next((each for each in self.outward() if each.owner), None)

    def is_self(self, term: Term) -> bool:
        """Whether a term here names the first parameter of the method around it."""
        method = self.method
        return method is not None and bool(method.parameters) and term == method.parameters[0].name

    def outward(self) -> Iterator[Block]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    def inward(self) -> Iterator[Block]:
        """This block, and all that are nested in it."""
        yield self
        for child in self.body.children:
            yield from child.inward()

    def children_on(self, row: int) -> list[Block]:
        children = self.body.children
        first = bisect_left(children, row, key=lambda child: child.extent.end_row)
        return children[first : bisect_right(children, row, key=lambda child: child.extent.row)]

    def binder(self, name: str) -> Block:
        """The block whose variable `name` means here: the module, if no other binds it."""
        block = self
        while block.parent:
            body = block.known_body or block.body
            declared = body.outer_names.get(name)
            if declared == "global":
                return list(block.outward())[-1]
            is_visible = block is self or block.kind != "class"
            if is_visible and not declared and name in body.bindings:
                return block
            block = block.parent
        return block


Term: TypeAlias = str | int | Attribute | Item | Group | CallSite | Block | None
"""An expression. A string is a name, and None is anything of no interest."""


def parts_of(term: Term) -> tuple[Term, ...]:
    if type(term) is CallSite:
        return (term.callee, *term.positional, *term.keywords.values())
    if type(term) is Attribute:
        return (term.owner,)
    if type(term) is Item:
        return term
    return term.parts if type(term) is Group else ()


def subterms(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        term = pending.pop()
        yield term
        pending += parts_of(term)


def as_term(path: str) -> Term:
    """For a name or an attribute chain, such as `a.b`."""
    owner, _, name = path.rpartition(".")
    return Attribute(as_term(owner), name) if owner else name


def is_super(term: Term) -> bool:
    return isinstance(term, CallSite) and term.callee == "super"


def root_name(term: Term) -> str | None:
    """The `a` of `a.b[c].d`."""
    while isinstance(term, Attribute | Item):
        term = term.owner
    return term if isinstance(term, str) else None
