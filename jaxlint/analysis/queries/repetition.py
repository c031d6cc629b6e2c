"""Whether a value is made anew each time that it is used, and whether that happens repeatedly."""

from __future__ import annotations

import re
from typing import NamedTuple

import libcst as cst

from jaxlint.analysis.model import traits
from jaxlint.analysis.model.regions import Loop, Region, is_in_test
from jaxlint.analysis.model.values import (
    Bound,
    Foreign,
    Function,
    Instance,
    Object,
    Partial,
    Sequence,
    Value,
    Wrapped,
)
from jaxlint.analysis.queries.analysis import Analysis
from jaxlint.analysis.syntax.fragments import Place
from jaxlint.analysis.syntax.names import (
    assignments,
    dotted,
    flatten_target,
    free_names,
    walk,
)

_ENTRY_POINT = re.compile(r"_*(main$|test|Test)")
_RUNS_ONCE = re.compile(
    r"_*((main|train|fit|run|post_init)_*$|(init|setup|setUp|build|create|make|load|restore)|test)"
    r"|.*_(init|main|test|benchmark)$|_*(bench|profile|demo|example)"
)


class Repeat(NamedTuple):
    value: Object
    owner: Region
    """The pass of a loop, or the call of a function, that both makes and uses the value."""
    loop: Loop | None
    """The loop that repeats `owner`. None: that is up to callers that are out of sight."""
    is_reused: bool
    """Whether a loop inside `owner` uses one value many times."""


def new_identity(value: Value, by_equality: bool = False) -> Object | None:
    """The object whose making gives a callable a cache key of its own."""
    if isinstance(value, Bound) and by_equality:
        return new_identity(value.receiver, by_equality)
    if isinstance(value, Wrapped) and value.wrapper.compares_by_value:
        return new_identity(value.function, by_equality) if by_equality else None
    if isinstance(value, Instance):
        return value if traits.hashing(value.cls) == "identity" else None
    if isinstance(value, Sequence):
        return value if value.kind == "generator" and by_equality else None
    if isinstance(value, Foreign):
        return value if value.kind in ("callable", "transformation") else None
    if isinstance(value, Partial) and value.is_pytree and by_equality:
        return new_identity(value.function)
    return value if isinstance(value, Function | Bound | Partial | Wrapped) else None


def compiled_identity(jitted: Wrapped) -> Object | None:
    """The object whose making costs `jitted` a compile."""
    cache = jitted.wrapper.cache
    return jitted if cache == "none" else new_identity(jitted.function, cache == "equality")


def repetition(analysis: Analysis, value: Object, use: Region) -> Repeat | None:
    """How `value` comes to be new each time that `use` runs, if the source shows that it is."""
    born = value.born
    if use.is_rehearsal or born.root is not use.root or analysis.is_always_traced(use):
        return None
    if use.root.is_masked and not is_entry_point(use.root):
        return None
    around_use = list(use.outward())
    common = next(region for region in born.outward() if region in around_use)
    between = around_use[: around_use.index(common)]
    if any(map(_happens_once, [*born.outward(stop=common), *between])):
        return None
    is_reused = any(region.loop and region.loop.repeats for region in between)
    owner = None
    for region in common.outward():
        if _happens_once(region):
            return None
        if region.loop and region.loop.repeats:
            repeat = Repeat(value, owner or region, region.loop, is_reused)
            if not analysis.owns(region.place):
                return None
            made = _as_seen_in(region, value.place, born)
            return None if _is_sweep(repeat, region, made) else repeat
        if region.kind == "call":
            owner = owner or region
    if owner and _has_unseen_callers(analysis, owner):
        return Repeat(value, owner, None, is_reused)
    return None


def is_entry_point(root: Region) -> bool:
    """Whether nothing calls this but a person or a test runner, and so never under a trace."""
    return root.function is None or bool(_ENTRY_POINT.match(root.function.definition.name))


def is_eager(region: Region) -> bool:
    return is_entry_point(region.root) or any(r.is_eager for r in region.outward())


def running_loop(analysis: Analysis, loop: Loop | None, use: Region) -> Loop | None:
    """`loop`, if `use` is on one of its later passes, outside any trace."""
    current = use.pass_of(loop)
    if current is None or loop is None or not loop.repeats or not analysis.owns(loop.place):
        return None
    if use.is_rehearsal or analysis.is_always_traced(use):
        return None
    is_hidden = use.root.is_masked and not is_entry_point(use.root)
    return None if is_hidden or any(map(_happens_once, use.outward(stop=current))) else loop


def _has_unseen_callers(analysis: Analysis, owner: Region) -> bool:
    root = owner.root
    if root.kind != "entry" or owner.traced or analysis.visible_calls(root):
        return False
    functions = [region.function for region in owner.outward() if region.function]
    # A framework calls its modules' `__call__`, and mostly under a trace.
    cls = (
        root.function.owner
        if root.function and root.function.definition.name == "__call__"
        else None
    )
    if cls and (traits.is_opaque(cls) or cls.library_bases):
        return False
    return not (analysis.has_tests or is_in_test(root)) and not any(
        _RUNS_ONCE.match(function.definition.name) for function in functions
    )


def _happens_once(region: Region) -> bool:
    if region.kind != "branch" or region.place is None:
        return region.kind == "once" or region.staged is region
    # `if cached is None: cached = ...`, and every other branch that undoes its own condition.
    node = region.place.node
    if not isinstance(node, cst.If):
        return False
    tested = {dotted(child) for child in walk(node.test)} - {None, "self"}
    if "hasattr" in tested:
        return True
    targets = (target for _, target, _ in assignments(node))
    return any(dotted(t.value if isinstance(t, cst.Subscript) else t) in tested for t in targets)


def _as_seen_in(loop_pass: Region, place: Place | None, region: Region) -> Place | None:
    """The expression in the loop's own body that stands for `place`."""
    calls = [r.place for r in region.outward(stop=loop_pass) if r.kind in ("call", "property")]
    return calls[-1] if calls else place


def _is_sweep(repeat: Repeat, loop_pass: Region, made: Place | None) -> bool:
    """Whether each pass wants a program of its own, so that no compile is wasted."""
    loop = repeat.loop
    assert loop is not None
    if loop.is_sweep or (is_in_test(loop_pass) and not loop.is_counted):
        return True
    depends = made is not None and not _depending_on_pass(loop).isdisjoint(free_names(made.node))
    if repeat.is_reused:
        return depends or loop.is_short or repeat.owner is not loop_pass
    if loop.is_counted or not depends or repeat.owner is not loop_pass:
        return False
    # A closure may just hold this pass's data. Whatever is built from the item is its own program.
    is_closure = isinstance(repeat.value, Function | Partial) and made == repeat.value.place
    return not is_closure or _calls_loop_variable(loop)


def _loop_variables(loop: Loop) -> set[str]:
    node = loop.place.node
    clause = getattr(node, "for_in", node)
    if isinstance(clause, cst.For | cst.CompFor):
        return {dotted(target) or "" for target in flatten_target(clause.target)}
    updates = (t for statement, t, _ in assignments(node) if isinstance(statement, cst.AugAssign))
    return {dotted(target) or "" for target in updates}


def _depending_on_pass(loop: Loop) -> set[str]:
    varying = _loop_variables(loop)
    flows = [
        (dotted(target), free_names(source)) for _, target, source in assignments(loop.place.node)
    ]
    while news := {name for name, reads in flows if name and reads & varying} - varying:
        varying |= news
    return varying


def _calls_loop_variable(loop: Loop) -> bool:
    """Whether the loop runs over functions or models, not over data."""
    variables = _loop_variables(loop)
    for node in walk(loop.place.node):
        if type(node) is cst.Call:
            callee = dotted(node.func) or ""
            is_wrapping = callee.endswith(("jit", "vmap", "pmap", "grad", "partial")) and node.args
            wrapped = dotted(node.args[0].value) or "" if is_wrapping else ""
            if callee in variables or wrapped.partition(".")[0] in variables:
                return True
            if callee.partition(".")[0] in variables and callee.endswith((".apply", ".init")):
                return True
    return False
