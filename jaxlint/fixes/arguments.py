"""Fixes to how a call passes its arguments."""

from collections.abc import Iterator

import libcst as cst

from jaxlint.findings import Edit, Finding, Fix, Remedy
from jaxlint.fixes.file import File
from jaxlint.fixes.tree import NoFix, expect, walk


def name_arguments(file: File, remedy: Remedy, _: Finding) -> Fix:
    call = expect(file.expression_at(remedy.target), cst.Call)
    positional = [arg for arg in call.args if not arg.keyword and arg.star != "**"]
    given = {arg.keyword.value for arg in call.args if arg.keyword}
    if any(arg.star for arg in positional) or not 0 < len(remedy.names) <= len(positional):
        raise NoFix("the positions of the arguments are not known")
    if given.intersection(remedy.names):
        raise NoFix("the call already has that keyword")

    edits: list[Edit] = []
    for name, arg in zip(remedy.names, positional[-len(remedy.names) :], strict=True):
        start, end = file.outer_bounds(arg.value)
        if isinstance(arg.value, cst.GeneratorExp | cst.NamedExpr) and not arg.value.lpar:
            edits += file.insert(start, f"{name}=("), file.insert(end, ")")
        else:
            edits.append(file.insert(start, f"{name}="))
    return Fix(f"Pass {_listed(remedy.names)} by keyword", tuple(edits), safe=True)


def pass_by_position(file: File, remedy: Remedy, _: Finding) -> Fix:
    call = expect(file.expression_at(remedy.target), cst.Call)
    if any(arg.star == "*" for arg in call.args):
        raise NoFix("the positions of the arguments are not known")
    slots = [arg for arg in call.args if arg.keyword or arg.star]
    by_name = {arg.keyword.value: arg for arg in slots if arg.keyword}
    if not remedy.names or not by_name.keys() >= set(remedy.names):
        raise NoFix("the call does not have that keyword")

    moved = [by_name[name] for name in remedy.names]
    reordered = moved + [arg for arg in slots if arg not in moved]
    edits = []
    for slot, arg in zip(slots, reordered, strict=True):
        if arg in moved:
            if any(map(file.has_comments, arg.equal.children)):  # type: ignore[union-attr]
                raise NoFix("a comment would be lost")
            edits.append(file.replace(slot, file.code(arg.value)))
        elif arg is not slot:
            edits.append(file.replace(slot, file.code(arg)))

    order_matters = reordered != slots and any(
        isinstance(node, cst.Call | cst.NamedExpr | cst.Await | cst.Yield)
        for arg in slots
        for node in walk(arg)
    )
    return Fix(f"Pass {_listed(remedy.names)} by position", tuple(edits), safe=not order_matters)


def use_tuple(file: File, remedy: Remedy, _: Finding) -> Fix:
    """Unsafe, because a tuple indexes, compares and adds differently from a list."""
    value = file.expression_at(remedy.target)
    if _is_used_as_list(file, value):
        raise NoFix("other code needs it to be a list")
    edits = tuple(_tuple_edits(file, value))
    if not edits:
        raise NoFix("there is no list here")
    return Fix("Use a tuple", edits, safe=False)


def _tuple_edits(file: File, node: cst.BaseExpression) -> Iterator[Edit]:
    start, end = file.bounds(node)
    opening = start, start._replace(column=start.column + 1)
    closing = end._replace(column=end.column - 1), end
    match node:
        case cst.Dict() | cst.DictComp() | cst.Set() | cst.SetComp():
            raise NoFix("a tuple that holds this would still be unhashable")
        case cst.Tuple():
            for element in node.elements:
                yield from _tuple_edits(file, element.value)
        case cst.List():
            yield file.edit(*opening, "(")
            for element in node.elements:
                yield from _tuple_edits(file, element.value)
            if len(node.elements) == 1 and not isinstance(node.elements[0].comma, cst.Comma):
                yield file.insert(file.outer_bounds(node.elements[0].value)[1], ",")
            yield file.edit(*closing, ")")
        case cst.ListComp():
            if node.for_in.asynchronous:
                raise NoFix("`tuple` cannot consume an asynchronous generator")
            yield file.edit(*opening, f"{_builtin_tuple(file, node)}(")
            yield from _tuple_edits(file, node.elt)
            yield file.edit(*closing, ")")
        case cst.Call() if file.scopes.dotted(node.func) == "builtins.list":
            yield file.replace(node.func, _builtin_tuple(file, node))
        case cst.BinaryOperation(operator=cst.Multiply()):
            yield from _tuple_edits(file, node.left)
            yield from _tuple_edits(file, node.right)


def _builtin_tuple(file: File, place: cst.CSTNode) -> str:
    if file.scopes.lookup("tuple", place).bindings:
        raise NoFix("`tuple` means something else here")
    return "tuple"


def _is_used_as_list(file: File, value: cst.BaseExpression) -> bool:
    """Whether the variable that holds `value` is changed in place, or added to something."""
    match file.parent(value):
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as name)]):
            pass
        case cst.AnnAssign(target=cst.Name() as name):
            pass
        case parent:
            return isinstance(parent, cst.Assign | cst.AnnAssign | cst.BinaryOperation)

    for mention in file.scopes.mentions(file.scopes.variable(name)):
        use: cst.CSTNode = mention
        while getattr(outer := file.parent(use), "value", None) is use and isinstance(
            outer, cst.Subscript
        ):
            use = outer
        match outer:
            case cst.Attribute(attr=method) if not hasattr(tuple, method.value):
                if hasattr(list, method.value):
                    return True
            case cst.BinaryOperation(operator=cst.Add()) | cst.AugAssign() if use is mention:
                return True
        if use is not mention and getattr(outer, "target", None) is use:
            return True
    return False


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)
