"""Fixes that replace NumPy's ways with JAX's."""

import libcst as cst

from jaxlint.findings import Edit, Finding, Fix, Remedy
from jaxlint.fixes.file import File
from jaxlint.fixes.tree import NoFix, expect, root_of, walk
from jaxlint.knowledge import twins

_UPDATE_METHODS: dict[type[cst.BaseAugOp], str] = {
    cst.AddAssign: "add",
    cst.MultiplyAssign: "multiply",
    cst.DivideAssign: "divide",
    cst.PowerAssign: "power",
}
_SEQUENCES = (cst.List, cst.Tuple, cst.ListComp)
_ATOMS = (cst.Name, cst.BaseNumber, cst.Attribute, cst.Subscript, cst.Call)


def use_jax_function(file: File, remedy: Remedy, _: Finding) -> Fix:
    """Unsafe, because JAX computes in 32 bits unless told otherwise."""
    call = expect(file.expression_at(remedy.target), cst.Call)
    (dotted,) = remedy.names
    if not _accepts(dotted, call):
        raise NoFix("JAX's function does not take these arguments")
    if file.has_comments(call.func):
        raise NoFix("a comment would be lost")
    spelling, imports = file.spell(dotted, call)
    return Fix(f"Call `{spelling}`", (*imports, file.replace(call.func, spelling)), safe=False)


def _accepts(dotted: str, call: cst.Call) -> bool:
    keywords = {arg.keyword.value for arg in call.args if arg.keyword}
    first = call.args[0].value if call.args else None
    return not (
        keywords & twins.NUMPY_ONLY_KEYWORDS
        or ("dtype" in keywords and dotted not in twins.TAKES_A_DTYPE)
        or (isinstance(first, _SEQUENCES) and dotted not in twins.TAKES_A_SEQUENCE)
        or (len(call.args) > 1 and dotted == twins.TAKES_NO_BASE)
    )


def functional_update(file: File, remedy: Remedy, _: Finding) -> Fix:
    """Unsafe, because other names for the array do not see the new value."""
    statement = file.statement_at(remedy.target)
    edits: tuple[Edit, ...]
    if isinstance(statement, cst.Expr):
        array = _updated_array(statement.value)
        edits = (file.insert(file.start(statement), f"{file.code(array)} = "),)
        message = f"Assign the result to `{file.code(array)}`"
    elif isinstance(statement, cst.Assign | cst.AugAssign):
        item = _assigned_item(statement)
        array = item.value
        method, edits = _update_edits(file, statement, item)
        message = f"Use `{file.code(array)}.at[...].{method}(...)`"
    else:
        raise NoFix("the statement is not an update")
    _check_rebinding(file, array, statement)
    return Fix(message, edits, safe=False)


def _assigned_item(statement: cst.Assign | cst.AugAssign) -> cst.Subscript:
    match statement:
        case cst.AugAssign(target=item) | cst.Assign(targets=[cst.AssignTarget(target=item)]):
            if not item.lpar:
                return expect(item, cst.Subscript)
    raise NoFix("the statement is more than one plain assignment")


def _updated_array(value: cst.BaseExpression) -> cst.BaseExpression:
    """The `x` of `x.at[i].set(v)`, or of a chain of such updates."""
    match value:
        case cst.Call(func=cst.Attribute(value=cst.Subscript(value=cst.Attribute() as at))):
            if at.attr.value == "at":
                return _updated_array(at.value) if isinstance(at.value, cst.Call) else at.value
    raise NoFix("the statement is not an `.at[...]` update")


def _update_edits(
    file: File, statement: cst.Assign | cst.AugAssign, item: cst.Subscript
) -> tuple[str, tuple[Edit, ...]]:
    value = statement.value
    start, end = file.outer_bounds(value)
    method, before, after = "set", "", ""
    if isinstance(statement, cst.AugAssign):
        method = _UPDATE_METHODS.get(type(statement.operator), "set")
        if method == "set":
            if _has_calls(item):
                raise NoFix("the index would be computed twice")
            operator = file.text.between(file.end(item), start).strip(" \t\n\\=")
            before = f"{file.code(item)} {operator} "
    if not value.lpar and (
        isinstance(value, cst.Tuple | cst.Yield) or (before and not isinstance(value, _ATOMS))
    ):
        before, after = f"{before}(", ")"
    return method, (
        file.insert(file.outer_bounds(item.value)[1], f" = {file.code(item.value)}.at"),
        file.edit(file.end(item), start, f".{method}({before}"),
        file.insert(end, f"{after})"),
    )


def _check_rebinding(file: File, array: cst.BaseExpression, statement: cst.CSTNode) -> None:
    """Refuse where `array = ...` would raise, or would hide the fault by losing the update."""
    if _has_calls(array):
        raise NoFix("the array would be computed twice")
    variable = file.scopes.variable(expect(root_of(array), cst.Name))
    if not isinstance(array, cst.Name):
        return
    scope = file.scopes.scope_of(statement)
    mentions = file.scopes.mentions(variable)
    if variable.scope is not scope:
        declared = (m for m in mentions if isinstance(file.parent(m), cst.NameItem))
        if not any(file.scopes.scope_of(mention) is scope for mention in declared):
            raise NoFix("assigning would make the name local")
    elif scope is not file.module and not any(
        _may_read_after(file, mention, statement) for mention in mentions
    ):
        raise NoFix("the update was meant for the caller's array")


def _may_read_after(file: File, mention: cst.Name, statement: cst.CSTNode) -> bool:
    if file.scopes.binds(mention) or file.within(mention, statement):
        return False
    return file.start(mention) > file.start(statement) or any(
        isinstance(loop, cst.For | cst.While)
        and file.within(mention, loop)
        and file.scopes.scope_of(loop) is file.scopes.scope_of(statement)
        for loop in file.lineage(statement)
    )


def _has_calls(node: cst.CSTNode) -> bool:
    return any(isinstance(inner, cst.Call | cst.NamedExpr) for inner in walk(node))
