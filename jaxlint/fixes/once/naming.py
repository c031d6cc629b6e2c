"""Names for what is made once, from the words in it and around it."""

from __future__ import annotations

import ast
import re

from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.program import Def, Program, name_in
from jaxlint.fixes.code.wrappers import PARTIAL
from jaxlint.fixes.once.destinations import Destination
from jaxlint.knowledge.higher_order import HIGHER_ORDER
from jaxlint.knowledge.optimizers import TRANSFORMATION_FACTORIES

_SYNONYMS = {"filter_jit": "jit", "filter_grad": "grad", "pjit": "jit"}
_BODIES = {"f": "body", "body_fun": "body", "cond_fun": "cond", "funclist": "branches"}


def wishes(program: Program, node: ast.AST, destination: Destination, word: str = "") -> list[str]:
    """A plain name, and then one that tells it from others by the function that it comes from."""
    defined = meanings.defined_name(node)
    word = word or (name_in(defined) or "" if defined else _describe(program, node))
    if destination.kind == "loop" or (
        destination.kind == "definition" and not destination.is_module_level
    ):
        is_seen_outside = isinstance(destination.scope, ast.Module) and word.startswith("test")
        return [f"_{word}" if is_seen_outside and not defined else word]
    functions = [each for each in program.lineage(program.parent(node)) if isinstance(each, Def)]
    home, word = functions[-1].name.strip("_") if functions else "", word.strip("_")
    if home in ("", word) or word.endswith(f"_{home}"):
        return [f"_{word}", f"_{word}_jit"]
    longer = f"_{home}_{word.removeprefix('jit_')}"
    return [longer] if word in ("f", "fn", "jit_fn", "func", "fun", "g") else [f"_{word}", longer]


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).strip("_").lower()


def _describe(program: Program, node: ast.AST) -> str:
    if not isinstance(node, ast.Call):
        return _by_use(program, node)
    if meanings.library_name(program, node.func) in TRANSFORMATION_FACTORIES:
        return "optimizer"
    words: list[str | None] = []
    inner: ast.AST = node
    while isinstance(inner, ast.Call):
        if meanings.library_name(program, inner.func) != PARTIAL:
            words.append(meanings.last_name(inner.func))
        inner = inner.args[0] if inner.args else inner.func
    if isinstance(inner, ast.Lambda):
        called = inner.body.func if isinstance(inner.body, ast.Call) else inner
        words.append(
            "fn" if meanings.library_name(program, called) else meanings.last_name(called) or "fn"
        )
    else:
        words.append(meanings.last_name(inner))
    is_instance = (words[0] or "")[:1].isupper() and words[0] != "Partial"
    known = (_SYNONYMS.get(word, _snake(word)) for word in words[: is_instance or None] if word)
    distinct = list(dict.fromkeys(word for word in known if word != "partial")) or ["partial"]
    phrase = re.sub(r"^(make|build|create|get)_", "", "_".join(distinct))
    return phrase if len(distinct) > 1 or is_instance or phrase.endswith("fn") else f"{phrase}_fn"


def _by_use(program: Program, node: ast.AST) -> str:
    """For a lambda or a list of them: what takes it, and as what."""
    parent = program.parent(node)
    if isinstance(parent, ast.Assign) and (word := meanings.last_name(parent.targets[0])):
        return word
    is_listed = isinstance(parent, ast.List | ast.Tuple)
    call = meanings.call_taking(program, parent if is_listed else node)
    if call is None:
        return "fn"
    callee = _snake(meanings.last_name(call.func) or "").removesuffix("_loop")
    flow = HIGHER_ORDER.get(meanings.library_name(program, call.func) or "")
    given = meanings.by_parameter(call, flow.parameters if flow else ())
    slot = next(slot for slot, each in given.items() if each in (node, parent))
    if isinstance(slot, int):
        return f"{callee}_fn"
    if slot in ("true_fun", "false_fun"):
        return f"if_{slot.removesuffix('_fun')}"
    role = _BODIES.get(slot, slot)
    if isinstance(parent, ast.List | ast.Tuple) and isinstance(node, ast.expr):
        return f"{callee}_branch_{parent.elts.index(node)}"
    return callee if callee.endswith(role) else f"{callee}_{role}"
