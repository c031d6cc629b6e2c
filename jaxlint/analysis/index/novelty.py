"""Whether an expression gives a new callable each time, where its value is out of sight.

Each answer is True, False, or None for "there is no telling".
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from jaxlint.analysis.index import hierarchy, imports, uses
from jaxlint.analysis.index.callers import callers
from jaxlint.analysis.index.contexts import is_in_tests
from jaxlint.analysis.index.decoration import has_unknown_decorator
from jaxlint.analysis.index.facts import (
    Attribute,
    Block,
    CallSite,
    Group,
    Term,
    root_name,
    subterms,
)
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import (
    Argument,
    Instance,
    Made,
    Symbol,
    Symbols,
    decorator_names,
    is_memoised,
    library_callees,
    lineage,
    resolve,
    stores,
    united,
    wrapped_by,
)
from jaxlint.knowledge import python
from jaxlint.knowledge.contracts import MEMOISERS
from jaxlint.knowledge.environments import (
    ENVIRONMENT_CLASSES,
    ENVIRONMENT_MAKERS,
    ENVIRONMENT_METHODS,
)
from jaxlint.knowledge.libraries import KNOWN_LIBRARIES
from jaxlint.knowledge.objects import STORED_FUNCTIONS
from jaxlint.knowledge.wrappers import PARTIALS

_HOPS = 3


def source_of(site: CallSite) -> Attribute | CallSite | None:
    """The attribute or the call that a wrapper is given, and that runs as often as the wrapper."""
    term = wrapped_by(site)
    if isinstance(term, str):
        body = site.block.body
        before = [
            each for each in body.statements if each.target == term and each.value is not site
        ]
        bindings = [each for each in body.bindings.get(term, ()) if each is not site]
        if not (len(before) == len(bindings) == 1 and before[0].setting == site.setting):
            return None
        term = before[0].value
    return term if isinstance(term, Attribute | CallSite) else None


def is_new(project: Project, term: Attribute | CallSite, block: Block) -> bool | None:
    if isinstance(term, CallSite):
        return _makes_a_callable(project, term, _HOPS)
    receivers = _possible(project, term.owner, block)
    answer = _agreed(_is_a_method(project, each, term.name) for each in receivers)
    if answer is None and term.name in STORED_FUNCTIONS:
        return False
    if answer is None and not any(isinstance(each, Instance) for each in receivers):
        answer = _is_a_method_of_any(project, term, block, receivers) or None
    return None if answer and _is_set_from_outside(project, term.name, block) else answer


def _is_a_method_of_any(project: Project, term: Attribute, block: Block, made: Symbols) -> bool:
    """For an unknown object: it is used as an environment, or the project's classes all agree."""
    classes = list(hierarchy.with_member(project, term.name, block.filename))
    if not all(_is_a_method_of(project, each, term.name) for each in classes):
        return False
    if term.name in ENVIRONMENT_METHODS:
        is_shown, names = _is_used_as_an_environment(term.owner, block), ENVIRONMENT_METHODS
    else:  # What a library has `made` is of none of the project's classes.
        is_shown, names = bool(classes) and not made, frozenset({term.name})
    files = imports.files_with(project, min(names), block.filename)
    return is_shown and not any(_may_make_a_record(project, each.module, names) for each in files)


def _is_used_as_an_environment(receiver: Term, block: Block) -> bool:
    method = block.method if block.is_self(root_name(receiver)) else None
    blocks = method.owner.inward() if method and method.owner else (block,)
    used = [each for b in blocks for s in b.body.statements for each in subterms(s.value)]
    return all(Attribute(receiver, name) in used for name in ENVIRONMENT_METHODS)


def _may_make_a_record(project: Project, module: Block, names: frozenset[str]) -> bool:
    """One that holds plain functions under these names."""
    sites = (site for block in module.inward() for site in block.body.calls)
    return any(names <= site.keywords.keys() for site in sites) or any(
        _makes_named_tuples(project, site) for site in module.body.calls
    )


def _makes_named_tuples(project: Project, site: CallSite) -> bool:
    return python.NAMED_TUPLE_MAKER in library_callees(project, site)


def _is_set_from_outside(project: Project, name: str, near: Block) -> bool:
    """`env.step = jit(env.step)`. What a class stores on `self` is known with that class."""
    stored = uses.assignments_to(project, name, near.filename)
    targets = ((block, each.target) for block, each in stored if not is_in_tests(project, block))
    return any(isinstance(t, Attribute) and not block.is_self(t.owner) for block, t in targets)


def _agreed(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return found.pop() if len(found) == 1 else None


def _possible(project: Project, term: Term, block: Block) -> Symbols:
    """What a term stands for, with what the project passes in the place of each parameter."""
    found = resolve(project, term, block)
    for _ in range(_HOPS):
        found = united(
            hierarchy.passed_for(project, *each) if isinstance(each, Argument) else (each,)
            for each in found
        )
    return tuple(each for each in found if not isinstance(each, Argument))


def _is_a_method(project: Project, receiver: Symbol, name: str) -> bool | None:
    if isinstance(receiver, Instance):
        others = () if receiver.is_exact else hierarchy.subclasses(project, receiver.cls)
        return _agreed(_is_a_method_of(project, each, name) for each in (receiver.cls, *others))
    if not isinstance(receiver, Made):
        return False
    is_an_environment = receiver.maker in ENVIRONMENT_CLASSES | ENVIRONMENT_MAKERS
    return (is_an_environment and name in ENVIRONMENT_METHODS) or None


def _is_a_method_of(project: Project, cls: Block, name: str) -> bool | None:
    ancestors = lineage(project, cls)
    if any(name in stores(project, each) or name in each.body.annotations for each in ancestors):
        return False
    if method := hierarchy.method_of(project, cls, name):
        unbound = python.PROPERTIES | MEMOISERS | {"builtins.staticmethod"}
        return method.kind == "function" and unbound.isdisjoint(decorator_names(project, method))
    inherited = hierarchy.library_ancestors(project, cls)
    is_inherited = name in ENVIRONMENT_METHODS and not ENVIRONMENT_CLASSES.isdisjoint(inherited)
    return False if hierarchy.definer(project, cls, name) else is_inherited or None


def _makes_a_callable(project: Project, site: CallSite, depth: int) -> bool | None:
    callee = site.callee
    if isinstance(callee, Attribute) and callee.name in python.COMMON_METHODS:
        return False  # It takes the function out of a container.
    callees = _possible(project, callee, site.block)
    return _agreed(
        _returns_a_callable(project, each, depth)
        for symbol in callees
        for each in _implementations(project, symbol, site)
    )


def _implementations(project: Project, callee: Symbol, site: CallSite) -> Iterator[Symbol]:
    """A method's overrides too. One that returns nothing is only there to be overridden."""
    if not (isinstance(callee, Block) and callee.owner and isinstance(site.callee, Attribute)):
        yield callee
        return
    classes = (callee.owner, *hierarchy.subclasses(project, callee.owner))
    methods = (hierarchy.method_of(project, each, callee.name) for each in classes)
    yield from (each for each in methods if each and _returned(each))


def _returns_a_callable(project: Project, callee: Symbol, depth: int) -> bool | None:
    if isinstance(callee, ModuleName):
        if callee.dotted in PARTIALS or callee.dotted in project.wrappers:
            return True
        return False if callee.dotted.partition(".")[0] in KNOWN_LIBRARIES else None
    if not (isinstance(callee, Block) and callee.kind == "function" and depth):
        return None
    if is_memoised(project, callee) or any(s.setting.is_memoised for s in callee.body.statements):
        return False
    is_cached_elsewhere = any(each.how == "memoised" for each in callers(project, callee))
    is_rebound = callee.parent and len(callee.parent.body.bindings.get(callee.name, ())) > 1
    if is_cached_elsewhere or is_rebound or has_unknown_decorator(project, callee):
        return None
    return _agreed(_is_made_in(project, callee, each, depth - 1) for each in _returned(callee))


def _returned(function: Block) -> list[Term]:
    return [each.value for each in function.body.statements if each.kind == "return"]


def _is_made_in(project: Project, function: Block, term: object, depth: int) -> bool | None:
    if isinstance(term, Block):
        return term.kind == "function"
    if isinstance(term, CallSite):
        if term.decorates:
            return _is_made_in(project, function, wrapped_by(term), depth)
        return _makes_a_callable(project, term, depth)
    if isinstance(term, Group) and term.kind == "either":
        return _agreed(_is_made_in(project, function, each, depth) for each in term.parts)
    if isinstance(term, str) and function.binder(term) is not function:
        return False
    bindings = function.body.bindings.get(term, ()) if isinstance(term, str) and depth else ()
    return _agreed(_is_made_in(project, function, each, depth - 1) for each in bindings)
