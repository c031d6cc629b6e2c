"""Loops and comprehensions.

A loop's body runs twice: a rehearsal that learns what one pass changes, then a pass that stands
for all the later ones. If the first pass replaces a None, the second is rehearsed too.
"""

from __future__ import annotations

from collections.abc import Callable
from math import prod

import libcst as cst

from jaxlint.analysis.interpreter import (
    assignments,
    conditions,
    counters,
    declared,
    effects,
    escapes,
    first_pass,
    forgetting,
    iteration,
    passes,
    protocols,
    sizes,
    snapshots,
    tracers,
    variables,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.drift import counting
from jaxlint.analysis.model.events import Unrolled
from jaxlint.analysis.model.lattice import (
    LONG_AXIS,
    Variables,
    carry_over,
    children,
    element_of,
    merge,
    renewed_parts,
)
from jaxlint.analysis.model.regions import Loop, Turn
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import (
    GRID,
    UNKNOWN,
    Array,
    Choice,
    Counting,
    Dict,
    Object,
    Scalar,
    Sequence,
    SequenceKind,
    Value,
    Zipped,
)
from jaxlint.analysis.syntax.names import dotted, walk
from jaxlint.knowledge.python import TIMED_RUN

# A static value that takes no more values than this is a choice among programs, not a counter.
_FEW_PASSES = 9
_MOST_CLASSES = 6

Comprehension = cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp


def execute_for(frame: Frame, node: cst.For) -> bool:
    iterable = _iterable(frame, node.iter)
    loop = _loop_over(frame, node, node.iter, iterable)
    forgetting.note_loop(frame, node, iterable)

    def one_pass() -> bool:
        assignments.assign(frame, node.target, _next_item(frame, iterable, loop), loop.header)
        return frame.execute(node.body)

    loop.is_timer = dotted(node.target) == TIMED_RUN
    if loop.count != 0:
        _repeat(frame, loop, one_pass)
    return _finish(frame, node)


def execute_while(frame: Frame, node: cst.While) -> bool:
    def one_pass() -> bool:
        conditions.test(frame, node.test, "while")
        return frame.execute(node.body)

    is_open = type(node.test) is not cst.Comparison  # As in `while not done`.
    _repeat(frame, Loop(frame.at(node), frame.at(node.test), may_end_early=is_open), one_pass)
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
    snapshots.note_items_read(frame, node)
    value = iteration.iterated(frame, frame.evaluate(node), frame.at(node))
    effects.note_iteration(frame, value)
    if not isinstance(value, Counting):
        frame.may_wait()
    return _counted(value)


def _counted(value: Value) -> Value:
    if isinstance(value, Zipped):
        return Zipped([_counted(source) for source in value.sources])
    return value.counts if isinstance(value, Array | Sequence) and value.counts else value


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
                loop.count, loop.usual_count = source.count, source.usual_count
            elif source.count is not None and source.count <= _FEW_PASSES:
                loop.count = source.count
        elif isinstance(source, Array) and source.shape and (source.shape[0] or 0) >= LONG_AXIS:
            loop.count = source.shape[0] if source is iterable else None
        elif isinstance(source, Array) and source.shape and source.shape[0] and not source.drift:
            loop.is_short = loop.is_short or source.shape[0] <= _FEW_PASSES
    loop.is_counted |= isinstance(iterable, Array) and iterable.dtype == "key"
    if loop.count is not None:
        loop.is_short, loop.repeats = loop.count <= _FEW_PASSES, loop.count > 1
    return loop


def _next_item(frame: Frame, iterable: Value, loop: Loop) -> Value:
    if isinstance(iterable, Zipped):
        items = [_next_item(frame, source, loop) for source in iterable.sources]
        return Sequence(None, frame.region, "tuple", items)
    if isinstance(iterable, Counting) and not loop.is_short:
        drift = counting(loop, iterable.numbers)
        drift.source.turn = _this_pass(frame, loop) if iterable.numbers else None
        return Scalar(iterable.kind, drift=drift)
    item = protocols.call(frame, iterable, "__next__", loop.header) or element_of(iterable)
    node = loop.place.node
    item = declared.item_of(frame, iterable, is_iterated=True) if item is UNKNOWN else item
    if isinstance(iterable, Sequence) and iterable.items is None:
        item = counters.taken_over(frame, item, loop)
    if item is UNKNOWN and frame.region.traced and (objects := _one_of_each_class(iterable)):
        return Choice(objects, is_each=_takes_every_item(node))
    if isinstance(item, Array) and isinstance(iterable, Array):
        return tracers.as_part(frame, iterable, _this_pass(frame, loop), item)
    if isinstance(item, Choice) and isinstance(iterable, Sequence) and _takes_every_item(node):
        return Choice(item.options, is_each={*item.options} <= {*(iterable.items or ())})
    return item


def _this_pass(frame: Frame, loop: Loop) -> Turn:
    around = (each for each in frame.region.outward() if each.loop and each.loop is not loop)
    apart = next((each for each in around if each.loop and not each.loop.counts_steps), None)
    return Turn(loop.place.node, loop.passes, apart or frame.region.root)


def _one_of_each_class(iterable: Value) -> tuple[Value, ...]:
    items = list(children(iterable))
    objects = {each.cls: each for each in items if isinstance(each, Instance)}
    are_objects = all(isinstance(each, Instance) for each in items)
    return tuple(objects.values()) if are_objects and len(objects) <= _MOST_CLASSES else ()


def _takes_every_item(node: cst.CSTNode) -> bool:
    """Whether it has no condition and no way out, and so treats all its items alike."""
    tests = (cst.CompIf, cst.IfExp, cst.BooleanOperation, cst.If, cst.Match, cst.Try, cst.Break)
    return not any(isinstance(each, tests) for each in walk(node))


def _repeat(frame: Frame, loop: Loop, one_pass: Callable[[], bool]) -> None:
    scope, outer, session, tally = frame.scope, frame.region, frame.session, frame.session.tally
    saved, frame.breaks = (frame.breaks, frame.continues), []
    operations, supposed = tally.traced_operations, list[counters.Supposed]()
    yielded = len(frame.yields)
    started: Variables = {}
    # Inside a rehearsal one pass is enough, which keeps nested loops from costing 2**depth.
    for kind in ("first",) if outer.is_rehearsal else ("first", "second", "later"):
        if kind == "second" and not started:
            continue
        is_rehearsal = kind != "later"
        before, frame.continues = dict(scope.variables), []
        progress = len(session.events), tally.traced_operations, tally.decided_tests
        frame.region = outer.pass_through(loop, is_rehearsal)
        ends = [scope.variables, *frame.continues] if one_pass() else frame.continues
        if not ends:
            loop.repeats, scope.variables = False, before
            break
        after = merge(ends)
        counters.confirm(frame, supposed, after)
        if not is_rehearsal:
            _note_renewals(loop, after)
        scope.variables = carry_over(before, after, loop)
        is_idle = progress == (len(session.events), tally.traced_operations, tally.decided_tests)
        if is_idle and len(frame.yields) == yielded:
            break  # It has nothing to do with JAX, and another pass would take the same paths.
        if is_rehearsal and not outer.is_rehearsal:
            started = first_pass.started(loop, before, after) if kind == "first" else {}
            scope.variables.update(started)
            if not started:
                supposed = counters.suppose(frame, loop, before, after, scope.variables)
            del frame.yields[yielded:]  # Those of the next pass stand for all.
    frame.region = outer
    counters.forget(frame, loop)
    loop.may_end_early |= bool(frame.breaks)
    if not (frame.breaks or frame.continues):
        _note_unrolling(frame, loop, operations)
    scope.variables = merge([scope.variables, *frame.breaks])
    frame.breaks, frame.continues = saved


def _note_renewals(loop: Loop, left: Variables) -> None:
    parts = (part for record in left.values() for part in renewed_parts(record, loop))
    loop.renews = {p.place for p in parts if isinstance(p, Object) and not p.born.is_rehearsal}


def _note_unrolling(frame: Frame, loop: Loop, operations_before: int) -> None:
    count = loop.count or loop.usual_count
    has_traced = frame.session.tally.traced_operations > operations_before
    if frame.region.staged and has_traced and loop.repeats and count:
        around = (r.loop.count or 1 for r in frame.region.outward(frame.region.staged) if r.loop)
        frame.record(Unrolled(loop.header, count, prod(around), is_by_default=not loop.count))


def evaluate_comprehension(frame: Frame, node: Comprehension) -> Value:
    scope, region = frame.scope, frame.region
    iterable = _iterable(frame, node.for_in.iter)
    frame.scope = Scope(scope, region)
    element = _comprehend(frame, node, node.for_in, iterable)
    frame.scope = scope
    escapes.escape(frame, element, frame.at(node), "item", region)
    if isinstance(node, cst.DictComp):
        return Dict(frame.at(node), region, None, element)
    if isinstance(node, cst.GeneratorExp):
        return Sequence(frame.at(node), region, "generator", None, element)
    kind: SequenceKind = "list" if isinstance(node, cst.ListComp) else "set"
    takes_all = kind == "list" and not (node.for_in.ifs or node.for_in.inner_for_in)
    length = sizes.length_of(iterable) if takes_all else None
    return Sequence(frame.at(node), region, kind, None, element, length)


def _comprehend(frame: Frame, node: Comprehension, clause: cst.CompFor, iterable: Value) -> Value:
    operations = frame.session.tally.traced_operations
    loop = _loop_over(frame, node, clause.iter, iterable)

    def one_pass() -> Value:
        assignments.assign(frame, clause.target, _next_item(frame, iterable, loop), loop.header)
        for condition in clause.ifs:
            conditions.test(frame, condition.test, "if")
            frame.region = frame.region.branch(frame.at(condition), 0)
            loop.count = loop.usual_count = None
        if inner := clause.inner_for_in:
            return _comprehend(frame, node, inner, _iterable(frame, inner.iter))
        if isinstance(node, cst.DictComp):
            frame.evaluate(node.key)
        item = frame.evaluate(node.value if isinstance(node, cst.DictComp) else node.elt)
        counters.note_item(frame, item)
        return item

    element = passes.repeatedly(frame, loop, one_pass)
    _note_unrolling(frame, loop, operations)
    return element


def execute_break(frame: Frame, node: cst.Break) -> bool:
    frame.breaks.append(dict(frame.scope.variables))
    return False


def execute_continue(frame: Frame, node: cst.Continue) -> bool:
    frame.continues.append(dict(frame.scope.variables))
    return False
