"""What a library does with a function that it is given, going by the rows in `knowledge`."""

from __future__ import annotations

from typing import Literal

from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Term
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import (
    RETURNS_ITS_ARGUMENT,
    Made,
    library_names,
    resolve,
    wrapped_by,
)
from jaxlint.analysis.index.uses import Use
from jaxlint.knowledge import python
from jaxlint.knowledge.contracts import (
    ENTRY_POINTS,
    LAUNCHERS,
    LAUNCHING_METHODS,
    MEMOISERS,
    POOLS,
    REPEATERS,
    ROUTING_METHODS,
    SPAWNERS,
    WEB_APPLICATIONS,
)
from jaxlint.knowledge.higher_order import HIGHER_ORDER, TREE_MAPS, HigherOrder
from jaxlint.knowledge.objects import MAKERS
from jaxlint.knowledge.optimizers import OWN_TRANSFORMATIONS

How = Literal[
    "called",
    "looped",  # It is given to code that calls it again and again.
    "stepped",  # The same, by a loop that counts its passes.
    "hosted",  # It is given to code that calls it again and again outside any trace.
    "launched",  # It is given to code that calls it once, outside any trace.
    "spawned",  # The same, in a process of its own.
    "traced",
    "memoised",
    "handed",  # It is given to code that is out of sight.
    "inspected",  # Only on the way: it is looked at, and not called.
    "returned",  # Only while a helper is studied: it comes back to the helper's caller.
]


def by_function(project: Project, name: str, use: Use, site: CallSite) -> list[How]:
    if row := project.wrappers.get(name):
        return ["traced" if row.stages else "returned"] if wrapped_by(site) is use.term else []
    if flow := HIGHER_ORDER.get(name):
        if not _is_body(flow, use, site):
            return []
        if flow.runs == "staged":
            return ["traced"]
        return ["hosted" if flow.runs == "host" else "looped" if flow.repeats else "called"]
    if (maker := MAKERS.get(name)) and name not in OWN_TRANSFORMATIONS:  # Those run eagerly too.
        return ["traced"] if maker.traces or maker.methods or maker.leaves else []
    if name in TREE_MAPS and wrapped_by(site) is use.term:
        return ["looped"]
    if name in TREE_MAPS:
        mapped = library_names(resolve(project, wrapped_by(site), site.block))
        return ["traced"] if any(map(project.stages, mapped)) else []
    if name in LAUNCHERS or (name in ENTRY_POINTS and site.decorates):
        return ["launched"]
    if name in REPEATERS and site.argument(*REPEATERS[name]) is use.term:
        return ["hosted"]
    if name in SPAWNERS:
        return ["spawned"]
    if name in MEMOISERS and not site.decorates:
        return ["memoised"]
    if name in RETURNS_ITS_ARGUMENT:
        return ["returned"]
    return ["inspected"] if name in python.INSPECTS_ONLY else []


def _is_body(flow: HigherOrder, use: Use, site: CallSite) -> bool:
    """Whether it is given as the callable, and not as data."""
    names = (path.partition(".")[0] for path in flow.bodies)
    return any(site.argument(flow.parameters.index(n), n) is use.term for n in names if n != "self")


def by_method(project: Project, use: Use, site: CallSite) -> How | None:
    """What a pool, a parser or a web application does with a function."""
    method = site.callee
    if is_a_route(project, method, site.block):
        return "hosted"
    if not isinstance(method, Attribute):
        return None
    if method.name in LAUNCHING_METHODS and use.term in site.keywords.values():
        is_own = any(isinstance(each, Block) for each in resolve(project, method, site.block))
        return None if is_own else "launched"
    is_run = method.name in ("map", "submit") and use.slot == 1
    pools = resolve(project, method.owner, site.block) if is_run else ()
    if not any(isinstance(each, Made) and each.maker in POOLS for each in pools):
        return None
    return "hosted" if method.name == "map" else "launched"


def is_a_route(project: Project, term: Term, block: Block) -> bool:
    """`app.route("/")`, which gives a decorator."""
    match term:
        case CallSite(callee=Attribute(owner, method)) if method in ROUTING_METHODS:
            return any(Made(each) in resolve(project, owner, block) for each in WEB_APPLICATIONS)
    return False
