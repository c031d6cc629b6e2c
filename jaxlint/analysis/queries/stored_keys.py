"""Keys that an object keeps for good, and that one of its methods uses up on every call."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.analysis.index import dataflow, draws, hierarchy, mutability, uses
from jaxlint.analysis.index.contexts import Path, contexts, repeating_loop
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, subterms
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import calls_any
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import KeyConsumed, KeyStoredBack, Returned
from jaxlint.analysis.model.lattice import leaves
from jaxlint.analysis.model.values import identity_of
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.queries.key_lineage import lineage
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.keys import INDIRECT_USES, SEEDERS


class StoredKey(NamedTuple):
    event: KeyConsumed
    attribute: str
    dropped: str | None
    """A part of the split that gets a name and is never read, as if meant to be the next key."""
    path: Path | None
    """The calls by which a loop steps one object, and feeds the results back."""
    is_set_elsewhere: bool = False
    store: KeyStoredBack | None = None
    """Where the method takes it back from a call, as if that had given the next one."""


def never_advanced(analysis: Analysis) -> Iterator[StoredKey]:
    project, consumers = analysis.project, lineage(analysis).uses
    for event in analysis.events(KeyConsumed):
        is_a_use = event.how not in (*INDIRECT_USES, "handed", "weights") and analysis.owns(
            event.place
        )
        name = _attribute(event) if is_a_use else None
        method = analysis.block_of(event.region.root.function) if name else None
        if name and method and mutability.is_set_for_good(project, method, name):
            is_shared_out = len({_unread_part(analysis, each) for each in consumers[event.key]}) > 1
            dropped = None if is_shared_out else _unread_part(analysis, event)
            yield StoredKey(event, name, dropped, _stepping_path(analysis, event))
        elif is_a_use and (left := _left_as_it_was(analysis, event)):
            yield left


def stored_back(analysis: Analysis) -> Iterator[StoredKey]:
    """`loss, self.key = step(self.key)`, where `step` uses the key up and returns it as it was."""
    for store in (each for each in analysis.events(KeyStoredBack) if analysis.owns(each.place)):
        consumers = lineage(analysis).uses.get(store.key, ())
        use = next((each for each in consumers if each.how not in INDIRECT_USES), None)
        if use and use.region.root is store.region.root and _is_the_only_step(analysis, store):
            yield StoredKey(use, store.attribute, None, _stepping_path(analysis, use), store=store)


def _is_the_only_step(analysis: Analysis, store: KeyStoredBack) -> bool:
    """Whether a call gives the value, and nothing else advances the attribute once it is built."""
    project, method = analysis.project, analysis.block_at(store.place).method
    if method is None or method.owner is None:
        return False
    stores = uses.assignments_to(project, store.attribute, method.filename)
    if not all(block.is_self(getattr(each.target, "owner", None)) for block, each in stores):
        return False
    family = (method.owner, *hierarchy.subclasses(project, method.owner))
    steps = {s for cls in family for s in mutability.rebindings(project, cls, store.attribute)}
    steps = {s for s in steps if s.function is method or not _only_seeds(project, s, method)}
    return len(steps) == 1 and CallSite in map(type, subterms(steps.pop().statement.value))


def _only_seeds(project: Project, step: mutability.Rebinding, method: Block) -> bool:
    """Whether it starts the key from a seed, and is not seen to do so between calls of `method`."""
    site = step.statement.value
    if not (isinstance(site, CallSite) and calls_any(project, site, SEEDERS)):
        return False
    return not any(
        path.frequency == "repeated" or any(each.block.method is method for each in path.calls)
        for path in contexts(project, step.function)
    )


def returned_at(analysis: Analysis, store: KeyStoredBack) -> Place | None:
    """Where the outermost jit gives the key back."""
    results = (e for e in reversed(analysis.events(Returned)) if e.region.root is store.region.root)
    return next((e.place for e in results if store.key in map(identity_of, leaves(e.value))), None)


def _left_as_it_was(analysis: Analysis, event: KeyConsumed) -> StoredKey | None:
    """`key, part = split(self.key)` drops `key`, where other methods do store the next one."""
    method = analysis.block_of(event.region.root.function) if event.how == "split" else None
    site = analysis.site_at(event.place) if method and method.method else None
    key = site.argument(0, "key") if site and site.block is method else None
    if not (method and isinstance(key, Attribute) and method.is_self(key.owner)):
        return None
    dropped = _unread_part(analysis, event)
    is_left = dropped and mutability.is_only_set_apart_from(analysis.project, method, key.name)
    return StoredKey(event, key.name, dropped, None, is_set_elsewhere=True) if is_left else None


def _unread_part(analysis: Analysis, event: KeyConsumed) -> str | None:
    site = analysis.site_at(event.place) if event.how == "split" else None
    return draws.unread_part(analysis.project, site) if site else None


def _attribute(event: KeyConsumed) -> str | None:
    """Its name, if the key belongs to the `self` of a method that is only supposed to be called."""
    calls = [each.call for each in event.region.outward() if each.call]
    receiver = calls[-1].value(0) if calls and calls[-1].is_supposed else None
    if not (isinstance(receiver, Instance) and receiver.is_stand_in and receiver.state == "built"):
        return None
    if traits.hashing(receiver.cls) != "identity":  # A record gets its next key by being copied.
        return None
    held = receiver.attributes.items()
    return next((name for name, value in held if identity_of(value) is event.key), None)


def _stepping_path(analysis: Analysis, event: KeyConsumed) -> Path | None:
    return next((p for p in analysis.paths_to(event) if _steps_one_object(analysis, p)), None)


def _steps_one_object(analysis: Analysis, path: Path) -> bool:
    caller = path.calls[0] if path.calls else None
    site = caller.site if caller and caller is path.repeater else None
    loop = repeating_loop(analysis.project, caller) if caller and site else None
    if not (site and loop and isinstance(site.callee, Attribute)):
        return False
    rebound = {*loop.targets, *(each.target for each in dataflow.statements_in(site.block, loop))}
    receiver = site.callee.owner
    is_lasting = all(
        isinstance(each, str | Attribute) and each not in rebound for each in subterms(receiver)
    )
    return is_lasting and dataflow.is_fed_back(site, loop)
