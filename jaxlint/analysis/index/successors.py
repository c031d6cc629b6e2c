"""Whether a function returns the successor of a parameter: a value that may have its shape."""

from __future__ import annotations

from jaxlint.analysis.index.dataflow import flows, is_about_structure
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Group, Item, Term, root_name
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Made, Symbol, argument_for, resolve, wrapped_by
from jaxlint.knowledge.arrays import REDUCTIONS
from jaxlint.knowledge.keys import APPLYING_METHODS
from jaxlint.knowledge.objects import REPLACING_METHODS
from jaxlint.knowledge.optimizers import STEPPING_METHODS


@remembered(True)
def is_returned(project: Project, function: Block, parameter: str) -> bool:
    flow, statements = _Flow(project, parameter), function.body.statements
    stores = [each for statement in statements for each in flows(statement)]
    while found := {root_name(t) for t, value in stores if flow.keeps(value)} - flow.variables:
        flow.variables |= found
    return any(flow.keeps(each.value) for each in statements if each.kind == "return")


class _Flow:
    def __init__(self, project: Project, parameter: str) -> None:
        self._project = project
        self.variables: set[str | None] = {parameter}

    def keeps(self, term: Term) -> bool:
        """Whether it may hold an array with the shape of one that the parameter holds."""
        if isinstance(term, CallSite):
            return self._call_keeps(term)
        if isinstance(term, Attribute | Item):
            return not is_about_structure(term) and self.keeps(term.owner)
        if isinstance(term, Group):
            return any(map(self.keeps, term.parts))
        return isinstance(term, str) and term in self.variables

    def _call_keeps(self, site: CallSite) -> bool:
        """A network, or any other code that is out of sight, is not taken to."""
        method = site.callee.name if isinstance(site.callee, Attribute) else None
        if method in REDUCTIONS or method in APPLYING_METHODS:
            return False
        if method and self.keeps(site.callee):
            return True
        if not any(map(self.keeps, site.arguments)):
            return False
        callees = resolve(self._project, site.callee, site.block)
        if any(map(self._gives_a_gradient, callees)):
            return self.keeps(wrapped_by(site))
        is_an_update = method in STEPPING_METHODS or method in REPLACING_METHODS
        return is_an_update or any(self._hands_on(each, site) for each in callees)

    def _gives_a_gradient(self, callee: Symbol) -> bool:
        row = self._project.wrappers.get(callee.maker) if isinstance(callee, Made) else None
        return row is not None and row.differentiated is not None

    def _hands_on(self, callee: Symbol, site: CallSite) -> bool:
        if not isinstance(callee, Block):
            return isinstance(callee, ModuleName)
        if callee.kind == "class" or site.is_open:
            return True
        given = (
            p.name for p in callee.parameters if self.keeps(argument_for(callee, p.name, site))
        )
        return any(is_returned(self._project, callee, name) for name in given)
