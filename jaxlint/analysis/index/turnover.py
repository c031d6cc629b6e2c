"""Which variables hold other data on each pass of a loop, in its function and in those it calls."""

from __future__ import annotations

from typing import NamedTuple

from jaxlint.analysis.index.dataflow import Derived, carried_by, counts_passes, statements_in
from jaxlint.analysis.index.facts import (
    Attribute,
    Block,
    CallSite,
    Item,
    LoopFacts,
    Statement,
    Term,
)
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Made, argument_for, library_callees, resolve
from jaxlint.knowledge import host, keys


class Turnover(NamedTuple):
    changing: Derived
    """Whatever follows from the pass, if only from its number or from what the last one left."""
    data: Derived
    """Of that, what follows from new data: an item, a slice that moves, or a draw."""


@remembered(None)
def in_loop(project: Project, block: Block, loop: LoopFacts, with_sizes: bool) -> Turnover:
    statements = statements_in(block, loop)
    items = set[Term](() if counts_passes(project, loop.iterable, block) else loop.targets)
    return _following(
        project, statements, {*loop.targets, *carried_by(statements)}, items, with_sizes
    )


def in_callee(project: Project, function: Block, site: CallSite, outer: Turnover) -> Turnover:
    given = {each.name: argument_for(function, each.name, site) for each in function.parameters}
    changed, new = (frozenset(n for n in given if each.covers(given[n])) for each in outer)
    return _from_parameters(project, function, changed, new, outer.data.with_sizes)


@remembered(None)
def _from_parameters(
    project: Project,
    function: Block,
    changed: frozenset[str],
    new: frozenset[str],
    with_sizes: bool,
) -> Turnover:
    return _following(project, function.body.statements, {*changed}, {*new}, with_sizes)


def _following(
    project: Project,
    statements: list[Statement],
    changed: set[Term],
    new: set[Term],
    with_sizes: bool,
) -> Turnover:
    def changes(term: Term) -> bool:
        if isinstance(term, CallSite):
            return _draws_on_the_host(project, term)
        return isinstance(term, str) and term in changed

    def is_new(term: Term) -> bool:
        if isinstance(term, CallSite):
            is_drawn = any(map(_is_a_sampler, library_callees(project, term))) and changing.covers(
                term
            )
            return is_drawn or _draws_on_the_host(project, term)
        if isinstance(term, Item):
            return changing.covers(term.key)
        return isinstance(term, str) and term in new

    changing = Derived(statements, changes, with_sizes)
    return Turnover(changing, Derived(statements, is_new, with_sizes))


def _is_a_sampler(name: str) -> bool:
    return keys.KEY_CONSUMERS.get(name) == "draw"


def _draws_on_the_host(project: Project, site: CallSite) -> bool:
    """A random number, or the next item of an iterator."""
    callee = site.callee
    if isinstance(callee, Attribute) and callee.name in host.GENERATOR_DRAWS:
        makers = (each for each in resolve(project, callee.owner, site.block) if type(each) is Made)
        if any(each.maker in host.HOST_GENERATORS for each in makers):
            return True
    return any(
        name in host.HOST_RANDOM or name == "builtins.next"
        for name in library_callees(project, site)
    )
