"""Proofs that rest on the whole project: that nothing in it can change a name, or a setting."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator

from jaxlint.analysis.index import imports
from jaxlint.analysis.index.project import SourceFile
from jaxlint.fixes.code import meanings
from jaxlint.fixes.code.program import Program, Variable
from jaxlint.fixes.evidence import stores
from jaxlint.knowledge.arrays import ARRAY_METHODS
from jaxlint.knowledge.classes import REGISTRATIONS

_SETS_BY_NAME = re.compile(
    r"\b(setattr|vars|reload|exec)\((?!self\b)|(?<!self)\.__dict__|\bpatch\b"
)
_SWITCHES = re.compile(
    r"^[ \t]*with\b.*\b(jax|chex)\.(?!named_scope|profiler)|^[ \t].*config\.update\(", re.M
)
_KEY_SETTINGS = (
    "default_prng_impl",
    "jax_default_prng_impl",
    "threefry_partitionable",
    "jax_threefry_partitionable",
)
_BY_HAND = [name.rpartition(".")[2] for name, how in REGISTRATIONS.items() if how != "fields"]
_BY_FIELDS = ("register_dataclass", "struct", "PyTreeNode", "equinox", "chex", "nnx")
_OPERATORS = (
    "r?(add|sub|mul|matmul|truediv|floordiv|mod|pow|and|or|xor)"
    "|neg|abs|getitem|iter|len|[lg][te]|jax_array|getattr"
)
_ACTS_AS_ARRAY = re.compile(
    rf"\bdef (__({_OPERATORS})__|{'|'.join(sorted(ARRAY_METHODS))}|at|T|shape)\("
)


def _files_with(program: Program, word: str, near: ast.AST) -> list[SourceFile]:
    return imports.files_with(program.project, word, program.file_of(near).filename)


def is_all_in_sight(program: Program, near: ast.AST) -> bool:
    """False for a project that is too large to search."""
    areas = imports.home(program.project, program.file_of(near).filename).areas
    return program.project.can_search(areas[0])


def _importers(program: Program, module: ast.AST) -> Iterator[SourceFile]:
    home = program.file_of(module)
    folder, name = os.path.split(os.path.splitext(home.filename)[0])
    stem = os.path.basename(folder) if name == "__init__" else name
    return (file for file in _files_with(program, stem, module) if file is not home)


def is_star_imported(program: Program, module: ast.AST) -> bool:
    return any(re.search(r"import\s*\*", file.text) for file in _importers(program, module))


def is_constant(program: Program, variable: Variable) -> bool:
    """Whether a variable is surely bound, once, and nothing in the project can set it again."""
    definition, scope = meanings.definition(program, variable), variable.scope
    if definition is None or program.function_of(definition) is not scope:
        return False
    if program.parent(definition) is not scope and not _is_in_main_block(program, definition):
        return False
    if not isinstance(scope, ast.Module):
        return True
    stars = (
        each for each in program.occurrences("*", scope) if vars(each)["lineno"] > definition.lineno
    )
    return not (
        any(stars)
        or program.remember((_is_open, scope), lambda: _is_open(program, scope))
        or stores.set_from_outside(program, variable, strictly=True)
    )


def _is_in_main_block(program: Program, statement: ast.stmt) -> bool:
    parent = program.parent(statement)
    is_main = isinstance(parent, ast.If) and ast.unparse(parent.test) == "__name__ == '__main__'"
    return is_main and statement in vars(parent)["body"]


def _is_open(program: Program, module: ast.AST) -> bool:
    """Whether the module's variables may be set by names that are strings."""
    return (
        stores.writes_its_globals(program, module)
        or not is_all_in_sight(program, module)
        or any(_SETS_BY_NAME.search(file.text) for file in _importers(program, module))
    )


def is_only_method(program: Program, method: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether nothing else in the project is defined, stored or looked up under its name."""
    name = re.escape(method.name)
    others = re.compile(
        rf"\bdef\s+{name}\b|\b{name}\s*(:[^=\n]*)?=[^=]|[\"'.]{name}[\"']|\.{name}\s*,.*="
    )
    files = _files_with(program, method.name, method)
    is_alone = sum(len(others.findall(file.text)) for file in files) == 1
    return is_alone and is_all_in_sight(program, method)


def settings_may_change(program: Program, module: ast.AST, draws: bool) -> bool:
    """The kind of random key shapes a trace, and is no part of its cache key. Others may follow."""
    if _SWITCHES.search(program.file_of(module).text):
        return True
    words = _KEY_SETTINGS if draws else ()
    return any(word in file.text for word in words for file in _files_with(program, word, module))


def has_unusual_pytrees(program: Program, near: ast.AST) -> bool:
    """Whether code that only computes with its arguments may still run code of the project."""

    def holding(word: str) -> Iterator[SourceFile]:
        found = _files_with(program, word, near)
        return (file for file in found if re.search(rf"\b{word}\b", file.text))

    def find() -> bool:
        by_fields = (file for word in _BY_FIELDS for file in holding(word))
        return any(any(holding(word)) for word in _BY_HAND) or any(
            _ACTS_AS_ARRAY.search(file.text) for file in by_fields
        )

    return program.remember(has_unusual_pytrees, find)
