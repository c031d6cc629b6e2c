"""Which function gives each kind of libcst node its meaning. Any other node gives `UNKNOWN`."""

from __future__ import annotations

import libcst as cst

from jaxlint.analysis.interpreter import (
    assignments,
    attributes,
    blocks,
    calls,
    classes,
    conditions,
    containers,
    functions,
    loops,
    modules,
    operators,
    patterns,
    statements,
    subscripts,
    variables,
)
from jaxlint.analysis.interpreter.frame import Frame, Module, Semantics, Session
from jaxlint.analysis.model.values import Function


def run_section(session: Session, module: Module, index: int) -> None:
    """Run one top-level statement of a module."""
    syntax, scope = module.syntax, module.scope
    section = syntax.outline.sections[index]
    is_target = syntax.outline.filename == session.filename
    module.started.add(index)
    if section.is_plain:
        for item in section.imports:
            modules.bind_import(session, module, scope, item)
        for rows in section.functions:
            function = Function(None, scope.born, syntax.definition(rows), scope)
            scope.variables[rows.name] = function
            if is_target:
                session.functions.append(function)
        return
    frame = Frame(session, module, syntax.section(section), scope, scope.born)
    frame.is_muted, tally = not is_target, session.tally
    saved = session.step_limit - tally.steps, tally.effects, tally.traced_operations
    module.running.add(index)
    active, session.active = session.active, []  # It ran before any of those was called.
    frame.execute(frame.fragment.tree)
    session.active = active
    module.running.remove(index)
    remaining, tally.effects, tally.traced_operations = saved
    session.step_limit = tally.steps + remaining


SEMANTICS = Semantics(
    expressions={
        cst.Attribute: attributes.evaluate_attribute,
        cst.Await: statements.evaluate_await,
        cst.BinaryOperation: operators.evaluate_binary,
        cst.BooleanOperation: conditions.evaluate_boolean,
        cst.Call: calls.evaluate_call,
        cst.Comparison: operators.evaluate_comparison,
        cst.ConcatenatedString: statements.evaluate_formatted,
        cst.Dict: containers.evaluate_dict,
        cst.DictComp: loops.evaluate_comprehension,
        cst.Float: statements.evaluate_number,
        cst.FormattedString: statements.evaluate_formatted,
        cst.GeneratorExp: loops.evaluate_comprehension,
        cst.IfExp: conditions.evaluate_if,
        cst.Integer: statements.evaluate_number,
        cst.Lambda: functions.evaluate_lambda,
        cst.List: containers.evaluate_sequence,
        cst.ListComp: loops.evaluate_comprehension,
        cst.Name: variables.read,
        cst.NamedExpr: statements.evaluate_walrus,
        cst.Set: containers.evaluate_sequence,
        cst.SetComp: loops.evaluate_comprehension,
        cst.SimpleString: statements.evaluate_string,
        cst.Subscript: subscripts.evaluate_subscript,
        cst.Tuple: containers.evaluate_sequence,
        cst.UnaryOperation: operators.evaluate_unary,
        cst.Yield: functions.evaluate_yield,
    },
    statements={
        cst.AnnAssign: assignments.execute_annotated,
        cst.Assert: statements.execute_assert,
        cst.Assign: assignments.execute_assign,
        cst.AugAssign: assignments.execute_augmented,
        cst.Break: loops.execute_break,
        cst.ClassDef: classes.execute_class,
        cst.Continue: loops.execute_continue,
        cst.Del: statements.execute_del,
        cst.Expr: statements.execute_expression,
        cst.For: loops.execute_for,
        cst.FunctionDef: functions.execute_def,
        cst.Global: statements.execute_declaration,
        cst.If: conditions.execute_if,
        cst.Import: statements.execute_import,
        cst.ImportFrom: statements.execute_import,
        cst.Match: patterns.execute_match,
        cst.Nonlocal: statements.execute_declaration,
        cst.Raise: statements.execute_raise,
        cst.Return: functions.execute_return,
        cst.SimpleStatementLine: statements.execute_line,
        cst.Try: blocks.execute_try,
        cst.TryStar: blocks.execute_try,
        cst.While: loops.execute_while,
        cst.With: blocks.execute_with,
    },
    call=calls.call_value,
    attribute=attributes.attribute,
    run_section=run_section,
)
