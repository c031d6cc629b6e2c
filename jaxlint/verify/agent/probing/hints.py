"""Guess what a parameter is from its annotation, its use in the body, and its name."""

from __future__ import annotations

import ast
import inspect
import re
import sys
import textwrap

from .. import values
from .annotations import Hint, Kind, first_match, from_annotation
from .examples import globals_of

_BY_NAME: dict[str, Kind] = {
    r"(.*_)?(key|rng|prng)$": "key",
    r"((n|num|max|total)_?.*|.*_)?(steps|epochs|iters|iterations|rounds|passes)$": "count",
    r"(n|seed|dim|size|length|width|depth|features|(n|num)_.*|.*_(dim|size|len))$": "size",
    r"(.*_)?shape$": "shape",
    r"(.*_)?(log_?(density|prob|likelihood|prior)|loss|potential|objective)_fu?nc?$": "reducer",
    r"(f|fn|fun|func|function|activation|guide|.*_(fn|fun|func))$": "function",
    r"tx$|optim(izer)?$": "optimizer",
    r"(lr|dt|eps|tol|(.*_)?(rate|frac|fraction|factor)|step_size|temperature)$": "number",
}
_TAKES_A_FUNCTION = re.compile(r"(filter_)?(jit|grad|value_and_grad|vmap|pmap|scan)$|partial$")


class Usage:
    """What a function's source shows of its parameters."""

    def __init__(self, function: object) -> None:
        self._globals = globals_of(function)
        function = values.origin(function.__init__ if isinstance(function, type) else function)  # type: ignore[misc]
        try:
            self._nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
        except (OSError, TypeError, SyntaxError):
            self._nodes = []

    def hint(self, parameter: inspect.Parameter) -> Hint:
        name = parameter.name
        used = self._from_use(name)
        if used and used.kind == "count":
            return used
        named = from_name(name)
        annotated = from_annotation(parameter.annotation, self._globals)
        given = annotated or used or named
        is_narrower = (given.kind, named.kind) in (("function", "reducer"), ("shaped", "key"))
        return named if is_narrower or named.kind == "optimizer" else given

    def _from_use(self, name: str) -> Hint | None:
        def is_it(node: ast.AST | None) -> bool:
            return isinstance(node, ast.Name) and node.id == name

        members: dict[Kind, list[str]] = {"mapping": [], "record": []}
        for node in self._nodes:
            if isinstance(node, ast.Call):
                callee = ast.unparse(node.func).rpartition(".")[2]
                first = next(iter(node.args), None)
                if is_it(node.func) or (_TAKES_A_FUNCTION.match(callee) and is_it(first)):
                    return Hint("function")
                if callee in ("range", "trange") and any(map(is_it, node.args)):
                    return Hint("count")
                if callee in ("enumerate", "zip", "tqdm") and any(map(is_it, node.args)):
                    return Hint("items")
            elif isinstance(node, (ast.For, ast.comprehension)) and is_it(node.iter):
                return Hint("items", _unpacked(node.target))
            elif isinstance(node, ast.Assign) and is_it(node.value) and _unpacked(node.targets[0]):
                return Hint("tuple", _unpacked(node.targets[0]))
            elif isinstance(node, ast.Subscript) and is_it(node.value):
                if isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str):
                    members["mapping"].append(node.slice.value)
            elif isinstance(node, ast.Attribute) and is_it(node.value):
                if node.attr in ("items", "values", "keys"):
                    members["mapping"].append("value")
                elif not (_arrays_have(node.attr) or node.attr.startswith("_")):
                    members["record"].append(node.attr)
        callees = (node.func for node in self._nodes if isinstance(node, ast.Call))
        methods = frozenset(
            f.attr for f in callees if isinstance(f, ast.Attribute) and is_it(f.value)
        )
        for kind, names in members.items():
            if names:
                return Hint(kind, tuple(dict.fromkeys(names)), methods=methods)
        return None


def from_name(name: str) -> Hint:
    return Hint(first_match(_BY_NAME, name.lower()) or "array")


def _arrays_have(attribute: str) -> bool:
    return attribute in ("at", "block_until_ready") or hasattr(
        sys.modules["numpy"].ndarray, attribute
    )


def _unpacked(target: ast.expr) -> tuple[str, ...]:
    is_tuple = isinstance(target, (ast.Tuple, ast.List))
    return tuple(ast.unparse(each) for each in getattr(target, "elts", ()) if is_tuple)
