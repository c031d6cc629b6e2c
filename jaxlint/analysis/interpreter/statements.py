"""The statements and literals that need no module of their own."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import (
    assignments,
    conditions,
    declared,
    effects,
    host,
    modules,
    snapshots,
    tracers,
    variables,
)
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import Consumer, RefUpdated, UpdateDiscarded
from jaxlint.analysis.model.lattice import forget_contents
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    Array,
    Dict,
    LibraryObject,
    Scalar,
    Sequence,
    Value,
    constant,
    is_traced,
    is_unknown,
)
from jaxlint.analysis.syntax.names import dotted, walk
from jaxlint.analysis.syntax.outline import Import, module_import
from jaxlint.knowledge.arrays import INDEXED_UPDATES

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
            pending += (part.right, part.left)
        elif isinstance(part, cst.FormattedString):
            pending += reversed(part.parts)
        elif isinstance(part, cst.FormattedStringExpression):
            values.append(value := frame.evaluate(part.expression))
            if is_traced(value) and part.format_spec and not part.conversion:
                subject = frame.at(part.expression)
                tracers.need_value(frame, value, "number", Consumer("format"), subject)
            host.formatted(frame, [value])  # It waits before the next part is worked out.
    return host.formatted(frame, values)


def evaluate_walrus(frame: Frame, node: cst.NamedExpr) -> Value:
    value = frame.evaluate(node.value)
    assignments.assign(frame, node.target, value, frame.at(node))
    return value


def evaluate_await(frame: Frame, node: cst.Await) -> Value:
    frame.evaluate(node.expression)
    frame.may_wait()
    return UNKNOWN


def execute_line(frame: Frame, node: cst.SimpleStatementLine) -> bool:
    return frame.execute(node)


def execute_expression(frame: Frame, node: cst.Expr) -> bool:
    if type(node.value) is cst.SimpleString:
        return True
    result = frame.evaluate(node.value)
    array = _updated_array(node.value)
    is_displayed = frame.region.kind == "module" and frame.fragment.filename.endswith(".ipynb")
    if array and _is_ref(frame, array):
        frame.record(RefUpdated(frame.at(node)), is_routine=True)
    elif array and not is_displayed:
        frame.record(UpdateDiscarded(frame.at(node), frame.at(array), isinstance(result, Array)))
    return True


def _is_ref(frame: Frame, node: cst.BaseExpression) -> bool:
    value = variables.peek(frame, node) if dotted(node) else UNKNOWN
    return isinstance(declared.typed(frame, value) if is_unknown(value) else value, LibraryObject)


def _updated_array(node: cst.BaseExpression) -> cst.BaseExpression | None:
    """The `x` of `x.at[i].set(v)`."""
    if type(node) is cst.Call and type(method := node.func) is cst.Attribute:
        indexed = method.value
        if method.attr.value in INDEXED_UPDATES and type(indexed) is cst.Subscript:
            at = indexed.value
            return at.value if type(at) is cst.Attribute and at.attr.value == "at" else None
    return None


def execute_assert(frame: Frame, node: cst.Assert) -> bool:
    conditions.check(frame, node.test, "assert")
    match node.test:
        case cst.Comparison(
            left=cst.Name(value=name),
            comparisons=[cst.ComparisonTarget(cst.Is(), cst.Name(value="None"))],
        ) if name in frame.scope.variables:
            frame.scope.variables[name] = NONE
    return True


def execute_raise(frame: Frame, node: cst.Raise) -> bool:
    return False


def execute_del(frame: Frame, node: cst.Del) -> bool:
    for child in walk(node.target):
        if type(child) is cst.Subscript:
            owner = variables.peek(frame, child.value)
            frame.session.forget_parts(owner)
            snapshots.forget(frame, dotted(child.value))
            if isinstance(owner, Sequence | Dict):
                effects.note_removal(frame, owner)
                forget_contents(owner)
            if isinstance(owner, Sequence):
                owner.has_shrunk = True
    if type(node.target) is cst.Name:
        frame.scope.variables[node.target.value] = UNKNOWN
    elif type(node.target) is cst.Attribute and frame.region.traced:  # It may undo a store.
        assignments.assign(frame, node.target, UNKNOWN, frame.at(node))
    elif type(node.target) is cst.Attribute:
        owner = variables.peek(frame, node.target.value)
        if isinstance(owner, Instance):
            owner.cached.pop(traits.member(owner.cls, node.target.attr.value) or UNKNOWN, None)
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
