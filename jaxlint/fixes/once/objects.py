"""Which objects can keep a jit of their own, and which can be shared."""

from __future__ import annotations

import ast
import re

from jaxlint.analysis.index import imports
from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.program import Def, Program, expect
from jaxlint.fixes.evidence import kinds, stores
from jaxlint.fixes.evidence.origins import origin_of
from jaxlint.knowledge.classes import BASES
from jaxlint.knowledge.names import within, words
from jaxlint.knowledge.python import CONSTRUCTORS

_COPIERS = within("copy", "copy deepcopy") | within("pickle cloudpickle dill", "dump dumps")
_MAY_COPY = re.compile(r"\b(copy|deepcopy|dumps?)\(")
_OWN_STORAGE = words("__dict__ __getstate__ __reduce__ __slots__ vars")
_MOST_FILES = 20


def can_keep_a_jit(program: Program, method: Def) -> bool:
    """Whether a `cached_property` would work, and would last."""
    is_of_class = "builtins.classmethod" in meanings.decorators_of(program, method)
    if not meanings.receiver_of(program, method) or is_of_class or method.name in CONSTRUCTORS:
        return False
    cls = expect(program.scope_of(method), ast.ClassDef)
    return program.remember((can_keep_a_jit, cls), lambda: _has_room(program, cls))


def _has_room(program: Program, cls: ast.ClassDef) -> bool:
    rows = map(BASES.get, kinds.library_bases(program, cls))
    if any(row and row.flattening for row in rows):
        return False
    for relative in meanings.family(program, cls):
        named = (meanings.last_name(n) or getattr(n, "name", "") for n in ast.walk(relative))
        has_slots = (kinds.dataclass_options(program, relative) or {}).get("slots")
        if has_slots or not _OWN_STORAGE.isdisjoint(named) or kinds.is_pytree(program, relative):
            return False
    return not _is_copied(program, cls)


def _is_copied(program: Program, cls: ast.ClassDef) -> bool:
    """A copy would keep the jit of the original, and a jit cannot be pickled."""
    relatives = meanings.family(program, cls)
    files = imports.files_with(program.project, cls.name, program.file_of(cls).filename)
    for file in dict.fromkeys([*map(program.file_of, relatives), *files[:_MOST_FILES]]):
        for node in ast.walk(program.module(file)) if _MAY_COPY.search(file.text) else ():
            if isinstance(node, ast.Call) and meanings.library_name(program, node.func) in _COPIERS:
                copied = (origin_of(program, each).classes for each in node.args[:1])
                if any(not each.isdisjoint(relatives) for each in copied):
                    return True
    return False


def has_state(program: Program, cls: ast.ClassDef) -> bool:
    """Whether a method other than a constructor changes the instance."""
    return any(
        stores.is_stored(node) or stores.changes_in_place(program, node)
        for relative in meanings.family(program, cls)
        for method in relative.body
        if isinstance(method, Def) and method.name not in CONSTRUCTORS
        for node in ast.walk(method)
        if isinstance(node, ast.Attribute) and meanings.owner_of(program, meanings.root_of(node))
    )
