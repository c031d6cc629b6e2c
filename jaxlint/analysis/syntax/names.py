"""Purely syntactic questions about libcst nodes: which names they read, and which they assign."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from functools import cache

import libcst as cst

from jaxlint.knowledge.arrays import ARRAY_METADATA

# Fields that hold only layout, punctuation, or a name that is not a variable.
_SKIPPED = (
    *("whitespace", "leading_", "lines_", "trailing_", "header", "footer", "lpar", "rpar"),
    *("lbrac", "rbrac", "comma", "semicolon", "colon", "first_colon", "second_colon", "equal"),
    *("dot", "operator", "attr", "keyword", "annotation", "returns"),
)


@cache
def _child_fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    return tuple(f.name for f in dataclasses.fields(kind) if not f.name.startswith(_SKIPPED))


def walk(root: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Yield `root` and the nodes below it, twenty times as fast as a visitor, in no set order."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        for field in _child_fields(type(node)):
            child = getattr(node, field)
            if type(child) in (tuple, list):
                pending += child
            elif hasattr(child, "deep_equals"):
                pending.append(child)


def mentioned(node: cst.CSTNode) -> set[str]:
    return {child.value for child in walk(node) if type(child) is cst.Name}


def dotted(node: cst.CSTNode | None) -> str | None:
    """`a.b.c` for a chain of attributes on a name."""
    if type(node) is cst.Name:
        return node.value
    if type(node) is cst.Attribute and (owner := dotted(node.value)):
        return f"{owner}.{node.attr.value}"
    return None


def first_name(node: cst.CSTNode) -> str:
    """The `a` of `a.b.c`. Empty for anything but a chain of attributes on a name."""
    return (dotted(node) or "").partition(".")[0]


def is_a_path(node: cst.CSTNode) -> bool:
    """A name, or what attributes and literal keys take out of one, as in `a.b["c"][0]`."""
    match node:
        case (
            cst.Subscript(
                slice=[cst.SubscriptElement(cst.Index(cst.Integer() | cst.SimpleString()))]
            )
            | cst.Attribute()
        ):
            return is_a_path(node.value)
    return type(node) is cst.Name


def paths_in(node: cst.CSTNode) -> set[str]:
    """The last part of each name or attribute chain that an expression reads."""
    nodes = list(walk(node))
    inner = {each.value for each in nodes if type(each) is cst.Attribute}
    inner |= {each.func for each in nodes if type(each) is cst.Call}
    names = filter(None, (dotted(each) for each in nodes if each not in inner))
    return {name.rpartition(".")[2] for name in names} - {"None", "True", "False"}


def called_method(node: cst.CSTNode) -> str | None:
    """The `m` of `x.m(...)`."""
    callee = node.func if type(node) is cst.Call else None
    return callee.attr.value if type(callee) is cst.Attribute else None


def forwards(function: cst.CSTNode, rest: str) -> bool:
    """Whether a function has a call that begins with `*rest`."""
    firsts = (node.args[0] for node in walk(function) if type(node) is cst.Call and node.args)
    return any(first.star == "*" and dotted(first.value) == rest for first in firsts)


def always_raises(block: cst.BaseSuite) -> bool:
    last: cst.CSTNode | None = block.body[-1]
    if isinstance(last, cst.SimpleStatementLine):
        last = last.body[-1]
    while isinstance(last, cst.If) and always_raises(last.body):
        last = last.orelse
    return always_raises(last.body) if isinstance(last, cst.Else) else isinstance(last, cst.Raise)


def always_renews(node: cst.CSTNode | None, path: str | None) -> bool:
    """Whether every way through a statement gives the result of a call to a name, or to `a.b`."""
    match node:
        case cst.Assign(targets, cst.Call()):
            return path is not None and any(dotted(each.target) == path for each in targets)
        case cst.If(body=body, orelse=orelse):
            return always_renews(body, path) and always_renews(orelse, path)
        case cst.Else(body):
            return always_renews(body, path)
        case cst.BaseSuite(body=body) | cst.SimpleStatementLine(body):
            return any(always_renews(each, path) for each in body)
    return False


def flatten_target(target: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if isinstance(target, cst.Tuple | cst.List):
        for element in target.elements:
            yield from flatten_target(element.value)
    else:
        yield target


def assignments(root: cst.CSTNode) -> Iterator[tuple[cst.CSTNode, cst.CSTNode, cst.CSTNode]]:
    """Yield (statement, target, what the target is made from) for each binding under `root`."""
    for node in walk(root):
        targets: list[cst.CSTNode]
        source: cst.CSTNode | None
        if type(node) is cst.Assign:
            targets, source = [item.target for item in node.targets], node.value
        elif type(node) is cst.AnnAssign or type(node) is cst.NamedExpr:
            targets, source = [node.target], node.value
        elif type(node) is cst.AugAssign:
            targets, source = [node.target], node
        elif type(node) is cst.For or type(node) is cst.CompFor:
            targets, source = [node.target], node.iter
        elif type(node) is cst.FunctionDef or type(node) is cst.ClassDef:
            targets, source = [node.name], node
        else:
            continue
        if source is not None:
            yield from ((node, leaf, source) for t in targets for leaf in flatten_target(t))


def is_only_tested(function: cst.CSTNode, name: str) -> bool:
    """Whether a parameter is a flag: the function does nothing with it but test its truth."""
    uses = tests = 0
    for node in walk(function):
        tested: tuple[cst.CSTNode, ...] = ()
        if type(node) is cst.Name:
            uses += node.value == name
        elif isinstance(node, cst.If | cst.IfExp | cst.While | cst.Assert):
            tested = (node.test,)
        while tested:
            test, tested = tested[0], tested[1:]
            if isinstance(test, cst.BooleanOperation):
                tested += (test.left, test.right)
            elif isinstance(test, cst.UnaryOperation) and isinstance(test.operator, cst.Not):
                tested += (test.expression,)
            else:
                tests += dotted(test) == name
    return uses == tests + 1


def is_used_as_a_number(function: cst.CSTNode, name: str) -> bool:
    """Whether a function does arithmetic that no container allows on a parameter as it came."""
    nodes = list(walk(function))
    binders = [each.name for each in nodes if type(each) is cst.Param]
    targets = (*binders, *(target for _, target, _ in assignments(function)))
    is_rebound = sum(dotted(each) == name for each in targets) > 1
    return not is_rebound and any(dotted(each) == name for n in nodes for each in _numbers_in(n))


def _numbers_in(node: cst.CSTNode) -> tuple[cst.BaseExpression, ...]:
    match node:
        case cst.UnaryOperation(operator=cst.Minus()):
            return (node.expression,)
        case cst.BinaryOperation(operator=cst.Subtract() | cst.Divide() | cst.Power()):
            return node.left, node.right
        case cst.BinaryOperation(operator=cst.Multiply()):
            operands = node.left, node.right
            return () if any(map(_may_repeat_a_sequence, operands)) else operands
    return ()


def _may_repeat_a_sequence(factor: cst.BaseExpression) -> bool:
    match factor:
        case cst.Call(func=cst.Name(value="len")) | cst.Integer():
            return True
        case cst.Subscript(value=cst.Attribute(attr=name)) | cst.Attribute(attr=name):
            return name.value in ARRAY_METADATA
    return False


def is_only_compared(function: cst.CSTNode, name: str) -> bool:
    """Whether a function does nothing with a parameter but compare it, or raise about it."""
    nodes = list(walk(function))
    compared = sum(type(node) is cst.Comparison and dotted(node.left) == name for node in nodes)
    raised = [part for node in nodes if type(node) is cst.Raise for part in walk(node)]
    uses, quotes = (sum(dotted(node) == name for node in each) for each in (nodes, raised))
    return uses == compared + quotes + 1


def only_steps(body: cst.BaseSuite, target: cst.CSTNode) -> bool:
    """Whether all that `body` does is `target *= ...`, `target = target - ...` or the like."""
    first = body.body[0]
    is_one_line = isinstance(first, cst.SimpleStatementLine) and len(body.body) == 1
    match first.body if isinstance(first, cst.SimpleStatementLine) and is_one_line else body.body:
        case [cst.AugAssign(target=stepped)]:
            return dotted(stepped) == dotted(target) is not None
        case [cst.Assign(targets=[stepped], value=cst.BinaryOperation(left=old))]:
            return dotted(stepped.target) == dotted(old) == dotted(target) is not None
    return False


def has_attributes_read(node: cst.CSTNode, name: str) -> bool:
    return any(type(each) is cst.Attribute and dotted(each.value) == name for each in walk(node))


def is_rebound(root: cst.CSTNode, name: str) -> bool:
    """Whether a name is assigned, other than by `+=`."""
    statements = (each for each, target, _ in assignments(root) if dotted(target) == name)
    return any(type(getattr(each, "operator", None)) is not cst.AddAssign for each in statements)
