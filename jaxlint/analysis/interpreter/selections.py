"""What each pass's own data decides: how many a mask picks, a batch's longest item, a reading."""

from __future__ import annotations

from typing import TypeGuard

import libcst as cst

from jaxlint.analysis.index import turnover
from jaxlint.analysis.index.dataflow import Derived
from jaxlint.analysis.index.facts import as_term
from jaxlint.analysis.interpreter import counters
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.drift import Drift, Test, counting
from jaxlint.analysis.model.lattice import element_of, is_number, named
from jaxlint.analysis.model.regions import Loop, Region
from jaxlint.analysis.model.values import (
    Scalar,
    Sequence,
    Value,
    drift_of,
    identity_of,
    is_concrete_array,
)
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import dotted, flatten_target, walk

_MOST_TESTS = 4
_ORDERS = (cst.GreaterThan, cst.GreaterThanEqual, cst.LessThan, cst.LessThanEqual)
_EQUALITIES = (cst.Equal, cst.NotEqual)


def compared(frame: Frame, node: cst.Comparison, sides: list[Value], result: Value) -> Value:
    """Note the result as a mask, unless it picks one group after another, as `fold == k` does."""
    operator, limit = node.comparisons[0].operator, next(filter(_is_a_number, sides), None)
    is_an_order = isinstance(operator, _ORDERS)
    is_a_mask = is_an_order or (isinstance(operator, _EQUALITIES) and limit and not drift_of(limit))
    if not is_a_mask or isinstance(result, Scalar) or frame.region.traced:
        return result
    if not counters.innermost_pass(frame.region):
        return result
    # Ranks, labels and tokens are held against other whole numbers, and often give a fixed count.
    is_a_level = is_an_order and limit is not None and (limit.kind is float or limit.constant == 0)
    is_a_sweep = is_an_order and bool(drift_of(limit)) and any(map(is_concrete_array, sides))
    return _as_mask(frame, result, (Test(frame.at(node), frame.region, is_a_level, is_a_sweep),))


def _is_a_number(value: Value) -> TypeGuard[Scalar]:
    return isinstance(value, Scalar) and (is_number(value) or value.drift is not None)


def combined(frame: Frame, operands: list[Value], result: Value) -> Value:
    """By `~`, `&` or `|`."""
    tests = tuple(test for each in operands for test in _tests_of(frame, each))
    return _as_mask(frame, result, tests[:_MOST_TESTS]) if tests else result


def _as_mask(frame: Frame, value: Value, tests: tuple[Test, ...]) -> Value:
    if identity := identity_of(value := named(value)):
        frame.session.masks[identity] = tests
    return value


def _tests_of(frame: Frame, mask: Value) -> tuple[Test, ...]:
    return frame.session.masks.get(identity_of(mask), ()) if frame.session.masks else ()


def picked_by(frame: Frame, mask: Value) -> Drift | None:
    """How many entries of a mask are true, if a pass changes just one side of its comparison."""
    tests = () if frame.region.traced else _tests_of(frame, mask)
    drifts = [drift for test in tests if (drift := _picked_by_test(frame, test))]
    are_in_step = len(drifts) > 1 and all(each.is_sure for each in drifts)  # As in a window.
    best = max(drifts, key=lambda each: each.is_sure, default=None)
    return best._replace(is_sure=False) if best and are_in_step else best


def _picked_by_test(frame: Frame, test: Test) -> Drift | None:
    """Where both sides change, one may be a quantile of the other, and pick a fixed share."""
    node, (loop, new) = test.place.node, _turnover(frame, test.region, with_sizes=False)
    assert isinstance(node, cst.Comparison)
    sides = (node.left, node.comparisons[0].comparator)
    if not (loop and new) or sum(_reads_any(each, new.changing) for each in sides) != 1:
        return None
    is_sure = test.has_a_moving_limit or (test.has_a_level and _reads_any(node, new.data))
    return _decided(frame, loop, test.place, is_sure)


def longest(frame: Frame, items: Value, place: Place) -> Value | None:
    """`max` of the lengths of a pass's own data."""
    item = element_of(items) if isinstance(items, Sequence) and items.items is None else None
    if not (isinstance(item, Scalar) and item.is_a_length) or item.is_rank:
        return None
    if item.drift and frame.region.pass_of(item.drift.loop):
        return None
    loop, new = _turnover(frame, frame.region, with_sizes=True)
    if not (loop and new and _reads_any(place.node, new.data)):
        return None
    return Scalar(int, drift=_decided(frame, loop, place, is_sure=True))


def reading(frame: Frame, array: Value, place: Place) -> Drift | None:
    """For `float` of a JAX array. Only a loop's own item is sure to have many values."""
    if not (is_concrete_array(array) and array.library == "jax") or array.dtype:
        return None
    loop, new = _turnover(frame, frame.region, with_sizes=False)
    if not (loop and new and _reads_any(place.node, new.changing)):
        return None
    target = getattr(loop.place.node, "target", None)
    items = {dotted(each) for each in flatten_target(target)} if target else set()
    is_an_item = any(dotted(each.value) in items for each in getattr(place.node, "args", ()))
    return _decided(frame, loop, place, is_an_item)


def changes_by_pass(frame: Frame, node: cst.CSTNode) -> bool:
    _, new = _turnover(frame, frame.region, with_sizes=False)
    return new is not None and _reads_any(node, new.changing)


def _decided(frame: Frame, loop: Loop, place: Place, is_sure: bool) -> Drift:
    frame.session.tally.effects += 1
    drift = counting(loop)._replace(is_sure=is_sure)
    drift.source.decided_at = place
    return drift


def _turnover(
    frame: Frame, region: Region, with_sizes: bool
) -> tuple[Loop | None, turnover.Turnover | None]:
    """The innermost long loop, and what is new on each of its passes in the running function."""
    session, current = frame.session, counters.innermost_pass(region)
    loop = current.loop if current else None
    if loop is None or loop.is_in_library or loop.is_sweep or region.traced:
        return None, None
    found = session.modules[loop.header.filename].file.loop_at(loop.header.span)
    new = turnover.in_loop(session.project, *found, with_sizes) if found else None
    for each in reversed([*region.outward(current)]):
        if new and each.function and each.place:
            site = session.modules[each.place.filename].file.site_at(each.place.span)
            block = session.block_of(each.function.definition)
            new = turnover.in_callee(session.project, block, site, new) if block and site else None
        elif each.kind == "once":
            new = None  # A cache keeps the first.
    return loop, new


def _reads_any(node: cst.CSTNode, new: Derived) -> bool:
    return any(new.covers(as_term(path)) for path in map(dotted, walk(node)) if path)
