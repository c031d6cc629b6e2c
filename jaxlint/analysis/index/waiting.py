"""Results that are computed only to be timed."""

from __future__ import annotations

from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Statement, subterms
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import library_callees, resolve
from jaxlint.analysis.index.uses import Use, of_variable
from jaxlint.knowledge.higher_order import HIGHER_ORDER


def is_only_waited_for(project: Project, site: CallSite) -> bool:
    """Whether it calls a timer, or its result is waited for and has no other use."""
    rows = map(HIGHER_ORDER.get, library_callees(project, site))
    if any(row and row.is_timer for row in rows):
        return True
    statements = site.block.body.statements
    own = [each for each in statements if each.extent.covers(site.extent)]
    own = [each for each in own if site in subterms(each.value)]
    names = [each.target for each in own if isinstance(each.target, str)]
    if len(names) == len(own) and site.block.kind == "function":
        reads = (use for name in names for use in of_variable(project, site.block, name))
        own = [use.statement for use in reads if _may_follow(use, site)]
    return bool(own) and all(_only_waits(each) or _has_a_helper_wait(project, each) for each in own)


def is_thrown_away(project: Project, site: CallSite) -> bool:
    """Whether its result is at most waited for, or goes to a name that nothing reads."""
    own = [each for each in site.block.body.statements if each.value is site]
    names = [each.target for each in own if isinstance(each.target, str)]
    reads = (use for name in names for use in of_variable(project, site.block.binder(name), name))
    is_unread = bool(names) and len(names) == len(own) and not any(reads)
    return is_unread or any(s.kind == "evaluate" for s in own) or is_only_waited_for(project, site)


def _may_follow(use: Use, site: CallSite) -> bool:
    is_in_one_loop = not set(use.statement.setting.loops()).isdisjoint(site.setting.loops())
    return use.block is not site.block or use.statement.extent > site.extent or is_in_one_loop


def _has_a_helper_wait(project: Project, statement: Statement) -> bool:
    """`wait(x)`, where all that the helper does is to wait, and perhaps to give `x` back."""
    site = statement.value if statement.kind == "evaluate" else None
    helpers = resolve(project, site.callee, site.block) if isinstance(site, CallSite) else ()
    bodies = [each.body.statements for each in helpers if isinstance(each, Block)]
    steps = [each for body in bodies for each in body if not isinstance(each.value, str | None)]
    return bool(steps) and all(_only_waits(each._replace(kind="evaluate")) for each in steps)


def _only_waits(statement: Statement) -> bool:
    """`x.block_until_ready()` or `jax.block_until_ready(x)`, or a tree map of either."""
    site = statement.value
    if statement.kind != "evaluate" or not isinstance(site, CallSite):
        return False
    mapped = site.positional[0] if site.positional else None
    calls = [site, *mapped.body.calls] if isinstance(mapped, Block) else [site]
    callees = (mapped, *(each.callee for each in calls))
    return any(isinstance(c, Attribute) and c.name == "block_until_ready" for c in callees)
