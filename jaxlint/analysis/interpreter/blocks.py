"""`with` and `try`, which may guard the code inside them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import libcst as cst

from jaxlint.analysis.index.facts import Attribute, CallSite, Term
from jaxlint.analysis.interpreter import assignments, functions, host
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Guard, Tried
from jaxlint.analysis.model.lattice import Variables, children, merge
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Context,
    Counting,
    Function,
    Imported,
    Value,
    Zipped,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import always_raises, called_method, dotted, walk
from jaxlint.knowledge import contracts
from jaxlint.knowledge.wrappers import EAGER_BLOCKS, JIT_SWITCHES

_Handler = cst.ExceptHandler | cst.ExceptStarHandler


def execute_with(frame: Frame, node: cst.With) -> bool:
    saved = frame.guard
    falls_through = _enter(frame, node.items, node.body)
    frame.guard = saved
    return falls_through


def _enter(frame: Frame, items: Sequence[cst.WithItem], body: cst.BaseSuite) -> bool:
    if not items:
        return frame.execute(body)
    item, outcomes, region = items[0], list[bool](), frame.region
    manager, guard = frame.evaluate(item.item), _guard_of(frame, item.item)
    if isinstance(manager, Instance) and _may_swallow_errors(frame, manager):
        guard = "expects-error"

    def run_body(inner: Frame, value: Value) -> None:
        frame.guard = guard or inner.guard
        if item.asname:
            assignments.assign(frame, item.asname.name, value, frame.at(item))
        outcomes.append(_enter(frame, items[1:], body))

    def resume(inner: Frame, value: Value) -> None:
        active = frame.session.active
        generator = active.pop()  # The body may enter the same manager again.
        run_body(inner, value)
        active.append(generator)

    if isinstance(manager, Context) and isinstance(manager.function, Function):
        functions.call_function(frame, manager.function, manager.call, resume)
    if isinstance(manager, Counting | Zipped):  # A progress bar, which gives itself.
        run_body(frame, manager)
        return outcomes[0]
    if not outcomes:
        run_body(frame, _call_hook(frame, manager, "__enter__", frame.at(item.item)))
        _call_hook(frame, manager, "__exit__", frame.at(item.item))
    if _library_name(frame, item.item) not in contracts.ONLY_LABEL:
        frame.may_wait()
    if guard == "expects-error" and not outcomes[0]:
        _go_on_after_a_failure(frame, item, region)
    return outcomes[0] or guard == "expects-error"


def _go_on_after_a_failure(frame: Frame, node: cst.CSTNode, around: Region) -> None:
    """As when a cache misses, which is not on every pass."""
    frame.region = Region("once", around, frame.at(node))


def _call_hook(frame: Frame, manager: Value, name: str, place: Place) -> Value:
    """It may read a clock. Under a trace, what one of the pair changes the other puts back."""
    method = traits.member(manager.cls, name) if isinstance(manager, Instance) else None
    if method is None or frame.region.traced:
        return UNKNOWN
    return frame.call(method, Call(place, [Argument(manager)], {}, more_positional=True))


def _may_swallow_errors(frame: Frame, manager: Instance) -> bool:
    """Whether its `__exit__` may return True of its own accord, and not for another manager."""
    method = traits.member(manager.cls, "__exit__")
    block = frame.session.block_of(method.definition) if isinstance(method, Function) else None
    returned = [s.value for s in block.body.statements if s.kind == "return"] if block else []
    return not all(each is False or _is_an_exit(each) for each in returned)


def _is_an_exit(term: Term) -> bool:
    callee = term.callee if isinstance(term, CallSite) else None
    return isinstance(callee, Attribute) and callee.name == "__exit__"


def _library_name(frame: Frame, node: cst.BaseExpression) -> str:
    manager = node.func if isinstance(node, cst.Call) else node
    known = frame.aside(frame.fragment, frame.scope).evaluate(manager) if dotted(manager) else None
    return known.name.dotted if isinstance(known, Imported) else ""


def _guard_of(frame: Frame, node: cst.BaseExpression) -> Guard | None:
    name = _library_name(frame, node)
    if name in contracts.ERROR_CATCHERS or called_method(node) in contracts.ERROR_CATCHING_METHODS:
        return "expects-error"
    # `disable_jit(flag)` is there to run with jit too.
    if name in JIT_SWITCHES and all(dotted(a.value) == "True" for a in getattr(node, "args", ())):
        return "jit-off"
    return "compile-time" if name in EAGER_BLOCKS else None


def execute_try(frame: Frame, node: cst.Try | cst.TryStar) -> bool:
    scope, loop, saved = frame.scope, frame.region.loop, frame.guard
    caught = {each: _caught(frame, each.type) for each in node.handlers}
    before, region = dict(scope.variables), frame.region
    if any(_swallows_tracing_errors(*each) for each in caught.items()):
        frame.guard = frame.guard or "expects-error"
    errors = chain.from_iterable(caught.values())
    if any(_is_tracing_error(each) or each in contracts.UPDATE_ERRORS for each in errors):
        _note_trial(frame, node.body)
    is_alive = frame.execute(node.body)
    is_a_probe = frame.guard != saved and any(map(_are_only_jaxs, caught.values()))
    frame.guard = "checks-for-tracers" if is_a_probe else saved
    if loop and caught and not is_alive:
        loop.repeats = False  # It only tries again after a failure.
    midway = merge([before, scope.variables]) if caught else before
    is_alive = is_alive and (node.orelse is None or frame.execute(node.orelse.body))
    ends, returns = [scope.variables] if is_alive else [], len(frame.returns)
    frame.guard = saved if is_a_probe else frame.guard
    # Where an import may fail, the code is about what happens when it works.
    handlers = [h for h in caught if not is_alive or contracts.IMPORT_ERRORS.isdisjoint(caught[h])]
    ends += _run_handlers(frame, handlers, midway, region)
    if is_a_probe and (len(frame.returns) > returns or any(map(_sets_a_name, caught))):
        host.check_for_tracers(frame)
    scope.variables = merge(ends) if ends else midway
    if ends and not is_alive and all(map(contracts.IMPORT_ERRORS.isdisjoint, caught.values())):
        _go_on_after_a_failure(frame, node, region)
    return (node.finalbody is None or frame.execute(node.finalbody.body)) and bool(ends)


def _note_trial(frame: Frame, body: cst.BaseSuite) -> None:
    match body.body:
        case [cst.SimpleStatementLine([cst.Expr() as tried]), *_] | [cst.Expr() as tried, *_]:
            frame.record(Tried(frame.at(tried)), is_routine=True)


def _run_handlers(
    frame: Frame, handlers: list[_Handler], midway: Variables, around: Region
) -> list[Variables]:
    """Give the variables of those that reach their end."""
    ends, continues = [], len(frame.continues)
    for handler in handlers:
        _go_on_after_a_failure(frame, handler, around)
        frame.scope.variables = dict(midway)
        if handler.name:
            assignments.assign(frame, handler.name.name, UNKNOWN, frame.at(handler))
        if frame.execute(handler.body):
            ends.append(frame.scope.variables)
    frame.region = around
    del frame.continues[continues:]  # Trying again after a failure is no repetition.
    return ends


def _swallows_tracing_errors(handler: _Handler, errors: list[str]) -> bool:
    return any(map(_is_tracing_error, errors)) and not always_raises(handler.body)


def _caught(frame: Frame, node: cst.BaseExpression | None) -> list[str]:
    if node is None:
        return ["builtins.BaseException"]
    value = frame.evaluate(node)
    return [each.name.dotted for each in (value, *children(value)) if isinstance(each, Imported)]


def _are_only_jaxs(errors: list[str]) -> bool:
    """Code that catches just these means to find out whether it has a tracer."""
    return bool(errors) and all(name.startswith(contracts.JAX_ERRORS) for name in errors)


def _sets_a_name(handler: cst.CSTNode) -> bool:
    return any(type(each) is cst.Assign for each in walk(handler))


def _is_tracing_error(name: str) -> bool:
    return name in contracts.CATCHES_TRACING_ERRORS or name.startswith(contracts.JAX_ERRORS)
