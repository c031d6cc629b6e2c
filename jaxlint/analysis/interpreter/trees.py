"""JAX's functions over the leaves of pytrees."""

from __future__ import annotations

from dataclasses import replace

from jaxlint.analysis.interpreter import counters, passes, sizes, tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call, call_with
from jaxlint.analysis.model.events import Consumer
from jaxlint.analysis.model.lattice import anew, is_all_traced, is_number, leaves, traced_among
from jaxlint.analysis.model.regions import Loop
from jaxlint.analysis.model.values import (
    SOME_BOOL,
    UNKNOWN,
    Array,
    Function,
    LibraryObject,
    Sequence,
    Value,
    is_traced,
)
from jaxlint.knowledge.higher_order import (
    TREE_FLATTENERS,
    TREE_LEAVES,
    TREE_MAPS,
    TREE_MAPS_WITH_PATH,
    TREE_REDUCERS,
    TREE_TESTS,
)

LEAF = "<leaf>"
"""The part that marks a library's object as standing for a whole tree of its like."""


def call_tree_function(frame: Frame, name: str, call: Call) -> Value | None:
    """None if it is none of them."""
    if name in TREE_MAPS:
        return _map(frame, call, name in TREE_MAPS_WITH_PATH)
    if name in TREE_REDUCERS:
        leaf = UNKNOWN if "is_leaf" in call.keywords else _leaf_of(call.value(1, "tree"))
        return reduce(frame, call, leaf, call.argument(2, "initializer"))
    if name in TREE_TESTS and not call.keywords and (tree := call.argument(0)):
        leaf = _leaf_of(tree.value) if is_all_traced(tree.value) else UNKNOWN
        consumer, subject = Consumer("function", name), tree.place or call.place
        tracers.need_value(frame, leaf, "truth", consumer, subject, call.place)
        return SOME_BOOL
    if name in TREE_FLATTENERS:
        return Sequence(call.place, frame.region, "tuple", [_leaves(frame, call), UNKNOWN])
    return _leaves(frame, call) if name in TREE_LEAVES else None


def reduce(frame: Frame, call: Call, item: Value, start: Argument | None) -> Value:
    """One step of a reduction, whose function is the call's first argument."""
    operands = call_with(call.place, start.value if start else anew(item), item)
    result = frame.call(call.value(0, "function"), operands)
    steps = len(getattr(call.value(1), "items", None) or ()) - (start is None)
    return result if is_traced(result) or (isinstance(result, Function) and steps > 0) else UNKNOWN


def _map(frame: Frame, call: Call, gives_path: bool) -> Value:
    function, trees = call.value(0, "f"), [argument.value for argument in call.positional[1:]]
    is_exact = "is_leaf" not in call.keywords and not call.is_open

    def one_leaf() -> Value:
        given = [Argument(_leaf_of(tree) if is_exact else UNKNOWN) for tree in trees]
        return frame.call(
            function, Call(call.place, [Argument(UNKNOWN)] * gives_path + given, {}, True)
        )

    loop = Loop(call.place, call.place, is_counted=True, is_over_leaves=True)
    is_one_array = bool(trees) and isinstance(trees[0], Array) and trees[0].is_single
    result = one_leaf() if is_one_array else passes.repeatedly(frame, loop, one_leaf)
    is_mixed = traced_among(trees[:1]) and any(map(is_number, leaves(trees[0])))
    if is_traced(result) and trees and not is_mixed:
        mapped = tracers.derived(frame, result, is_single=is_one_array)
        return counters.sized_like(frame, mapped, result)
    if isinstance(result, LibraryObject) and result.kind == "ref":
        return result if is_one_array else replace(result, parts={LEAF: result})
    tree = sizes.sized(frame, UNKNOWN, sizes.size_of(result), call.place)
    return counters.resized(frame, tree) if counters.is_resized(frame, result) else tree


def _leaf_of(tree: Value) -> Value:
    for leaf in leaves(tree):
        if isinstance(leaf, LibraryObject) and leaf.kind == "ref":
            return leaf
    if isinstance(tree, Array) and tree.drift and not tree.origin:
        return Array(None, tree.place, drift=tree.drift)
    source = traced_among([tree])
    if source is None:
        return UNKNOWN
    drift = source.drift if source is tree else None
    return Array("jax", None, source.origin, option=source.option, drift=drift)


def _leaves(frame: Frame, call: Call) -> Value:
    leaf = UNKNOWN if call.keywords else _leaf_of(call.value(0))
    leaf = UNKNOWN if is_traced(leaf) and not is_all_traced(call.value(0)) else leaf
    return Sequence(call.place, frame.region, "list", None, leaf)
