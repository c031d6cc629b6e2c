"""Loops whose every pass wants a program of its own, so that no compile in them is wasted."""

from __future__ import annotations

from functools import lru_cache

import libcst as cst

from jaxlint.analysis.model.layouts import layers
from jaxlint.analysis.model.regions import Region, is_in_test
from jaxlint.analysis.model.values import Function, Object, Partial
from jaxlint.analysis.syntax.names import assignments, dotted, flatten_target, free_names, walk


def is_sweep(loop_pass: Region, value: Object, owner: Region, is_reused: bool) -> bool:
    """`owner` makes and uses `value`, `is_reused` if that use is in a loop of its own."""
    loop = loop_pass.loop
    assert loop is not None
    if loop.is_sweep or (is_in_test(loop_pass) and not loop.is_counted):
        return True
    calls = [r for r in value.born.outward(stop=loop_pass) if r.kind in ("call", "property")]
    made = calls[-1].place if calls else value.place
    depends = made is not None and not _depending_on_pass(loop.place.node).isdisjoint(
        free_names(made.node)
    )
    if is_reused:
        return depends or loop.is_short or owner is not loop_pass
    if loop.is_counted or not depends or owner is not loop_pass:
        return False
    # A closure may just hold this pass's data. Whatever is built from the item is its own program.
    closures = (layer for layer in layers(value) if isinstance(layer, Function | Partial))
    is_closure = not calls and any(closure.born.is_within(loop_pass) for closure in closures)
    return not is_closure or _calls_loop_variable(loop.place.node)


def _loop_variables(loop: cst.CSTNode) -> set[str]:
    clause = getattr(loop, "for_in", loop)
    if isinstance(clause, cst.For | cst.CompFor):
        return {dotted(target) or "" for target in flatten_target(clause.target)}
    updates = (t for statement, t, _ in assignments(loop) if isinstance(statement, cst.AugAssign))
    return {dotted(target) or "" for target in updates}


@lru_cache(maxsize=16)  # Every jit in a loop asks the same of it.
def _depending_on_pass(loop: cst.CSTNode) -> set[str]:
    varying = _loop_variables(loop)
    flows = [(dotted(target), free_names(source)) for _, target, source in assignments(loop)]
    while news := {name for name, reads in flows if name and reads & varying} - varying:
        varying |= news
    return varying


@lru_cache(maxsize=16)
def _calls_loop_variable(loop: cst.CSTNode) -> bool:
    """Whether the loop runs over functions or models, not over data."""
    variables = _loop_variables(loop)
    for call in (node for node in walk(loop) if type(node) is cst.Call):
        callee = dotted(call.func) or ""
        wraps = callee.endswith(("jit", "vmap", "pmap", "grad", "partial")) and call.args
        used = dotted(call.args[0].value) or "" if wraps else ""
        applied = callee.removesuffix(".apply").removesuffix(".init")
        if applied in variables or used.partition(".")[0] in variables:
            return True
    return False
