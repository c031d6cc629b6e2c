"""What decorators, and the like, are known to put around a function."""

from __future__ import annotations

from jaxlint.analysis.index.facts import Attribute, Block, Term
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Made, decorator_names, lineage, resolve
from jaxlint.analysis.index.treatment import is_a_route
from jaxlint.analysis.index.uses import Use, uses_in
from jaxlint.knowledge.libraries import KNOWN_LIBRARIES


def is_jitted(project: Project, function: Block) -> bool:
    return any(map(project.stages, decorator_names(project, function)))


@remembered(None)
def jits_methods_by_name(project: Project, cls: Block) -> Use | None:
    """`setattr(self, name, jit(...))`, which may replace any method."""
    for method in (each for ancestor in lineage(project, cls) for each in ancestor.body.children):
        for use in uses_in(project, method).get("setattr", ()):
            value = use.call.argument(2, "") if use.call else None
            made = (
                each.maker for each in resolve(project, value, method) if isinstance(each, Made)
            )
            if any(name in project.wrappers and project.wrappers[name].cache for name in made):
                return use.parent
    return None


def has_unknown_decorator(project: Project, function: Block) -> bool:
    """Whether one cannot be traced to its source, or comes from a library that has no rows."""
    if not (function.decorators and function.parent):
        return False
    names = decorator_names(project, function) - {*project.wrappers}
    return any(name.partition(".")[0] not in KNOWN_LIBRARIES for name in names) or not all(
        _is_in_sight(project, each, function.parent) for each in function.decorators
    )


def _is_in_sight(project: Project, decorator: Term, block: Block) -> bool:
    """It resolves, is a route, or belongs to a function of the project, as `size.setter` does."""
    owners = resolve(project, decorator.owner, block) if isinstance(decorator, Attribute) else ()
    is_a_member = any(isinstance(each, Block) and each.kind == "function" for each in owners)
    is_known = is_a_member or is_a_route(project, decorator, block)
    return is_known or bool(resolve(project, decorator, block))
