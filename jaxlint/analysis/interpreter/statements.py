"""The statements and literals that need no module of their own."""

from __future__ import annotations

import re
from functools import partial

import libcst as cst

from jaxlint.analysis.interpreter import assignments, conditions, host, modules, tracers, variables
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.events import UpdateDiscarded
from jaxlint.analysis.model.lattice import forget_contents, keep, merge
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Array,
    Dict,
    Imported,
    Scalar,
    Sequence,
    Traced,
    Value,
    constant,
)
from jaxlint.analysis.syntax.names import dotted, last_name, walk
from jaxlint.analysis.syntax.outline import Import, module_import
from jaxlint.knowledge.arrays import INDEXED_UPDATES
from jaxlint.knowledge.wrappers import EAGER_BLOCKS, JIT_SWITCHES

_CATCHES_TRACING_ERRORS = re.compile(
    r"Exception|(Type|Value|Index|Runtime)Error|Tracer|Concret|errors\."
)
_EXPECTS_ERRORS = re.compile(r"raises|suppress", re.IGNORECASE)
_LONGEST_STRING = 200


def evaluate_number(frame: Frame, node: cst.Integer | cst.Float) -> Value:
    try:
        return constant(int(node.value, 0) if type(node) is cst.Integer else float(node.value))
    except ValueError:  # Past Python's limit on digits.
        return Scalar(int)


def evaluate_string(frame: Frame, node: cst.SimpleString) -> Value:
    if "b" in node.prefix:
        return UNKNOWN
    text = node.raw_value
    return Scalar(str) if "\\" in text or len(text) > _LONGEST_STRING else constant(text)


def evaluate_formatted(frame: Frame, node: cst.FormattedString | cst.ConcatenatedString) -> Value:
    values = []
    pending: list[cst.CSTNode] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, cst.ConcatenatedString):
            pending += (part.left, part.right)
        elif isinstance(part, cst.FormattedString):
            pending += part.parts
        elif isinstance(part, cst.FormattedStringExpression):
            values.append(value := frame.evaluate(part.expression))
            if isinstance(value, Traced) and part.format_spec and not part.conversion:
                tracers.concretize(frame, value, "number", "a format", frame.at(part.expression))
    drift = next((v.drift for v in values if isinstance(v, Scalar) and v.drift), None)
    return Scalar(str, drift=drift, shows=host.shown_tracer(values))


def evaluate_walrus(frame: Frame, node: cst.NamedExpr) -> Value:
    value = frame.evaluate(node.value)
    assignments.assign(frame, node.target, value, frame.at(node))
    return value


def evaluate_suspension(frame: Frame, node: cst.Yield | cst.Await) -> Value:
    operand = node.expression if isinstance(node, cst.Await) else node.value
    if operand:
        keep(frame.evaluate(operand.item if isinstance(operand, cst.From) else operand))
    frame.has_yielded = True
    return UNKNOWN


def execute_line(frame: Frame, node: cst.SimpleStatementLine) -> bool:
    return frame.execute(node)


def execute_expression(frame: Frame, node: cst.Expr) -> bool:
    if type(node.value) is cst.SimpleString:
        return True
    result = frame.evaluate(node.value)
    array = _updated_array(node.value)
    is_displayed = frame.region.kind == "module" and frame.fragment.filename.endswith(".ipynb")
    if array and isinstance(result, Traced | Array) and not is_displayed:
        frame.record(UpdateDiscarded(frame.at(node), frame.at(array)))
    return True


def _updated_array(node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The `x` of `x.at[i].set(v)`."""
    if type(node) is cst.Call and type(method := node.func) is cst.Attribute:
        indexed = method.value
        if method.attr.value in INDEXED_UPDATES and type(indexed) is cst.Subscript:
            at = indexed.value
            return at.value if type(at) is cst.Attribute and at.attr.value == "at" else None
    return None


def execute_assert(frame: Frame, node: cst.Assert) -> bool:
    conditions.test(frame, node.test, "`assert`")
    return True


def execute_raise(frame: Frame, node: cst.Raise) -> bool:
    return False


def execute_del(frame: Frame, node: cst.Del) -> bool:
    for child in walk(node.target):
        if type(child) is cst.Subscript:
            owner = variables.peek(frame, child.value)
            if isinstance(owner, Sequence | Dict):
                forget_contents(owner)
            if isinstance(owner, Sequence):
                owner.has_shrunk = True
    if type(node.target) is cst.Name:
        frame.scope.variables[node.target.value] = UNKNOWN
    return True


def execute_declaration(frame: Frame, node: cst.Global | cst.Nonlocal) -> bool:
    scope = frame.scope
    if scope.parent:
        scope.outer_names = scope.outer_names or {}
        for item in node.names:
            name = item.name.value
            is_global = isinstance(node, cst.Global)
            scope.outer_names[name] = frame.module.scope if is_global else scope.parent.holder(name)
    return True


def execute_import(frame: Frame, node: cst.Import | cst.ImportFrom) -> bool:
    module = dotted(node.module) or "" if isinstance(node, cst.ImportFrom) else ""
    for alias in [None] if isinstance(node.names, cst.ImportStar) else node.names:
        name = alias.evaluated_name if alias else "*"
        bound_as = alias.evaluated_alias if alias else None
        if isinstance(node, cst.ImportFrom):
            item = Import(bound_as or name, module, name, len(node.relative))
        else:
            item = module_import(name, bound_as)
        modules.bind_import(frame.session, frame.module, frame.scope, item)
    return True


def execute_with(frame: Frame, node: cst.With) -> bool:
    saved = frame.is_guarded, frame.is_jit_off
    swallows = False
    for item in node.items:
        manager = item.item.func if isinstance(item.item, cst.Call) else item.item
        known = frame.evaluate(manager) if dotted(manager) else UNKNOWN
        name = known.name.dotted if isinstance(known, Imported) else ""
        frame.evaluate(item.item)
        swallows |= bool(_EXPECTS_ERRORS.search(last_name(manager)))
        # `disable_jit(flag)` is there to run with jit too.
        arguments = getattr(item.item, "args", ())
        frame.is_jit_off |= name in JIT_SWITCHES and all(
            dotted(a.value) == "True" for a in arguments
        )
        frame.is_guarded |= swallows or frame.is_jit_off or name in EAGER_BLOCKS
        if item.asname:
            assignments.assign(frame, item.asname.name, UNKNOWN, frame.at(item))
    falls_through = frame.execute(node.body)
    frame.is_guarded, frame.is_jit_off = saved
    return falls_through or swallows


def execute_try(frame: Frame, node: cst.Try | cst.TryStar) -> bool:
    scope, region, was_guarded = frame.scope, frame.region, frame.is_guarded
    caught = [frame.at(h.type).code if h.type else "Exception" for h in node.handlers]
    before = dict(scope.variables)
    frame.is_guarded |= any(_CATCHES_TRACING_ERRORS.search(text) for text in caught)
    is_alive = frame.execute(node.body)
    frame.is_guarded = was_guarded
    if region.loop and node.handlers and not is_alive:
        region.loop.repeats = False  # It only tries again after a failure.
    midway = merge([before, scope.variables]) if node.handlers else before
    is_alive = is_alive and (node.orelse is None or frame.execute(node.orelse.body))
    ends = [scope.variables] if is_alive else []
    handlers: list[cst.ExceptHandler | cst.ExceptStarHandler] = list(node.handlers)
    for handler, text in zip(handlers, caught, strict=True):
        if is_alive and ("ImportError" in text or "ModuleNotFoundError" in text):
            continue  # The code is about what happens when the import works.
        # A handler runs after a failure, as when a cache misses, and not on every pass.
        scope.variables, frame.region = dict(midway), Region("once", region, frame.at(handler))
        if handler.name:
            assignments.assign(frame, handler.name.name, UNKNOWN, frame.at(handler))
        if frame.execute(handler.body):
            ends.append(scope.variables)
    frame.region = region
    scope.variables = merge(ends) if ends else midway
    return (node.finalbody is None or frame.execute(node.finalbody.body)) and bool(ends)


def execute_match(frame: Frame, node: cst.Match) -> bool:
    frame.evaluate(node.subject)

    def run_case(case: cst.MatchCase) -> bool:
        for child in walk(case.pattern):
            for field in ("name", "rest"):
                if isinstance(target := getattr(child, field, None), cst.Name):
                    frame.scope.variables[target.value] = UNKNOWN
        if name := dotted(node.subject):  # The pattern may be telling tracers from values.
            frame.scope.variables[name.partition(".")[0]] = UNKNOWN
        return frame.execute(case.body)

    arms = [partial(run_case, case) for case in node.cases]
    return conditions.fork(frame, frame.at(node), [*arms, lambda: True])
