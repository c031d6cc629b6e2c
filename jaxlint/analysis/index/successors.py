"""Whether a function returns the successor of a variable: a value that may have its shape."""

from __future__ import annotations

from functools import cached_property

from jaxlint.analysis.index.dataflow import Derived, flows, is_about_structure
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Group, Item, Term, root_name
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Made, Symbols, argument_for, resolve
from jaxlint.knowledge.arrays import REDUCTIONS
from jaxlint.knowledge.keys import APPLYING_METHODS
from jaxlint.knowledge.objects import REPLACING_METHODS
from jaxlint.knowledge.optimizers import STEPPING_METHODS


@remembered(True)
def is_returned(project: Project, function: Block, name: str) -> bool:
    """`name` is a parameter, or a variable that the function captures."""
    flow, statements = _Flow(project, function, name), function.body.statements
    stores = [each for statement in statements for each in flows(statement)]
    while found := {root_name(t) for t, value in stores if flow.keeps(value)} - flow.variables:
        flow.variables |= found
    return any(flow.keeps(each.value) for each in statements if each.kind == "return")


def _goes_into_a_network(function: Block, name: str) -> bool:
    blocks = list(function.inward())
    statements = (each for block in blocks for each in block.body.statements)
    given = Derived(statements, lambda term: type(term) is str and term == name)
    sites = (site for block in blocks for site in block.body.calls if _is_a_network(site))
    return any(given.covers(each) for site in sites for each in site.arguments)


def _is_a_network(site: CallSite) -> bool:
    return _method_of(site) in APPLYING_METHODS


def _method_of(site: CallSite) -> str | None:
    match site.callee:
        case Attribute(Item(Attribute(_, "at"))):
            return None
        case Attribute(_, name):
            return name
    return None


class _Flow:
    def __init__(self, project: Project, function: Block, name: str) -> None:
        self._project, self._function, self._name = project, function, name
        self.variables: set[str | None] = {name}

    @cached_property
    def _is_an_input(self) -> bool:
        """If it is, then other unknown code that gets it is taken for a loss or a metric."""
        return _goes_into_a_network(self._function, self._name)

    def keeps(self, term: Term) -> bool:
        """Whether it may hold an array with the shape of one that the variable holds."""
        if isinstance(term, CallSite):
            return self._call_keeps(term)
        if isinstance(term, Attribute | Item):
            return not is_about_structure(term) and self.keeps(term.owner)
        if isinstance(term, Group):
            return any(map(self.keeps, term.parts))
        if isinstance(term, Block):  # A closure stands for what it returns.
            captured = sorted(name for name in term.free_names if name in self.variables)
            return any(is_returned(self._project, term, name) for name in captured)
        return isinstance(term, str) and term in self.variables

    def _call_keeps(self, site: CallSite) -> bool:
        method = _method_of(site)
        if _is_a_network(site):
            is_mutable = site.keywords.get("mutable", False) is not False
            return is_mutable and self.keeps(site.argument(0, "variables"))
        if method in REDUCTIONS or is_about_structure(site):
            return False
        if self.keeps(site.callee):
            return True
        if not any(map(self.keeps, site.arguments)):
            return False
        is_an_update = method in STEPPING_METHODS or method in REPLACING_METHODS
        return is_an_update or self._hands_on(resolve(self._project, site.callee, site.block), site)

    def _hands_on(self, callees: Symbols, site: CallSite) -> bool:
        rows = (self._project.wrappers.get(e.maker) for e in callees if isinstance(e, Made))
        is_a_gradient = any(row and row.differentiated for row in rows)
        if is_a_gradient and self.keeps(site.argument(0, "")):
            return True
        if blocks := [each for each in callees if isinstance(each, Block)]:
            return any(self._is_returned_by(each, site) for each in blocks)
        is_a_librarys = any(isinstance(each, ModuleName) for each in callees)
        return not is_a_gradient and (is_a_librarys or not self._is_an_input)

    def _is_returned_by(self, callee: Block, site: CallSite) -> bool:
        names = (each.name for each in callee.parameters)
        given = [name for name in names if self.keeps(argument_for(callee, name, site))]
        is_unclear = callee.kind == "class" or not given
        return is_unclear or any(is_returned(self._project, callee, name) for name in given)
