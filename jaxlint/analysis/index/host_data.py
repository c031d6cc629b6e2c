"""Variables that hold only NumPy's data, of which JAX gets a copy."""

from __future__ import annotations

from jaxlint.analysis.index.dataflow import flows
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Group, Item
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import library_callees, library_names, resolve
from jaxlint.knowledge import host
from jaxlint.knowledge.arrays import ARRAY_METHODS
from jaxlint.knowledge.higher_order import TREE_MAPS

_DEPTH = 6
"""How many variables and operations a value is followed back through."""


def is_on_the_host(project: Project, term: object, block: Block, depth: int = _DEPTH) -> bool:
    """Whether every way to it starts at NumPy, and passes through nothing else."""

    def holds(part: object, where: Block = block) -> bool:
        return bool(depth) and is_on_the_host(project, part, where, depth - 1)

    if isinstance(term, str):
        binder = block.binder(term)
        bound = binder.body.bindings.get(term, ())
        stored = (new for s in binder.body.statements for old, new in flows(s) if old == term)
        is_own = bool(bound) and term not in project.file_of(binder).declared_global
        return is_own and all(holds(each, binder) for each in dict.fromkeys((*bound, *stored)))
    if isinstance(term, Item):
        return holds(term.owner)
    if isinstance(term, Group):
        parts = [each for each in term.parts if not isinstance(each, int | None)]
        return bool(parts) and all(map(holds, parts))
    if not isinstance(term, CallSite):
        return False
    if _gives_host_data(project, term):
        return True
    method = term.callee if isinstance(term.callee, Attribute) else None
    methods = ARRAY_METHODS | host.GENERATOR_DRAWS
    return method is not None and method.name in methods and holds(method.owner)


def _gives_host_data(project: Project, site: CallSite) -> bool:
    names = set(library_callees(project, site))
    if names & TREE_MAPS:
        names = set(library_names(resolve(project, site.argument(0, "f"), site.block)))
    return bool(names) and names <= host.GIVE_HOST_DATA
