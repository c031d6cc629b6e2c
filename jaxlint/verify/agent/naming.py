"""Put what changed in a call into the words that the user wrote there."""

from __future__ import annotations

import ast

from . import sources
from .calls import Call
from .events import Change
from .plan import Place

_LONGEST = 40
_MAY_DRIFT = ("weak-type", "dtype", "sharding", "structure")


def lies_within(path: str, root: str) -> bool:
    return path.startswith(root) and path[len(root) : len(root) + 1] in ("", ".", "[")


def callee_at(site: Place | None) -> str:
    callee = sources.argument_of(sources.node_at(site), None)
    return _without_arguments(callee) if callee else "the library"


def _without_arguments(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_without_arguments(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        return f"{_without_arguments(node.func)}(...)"
    return ast.unparse(node)[:_LONGEST]


def as_written(changes: list[Change], call: Call, site: Place | None) -> list[Change]:
    """Name arguments as the call does, where the parameters' names are JAX's or a library's."""
    arguments = _arguments(call, site) if changes else {}

    def renamed(change: Change) -> Change:
        for name, node in arguments.items():
            if lies_within(change.subject, name) and not isinstance(
                node, (ast.Lambda, ast.Constant)
            ):
                text = ast.unparse(node)
                if len(text) > _LONGEST or "lambda" in text:
                    text = _without_arguments(node) if isinstance(node, ast.Call) else name
                return change._replace(subject=text + change.subject[len(name) :])
        if (
            call.is_operation
            and change.subject.startswith("args[")
            and isinstance(sources.node_at(site), ast.Call)
        ):
            return change._replace(subject=f"{callee_at(site)}(...)")  # As for `x.at[i].set(v)`.
        return change

    return list(map(renamed, changes))


def mark_fed_back_in_source(changes: list[Change], call: Call, site: Place | None) -> list[Change]:
    """Find the values that come back through other code, such as an optimiser outside jit."""
    if site is None or all(each.is_fed_back or each.kind not in _MAY_DRIFT for each in changes):
        return changes
    names = [n for n, node in _arguments(call, site).items() if sources.is_fed_back(site, node)]
    return [
        change._replace(is_fed_back=True)
        if change.kind in _MAY_DRIFT and any(lies_within(change.subject, name) for name in names)
        else change
        for change in changes
    ]


def _arguments(call: Call, site: Place | None) -> dict[str, ast.expr]:
    """The expression given for each parameter, as far as that is sure."""
    node, parameters = sources.node_at(site), call.parameters
    if isinstance(node, ast.BinOp) and len(parameters) == 2:
        return dict(zip(parameters, (node.left, node.right), strict=True))
    if isinstance(node, ast.Subscript) and call.name == "indexing":
        return dict(zip(parameters, (node.value, node), strict=False))
    if not isinstance(node, ast.Call):
        return {}
    named = {each.arg: each.value for each in node.keywords if each.arg}
    if any(isinstance(each, ast.Starred) for each in node.args):
        return named
    last_name = getattr(node.func, "attr", getattr(node.func, "id", ""))
    first = next(iter(parameters), "")
    is_forwarded = call.is_complete and parameters and parameters[-1].endswith("]")
    if not (call.is_jit or is_forwarded or call.name in ("__call__", last_name)):
        return named  # Some wrapper lies between, and may have reordered them.
    extra = len(parameters) - len(node.args) if call.is_complete else int(first in ("self", "cls"))
    if extra == 0:
        return dict(zip(parameters, node.args, strict=False)) | named
    if extra == 1 and first in ("self", "cls", "args[0]"):
        is_method = isinstance(node.func, ast.Attribute) and call.name != "__call__"
        receiver = getattr(node.func, "value", node.func) if is_method else node.func
        return dict(zip(parameters, (receiver, *node.args), strict=False)) | named
    return named
