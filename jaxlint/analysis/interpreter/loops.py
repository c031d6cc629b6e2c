"""Loops and comprehensions.

A loop's body runs twice: a rehearsal that learns what one pass changes, then a pass that stands
for all the later ones.
"""

from __future__ import annotations

from collections.abc import Callable
from math import prod

import libcst as cst

from jaxlint.analysis.interpreter import assignments, conditions, escapes, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.events import Unrolled
from jaxlint.analysis.model.lattice import LONG_AXIS, carry_over, element_of, merge
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    GRID,
    UNKNOWN,
    Array,
    Choice,
    Counting,
    Dict,
    Scalar,
    Sequence,
    SequenceKind,
    Value,
    Zipped,
)
from jaxlint.analysis.syntax.names import walk

# A static value that takes no more values than this is a choice among programs, not a counter.
_FEW_PASSES = 9

Comprehension = cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp


def execute_for(frame: Frame, node: cst.For) -> bool:
    iterable = _iterable(frame, node.iter)
    loop = _loop_over(frame, node, node.iter, iterable)

    def one_pass() -> bool:
        assignments.assign(frame, node.target, _next_item(frame, iterable, loop), loop.header)
        return frame.execute(node.body)

    if loop.count != 0:
        _repeat(frame, loop, one_pass)
    return _finish(frame, node)


def execute_while(frame: Frame, node: cst.While) -> bool:
    def one_pass() -> bool:
        conditions.test(frame, node.test, "while")
        return frame.execute(node.body)

    _repeat(frame, Loop(frame.at(node), frame.at(node.test)), one_pass)
    return _finish(frame, node)


def _finish(frame: Frame, node: cst.For | cst.While) -> bool:
    if otherwise := node.orelse:
        conditions.fork(
            frame, frame.at(node), (lambda: frame.execute(otherwise.body), lambda: True)
        )
    return True


def _iterable(frame: Frame, node: cst.BaseExpression) -> Value:
    donated = variables.donated_at(frame, node) if frame.session.has_donated else None
    if donated and not isinstance(donated.value, Array):
        return UNKNOWN  # The keys of a dict outlive its buffers.
    value = frame.evaluate(node)
    if not isinstance(value, Counting):
        frame.may_wait()
    return value.counts if isinstance(value, Array) and value.counts else value


def _loop_over(frame: Frame, node: cst.CSTNode, header: cst.CSTNode, iterable: Value) -> Loop:
    loop = Loop(frame.at(node), frame.at(header))
    for source in iterable.sources if isinstance(iterable, Zipped) else (iterable,):
        if isinstance(source, Sequence | Dict) and source.items:
            loop.count, loop.is_sweep = len(source.items), True
        elif source is GRID:
            loop.is_sweep = True
        elif isinstance(source, Counting):
            loop.is_short = loop.is_short or source.is_bounded
            loop.is_counted = loop.is_counted or source is iterable
            if source is iterable:
                loop.count = source.count
        elif isinstance(source, Array) and source.shape and (source.shape[0] or 0) >= LONG_AXIS:
            loop.count = source.shape[0] if source is iterable else None
    if loop.count is not None:
        loop.is_short, loop.repeats = loop.count <= _FEW_PASSES, loop.count > 1
    return loop


def _next_item(frame: Frame, iterable: Value, loop: Loop) -> Value:
    if isinstance(iterable, Zipped):
        items = [_next_item(frame, source, loop) for source in iterable.sources]
        return Sequence(None, frame.region, "tuple", items)
    if isinstance(iterable, Counting) and not loop.is_short:
        return Scalar(iterable.kind, drift=loop)
    item, node = element_of(iterable), loop.place.node
    if isinstance(item, Choice) and isinstance(iterable, Sequence) and _takes_every_item(node):
        return Choice(item.options, is_each={*item.options} <= {*(iterable.items or ())})
    return item


def _takes_every_item(node: cst.CSTNode) -> bool:
    """Whether it is a comprehension with no condition, which treats all its items alike."""
    is_collected = isinstance(node, cst.ListComp | cst.SetComp | cst.DictComp)
    tests = (cst.CompIf, cst.IfExp, cst.BooleanOperation)
    return is_collected and not any(isinstance(each, tests) for each in walk(node))


def _repeat(frame: Frame, loop: Loop, one_pass: Callable[[], bool]) -> None:
    scope, outer, session, tally = frame.scope, frame.region, frame.session, frame.session.tally
    saved, frame.breaks = (frame.breaks, frame.continues), []
    operations = tally.traced_operations
    # Inside a rehearsal one pass is enough, which keeps nested loops from costing 2**depth.
    for is_rehearsal in (True,) if outer.is_rehearsal else (True, False):
        before, frame.continues = dict(scope.variables), []
        progress = len(session.events), tally.traced_operations, tally.decided_tests
        frame.region = outer.pass_through(loop, is_rehearsal)
        ends = [scope.variables, *frame.continues] if one_pass() else frame.continues
        if not ends:
            loop.repeats, scope.variables = False, before
            break
        scope.variables = carry_over(before, merge(ends), loop)
        if progress == (len(session.events), tally.traced_operations, tally.decided_tests):
            break  # It has nothing to do with JAX, and another pass would take the same paths.
    frame.region = outer
    if not frame.breaks:
        _note_unrolling(frame, loop, operations)
    scope.variables = merge([scope.variables, *frame.breaks])
    frame.breaks, frame.continues = saved


def _note_unrolling(frame: Frame, loop: Loop, operations_before: int) -> None:
    has_traced = frame.session.tally.traced_operations > operations_before
    if frame.region.staged and has_traced and loop.repeats and loop.count:
        around = (r.loop.count or 1 for r in frame.region.outward(frame.region.staged) if r.loop)
        frame.record(Unrolled(loop.header, loop.count, prod(around)))


def evaluate_comprehension(frame: Frame, node: Comprehension) -> Value:
    scope, region = frame.scope, frame.region
    frame.scope = Scope(scope, region)
    element = _comprehend(frame, node, node.for_in)
    frame.scope = scope
    escapes.escape(frame, element, frame.at(node), "item", region)
    if isinstance(node, cst.DictComp):
        return Dict(frame.at(node), region, None, element)
    if isinstance(node, cst.GeneratorExp):
        return Sequence(frame.at(node), region, "generator", None, element)
    kind: SequenceKind = "list" if isinstance(node, cst.ListComp) else "set"
    return Sequence(frame.at(node), region, kind, None, element)


def _comprehend(frame: Frame, node: Comprehension, clause: cst.CompFor | None) -> Value:
    if clause is None:
        if isinstance(node, cst.DictComp):
            frame.evaluate(node.key)
        return frame.evaluate(node.value if isinstance(node, cst.DictComp) else node.elt)
    iterable, operations = _iterable(frame, clause.iter), frame.session.tally.traced_operations
    loop = _loop_over(frame, node, clause.iter, iterable)

    def one_pass() -> Value:
        assignments.assign(frame, clause.target, _next_item(frame, iterable, loop), loop.header)
        for condition in clause.ifs:
            conditions.test(frame, condition.test, "if")
            frame.region, loop.count = frame.region.branch(frame.at(condition), 0), None
        return _comprehend(frame, node, clause.inner_for_in)

    element = frame.repeatedly(loop, one_pass)
    _note_unrolling(frame, loop, operations)
    return element


def execute_break(frame: Frame, node: cst.Break) -> bool:
    frame.breaks.append(dict(frame.scope.variables))
    return False


def execute_continue(frame: Frame, node: cst.Continue) -> bool:
    frame.continues.append(dict(frame.scope.variables))
    return False
