"""Python's ranges and iterators."""

from __future__ import annotations

from math import prod

import libcst as cst

from jaxlint.analysis.interpreter import (
    effects,
    escapes,
    keys,
    named_tuples,
    passes,
    protocols,
    tracers,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.interpreter.handlers import handles, short_name
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.drift import PASSES
from jaxlint.analysis.model.events import Consumer
from jaxlint.analysis.model.lattice import anew, element_of, join_all, traced_among
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import (
    GRID,
    UNKNOWN,
    Array,
    Counting,
    Imported,
    Scalar,
    Sequence,
    Value,
    Zipped,
    constant_of,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.knowledge.keys import KEY_ITERATORS
from jaxlint.knowledge.libraries import PROGRESS_BARS, RANGES
from jaxlint.knowledge.python import GRID_MAKER


def iterated(frame: Frame, value: Value, place: Place) -> Value:
    """What gives the items of `value`: its iterator, if a class of the project makes that."""
    return protocols.call(frame, value, "__iter__", place) or value


def unpacked(frame: Frame, value: Value, place: Place) -> Value:
    """The same for an assignment to several targets."""
    source = iterated(frame, named_tuples.as_plain(frame, value, place), place)
    if isinstance(source, Zipped):
        return Sequence(place, frame.region, "generator", None, any_item(frame, source))
    return source


def any_item(frame: Frame, iterable: Value) -> Value:
    if isinstance(iterable, Zipped):
        items = [any_item(frame, source) for source in iterable.sources]
        return Sequence(None, frame.region, "tuple", items)
    return element_of(iterable)


@handles(*RANGES)
def _range(frame: Frame, callee: Imported, call: Call) -> Value:
    for argument in call.positional:
        if isinstance(argument.value, Array | Scalar):
            subject, consumer = argument.place or call.place, Consumer("function", "builtins.range")
            tracers.need_value(frame, argument.value, "number", consumer, subject)
    bounds = [constant_of(argument.value) for argument in call.positional]
    if bounds and all(type(b) is int for b in bounds) and 0 not in bounds[2:] and len(bounds) <= 3:
        span = range(*bounds)
        return Counting(max(0, -((span.start - span.stop) // span.step)), numbers=span)
    limit = call.value(len(call.positional) > 1)
    counting = Counting(None, is_bounded=isinstance(limit, Scalar) and limit.is_rank)
    start = bounds[0] if len(bounds) == 2 else 0 if len(bounds) == 1 else None
    if type(start) is int and not call.is_open:
        usual = constant_of(limit.default) if is_unknown(limit) else None
        counting.usual_count = usual - start if type(usual) is int else None
        counting.numbers = range(start, start + PASSES)
        counting.drift = limit.drift if isinstance(limit, Scalar) else None
    return counting


@handles("itertools.count")
def _count(frame: Frame, callee: Imported, call: Call) -> Value:
    return Counting(None)


@handles(GRID_MAKER)
def _product(frame: Frame, callee: Imported, call: Call) -> Value:
    counts = [getattr(each.value, "count", None) for each in call.positional]
    if frame.region.staged and counts and all(counts) and not (call.keywords or call.is_open):
        return Counting(prod(filter(None, counts)), kind=None)
    is_nested_count = any(isinstance(argument.value, Counting) for argument in call.positional)
    return UNKNOWN if is_nested_count else GRID


@handles("enumerate")
def _enumerate(frame: Frame, callee: Imported, call: Call) -> Value:
    numbers = None if call.argument(1, "start") else range(PASSES)
    return Zipped([Counting(None, numbers=numbers), call.value(0)])


@handles("zip")
def _zip(frame: Frame, callee: Imported, call: Call) -> Value:
    if not call.more_positional:
        return Zipped([each.value for each in call.positional])
    row = element_of(call.unpacked) if not call.positional else UNKNOWN
    if not (isinstance(row, Sequence) and row.kind == "tuple" and row.items):
        return UNKNOWN
    columns: list[Value] = [
        Sequence(call.place, frame.region, "tuple", None, anew(v)) for v in row.items
    ]
    return Sequence(call.place, frame.region, "generator", columns)


@handles("itertools.accumulate")
def _running_totals(frame: Frame, callee: Imported, call: Call) -> Value:
    item = UNKNOWN if call.arguments[1:] else any_item(frame, call.value(0))
    if not is_traced(item):
        return escapes.call_unknown(frame, call)
    return Sequence(call.place, frame.region, "generator", None, tracers.derived(frame, item))


@handles("itertools.chain", "itertools.chain.from_iterable", "itertools.islice")
def _some_items(frame: Frame, callee: Imported, call: Call) -> Value:
    sources = [each.value for each in call.positional]
    if short_name(callee) != "chain":
        first = call.value(0)
        sources = [first if short_name(callee) == "islice" else any_item(frame, first)]
    element = join_all(any_item(frame, source) for source in sources)
    escapes.call_unknown(frame, call)
    is_traced = traced_among([element]) and not call.is_open
    return Sequence(call.place, frame.region, "generator", None, element) if is_traced else UNKNOWN


@handles("reversed", *PROGRESS_BARS)
def _iterate(frame: Frame, callee: Imported, call: Call) -> Value:
    value = call.value(0)
    if isinstance(value, Array | Sequence) and value.counts:
        value = value.counts
    if isinstance(value, Sequence):
        items = value.items and value.items[:: -1 if short_name(callee) == "reversed" else 1]
        return Sequence(call.place, frame.region, "generator", items, value.element)
    if isinstance(value, Array) and value.origin:
        return Sequence(call.place, frame.region, "generator", None, element_of(value))
    if isinstance(value, Counting) and short_name(callee) == "reversed":
        return value.backwards()
    return value if isinstance(value, Counting | Zipped) or value is GRID else UNKNOWN


@handles("map")
def _map(frame: Frame, callee: Imported, call: Call) -> Value:
    sources = [each.value for each in call.positional[1:]]
    element = call_for_each(frame, call.value(0), sources, call)
    frame.may_wait()
    return Sequence(call.place, frame.region, "generator", None, element)


def call_for_each(frame: Frame, function: Value, sources: list[Value], call: Call) -> Value:
    """With an item of each source, as `map` does, and `sorted` with its `key`."""

    def one_pass() -> Value:
        items = [Argument(any_item(frame, source)) for source in sources]
        return frame.call(function, Call(call.place, items, {}, call.more_positional))

    return passes.repeatedly(frame, Loop(call.place, call.place, is_counted=True), one_pass)


def order_by_key(frame: Frame, items: Value, consumer: Consumer, call: Call) -> None:
    """Python compares what `key` gives, unless there is just one item."""
    key = call.keywords["key"]
    rank = call_for_each(frame, key.value, [items], call)
    if is_traced(rank) and rank.is_single and len(getattr(items, "items", None) or ()) != 1:
        written = key.place or call.place
        subject = written.at(written.node.body) if isinstance(written.node, cst.Lambda) else written
        tracers.need_value(frame, rank, "truth", consumer, subject, call.place)


@handles("iter", "itertools.cycle")
def _iter(frame: Frame, callee: Imported, call: Call) -> Value:
    element = any_item(frame, call.value(0)) if len(call.arguments) == 1 else UNKNOWN
    escapes.call_unknown(frame, call)
    kept = element if traced_among([element]) else UNKNOWN
    return Sequence(call.place, frame.region, "generator", None, kept)


@handles(*KEY_ITERATORS)
def _iterate_keys(frame: Frame, callee: Imported, call: Call) -> Value:
    if (start := call.argument(0, "key_or_seed")) and keys.is_known_as_a_key(frame, start.value):
        keys.consume_argument(frame, start, "split", call)
    return Sequence(call.place, frame.region, "generator", None)


@handles("next")
def _next(frame: Frame, callee: Imported, call: Call) -> Value:
    """An iterator from outside a jit, or a `scan`, gives it one item for all its runs."""
    match call.argument(0):
        case Argument(value=Sequence(kind="generator", born=born), place=Place() as written):
            compiled = frame.region.compiled
            is_called_again = effects.is_outside(compiled, born) and not _serves_one_call(compiled)
            if is_called_again or effects.is_outside(_loop_body(frame.region.staged), born):
                effects.note_mutation(frame, born, call.place, written, UNKNOWN, accumulates=True)
    source = call.value(0)
    element = element_of(source) if len(call.arguments) == 1 else UNKNOWN
    if result := protocols.call(frame, source, "__next__", call.place):
        return result if len(call.arguments) == 1 else UNKNOWN
    if traced_among([element]):
        return element
    return escapes.call_unknown(frame, call)


def _loop_body(staged: Region | None) -> Region | None:
    loop = (
        staged.parent.loop
        if staged and staged.parent and staged.trace and not staged.trace.jitted
        else None
    )
    return staged if loop and loop.is_in_library else None


def _serves_one_call(compiled: Region | None) -> bool:
    """`jax.jit(init)(key)`, outside any loop."""
    trace = compiled.trace if compiled else None
    if compiled is None or trace is None or any(each.loop for each in compiled.outward()):
        return False
    return trace.call.has_callee_at(trace.place)
