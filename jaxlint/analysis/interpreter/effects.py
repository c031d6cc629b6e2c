"""State that outlives a trace: reading it compiles it in, and changing it happens only once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import libcst as cst

from jaxlint.analysis.index import mutability, uses
from jaxlint.analysis.index.facts import Item, root_name
from jaxlint.analysis.interpreter import sizes
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Captured, Mutated, Restored, StaleCall
from jaxlint.analysis.model.lattice import is_number, tracer_in
from jaxlint.analysis.model.likeness import is_made_alike
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import WEIGHTS, Capture, Scope
from jaxlint.analysis.model.values import (
    UNKNOWN,
    UNSET,
    Array,
    Dict,
    Function,
    LibraryObject,
    Sequence,
    Value,
    constant_of,
    is_unknown,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import first_name, walk
from jaxlint.knowledge.python import CONSTRUCTORS

Holder = Scope | Instance | Dict | LibraryObject
CONTENT = "value"
"""The key under which a library's variable, or a NumPy array's elements, are watched."""
ALL_ENTRIES = "<all entries>"
"""The key under which a list, or a dict that is read as a whole, is watched."""


def note_read(frame: Frame, holder: Holder, key: Any, value: Value, place: Place) -> None:
    capture(frame, holder, holder.born, key, value, place)


def capture(
    frame: Frame, holder: Scope | Value, born: Region, key: Any, value: Value, place: Place
) -> None:
    """Each program around the read holds the value, unless its own trace has made the holder."""
    if frame.is_muted or frame.is_peeking:
        return
    session = frame.session
    for keeper in frame.region.keepers:
        if keeper.trace is None or born.is_within(keeper):
            continue
        session.tally.effects += 1
        captures = keeper.trace.captures
        if first := captures.get((holder, key)):
            first.also_at += () if place in (first.place, *first.also_at) else (place,)
            continue
        read = captures[holder, key] = Capture(place, frame.region, keeper, holder, key, value)
        session.watchers.setdefault((holder, key), []).append(read)
        # It can change in place too. Eager control flow mostly sees that, and a jit never does.
        if isinstance(value, Array) and value.library == "numpy" and keeper.trace.jitted:
            session.watchers.setdefault((value.same_as or value, CONTENT), []).append(read)
        frame.record(Captured(place, read))


def note_iteration(frame: Frame, items: Value) -> None:
    """A jit goes through a list. One that is given containers too may be traced for each length."""
    trace = frame.region.jit_trace
    if not (trace and isinstance(items, Sequence) and items.kind == "list"):
        return
    given = (each.argument.value for each in trace.passed)
    if not any(is_unknown(each) or isinstance(each, Sequence | Dict) for each in given):
        reads = [each for each in trace.captures.values() if each.value is items]
        frame.session.watchers.setdefault((items, ALL_ENTRIES), []).extend(reads)


def note_removal(frame: Frame, items: Sequence | Dict) -> None:
    """It may take out again what was added."""
    for read in frame.session.watchers.pop((items, ALL_ENTRIES), ()):
        if read.changed_to is items:
            read.changed_at = read.changed_to = read.changed_in = None


def note_reuse(frame: Frame, captures: Iterable[Capture], call: Call) -> None:
    """A call finds the program of an earlier one, unless a new size has it traced anew."""
    changes = filter(None, (sizes.size_of(each.value) for each in call.arguments))
    if not any(each.keeps_changing or not each.source.values for each in changes):
        for each in (read for read in captures if read.changed_at):
            is_traced_anew = each.keeper.trace and _has_other_shapes(each.keeper.trace.call, call)
            if not (is_traced_anew or _is_set_alike_on_each_pass(frame, each, call)):
                frame.record(StaleCall(each.place, replace(each), call))


def _has_other_shapes(earlier: Call, later: Call) -> bool:
    pairs = ((a.value, b.value) for a, b in zip(earlier.arguments, later.arguments, strict=False))
    shapes = ((a.shape, b.shape) for a, b in pairs if isinstance(a, Array) and isinstance(b, Array))
    return any(a and b and None not in a + b and a != b for a, b in shapes)


def _is_set_alike_on_each_pass(frame: Frame, read: Capture, call: Call) -> bool:
    """As in `model.training = False`, and then the very call that an earlier pass has traced."""
    current = next((each for each in frame.region.outward() if each.loop), None)
    store, trace = read.changed_in, read.keeper.trace
    if not (current and store and trace) or constant_of(read.changed_to) is UNSET:
        return False
    is_traced_earlier = read.region.pass_of(current.loop) not in (None, current)
    is_always_set = store.is_within(current) and not store.may_be_skipped(current)
    return is_traced_earlier and is_always_set and trace.call.place == call.place


def note_write(frame: Frame, holder: Scope | Value, key: Any, value: Value, place: Place) -> None:
    captures, region = frame.session.watchers.get((holder, key)), frame.region
    if not captures or region.traced or _only_moves(frame, place):
        return
    new = constant_of(value)
    is_put_back = any(each.changed_in for each in captures) and _restores(frame, place)
    for read in (each for each in captures if each.region.root is region.root):
        is_same = new is not UNSET and new == constant_of(read.value)
        is_same |= value is not read.value and is_made_alike(read.value, value)
        if read.changed_in and (is_same or is_put_back) and _follows(region, read.changed_in):
            read.changed_at = read.changed_to = read.changed_in = None
        elif not is_same:
            read.changed_at, read.changed_to, read.changed_in = place, value, region


def _only_moves(frame: Frame, place: Place) -> bool:
    file = frame.session.modules[place.filename].file
    here = file.block_at(place.span).body.statements_around(file.extent(place.span))
    return len(here) == 1 and mutability.moves_its_own_data(frame.session.project, here[0])


def _restores(frame: Frame, place: Place) -> bool:
    file = frame.session.modules[place.filename].file
    return mutability.restores(file.block_at(place.span), file.extent(place.span))


def _follows(later: Region, earlier: Region) -> bool:
    """Whether every path through the earlier one goes on to the later."""
    shared = (r for r in later.outward() if earlier.is_within(r) or earlier.pass_of(r.loop))
    return not later.may_be_skipped(next(shared))


def note_shared_buffer(frame: Frame, scope: Scope, name: str) -> None:
    """A variable's NumPy array changes in place, which only a jit's program is sure to miss."""
    reads = frame.session.watchers.get((scope, name), [])
    reads[:] = [each for each in reads if each.keeper.trace and each.keeper.trace.jitted]


def note_mutation(
    frame: Frame,
    born: Region,
    statement: Place,
    target: Place,
    value: Value,
    accumulates: bool,
    cached: Function | None = None,
) -> None:
    """Something made while `born` was running is changed, and now holds `value`."""
    region = frame.region
    frame.session.tally.effects += not born.is_within(frame.scope.born)
    if region.traced is None:
        if (call := region.activation.call) and not call.is_supposed:
            frame.session.warm.add(statement.node)
    elif is_outside(region.staged, born) or is_outside(region.traced, born):
        accumulates &= is_outside(region.staged, born)  # With no tracer, it may still undo a leak.
        event = Mutated(statement, target, tracer_in(value), accumulates)
        event.is_warm, event.cached = statement.node in frame.session.warm, cached
        event.born = born
        frame.record(event)
    elif born is region.compiled and _gives_nothing(frame, born, target):
        frame.record(Mutated(statement, target, None, False, "in vain"))


def note_if_restored(frame: Frame, owner: Instance, name: str, value: Value, place: Place) -> bool:
    """For a store, which may be a setter's that swaps a value in and back out."""
    staged = frame.region.staged
    if not (staged and staged.trace):
        return False
    original = staged.trace.originals.setdefault((owner, name), owner.attributes.get(name))
    is_restored = value is original and not frame.region.may_be_skipped(staged)
    if is_restored:
        frame.record(Restored(place))
    return is_restored


def _gives_nothing(frame: Frame, compiled: Region, target: Place) -> bool:
    """Whether a jit has no way to hand back a change to its own copy of an argument."""
    jitted = compiled.trace.jitted if compiled.trace else None
    function = jitted.function if jitted and not jitted.wrapper.updates_arguments else None
    block = frame.session.block_of(function.definition) if isinstance(function, Function) else None
    if block is None or frame.function is not function:
        return False
    statements, changed = block.body.statements, first_name(target.node)
    later = (each for each in statements if each.extent.row >= target.span.start.row)
    is_all_it_does = all(root_name(each.target) == changed for each in later)
    return is_all_it_does and not any(each.kind == "return" for each in statements)


def note_variable_change(
    frame: Frame, holder: LibraryObject | Instance, statement: Place, target: Place
) -> None:
    """State is changed that belongs to one trace level: a Flax variable, or its module."""
    frame.session.tally.effects += 1
    if isinstance(holder, LibraryObject):
        note_write(frame, holder, CONTENT, UNKNOWN, target)
    compiled = frame.region.compiled
    jitted = compiled.trace.jitted if compiled and compiled.trace else None
    if holder.traced is None and is_outside(frame.region.staged, holder.born):
        frame.record(Mutated(statement, target, None, False, "raises"))
    elif holder.traced and jitted and not jitted.wrapper.updates_arguments:
        assert compiled and compiled.trace
        is_argument = holder.traced.path[0].place == jitted.place
        if is_argument and not _may_be_temporary(holder, compiled.trace.call):
            frame.record(Mutated(statement, target, None, False, "lost"))


def note_count(
    frame: Frame, module: Instance, name: str, value: Value, statement: Place, target: Place
) -> None:
    """A plain number on a module is part of its structure, which `nnx.jit` writes back."""
    staged, old = frame.region.staged, module.attributes.get(name, UNKNOWN)
    jitted = (
        staged.trace.jitted if staged and staged.trace and staged is frame.region.compiled else None
    )
    is_plain = is_number(value) or (is_unknown(value) and value.is_numeric and not value.comes_from)
    if not (jitted and jitted.wrapper.updates_arguments and module.traced and is_plain):
        return
    is_counted = isinstance(
        getattr(statement.node, "operator", None),
        cst.AddAssign | cst.SubtractAssign | cst.MultiplyAssign,
    )
    step = getattr(statement.node, "value", None)
    is_stepped = is_counted and is_number(old) and isinstance(step, cst.Integer | cst.Float)
    if is_stepped and _only_counts(frame, name):
        frame.record(Mutated(statement, target, None, True, "recompiles"))


def _only_counts(frame: Frame, name: str) -> bool:
    """Whether nothing else sets the attribute once it is built, and no `Data[...]` marks it."""
    found = list(uses.assignments_to(frame.session.project, name, frame.session.filename))
    owners = (block.owner for block, _ in found if block.owner)
    if any(isinstance(each.body.annotations.get(name), Item) for each in owners):
        return False
    return sum(block.name not in CONSTRUCTORS for block, _ in found) == 1


def note_new_weights(frame: Frame, module: Value, place: Place) -> None:
    """A library gives a module other weights, in place."""
    if not isinstance(module, Instance | LibraryObject):
        return
    frame.session.tally.effects += 1
    note_write(frame, module, WEIGHTS, UNKNOWN, place)
    if frame.region.jit_trace:
        frame.region.jit_trace.updated.add(module)


def _may_be_temporary(holder: LibraryObject | Instance, call: Call) -> bool:
    """Whether it is made for one call. Streams of keys often are, where that is out of sight."""
    if holder.place is None:
        return isinstance(holder, LibraryObject) and bool(holder.maker.draws)
    return any(argument.place == holder.place for argument in call.arguments)


def is_outside(trace: Region | None, born: Region) -> bool:
    return trace is not None and not born.is_within(trace)


def reads_own_target(statement: Place, target: Place) -> bool:
    """`x += 1` and `x = f(x)`."""
    node = statement.node
    if type(node) is cst.AugAssign:
        return True
    source = getattr(node, "value", None)
    match node:
        case cst.Assign([cst.AssignTarget(cst.Tuple(targets))], cst.Tuple(values)):
            pairs = zip(targets, values, strict=False)
            own = (part for old, new in pairs if old.value is target.node for part in walk(new))
            return any(each.value.deep_equals(part) for part in own for each in targets)
    return source is not None and any(map(target.node.deep_equals, walk(source)))
